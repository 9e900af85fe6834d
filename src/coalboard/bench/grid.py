"""Runs every arm on every task, scores the answers, and gathers them into one result."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import get_args

from coalboard.api.invocation import Arm
from coalboard.api.store import Store
from coalboard.bench.dispatch import Dispatcher, GridOptions, open_dispatcher
from coalboard.bench.grader import grade, grader_trial
from coalboard.bench.problem import Problem, Score, ScorerResources
from coalboard.bench.prompt_files import PromptFolder
from coalboard.bench.resources import today
from coalboard.bench.results import RESULT_FORMAT, BenchResult, ScoredTrial, TaskRecord
from coalboard.bench.scorers import score
from coalboard.bench.summary import total_usage
from coalboard.bench.trials import BenchTrial, TrialResult, digest
from coalboard.config import Settings
from coalboard.domain.rulings import Rigor
from coalboard.errors import InputError

MOST_TRIALS = 100_000
_ARMS: tuple[Arm, ...] = get_args(Arm)
# The settings that can change an answer. They are hashed into each trial's run id.
_HASHED_SETTINGS = {"model", "seats", "base_url", "context", "rigor", "offline", "allow_domains"}
_NO_PROJECT_SETTINGS: Mapping[str, object] = {
    name: Settings.model_fields[name].default
    for name in ("python", "test", "gates", "exclude", "baseline", "fail_on", "notes")
}
_HOST_MODE_NOTE = "These are a hosted model's replies, handed in through host mode."
_BOARD_NOT_DONE = TrialResult("capped", "The board's run, whose tokens it gets, has not finished.")


@dataclass(frozen=True)
class Grid:
    """What to run: each arm answers each problem `runs` times."""

    problems: Sequence[Problem]
    arms: Sequence[Arm]
    runs: int
    seed: int
    platform: str
    grader: str = ""
    rigor: Rigor | None = None
    """By default the board answers at `high`, and audits at `standard` as `audit` does."""
    prompt_folder: Path | None = None
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class GridRun:
    """A grid's result so far, and what is still missing from it."""

    result: BenchResult
    outcomes: Mapping[str, TrialResult]
    """The result of each trial by its run id, including the grader's trials."""

    @property
    def pending(self) -> list[dict[str, str]]:
        return [
            {"run": outcome.run_id, **request.as_data()}
            for outcome in self.outcomes.values()
            for request in outcome.pending
        ]

    @property
    def why_not_done(self) -> list[str]:
        return list(dict.fromkeys(each.why for each in self.outcomes.values() if each.why))

    @property
    def status(self) -> str:
        return "pending" if self.pending else "incomplete" if self.why_not_done else "done"


def platform_of(settings: Settings) -> str:
    """Returns the names of the models that answer, without the folders of any weights."""
    specs = dict.fromkeys((settings.main_model, *settings.seats.values()))
    return " + ".join(re.sub(r"^local:[/~.].*/(?=.)", "local:", spec) for spec in specs)


def arms_named(names: Sequence[str]) -> list[Arm]:
    """Returns the named arms. `vote` adds `board`, since it gets the board's tokens."""
    asked = [name.lower() for name in names]
    if unknown := set(asked) - {*_ARMS, "all"}:
        raise InputError(f"There is no arm {min(unknown)!r}.", f"Choose from {', '.join(_ARMS)}.")
    if "vote" in asked:
        asked.append("board")
    chosen = (arm for arm in _ARMS if arm in asked or "all" in asked)
    return sorted(chosen, key=lambda arm: arm != "solo")


