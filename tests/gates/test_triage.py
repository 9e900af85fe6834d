import json
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import pytest

from coalboard.domain.rulings import Check, Finding
from coalboard.errors import InputError, StorageError
from coalboard.judging.baseline import read_baseline, write_baseline
from coalboard.judging.gates import findings_before, run_gates
from coalboard.judging.triage import triage

SAMPLE = Path(__file__).parents[1] / "samples" / "baseline-1.json"
LOGIN = "def login(password, stored):\n    return password == stored\n"


def said(seat, claim, line=2, status="suspected", **more):
    evidence = (Check("reproduction", "failed", seat),)
    return Finding(status, "review", "a.py", line, claim, seats=(seat,), evidence=evidence, **more)


@pytest.fixture
def audit(project, lab):
    def run(files, *findings, before=None, baseline=frozenset()):
        target = project(files, before)
        found = (*run_gates(target, lab).findings, *findings)
        return triage(found, target, baseline, findings_before(target, lab))

    return run


def test_one_defect_is_merged_and_two_on_a_line_stay_two(project, lab):
    target = project({"a.py": LOGIN})
    findings = (
        *run_gates(target, lab).findings,
        said("s1", "== leaks the password through timing", category="security"),
        said("s2", "None is accepted when nothing is stored", status="verified"),
        said("s3", "It accepts None if no value was stored", status="refuted"),
    )
    (result,) = {triage(order, target, frozenset()) for order in permutations(findings)}
    assert [(f.status, f.rule, f.seats, len(f.evidence)) for f in result] == [
        ("verified", "review", ("s2", "s3"), 2),
        ("suspected", "timing-unsafe-compare", ("s1",), 1),
    ]


def test_seats_that_share_only_a_line_are_not_merged(audit):
    claims = [said("s1", "Divides by zero on an empty list"), said("s2", "Rounds cents down")]
    assert len(audit({"a.py": "def f(a):\n    return sum(a) // len(a)\n"}, *claims)) == 2


def test_fingerprints_survive_a_shift_and_tell_repeats_apart(audit):
    text = "# A\n### B\n## C\n#### D\n## C\n#### D\n"
    first, shifted = audit({"a.md": text}), audit({"a.md": "Words.\n\n" + text})
    assert [f.fingerprint for f in first] == [f.fingerprint for f in shifted]
    assert len({f.fingerprint for f in first}) == 3


def test_a_seats_fingerprint_survives_rewording(audit):
    code = "def f(a):\n    return a[1]\n"
    (one,) = audit({"a.py": code}, said("s1", "Off by one"))
    (two,) = audit({"a.py": "\n" + code}, said("s2", "Skips the first item", line=3))
    assert one.fingerprint == two.fingerprint


@pytest.mark.parametrize(
    ("path", "text", "waived"),
    [
        ("a.md", "# A\n<!-- coalboard: ignore[heading-increment] -->\n### B\n", ["suppressed"]),
        ("a.md", "# A\n<!-- coalboard: ignore[single-title] -->\n### B\n", [""]),
        (
            "a.js",
            "ok = secret === x; /* coalboard: ignore[a, timing-unsafe-compare] */",
            ["suppressed"],
        ),
        ("a.py", "eval('1')  # coalboard: ignore\neval('2')\n", ["", "suppressed"]),
        ("a.py", "eval('1')  # noqa: S307\neval('2')  # noqa: E501\n", ["", "suppressed"]),
    ],
)
def test_suppressions_waive_and_never_drop(audit, path, text, waived):
    assert [finding.waived for finding in audit({path: text})] == waived


def test_a_change_that_breaks_an_untouched_line_is_new(audit):
    code = 'def f():\n    """\n    >>> f()\n    1\n    """\n    return {}\n'
    before = {
        "a.md": "# A\n## B\n### C\n##### Old\n",
        "a.py": code.format(1),
        "b.py": code.format(2),
    }
    after = {
        "a.md": "# A\n### C\n##### Old\n",
        "a.py": code.format(2),
        "b.py": "\n" + code.format(2),
    }
    assert sorted((f.path, f.line, f.waived) for f in audit(after, before=before)) == [
        ("a.md", 2, ""),
        ("a.md", 3, "old"),
        ("a.py", 3, ""),
        ("b.py", 4, "old"),
    ]


def test_of_two_alike_the_added_one_is_new(audit):
    found = audit(
        {"a.py": "eval('1')\nx = 1\ny = 2\neval('1')\n"},
        before={"a.py": "x = 1\ny = 2\neval('1')\n"},
    )
    assert [(f.line, f.waived) for f in found] == [(1, ""), (4, "old")]


def test_a_seats_finding_is_new_if_the_diff_touches_its_function(audit):
    code = "def f(a):\n    b = {}\n    return a / b\n\n\ndef g(a):\n    return a[1]\n"
    claims = said("s1", "Divides by zero", 3), said("s1", "Off by one", 7)
    found = audit({"a.py": code.format(0)}, *claims, before={"a.py": code.format(1)})
    assert [(f.line, f.waived) for f in found] == [(3, ""), (7, "old")]


def test_a_baseline_waives_what_it_lists_and_nothing_else(audit, tmp_path):
    (accepted,) = audit({"a.py": LOGIN})
    refuted = replace(accepted, status="refuted", fingerprint="other")
    write_baseline(tmp_path / "baseline.json", [accepted, refuted])
    baseline = read_baseline(tmp_path / "baseline.json")
    assert baseline == read_baseline(SAMPLE) == {accepted.fingerprint}
    found = audit({"a.py": "eval('1')\n" + LOGIN}, baseline=baseline)
    assert [(f.line, f.waived) for f in found] == [(1, ""), (3, "baseline")]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [(json.dumps({"format": 2}), "Upgrade"), ("<<<<<<<", "not JSON"), ("[]", "no baseline")],
)
def test_a_bad_baseline_is_refused_with_its_cause(tmp_path, text, complaint):
    (tmp_path / "baseline.json").write_text(text)
    with pytest.raises(InputError, match=complaint):
        read_baseline(tmp_path / "baseline.json")


def test_a_baseline_that_cannot_be_written_leaves_nothing(tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(StorageError):
        write_baseline(tmp_path / "folder", [])
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]
