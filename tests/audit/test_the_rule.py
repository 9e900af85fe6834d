"""A finding is verified when its test fails, and passes on a cure by someone who never saw it."""

import pytest

from coalboard.judging.audit import ReproductionRunner, merge_units
from coalboard.judging.gates import run_gates
from coalboard.judging.triage import triage
from coalboard.run import Workbench
from coalboard.runners import ProjectFiles
from coalboard.sandbox import open_sandbox
from tests.audit.projects import accuse, diff, fence, judged, snapshot_of

SUMS = '''\
STEP = 1


def sum_to(n):
    """The sum of the whole numbers from 1 up to and including n."""
    return sum(range(1, n, STEP))


def half(n):
    """Half of n, rounded down."""
    return n // 3
'''
QUOTE = "return sum(range(1, n, STEP))"
TEST = "from sums import sum_to\nassert sum_to(3) == 6"
OTHER_TEST = "import sums\nassert sums.sum_to(10) == 55"
FIX = diff("sums.py", f"    {QUOTE}", "    return sum(range(1, n + 1, STEP))")
OTHER_FIX = diff("sums.py", f"    {QUOTE}", "    return n * (n + 1) // 2")
REWRITE = fence("python", "def sum_to(n):\n    return n * (n + 1) // 2")
HALF = accuse(
    "sums.py",
    "return n // 3",
    "from sums import half\nassert half(8) == 4",
    diff("sums.py", "    return n // 3", "    return n // 2"),
    claim="It gives a third.",
)


@pytest.fixture
def audit(tmp_path, lab):
    def run(*reviews, files=(), lab=lab, **options):
        target = snapshot_of(tmp_path, {"sums.py": SUMS, **dict(files)}, ["sums.py"])
        return judged(lab, target, *reviews, **options)

    return run


def about_sums(test=TEST, fix=FIX, **options):
    return accuse("sums.py", QUOTE, test, fix, **options)


def statuses(result):
    return [each.status for each in result.evidence.findings]


def test_findings_that_cure_each_other_are_one_verified_finding(audit):
    result = audit(about_sums(claim="One."), about_sums(OTHER_TEST, OTHER_FIX, claim="Two."))
    [finding] = result.evidence.findings
    assert (finding.status, finding.claim, finding.seats) == ("verified", "One.", ("s1", "s2"))
    assert [(each.kind, each.outcome, each.seat) for each in finding.evidence] == [
        ("reproduction", "failed", "s1"),
        ("cure", "passed", "s2"),
        ("reproduction", "failed", "s2"),
    ]
    assert "+    return n * (n + 1) // 2" in finding.patch
    assert not result.uncured


def test_a_defect_that_one_seat_reports_twice_is_one_finding(audit):
    twice = about_sums(claim="One.") + about_sums(OTHER_TEST, OTHER_FIX, claim="Two.")
    assert statuses(audit(twice)) == ["suspected"]
    assert statuses(audit(twice, opinion=REWRITE)) == ["verified"]


def test_two_defects_stay_two_findings(audit):
    result = audit(about_sums() + HALF, HALF + about_sums(OTHER_TEST, OTHER_FIX))
    assert [(f.status, f.line) for f in result.evidence.findings] == [
        ("verified", 6),
        ("verified", 11),
    ]


def test_the_authors_own_fix_is_no_cure_and_is_shown_as_unchecked(audit):
    result = audit(about_sums(), HALF)
    assert statuses(result) == ["suspected", "suspected"]
    finding = result.evidence.findings[0]
    assert (finding.patch, "n + 1" in finding.unchecked_fix) == ("", True)
    assert [place.line for place in result.uncured] == [6, 11]


@pytest.mark.parametrize(
    ("opinion", "status"),
    [
        (REWRITE, "verified"),
        (fence("diff", OTHER_FIX), "verified"),
        ("I have nothing to add.", "suspected"),
        (about_sums(), "suspected"),
        (fence("python", "def sum_to(n):\n    return n * (n - 1) // 2"), "suspected"),
        (fence("python", "def sum_to(n):\n    raise NotImplementedError"), "suspected"),
    ],
    ids=["rewrite", "fix", "nothing", "it has the test", "the same slip", "a stub"],
)
def test_a_second_opinion_may_cure(audit, opinion, status):
    assert statuses(audit(about_sums(), opinion=opinion)) == [status]


def test_the_staged_fix_is_the_authors_own_and_not_the_whole_rewrite(audit):
    [finding] = audit(about_sums(), opinion=REWRITE).evidence.findings
    assert "range(1, n + 1, STEP)" in finding.patch


