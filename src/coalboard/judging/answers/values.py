"""The verdict on a computed value: the vote among programs, weighed with any sources."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

from coalboard.domain.execution import Lab
from coalboard.domain.replies import Task, Voice
from coalboard.domain.rulings import AnswerStatus, Evidence, Rigor, Verdict
from coalboard.judging.answers.ballots import cast_ballots
from coalboard.judging.answers.citations.checker import CONFLICT, Backing, CitationChecker
from coalboard.judging.answers.citations.subject import needs_live_figure
from coalboard.judging.answers.hard_coding import literals
from coalboard.judging.answers.question import Question, read_question
from coalboard.judging.answers.vote import Group, count_votes, group_ballots
from coalboard.judging.figures import trimmed
from coalboard.judging.thresholds import FACTS, VALUES

_CALENDAR_AND_PERCENT = frozenset(map(Fraction, (0, 1, 2, 12, 100, 365)))
_DATA_READ = 200_000
_UNCONFIRMED = "The task turns on a present figure, and the sources do not suffice to confirm it."


def rule_on_value(task: Task, voices: Sequence[Voice], lab: Lab, rigor: Rigor) -> Verdict:
    """Returns the verdict on a computed value, by running the seats' programs and voting."""
    question = read_question(task.text, "" if task.kind == "value" else task.kind)
    # Computing from the figures in a source that the user named is computing from the task.
    pages = (lab.fetch(source).text[:_DATA_READ] for source in task.sources)
    with_data = replace(question, given=question.given.union(*map(literals, pages)))
    ballots = cast_ballots(sorted(voices, key=lambda voice: voice.seat), with_data, lab, task.files)
    groups = group_ballots(ballots, with_data)
    verdict = count_votes(groups, VALUES[rigor])
    checker, is_live = CitationChecker(task, voices, lab), needs_live_figure(task.text)
    if groups and (checker.confirmed or is_live):
        backing_of = partial(checker.backing, minimum=FACTS[rigor], time_sensitive=is_live)
        verdict = _with_sources(verdict, groups, question, backing_of, is_live=is_live)
    evidence = sum((ballot.evidence for ballot in ballots), checker.evidence) + verdict.evidence
    return replace(
        verdict,
        evidence=evidence,
        citations=tuple(dict.fromkeys(checker.citations + verdict.citations)),
        abstained={ballot.seat: ballot.abstains for ballot in ballots if ballot.abstains},
        kind=verdict.kind or question.kind or "number",
    )


def _with_sources(
    verdict: Verdict,
    groups: Sequence[Group],
    question: Question,
    backing_of: Callable[[str], Backing],
    *,
    is_live: bool,
) -> Verdict:
    """The vote's verdict, weighed with what sources say of the answers and the programs' inputs.

    `is_live` means that the task needs a present figure, which only a source can give.
    """
    best = groups[0]
    held = {value for each in best.ballots if each.job for value in literals(each.job.source)}
    outside = sorted(held - question.given - _CALENDAR_AND_PERCENT)
    if best.executed and question.stated and not outside:
        return verdict  # The programs need nothing but the task.
    inputs = [max(map(backing_of, _spellings(value)), key=_worth) for value in outside]
    if rivals := tuple(rival for backing in inputs for rival in backing.rivals):
        return replace(verdict, status="contested", reason=CONFLICT, citations=rivals)
    # A sourced figure that programs go on to compute with is not itself the answer.
    rests_on_source = any(backing.citations for backing in inputs)
    candidates = [best] if rests_on_source else groups
    sourced = max(candidates, key=lambda group: _worth(backing_of(group.answer)))
    backing = backing_of(sourced.answer)
    is_proven = verdict.status == "verified" and not is_live and not backing.rivals
    if backing.citations and not (is_proven and sourced is best):
        return _by_source(verdict, sourced, groups, backing)
    if not is_live or (inputs and all(backing.verifies for backing in inputs)):
        return verdict
    status: AnswerStatus = "supported" if rests_on_source else "unverified"
    return replace(
        verdict,
        status="contested" if verdict.status == "contested" else status,
        reason=_UNCONFIRMED,
        evidence=Evidence(not_checked=(_UNCONFIRMED,)),
        one_voice_short=False,
    )


def _spellings(value: Fraction) -> list[str]:
    """How a source may give a program's figure: 0.05 and 1.05 may both be 5 percent."""
    return [trimmed(each, 12) for each in (value, value * 100, (value - 1) * 100)]


def _worth(backing: Backing) -> tuple[bool, bool]:
    return backing.verifies, bool(backing.citations)


def _by_source(
    verdict: Verdict, sourced: Group, groups: Sequence[Group], backing: Backing
) -> Verdict:
    """The verdict for the group whose answer the sources give."""
    others = [group for group in groups if group is not sourced]
    status: AnswerStatus = "verified" if backing.verifies else "supported"
    reason = backing.reason
    if backing.rivals:
        status = "contested"
    elif any(group.executed for group in others):
        status, reason = "contested", f"{reason} Programs computed another figure."
    return replace(
        verdict,
        status=status,
        answer=sourced.answer,
        kind=sourced.kind,
        reason=reason,
        camps=tuple(group.as_camp() for group in (sourced, *others)),
        evidence=Evidence(),
        citations=backing.rivals,
        one_voice_short=False,
    )
