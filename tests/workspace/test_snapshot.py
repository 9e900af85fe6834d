import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from coalboard.errors import InputError
from coalboard.workspace import (
    SnapshotOptions,
    open_snapshot,
    scope,
    snapshot_writer,
    surroundings,
    take_snapshot,
)
from tests.workspace.projects import Project, skipped

SAMPLE = Path(__file__).parents[1] / "samples/snapshot-1"
KEY_FILE = "-----BEGIN " + "OPENSSH PRIVATE KEY-----\nAAAA\n"


def test_a_snapshot_is_frozen_and_reopens(project):
    project.write({"a.py": "x = 1\r\n", "docs/b é.md": "# B\n"})
    before = project.contents()
    taken = project.snapshot(".")
    assert project.contents() == before
    project.write({"a.py": "x = 2\n"})
    for snapshot in (taken, open_snapshot(project.store)):
        assert snapshot.scope == ("a.py", "docs/b é.md")
        assert (snapshot.read("a.py"), snapshot.original("a.py")) == ("x = 1\n", b"x = 1\r\n")
        assert (snapshot.changed, snapshot.read_before("a.py")) == (None, None)
        assert snapshot.exists("docs") and not snapshot.exists("gone.md")
        with pytest.raises(KeyError):
            snapshot.read("../snapshot.json")


def test_what_is_skipped_is_listed_and_never_copied(project, tmp_path):
    secrets = [".env", "app/.env.local", "id_rsa", "tls.key", "credentials.json", "deploy.txt"]
    project.write(dict.fromkeys(secrets, "A=1\n") | {"deploy.txt": KEY_FILE})
    project.write({"secrets.py": "", ".env.example": "A=\n", "logo.png": b"\x89PNG\0\0\1\0\0"})
    project.write({"big.txt": "x" * (scope.MAX_REVIEWED_BYTES + 1), "node_modules/m/i.js": ""})
    project.write({"py/pyvenv.cfg": "", "py/lib/x.py": "", "odd\x1bname.py": ""})
    (tmp_path / "private.py").write_text("x = 1\n")
    (project.root / "out.py").symlink_to(tmp_path / "private.py")
    (project.root / "up").symlink_to(tmp_path)
    (project.root / "alias.py").symlink_to(".env")
    os.mkfifo(project.root / "pipe")
    snapshot = project.snapshot(".", ".env", "out.py", "alias.py")
    assert snapshot.scope == (".env.example", "secrets.py")
    assert set(snapshot.paths) == {*snapshot.scope, "logo.png", "big.txt"}
    assert skipped(snapshot) == dict.fromkeys(secrets, "a secret file") | {
        "logo.png": "a binary file",
        "big.txt": "over the limit of 2 MiB",
        "node_modules/": "installed dependencies",
        "py/": "installed dependencies",
        "out.py": "a link that leaves the target",
        "up": "a link that leaves the target",
        "alias.py": "a link to .env",
        "pipe": "not a regular file",
        "odd\x1bname.py": "it has a backslash or an unprintable character in its name",
    }


@pytest.mark.parametrize(
    ("top", "nested"),
    [
        ("*.log\nbuild/\n", "!keep.log\n"),
        ("/a.py\nsrc/**/x.py\n", "/b.py\n"),
        ("*\n!*/\n!*.py\n", "x.py\n"),
        ("src/*\n!src/build/\n", ""),
        ("build\n*.log\n", "!build\n"),
        ("*.log\n!src/\n[\n\\\n!\n", "build/*\n!build/x.py\n"),
        ("src/\n!src/b.py\n", "!*.py\n"),
        ("build/**\n!*.log\n", "**/\n"),
    ],
)
def test_ignoring_matches_git_even_without_git(project, top, nested):
    folders = ("", "build/", "src/", "src/build/", "src/build/deep/")
    names = ("a.py", "b.py", "x.py", "run.log", "keep.log")
    project.write({folder + name: "" for folder in folders for name in names})
    project.write({".gitignore": top, "src/.gitignore": nested})
    chosen = project.snapshot().scope
    project.git("init", "-q")
    listed = project.git("ls-files", "-o", "--exclude-standard", "-x", ".coalboard").split()
    assert set(chosen) == set(listed)


