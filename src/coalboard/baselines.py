"""The arms that the board is measured against. All use a Run, so their costs count alike."""

import contextlib
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from coalboard.domain.models import Message, Prompt
from coalboard.domain.plan import Outcome, Plan
from coalboard.domain.replies import Voice
from coalboard.domain.rulings import Ruling, SeatReport
from coalboard.errors import CapReachedError, ModelError
from coalboard.judging.answers.tasks import read_task
from coalboard.judging.figures import figures_in, written
from coalboard.judging.gates import check_quoted
from coalboard.parallel import in_parallel
from coalboard.replies import parse_reply
from coalboard.run import Run
from coalboard.seats.briefs import Brief
from coalboard.seats.group import SeatGroup, seat_reports
from coalboard.seats.lens import Lens

SOLO = "solo"

_MOST_SAMPLES = 15


def solo(run: Run, task: str, plan: Plan) -> Outcome:
    """Answers with one reply to the bare prompt."""
    try:
        return _answered(run, task, _sample(run, task, 1), "One pass.")
    except (ModelError, CapReachedError) as error:
        return _unanswered(task, run.scrub(str(error)))


def solo_with_tools(run: Run, task: str, plan: Plan) -> Outcome:
    """Answers with one seat that may run code and fetch pages. No judge checks it."""
    group = SeatGroup(run, Brief("bare", task, SOLO, sources=plan.sources))
    group.add_seats([Lens(SOLO, tools=("run", "fetch"))])
    [seat] = group.seats
    completed = any(attempt.completion for attempt in run.history.attempts.values())
    if not completed:
        return _unanswered(task, seat.problem)
    outcome = _answered(run, task, seat.voice.reply.text if seat.voice else "", "One seat.")
    return Outcome(replace(outcome.ruling, seats=seat_reports(run, [group])))


def vote(run: Run, task: str, plan: Plan) -> Outcome:
    """Draws as many replies as the token cap allows, and returns the one most like the rest."""
    first = solo(run, task, plan).ruling
    if first.answer is None:
        return Outcome(first)
    each = run.history.latest[SOLO, _step(1)].tokens
    count = min(_MOST_SAMPLES, run.budget.caps.tokens // max(each, 1))

    def draw(number: int) -> str:
        with contextlib.suppress(ModelError, CapReachedError):
            return _sample(run, task, number)
        return ""

    drawn = in_parallel(draw, range(2, count + 1), limit=None)
    samples = [text for text in (first.answer, *drawn) if text]
    voices = [Voice(SOLO, parse_reply(text)) for text in samples]
    features = _last_number if read_task(task, voices=voices).kind == "value" else _words
    winner = _most_central(samples, features)
    return _answered(run, task, winner, f"A vote of {len(samples)} samples.")


def gates(run: Run, task: str, plan: Plan) -> Outcome:
    """Answers with what the gates find in the text that the task quotes. It calls no model."""
    evidence = check_quoted(task, run, "task")
    ruling = _ruling(task, "\n".join(finding.claim for finding in evidence.findings), "Gates only.")
    return Outcome(replace(ruling, findings=evidence.findings, checks=evidence.checks))


def _step(number: int) -> str:
    return f"sample {number}"


def _sample(run: Run, task: str, number: int) -> str:
    run.tell(SOLO, "thinking")
    completion = run.call(SOLO, _step(number), Prompt("", (Message("user", task),)))
    return parse_reply(completion.text).text


def _last_number(text: str) -> frozenset[str]:
    return frozenset(written(figure.value, 2) for figure in figures_in(text)[-1:])


def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text.lower()))


def _most_central(samples: Sequence[str], features_of: Callable[[str], frozenset[str]]) -> str:
    """Returns the sample whose features overlap most with all samples', by Jaccard similarity."""
    features = {text: features_of(text) for text in samples}

    def agreement(text: str) -> float:
        mine = features[text]
        return sum(len(mine & features[o]) / max(len(mine | features[o]), 1) for o in samples)

    return max(samples, key=agreement, default="")


def _ruling(task: str, answer: str | None, reason: str) -> Ruling:
    exit_code = 3 if answer is None else 1
    return Ruling("", "ask", "unverified", exit_code, reason, answer, kind="text", task=task)


def _answered(run: Run, task: str, answer: str, how: str) -> Outcome:
    completions = (attempt.completion for attempt in run.history.attempts.values())
    version = next((completion.version for completion in completions if completion), "")
    seat = SeatReport(SOLO, run.info(SOLO).name, version=version)
    return Outcome(replace(_ruling(task, answer, f"{how} Nothing was checked."), seats=(seat,)))


def _unanswered(task: str, problem: str) -> Outcome:
    return Outcome(replace(_ruling(task, None, problem), seats=(SeatReport(SOLO, "", problem),)))
