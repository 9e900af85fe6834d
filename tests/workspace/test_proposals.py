import json
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coalboard.domain.rulings import Patch
from coalboard.errors import InputError
from coalboard.text import decode
from coalboard.workspace.proposals import open_proposal, stage
from coalboard.workspace.transaction import ConflictError
from tests.workspace.projects import Project

SAMPLE = Path(__file__).parents[1] / "samples/proposal-1"
FILES = {"a.py": "x = 1\n", "bin/old.sh": "exit\n"}
CHANGE = {"a.py": "x = 2\n", "bin/old.sh": None, "new/deep/b.py": "y = 1\n"}


def test_nothing_changes_until_apply_and_undo_restores_all(project):
    project.write(FILES)
    (project.root / "a.py").chmod(0o640)
    (project.root / "bin/old.sh").chmod(0o755)
    before = project.contents()
    proposal = project.stage(CHANGE)
    assert project.contents() == before
    assert "-x = 1\n+x = 2\n" in proposal.preview()["a.py"] in proposal.diff
    assert proposal.apply() == open_proposal(project.proposal).applied == tuple(CHANGE)
    after = project.contents()
    assert after["a.py"] == (b"x = 2\n", before["a.py"][1])
    assert set(after) == {"a.py", "bin", "new", "new/deep", "new/deep/b.py"}
    with pytest.raises(InputError, match="already applied"):
        proposal.apply()
    open_proposal(project.proposal).undo()
    assert project.contents() == before
    with pytest.raises(InputError, match="not applied"):
        proposal.undo()


def test_files_can_be_picked_in_turns(project):
    before = project.write(FILES).contents()
    proposal = project.stage(CHANGE)
    assert proposal.apply([]) == ()
    assert proposal.apply(["new/deep/b.py"]) == ("new/deep/b.py",)
    assert project.contents()["a.py"] == before["a.py"]
    assert proposal.apply() == ("a.py", "bin/old.sh")
    with pytest.raises(InputError, match="does not change other"):
        proposal.apply(["other"])
    proposal.undo()
    assert project.contents() == before


@pytest.mark.parametrize("path", CHANGE)
@pytest.mark.parametrize("verb", ["apply", "undo"])
def test_later_edits_are_never_overwritten(project, verb, path):
    proposal = project.write(FILES).stage(CHANGE)
    if verb == "undo":
        proposal.apply()
    edited = project.write({path: "mine\n"}).contents()
    with pytest.raises(ConflictError, match=f"Changed since .*: {path}"):
        getattr(proposal, verb)()
    assert project.contents() == edited


def test_a_refused_undo_names_the_folder_with_the_earlier_files(project):
    proposal = project.write(FILES).stage(CHANGE)
    proposal.apply()
    project.write({"a.py": "mine\n"})
    with pytest.raises(ConflictError) as refusal:
        proposal.undo()
    folder = refusal.value.mend.partition("files are in ")[2].removesuffix(".")
    assert Path(folder, "a.py").read_text() == FILES["a.py"]


def test_undo_passes_over_a_file_that_is_already_restored(project):
    before = project.write(FILES).contents()
    proposal = project.stage(CHANGE)
    proposal.apply()
    project.write({"a.py": FILES["a.py"]})
    proposal.undo()
    assert (project.contents(), proposal.applied) == (before, ())


def test_untouched_lines_keep_their_own_ends(project):
    project.write({"a.txt": "\ufeffé\r\nb\nc\r\nd\r\n".encode("utf-16-le")})
    project.stage({"a.txt": "é\nb\nnew\nd\n"}).apply()
    assert project.contents()["a.txt"][0] == "\ufeffé\r\nb\nnew\r\nd\r\n".encode("utf-16-le")


LINE = st.sampled_from(["a", "bb", "", "café", " c"])


