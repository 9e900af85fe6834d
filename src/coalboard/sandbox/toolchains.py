"""Finds the user's toolchains and dependency caches, and leaves out the credentials beside them.

Each finder names exactly the folders that a job may read. Where a tool needs the settings in
its home folder, the job gets a new home with settings of our own.
"""

import contextlib
import functools
import json
import os
import re
import shlex
import shutil
import subprocess
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from xml.sax.saxutils import escape

from coalboard.sandbox.worker.scratch import CACHE, HOME

SCRATCH = "{scratch}"
"""Stands for the scratch folder in the value of a variable."""

# Maven distrusts a cached file from a mirror that its settings do not name, unless it finds no
# record of the file's source. If the user's repository lacks something, Debian's is tried.
_MAVEN_LAUNCHER = """#!/bin/sh
run() {{
    {program} --offline --batch-mode --global-settings "$HOME/.m2/settings.xml" \\
        -Daether.enhancedLocalRepository.trackingFilename=untracked "$@"
}}
lacks() {{ grep -q -e 'ERROR.* offline mode' -e 'ERROR.*create local repository' "$log"; }}
log=$(mktemp)
run "$@" >"$log"; status=$?
if [ $status != 0 ] && lacks && [ -d /usr/share/maven-repo ]; then
    first=$log; log=$(mktemp)
    run -Dmaven.repo.local=/usr/share/maven-repo "$@" >"$log"; status=$?
    if lacks && ! grep -q 'create local repository' "$first"; then log=$first; fi
fi
cat "$log"; exit $status
"""


