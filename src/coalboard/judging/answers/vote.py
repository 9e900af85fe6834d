"""Groups equal answers, and gives the status that the best-backed group earns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from coalboard.domain.rulings import AnswerStatus, Camp, Evidence, Verdict
from coalboard.judging.answers.ballots import Ballot, Basis
from coalboard.judging.answers.grouping import group_agreeing
from coalboard.judging.answers.hard_coding import literals
from coalboard.judging.answers.question import Question
from coalboard.judging.answers.types import Answer, types_for
from coalboard.judging.thresholds import CHECKED_OVER_A_BARE_WORD, PROGRAMS_OVER_PROSE, ValueMinimum
from coalboard.languages.formulas import wrapped_formulas
from coalboard.text import counted

_NOTHING_RAN = "No program computed the answer."
_NOTHING_CHECKED = "No program computed a whole value, and no arithmetic could be confirmed."


@dataclass(frozen=True, eq=False)
class Group:
    """The ballots for one answer."""

    answer: str
    kind: str
    ballots: tuple[Ballot, ...]

    def count(self, *bases: Basis) -> int:
        """How many distinct voices have one of these bases.

        Ballots are one voice if they are copies, or if their programs wrap the same formula.
        """
        own = [ballot for ballot in self.ballots if ballot.basis in bases]
        voices: list[set[str]] = []
        for ballot, formula in zip(own, wrapped_formulas([b.job for b in own]), strict=True):
            keys = {ballot.identity, formula or ballot.identity}
            joined = keys.union(*(voice for voice in voices if voice & keys))
            voices = [voice for voice in voices if not voice & keys] + [joined]
        return len(voices)

    @property
    def executed(self) -> int:
        return self.count("executed")

    @property
    def voices(self) -> int:
        return self.count("executed", "recomputed", "asserted")

    @property
    def strength(self) -> tuple[int, int, int, int]:
        """A sort key. Programs outrank prose, and prose that recomputes outranks a bare answer."""
        programs = len({ballot.identity for ballot in self.ballots if ballot.job})
        prose = self.count("recomputed", "asserted")
        return programs, prose, (not programs) * self.count("recomputed"), self.count("unrun")

    def as_camp(self) -> Camp:
        note = f"{counted(self.executed, 'distinct program')} computed it" if self.executed else ""
        seats = tuple(sorted(ballot.seat for ballot in self.ballots))
        return Camp(self.answer, seats, self.voices, note)


def group_ballots(ballots: Sequence[Ballot], question: Question) -> list[Group]:
    """Groups equal answers, the best-backed first, whatever the order of the replies.

    A rounded value joins the group of a more precise one, if it equals every member.
    """
    cast = _in_one_type(ballots, question)
    cast.sort(key=lambda c: (c[1].basis == "void", -c[0].type.precision(c[0].value), c[0].text))
    equal = group_agreeing(cast, lambda a, b: _equal(a[0], b[0]))
    groups = [group for members in equal for group in _by_direction(members)]

    def merit(group: Group) -> tuple[tuple[int, ...], int, str]:
        """A sort key. In a tie, the program that uses more of the task's figures comes first."""
        used = (len(literals(b.job.source) & question.given) for b in group.ballots if b.job)
        return group.strength, max(used, default=0), group.answer

    return sorted(groups, key=merit, reverse=True)


def _in_one_type(ballots: Sequence[Ballot], question: Question) -> list[tuple[Answer, Ballot]]:
    """Reads each answer again as the type that fits the most programs' output, if it can be."""
    cast = [(ballot.answer, ballot) for ballot in ballots if ballot.answer]
    printed = [answer for answer, ballot in cast if ballot.job] or [answer for answer, _ in cast]
    offered = {answer.kind for answer in printed}
    types = [each for each in types_for(question) if each.name in offered]
    if not types:
        return cast
    best = max(types, key=lambda t: sum(t.parse(answer.text) is not None for answer in printed))
    values = (best.parse(answer.text) for answer, _ in cast)
    return [
        (answer if value is None else replace(answer, type=best, value=value), ballot)
        for (answer, ballot), value in zip(cast, values, strict=True)
    ]


