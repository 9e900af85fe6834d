"""Gathers the evidence on a set of candidates, and ranks them by it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from coalboard.domain.rulings import Evidence
from coalboard.judging.code.behaviour import ComparisonTable, compare
from coalboard.judging.code.candidates import Candidate
from coalboard.judging.code.hazards import hazards_of
from coalboard.judging.code.input_domain import InputDomain
from coalboard.judging.code.inputs import Input, inputs_for
from coalboard.judging.code.results import TestRun, run_tests
from coalboard.judging.code.task import RequestedCode
from coalboard.languages.solutions.single_tests import SingleTest
from coalboard.languages.values import Box, walk
from coalboard.runners.probes import ProbeRunner, Program

_LOAD_CHECK = SingleTest("", "", "0", asserts=False)
"""A test that does nothing, and so shows whether each program loads at all."""
_ERRORS = re.compile(r"\b(?:rais|throw|reject)|[a-z]Error\b")
_MOST_CONFLICTS = 0.25
"""How often a safe program may differ from the leader, for each time that they agree."""


class CandidateRanking:
    """Ranks candidates by what was run. Each is known by its position in `candidates`."""

    def __init__(
        self,
        runner: ProbeRunner,
        text: str,
        requested: RequestedCode,
        candidates: Sequence[Candidate],
        tests: Sequence[SingleTest],
    ) -> None:
        self.runner, self.language, self.text = runner, runner.language, text
        self.requested, self.candidates = requested, candidates
        self.everyone = range(len(candidates))
        programs = [each.program for each in candidates]
        loading, *self.runs = run_tests(runner, programs, [_LOAD_CHECK, *tests])
        self.loads = loading.outcomes
        self.task_runs = [run for run in self.runs if run.test.from_task]
        self.seat_runs = [run for run in self.runs if run.test.asserts and not run.test.from_task]

    def programs(self, members: Iterable[int]) -> dict[int, Program]:
        return {at: self.candidates[at].program for at in members}

    def seats(self, members: Iterable[int]) -> tuple[str, ...]:
        return tuple(sorted(seat for at in members for seat in self.candidates[at].seats))

    def voices(self, members: Iterable[int]) -> int:
        """The number of distinct programs among them. Copies count once."""
        return len({self.candidates[at].fingerprint for at in members})

    def authors(self, at: int) -> set[str]:
        """The seats that wrote this program or a copy of it."""
        own = self.candidates[at].fingerprint
        return {seat for c in self.candidates if c.fingerprint == own for seat in c.seats}

    def is_unseen(self, run: TestRun, at: int) -> bool:
        """True if a seat that did not write the candidate wrote the test."""
        return bool(run.test.seats - self.authors(at))

    def failed_examples(self, at: int) -> list[TestRun]:
        """The task's own examples and tests that the candidate fails."""
        return [run for run in self.task_runs if at in run.failed]

    def ran(self, at: int) -> bool:
        outcomes = [self.loads[at], *(run.outcomes[at] for run in self.runs)]
        return any(each.loaded and not each.inconclusive for each in outcomes)

    @cached_property
    def finalists(self) -> list[int]:
        """The candidates that fail no more examples than the best one that does not quote them."""
        running = [at for at in self.everyone if self.ran(at)]
        plain = [at for at in running if not self._quotes_examples(at)] or running
        fewest = min((len(self.failed_examples(at)) for at in plain), default=0)
        return [at for at in running if len(self.failed_examples(at)) <= fewest]

    @cached_property
    def backed_runs(self) -> list[TestRun]:
        """The seats' tests that a finalist passes and did not write."""
        return [
            run
            for run in self.seat_runs
            if any(self.is_unseen(run, at) for at in run.passed.intersection(self.finalists))
        ]

    @cached_property
    def domains(self) -> dict[str, tuple[list[Input], InputDomain]]:
        """By requested name, the generated inputs and the domain that the task covers."""
        entry = self.requested.entry
        signatures = [
            replace(each, name=entry) if c.program.names[entry] == each.name else each
            for c in self.candidates
            for each in c.signatures
        ]
        trusted = [*self.task_runs, *self.backed_runs]
        return {
            name: inputs_for(name, signatures, self.runs, trusted, self.text)
            for name in self.requested.names
        }

    @cached_property
    def inputs(self) -> list[Input]:
        return [each for inputs, _ in self.domains.values() for each in inputs]

    def covers(self, call: Box) -> bool:
        return call.kind in self.domains and self.domains[call.kind][1].covers(call)

    @cached_property
    def relevant_runs(self) -> list[TestRun]:
        """The seats' tests of ordinary inputs, and of errors where the task asks for errors."""
        asks_errors = _ERRORS.search(self.text)
        return [
            run
            for run in self.seat_runs
            if all(map(self.covers, run.calls)) or (asks_errors and _ERRORS.search(run.test.text))
        ]

    @cached_property
    def table(self) -> ComparisonTable:
        """What the finalists do with the generated inputs."""
        alone = len(self.finalists) == 1 and not self._quotes_examples(self.finalists[0])
        return compare(self.runner, self.programs(self.finalists), [] if alone else self.inputs)

    @cached_property
    def hard_coded(self) -> set[int]:
        """The candidates that quote the examples, and have one answer for everything else."""
        shown = {call for run in self.task_runs for call in run.calls}
        rows = [row for row in self.table.rows if row.input.calls[0] not in shown]
        return {
            at
            for at in self.finalists
            if len(rows) >= 10 and self._quotes_examples(at)
            if len({row.results[at].value for row in rows}) == 1
        }

    def _quotes_examples(self, at: int) -> bool:
        """True if the source holds the arguments of at least half the examples that it passes."""
        source = self.candidates[at].fingerprint
        quoted = [
            all(_mentions(source, part) for part in parts)
            for run in self.task_runs
            if at in run.passed
            and (parts := [p for c in run.calls for p in walk(c) if _is_distinctive(p)])
        ]
        return 2 * sum(quoted) >= len(quoted) > 0

    def refutations(self, at: int) -> list[TestRun]:
        """The backed tests that the candidate fails."""
        return [run for run in self.backed_runs if at in run.failed]

    @cached_property
    def camps(self) -> list[list[int]]:
        """Finalists that behave alike, best camp first and best member first."""
        honest = [at for at in self.finalists if at not in self.hard_coded]
        by_record: dict[tuple[bool, ...], list[int]] = {}
        for at in honest:
            record = tuple(at in run.failed for run in (*self.task_runs, *self.backed_runs))
            by_record.setdefault(record, []).append(at)
        camps = [camp for group in by_record.values() for camp in self.table.camps(group)]
        camps = [sorted(camp, key=self._member_rank) for camp in camps]
        camps.sort(key=lambda camp: (self._camp_rank(camp), self._member_rank(camp[0])))
        alternatives = (camp for camp in camps if self._is_safe_alternative(camp[0], camps[0][0]))
        safe = next(alternatives, None)
        return sorted(camps, key=lambda camp: camp is not safe)

    def _camp_rank(self, camp: list[int]) -> tuple[float, ...]:
        best = camp[0]
        refuted = sum(len(run.test.seats) for run in self.refutations(best))
        return len(self.failed_examples(best)), refuted, -self.voices(camp)

    def _member_rank(self, at: int) -> tuple[float, ...]:
        """A sort key: safe first, then best on the tests, most like the others, most often sent."""
        others = {self.candidates[other].fingerprint: other for other in self.finalists}
        return (
            self._never_ran(at),
            self.is_hazardous(at),
            any(check.outcome == "failed" for check in self.hazards[at].checks),
            -sum(at in run.passed for run in self.relevant_runs),
            -sum(self.table.agreements(at, other) for other in others.values()),
            -sum(at in run.passed for run in self.seat_runs),
            -len(self.authors(at)),
            at,
        )

    def _is_safe_alternative(self, at: int, leader: int) -> bool:
        """True if the candidate has no finding, and trails the leader only on odd inputs."""
        if self._never_ran(at) or self.is_hazardous(at):
            return False
        if len(self.failed_examples(at)) > len(self.failed_examples(leader)):
            return False
        against_leader = (t for t in self.seat_runs if at in t.passed and leader in t.failed)
        disputed = {call for run in against_leader for call in run.calls}
        lost = (run for run in self.refutations(at) if leader in run.passed)
        if any(disputed.isdisjoint(run.calls) for run in lost):
            return False
        differences = self.table.differences(at, leader)
        conflicts = sum(row.results[at].returned for row in differences)
        return not differences or conflicts < _MOST_CONFLICTS * self.table.agreements(at, leader)

    def _never_ran(self, at: int) -> bool:
        """True if the candidate never ran, so that its lack of findings must not raise its rank."""
        passes = any(at in run.passed for run in self.runs)
        return bool(self.hazards[at].not_checked) and not passes

    def is_hazardous(self, at: int) -> bool:
        return any(finding.counts for finding in self.hazards[at].findings)

    @cached_property
    def hazards(self) -> list[Evidence]:
        return hazards_of(self.runner, self.candidates)


def _mentions(source: str, literal: object) -> bool:
    text = str(literal).lstrip("-").removesuffix(".0")
    return bool(re.search(rf"(?<!\w){re.escape(text)}(?!\w)", source))


def _is_distinctive(part: object) -> bool:
    """True for a literal that is unlikely to be in a program by chance, unlike 0, 1 or 2."""
    return not isinstance(part, Box) and part not in (None, "", 0, 1, 2)
