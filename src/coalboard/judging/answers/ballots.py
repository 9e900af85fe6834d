"""Turns each reply into a ballot: its one answer, and how well its programs or sums back it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from coalboard.domain.execution import Execution, Job, Lab
from coalboard.domain.replies import Code, Voice
from coalboard.domain.rulings import Check, Evidence
from coalboard.judging.answers.hard_coding import is_hard_coded
from coalboard.judging.answers.question import Question
from coalboard.judging.answers.reading import (
    is_part_of,
    marked_answer,
    printed_answer,
    stated_answer,
)
from coalboard.judging.answers.types import Answer, same
from coalboard.judging.answers.types import parse as parse_answer
from coalboard.judging.arithmetic import Equation, find_equations
from coalboard.judging.figures import figures_in, readings
from coalboard.languages.programs import (
    JOINS_WITH_COMMAS,
    MISSING_MODULE,
    UNDEFINED_NAME,
    job_for,
    program_fingerprint,
    programs_of,
)
from coalboard.text import clip

_SHOWN = 2000
_QUOTED = 200
_LIMITS_HIT = {
    "cpu": "used up its CPU time",
    "memory": "ran out of memory",
    "output": "printed too much",
}

Basis = Literal["executed", "recomputed", "asserted", "unrun", "void"]
"""`recomputed` and `asserted` are prose, with and without sound arithmetic that gives the figure.
`unrun` counts only as dissent: its program could not be run, or printed what cannot be read.
`void` earns nothing."""


@dataclass(frozen=True)
class Ballot:
    """One reply's vote."""

    seat: str
    answer: Answer | None
    basis: Basis
    identity: str = ""
    """Equal for copies."""
    job: Job | None = None
    """The program that computed the answer."""
    evidence: Evidence = field(default_factory=Evidence)
    abstains: str = ""


def cast_ballots(
    voices: Sequence[Voice], question: Question, lab: Lab, files: Mapping[str, str]
) -> list[Ballot]:
    """One ballot for each voice. Its programs may read the `files`."""
    programs = dict.fromkeys(each for voice in voices for each in programs_of(voice.reply))
    executions = lab.execute_all([job_for(program, files) for program in programs])
    grader = _ProgramGrader(question, lab, files, dict(zip(programs, executions, strict=True)))
    return [
        grader.ballot(voice) if programs_of(voice.reply) else _from_prose(voice, question)
        for voice in voices
    ]


@dataclass(frozen=True)
class _ProgramGrader:
    question: Question
    lab: Lab
    files: Mapping[str, str]
    executions: Mapping[Code, Execution]
    """The runs of every reply's programs."""

    def ballot(self, voice: Voice) -> Ballot:
        """The ballot of a reply with programs. Its prose only chooses among what they printed."""
        runs = [(program, self.executions[program]) for program in programs_of(voice.reply)]
        last, execution = runs[-1]
        steps = [program.source for program, _ in runs if program.language == last.language]
        if len(steps) > 1 and UNDEFINED_NAME.search(execution.stderr):  # As a notebook's cells.
            whole = Code(last.language, "\n".join(steps))
            runs[-1] = (whole, self.lab.execute(job_for(whole, self.files)))
        stated = stated_answer(voice.reply.prose, self.question)
        printed = [
            self._graded(voice, answer, program, execution)
            for program, execution in reversed(runs)
            if (answer := self._read(program, execution, voice.reply.prose))
        ]

        def merit(ballot: Ballot) -> tuple[bool, bool]:
            is_stated = bool(stated and ballot.answer and same(stated, ballot.answer))
            return ballot.basis == "executed", is_stated

        return max(printed, key=merit) if printed else _from_failure(voice.seat, stated, *runs[-1])

    def _read(self, program: Code, execution: Execution, prose: str) -> Answer | None:
        """The answer that the run printed, with each comma read as a separator or a point."""

        def settle(comma: re.Match[str]) -> str:
            """`12,5` is a decimal if another program printed `12.5`."""
            point = comma[0].replace(",", ".")
            is_printed = any(point in other.stdout for other in self.executions.values())
            return point if len(readings(comma[0])) == 1 and is_printed else comma[0]

        output = execution.stdout if execution.succeeded else ""
        if JOINS_WITH_COMMAS.search(program.source) and re.search(r"(?m)(?<!\S)[-\d,]+$", output):
            output = re.sub(",(?! )", ", ", output)
        output = re.sub(r"(?<!\S)-?\d+,\d+$", settle, output.rstrip())
        return printed_answer(output, self.question, prose)

    def _graded(self, voice: Voice, answer: Answer, program: Code, execution: Execution) -> Ballot:
        """The ballot for a printed answer. It is `executed` only if it is whole and computed."""
        question, prose, job = self.question, voice.reply.prose, job_for(program, self.files)
        ballot = Ballot(voice.seat, answer, "unrun", program_fingerprint(program))
        shown, stated = clip(str(answer), _QUOTED), stated_answer(prose, question)
        repairs = {}
        if answer.kind == "text" or question.kind not in ("", answer.kind):
            summary = f"The program printed {shown}, which is not one {question.kind or 'value'}"
            summary += " with a single reading."
        elif is_part_of(answer, prose, question):
            said = clip(marked_answer(prose), _QUOTED)
            summary = f"The program printed {shown}, but the whole answer is given as {said}."
            ballot, repairs = replace(ballot, answer=stated), {voice.seat: summary}
        elif is_hard_coded(
            job, answer, question, self.lab, lambda probe: self._read(program, probe, prose)
        ):
            summary = f"The program prints {shown} without computing it from the task."
            ballot = replace(ballot, basis="void")
        else:
            ballot = replace(ballot, basis="executed", job=job)
            summary = f"The program computed {shown}."
            if stated and stated.type == answer.type and not same(stated, answer):
                summary += f" The reply's prose says {clip(str(stated), _QUOTED)}."
        check = program_check(voice.seat, program, execution, summary)
        check = replace(check, outcome="passed") if ballot.job else check
        return replace(ballot, evidence=Evidence(checks=(check,), repairs=repairs))


