"""Starts one worker process, and passes each job's input and output to and from it."""

import contextlib
import os
import select
import signal
import socket
import subprocess
import time
from pathlib import Path

from coalboard.domain.execution import Execution, Job
from coalboard.sandbox import jobs
from coalboard.sandbox.kinds import SandboxKind
from coalboard.sandbox.readable import WORKER, ReadablePaths, interpreter, library_folders
from coalboard.sandbox.toolchains import InstalledTools
from coalboard.sandbox.worker import scratch, wire
from coalboard.sandbox.worker.wire import MAX_WALL_CLOCK_FACTOR, JobOutcome, Setup

_BOOTSTRAP = (
    "import sys; sys.path.insert(0, sys.argv[1]); from worker.main import main;"
    " del sys.path[0]; main(int(sys.argv[2]))"
)
_WORKER_TIMEOUT_SECONDS = 120
"""How long a worker may take to start, or to copy a tree and clear it away."""
_CHUNK = 65536


class WorkerLostError(Exception):
    """The worker did not start, or ended before its job did."""


class WorkerHandle:
    """Starts one worker process, and talks to it."""

    def __init__(
        self, kind: SandboxKind, readable: ReadablePaths, preload: tuple[str, ...]
    ) -> None:
        self.reusable = True
        self._launch = kind.prepare(readable)
        self._channel, theirs = socket.socketpair()
        self._channel.settimeout(_WORKER_TIMEOUT_SECONDS)
        with theirs:
            python = [str(interpreter()), "-sP", "-c", _BOOTSTRAP, str(WORKER.parent)]
            self._process = subprocess.Popen(
                [*self._launch.wrapper, *python, str(theirs.fileno())],
                env=jobs.worker_environment(self._launch.scratch),
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        setup = Setup(
            kind=kind.name,
            scratch=str(self._launch.scratch),
            readable=[str(path) for path in readable.roots],
            preload=list(preload),
            libraries=[str(path) for path in library_folders()],
            landlock_abi=kind.landlock_abi,
            overlays=kind.overlays,
        )
        try:
            wire.send(self._channel, setup)
            wire.receive(self._channel)
        except (OSError, EOFError) as error:
            raise WorkerLostError(self.close() or "the worker did not start") from error

    @property
    def scratch(self) -> Path:
        return self._launch.scratch

    def run(
        self, job: Job, tools: InstalledTools, cache: Path | None = None, *, save: bool = False
    ) -> Execution:
        """Runs a job. It starts with what `cache` holds or, with `save`, leaves its own there."""
        spec = jobs.spec_for(job, self.scratch, tools, None if save else cache)
        self.reusable = False
        try:
            with _Streams(job) as streams:
                if cache and save:
                    streams.add_folder(cache)
                wire.send(self._channel, spec, streams.theirs)
                streams.hand_over()
                timeout = _WORKER_TIMEOUT_SECONDS + MAX_WALL_CLOCK_FACTOR * spec.wall_seconds
                outcome = streams.communicate(self._channel, time.monotonic() + timeout)
        except (OSError, EOFError) as error:
            raise WorkerLostError(self.close() or str(error) or "the worker ended") from error
        self.reusable = outcome.reusable
        return jobs.execution_of(outcome, streams.outputs, spec.cwd, self._launch.scratch)

    def hang_up(self) -> None:
        """Makes the worker end its job and exit. Any thread may call it."""
        with contextlib.suppress(OSError):
            self._channel.shutdown(socket.SHUT_RDWR)

    def close(self) -> str:
        """Ends the worker, and returns the last line of its standard error."""
        if self._channel.fileno() < 0:
            return ""
        self.hang_up()
        self._channel.close()
        try:
            _, stderr = self._process.communicate(timeout=10)
        except subprocess.TimeoutExpired:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            _, stderr = self._process.communicate()
        if not self._launch.wrapper:
            with contextlib.suppress(OSError, subprocess.SubprocessError):
                scratch.remove(self._launch.scratch)
        return stderr.decode("utf-8", "replace").strip().rpartition("\n")[2]


class _Streams(contextlib.ExitStack[None]):
    """A job's four pipes. `theirs` are the ends for the worker, and `outputs` what was read."""

    def __init__(self, job: Job) -> None:
        super().__init__()
        self._limit = job.limits.output_bytes
        self._unsent = memoryview(job.stdin.encode("utf-8", "replace"))
        self._overflowed = False
        self._open: set[int] = set()
        self._poller = select.poll()
        self.callback(lambda: self._close(*self._open))
        (their_stdin, self._stdin), *pipes = (self._pipe() for _ in range(wire.JOB_STREAMS))
        self._received = {ours: bytearray() for ours, _ in pipes}
        self.theirs = [their_stdin, *(theirs for _, theirs in pipes)]
        self.outputs = list(self._received.values())

    def add_folder(self, folder: Path) -> None:
        self.theirs.append(os.open(folder, os.O_RDONLY))
        self._open.add(self.theirs[-1])

    def hand_over(self) -> None:
        """Closes our copies of the worker's ends, and starts to poll our own."""
        self._close(*self.theirs)
        for fd in self._open:
            os.set_blocking(fd, False)
            self._poller.register(fd, select.POLLOUT if fd == self._stdin else select.POLLIN)

    def communicate(self, channel: socket.socket, deadline: float) -> JobOutcome:
        """Feeds the input and gathers the output until the worker says how the job ended."""
        self._poller.register(channel, select.POLLIN)
        while time.monotonic() < deadline:
            overflowed = self._overflowed
            ready = [fd for fd, _ in self._poller.poll(1000)]
            if channel.fileno() in ready:
                return self._finish(JobOutcome(*wire.receive(channel)[0]))
            for fd in ready:
                if not (self._write() if fd == self._stdin else self._read(fd)):
                    self._poller.unregister(fd)
                    self._close(fd)
            if self._overflowed and not overflowed:
                wire.send(channel, wire.STOP)
        raise TimeoutError("the worker stopped answering")

    def _finish(self, outcome: JobOutcome) -> JobOutcome:
        for fd in self._open & self._received.keys():
            with contextlib.suppress(BlockingIOError):
                while self._read(fd) and len(self._received[fd]) < self._limit:
                    pass
                self._read(fd)
        return outcome._replace(end="output", exit_code=-1) if self._overflowed else outcome

    def _write(self) -> bool:
        try:
            self._unsent = self._unsent[os.write(self._stdin, self._unsent[:_CHUNK]) :]
        except BlockingIOError:
            return True
        except BrokenPipeError:
            return False
        return bool(self._unsent)

    def _read(self, fd: int) -> bool:
        chunk = os.read(fd, _CHUNK)
        room = self._limit - len(self._received[fd])
        self._received[fd] += chunk[:room]
        self._overflowed |= len(chunk) > room
        return bool(chunk)

    def _pipe(self) -> tuple[int, int]:
        ends = os.pipe()
        self._open.update(ends)
        return ends

    def _close(self, *fds: int) -> None:
        for fd in fds:
            self._open.remove(fd)
            os.close(fd)