def test_an_ignored_folder_is_listed_once_unless_named_or_tracked(project):
    project.commit({".gitignore": "out/\n*.tmp.py\n", "kept.tmp.py": "", "x.tmp.py/in": ""})
    project.write({"out/a.py": "", "out/b.py": "", "c.tmp.py": "", "x.tmp.py/new": ""})
    snapshot = project.snapshot()
    assert snapshot.scope == (".gitignore", "kept.tmp.py", "x.tmp.py/in")
    assert set(skipped(snapshot)) == {"out/", "c.tmp.py", "x.tmp.py/new"}
    assert project.snapshot("c.tmp.py", "out").scope == ("c.tmp.py", "out/a.py", "out/b.py")


def test_exclude_narrows_the_scope_but_not_what_runs(project):
    project.write({"a.py": "import vendor.b\n", "vendor/b.py": "", "vendor/c.py": ""})
    snapshot = project.snapshot(exclude=("vendor/",))
    assert (snapshot.scope, snapshot.paths) == (("a.py",), ("a.py", "vendor/b.py", "vendor/c.py"))
    assert skipped(snapshot) == {"vendor/": "excluded"}


def test_the_tree_holds_the_whole_project_when_one_file_is_audited(project):
    others = {"shop/data/rates.csv": "1\r\n", "shop/logo.png": b"\0\0\1", "README.md": ""}
    project.write(others | {"shop/cart.js": "", "node_modules/pad/index.js": "", ".env": "A=1"})
    (project.root / "assets").symlink_to("shop/data")
    snapshot = project.snapshot("shop/cart.js")
    assert (snapshot.scope, set(snapshot.paths)) == (("shop/cart.js",), {*others, "shop/cart.js"})
    assert (snapshot.tree.root / "assets/rates.csv").read_bytes() == b"1\r\n"
    assert snapshot.tree.node_modules == project.root / "node_modules"


def test_a_later_snapshot_shares_the_unchanged_files_and_neither_follows_an_edit(project, tmp_path):
    first = project.write({"a.py": "x = 1\n", "data/big.csv": "1\n", "b.py": "y = 1\n"}).snapshot()
    project.write({"b.py": "y = 2\n"})
    options = SnapshotOptions(project.root, earlier=project.store)
    second = take_snapshot([Path("a.py")], tmp_path / "second", options)
    shared = [p for p in second.paths if (first.tree.root / p).samefile(second.tree.root / p)]
    assert shared == ["a.py", "data/big.csv"]
    project.write({"b.py": "y = 3\n", "data/big.csv": "3\n"})
    (project.root / "a.py").unlink()
    assert [first.read("b.py"), second.read("b.py")] == ["y = 1\n", "y = 2\n"]
    assert second.read("data/big.csv") == "1\n" and second.exists("a.py")


def test_a_forged_snapshot_cannot_tie_the_tree_to_the_live_files(project, tmp_path):
    project.write({"lib/a.py": "x = 1\n"})
    (tmp_path / "forged").mkdir()
    (tmp_path / "forged/node_modules").mkdir()
    (tmp_path / "forged/node_modules/tree").symlink_to(project.root)
    snapshot = project.snapshot(earlier=tmp_path / "forged")
    assert not (snapshot.tree.root / "lib/a.py").samefile(project.root / "lib/a.py")


def test_of_too_large_a_project_the_nearest_files_are_taken(project, monkeypatch):
    for module in (scope, surroundings, snapshot_writer):
        monkeypatch.setattr(module, "MAX_FILES", 3)
    project.write(dict.fromkeys([*"abcde", "pkg/x.py", "pkg/y.py", "pkg/z.csv"], ""))
    snapshot = project.snapshot("pkg/x.py")
    assert {"pkg/y.py", "pkg/z.csv"} < set(snapshot.paths) and len(snapshot.paths) == 4
    assert "only the nearest" in snapshot.selection.uncopied[0]


def test_a_home_folder_is_not_taken_for_a_project(project, monkeypatch):
    monkeypatch.setenv("HOME", str(project.root))
    project.write(dict.fromkeys(["a.py", "b.py", "diary.txt", "mail/inbox", "app/x.csv"], ""))
    assert project.snapshot("a.py").paths == ("a.py", "b.py")
    assert project.write({"app/m.py": ""}).snapshot("app/m.py").exists("app/x.csv")


