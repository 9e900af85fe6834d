"""A pool of warm workers for one kind of sandbox. It runs one job a core, and queues the rest."""

import contextlib
import functools
import os
import threading
from collections.abc import Iterator

from coalboard.domain.execution import Execution, Job
from coalboard.errors import InputError
from coalboard.sandbox import jobs
from coalboard.sandbox.builds import BuildCaches
from coalboard.sandbox.handle import WorkerHandle, WorkerLostError
from coalboard.sandbox.kinds import SandboxKind
from coalboard.sandbox.preload import COMMON, preload_for, write_bytecode
from coalboard.sandbox.readable import ReadablePaths, readable_paths
from coalboard.sandbox.toolchains import InstalledTools, find_node, find_toolchains

_IDLE_WORKERS_PER_CORE = 4

_WorkerKey = tuple[ReadablePaths, tuple[str, ...]]
"""What a worker can read, and what it has loaded."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class WorkerPool:
    """A Sandbox that assumes that its kind works here. `FallbackSandbox` tests that first."""

    def __init__(self, kind: SandboxKind) -> None:
        self._kind = kind
        self._node = find_node()
        self._cores = usable_cores()
        self._slots = threading.Semaphore(self._cores)
        self._lock = threading.Lock()
        self._idle: list[tuple[_WorkerKey, WorkerHandle]] = []  # The longest unused comes first.
        self._busy: set[WorkerHandle] = set()
        self._closed = False
        self._builds = BuildCaches()
        self._installed = functools.cache(lambda: InstalledTools(self._node, find_toolchains()))
        # The last argument is the tree's inodes, so that a replaced folder misses the cache.
        self._cached_readable = functools.lru_cache(maxsize=32)(
            lambda tree, tools, more, _: readable_paths(tree, tools.node, [*tools.readable, *more])
        )

    @property
    def name(self) -> str:
        return self._kind.name

    def warm(self) -> None:
        with contextlib.suppress(OSError, WorkerLostError), contextlib.ExitStack() as held:
            for _ in range(self._cores):
                held.enter_context(self._worker((self._readable(Job("python", "")), COMMON)))

    def execute(self, job: Job) -> Execution:
        try:
            jobs.check(job, self._node)
            key = self._readable(job), preload_for(job)
            with self._slots:
                return self._run(job, key)
        except InputError as error:
            return Execution("unavailable", stderr=str(error))
        except (OSError, WorkerLostError) as error:
            return Execution("unavailable", stderr=f"The {self.name} sandbox failed: {error}.")

    def close(self) -> None:
        with self._lock:
            self._closed = True
            idle, self._idle = [worker for _, worker in self._idle], []
            for worker in (*self._busy, *idle):
                worker.hang_up()
        for worker in idle:
            worker.close()
        self._builds.close()

    def _tools(self, job: Job) -> InstalledTools:
        """Returns the job's programs. A job with no project gets no toolchain, to start sooner."""
        return (
            self._installed() if job.tree or job.language == "shell" else InstalledTools(self._node)
        )

    def _readable(self, job: Job) -> ReadablePaths:
        tree = job.tree
        named = (tree.root, tree.python, tree.node_modules, *tree.package_folders) if tree else ()
        inodes = tuple(path.stat().st_ino for path in named if path and path.exists())
        builds = (self._builds.root(),) if job.warm_up else ()
        return self._cached_readable(tree, self._tools(job), builds, inodes)

    def _run(self, job: Job, key: _WorkerKey) -> Execution:
        """Runs the job, and again if its worker is lost. That is safe, as a job leaves no trace."""
        with contextlib.suppress(WorkerLostError), self._worker(key) as worker:
            return self._run_on(worker, job)
        with self._worker(key, fresh=True) as worker:
            return self._run_on(worker, job)

    def _run_on(self, worker: WorkerHandle, job: Job) -> Execution:
        tools = self._tools(job)
        cache = self._builds.cache_for(job, worker, tools) if job.warm_up else None
        return worker.run(job, tools, cache)

    @contextlib.contextmanager
    def _worker(self, key: _WorkerKey, *, fresh: bool = False) -> Iterator[WorkerHandle]:
        worker = (None if fresh else self._take(key)) or self._start(key)
        try:
            with self._lock:
                self._busy.add(worker)
                if self._closed:
                    worker.hang_up()
            yield worker
        finally:
            self._give_back(key, worker)

    def _take(self, key: _WorkerKey) -> WorkerHandle | None:
        with self._lock:
            for index in reversed(range(len(self._idle))):
                if self._idle[index][0] == key:
                    return self._idle.pop(index)[1]
        return None

    def _start(self, key: _WorkerKey) -> WorkerHandle:
        if self._closed:
            raise WorkerLostError("it has been closed")
        readable, preload = key
        write_bytecode(preload)
        return WorkerHandle(self._kind, readable, preload)

    def _give_back(self, key: _WorkerKey, worker: WorkerHandle) -> None:
        with self._lock:
            self._busy.discard(worker)
            if worker.reusable and not self._closed:
                self._idle.append((key, worker))
                if len(self._idle) <= _IDLE_WORKERS_PER_CORE * self._cores:
                    return
                _, worker = self._idle.pop(0)
        worker.close()
