import shutil

import pytest

from coalboard.errors import InputError
from coalboard.workspace import open_snapshot
from tests.workspace.projects import skipped

TEN = "".join(f"value_{n} = {n}\n" for n in range(1, 11))


def test_a_diff_runs_from_the_merge_base_to_the_working_tree(project):
    project.commit({"a.py": TEN, "b.py": "b = 1\n", "same.py": "", "gone.md": "Gone.\n"})
    project.commit({"logo.png": b"\0\0\1", ".gitignore": "*.log\n"})
    project.git("branch", "work")
    project.commit({"b.py": "b = 2\n"}).git("checkout", "-q", "work")
    project.commit({"a.py": TEN.replace("= 2", "= 20")})
    edited = TEN.replace("= 2", "= 20").replace("value_7 = 7\n", "")
    project.write({"a.py": edited, "new.py": "import same\nx = 1\n", "run.log": ""})
    (project.root / "gone.md").unlink()
    project.snapshot(diff="main")
    snapshot = open_snapshot(project.store)
    assert snapshot.scope == ("a.py", "new.py")
    assert snapshot.changed == {"a.py": {2, 6, 7}, "new.py": {1, 2}}
    assert [snapshot.read_before(path) for path in ("a.py", "new.py", "same.py")] == [TEN, None, ""]
    assert skipped(snapshot) == {"gone.md": "deleted by the diff"}
    assert project.snapshot("new.py", "gone.md", diff="main...HEAD").scope == ("new.py",)


def test_renames_keep_their_earlier_text(project):
    project.commit({"old.py": TEN, "x.md": "# X\n"})
    (project.root / "old.py").unlink()
    (project.root / "x.md").rename(project.root / "y.md")
    snapshot = project.write({"lib/new.py": TEN + "more = 1\n"}).snapshot(diff="HEAD")
    assert snapshot.changed == {"lib/new.py": {11}, "y.md": set()}
    assert (snapshot.read_before("lib/new.py"), snapshot.skipped) == (TEN, ())


def test_the_base_undoes_the_whole_diff_whichever_paths_are_named(project):
    before = {"a.py": TEN, "old.py": TEN + "x = 1\n", "gone.py": "g = 1\n", "t.csv": "1\r\n"}
    project.commit(before | {"uv.lock": "1\n", "same.py": ""})
    project.git("mv", "old.py", "new.py")
    project.git("rm", "-q", "gone.py")
    project.commit({"a.py": "", "t.csv": "2\r\n", "uv.lock": "2\n", "added.png": b"\0\0\1"})
    snapshot = project.snapshot("a.py", diff="HEAD~1", about="Empty it.")
    assert snapshot.base == before | {"uv.lock": "1\n", "new.py": None, "added.png": None}
    assert (snapshot.scope, snapshot.selection.deleted) == (("a.py",), ())
    assert snapshot.selection.about == "Empty it.\n\nChange"
    whole = project.snapshot(diff="HEAD~1").selection
    assert (whole.deleted, whole.renamed) == (("gone.py",), {"new.py": "old.py"})


def test_a_change_cannot_hide_an_edit_by_marking_the_file_as_generated(project):
    project.commit({"a.py": "x = 1\n", "b.py": "y = 1\n"})
    project.write({"a.py": "# @generated\nx = 2\n", "b.py": "y = 2\n"})
    project.write({".gitattributes": "b.py linguist-generated\n"})
    assert project.snapshot(diff="HEAD").scope == (".gitattributes", "a.py", "b.py")


def test_a_commit_cannot_hide_a_file_from_review(project):
    project.commit({".gitignore": "hidden/\n"})
    project.commit(dict.fromkeys(["hidden/a.py", "__pycache__/b.py", "node_modules/c.js"], "x\n"))
    snapshot = project.snapshot(diff="HEAD~1")
    assert snapshot.scope == ("__pycache__/b.py", "hidden/a.py")
    assert skipped(snapshot) == {"node_modules/": "installed dependencies"}