def test_ignored_modules_import_but_hold_no_private_value(project):
    ignored = {
        "local_settings.py": (
            "# The old one was CANARY-1.\nSECRET_KEY = 'CANARY-2'\nPIN = 987654\nZONE = 'UTC'\n"
            "DB = {'password': \"pw\", 'hostname': '''CANARY\n3'''}\nRETRIES = 3\n"
        ),
        "pkg/_version.py": "version = '1.2.3.dev4+g56789ab'\n",
        "dist/index.js": "exports.label = 'built text'; const apiKey = 'CANARY-4-0123456789';\n",
        "config.local.js": "const fs = require('node:fs'); // CANARY\nexports.url = `CANARY-5`;\n",
        "notes.txt": "CANARY",
        "setenv.sh": "export DB_PASS=CANARY-6\n",
        "dump.sql": "COPY users FROM stdin;\nann\tCANARY-7\n",
        "local.rb": "# Don't share CANARY.\nHOST = 'CANARY-8'\n",
        "quotes.js": "const quote = /'/;\nconst apiKey = 'CANARY-9-0123456789';\n",
        "scratch/try.py": "CANARY = 1",
    }
    project.write(ignored | {".gitignore": "\n".join([*ignored, "dist/", "scratch/"]), "a.py": ""})
    (project.root / "alias.txt").symlink_to("notes.txt")
    snapshot = project.snapshot("a.py")
    assert snapshot.paths == (".gitignore", "a.py")
    files = [path for path in project.store.rglob("*") if path.is_file()]
    assert not [path for path in files if re.search("CANARY|987654|pw", path.read_text())]
    script = (
        "import local_settings as s, pkg._version as v; print(s.ZONE, s.RETRIES, *s.DB, v.version)"
    )
    ran = subprocess.run(
        [sys.executable, "-Bc", script], cwd=snapshot.tree.root, capture_output=True
    )
    assert ran.stdout == b"UTC 3 password hostname 1.2.3.dev4+g56789ab\n"
    assert "'built text'" in (snapshot.tree.root / "dist/index.js").read_text()
    assert "require('node:fs')" in (snapshot.tree.root / "config.local.js").read_text()


def test_the_users_own_ignore_file_counts(project, tmp_path, monkeypatch):
    Project(tmp_path / "settings").write({"git/ignore": "*.private\n"})
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))
    assert project.commit({"a.py": ""}).write({"b.private": ""}).snapshot().paths == ("a.py",)


def test_generated_files_are_listed_and_reviewed_only_by_name(project):
    kinds = {
        "package-lock.json": "a lock file",
        "sub/uv.lock": "a lock file",
        "go.sum": "a lock file",
        "app.min.js": "a minified file",
        "dense.js": "a minified file",
        "api_pb2.py": "a generated file",
        "stringer.go": "a generated file",
        "dist/index.js": "a generated file",
        "sub/schema.py": "a generated file",
        "third_party/six.py": "a vendored file",
        "ext/lib/x.c": "a vendored file",
        "icon.svg": "a picture",
    }
    by_hand = ["clock.py", "lock.py", "vendor/ours.py", "generate.py", "sub/.gitattributes"]
    project.write(dict.fromkeys([*kinds, *by_hand], "x\n")).write(
        {
            ".gitattributes": "ext/** linguist-vendored\r\nvendor/ours.py -linguist-vendored\r\n",
            "sub/.gitattributes": "schema.py text linguist-generated=true\n",
            "dense.js": "a=1;" * 2000,
            "stringer.go": "// Code generated by stringer. DO NOT EDIT.\n",
            "generate.py": 'HEADER = "# Code generated by us. DO NOT EDIT."\n',
            "huge.lock": "x" * (scope.MAX_REVIEWED_BYTES + 1),
        }
    )
    snapshot = project.snapshot()
    assert skipped(snapshot) == kinds | {"huge.lock": "a lock file"}
    assert (set(snapshot.scope), snapshot.selection.gaps) == ({*by_hand, ".gitattributes"}, ())
    assert project.snapshot("dist", "go.sum").scope == ("dist/index.js", "go.sum")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("first_line", ["", "# coding: cp1252"])
def test_source_runs_however_it_was_saved(project, encoding, first_line):
    if first_line and encoding == "utf-8":
        first_line = "# coding: utf-8"
    text = f"{first_line}\nprint(ascii('café €'))\n"
    saved = text.replace("\n", "\r\n").encode(encoding)
    snapshot = project.write({"a.py": saved}).snapshot("a.py")
    ran = subprocess.run([sys.executable, "-IS", snapshot.tree.root / "a.py"], capture_output=True)
    assert ran.stdout.decode().strip() == ascii("café €")
    assert (snapshot.read("a.py"), snapshot.original("a.py")) == (text, saved)


