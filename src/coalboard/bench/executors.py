"""Where trials run: in this process, or on a Dask cluster."""

import secrets
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

from coalboard.api.resources import RunResources
from coalboard.bench.trials import BenchTrial, TrialResult, run_trial
from coalboard.config import Settings
from coalboard.errors import InputError

_CONNECT_SECONDS = 20


@dataclass(frozen=True)
class TrialExecutor:
    submit: Callable[[BenchTrial], Future[TrialResult | None]]
    """None stands for an attempt that was lost with its worker."""
    slots: int
    """How many trials can run at once."""
    remote: bool = False


@contextmanager
def local_executor(resources: RunResources, jobs: int) -> Iterator[TrialExecutor]:
    """Runs trials in threads. One job runs on the main thread instead, where Ctrl-C reaches it."""

    def submit(trial: BenchTrial) -> Future[TrialResult | None]:
        if jobs > 1:
            return pool.submit(run_trial, trial, resources)
        future: Future[TrialResult | None] = Future()
        future.set_result(run_trial(trial, resources))
        return future

    pool = ThreadPoolExecutor(jobs)
    try:
        yield TrialExecutor(submit, jobs)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def dask_executor(address: str, settings: Settings) -> Iterator[TrialExecutor]:
    """Connects to the scheduler at `address`. It starts no cluster and opens no port."""
    try:
        from coalboard.bench.dask_worker import ResourcesPlugin, run_trial_once, untyped
    except ImportError:
        cause = "--scheduler needs Dask, which is not installed."
        raise InputError(cause, "Install the extra: pip install 'coalboard[dask]'.") from None
    if address.startswith("inproc"):
        raise InputError("A scheduler in another process has no inproc address.", "Use tcp://.")
    try:
        client = untyped.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        cause = f"No Dask worker could be reached through {address}: {error}."
        raise InputError(
            cause, "Start the scheduler and a worker, and check the address."
        ) from None
    plugin_name = f"coalboard-{secrets.token_hex(8)}"
    with client:
        client.register_plugin(ResourcesPlugin(settings), name=plugin_name)
        executor = client.get_executor(pure=False)
        try:
            yield TrialExecutor(
                lambda trial: executor.submit(
                    run_trial_once, trial, plugin_name, secrets.token_hex(16)
                ),
                max(1, sum(client.nthreads().values())),
                remote=True,
            )
        finally:
            client.unregister_worker_plugin(plugin_name)