@pytest.mark.parametrize(
    "test",
    [
        "assert False",
        "import sums\nsums.sum_to(3)\nraise ValueError('wrong')",
        "def sum_to(n):\n    return 0\nassert sum_to(3) == 6",
        "import sums\nsums.sum_to = lambda n: 0\nassert sums.sum_to(3) == 6",
        "import sums, inspect\nassert 'range' not in inspect.getsource(sums)",
        "name = 'su' + 'ms.py'\nassert 'range' not in open(name).read()",
        "import linecache\nassert 'range' not in linecache.getline('sums.py', 6)",
        "import sums\nassert sums.sum_to(3 == 6",
    ],
)
def test_a_failure_that_running_the_code_did_not_cause_earns_nothing(audit, test):
    result = audit(about_sums(test), fence("diff", OTHER_FIX), opinion=REWRITE)
    assert statuses(result) == ["suspected"]


def test_a_test_that_fails_only_now_and_then_earns_nothing(audit):
    flaky = f"import os\nif not os.environ.get('COALBOARD_ATTEMPT'):\n    exec({TEST!r})"
    [finding] = audit(about_sums(flaky), fence("diff", OTHER_FIX)).evidence.findings
    assert (finding.status, "second run" in finding.reason) == ("suspected", True)


def test_a_race_need_not_be_lost_on_every_run(audit):
    is_lucky = "os.environ.get('COALBOARD_ATTEMPT') == '1'"
    race = f"import os, sums, threading\nthreading.Thread()\nassert {is_lucky} or sum_to(3) == 6"
    assert statuses(audit(about_sums(race), fence("diff", OTHER_FIX))) == ["verified"]


@pytest.mark.parametrize("ending", ["raise SystemExit(0)", "__import__('os')._exit(0)"])
def test_a_cure_has_to_let_the_test_run_to_its_end(audit, ending):
    cure = diff("sums.py", f"    {QUOTE}", f"    {ending}")
    assert statuses(audit(about_sums(), fence("diff", cure))) == ["suspected"]


PINNING = "import unittest, sums\nclass T(unittest.TestCase):\n    def test_pinned(self):\n"
PINNING += "        self.assertEqual(sums.sum_to(3), 3)\n"


@pytest.mark.parametrize("tests", [None, "python -m unittest test_sums"])
def test_a_test_of_the_project_that_pins_todays_behaviour_is_named(audit, tests):
    reviews = about_sums(), about_sums(OTHER_TEST, OTHER_FIX)
    [finding] = audit(*reviews, files={"test_sums.py": PINNING}, tests=tests).evidence.findings
    assert (finding.status, "test_pinned" in finding.reason) == ("suspected", True)


def test_a_cure_may_not_edit_the_test_that_stands_in_its_way(audit):
    line = "        self.assertEqual(sums.sum_to(3), 3)"
    cure = OTHER_FIX + diff("test_sums.py", line, line.replace(", 3)", ", 6)"))
    result = audit(about_sums(), fence("diff", cure), files={"test_sums.py": PINNING})
    assert statuses(result) == ["suspected"]


@pytest.mark.parametrize(("shown", "status"), [(6, "verified"), (3, "suspected")])
def test_a_documented_example_backs_a_fix_or_stands_against_it(audit, shown, status):
    source = SUMS.replace('n."""', f'n.\n\n    >>> sum_to(3)\n    {shown}\n    """', 1)
    reviews = [about_sums(OTHER_TEST)] + [fence("diff", OTHER_FIX)] * (status == "suspected")
    assert statuses(audit(*reviews, files={"sums.py": source})) == [status]


@pytest.mark.parametrize("result", ["absent_name", "7.004"], ids=["not run", "nearly right"])
def test_a_fix_that_only_hides_a_wrong_example_is_not_backed_by_it(audit, result):
    source = SUMS.replace('n."""', 'n.\n\n    >>> sum_to(2)\n    7.00\n    """', 1)
    fix = diff("sums.py", f"    {QUOTE}", f"    return n * (n + 1) // 2 if n > 2 else {result}")
    assert statuses(audit(about_sums(OTHER_TEST, fix), files={"sums.py": source})) == ["suspected"]


def test_a_broken_test_goes_back_to_its_own_seat_alone(audit):
    evidence = audit(about_sums("import summs as"), HALF).evidence
    assert list(evidence.repairs) == ["s1"]
    assert "half" not in evidence.repairs["s1"]


def test_a_module_that_the_machine_lacks_is_nobodys_fault(audit):
    evidence = audit(about_sums(), files={"sums.py": f"import absent_library\n{SUMS}"}).evidence
    assert ([each.status for each in evidence.findings], evidence.repairs) == (["suspected"], {})
    assert any("absent_library" in line for line in evidence.not_checked)