@dataclass(frozen=True, eq=False)
class Toolchain:
    """An installed tool, with the folders, variables and settings that a job needs to use it."""

    name: str
    program: Path | None
    """Its folder is on a job's PATH. None if it is not installed."""
    readable: tuple[Path, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    """By path from the scratch folder, as are `links`."""
    links: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class InstalledTools:
    """The installed programs that a job can use."""

    node: Path | None
    toolchains: tuple[Toolchain, ...] = ()

    @property
    def readable(self) -> list[Path]:
        programs = (each.program for each in self.toolchains if each.program)
        return [*programs, *(path for each in self.toolchains for path in each.readable)]


def find_toolchains() -> tuple[Toolchain, ...]:
    """Returns every toolchain that the sandbox knows, installed or not."""
    return _go(), _cargo(), _jdk(), _maven(), _uv(), _pnpm()


def _home(variable: str, default: str) -> Path:
    """Returns the folder that a variable names, or else `default` in the user's home."""
    return Path(os.environ.get(variable) or Path("~", default)).expanduser().absolute()


def _which(name: str, *usual: Path) -> Path | None:
    """Returns the program on the PATH, or in a folder that only an interactive shell adds."""
    found = shutil.which(name) or shutil.which(name, path=os.pathsep.join(map(str, usual)))
    return Path(found).absolute() if found else None


def _output_of(program: Path, *arguments: str) -> list[str]:
    """Returns the lines that the user's program prints outside any project, or [] if it fails."""
    try:
        done = subprocess.run(
            [program, *arguments], cwd="/", input="", capture_output=True, text=True, timeout=20
        )
    except (OSError, subprocess.SubprocessError):
        return []
    return [] if done.returncode else (done.stdout or done.stderr).splitlines()


def find_node() -> Path | None:
    """Returns the real program behind the `node` on the PATH, or else nvm's newest."""
    found = _which("node") or _which("nodejs")
    if not found:
        versions = _home("NVM_DIR", ".nvm").glob("versions/node/*/bin/node")
        found = max(versions, key=lambda path: _version(path.parts[-3]), default=None)
    return _real_node(found) if found else None


@functools.cache
def _real_node(found: Path) -> Path | None:
    real = found.resolve()
    with contextlib.suppress(OSError), real.open("rb") as program:
        if real.name in ("node", "nodejs") and program.read(2) != b"#!":
            return real
    # A version manager's shim cannot work without the user's home; ask where it leads.
    return next(
        (Path(line).resolve() for line in _output_of(found, "-p", "process.execPath")), None
    )


@functools.cache
def is_recent(node: Path) -> bool:
    """True if Node.js has `module.register`, which the runner needs."""
    version = _version("".join(_output_of(node, "--version")))
    return version >= (20, 6) or (18, 19) <= version < (19,)


def _version(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", text)))


def _go() -> Toolchain:
    found = _which("go", Path("/usr/local/go/bin"))
    answer = _output_of(found, "env", "GOROOT", "GOMODCACHE", "CC") if found else []
    if len(answer) != 3:
        return Toolchain("go", None)
    root, modules = Path(answer[0]), Path(answer[1] or "/nonexistent")
    # Not cache/vcs: the address of a clone can hold a token.
    cached = (*modules.glob("*.*"), modules / "cache/download")
    environment = {
        "GOROOT": str(root),
        "GOMODCACHE": str(modules),
        "GOCACHE": f"{SCRATCH}/{CACHE}/go",
        "GOPROXY": "off",
        "GOFLAGS": "-buildvcs=false",
    }
    # Conda's Go names a C compiler that only an activated environment has, or none at all.
    if not shutil.which(answer[2], path=os.defpath):
        environment["CC"] = "cc"
    parts = (root / name for name in ("bin", "go.env", "lib", "misc", "pkg", "src", "VERSION"))
    return Toolchain("go", root / "bin/go", (*parts, *cached), environment)


def _cargo() -> Toolchain:
    home, rustup = _home("CARGO_HOME", ".cargo"), _home("RUSTUP_HOME", ".rustup")
    found = _which("cargo", home / "bin")
    if not found:
        return Toolchain("cargo", None)
    programs = [found.with_name(name) for name in ("rustc", "rustdoc", "rustup")]
    if not programs[-1].exists():
        roots = [Path(line) for line in _output_of(programs[0], "--print", "sysroot")]
        programs += [root / name for root in roots for name in ("bin", "lib")]
        found = next((root / "bin/cargo" for root in roots if (root / "bin/cargo").exists()), found)
    caches = [home / name for name in ("registry", "git") if (home / name).is_dir()]
    return Toolchain(
        "cargo",
        found,
        (*programs, *caches, home / "bin", rustup / "toolchains", rustup / "settings.toml"),
        {"RUSTUP_HOME": str(rustup), "RUSTUP_AUTO_INSTALL": "0", "CARGO_NET_OFFLINE": "true"},
        {f"{HOME}/.cargo/config.toml": text for text in ["".join(_cargo_sources(home))] if text},
        {f"{HOME}/.cargo/{path.name}": str(path) for path in caches},
    )


def _cargo_sources(home: Path) -> Iterator[str]:
    """Yields the user's mirrors and registries, which name cargo's caches, without any token."""
    with contextlib.suppress(OSError, ValueError, AttributeError):
        settings = tomllib.loads((home / "config.toml").read_text("utf-8-sig"))
        for table in ("source", "registries"):
            for name, values in settings.get(table, {}).items():
                for key in ("replace-with", "registry", "index"):
                    if (value := values.get(key)) and not re.search("[@?]", str(value)):
                        yield f"{table}.{json.dumps(name)}.{key} = {json.dumps(value)}\n"


def _jdk() -> Toolchain:
    found = _which("javac", _home("JAVA_HOME", ".sdkman/candidates/java/current") / "bin")
    if named := shutil.which("javac", path=f"{os.environ.get('JAVA_HOME', os.devnull)}/bin"):
        found = Path(named)
    root = found.resolve().parents[1] if found else None
    if found and root and not (root / "release").exists():  # A shim, or the stub of macOS.
        lines = _output_of(found.with_name("java"), "-XshowSettings:properties", "-version")
        homes = re.findall(r"java\.home = (.+)", "\n".join(lines))
        root = Path(homes[0]) if homes else None
    if not root:
        return Toolchain("javac", None)
    parts = [root / name for name in ("bin", "conf", "jre", "lib", "release")]
    # Distributions keep the JDK's settings in /etc, and link to them.
    files = (*root.glob("conf/**/*"), *root.glob("lib/*"), *root.glob("lib/*/*"))
    settings = (path for path in files if path.is_symlink() and "management" not in path.parts)
    home = f"{SCRATCH}/{HOME}"
    options = f"-XX:-UsePerfData -Xms32m -Duser.home={home} -Djava.io.tmpdir={home}"
    environment = {"JAVA_HOME": str(root), "JAVA_TOOL_OPTIONS": options}
    return Toolchain("javac", root / "bin/javac", (*parts, *settings), environment)


def _maven() -> Toolchain:
    found = _which("mvn", _home("MAVEN_HOME", ".sdkman/candidates/maven/current") / "bin")
    if not found:
        return Toolchain("mvn", None)
    program, own = found.resolve(), Path("~/.m2/repository").expanduser()
    parts = ["bin", "bin/m2.conf", "boot", "lib"]
    parts += ("conf/logging", "conf/settings-debian.xml", "conf/toolchains.xml")
    settings = f"<settings><localRepository>{escape(str(own))}</localRepository></settings>"
    return Toolchain(
        "mvn",
        program,
        (own, *(program.parents[1] / name for name in parts)),
        {"MAVEN_OPTS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Djansi.mode=strip"},
        {
            f"{HOME}/.m2/settings.xml": settings,
            "bin/mvn": _MAVEN_LAUNCHER.format(program=shlex.quote(str(program))),
        },
    )


def _uv() -> Toolchain:
    default = _home("XDG_CACHE_HOME", ".cache") / "uv"
    cache = Path(os.environ.get("UV_CACHE_DIR") or default).absolute()
    # With `--link-mode symlink`, an environment's files are links into the archive.
    environment = {"UV_OFFLINE": "1", "UV_NO_SYNC": "1", "UV_NO_CACHE": "1"}
    program = _which("uv", _home("XDG_BIN_HOME", ".local/bin"))
    return Toolchain("uv", program, tuple(cache.glob("archive-v*")), environment)


def _pnpm() -> Toolchain:
    home = Path(os.environ.get("PNPM_HOME") or _home("XDG_DATA_HOME", ".local/share") / "pnpm")
    corepack = _home("XDG_CACHE_HOME", ".cache") / "node/corepack"
    program = _which("pnpm", home)
    above = program.resolve().parents if program else ()
    package = [path for path in above if path.parent.name == "node_modules"][:1]
    environment = {"COREPACK_HOME": str(corepack), "COREPACK_ENABLE_NETWORK": "0"}
    readable = (*package, home / "store", home / ".tools", corepack)
    return Toolchain("pnpm", program, readable, environment)
