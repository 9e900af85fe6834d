"""The one rule for findings.

A finding is verified when its reproduction fails on the code as it stands, and passes on an honest
cure written by someone who never saw that reproduction.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from coalboard.domain.replies import Voice
from coalboard.domain.rulings import Check, FindingStatus
from coalboard.judging.audit.accidents import CRASHES_EARLY, accidental_pass
from coalboard.judging.audit.cases import Case
from coalboard.judging.audit.change import Change
from coalboard.judging.audit.cheats import READS_THE_SOURCE
from coalboard.judging.audit.controls import reads_the_source
from coalboard.judging.audit.harm import HarmChecker
from coalboard.judging.audit.reports import Cure, loose_cures
from coalboard.judging.audit.running import ReproductionRunner, check_of
from coalboard.text import as_clause

MOST_FIXES_TRIED = 12
"""How many fixes of each other seat are tried on one reproduction, nearest first."""


@dataclass(frozen=True)
class Judgement:
    """The status of one case, with the cure and the runs that it rests on."""

    status: FindingStatus
    reason: str
    cure: Cure | None = None
    checks: tuple[Check, ...] = ()
    wants_second_opinion: bool = False


class FindingVerifier:
    """Tries each failing reproduction on the cures that the other seats wrote."""

    def __init__(
        self,
        runner: ReproductionRunner,
        cases: Sequence[Case],
        reviews: Sequence[Voice],
        second_opinions: Sequence[Voice],
        base: Change | None,
    ) -> None:
        self.harm = HarmChecker(runner)
        self._runner, self._cases, self._base = runner, cases, base
        self._voices = [(v, False) for v in reviews] + [(v, True) for v in second_opinions]

    def verify(self, case: Case) -> Judgement:
        """Rules on a case whose reproduction fails."""
        objections, checks = [], []
        for cure in self.cures(case):
            result = case.run(cure.change)
            verb = "passes" if result.outcome == "passed" else "does not pass"
            summary = f"The reproduction {verb} with {cure.label}."
            check = check_of("cure", summary, case.test, result, cure.seat)
            if result.outcome != "passed":
                checks += [check] if cure.is_rewrite else []
            elif objection := self._objection(case, cure):
                objections.append(f"It passes with {cure.label}, but {as_clause(objection)}.")
            else:
                reason = f"The test of {case.seat} fails{case.where}, and passes with {cure.label}."
                return Judgement("verified", reason, cure, (check,))
        if backed := self._backed_by_the_project(case) or self._backed_by_the_base(case):
            return backed
        reason = objections[0] if objections else "No other seat's fix makes it pass."
        reason = f"The test of {case.seat} fails{case.where}. {reason}"
        wants_opinion = not objections or self._has_honest_fix(case)
        return Judgement("suspected", reason, None, tuple(checks), wants_opinion)

    def fixes_near(self, case: Case, seat: str) -> list[Case]:
        """That seat's other findings that have a fix, nearest first."""
        others = [each for each in self._cases if each.seat == seat and each.fix and each != case]
        return sorted(others, key=case.distance_to)[:MOST_FIXES_TRIED]

    def cures(self, case: Case) -> Iterator[Cure]:
        """The changes whose authors never saw this case's test, likeliest first."""
        seats = sorted({each.seat for each in self._cases} - {case.seat})
        others = [other for seat in seats for other in self.fixes_near(case, seat)]
        for other in sorted(others, key=case.distance_to):
            yield Cure(other.seat, other.fix or Change(), other.report)
        for voice, is_opinion in self._voices:
            project = self._runner.project
            cures = loose_cures(voice, case.report, project, is_second_opinion=is_opinion)
            yield from (cure for cure in cures if cure.is_blind_to(case.report))

    def _objection(self, case: Case, cure: Cure) -> str | None:
        """Says why a pass with this cure proves nothing, or returns None if it counts."""
        author = next((each for each in self._cases if each.report == cure.report), None)
        if cure.is_rewrite and (accident := accidental_pass(case, cure.change)):
            return accident
        # A fix for another defect may differ by accident, as a rewrite may.
        accident = accidental_pass(case) if case.result.outcome == "failed" else None
        if accident and author and _is_another_defect(case, author):
            return accident
        if case.result.outcome == "exhausted":
            if author is None or not author.fails:
                return "Running out of time or memory is no defect until a second seat shows one."
            if author.result.outcome == "failed" and not case.is_cured_by_own_fix:
                return "Slow code may still be right."
        is_elsewhere = author is not None and not case.shares_function_with(author)
        if case.crashed and is_elsewhere and not case.is_cured_by_own_fix:
            return CRASHES_EARLY
        if is_elsewhere and case.misses_its_claim:
            return "It fails with its own fix, so it may show another defect than the claimed one."
        return self._dishonesty(case, cure.change, self.harm.of_cure)

    def _dishonesty(
        self, case: Case, cure: Change, harm_of: Callable[[Change], str | None]
    ) -> str | None:
        """Says what is wrong with the test or the cure that makes it pass, or returns None."""
        reliably, read = case.fails_reliably, self._runner.project.read
        is_textual = reads_the_source(case.run, cure, read, fails_reliably=reliably)
        flaw = READS_THE_SOURCE if is_textual else harm_of(cure)
        # The second run comes last. If the time cap cut a check above, it cuts this run too.
        return case.doubt_on_rerun(cure) or flaw

    def _has_honest_fix(self, case: Case) -> bool:
        """Whether the author's own fix would be a cure, had another seat written it."""
        if not (case.fix and case.result.outcome == "failed" and case.is_cured_by_own_fix):
            return False
        return not self._dishonesty(case, case.fix, self.harm.of_cure)

    def _backed_by_the_project(self, case: Case) -> Judgement | None:
        """The author's own fix is a cure if it also mends a documented example or a test."""
        if case.fix and case.is_cured_by_own_fix:
            mended = self.harm.mended_by(case.fix)
            if mended and self._has_honest_fix(case):
                reason = f"The test of {case.seat} fails, and its fix also mends the project's own"
                what = "documented example" if mended[0].kind == "example" else "failing test"
                cure = Cure(case.seat, case.fix, case.report)
                return Judgement("verified", f"{reason} {what}.", cure, mended)
        return None

    def _backed_by_the_base(self, case: Case) -> Judgement | None:
        """The base shows that the diff caused the failure. A second seat must call that wrong."""
        base = self._base
        if base is None or case.run(base).outcome != "passed":
            return None
        for other in self._cases:
            # A working fix that does not cure this case shows that its author means something else.
            alike = not other.is_cured_by_own_fix and case.shares_function_with(other)
            objects = other.seat != case.seat and alike and other.fails
            if objects and other.run(base).outcome == "passed":
                if self._dishonesty(case, base, self.harm.to_tests):
                    return None
                summary = "The reproduction passes on the base of the diff."
                check = check_of("cure", summary, case.test, case.run(base), other.seat)
                reason = (
                    f"The tests of {case.seat} and {other.seat} pass on the base, and fail now."
                )
                return Judgement("verified", reason, None, (check,))
        return None


def _is_another_defect(case: Case, other: Case) -> bool:
    """Whether each fix mends its own test, and the first one's leaves the other test failing."""
    are_sound = case.is_cured_by_own_fix and other.is_cured_by_own_fix
    return are_sound and not other.is_cured_by(case.fix)