def test_the_root_of_targets_outside_the_working_folder(project, tmp_path):
    elsewhere = Project(tmp_path / "other").write({"x/pkg/__init__.py": "", "x/pkg/a.py": ""})
    target = elsewhere.root / "x/pkg/a.py"
    assert project.snapshot(target).scope == ("pkg/a.py",)
    elsewhere.git("init", "-q")
    snapshot = project.snapshot("../other/x/pkg/a.py")
    assert (snapshot.origin, snapshot.scope) == (elsewhere.root, ("x/pkg/a.py",))


def test_a_venv_is_found_by_looking_unless_git_tracks_it(project, tmp_path):
    ran = tmp_path / "ran"
    project.write({"a.py": "", "venv/pyvenv.cfg": "", "venv/bin/python": f"#!/bin/sh\n>{ran}\n"})
    python = project.root / "venv/bin/python"
    python.chmod(0o755)
    assert project.snapshot("a.py").tree.python == python
    project.commit({"venv/pyvenv.cfg": ""})
    assert project.snapshot("a.py").tree.python is None
    assert project.snapshot("a.py", python=Path("venv")).tree.python == python
    assert not ran.exists()
    with pytest.raises(InputError, match="no Python interpreter"):
        project.snapshot("a.py", python=Path("nowhere/python"))


def test_node_modules_that_is_a_link_is_not_opened_to_the_sandbox(project, tmp_path):
    (project.write({"a.js": ""}).root / "node_modules").symlink_to(tmp_path)
    assert project.snapshot("a.js").tree.node_modules is None


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("gone.py", "gone.py does not exist"),
        (".env", r"skipped .env \(a secret file\)"),
        ("empty", "holds no files"),
        ("~$open.docx", "nothing to review"),
        (".git/config", "inside .git"),
        ("../.aws/config", "a secret file"),
    ],
)
def test_nothing_to_review_is_an_error(project, path, message):
    project.write({".env": "", "../.aws/config": "", "~$open.docx": ""}).git("init", "-q")
    (project.root / "empty").mkdir()
    with pytest.raises(InputError, match=message):
        project.snapshot(path)


def test_a_file_to_be_created_may_be_named(project):
    snapshot = project.snapshot("new/thing.py", allow_missing=True)
    assert snapshot.scope == ()
    assert [snapshot.covers(f"new/{name}.py") for name in ("thing", "other")] == [True, False]


def test_too_many_files_are_refused(project, monkeypatch):
    monkeypatch.setattr(scope, "MAX_FILES", 2)
    with pytest.raises(InputError, match="would pass 50,000 files"):
        project.write(dict.fromkeys("abc", "")).snapshot()


def test_the_sample_opens():
    snapshot = open_snapshot(SAMPLE)
    assert snapshot.read("notes.txt") == "Tea costs 3.\nCake costs 5.\n"
    assert snapshot.read_before("notes.txt") == "Tea costs 3.\nCake costs 4.\n"
    assert snapshot.changed == {"notes.txt": {2}}


@pytest.mark.parametrize(
    ("edit", "message"),
    [({"format": 3}, "Upgrade"), ({"paths": ["../x"]}, "outside"), ({"scope": 3}, "damaged")],
)
def test_a_newer_or_damaged_manifest_is_refused(tmp_path, edit, message):
    manifest = shutil.copytree(SAMPLE, tmp_path / "copy") / "snapshot.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | edit))
    with pytest.raises(InputError, match=message):
        open_snapshot(manifest.parent)


def test_dist_is_reviewed_where_it_is_the_only_code(project):
    project.write({"dist/index.js": "exports.a = 1;\n", "package.json": "{}\n"})
    assert "dist/index.js" in project.snapshot().scope


def test_the_sample_of_format_2_opens():
    snapshot = open_snapshot(SAMPLE.with_name("snapshot-2"))
    assert (snapshot.scope, snapshot.read("kept.txt")) == (("new.txt", "notes.txt"), "Welcome.\n")
    assert snapshot.read_before("new.txt") == snapshot.base["old.txt"] == "Closed on Mondays.\n"
    assert (snapshot.selection.deleted, snapshot.selection.first_format) == (("gone.txt",), False)
    assert open_snapshot(SAMPLE).selection.first_format
