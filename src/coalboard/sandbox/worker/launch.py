"""Turns a fresh fork of the worker into the job."""

import contextlib
import fcntl
import io
import math
import os
import resource
import signal
import sys
import time
from types import CodeType
from typing import NoReturn

from . import program
from .jail import Jail
from .wire import JOB_STREAMS, JobSpec

OPEN_FILES = 1024


def become_job(
    jail: Jail,
    spec: JobSpec,
    code: CodeType | None,
    streams: list[int],
    failure: int,
    worker_bytes: int,
) -> NoReturn:
    """Confines this fork, and runs the job in it.

    If the job cannot start, the reason is written to `failure`. `worker_bytes` is the memory
    that the worker already holds, which is not charged to the job.
    """
    try:
        try:
            os.setsid()
            jail.confine()
            _reset_signals()
            failure = _keep_only(streams, failure)
            _set_limits(spec, worker_bytes)
            os.chdir(spec.cwd)
            if spec.command:
                os.execve(spec.command[0], spec.command, {**os.environ, **spec.environment})
        except Exception as error:
            os.write(failure, str(error).encode("utf-8", "replace"))
            raise
        os.close(failure)
        _become_python(spec, code)
    finally:
        os._exit(1)


def _reset_signals() -> None:
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)


def _keep_only(streams: list[int], failure: int) -> int:
    """Leaves the job's streams as 0 to 3, and returns `failure` as 4."""
    lifted = [fcntl.fcntl(fd, fcntl.F_DUPFD, JOB_STREAMS + 1) for fd in (*streams, failure)]
    for number, fd in enumerate(lifted):
        os.dup2(fd, number, inheritable=number < JOB_STREAMS)
    os.closerange(JOB_STREAMS + 1, max(OPEN_FILES, *lifted) + 1)
    return JOB_STREAMS


def _set_limits(spec: JobSpec, worker_bytes: int) -> None:
    limits = {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_CPU: math.ceil(spec.cpu_seconds) + 1,  # The monitor acts first.
        resource.RLIMIT_FSIZE: spec.file_bytes,
        resource.RLIMIT_NOFILE: OPEN_FILES,
        resource.RLIMIT_DATA: spec.memory_bytes + (0 if spec.command else worker_bytes),
    }
    for kind, value in limits.items():
        with contextlib.suppress(ValueError):  # The limit in force is lower already.
            resource.setrlimit(kind, (value, value))
    if spec.command:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)


def _become_python(spec: JobSpec, code: CodeType | None) -> NoReturn:
    os.environ.update(spec.environment)
    time.tzset()
    vars(sys).update(
        stdin=(stdin := _text_stream(0, "r")),
        stdout=(stdout := _text_stream(1, "w")),
        stderr=(stderr := _text_stream(2, "w")),
        __stdin__=stdin,
        __stdout__=stdout,
        __stderr__=stderr,
    )
    program.run(spec.source, code, spec.import_roots)


def _text_stream(fd: int, mode: str) -> io.TextIOWrapper:
    raw = io.FileIO(fd, mode, closefd=False)
    buffer = io.BufferedReader(raw) if mode == "r" else io.BufferedWriter(raw)
    errors = "backslashreplace" if fd == 2 else "surrogateescape"
    return io.TextIOWrapper(buffer, "utf-8", errors, newline="\n", line_buffering=fd == 2)
