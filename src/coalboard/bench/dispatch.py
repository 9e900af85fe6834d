"""Runs trials under one overall cap, once the user has agreed to the cost."""

import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from decimal import Decimal

from coalboard.api.consent import obtain_consent
from coalboard.api.resources import RunResources
from coalboard.api.store import Store
from coalboard.bench.executors import TrialExecutor, dask_executor, local_executor
from coalboard.bench.spending import SpendingLog
from coalboard.bench.trials import BenchTrial, TrialResult
from coalboard.budget import Spend
from coalboard.config import Settings
from coalboard.domain.models import ModelInfo
from coalboard.domain.progress import RunObserver
from coalboard.domain.rulings import Usage
from coalboard.errors import InputError
from coalboard.text import counted

TRIAL_TOKENS = 200_000
_MOST_ATTEMPTS = 3
_GRACE_SECONDS = 60
_MOST_DEAD_IN_A_ROW = 3
_LONGEST_GRID_SECONDS = 1e6
_OUT_OF_BUDGET = TrialResult("capped", "The grid's cap was reached before it ran.")


@dataclass(frozen=True)
class GridOptions:
    """How a grid is run. None of it changes what a trial is."""

    cell_tokens: int = TRIAL_TOKENS
    jobs: int = 1
    scheduler: str | None = None
    unset_caps: frozenset[str] = frozenset()
    """The caps that the user left at their defaults. They do not apply to free models."""
    observer: RunObserver = field(default_factory=RunObserver)


@contextmanager
def open_dispatcher(
    trials: Sequence[BenchTrial], settings: Settings, options: GridOptions
) -> Iterator["Dispatcher"]:
    """Asks consent for all the trials that may run, and yields their dispatcher."""
    spending = SpendingLog(Store.of(settings), (trial.run_id for trial in trials))
    due = [trial for trial in trials if not spending.finished(trial.run_id)]
    with ExitStack() as stack:
        resources = stack.enter_context(RunResources(settings, options.observer.notify))
        models = {
            spec: resources.model(spec).info
            for trial in due
            for spec in trial.invocation.model_specs(trial.settings).values()
        }
        if not any(model.paid for model in models.values()):
            lifted = {
                "max_tokens": options.cell_tokens * len(trials),
                "max_time": _LONGEST_GRID_SECONDS,
            }
            settings = settings.model_copy(update={cap: lifted[cap] for cap in options.unset_caps})
        rate = _highest_rate(list(models.values()))
        options.observer.notify(
            f"{counted(len(due), 'trial')} to run, {len(trials) - len(due):,} done."
        )
        obtain_consent(models, settings, options.observer)
        executor = stack.enter_context(
            dask_executor(options.scheduler, settings)
            if options.scheduler and due
            else local_executor(resources, options.jobs)
        )
        yield Dispatcher(spending, executor, settings, options, rate)


def _highest_rate(models: Sequence[ModelInfo]) -> Decimal:
    """Returns the highest price among the models, in dollars for each token."""
    rates = [max(m.price.of(1, 0), m.price.of(0, 1)) for m in models if m.price]
    if any(rates) and len(rates) < len(models):
        raise InputError(
            "Only some of the models have a known price, so one cost cap cannot hold them all.",
            "Give --price IN,OUT in dollars per million tokens.",
        )
    return max(rates, default=Decimal(0))


