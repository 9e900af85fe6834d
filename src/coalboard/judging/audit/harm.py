"""Checks that a cure is honest: it weakens no check, and breaks nothing that worked."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from coalboard.domain.rulings import Check, Evidence, Finding
from coalboard.judging.audit.change import UNCHANGED, Change
from coalboard.judging.audit.cheats import cheat_in_fix
from coalboard.judging.audit.running import SUITE_RUNS, ReproductionRunner
from coalboard.judging.gates import check_files, run_example_gates
from coalboard.runners import TestResult

_MOST_NAMED_TESTS = 3


class HarmChecker:
    """Compares the project's checks before and after a change.

    `of_cure` and `to_tests` return a sentence that names the harm, or None.
    """

    def __init__(self, runner: ReproductionRunner) -> None:
        self._runner = runner
        self.not_checked: set[str] = set()

    def of_cure(self, change: Change) -> str | None:
        if cheat := cheat_in_fix(change, self._runner.test_command):
            return cheat
        before, after = (self._gate_findings(each, change.files) for each in (UNCHANGED, change))
        if fresh := new_findings(before, after):
            return f"The change brings a new defect: {fresh[0].claim.removesuffix('.')}."
        return self.to_tests(change)

    def to_tests(self, change: Change) -> str | None:
        before, after = self._runner.before_and_after(change)
        if before is None:
            return None
        if not before.ran:
            self.not_checked.add(f"No fix was held to the project's tests. {before.summary}")
            return None
        if after is None or not after.ran:
            return "The project's tests no longer run with the change."
        broken = self._each_time(change, tests_broken)
        named = ", ".join(broken[:_MOST_NAMED_TESTS])
        return f"The project's tests pin today's behaviour: {named}." if broken else None

    def mended_by(self, change: Change) -> tuple[Check, ...]:
        """The documented examples and the tests that fail today, and pass with the change."""
        before, after = (self._examples(each, change.files) for each in (UNCHANGED, change))
        # An example that is still in doubt, or no longer runs, was hidden and not mended.
        still_failing = [replace(finding, status="verified") for finding in after.findings]
        mended = new_findings(still_failing, _verified(before))
        if mended and _gaps(after) <= _gaps(before):
            return tuple(Check("example", "failed", finding.claim) for finding in mended)
        names = self._each_time(change, lambda old, new: old.failed_tests & new.passed_tests)
        return tuple(Check("tests", "failed", f"{name} fails today.") for name in names)

    def _each_time(
        self, change: Change, differing: Callable[[TestResult, TestResult], frozenset[str]]
    ) -> list[str]:
        """The tests that the change makes differ on each of several runs, so not by chance."""
        runs: list[frozenset[str]] = []
        for attempt in range(SUITE_RUNS):
            old, new = self._runner.before_and_after(change, attempt)
            runs.append(differing(old, new) if old and new else frozenset())
            if not (names := frozenset.intersection(*runs)):
                break
        return sorted(names)

    def _gate_findings(self, change: Change, paths: Collection[str]) -> list[Finding]:
        project = self._runner.project.changed(change.files)
        texts = {path: text for path in paths if (text := project.read(path)) is not None}
        static = self._runner.once(("gates", change, *paths), lambda: check_files(texts))
        return _verified(static + self._examples(change, paths))

    def _examples(self, change: Change, paths: Collection[str]) -> Evidence:
        project = self._runner.project.changed(change.files)
        present = list(filter(project.has, paths))
        return self._runner.once(
            ("examples", change, *paths),
            lambda: run_example_gates(project, self._runner.lab, present),
        )


def _verified(evidence: Evidence) -> list[Finding]:
    return [finding for finding in evidence.findings if finding.status == "verified"]


def _gaps(evidence: Evidence) -> Counter[str]:
    """What went unchecked, without the line numbers, which a change shifts."""
    return Counter(re.sub(r":\d+:", ":", gap) for gap in evidence.not_checked)


def tests_broken(before: TestResult, after: TestResult) -> frozenset[str]:
    """The names of the tests that passed before and do not pass after."""
    lost = (after.failed_tests - before.failed_tests) | (before.passed_tests - after.passed_tests)
    is_red = before.outcome == "passed" != after.outcome
    return lost or frozenset(["the test command"] if is_red else [])


def new_findings(before: Sequence[Finding], after: Sequence[Finding]) -> list[Finding]:
    """Returns those of `after` that none of `before` matches by rule, file, and claim or quote."""
    earlier, fresh = list(before), []
    for finding in after:
        alike = (
            each
            for each in earlier
            if (each.path, each.rule, each.status) == (finding.path, finding.rule, finding.status)
            and (each.claim == finding.claim or each.quote == finding.quote)
        )
        if match := next(alike, None):
            earlier.remove(match)
        else:
            fresh.append(finding)
    return fresh