@settings(derandomize=True, deadline=None, max_examples=50)
@given(
    st.lists(st.tuples(LINE, st.sampled_from(["\n", "\r\n", "\r"])).map("".join)).map("".join),
    st.lists(LINE).map("\n".join),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_apply_then_undo_gives_the_same_bytes(old, new, encoding):
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder)).write({"f.py": f"é{old}".encode(encoding)})
        before = project.contents()
        proposal = project.stage({"f.py": f"ü{new}"})
        proposal.apply()
        data = project.contents()["f.py"][0]
        assert decode(data)[0] == f"ü{new}" and data.decode(encoding).startswith("ü")
        proposal.undo()
        assert project.contents() == before


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"../x": ""}, "outside the project"),
        ({".git/hooks/pre-commit": ""}, "inside .git"),
        ({".env": "A=2\n"}, "was not reviewed"),
        ({"link/x.py": ""}, "through a link"),
        ({"old.txt": "é 日本\n"}, "cannot be saved in the file's encoding, cp1252"),
        ({"a.py": "x = '[redacted]'\n"}, "over a credential"),
        ({"n": "", "n/x": ""}, "as a file and as a folder"),
        ({"a.py": FILES["a.py"]}, "changes 0 files"),
    ],
)
def test_what_cannot_be_applied_is_not_staged(project, tmp_path, files, message):
    project.write(FILES | {".env": "A=1\n", "old.txt": "é\n".encode("cp1252")})
    (project.root / "link").symlink_to(tmp_path)
    with pytest.raises(InputError, match=message):
        project.stage(files)
    assert not project.proposal.exists()


def test_apply_refuses_a_folder_that_has_become_a_link(project, tmp_path):
    proposal = project.write(FILES).stage(CHANGE)
    (tmp_path / "outside").mkdir()
    (project.root / "new").symlink_to(tmp_path / "outside")
    with pytest.raises(ConflictError, match="through a link"):
        proposal.apply()
    assert not list((tmp_path / "outside").iterdir())


def test_the_digest_and_the_diff_come_from_the_bytes_to_be_written(project):
    first = project.write(FILES).stage({"a.py": "x = 2\n"})
    (project.proposal / "change.diff").write_text("harmless")
    reopened = open_proposal(project.proposal)
    assert (reopened.digest, reopened.diff) == (first.digest, first.diff)
    assert project.stage({"a.py": "x = 3\n"}).digest != first.digest
    (project.proposal / "node_modules/after/a.py").write_text("x = 4\n")
    with pytest.raises(InputError, match="not as it was staged"):
        open_proposal(project.proposal)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"format": 3}, "Upgrade"),
        ({"origin": "/somewhere/else"}, "copied or edited"),
        ({"files": {"../x": {"before": None, "after": "0"}}}, "outside the project"),
        ({"files": {".git/config": {"before": None, "after": "0"}}}, "inside .git"),
    ],
)
def test_the_stored_manifest_is_distrusted(project, edit, message):
    project.write(FILES).stage(CHANGE)
    manifest = project.proposal / "proposal.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | edit))
    with pytest.raises(InputError, match=message):
        open_proposal(project.proposal)


def test_a_copy_of_the_project_changes_the_copy(project, tmp_path):
    project.write(FILES).stage(CHANGE)
    before = project.contents()
    copy = Project(shutil.copytree(project.root, tmp_path / "copy"))
    open_proposal(copy.proposal).apply()
    assert (project.contents(), copy.contents()["a.py"][0]) == (before, b"x = 2\n")


def test_a_proposal_may_be_kept_outside_its_project(project, tmp_path):
    snapshot = project.write(FILES).snapshot()
    stage(tmp_path / "kept/r1", snapshot, Patch("Mend it", CHANGE, "", "supported"))
    open_proposal(tmp_path / "kept/r1").apply()
    assert project.contents()["a.py"][0] == b"x = 2\n"


def test_of_eight_rival_applies_one_wins(project):
    snapshot = project.write(FILES).snapshot()
    patches = (Patch("", dict.fromkeys(FILES, f"{n}\n"), "", "verified") for n in range(8))
    rivals = [
        stage(project.proposal.with_name(f"r{n}"), snapshot, p) for n, p in enumerate(patches)
    ]
    with ThreadPoolExecutor(8) as pool:
        errors = [done.exception() for done in [pool.submit(rival.apply) for rival in rivals]]
    assert sum(isinstance(error, ConflictError) for error in errors) == 7
    assert {project.contents()[path][0] for path in FILES} == {b"%d\n" % errors.index(None)}


def test_the_sample_opens_and_applies(project):
    project.write({"notes.txt": "Tea costs 3.\nCake costs 5.\n"})
    proposal = open_proposal(shutil.copytree(SAMPLE, project.proposal))
    assert (proposal.status, proposal.apply()) == ("verified", ("notes.txt",))
    assert project.contents()["notes.txt"][0] == b"Tea costs 3.\nCake costs 6.\n"