def _from_failure(seat: str, stated: Answer | None, program: Code, execution: Execution) -> Ballot:
    """The ballot of a reply whose programs printed no value. It carries the prose's answer."""
    if obstacle := _obstacle(execution):
        evidence = Evidence(
            checks=(program_check(seat, program, execution, f"Not run: {obstacle}"),),
            not_checked=(f"The program of {seat} was not run to its end: {obstacle}",),
            could_not_run=execution.end == "unavailable",
        )
        return Ballot(seat, stated, "unrun", program_fingerprint(program), evidence=evidence)
    if execution.succeeded:
        check = program_check(seat, program, execution, "The program printed no value.")
        evidence = Evidence(checks=(check,))
        return Ballot(seat, stated, "unrun", program_fingerprint(program), evidence=evidence)
    cause = _LIMITS_HIT.get(execution.end) or f"failed with exit code {execution.exit_code}"
    check = program_check(seat, program, execution, f"The program {cause}.", "failed")
    repair = f"Your program {cause}.\n{clip(execution.stderr.strip(), _SHOWN)}".strip()
    return Ballot(seat, stated, "void", evidence=Evidence(checks=(check,), repairs={seat: repair}))


def _obstacle(execution: Execution) -> str | None:
    """What kept the program from running, where that is no fault of its own."""
    if execution.end == "timeout":
        return "it met the wall-clock limit."
    if execution.end == "unavailable":
        return execution.stderr.strip() or "there is no sandbox."
    missing = None if execution.succeeded else MISSING_MODULE.search(execution.stderr[-_SHOWN:])
    return f"{missing[0]}." if missing else None


def program_check(
    seat: str,
    program: Code,
    execution: Execution,
    summary: str,
    outcome: Literal["failed", "inconclusive"] = "inconclusive",
) -> Check:
    """The evidence of one run, with the program and its output."""
    output = clip((execution.stdout + execution.stderr).strip(), _SHOWN)
    return Check("program", outcome, summary, seat, program.language, program.source, output)


def _from_prose(voice: Voice, question: Question) -> Ballot:
    """The ballot of a reply with no program. One wrong equation makes it void."""
    reply = voice.reply
    if reply.abstains:
        return Ballot(voice.seat, None, "void", abstains=reply.abstains)
    answer = stated_answer(reply.prose, question) or stated_answer(reply.text, question)
    if answer is None:
        return Ballot(voice.seat, None, "void", abstains="the reply gives no value")
    identity = " ".join(re.findall(r"\w+", reply.prose.lower()))
    equations = find_equations(reply.prose)
    wrong = next((each for each in equations if each.is_wrong), None)
    deciding = wrong or _equation_giving(answer, equations, question)
    if deciding is None:
        return Ballot(voice.seat, answer, "asserted", identity)
    evidence = Evidence(checks=(deciding.check(voice.seat),))
    return Ballot(voice.seat, answer, "void" if wrong else "recomputed", identity, None, evidence)


def _equation_giving(
    answer: Answer, equations: Sequence[Equation], question: Question
) -> Equation | None:
    """The last sound equation whose result is the answer's one figure."""
    own = [parse_answer(str(figure), question) for figure in figures_in(answer.text)]
    for equation in reversed(equations if len(own) == 1 else []):
        results = (parse_answer(str(figure), question) for figure in figures_in(equation.stated))
        if equation.holds and any(own[0] and each and same(own[0], each) for each in results):
            return equation
    return None
