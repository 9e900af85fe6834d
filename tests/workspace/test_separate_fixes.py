"""`apply --finding`: some fixes now, others later, and one undo."""

import json
import random
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import coalboard
from coalboard.cli import run as cli
from coalboard.domain.rulings import Finding
from coalboard.errors import InputError
from coalboard.journal import Journal
from coalboard.journal.records import Ruled
from coalboard.workspace.proposals import open_proposal
from coalboard.workspace.transaction import ConflictError

SAMPLE = Path(__file__).parents[1] / "samples/proposal-2"
NOTES = "Tea costs 3.\nSoup costs 4.\nCake costs 5.\n"
PARTS = {
    "ab12": {"notes.txt": NOTES.replace("3", "2"), "checks/tea.txt": "2\n"},
    "ab34": {"notes.txt": NOTES.replace("5", "6")},
}
WHOLE = {"notes.txt": "Tea costs 2.\nSoup costs 4.\nCake costs 6.\n", "checks/tea.txt": "2\n"}


def notes(project):
    return (project.root / "notes.txt").read_text()


@pytest.mark.parametrize("seed", range(12))
def test_any_order_of_fixes_gives_their_union_and_undo_restores_all(project, seed):
    dice = random.Random(seed)
    encoding, end = dice.choice(["utf-8", "utf-8-sig", "utf-16"]), dice.choice(["\n", "\r\n"])
    places = dice.sample([(path, line) for path in "ab" for line in range(0, 12, 2)], 5)
    edits = {
        f"f{n}": (*place, dice.choice(["", f"new {n}\n", f"new {n}\nmore {n}\n"]))
        for n, place in enumerate(places)
    }

    def texts(names):
        lines = {path: [f"é {path}{line}\n" for line in range(12)] for path in "ab"}
        for path, line, text in map(edits.get, names):
            lines[path][line] = text
        tests = {f"tests/{name}": name for name in names}
        return {path: "".join(lines[path]) for path in lines} | tests

    def saved(names):
        return {
            path: text.replace("\n", end).encode(encoding if path in "ab" else "utf-8")
            for path, text in texts(names).items()
        }

    before = project.write(saved([])).contents()
    project.stage(texts(edits), {name: texts([name]) for name in edits})
    applied = set()
    for _ in range(10):
        proposal, step = open_proposal(project.proposal), dice.random()
        chosen = None if step > 0.9 else dice.sample(sorted(edits), dice.randint(1, 2))
        if step < 0.2 and applied:
            proposal.undo()
            applied.clear()
            assert project.contents() == before
        elif applied >= set(chosen or edits):
            with pytest.raises(InputError, match="already applied"):
                proposal.apply(findings=chosen)
        else:
            assert tuple(proposal.preview(findings=chosen)) == proposal.apply(findings=chosen)
            applied.update(chosen or edits)
        assert {p: data for p, (data, _) in project.contents().items() if data} == saved(applied)


def test_an_edit_between_two_fixes_is_not_overwritten(project):
    proposal = project.write({"notes.txt": NOTES}).stage(WHOLE, PARTS)
    proposal.apply(findings=["ab34"])
    before = project.write({"notes.txt": "mine\n"}).contents()
    with pytest.raises(ConflictError):
        proposal.apply(findings=["ab12"])
    assert project.contents() == before


def test_fixes_of_the_same_line_are_refused_together(project):
    parts = PARTS | {"cd56": {"notes.txt": NOTES.replace("5", "7")}}
    proposal = project.write({"notes.txt": NOTES}).stage(WHOLE, parts)
    with pytest.raises(InputError, match=r"same lines of notes\.txt"):
        proposal.apply(findings=["ab34", "cd56"])
    assert notes(project) == NOTES


def test_an_edited_fix_makes_the_proposal_invalid(project):
    project.write({"notes.txt": NOTES}).stage(WHOLE, PARTS)
    (project.proposal / "node_modules/parts/2/notes.txt").write_text("Other.\n")
    with pytest.raises(InputError, match="damaged"):
        open_proposal(project.proposal)


def test_the_sample_of_format_2_opens_and_applies(project):
    project.write({"notes.txt": NOTES})
    proposal = open_proposal(shutil.copytree(SAMPLE, project.proposal))
    assert proposal.apply(findings=["ab34"]) == ("notes.txt",)
    assert notes(project) == PARTS["ab34"]["notes.txt"]


def test_a_finding_is_named_by_its_number_or_its_fingerprint(project, monkeypatch, capsys):
    monkeypatch.chdir(project.write({"notes.txt": NOTES}).root)
    ruling = coalboard.audit("notes.txt", gates_only=True)
    findings = (
        Finding("suspected", "price", "notes.txt", 2, "Soup.", fingerprint="7e00"),
        Finding("verified", "price", "notes.txt", 1, "Tea.", fingerprint="ab12"),
        Finding("verified", "price", "notes.txt", 3, "Cake.", "high", fingerprint="ab34"),
    )
    with Journal(project.root / ".coalboard/runs" / ruling.run) as journal:
        journal.append(Ruled(ruling=replace(ruling, findings=findings)))
    project.proposal = project.proposal.with_name(ruling.run)
    project.stage(WHOLE, PARTS)

    for name, cause in (("ab", "2 findings match"), (7, "No finding"), (3, "no staged fix")):
        with pytest.raises(InputError, match=f"{cause}.*a staged fix: 1, 2"):
            coalboard.apply("last", findings=[name], yes=True)
    assert cli(["apply", "last", "--finding", "1"]) == 2 and notes(project) == NOTES
    assert "+Cake costs 6." in (shown := capsys.readouterr().out) and "+Tea" not in shown
    assert cli(["apply", "last", "--finding", "1", "--yes", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["paths"] == ["notes.txt"]
    assert coalboard.apply("last", findings=["AB1"], yes=True) == ("checks/tea.txt", "notes.txt")
    assert notes(project) == WHOLE["notes.txt"]
    coalboard.undo("last")
    assert notes(project) == NOTES

    project.stage(WHOLE)
    with pytest.raises(InputError, match="not divided by finding"):
        coalboard.apply("last", findings=[1], yes=True)
