import contextlib
import sys

import pytest

from coalboard.domain.execution import Job, Tree
from coalboard.errors import InputError
from coalboard.sandbox import open_sandbox, probe_sandboxes

JOB = Job("python", "print(6 * 7)")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is Linux's")


def test_with_no_sandbox_nothing_runs(tmp_path):
    sandbox = open_sandbox("none")
    result = sandbox.execute(Job("shell", f"touch {tmp_path}/ran"))
    assert (sandbox.name, result.end) == ("none", "unavailable")
    assert "coalboard doctor" in result.stderr
    assert not (tmp_path / "ran").exists()


def test_an_unknown_sandbox_is_refused():
    with pytest.raises(InputError, match="bubblewrap, landlock"):
        open_sandbox("docker")


@on_linux
@pytest.mark.parametrize(
    ("script", "detail"),
    [
        (None, "not installed"),
        ("echo 'bwrap: No permissions to create new namespace' >&2; exit 1", "No permissions"),
        ('while [ "$1" != -- ]; do shift; done; shift; exec "$@"', "namespace of its own"),
    ],
    ids=["absent", "refused", "confines-nothing"],
)
def test_without_bubblewrap_the_next_sandbox_serves(monkeypatch, tmp_path, script, detail):
    if script:
        (tmp_path / "bwrap").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    bubblewrap, landlock = probe_sandboxes()
    assert not bubblewrap.works
    assert detail in bubblewrap.detail
    assert "apt install" in open_sandbox("bubblewrap").execute(JOB).stderr
    if not landlock.works:
        pytest.skip(landlock.detail)
    with contextlib.closing(open_sandbox()) as sandbox:
        assert (sandbox.name, sandbox.execute(JOB).stdout) == ("landlock", "42\n")
        assert "Install Node.js" in sandbox.execute(Job("javascript", "1")).stderr


def test_a_job_that_cannot_run_is_unavailable(sandbox, tmp_path):
    for job, cause in [
        (Job("python", "", tree=Tree(tmp_path / "gone")), "is gone"),
        (Job("python", "", tree=Tree(tmp_path, python=tmp_path / "python")), "--python"),
        (Job("python", "", tree=Tree(tmp_path), read_only=True, files={"a": ""}), "read-only"),
        (Job("python", "", files={"a": "", "a/b": ""}), "could not start"),
    ]:
        result = sandbox.execute(job)
        assert result.end == "unavailable"
        assert cause in result.stderr
    assert sandbox.execute(JOB).succeeded


def test_an_old_node_is_not_a_failing_program(monkeypatch, tmp_path):
    old = tmp_path / "old-node"
    old.write_text("#!/bin/sh\necho v12.22.9\n")
    (tmp_path / "node").write_text(f"#!/bin/sh\necho {old}\n")  # As a version manager's shim.
    for program in tmp_path.iterdir():
        program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    with contextlib.closing(open_sandbox()) as sandbox:
        result = sandbox.execute(Job("javascript", "1"))
    assert result.end == "unavailable"
    assert "old-node is too old" in result.stderr


def test_a_closed_sandbox_runs_nothing():
    sandbox = open_sandbox()
    sandbox.warm()
    assert sandbox.execute(JOB).succeeded
    sandbox.close()
    assert sandbox.execute(JOB).end == "unavailable"
