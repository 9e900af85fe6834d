"""The verdict on a question with nothing to run. Agreement on a choice verifies nothing."""

from collections.abc import Sequence
from dataclasses import replace

from coalboard.domain.execution import Lab
from coalboard.domain.replies import Task, Voice
from coalboard.domain.rulings import Camp, Check, Evidence, Position, Verdict
from coalboard.judging.answers.ballots import program_check
from coalboard.judging.answers.citations.checker import CitationChecker
from coalboard.judging.answers.grouping import group_by_choice
from coalboard.judging.answers.reading import marked_answer
from coalboard.judging.answers.tasks import decision_fields
from coalboard.judging.arithmetic import find_equations
from coalboard.languages.programs import FAILED_ASSERTION, job_for, programs_of
from coalboard.text import clip

_LONGEST = 1500
_NOT_CHECKED = "A decision is a matter of judgement: only the claims listed as run were checked."


def rule_on_decision(task: Task, voices: Sequence[Voice], lab: Lab) -> Verdict:
    """The choice of most seats, with each seat's position and the claims that could be checked."""
    speaking = [voice for voice in voices if not voice.reply.abstains and _position(voice).choice]
    silent = {v.seat: v.reply.abstains or "it gives no choice" for v in voices if v not in speaking}
    if not speaking:
        return Verdict("unverified", None, "No reply made a choice.", abstained=silent)
    checker = CitationChecker(task, speaking, lab)
    checks = tuple(check for voice in speaking for check in _checks(voice, task, lab))
    evidence = checker.evidence + Evidence(checks=checks, not_checked=(_NOT_CHECKED,))

    def weight(position: Position) -> tuple[int, int, str]:
        """A sort key: the claims that held less those that failed, then the longer reasons."""
        own = [check.outcome for check in evidence.checks if check.seat == position.seat]
        return own.count("passed") - own.count("failed"), len(position.reasons), position.seat

    ranked = sorted(map(_position, speaking), key=weight, reverse=True)
    groups = group_by_choice(ranked, lambda position: position.choice, checker.subject.text)
    best, *rest = groups = sorted(groups, key=len, reverse=True)
    dissents = [replace(each, stance="dissents") for group in rest for each in group]
    dissents[:1] = [replace(each, stance="strongest dissent") for each in dissents[:1]]
    is_tied = bool(rest) and len(rest[0]) == len(best)
    share = f"{len(best)} of {len(speaking)} seats made this choice"
    return Verdict(
        "contested" if is_tied else "unverified",
        _camp(best).answer,
        f"{'No choice leads: ' * is_tied}{share}. A decision is never verified.",
        tuple(map(_camp, groups)),
        evidence,
        checker.citations,
        silent,
        positions=(*best, *dissents),
    )


def _camp(group: Sequence[Position]) -> Camp:
    shortest = min((position.choice for position in group), key=len)
    return Camp(shortest, tuple(sorted(position.seat for position in group)), len(group))


def _position(voice: Voice) -> Position:
    """The reply's `decision` fields, or else its answer or first line with the rest as reasons."""
    prose, fields = voice.reply.prose, decision_fields(voice.reply)
    choice = fields.get("choice") or marked_answer(prose) or prose.strip().partition("\n")[0]
    reasons = fields.get("reasons") or "\n".join(
        line for line in prose.split("\n") if not line.rstrip().endswith(choice)
    )
    parts = (choice.strip("*_ "), reasons, fields.get("would_change", ""))
    choice, reasons, would_change = (clip(part.strip(), _LONGEST) for part in parts)
    return Position(voice.seat, choice, reasons, would_change)


def _checks(voice: Voice, task: Task, lab: Lab) -> list[Check]:
    """The reply's sums, recomputed, and its programs, run."""
    text = "\n".join(dict.fromkeys((voice.reply.prose, *decision_fields(voice.reply).values())))
    equations = {each.text: each for each in find_equations(text)}.values()
    checks = [each.check(voice.seat) for each in equations if each.holds or each.is_wrong]
    for program in programs_of(voice.reply):
        done = lab.execute(job_for(program, task.files))
        last = clip((done.stdout if done.succeeded else done.stderr).strip().split("\n")[-1], 200)
        summary = f"The program {'ran' if done.succeeded else 'stopped'}: {last or 'no output'}"
        check = program_check(voice.seat, program, done, summary)
        if "assert" in program.source and (done.succeeded or FAILED_ASSERTION in done.stderr):
            check = replace(check, outcome="passed" if done.succeeded else "failed")
        checks.append(check)
    return checks
