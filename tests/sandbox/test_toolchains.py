"""Toolchains and their caches are readable, and the credentials beside them are not.

Every home folder here is made by the test, and every credential is a dummy.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from coalboard.domain.execution import Job, Tree
from coalboard.sandbox import find_node
from tests.sandbox.conftest import KINDS, opened
from tests.sandbox.rig import SYSTEM_PYTHON

VISIBLE = [
    ".cargo/registry/src/mirror/serde-1.0.0/src/lib.rs",
    ".rustup/toolchains/stable/lib/std",
    "go/pkg/mod/example.com/lib@v1.0.0/go.mod",
    "go/pkg/mod/cache/download/example.com/lib/@v/list",
    "sdk/go/src/fmt/print.go",
    ".m2/repository/junit/junit/4.13.2/junit-4.13.2.pom",
    "maven/lib/core.jar",
    "jdk/release",
    ".cache/uv/archive-v0/abc/module.py",
    ".local/share/pnpm/store/v10/files/00/abc",
]
HIDDEN = [
    *(".cargo/credentials.toml", ".cargo/credentials", ".netrc", ".npmrc", ".config/go/env"),
    *("go/pkg/mod/cache/vcs/abc/config", ".m2/settings.xml", ".m2/settings-security.xml"),
    *("maven/conf/settings.xml", ".local/share/uv/credentials/credentials.toml"),
    *(".config/pnpm/rc", ".nvm/versions/node/v22.1.0/etc/npmrc"),
]
CARGO_SETTINGS = """
source.crates-io.replace-with = "mirror"
source.mirror.registry = "sparse+https://mirror.example/"
source.private.registry = "https://user:dummy@private.example/"
registries.own = { index = "sparse+https://own.example/", token = "dummy" }
"""


@pytest.fixture(params=KINDS, ids=str)
def user(request, tmp_path):
    """A sandbox whose user has each toolchain, as a stand-in, and the user's home folder."""
    files = dict.fromkeys(VISIBLE, "") | dict.fromkeys(HIDDEN, "dummy")
    for program in (".cargo/bin/cargo", ".cargo/bin/rustup", "maven/bin/mvn", "jdk/bin/javac"):
        files[program] = f"#!/bin/sh\necho {program}"
    files["sdk/go/bin/go"] = f"#!/bin/sh\nprintf '%s\\n' {tmp_path}/sdk/go {tmp_path}/go/pkg/mod cc"
    for name, text in (files | {".cargo/config.toml": CARGO_SETTINGS}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    (tmp_path / "path").mkdir()
    if bwrap := shutil.which("bwrap"):
        (tmp_path / "path/bwrap").symlink_to(bwrap)
    if node := find_node():
        (tmp_path / ".nvm/versions/node/v22.1.0/bin").mkdir()
        copy = (
            os.link
            if node.stat().st_dev == tmp_path.stat().st_dev and not os.getuid()
            else shutil.copy
        )
        copy(node, tmp_path / ".nvm/versions/node/v22.1.0/bin/node")
    path = ":".join(f"{tmp_path}/{name}" for name in ("path", "sdk/go/bin", "maven/bin", "jdk/bin"))
    rig = opened(request.param, {"HOME": str(tmp_path), "PATH": path})
    yield rig, tmp_path
    rig.close()


def test_toolchains_are_read_only_and_credentials_are_hidden(user):
    rig, home = user
    reads = [f"open('{home}/{name}')" for name in (*VISIBLE, *HIDDEN, ".cargo/config.toml")]
    writes = [f"open('{home}/{name}', 'a')" for name in VISIBLE]
    assert rig.allowed(reads + writes, tree=Tree(rig.folder({}))) == reads[: len(VISIBLE)]
    seen = rig.output(Job("shell", "cargo; mvn; javac; cat ~/.cargo/config.toml ~/.m2/*; env"))
    assert seen.split()[:3] == [".cargo/bin/cargo", "maven/bin/mvn", "jdk/bin/javac"]
    assert "mirror.example" in seen
    assert "dummy" not in seen
    if find_node():
        job = Job("javascript", "console.log(process.execPath)")
        assert rig.output(job) == f"{home}/.nvm/versions/node/v22.1.0/bin/node"


def test_an_environment_of_an_interpreter_that_uv_manages(box):
    if not Path(SYSTEM_PYTHON).exists():
        pytest.skip("the system has no Python to copy")
    real = Path(SYSTEM_PYTHON).resolve()
    home = box.folder({"uv/credentials/credentials.toml": "dummy"})
    exact, minor = home / "uv/python/cpython-3.x.1", home / "uv/python/cpython-3.x"
    (exact / "bin").mkdir(parents=True)
    (exact / "lib" / real.name).mkdir(parents=True)
    for entry in (real.parents[1] / "lib" / real.name).iterdir():
        (exact / "lib" / real.name / entry.name).symlink_to(entry)
    shutil.copy(real, exact / "bin")
    minor.symlink_to(exact)
    venv = box.folder({}) / ".venv"
    subprocess.run([minor / "bin" / real.name, "-m", "venv", "--without-pip", venv], check=True)
    tree = Tree(box.folder({}), venv / "bin/python")
    source = "import os, sys; print(os.path.realpath(sys.base_prefix), sys.prefix)"
    assert box.output(Job("python", source, tree=tree)) == f"{exact} {venv}"
    assert box.allowed([f"open('{home}/uv/credentials/credentials.toml')"], tree=tree) == []