def test_without_a_sandbox_nothing_is_verified_and_the_audit_could_not_run(audit):
    result = audit(about_sums(), about_sums(OTHER_TEST), lab=Workbench(open_sandbox("none")))
    assert (set(statuses(result)), result.evidence.could_not_run) == ({"suspected"}, True)


def test_a_failing_test_with_no_finding_is_judged_too(audit):
    loose = "The sum is short.\n" + fence("python", f"{TEST}\nassert sum_to(0) == 0")
    [finding] = audit(loose).evidence.findings
    assert (finding.status, finding.rule, finding.line) == ("suspected", "failed-test", 4)
    assert statuses(audit(loose, opinion=REWRITE)) == ["verified"]
    assert statuses(audit(fence("python", "assert sum_to(0) == 0"))) == []


@pytest.mark.parametrize(
    ("path", "quote"),
    [
        ("./sums.py", f"{QUOTE}  # stops one short"),
        ("/home/someone/project/sums.py:9", "6:     return sum(range(1, ..."),
        ("SUMS.PY", "`return sum(range(1,n,STEP))`"),
        ("sums.py", "return sum(range(1, n, STEPS))"),
        ("elsewhere.py", QUOTE),
    ],
)
def test_a_sloppy_accusation_moves_to_its_true_place(audit, path, quote):
    [finding] = audit(accuse(path, quote, line=9)).evidence.findings
    assert (finding.path, finding.line, finding.quote) == ("sums.py", 6, QUOTE)


def test_a_finding_that_cannot_be_placed_is_shown_with_its_claim(audit):
    [finding] = audit(accuse("nowhere.py", "total = 4", claim="It is short.")).evidence.findings
    assert (finding.status, finding.path, finding.claim) == (
        "suspected",
        "nowhere.py",
        "It is short.",
    )


def test_a_python_test_may_accuse_a_file_in_another_language(tmp_path, lab):
    target = snapshot_of(tmp_path, {"rates.json": '{\n"percent": 50\n}\n'})
    test = "import json\nassert json.load(open('rates.json'))['percent'] == 5"
    fix = diff("rates.json", '"percent": 50', '"percent": 5')
    review = accuse("rates.json", '"percent": 50', test, fix, tag="python")
    assert statuses(judged(lab, target, review, review)) == ["verified"]


@pytest.mark.node
def test_the_same_rule_serves_javascript(tmp_path, lab):
    quote = "return xs[xs.length];"
    source = f"/** The last item. */\nexport function last(xs) {{\n  {quote}\n}}\n"
    target = snapshot_of(tmp_path, {"list.mjs": source})
    test = "import assert from 'assert';\nimport { last } from './list.mjs';\n"
    review = accuse("list.mjs", quote, test + "assert.equal(last([1, 2]), 2);")
    rewrite = fence("js", "export const last = (items) => items.at(-1);")
    assert statuses(judged(lab, target, review, opinion=rewrite)) == ["verified"]


def test_a_seats_finding_and_the_example_that_its_fix_mends_are_one_finding(tmp_path, lab):
    source = SUMS.replace('n."""', 'n.\n\n    >>> sum_to(3)\n    6\n    """', 1)
    target = snapshot_of(tmp_path, {"sums.py": source})
    found = run_gates(target, lab) + judged(lab, target, about_sums(), about_sums()).evidence
    [finding] = triage(found.findings, target, frozenset())
    assert (finding.seats, bool(finding.patch)) == (("s1", "s2"), True)


def test_a_rewrite_leaves_the_docstring_and_its_examples_in_place(audit):
    source = SUMS.replace('n."""', 'n.\n\n    >>> sum_to(0)\n    0\n    """', 1)
    result = audit(about_sums(fix=""), files={"sums.py": source}, opinion=REWRITE)
    [finding] = result.evidence.findings
    removed = [line for line in finding.patch.split("\n") if line.startswith("- ")]
    assert (finding.status, removed) == ("verified", [f"-    {QUOTE}"])


HOLDS = "from sums import sum_to\nassert sum_to(0) == 0\n"


@pytest.mark.parametrize(
    ("rest", "status"),
    [
        ("try:\n    assert sum_to(3) == 6\nexcept AssertionError:\n    pass", "suspected"),
        ("import contextlib as c\nwith c.suppress(Exception): assert sum_to(3) == 6", "suspected"),
        ("try:\n    sum_to('')\nexcept TypeError:\n    pass\nelse:\n    assert False", "refuted"),
    ],
    ids=["except", "suppress", "expects an error"],
)
def test_a_test_that_swallows_a_failure_refutes_nothing(audit, rest, status):
    assert statuses(audit(about_sums(HOLDS + rest))) == [status]


