"""Runs every test against every program, and checks that a test is able to fail."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from coalboard.judging.code.input_domain import InputDomain
from coalboard.judging.code.inputs import Input, class_inputs, from_types, function_inputs, usable
from coalboard.judging.code.probes import Probe, ProbeResult, ProbeRunner, Program
from coalboard.judging.code.suites import SingleTest
from coalboard.languages.solutions.parts import Signature
from coalboard.languages.values import Box

_READ_METHOD = re.compile(r"(?:[=,] *|\w\()(?:await )?[\w.]+\.(\w+)\(")


@dataclass(frozen=True)
class TestRun:
    """One test, run against each program. Programs are known by their position."""

    test: SingleTest
    outcomes: tuple[ProbeResult, ...]
    passed: frozenset[int]
    failed: frozenset[int]

    @property
    def calls(self) -> list[Box]:
        """The calls that the test makes, as the program that got furthest saw them."""
        outcomes = [self.outcomes[at] for at in sorted(self.passed)] or self.outcomes
        return list(max(outcomes, key=lambda outcome: len(outcome.calls)).calls)


def run_tests(
    runner: ProbeRunner, programs: Sequence[Program], tests: Sequence[SingleTest]
) -> list[TestRun]:
    columns = runner.run(programs, [test.probe for test in tests])
    return [
        _test_run(runner, test, outcomes)
        for test, outcomes in zip(tests, zip(*columns, strict=True), strict=False)
    ]


def _test_run(runner: ProbeRunner, test: SingleTest, outcomes: tuple[ProbeResult, ...]) -> TestRun:
    marks = [test.passes(outcome, runner.language) for outcome in outcomes]
    quick = any(outcome.quick and outcome.end == "returned" for outcome in outcomes)
    passed = {at for at, mark in enumerate(marks) if mark and outcomes[at].calls}
    failed = {at for at, mark in enumerate(marks) if mark is False}
    if not quick:
        failed -= {at for at, outcome in enumerate(outcomes) if outcome.end == "cpu"}
    if not passed and all(map(_is_broken_by_test, outcomes)):
        failed = set()
    return TestRun(test, outcomes, frozenset(passed), frozenset(failed))


def _is_broken_by_test(outcome: ProbeResult) -> bool:
    """True if the test never reached the program, or used a name that it had not defined."""
    if not outcome.loaded or outcome.end in ("died", "cpu"):
        return False
    return not outcome.calls or bool(outcome.undefined and not outcome.line)


def able_to_fail(runner: ProbeRunner, program: Program, runs: Sequence[TestRun]) -> list[TestRun]:
    """The tests that fail when the program's results are falsified, or it is never called."""
    tests = (run.test for run in runs)
    probes = [Probe(t.control) if t.control else replace(t.probe, falsify=True) for t in tests]
    outcomes = runner.run([program], probes)[0]
    return [
        run
        for run, outcome in zip(runs, outcomes, strict=True)
        if run.test.passes(outcome, runner.language) is False
    ]


def inputs_for(
    name: str,
    signatures: Iterable[Signature],
    runs: Sequence[TestRun],
    trusted: Sequence[TestRun],
    task: str,
) -> tuple[list[Input], InputDomain]:
    """New inputs for one function or class. The `trusted` runs mark out its domain."""
    known = usable([call for run in trusted for call in run.calls if call.kind == name])
    offered = usable([call for run in runs for call in run.calls])
    own = [signature for signature in signatures if signature.name.partition(".")[0] == name]
    if any("." in signature.name for signature in own):
        methods = [call for call in offered if call.kind.startswith(f"{name}.")]
        code = "\n".join(run.test.probe.code for run in trusted)
        read = {f"{name}.{method}" for method in _READ_METHOD.findall(code)}
        commands = frozenset(call.kind for call in methods) - read
        return class_inputs(known, methods, commands), InputDomain((), task, validates=False)
    typed = [s for s in own if all(parameter.annotation for parameter in s.parameters)]
    seeds = [call for call in offered if call.kind == name]
    if not known and own:
        guessed = from_types(name, (typed or own)[0])
        known = guessed if typed else []
        seeds = usable([*seeds, *guessed]) if typed or not seeds else seeds
    expected = [v for t in trusted for each in t.test.expectations for v in each.literal or (True,)]
    validates = bool(expected) and all(isinstance(value, bool) for value in expected)
    domain = InputDomain(known, task, validates=validates)
    return function_inputs(seeds, domain), domain
