"""Chooses the judge for a task's kind, and turns its verdict into a ruling."""

from collections.abc import Sequence
from dataclasses import replace

from coalboard.domain.execution import Lab
from coalboard.domain.replies import Task, Voice
from coalboard.domain.rulings import Evidence, Rigor, Ruling, SeatReport, Verdict
from coalboard.errors import InputError
from coalboard.judging import code
from coalboard.judging.answers.decisions import rule_on_decision
from coalboard.judging.answers.files import named_files
from coalboard.judging.answers.queries import rule_on_query
from coalboard.judging.answers.tasks import with_replies
from coalboard.judging.answers.text import rule_on_text
from coalboard.judging.answers.types import all_types
from coalboard.judging.answers.values import rule_on_value
from coalboard.judging.gates import check_quoted
from coalboard.languages.wrappers import QUERY_KINDS
from coalboard.text import clip


def check_kind(kind: str, *others: str) -> None:
    """Raises InputError unless the kind is empty, one that `--kind` takes, or among `others`."""
    kinds = [*sorted(each.name for each in all_types()), "code", *QUERY_KINDS, "text", "decision"]
    if kind and kind not in (*kinds, *others):
        mend = f"Use one of {', '.join((*kinds, *others))}."
        raise InputError(f"There is no `kind` named {clip(kind, 40)!r}.", mend)


def rule_on_answers(task: Task, voices: Sequence[Voice], lab: Lab, rigor: Rigor) -> Verdict:
    """The verdict of the judge that fits the task's kind, or else the form of the replies."""
    task = with_replies(task, voices)
    task = replace(task, files=task.files or named_files(task.sources, lab))
    if task.kind == "code":
        verdict = code.rule_on_code(task, voices, lab, rigor)
    elif task.kind in QUERY_KINDS:
        verdict = rule_on_query(task, voices, lab, rigor)
    elif task.kind == "decision":
        verdict = rule_on_decision(task, voices, lab)
    elif task.kind == "text":
        verdict = rule_on_text(task, voices, lab, rigor)
    else:
        verdict = rule_on_value(task, voices, lab, rigor)
    # Code that a task asks to have written or mended is expected to fail, and is not run.
    quoted = check_quoted(task.text, None if task.kind == "code" else lab, "task")
    return replace(
        verdict,
        evidence=verdict.evidence + (Evidence(quoted.findings) if task.kind == "code" else quoted),
        kind=verdict.kind or task.kind,
        language=verdict.language or task.language,
    )


def ruling_of(task: Task, verdict: Verdict, voices: Sequence[Voice]) -> Ruling:
    """An `ask` ruling with no run. The caller adds the run, rigor, sandbox and usage."""
    chosen = verdict.camps[0] if verdict.camps and verdict.answer is not None else None
    backers = [voice for voice in voices if chosen and voice.seat in chosen.seats]
    seats = (
        SeatReport(voice.seat, voice.model, verdict.abstained.get(voice.seat, voice.reply.abstains))
        for voice in voices
    )
    return Ruling(
        run="",
        command="ask",
        status=verdict.status,
        exit_code=_exit_code(verdict, voices),
        reason=verdict.reason,
        answer=verdict.answer,
        kind=verdict.kind,
        language=verdict.language,
        task=task.text,
        explanation=_explanation(verdict.answer or "", backers) if verdict.kind == "code" else "",
        voices=chosen.voices if chosen else 0,
        models=len({voice.model for voice in backers if voice.model}),
        camps=verdict.camps,
        findings=tuple(sorted(verdict.evidence.findings, key=lambda finding: finding.rank)),
        checks=verdict.evidence.checks,
        sources=verdict.citations,
        not_checked=verdict.evidence.not_checked,
        seats=tuple(seats),
        positions=verdict.positions,
    )


def _explanation(source: str, backers: Sequence[Voice]) -> str:
    """The words of the seat whose code was chosen: a task about code often asks a question too."""

    def authorship(voice: Voice) -> tuple[int, str]:
        written = {line for code in voice.reply.code for line in code.source.splitlines()}
        return len(written.intersection(source.splitlines())), voice.reply.prose

    speakers = [voice for voice in backers if voice.reply.prose]
    return max(speakers, key=authorship).reply.prose if speakers else ""


def _exit_code(verdict: Verdict, voices: Sequence[Voice]) -> int:
    if verdict.status == "verified":
        return 0
    is_silent = all(voice.reply.abstains or voice.seat in verdict.abstained for voice in voices)
    return 3 if verdict.evidence.could_not_run or is_silent else 1
