"""Runs every test against every program, and checks that a test is able to fail."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from coalboard.languages.solutions import SolutionLanguage
from coalboard.languages.solutions.parts import Expectation
from coalboard.languages.solutions.single_tests import SingleTest
from coalboard.languages.values import Box, Value, is_opaque, same, write
from coalboard.runners.probes import Probe, ProbeResult, ProbeRunner, Program


@dataclass(frozen=True)
class TestRun:
    """One test, run against each program. Programs are known by their position."""

    test: SingleTest
    outcomes: tuple[ProbeResult, ...]
    passed: frozenset[int]
    failed: frozenset[int]

    @property
    def decided(self) -> frozenset[int]:
        """The programs of which the test shows something."""
        return self.passed | self.failed

    @property
    def calls(self) -> list[Box]:
        """The calls that the test makes, as the program that got furthest saw them."""
        outcomes = [self.outcomes[at] for at in sorted(self.passed)] or self.outcomes
        return list(max(outcomes, key=lambda outcome: len(outcome.calls)).calls)

    def observed(self, at: int, language: SolutionLanguage) -> str:
        """What one program did, worded to follow "it"."""
        outcome = self.outcomes[at]
        if not outcome.returned:
            return outcome.trouble
        for expectation, seen in _checks(self.test, outcome):
            if seen and not _holds(expectation, seen, language):
                is_condition = expectation.relation == "true"
                return "makes it false" if is_condition else f"gives {write(seen[0], language)}"
        return "raises nothing" if self.test.raises else "passes"


def run_tests(
    runner: ProbeRunner, programs: Sequence[Program], tests: Sequence[SingleTest]
) -> list[TestRun]:
    by_program = runner.run(programs, [Probe(test.code) for test in tests])
    return [
        _test_run(test, outcomes, runner.language)
        for test, outcomes in zip(tests, zip(*by_program, strict=True), strict=False)
    ]


def able_to_fail(runner: ProbeRunner, program: Program, runs: Sequence[TestRun]) -> list[TestRun]:
    """The tests that fail when the program's results are falsified, or it is never called."""
    tests = (run.test for run in runs)
    probes = [Probe(t.control) if t.control else Probe(t.code, falsify=True) for t in tests]
    [outcomes] = runner.run([program], probes)
    return [
        run
        for run, outcome in zip(runs, outcomes, strict=True)
        if _passes(run.test, outcome, runner.language) is False
    ]


def _test_run(
    test: SingleTest, outcomes: tuple[ProbeResult, ...], language: SolutionLanguage
) -> TestRun:
    marks = [_passes(test, outcome, language) for outcome in outcomes]
    passed = {at for at, mark in enumerate(marks) if mark and outcomes[at].calls}
    failed = {at for at, mark in enumerate(marks) if mark is False}
    # To run out of CPU is a failure only on a test that another program finishes quickly.
    if not any(outcome.quick and outcome.returned for outcome in outcomes):
        failed -= {at for at, outcome in enumerate(outcomes) if outcome.end == "cpu"}
    if not passed and all(_is_broken_test(test, each, language) for each in outcomes):
        failed = set()
    return TestRun(test, outcomes, frozenset(passed), frozenset(failed))


def _is_broken_test(test: SingleTest, outcome: ProbeResult, language: SolutionLanguage) -> bool:
    """True if the test never reached the program, or lacked a name before any check failed."""
    if not outcome.loaded or outcome.end in ("died", "cpu"):
        return False
    if not outcome.calls:
        return True
    held = [_holds(expectation, seen, language) for expectation, seen in _checks(test, outcome)]
    return bool(outcome.undefined) and not outcome.line and False not in held


def _passes(test: SingleTest, outcome: ProbeResult, language: SolutionLanguage) -> bool | None:
    """Whether the test passed, or None if the outcome shows neither."""
    if outcome.inconclusive or not test.asserts:
        return None
    if test.raises:
        return outcome.loaded and bool(outcome.errors) and test.raises in (*outcome.errors, "Error")
    if not outcome.returned:
        return False
    printed = "\n".join(line.strip() for line in outcome.printed.strip().splitlines())
    if test.prints and printed == test.prints:
        return True
    held = [_holds(expectation, seen, language) for expectation, seen in _checks(test, outcome)]
    if False in held or (test.is_example and not held):
        return False
    return None if None in held or outcome.truncated else True


def _checks(
    test: SingleTest, outcome: ProbeResult
) -> Iterator[tuple[Expectation, tuple[Value, ...]]]:
    """Each of the test's own checks that ran, with the values that it saw."""
    expectations = {expectation.check: expectation for expectation in test.expectations}
    return ((expectations[check], seen) for check, seen in outcome.seen if check in expectations)


def _holds(
    expectation: Expectation, seen: tuple[Value, ...], language: SolutionLanguage
) -> bool | None:
    """Whether the values are as expected, or None if they look equal but are partly hidden."""
    values = (*seen, *expectation.literal)
    if expectation.relation == "true":
        return values == (True,)
    if len(values) != 2:
        return False
    if expectation.relation == "identical":
        return values[0] is values[1]
    equal = same(values[0], values[1], language)
    if equal and is_opaque(values[0]):
        return None
    return equal == (expectation.relation == "equal")
