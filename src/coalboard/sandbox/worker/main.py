"""The worker's main loop. It preloads modules, then forks for each job until CoalBoard exits."""

import contextlib
import gc
import importlib
import os
import signal
import socket
import sys
import warnings
from types import CodeType

from . import copies, process_table, program, scratch, wire
from .jail import Jail
from .launch import become_job
from .watch import JobMonitor
from .wire import JobOutcome, JobSpec, Setup

_REMEMBERED_SOURCES = 32
_LONGEST_REMEMBERED = 256 * 1024


class CodeCache:
    """Caches the code of a repeated source, once it has compiled under a job's limits."""

    def __init__(self) -> None:
        self._codes: dict[str, CodeType | None] = {}

    def get(self, source: str) -> CodeType | None:
        if source in self._codes and self._codes[source] is None:
            # A source that warns is left to its job, so that the warning is always printed.
            with warnings.catch_warnings(action="error"), contextlib.suppress(Exception):
                self._codes[source] = program.compiled(source)
        return self._codes.get(source)

    def note_success(self, source: str) -> None:
        if len(source) <= _LONGEST_REMEMBERED:
            self._codes[source] = self._codes.pop(source, None)
        if len(self._codes) > _REMEMBERED_SOURCES:
            del self._codes[next(iter(self._codes))]


class JobServer:
    def __init__(self, host: socket.socket, jail: Jail) -> None:
        self._host = host
        self._jail = jail
        self._cache = CodeCache()
        self._worker_bytes = process_table.data_bytes()
        self._child_ended, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)

    def serve(self) -> None:
        wire.send(self._host, JobOutcome("exited"))
        while True:
            message, streams = wire.receive(self._host)
            if message != wire.STOP:  # A stop can arrive after its job has ended.
                outcome = self._run(JobSpec(*message), streams[: wire.JOB_STREAMS])
                for folder in streams[wire.JOB_STREAMS :]:
                    if outcome.end == "exited":  # A build that was stopped may be half written.
                        with contextlib.suppress(FileNotFoundError):
                            copies.save(f"{self._jail.scratch}/{scratch.CACHE}", folder)
                    os.close(folder)
                self._jail.clear()
                wire.send(self._host, outcome._replace(reusable=self._jail.is_pristine()))

    def _run(self, spec: JobSpec, streams: list[int]) -> JobOutcome:
        failures, failure = os.pipe()
        with os.fdopen(failures, "rb", buffering=0) as reasons:
            try:
                self._jail.fill(spec)
                disk_before = self._jail.used_bytes()
                code = self._cache.get(spec.source)
                leader = os.fork()
                if not leader:
                    become_job(self._jail, spec, code, streams, failure, self._worker_bytes)
            except (OSError, ValueError) as error:
                return _not_started(str(error))
            finally:
                for fd in (*streams, failure):
                    os.close(fd)
            monitor = JobMonitor(self._jail, spec, leader, disk_before)
            outcome = monitor.wait(self._host, self._child_ended)
            if reason := reasons.read(4096):
                return _not_started(reason.decode("utf-8", "replace"))
        if outcome.exit_code == 0 and not spec.command:
            self._cache.note_success(spec.source)
        return outcome


def _not_started(reason: str) -> JobOutcome:
    return JobOutcome("unavailable", note=f"The job could not start: {reason}.")


def _preload(setup: Setup) -> None:
    sys.path += [folder for folder in setup.libraries if folder not in sys.path]
    for name in setup.preload:
        with contextlib.suppress(ImportError):
            importlib.import_module(name, __package__)
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed(0)
    for name in [name for name in sys.modules if name.partition(".")[0] == __package__]:
        del sys.modules[name]
    # The collector skips frozen objects, so a fork never copies their pages.
    gc.freeze()
    gc.enable()


def main(channel: int) -> None:
    gc.disable()
    os.umask(0o022)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    host = socket.socket(fileno=channel)
    with contextlib.suppress(EOFError, ConnectionError):
        setup = Setup(*wire.receive(host)[0])
        module = importlib.import_module(f".{setup.kind}", __package__)
        jail = getattr(module, setup.kind.title())(setup)
        _preload(setup)
        jail.clear()
        JobServer(host, jail).serve()
    os._exit(0)