def test_a_sparse_checkout_deletes_nothing_and_hides_no_change(project):
    project.commit({"in/a.py": "", "out/same.py": "", "out/b.py": "", "out/gone.py": "g = 1\n"})
    project.git("rm", "-q", "out/gone.py")
    project.write({"out/fees.csv": "1\n", "out/api_pb2.py": "", "vendor/v.py": ""}).git("add", ".")
    project.commit({"in/a.py": "a = 1\n", "out/b.py": "b = 1\n", "out/new.py": "n = 1\n"})
    project.git("sparse-checkout", "set", "in")
    snapshot = project.snapshot(diff="HEAD~1")
    assert (snapshot.scope, snapshot.selection.deleted) == (("in/a.py",), ("out/gone.py",))
    gaps = [gap.partition(":")[0] for gap in snapshot.selection.gaps]
    assert gaps == ["out/b.py", "out/fees.csv", "out/new.py"]
    assert project.snapshot("in", diff="HEAD~1").skipped == ()


def test_an_empty_diff_has_an_empty_scope(project):
    project.commit({"a.py": "x = 1\n"}).write({"a.py": "x = 1\r\n"})
    for options in ({"diff": "HEAD"}, {"staged": True}):
        snapshot = project.snapshot(**options)
        assert (snapshot.scope, snapshot.changed) == ((), {})


def test_staged_takes_the_index_not_the_working_tree(project):
    project.commit({"app/a.py": "import b\n", "app/b.py": "b = 1\n", "top.py": ""})
    project.write({"app/a.py": "import b\nx = 1\n", "app/.env": "A=1\n", "top.py": "t = 1\n"})
    project.git("add", ".")
    project.write({"app/a.py": "unstaged\n", "app/b.py": "b = 2\n", "app/c.py": ""})
    snapshot = project.snapshot(staged=True, cwd=project.root / "app")
    assert (snapshot.scope, snapshot.changed) == (("a.py",), {"a.py": {2}})
    assert (snapshot.read("a.py"), snapshot.read("b.py")) == ("import b\nx = 1\n", "b = 1\n")
    assert skipped(snapshot) == {".env": "a secret file"}


def test_staged_works_before_the_first_commit_and_in_a_hook(project, monkeypatch):
    project.write({"a.py": "x = 1\n"}).git("init", "-q")
    project.git("add", "a.py")
    assert project.snapshot(staged=True).changed == {"a.py": {1}}
    shutil.move(project.root / ".git/index", project.root / ".git/next-index")
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/next-index")
    assert project.snapshot(staged=True).scope == ("a.py",)


def test_git_runs_nothing_that_the_repository_configures(project, tmp_path):
    ran, script = tmp_path / "ran", tmp_path / "hooks/post-index-change"
    script.parent.mkdir()
    script.write_text(f"#!/bin/sh\necho >> {ran}\ncat\n")
    script.chmod(0o755)
    project.commit({"a.py": "x = 1\n", ".gitattributes": "* filter=own diff=own\n"})
    project.write({"a.py": "x = 2\n"}).git("add", "a.py")
    project.write({"a.py": "x = 3\n"}).git("config", "core.hooksPath", script.parent)
    for key in ("filter.own.clean", "filter.own.smudge", "diff.own.textconv", "diff.external"):
        project.git("config", key, script)
    project.git("config", "core.fsmonitor", script)
    for options in ({}, {"diff": "HEAD"}, {"staged": True}):
        assert "a.py" in project.snapshot(**options).scope
    assert not ran.exists()
    project.git("status", stdin=b"")
    assert ran.exists()


@pytest.mark.parametrize("revision", ["nope", "--output=made", "", "HEAD:a.py", "a\nb"])
def test_a_bad_revision_is_named_and_is_never_an_option(project, revision):
    project.commit({"a.py": ""})
    with pytest.raises(InputError, match="knows no revision"):
        project.snapshot(diff=revision)
    assert set(project.contents()) == {"a.py"}


def test_a_diff_needs_a_repository(project):
    with pytest.raises(InputError, match="not in a git repository"):
        project.write({"a.py": ""}).snapshot(diff="main")
