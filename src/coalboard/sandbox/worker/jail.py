"""The base class of the three kinds of confinement, as they act inside the worker."""

import contextlib
import os
import signal
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from pathlib import Path

from . import process_table, scratch
from .copies import WorkingCopy
from .wire import JobSpec, Setup

DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")


class Jail(ABC):
    """Prepares the scratch folder for each job, confines the job, and finds its processes."""

    poll_seconds = 0.01

    def __init__(self, setup: Setup) -> None:
        self.scratch = Path(setup.scratch)
        self._copies: dict[Path, WorkingCopy] = {}

    def fill(self, spec: JobSpec) -> None:
        """Puts the job's folders, files and links in the scratch folder."""
        wanted = {self.scratch / name: source for name, source in spec.folders.items()}
        for path, copy in list(self._copies.items()):
            # A job that runs in the tree itself leaves the working copy for the next one.
            unused = path.name == scratch.WORK and spec.cwd != str(path)
            if wanted.get(path) != copy.source and not unused:
                del self._copies[path]
                scratch.remove(path)
        for path, source in wanted.items():
            if path not in self._copies and not self.mount(source, path):
                copy = WorkingCopy(source, path)
                copy.restore()
                self._copies[path] = copy
        scratch.lay_files(self.scratch, spec)

    def mount(self, source: str, path: Path) -> bool:
        """Mounts a folder copy-on-write until `clear`. Returns False where that is impossible."""
        return False

    def clear(self) -> None:
        """Undoes all that the last job did in the scratch folder."""
        scratch.empty(self.scratch, keep=self._copies)
        for copy in self._copies.values():
            copy.restore()

    @abstractmethod
    def confine(self) -> None:
        """Confines the calling process, which is the job's first, before any of its code runs."""

    @contextlib.contextmanager
    def listen(self) -> Iterator[int | None]:
        """Yields the descriptor on which the running job's requests arrive, or None."""
        yield None

    def answer(self, requests: int) -> None:
        """Answers one request on the descriptor that `listen` yielded."""
        raise NotImplementedError

    def processes(self, leader: int) -> Iterable[process_table.Process]:
        return process_table.descendants()

    def kill_all(self, leader: int) -> None:
        """Kills the job's processes once. The caller repeats this until it has no child left."""
        kill(self.processes(leader))

    def used_bytes(self) -> int:
        """Returns the disk's usage, which is cheap to read and grows with the job's files."""
        return scratch.used_bytes(self.scratch)

    def wrote_more_than(self, limit: int, seconds: float) -> bool:
        """True if the job itself wrote that much. Others may be writing to the same disk."""
        return scratch.bytes_written(self.scratch, since=time.time() - seconds) > limit

    def is_pristine(self) -> bool:
        """True if the last job left nothing behind outside the scratch folder."""
        return True


def kill(processes: Iterable[process_table.Process]) -> None:
    """Kills each process with its whole group, so that a fork cannot escape."""
    own_group = os.getpgrp()
    for process in processes:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            alone = process.group == own_group or process.group <= 1
            os.kill(process.pid if alone else -process.group, signal.SIGKILL)
