"""Decides which status the best candidate has earned, and why."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from coalboard.domain.rulings import AnswerStatus
from coalboard.judging.code.mutation import Mutation, mutate
from coalboard.judging.code.ranking import CandidateRanking
from coalboard.judging.code.results import TestRun, able_to_fail
from coalboard.judging.thresholds import CodeMinimum
from coalboard.languages.values import Box
from coalboard.text import clip, counted

_EMPTY = (("",), (Box("list", ()),))


@dataclass(frozen=True)
class CandidateGrade:
    status: AnswerStatus
    reason: str
    one_voice_short: bool = False


class CandidateGrader:
    def __init__(self, ranking: CandidateRanking, minimum: CodeMinimum) -> None:
        self.ranking, self.minimum = ranking, minimum
        self.camp, *self.other_camps = ranking.camps
        self.winner = self.camp[0]
        self.voices = ranking.voices(self.camp)
        self.mutation: Mutation | None = None

    @cached_property
    def unseen_runs(self) -> list[TestRun]:
        """The other seats' tests that ran, and that do not just repeat the task's examples."""
        shown = {call for run in self.ranking.task_runs for call in run.calls}
        return [
            run
            for run in self.ranking.seat_runs
            if self.ranking.is_unseen(run, self.winner)
            and self.winner in run.passed | run.failed
            and not shown.issuperset(run.calls)
        ]

    @cached_property
    def unseen_passes(self) -> list[TestRun]:
        """The unseen tests that the winner passes, and that could have failed."""
        passed = [run for run in self.unseen_runs if self.winner in run.passed]
        program = self.ranking.candidates[self.winner].program
        return able_to_fail(self.ranking.runner, program, passed)

    @property
    def unseen_failures(self) -> list[TestRun]:
        return [run for run in self.unseen_runs if self.winner in run.failed]

    @cached_property
    def rivals(self) -> list[list[int]]:
        """The other camps that no test or finding rules out."""
        return [camp for camp in self.other_camps if not self._is_ruled_out(camp[0])]

    def _is_ruled_out(self, other: int) -> bool:
        """True if a test refutes it, it has a finding, or it differs only by crashing."""
        ranking, winner = self.ranking, self.winner
        if self._refuting(other):
            return True
        if ranking.is_hazardous(other) > ranking.is_hazardous(winner):
            return not self._handles_more_inputs(other)
        differences = ranking.table.differences(winner, other)
        return bool(differences) and not any(row.results[other].returned for row in differences)

    def _refuting(self, other: int) -> list[TestRun]:
        failed = (*self.ranking.failed_examples(other), *self.ranking.refutations(other))
        return [run for run in failed if self.winner in run.passed]

    def _testers_against(self, other: int) -> int:
        """The number of seats whose tests refute a program that has no finding against it."""
        if self.ranking.is_hazardous(other):
            return 0
        return len({seat for run in self._refuting(other) for seat in run.test.seats})

    def _handles_more_inputs(self, other: int) -> bool:
        differences = self.ranking.table.differences(self.winner, other)
        return any(not row.results[self.winner].returned for row in differences)

    @cached_property
    def compared(self) -> int:
        """On how many inputs the nearest distinct program in its camp gave the same value."""
        ranking, winner = self.ranking, self.winner
        return max(
            (
                ranking.table.agreements(winner, other)
                + sum({winner, other} <= run.passed for run in ranking.runs)
                for other in self.camp
                if ranking.voices([winner, other]) == 2
            ),
            default=0,
        )

    @cached_property
    def grade(self) -> CandidateGrade:
        return self._refuted() or self._disputed() or self._short_of_minimum() or self._verified()

    def _refuted(self) -> CandidateGrade | None:
        ranking, winner = self.ranking, self.winner
        if missed := ranking.failed_examples(winner):
            example = f"`{clip(missed[0].test.headline, 120)}`"
            if self.voices > 1 and 2 * len(missed) <= len(ranking.task_runs):
                agreed = f"{self.voices} distinct programs agree with each other"
                return CandidateGrade("contested", f"{agreed}, but not with the task's {example}.")
            return CandidateGrade(
                "unverified", f"The best candidate fails the task's own {example}."
            )
        passes = any(winner in run.passed for run in ranking.runs)
        if not passes and any(winner in run.failed for run in ranking.runs):
            return CandidateGrade("unverified", "The best candidate fails every test.")
        if not (
            passes or ranking.table.agreements(winner, winner) or ranking.hazards[winner].checks
        ):
            return CandidateGrade(
                "unverified", "No test, example or second program could check it."
            )
        return None

    def _disputed(self) -> CandidateGrade | None:
        ranking = self.ranking
        if any(ranking.voices(camp) >= self.voices for camp in self.rivals):
            return CandidateGrade(
                "contested", "The candidates behave differently, and no test decides."
            )
        for camp in self.other_camps:
            testers = self._testers_against(camp[0])
            if testers and ranking.voices(camp) > self.voices + testers:
                return CandidateGrade(
                    "contested", "A test favours it, but most programs behave otherwise."
                )
        against = ranking.refutations(self.winner)
        against += [run for run in self.unseen_failures if run.test.seconded]
        if against:
            test = f"`{clip(against[0].test.headline, 120)}`"
            return CandidateGrade("contested", f"It fails {test}, which two seats stand behind.")
        return None

    def _short_of_minimum(self) -> CandidateGrade | None:
        if findings := self.ranking.hazards[self.winner].findings:
            open_finding = f"it has an open {findings[0].category} finding ({findings[0].rule})"
            return CandidateGrade("supported", f"It is the best candidate, but {open_finding}.")
        if doubt := self._doubtful_run():
            return CandidateGrade(
                "supported", f"It is the best candidate, but on some input it {doubt}."
            )
        for run, why in self._decisive_failures():
            return CandidateGrade("supported", f"It fails `{clip(run.test.headline, 120)}`, {why}.")
        lacks, voices_short = self._missing_evidence(), self._voices_short()
        if voices_short > 0:
            reason = f"It is unrefuted, but {self._why_few_voices()}."
            return CandidateGrade("supported", reason, one_voice_short=voices_short == 1)
        if lacks:
            return CandidateGrade(
                "supported", f"It is unrefuted, but {lacks}.", not self.unseen_passes
            )
        return self._unproven_by_mutation()

    def _decisive_failures(self) -> Iterator[tuple[TestRun, str]]:
        """The failed tests that a majority cannot outvote, each with the reason."""
        ranking, winner = self.ranking, self.winner
        for run in self.unseen_failures:
            if any(camp[0] in run.passed for camp in self.rivals):
                yield run, "which an unrefuted rival passes"
        failed = [run for run in ranking.relevant_runs if winner in run.failed]
        authors = set(ranking.seats(self.camp))
        doubters = authors.intersection(seat for run in failed for seat in run.test.seats)
        for run in failed:
            if 2 * len(doubters) > max(len(authors), 2) and run.test.seats & doubters:
                yield run, "and most of the seats that back it wrote a test that it fails"
            if run.outcomes[winner].crashed and run.test.seats & authors:
                yield run, "by crashing on an input that the task covers"

    def _doubtful_run(self) -> str:
        """Describes a run that bars `verified`, such as one that lacked an import, if any."""
        ranking, winner = self.ranking, self.winner
        runs = [(t.outcomes[winner], bool(t.passed)) for t in ranking.runs]
        for row in ranking.table.rows:
            runs.append(
                (row.results[winner].outcome, any(r.returned for r in row.results.values()))
            )
        for outcome, others_ran in runs:
            unknown = outcome.line and outcome.undefined not in ranking.text
            if unknown or (outcome.inconclusive and others_ran):
                return clip(outcome.trouble, 160)
        # The empty input is ordinary only where the task or a backed test speaks of it.
        for row in ranking.table.rows:
            outcome, (call, *later) = row.results[winner].outcome, row.input.calls
            if row.ordinary and outcome.crashed and not later and call.items in _EMPTY:
                return f"{clip(outcome.trouble, 160)} (an empty one)"
        return ""

    def _voices_short(self) -> int:
        ranking, minimum = self.ranking, self.minimum
        needed = [minimum.voices]
        for camp in self.rivals:
            # A rival that handles an input on which the winner crashes takes one more voice.
            argued = self._handles_more_inputs(camp[0])
            needed.append(
                max(ranking.voices(camp) + minimum.lead + argued, 2 * ranking.voices(camp))
            )
        # One seat's tests can pick the winner, but may be wrong: they verify only a majority.
        doubted = (camp for camp in self.other_camps if self._testers_against(camp[0]) == 1)
        needed += [ranking.voices(camp) + 1 for camp in doubted]
        if all(ranking.table.unusual_differences(self.winner, other) for other in self._peers):
            needed.append(3 if self._peers else 0)
        return max(needed) - self.voices

    @property
    def _peers(self) -> list[int]:
        return [at for at in self.camp if self.ranking.voices([self.winner, at]) == 2]

    def _why_few_voices(self) -> str:
        if self.voices == 1:
            copies = len(self.ranking.seats(self.camp)) > 1
            return "copies of one program are one voice" if copies else "no second program backs it"
        if self.rivals:
            return "another candidate behaves differently, and no test refutes that one"
        if self.voices < self.minimum.voices:
            return f"this rigor needs {self.minimum.voices} distinct programs that behave alike"
        if any(self.ranking.voices(camp) >= self.voices for camp in self.other_camps):
            return "as many programs behave otherwise, and only one seat's tests say that they err"
        return "the one program that backs it differs from it on unusual inputs"

    def _missing_evidence(self) -> str:
        minimum = self.minimum
        calls = {call for run in self.unseen_passes for call in run.calls}
        if not calls:
            return "it passed no test that its author never saw and that could have failed"
        if max(len(calls), len(self.unseen_passes)) < minimum.unseen_calls:
            return f"this rigor needs {minimum.unseen_calls} tests that its author never saw"
        if len(self.unseen_passes) * self.voices <= minimum.failure_weight * len(
            self.unseen_failures
        ):
            return f"it fails {counted(len(self.unseen_failures), 'test')} by other seats"
        if self.compared < minimum.compared_inputs:
            return "it could be compared with a second program on too few inputs"
        if any(self.winner not in run.passed for run in self.ranking.task_runs):
            return "one of the task's own checks could not be run"
        return ""

    def _unproven_by_mutation(self) -> CandidateGrade | None:
        if not self.minimum.mutants_caught:
            return None
        ranking = self.ranking
        tests = [run.test for run in ranking.runs if self.winner in run.passed]
        program = ranking.candidates[self.winner].program
        self.mutation = mutate(ranking.runner, program, tests, ranking.inputs)
        if self.mutation.share >= self.minimum.mutants_caught:
            return None
        caught = f"{self.mutation.caught} of {self.mutation.faulty}"
        return CandidateGrade(
            "supported", f"It is unrefuted, but the tests caught only {caught} mutants."
        )

    def _verified(self) -> CandidateGrade:
        tests = counted(len(self.unseen_passes), "test")
        return CandidateGrade(
            "verified",
            f"It passes {tests} that its author never saw, "
            f"and {self.voices} distinct programs behave alike.",
        )
