"""The part of a grid that runs on a Dask worker."""

from typing import Any

import distributed
from distributed import Worker, WorkerPlugin, get_worker

from coalboard.api.resources import RunResources
from coalboard.bench.trials import BenchTrial, TrialResult, run_trial
from coalboard.config import Settings

untyped: Any = distributed  # Much of Dask's client has no annotations.


class ResourcesPlugin(WorkerPlugin):
    """Keeps a worker's models and sandbox open for the length of one grid."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def setup(self, worker: Worker) -> None:
        self.resources = RunResources(self._settings)

    def teardown(self, worker: Worker) -> None:
        self.resources.__exit__()


def run_trial_once(trial: BenchTrial, plugin_name: str, attempt_id: str) -> TrialResult | None:
    """Runs the trial, or returns None if this attempt was started before.

    Dask runs a dead worker's task again by itself, which would spend its tokens twice.
    """
    started = untyped.Event(f"{plugin_name}-{attempt_id}")
    if started.is_set():
        return None
    started.set()
    plugin = get_worker().plugins[plugin_name]
    assert isinstance(plugin, ResourcesPlugin)
    return run_trial(trial, plugin.resources)