class Dispatcher:
    """Gives each trial a share of the grid's cap, starts it, and records what it spent."""

    def __init__(
        self,
        spending: SpendingLog,
        executor: TrialExecutor,
        settings: Settings,
        options: GridOptions,
        rate: Decimal,
    ) -> None:
        self.spending = spending
        self._executor = executor
        self._options = options
        self._rate = rate
        self._cap = Spend(settings.caps.tokens, settings.caps.cost)
        self._deadline = time.monotonic() + settings.caps.seconds
        self._attempts: Counter[str] = Counter()
        self._dead_in_a_row = 0
        self._halt: TrialResult | None = None
        """Once set, the result of every later trial that would call a model."""

    def run(self, trials: Sequence[BenchTrial]) -> dict[str, TrialResult]:
        """Runs the trials that are not done yet, and returns every trial's result by run id."""
        by_id = {trial.run_id: trial for trial in trials}
        outcomes = {run_id: done for run_id in by_id if (done := self.spending.finished(run_id))}
        queue = deque(trial for trial in by_id.values() if trial.run_id not in outcomes)
        running: dict[Future[TrialResult | None], tuple[BenchTrial, bool]] = {}
        while queue or running:
            while queue and len(running) < self._executor.slots:
                wanted, granted = self._share(queue[0])
                if granted != wanted and running:
                    break  # The trials under way will hand back most of what they hold.
                trial = queue.popleft()
                if refusal := self._refusal(trial, wanted, granted):
                    last = self.spending.last(trial.run_id)
                    outcomes[trial.run_id] = replace(refusal, usage=last.usage if last else Usage())
                else:
                    running[self._start(trial, granted)] = trial, granted != wanted
            timeout = max(0, self._deadline - time.monotonic()) + _GRACE_SECONDS
            # With nothing done by then, the workers are gone and their trials are lost.
            for future in wait(running, timeout, FIRST_COMPLETED).done or list(running):
                trial, was_reduced = running.pop(future)
                outcome = future.result() if future.done() else None
                if outcome is None:
                    future.cancel()
                    queue.appendleft(trial)
                else:
                    self._settle(trial, outcome, was_reduced)
                    outcomes[trial.run_id] = outcome
        return outcomes

    def _share(self, trial: BenchTrial) -> tuple[Spend, Spend]:
        """Returns the budget that the trial should get, and the part of it that the cap allows."""
        # In parallel no trial holds the whole cap, so that losing a worker does not end the grid.
        is_parallel = self._executor.remote or self._executor.slots > 1
        shares = self._executor.slots + 1 if is_parallel else 1
        usual = min(self._options.cell_tokens, max(1, self._cap.tokens // shares))
        tokens = 0 if trial.arm == "gates" else trial.allowance or usual
        wanted = Spend(tokens, min(self._rate * tokens, self._cap.cost / shares))
        reusable = self.spending.reusable(trial.run_id, remote=self._executor.remote)
        left = self._cap - self.spending.charged + reusable
        cost = max(Decimal(0), min(wanted.cost, left.cost))
        return wanted, Spend(max(0, min(wanted.tokens, left.tokens)), cost)

    def _refusal(self, trial: BenchTrial, wanted: Spend, granted: Spend) -> TrialResult | None:
        """Returns a result that says why the trial cannot start, or None if it can."""
        if self._attempts[trial.run_id] >= _MOST_ATTEMPTS:
            return TrialResult("dead", f"It was lost with its worker {_MOST_ATTEMPTS} times.")
        if time.monotonic() >= self._deadline:
            return TrialResult("capped", "The grid's time cap was reached before it ran.")
        if trial.arm == "gates":
            return None
        if not granted.tokens or (trial.allowance and granted.tokens < wanted.tokens):
            return _OUT_OF_BUDGET
        return self._halt

    def _start(self, trial: BenchTrial, granted: Spend) -> Future[TrialResult | None]:
        last = self.spending.last(trial.run_id)
        seconds = self._deadline - time.monotonic() + (last.usage.seconds if last else 0)
        caps = {
            "max_tokens": max(1, granted.tokens),
            "max_cost": granted.cost if self._rate else None,
            "max_time": min(max(seconds, 0.001), _LONGEST_GRID_SECONDS),
            "yes": True,
        }
        self._attempts[trial.run_id] += 1
        self.spending.reserve(trial.run_id, granted, remote=self._executor.remote)
        run_id = self.spending.current_run(trial.run_id)
        settings = trial.settings.model_copy(update=caps)
        return self._executor.submit(replace(trial, run_id=run_id, settings=settings))

    def _settle(self, trial: BenchTrial, outcome: TrialResult, was_reduced: bool) -> None:
        self.spending.settle(trial.run_id, outcome)
        self._options.observer.notify(
            f"{trial.run_id}: {outcome.state}, {counted(outcome.usage.tokens, 'token')}"
        )
        if trial.arm != "gates":
            self._dead_in_a_row = self._dead_in_a_row + 1 if outcome.state == "dead" else 0
        if self._dead_in_a_row >= _MOST_DEAD_IN_A_ROW:
            self._halt = TrialResult(
                "dead", f"It was not run, as the model kept failing. {outcome.why}"
            )
        elif outcome.state in ("capped", "truncated") and was_reduced:
            self._halt = _OUT_OF_BUDGET
