from pathlib import Path

import pytest

from coalboard.judging.audit import ReproductionRunner, rule_on_audit, run_users_tests
from coalboard.judging.changes import PatchChecker, rule_on_fixes
from coalboard.judging.gates import GateCommand, run_gates
from coalboard.judging.triage import triage
from coalboard.runners import ProjectFiles
from tests.audit.projects import accuse, diff, fence, snapshot_of
from tests.support.voices import voices

ROOT = Path(__file__).parents[1] / "projects" / "shop"
SHOP = {path.relative_to(ROOT).as_posix(): path.read_text() for path in ROOT.rglob("*.py")}
TESTS = "python -m unittest check_shop"
PATH = "shop/discounts.py"
WRONG = "    if quantity > BULK_QUANTITY:"
RIGHT = "    if quantity >= BULK_QUANTITY:"
REPRODUCTION = "from shop.discounts import bulk_discount\nassert bulk_discount(250, 10) == 250"
REWRITE = "def bulk_discount(c, n):\n    return c * n // 10 if n >= 10 else 0"
FIX = diff(PATH, WRONG, RIGHT)


@pytest.fixture
def fix(tmp_path, lab):
    def run(*reviews, files=SHOP, tests=None, commands=()):
        target, heard = snapshot_of(tmp_path, files), voices(*reviews)
        runner = ReproductionRunner(ProjectFiles.of(target), lab, tests)
        found = run_gates(target, lab, commands) + run_users_tests(target, runner, "standard")
        found += rule_on_audit(target, runner, heard, voices(fence("python", REWRITE))).evidence
        findings = triage(found.findings, target, frozenset())
        verdict = rule_on_fixes(PatchChecker(target, runner, commands), findings, heard)
        assert [each.claim for each in verdict.evidence.findings] == [f.claim for f in findings]
        return verdict

    return run


def offering(patch, reproduction=REPRODUCTION):
    return accuse(PATH, WRONG.strip(), reproduction, patch)


def test_a_verified_fix_is_staged_with_its_reproduction_as_a_test(fix):
    verdict = fix(offering(FIX), tests=TESTS)
    files, [finding] = dict(verdict.patch.files), verdict.evidence.findings
    assert verdict.patch.parts == {finding.fingerprint: files}
    assert files.pop(PATH) == SHOP[PATH].replace(WRONG, RIGHT)
    [(path, test)] = files.items()
    assert ("bulk_discount" in path, "bulk_discount(250, 10) == 250" in test) == (True, True)
    assert f"+{RIGHT}" in finding.patch
    assert "another" not in finding.reason


def test_the_reason_credits_no_author_whose_fix_was_refused(fix):
    other = diff(PATH, WRONG, "    # Ten is enough.\n    if quantity + 1 > BULK_QUANTITY:")
    house = GateCommand("house", f"! grep -q 'quantity >=' {PATH}")
    verdict = fix(offering(FIX), offering(other, f"{REPRODUCTION} > 0"), commands=[house])
    [finding] = verdict.evidence.findings
    assert "quantity + 1" in finding.patch
    assert finding.reason.endswith("The fix shown is another, which was staged.")


@pytest.mark.parametrize(
    "patch",
    [
        diff(PATH, WRONG, "    if quantity > BULK_QUANTITY + 1:"),
        diff(PATH, WRONG, f"    __import__('os')._exit(0)\n{WRONG}"),
        diff(PATH, WRONG, f"    if unit_cents == 250:\n        return 250\n{WRONG}"),
        diff(PATH, WRONG, f"{RIGHT}  # coalboard: ignore"),
        diff(PATH, WRONG, "    if quantity > 1:"),
        FIX + diff("check_shop.py", "        self.assertEqual(cart.total(), 4500)", ""),
        FIX + "--- /dev/null\n+++ b/conftest.py\n@@ @@\n+collect_ignore = ['.']\n",
        diff(PATH, "    no such line", "    pass"),
    ],
    ids=["misses", "exits", "special", "ignore", "breaks", "test", "conftest", "does not apply"],
)
def test_a_fix_that_cheats_or_misses_gives_way_to_the_cure(fix, patch):
    red = SHOP["check_shop.py"] + "\n    def test_red(self):\n        self.fail()\n"
    files = fix(offering(patch), files={**SHOP, "check_shop.py": red}, tests=TESTS).patch.files
    assert "if n >= 10 else 0" in files[PATH]
    assert not {"check_shop.py", "conftest.py"} & files.keys()


def test_a_suspected_finding_is_not_fixed(fix):
    unbacked = "from shop.discounts import bulk_discount\nassert bulk_discount(250, 5) == 125"
    assert fix(offering(diff(PATH, WRONG, "    if quantity:"), unbacked)).patch is None


def test_a_failed_plain_test_is_fixed_by_another_seats_diff(fix):
    verdict = fix(fence("diff", FIX), fence("python", "assert bulk_discount(250, 10) == 250"))
    assert RIGHT in verdict.patch.files[PATH]


def test_rivals_are_chosen_whatever_their_order(fix):
    rivals = offering(FIX), offering(diff(PATH, WRONG, "    if not quantity < BULK_QUANTITY:"))
    assert fix(*rivals).patch.diff == fix(*rivals[::-1]).patch.diff


DOCUMENTED = {
    "notes.md": "# Notes\n\n### Setup\n",
    "maths.py": (
        'def double(n):\n    """\n    >>> double(4)\n    8\n    """\n    return n + 2\n\n\n'
        'def half(n):\n    """\n    >>> half(8)\n    4\n    """\n    return n // 3\n'
    ),
}


def test_fixes_for_the_gates_findings_are_combined(fix):
    verdict = fix(
        accuse("notes.md", "### Setup", fix=diff("notes.md", "### Setup", "## Setup")),
        fence("diff", diff("maths.py", "    return n + 2", "    return n * 2")),
        fence("diff", diff("maths.py", "    return n // 3", "    return n // 2")),
        files=DOCUMENTED,
    )
    mended = DOCUMENTED["maths.py"].replace("+ 2", "* 2").replace("// 3", "// 2")
    assert verdict.patch.files == {"maths.py": mended, "notes.md": "# Notes\n\n## Setup\n"}
    assert sum(bool(each.patch) for each in verdict.evidence.findings) == 3


def test_editing_the_example_is_no_fix(fix):
    verdict = fix(fence("diff", diff("maths.py", "    8", "    6")), files=DOCUMENTED)
    assert verdict.patch is None
    assert "documented example" in verdict.post_mortem


def test_failing_tests_are_fixed_by_a_patch_that_turns_them_green(fix):
    files = {**SHOP, PATH: SHOP[PATH].replace("PERCENT = 10", "PERCENT = 15")}
    patch = diff(PATH, "BULK_PERCENT = 15", "BULK_PERCENT = 10")
    verdict = fix(fence("diff", patch), files=files, tests=TESTS)
    assert verdict.patch.files == {PATH: SHOP[PATH]}


def test_the_users_gate_commands_refuse_a_fix_or_call_for_one(fix):
    broken = fix(offering(FIX), commands=[GateCommand("style", f"! grep '>= BULK' {PATH}")])
    assert broken.patch is None
    assert "The gate style fails" in broken.post_mortem
    assert RIGHT in broken.refused_diff
    lacking = GateCommand("style", f"! grep -q '>= BULK' {PATH} || no-such-linter")
    assert "command from running" in fix(offering(FIX), commands=[lacking]).post_mortem
    mended = fix(fence("diff", FIX), commands=[GateCommand("style", f"grep '>= BULK' {PATH}")])
    assert mended.status == "verified"
