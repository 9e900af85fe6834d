"""For Inspect: `inspect eval coalboard/traps --solver coalboard/board`."""

import secrets
from collections.abc import Mapping
from datetime import date
from pathlib import Path

from anyio import to_thread
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, get_model
from inspect_ai.scorer import CORRECT, INCORRECT, Score, Scorer, Target, accuracy, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, generate, solver

from coalboard.api.resources import RunResources
from coalboard.bench import problem, scorers, suites
from coalboard.bench.resources import open_resources
from coalboard.bench.trials import BenchTrial, TrialResult, run_trial
from coalboard.config import Settings, load_settings
from coalboard.errors import InputError

_OUR_BACKENDS = ("anthropic", "openai", "google", "ollama")


@task
def traps(schedule: str | None = None, as_of: str | date | None = None) -> Task:
    """The five traps."""
    return _task("traps", 0, schedule, as_of)


@task
def variants(seed: int = 0) -> Task:
    """Generated variants of the five."""
    return _task("variants", seed)


@task
def ungated(seed: int = 0) -> Task:
    """Generated tasks from families that no gate matches."""
    return _task("ungated", seed)


@task
def suite(path: str) -> Task:
    """Your own tasks: a folder, JSON Lines or CSV."""
    return _task(str(Path(path).resolve()), 0)


def _task(
    name: str, seed: int, schedule: str | None = None, as_of: str | date | None = None
) -> Task:
    """Builds an Inspect task. Its samples have no target, so no solver can see a gold."""
    samples = [
        Sample(each.prompt, id=each.id, metadata={"sha256": each.sha256, "sources": each.sources})
        for each in suites.select([name], (), seed)
    ]
    return Task(samples, solver=generate(), scorer=checked(name, seed, schedule, str(as_of or "")))


@scorer(metrics=[accuracy(), stderr()])
def checked(
    tasks: str = "traps", seed: int = 0, schedule: str | None = None, as_of: str = ""
) -> Scorer:
    """Runs the check of the sample's task. What it cannot score is in no metric."""
    problems = {each.id: each for each in suites.select([tasks], (), seed)}
    day = date.fromisoformat(str(as_of)[:10]) if as_of else None

    def check(identifier: str, text: str) -> problem.Score:
        with open_resources(load_settings(), schedule, day) as resources:
            return scorers.score(problems[identifier], text, resources)

    async def score(state: TaskState, target: Target) -> Score:
        if why := state.metadata.get("not_run"):
            return Score.unscored(explanation=why)
        result = await to_thread.run_sync(check, str(state.sample_id), state.output.completion)
        if result.passed is None:
            return Score.unscored(explanation=result.reason)
        value = CORRECT if result.passed else INCORRECT
        return Score(value=value, explanation=result.reason, metadata={"strict": result.strict})

    return score


@solver
def board(
    model: str | None = None,
    base_url: str | None = None,
    rigor: str = "high",
    max_tokens: int | None = None,
    max_cost: float | None = None,
    yes: bool = False,
) -> Solver:
    """The board, on `model` or else on Inspect's. The caps hold for each sample."""
    options = {"rigor": rigor, "max_tokens": max_tokens, "max_cost": max_cost, "yes": yes}

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        settings = _settings(model, base_url, options)
        sources = tuple(state.metadata.get("sources", ()))
        run_id = f"inspect-{secrets.token_hex(6)}"
        trial = BenchTrial(run_id, "board", state.input_text, settings, sources)
        outcome = await to_thread.run_sync(_run_alone, trial)
        state.output = ModelOutput.from_content(settings.main_model, outcome.text)
        state.messages.append(state.output.message)
        state.metadata |= {
            "run": run_id,
            "status": outcome.status,
            "tokens": outcome.usage.tokens,
            "cost": outcome.usage.cost,
            "not_run": outcome.why,
        }
        return state

    return solve


def _settings(model: str | None, base_url: str | None, options: Mapping[str, object]) -> Settings:
    if model is None:
        theirs = get_model()
        provider, _, name = str(theirs).partition("/")
        if provider not in _OUR_BACKENDS:
            raise InputError(f"The board cannot call {theirs}.", "Name a model with -S model=SPEC.")
        model, base_url = f"{provider}:{name}", base_url or theirs.api.base_url
    return load_settings(None, model=model, base_url=base_url, **options)


def _run_alone(trial: BenchTrial) -> TrialResult:
    with RunResources(trial.settings) as resources:
        return run_trial(trial, resources)