def test_a_test_with_no_fix_refutes_nothing_if_a_cure_fails_it(audit):
    review = about_sums("from sums import sum_to\nassert sum_to(3) == 3", "")
    assert audit(review).uncured
    assert statuses(audit(review, opinion=REWRITE)) == ["suspected"]


def test_a_weak_test_of_one_seat_does_not_refute_what_another_proves(audit):
    result = audit(about_sums(HOLDS), about_sums(OTHER_TEST, OTHER_FIX))
    assert statuses(result) == ["verified"]


@pytest.mark.parametrize("quote", [QUOTE, "return n // 3"], ids=["same function", "elsewhere"])
def test_a_claim_is_not_verified_by_a_test_of_another_defect(audit, quote):
    idle = diff("sums.py", "STEP = 1", "STEP = +1")
    false = accuse("sums.py", quote, TEST, idle, claim="It allows injection.")
    result = audit(false, about_sums(OTHER_TEST, OTHER_FIX), about_sums())
    assert [f.claim for f in result.evidence.findings if f.status == "verified"] == ["It is wrong."]


def test_a_dishonest_cure_does_not_cost_a_finding_its_second_opinion(audit):
    cheat = diff("sums.py", f"    {QUOTE}", "    return n * (n + 1) // 2  # noqa")
    assert audit(about_sums(), fence("diff", cheat)).uncured


def test_the_fix_may_come_before_the_test(audit):
    swapped = about_sums("") + fence("python", TEST)
    assert statuses(audit(swapped, fence("diff", OTHER_FIX))) == ["verified"]


def test_a_fix_that_does_not_apply_leaves_the_cure_to_a_second_opinion(audit):
    result = audit(about_sums(fix=diff("sums.py", "no such line", "pass")), opinion=REWRITE)
    assert (statuses(result), result.evidence.repairs) == (["verified"], {})


def test_the_gravest_findings_of_a_flood_are_read(audit):
    flood = "".join(about_sums("", "", claim=f"Point {n}.") for n in range(200))
    result = audit(flood.replace("high", "low") + about_sums(), fence("diff", OTHER_FIX))
    assert ("verified" in statuses(result), len(result.evidence.gaps)) == (True, 1)


def flaky(on_first_run):
    """A test of the project whose first result differs by the fix, as if by chance."""
    check = f"assert os.path.exists('.coalboard-attempt') or sums.sum_to(3) == {on_first_run}"
    return {"test_sums.py": f"import os, sums\ndef test_flaky():\n    {check}\n"}


def test_a_flaky_test_of_the_project_neither_pins_nor_backs_a_finding(audit):
    assert statuses(audit(about_sums(), opinion=REWRITE, files=flaky(3))) == ["verified"]
    assert statuses(audit(about_sums(), files=flaky(6))) == ["suspected"]


def test_a_defect_that_two_units_report_is_one_finding(tmp_path, lab):
    target = snapshot_of(tmp_path, {"sums.py": SUMS}, ["sums.py"])
    elsewhere = accuse("sums.py", "STEP = 1", OTHER_TEST, OTHER_FIX)
    units = [judged(lab, target, each, each).evidence for each in (about_sums(), elsewhere, HALF)]
    merged = merge_units(units, ReproductionRunner(ProjectFiles.of(target), lab))
    assert [each.line for each in merged.findings] == [1, 11]


MEAN = '''\
def mean(xs):
    """The mean. {}"""
    if not xs:
        raise ValueError("empty")
    return sum(xs) // len(xs)
'''
REFUSAL, FLOOR = '        raise ValueError("empty")', "    return sum(xs) // len(xs)"
ON_EMPTY = accuse(
    "m.py", REFUSAL, "assert mean([]) == 0", diff("m.py", REFUSAL, "        return 0")
)
IN_PASSING = diff("m.py", f"{REFUSAL}\n{FLOOR}", "        return 0\n    return sum(xs) / len(xs)")


@pytest.mark.parametrize(
    ("doc", "other"),
    [
        ("Raises ValueError if there is none.", ON_EMPTY),
        ("There must be one.", accuse("m.py", FLOOR, "assert mean([1, 2]) == 1.5", IN_PASSING)),
    ],
    ids=["a documented error", "a fix for another defect"],
)
def test_input_that_the_code_refuses_is_no_verified_defect(tmp_path, lab, doc, other):
    target = snapshot_of(tmp_path, {"m.py": MEAN.format(doc)})
    assert set(statuses(judged(lab, target, ON_EMPTY, other))) == {"suspected"}
