"""Checks that a verified finding shows before a fix, and no longer shows after it."""

from collections.abc import Sequence

from coalboard.domain.replies import Code
from coalboard.domain.rulings import Finding
from coalboard.judging.audit.cases import OTHER_ZONES
from coalboard.judging.audit.change import UNCHANGED, Change
from coalboard.judging.audit.cheats import special_case
from coalboard.judging.audit.findings import LOOSE_TEST_RULE, test_of
from coalboard.judging.audit.running import ReproductionRunner
from coalboard.judging.audit.suite import TESTS_RULE
from coalboard.judging.changes.checker import PatchChecker
from coalboard.judging.gates import EXIT_CODE_RULE
from coalboard.languages.files import holds_tests

WHOLE_PROJECT_RULES = (TESTS_RULE, EXIT_CODE_RULE)


def flaw_in(change: Change, finding: Finding, checker: PatchChecker) -> str | None:
    """Says why the change does not fix the finding, or returns None if it does."""
    runner, test = checker.runner, test_of(finding)
    if finding.rule == TESTS_RULE:
        after = runner.suite(change, change.files)
        if after is None or after.outcome != "passed":
            return "The change does not make the project's tests pass."
        return special_case(change, users_tests(checker))
    if change.files.get(finding.path, "") is None:
        return f"The change deletes {finding.path}."
    zone = failing_zone(runner, test, finding.path) if test else None
    if test and zone is not None:
        if runner.run(test, finding.path, change, zone=zone).outcome != "passed":
            return "The change does not make the reproduction pass."
        if finding.rule in ("reproduction", LOOSE_TEST_RULE):
            return None
    reported, remaining = (_gate_reports(finding, each.findings) for each in checker.gates(change))
    if reported and remaining >= reported:
        return f"The change leaves the {finding.rule} finding in place."
    if not reported and zone is None:
        return "The change cannot be checked, since the finding has no test to run."
    return None


def failing_zone(runner: ReproductionRunner, test: Code, subject: str) -> str | None:
    """The time zone in which the test fails: empty for UTC, and None if it fails in none."""
    results = ((zone, runner.run(test, subject, zone=zone)) for zone in ("", *OTHER_ZONES))
    return next((zone for zone, each in results if each.outcome in ("failed", "exhausted")), None)


def users_tests(checker: PatchChecker) -> str:
    """The text of the test files that the user's command, or its output, names."""
    command, target = checker.runner.test_command, checker.target
    result = checker.runner.suite(UNCHANGED, ()) if command else None
    named = f"{command}\n{result.output}" if result else ""
    paths = (path for path in target.paths if path in named and holds_tests(path, command))
    return "\n".join(map(target.read, paths))


def _gate_reports(finding: Finding, reports: Sequence[Finding]) -> int:
    return sum(
        (each.path, each.rule, each.status) == (finding.path, finding.rule, "verified")
        and bool({each.quote, each.claim} & {finding.quote or None, finding.claim})
        for each in reports
    )
