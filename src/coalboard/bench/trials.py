"""One trial of the grid: an arm on a task, as one journaled run."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Literal

from coalboard.api.invocation import Arm, Invocation
from coalboard.api.resources import RunResources
from coalboard.api.session import RunSession, open_run
from coalboard.api.store import Store
from coalboard.bench.problem import AuditTarget
from coalboard.bench.resources import today
from coalboard.bench.scorers.bugs import ArmReview, Claim
from coalboard.budget import Caps
from coalboard.config import Settings
from coalboard.domain.replies import Code
from coalboard.domain.rulings import Pending, Ruling, Usage
from coalboard.journal import RunHistory, read_history
from coalboard.replies import parse_reply
from coalboard.report import as_markdown

State = Literal["done", "pending", "capped", "truncated", "dead"]
"""`capped`: a cap stopped the run. `dead`: the model failed, or the worker was lost.
`truncated`: a cap cut a reply short. The journal keeps that reply, so the trial starts over."""


@dataclass(frozen=True)
class BenchTrial:
    """What a worker needs to run one arm on one task. It holds neither scorer nor gold."""

    run_id: str
    arm: Arm
    prompt: str
    settings: Settings
    sources: tuple[str, ...] = ()
    allowance: int | None = None
    """Tokens that the arm is meant to use up. By default, the cap on a trial applies."""
    target: AuditTarget | None = None

    @property
    def invocation(self) -> Invocation:
        if self.target and self.arm in ("board", "gates"):
            paths, gates_only = (self.target.path,), self.arm == "gates"
            return Invocation("audit", paths=paths, diff=self.target.diff, gates_only=gates_only)
        return Invocation("ask", self.prompt, sources=self.sources, arm=self.arm)


@dataclass(frozen=True)
class TrialResult:
    """How a trial ended, before it is scored. It is stored, so a new field needs a default."""

    state: State
    why: str = ""
    """Why there is nothing to score."""
    text: str = ""
    status: str = ""
    usage: Usage = field(default_factory=Usage)
    date: str = ""
    models: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    pending: tuple[Pending, ...] = ()
    run_id: str = ""


def digest(*parts: object) -> str:
    """Returns a SHA-256 of the parts' `repr`, in hex."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def run_trial(trial: BenchTrial, resources: RunResources) -> TrialResult:
    """Starts the trial's run, or resumes it under the caps that the trial now has."""
    folder = open_run(trial.invocation, trial.settings, trial.run_id)
    caps = trial.settings.model_dump(include={"max_tokens", "max_cost", "max_time"})
    ruling = RunSession(folder, trial.settings, overrides=caps, resources=resources).proceed()
    state, why = _state(trial, ruling)
    outcome = TrialResult(state, why, usage=ruling.usage, date=str(today()), run_id=trial.run_id)
    if state != "done":
        return replace(outcome, pending=ruling.pending)
    served = (
        seat.model if seat.model.endswith(seat.version) else f"{seat.model} ({seat.version})"
        for seat in ruling.seats
        if seat.model
    )
    return replace(
        outcome,
        text=_text(trial, ruling),
        status=ruling.status,
        models=tuple(dict.fromkeys(served)),
        warnings=ruling.warnings,
    )


def _text(trial: BenchTrial, ruling: Ruling) -> str:
    """Returns the scorer's input: a review as JSON, the board's report, or the bare answer."""
    if ruling.command == "audit":
        return _review_of_audit(ruling).model_dump_json()
    if trial.target:
        return _review_of_reply(ruling.answer or "").model_dump_json()
    return as_markdown(ruling) if trial.arm == "board" else ruling.answer or ""


def _review_of_audit(ruling: Ruling) -> ArmReview:
    claims = (
        Claim(
            path=finding.path,
            line=finding.line,
            tests=tuple(
                Code(check.language, check.code, check.path)
                for check in finding.evidence
                if check.kind == "reproduction" and check.code
            ),
            verified=finding.status == "verified",
            introduced=bool(finding.introduced),
        )
        for finding in ruling.findings
        if finding.status != "refuted"
    )
    return ArmReview(claims=tuple(claims), exit_code=ruling.exit_code)


def _review_of_reply(text: str) -> ArmReview:
    claims = (
        Claim(
            path=each.path,
            line=each.line or 0,
            quote=each.quote,
            tests=(each.reproduction,) if each.reproduction else (),
        )
        for each in parse_reply(text).findings
    )
    return ArmReview(claims=tuple(claims))


def _state(trial: BenchTrial, ruling: Ruling) -> tuple[State, str]:
    """Returns the trial's state and its cause. It is done once the model has replied, if badly."""
    if ruling.pending:
        return "pending", "It waits for the host's replies."
    history = read_history(Store.of(trial.settings).runs / trial.run_id)
    if trial.allowance is None and _was_truncated(history, trial.settings.caps):
        return "truncated", "A cap cut a reply short."
    caps = ["--max-cost", "--max-time"]
    if trial.allowance is None or ruling.answer is None:
        caps.append("--max-tokens")
    for gap in ruling.not_checked:
        if any(f"Raise {flag}" in gap for flag in caps):
            return "capped", "A cap stopped it."
    if trial.arm == "gates" or ruling.answer is not None:
        return "done", ""
    steps = history.latest.values()
    needed_no_call = not steps and ruling.command == "audit" and ruling.exit_code != 3
    if needed_no_call or (steps and all(step.completion for step in steps)):
        return "done", ""
    problems = [step.settled.problem for step in steps if step.settled and step.settled.problem]
    problems += [seat.problem for seat in ruling.seats if seat.problem]
    return "dead", next(iter(problems), ruling.reason)


def _was_truncated(history: RunHistory, caps: Caps) -> bool:
    """True if a reply met a length limit below the model's own, as the run neared a cap."""
    models = history.configured.models if history.configured else {}
    return any(
        step.completion.stop == "length"
        and (step.completion.output_tokens or 0) < models[step.intent.seat].max_output
        and (
            history.usage.tokens + step.intent.tokens > caps.tokens
            or history.cost + step.intent.cost > caps.cost
        )
        for step in history.latest.values()
        if step.completion
    )