def run_grid(
    grid: Grid, settings: Settings, resources: ScorerResources, options: GridOptions
) -> GridRun:
    """Runs the trials that are not done yet, and scores them all."""
    if len(grid.problems) * len(grid.arms) * grid.runs > MOST_TRIALS:
        raise InputError(
            f"The grid has over {MOST_TRIALS:,} trials.", "Use --limit, or fewer runs."
        )
    has_reviews = any(problem.target for problem in grid.problems)
    if has_reviews and grid.grader:
        raise InputError("Real bugs are scored by running tests, not graded.", "Drop --grader.")
    # PromptFolder writes the files for the whole grid, so each run must hand it the prompt's text.
    settings = settings.model_copy(update={"by_file": False})
    problems = {problem.id: problem for problem in grid.problems}
    plan = {
        (task, arm, run): _trial(grid, problem, arm, run, settings)
        for run in range(1, grid.runs + 1)
        for task, problem in problems.items()
        for arm in grid.arms
    }
    grader_trials = [
        grader_trial(problems[task], trial.run_id, grid.grader, settings)
        for (task, _, _), trial in plan.items()
        if grid.grader
    ]
    trials = [*plan.values(), *grader_trials]
    prompts = grid.prompt_folder and PromptFolder(grid.prompt_folder, trials)
    with open_dispatcher(trials, settings, options) as dispatcher:
        if prompts:
            prompts.take_replies(dispatcher.spending)
        outcomes = _run_arms(plan, dispatcher)
        waiting = any(outcome.pending for outcome in outcomes.values())
        entries = [
            _scored(problems[task], run, trial, outcomes[trial.run_id], resources, waiting)
            for (task, _, run), trial in plan.items()
        ]
        answered = list(outcomes.values())
        if grader_trials:
            pairs = zip(entries, grader_trials, strict=True)
            answers = [(problems[entry.task], entry, trial) for entry, trial in pairs]
            entries, grades = grade(answers, resources, dispatcher)
            outcomes |= grades
        charged = dispatcher.spending.charged
    if prompts:
        outcomes = {key: prompts.write_prompts(key, each) for key, each in outcomes.items()}
    notes = [_HOST_MODE_NOTE] if settings.main_model.startswith("host") else []
    notes += [warning for each in answered for warning in each.warnings]
    models = dict.fromkeys(model for each in answered for model in each.models)
    usage = total_usage([outcome.usage for outcome in outcomes.values()])
    result = BenchResult(
        platform=grid.platform,
        date=max(outcome.date for outcome in answered) or str(today()),
        coalboard=version("coalboard"),
        tasks=tuple(map(TaskRecord.of, grid.problems)),
        cells=tuple(entries),
        as_of=str(resources.as_of),
        sandbox=resources.sandbox.name,
        models=tuple(models) or (platform_of(settings),),
        seed=grid.seed,
        rigor=", ".join(dict.fromkeys(trial.settings.rigor for trial in plan.values())),
        grader=grid.grader,
        usage=replace(usage, tokens=charged.tokens, cost=float(charged.cost)),
        notes=tuple(dict.fromkeys((*notes, *grid.notes))),
        format=RESULT_FORMAT if has_reviews else 1,
    )
    return GridRun(result, outcomes)


def _trial(grid: Grid, problem: Problem, arm: Arm, run: int, settings: Settings) -> BenchTrial:
    """Plans one trial. Its run id is always the same, which is how a grid resumes."""
    seed = int(digest(grid.seed, problem.id, arm, run)[:7], 16)
    rigor = grid.rigor or ("standard" if problem.target else "high")
    settings = settings.model_copy(update={"seed": seed, "rigor": rigor})
    shape = settings.model_dump(include=_HASHED_SETTINGS)
    mark = digest(seed, grid.platform, problem.prompt, problem.sources, shape, version("coalboard"))
    name = re.sub("[^A-Za-z0-9-]+", "-", problem.id)[:40]
    if problem.target:
        name = "review"  # A case's id would give its answer away.
        place = {"root": problem.target.root, "state_dir": Store.of(settings).folder.absolute()}
        settings = settings.model_copy(update={**_NO_PROJECT_SETTINGS, **place})
    run_id = f"bench-{name}-{arm}-{run}-{mark[:10]}"
    return BenchTrial(run_id, arm, problem.prompt, settings, problem.sources, target=problem.target)


def _run_arms(
    plan: Mapping[tuple[str, Arm, int], BenchTrial], dispatcher: Dispatcher
) -> dict[str, TrialResult]:
    """Runs each `vote` after the other arms, since it gets as many tokens as the board spent."""
    outcomes = dispatcher.run([trial for trial in plan.values() if trial.arm != "vote"])
    votes = []
    for (task, arm, run), trial in plan.items():
        if arm == "vote":
            board = outcomes[plan[task, "board", run].run_id]
            outcomes[trial.run_id] = _BOARD_NOT_DONE
            if board.state == "done":
                votes.append(replace(trial, allowance=board.usage.tokens))
    return outcomes | dispatcher.run(votes)


def _scored(
    problem: Problem,
    run: int,
    trial: BenchTrial,
    outcome: TrialResult,
    resources: ScorerResources,
    waiting: bool,
) -> ScoredTrial:
    scored = Score.withheld(outcome.why or "It is scored once no reply is awaited.")
    # Scoring a review runs its tests, which is too slow to repeat after each round of replies.
    if outcome.state == "done" and not (waiting and problem.target):
        scored = score(problem, outcome.text, resources)
    return ScoredTrial(
        task=problem.id,
        arm=trial.arm,
        run=run,
        passed=scored.passed,
        strict=scored.strict,
        reason=scored.reason,
        status=outcome.status,
        text="" if problem.target else outcome.text,  # A review quotes the package.
        usage=outcome.usage,
        run_id=outcome.run_id or trial.run_id,
        seed=trial.settings.seed,
        review=scored.review,
    )