def _equal(a: Answer, b: Answer) -> bool:
    return a.kind == b.kind and a.type.same(a.value, b.value)


def _by_direction(members: Sequence[tuple[Answer, Ballot]]) -> list[Group]:
    """One group, unless some members call the value a gain and others call it a loss."""
    if not {"increase", "decrease"} <= {answer.direction for answer, _ in members}:
        return [_group(members)]
    groups = []
    for part in group_agreeing(members, lambda a, b: a[0].direction == b[0].direction):
        group, direction = _group(part), part[0][0].direction
        suffix = f" ({direction})" if direction else ""
        groups.append(replace(group, answer=group.answer + suffix))
    return groups


def _group(members: Sequence[tuple[Answer, Ballot]]) -> Group:
    """The group, with its answer spelled as its programs print it, if it has any."""
    shown = [answer for answer, ballot in members if ballot.job]
    # A number is shown as the second answer has it, so the first is given twice.
    shown = shown or [answer for answer, _ in (members[0], *members)]
    return Group(shown[0].type.show(shown), shown[0].kind, tuple(ballot for _, ballot in members))


def count_votes(groups: Sequence[Group], minimum: ValueMinimum) -> Verdict:
    """The verdict for the first group, which is the best backed."""
    if not groups:
        return Verdict("unverified", None, "No reply gave a value.")
    status, reason = _status(groups, minimum)
    answers = sorted(group.answer for group in groups if group.voices)
    dispute = f"Is the answer {' or '.join(answers)}? Which step decides it?"
    return Verdict(
        status,
        groups[0].answer,
        reason,
        tuple(group.as_camp() for group in groups),
        Evidence(not_checked=() if groups[0].executed else (_NOTHING_RAN,)),
        dispute=dispute if len(answers) > 1 else "",
        one_voice_short=status != "verified" and _meets(minimum, groups, more_programs=1),
        kind=groups[0].kind,
    )


def _meets(minimum: ValueMinimum, groups: Sequence[Group], more_programs: int = 0) -> bool:
    """Whether the first group meets the minimum, or would with so many more programs."""
    best, *rest = groups
    voices, executed = best.voices + more_programs, best.executed + more_programs
    # A program that could not be run here earns nothing, but its dissent is not ignored.
    dissenting: list[Basis] = ["executed", "unrun"]
    if minimum.unanimous or executed < PROGRAMS_OVER_PROSE:
        dissenting.append("recomputed")
    if minimum.unanimous or executed + best.count("recomputed") < CHECKED_OVER_A_BARE_WORD:
        dissenting.append("asserted")
    dissent = max((group.count(*dissenting) for group in rest), default=0)
    return (
        voices - dissent >= minimum.lead
        and executed >= minimum.executed
        and executed - max((group.executed for group in rest), default=0) >= minimum.executed_lead
        and not (minimum.unanimous and dissent)
    )


def _status(groups: Sequence[Group], minimum: ValueMinimum) -> tuple[AnswerStatus, str]:
    best, *rest = groups
    against = max((group.voices + group.count("unrun") for group in rest), default=0)
    count = f"{counted(best.executed, 'independent program')} computed it"
    if prose := best.voices - best.executed:
        count += f", {counted(prose, 'reply agrees', 'replies agree')} in prose"
    dissent = counted(against, "voice dissents", "voices dissent") if against else "none dissents"
    count += f", and {dissent}"
    if _meets(minimum, groups):
        return "verified", f"{count}."
    # Prose alone does not contest a program.
    rivals = [group for group in rest if group.voices >= best.voices > 0]
    if any(group.executed or group.strength >= best.strength for group in rivals):
        return "contested", f"No answer leads: {count}."
    if not best.count("executed", "recomputed"):
        return "unverified", _NOTHING_CHECKED
    return "supported", f"{count}. Verified needs {minimum}."
