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
    """Grades the winner, which is the best member of the best camp."""

    def __init__(self, ranking: CandidateRanking, minimum: CodeMinimum) -> None:
        self.ranking, self.minimum = ranking, minimum
        self.camp, *self.other_camps = ranking.camps
        self.winner = self.camp[0]
        self.voices = ranking.voices(self.camp)
        self.program = ranking.candidates[self.winner].program
        self.peers = [at for at in self.camp if ranking.voices([self.winner, at]) == 2]
        """The members of its camp that are not copies of it."""
        self.mutation: Mutation | None = None

    @cached_property
    def unseen_runs(self) -> list[TestRun]:
        """The other seats' tests that ran, and that do not just repeat the task's examples."""
        shown = {call for run in self.ranking.task_runs for call in run.calls}
        return [
            run
            for run in self.ranking.seat_runs
            if self.ranking.is_unseen(run, self.winner)
            and self.winner in run.decided
            and not shown.issuperset(run.calls)
        ]

    @cached_property
    def unseen_passes(self) -> list[TestRun]:
        """The unseen tests that the winner passes, and that could have failed."""
        passed = [run for run in self.unseen_runs if self.winner in run.passed]
        return able_to_fail(self.ranking.runner, self.program, passed)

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
        """The examples and backed tests that the other candidate fails and the winner passes."""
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
    def grade(self) -> CandidateGrade:
        if missed := self.ranking.failed_examples(self.winner):
            example = f"`{clip(missed[0].test.headline, 120)}`"
            if self.voices > 1 and 2 * len(missed) <= len(self.ranking.task_runs):
                agreed = f"{self.voices} distinct programs agree with each other"
                return CandidateGrade("contested", f"{agreed}, but not with the task's {example}.")
            reason = f"The best candidate fails the task's own {example}."
            return CandidateGrade("unverified", reason)
        if why := self._why_unverified():
            return CandidateGrade("unverified", why)
        if why := self._why_contested():
            return CandidateGrade("contested", why)
        if why := self._why_doubtful():
            return CandidateGrade("supported", why)
        if (short := self._voices_short()) > 0:
            reason = f"It is unrefuted, but {self._why_few_voices()}."
            return CandidateGrade("supported", reason, one_voice_short=short == 1)
        if lack := self._missing_evidence():
            reason = f"It is unrefuted, but {lack}."
            return CandidateGrade("supported", reason, one_voice_short=not self.unseen_passes)
        passes = f"It passes {counted(len(self.unseen_passes), 'test')} that its author never saw"
        reason = f"{passes}, and {self.voices} distinct programs behave alike."
        return CandidateGrade("verified", reason)

    def _why_unverified(self) -> str | None:
        ranking, winner = self.ranking, self.winner
        if any(winner in run.passed for run in ranking.runs):
            return None
        if any(winner in run.failed for run in ranking.runs):
            return "The best candidate fails every test."
        if not (ranking.table.agreements(winner, winner) or ranking.hazards[winner].checks):
            return "No test, example or second program could check it."
        return None

    def _why_contested(self) -> str | None:
        ranking = self.ranking
        if any(ranking.voices(camp) >= self.voices for camp in self.rivals):
            return "The candidates behave differently, and no test decides."
        for camp in self.other_camps:
            testers = self._testers_against(camp[0])
            if testers and ranking.voices(camp) > self.voices + testers:
                return "A test favours it, but most programs behave otherwise."
        against = ranking.refutations(self.winner)
        against += [run for run in self.unseen_failures if run.test.seconded]
        if against:
            return (
                f"It fails `{clip(against[0].test.headline, 120)}`, which two seats stand behind."
            )
        return None

    def _why_doubtful(self) -> str | None:
        """What holds the winner at `supported` however many programs agree, if anything does."""
        if findings := self.ranking.hazards[self.winner].findings:
            open_finding = f"it has an open {findings[0].category} finding ({findings[0].rule})"
            return f"It is the best candidate, but {open_finding}."
        if doubt := self._doubtful_run():
            return f"It is the best candidate, but on some input it {doubt}."
        for run, why in self._decisive_failures():
            return f"It fails `{clip(run.test.headline, 120)}`, {why}."
        return None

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

    def _doubtful_run(self) -> str | None:
        """Describes a run that bars `verified`, such as one that lacked an import, if any."""
        ranking, winner = self.ranking, self.winner
        runs = [(ranking.loads[winner], False)]
        runs += [(run.outcomes[winner], bool(run.passed)) for run in ranking.runs]
        for row in ranking.table.rows:
            others_ran = any(result.returned for result in row.results.values())
            runs.append((row.results[winner].outcome, others_ran))
        for outcome, others_ran in runs:
            unknown = outcome.line and outcome.undefined and outcome.undefined not in ranking.text
            if unknown or (outcome.inconclusive and others_ran):
                return clip(outcome.trouble, 160)
        # The empty input is ordinary only where the task or a backed test speaks of it.
        for row in ranking.table.rows:
            outcome, (call, *later) = row.results[winner].outcome, row.input.calls
            if row.ordinary and outcome.crashed and not later and call.items in _EMPTY:
                return f"{clip(outcome.trouble, 160)} (an empty one)"
        return None

    def _voices_short(self) -> int:
        """How many more distinct programs the winner's camp needs."""
        ranking, minimum = self.ranking, self.minimum
        needed = [minimum.voices]
        for camp in self.rivals:
            # A rival that handles an input on which the winner crashes takes one more voice.
            lead = minimum.lead + self._handles_more_inputs(camp[0])
            needed += [ranking.voices(camp) + lead, 2 * ranking.voices(camp)]
        # One seat's tests can pick the winner, but may be wrong: they verify only a majority.
        doubted = (camp for camp in self.other_camps if self._testers_against(camp[0]) == 1)
        needed += [ranking.voices(camp) + 1 for camp in doubted]
        # A lone peer that differs from the winner on unusual inputs is too weak a witness.
        differences = (ranking.table.unusual_differences(self.winner, at) for at in self.peers)
        if self.peers and all(differences):
            needed.append(3)
        return max(needed) - self.voices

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

    def _missing_evidence(self) -> str | None:
        """The first minimum of tests or inputs that the winner misses, as a clause."""
        ranking, minimum = self.ranking, self.minimum
        passes, failures = len(self.unseen_passes), len(self.unseen_failures)
        calls = {call for run in self.unseen_passes for call in run.calls}
        if not calls:
            return "it passed no test that its author never saw and that could have failed"
        if max(len(calls), passes) < minimum.unseen_calls:
            return f"this rigor needs {minimum.unseen_calls} tests that its author never saw"
        if passes * self.voices <= minimum.failure_weight * failures:
            return f"it fails {counted(failures, 'test')} by other seats"
        if max(map(self._agreements, self.peers), default=0) < minimum.compared_inputs:
            return "it could be compared with a second program on too few inputs"
        if any(self.winner not in run.passed for run in ranking.task_runs):
            return "one of the task's own checks could not be run"
        if minimum.mutants_caught:
            tests = [run.test for run in ranking.runs if self.winner in run.passed]
            self.mutation = found = mutate(ranking.runner, self.program, tests, ranking.inputs)
            if found.share < minimum.mutants_caught:
                return f"the tests caught only {found.caught} of {found.faulty} mutants"
        return None

    def _agreements(self, other: int) -> int:
        """On how many generated inputs and tests the other program does as the winner does."""
        tests = sum({self.winner, other} <= run.passed for run in self.ranking.runs)
        return self.ranking.table.agreements(self.winner, other) + tests
