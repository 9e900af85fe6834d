"""Runs programs on the same inputs, and groups those that behave alike."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from coalboard.judging.code.inputs import Input, simplifications, size
from coalboard.languages.solutions import SolutionLanguage
from coalboard.languages.values import UNDEFINED, Box, Value, is_opaque, same, write
from coalboard.runners.probes import ProbeResult, ProbeRunner, Program

_SHRINK_ROUNDS = 4
_SHRINK_WIDTH = 40


@dataclass(frozen=True)
class InputResult:
    """What one program did with one input."""

    outcome: ProbeResult
    value: Value

    @property
    def returned(self) -> bool:
        return self.outcome.returned

    def describe(self, language: SolutionLanguage) -> str:
        return f"gives {write(self.value, language)}" if self.returned else self.outcome.trouble


@dataclass(frozen=True)
class ComparisonRow:
    input: Input
    results: Mapping[int, InputResult]
    """By the program's number."""
    ordinary: bool
    """Whether the task covers the input, so that a difference on it is a disagreement."""


@dataclass(frozen=True)
class ComparisonTable:
    """What each program did with each input. The simplest input comes first."""

    rows: tuple[ComparisonRow, ...]
    language: SolutionLanguage

    def differences(self, a: int, b: int) -> list[ComparisonRow]:
        """The ordinary inputs on which two programs differ."""
        return [row for row in self.rows if row.ordinary and not self._agree(row, a, b)]

    def unusual_differences(self, a: int, b: int) -> list[ComparisonRow]:
        """The unusual inputs on which both give a value, and not the same one."""
        return [
            row
            for row in self.rows
            if not row.ordinary and not self._agree(row, a, b)
            if row.results[a].returned and row.results[b].returned
        ]

    def agreements(self, a: int, b: int) -> int:
        """On how many inputs both give the same value."""
        plain = (row for row in self.rows if not is_opaque(row.results[a].value))
        return sum(row.results[a].returned and self._agree(row, a, b) for row in plain)

    def camps(self, programs: Sequence[int]) -> list[list[int]]:
        """The programs in groups that do not differ on any ordinary input."""
        camps: list[list[int]] = []
        for program in programs:
            home = next((camp for camp in camps if not self.differences(camp[0], program)), None)
            if home is None:
                camps.append([program])
            else:
                home.append(program)
        return camps

    def _agree(self, row: ComparisonRow, a: int, b: int) -> bool:
        first, second = row.results[a], row.results[b]
        if first.returned and second.returned:
            return same(first.value, second.value, self.language)
        return first.returned == second.returned


def compare(
    runner: ProbeRunner, programs: Mapping[int, Program], inputs: Sequence[Input]
) -> ComparisonTable:
    """Runs each of the numbered programs on every input, and returns the table of results."""
    inputs = sorted(inputs, key=lambda each: (each.expendable, _size(each)))
    runs = runner.run(list(programs.values()), [each.probe(runner.language) for each in inputs])
    columns = [_results(outcomes) for outcomes in runs]
    # A program that rejects most inputs cannot by itself put one outside the domain.
    strict = {at for at, run in enumerate(runs) if 2 * sum(r.rejected for r in run) > len(run)}
    rows = []
    for given, results in zip(inputs, zip(*columns, strict=True), strict=False):
        if all(is_opaque(result.value) for result in results):
            continue
        rejecting = {at for at, result in enumerate(results) if result.outcome.rejected}
        invalid = len(rejecting) > 1 or bool(rejecting - strict)
        misused = len(given.calls) > 1 and not all(result.returned for result in results)
        ordinary = given.ordinary and not (invalid or misused or _is_inconclusive(given, results))
        rows.append(ComparisonRow(given, dict(zip(programs, results, strict=True)), ordinary))
    return ComparisonTable(tuple(sorted(rows, key=lambda row: _size(row.input))), runner.language)


def _size(given: Input) -> tuple[int, list[tuple[float, str]]]:
    return len(given.calls), [size(call) for call in given.calls]


def _results(outcomes: Sequence[ProbeResult]) -> list[InputResult]:
    """One program's results. If it never returns a value, its output or arguments stand in."""
    returned = [tuple(v for c, seen in each.seen if c == 0 for v in seen) for each in outcomes]
    works_in_place = all(value in (None, UNDEFINED) for values in returned for value in values)
    results = []
    for outcome, values in zip(outcomes, returned, strict=True):
        if works_in_place:
            arguments = tuple(v for check, seen in outcome.seen if check == 1 for v in seen)
            values = (outcome.printed,) if outcome.printed else arguments
        results.append(InputResult(outcome, values[0] if len(values) == 1 else Box("list", values)))
    return results


def _is_inconclusive(given: Input, results: Sequence[InputResult]) -> bool:
    """True if the row shows nothing: a run was inconclusive, or slow on a hard input."""
    if any(result.outcome.inconclusive for result in results):
        return True
    slow = any(result.outcome.end in ("cpu", "skipped") for result in results)
    quick = any(result.returned and result.outcome.quick for result in results)
    return slow and (given.large or not quick)


def shrink(
    runner: ProbeRunner,
    pair: Mapping[int, Program],
    row: ComparisonRow,
    covers: Callable[[Box], bool],
) -> ComparisonRow:
    """The simplest ordinary input near this one on which the two programs still differ."""
    for _ in range(_SHRINK_ROUNDS if len(row.input.calls) == 1 else 0):
        call = row.input.calls[0]
        simpler = [c for c in set(simplifications(call)) if size(c) < size(call) and covers(c)]
        inputs = [Input((each,)) for each in sorted(simpler, key=size)[:_SHRINK_WIDTH]]
        differences = compare(runner, pair, inputs).differences(*pair)
        if not differences:
            break
        row = differences[0]
    return row
