"""Finds the best kind of sandbox that works on this machine, by running a test job in each."""

import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from coalboard.domain.execution import NO_SANDBOX, Execution, Job, Sandbox
from coalboard.errors import InputError
from coalboard.sandbox.kinds import KINDS, SandboxKind
from coalboard.sandbox.pool import WorkerPool

_NONE = "none"

# The probe names any forbidden thing that it could do. Binding a port sends nothing anywhere.
_PROBE = """
import os, socket, sys
canary, host_network = sys.stdin.read().split("\\0")
def use_network():
    socket.socket().bind(("127.0.0.1", 0))
    network = "/proc/self/ns/net"
    if os.path.exists(network) and str(os.stat(network).st_ino) != host_network:
        raise OSError("the loopback is private")
open("scratch", "w").close()
for name, attempt in {
    "read a file outside": lambda: open(canary).close(),
    "write a file outside": lambda: open(canary, "r+").close(),
    "use the host's network": use_network,
}.items():
    try:
        attempt()
        sys.exit(f"a job could {name}")
    except OSError:
        pass
print("confined")
"""


@dataclass(frozen=True)
class SandboxProbe:
    """Whether one kind of sandbox confined a test job, and how to mend it if not."""

    name: str
    works: bool
    detail: str
    mend: str


def open_sandbox(rung: str = "auto") -> Sandbox:
    """Returns the sandbox named `rung`, or the best that works. It starts when it is needed."""
    if rung == "auto":
        return FallbackSandbox([each for each in KINDS if each.applies])
    names = [*(each.name for each in KINDS), _NONE]
    if rung not in names:
        raise InputError(f"There is no sandbox {rung!r}.", f"Choose auto, {', '.join(names)}.")
    return FallbackSandbox([each for each in KINDS if each.name == rung])


def probe_sandboxes() -> list[SandboxProbe]:
    """Returns a report on each kind of sandbox for this operating system, best first."""
    reports = []
    for kind in KINDS:
        if kind.applies:
            pool = WorkerPool(kind)
            reports.append(_probe(kind, pool))
            pool.close()
    return reports


def _probe(kind: SandboxKind, pool: WorkerPool) -> SandboxProbe:
    if not kind.applies:
        return SandboxProbe(
            kind.name, False, f"It needs {kind.platform}.", "Choose another sandbox."
        )
    network = Path("/proc/self/ns/net")
    try:
        host_network = network.stat().st_ino if network.exists() else ""
        with tempfile.NamedTemporaryFile(prefix="coalboard-canary-") as canary:
            result = pool.execute(Job("python", _PROBE, stdin=f"{canary.name}\0{host_network}"))
    except OSError as error:
        return SandboxProbe(kind.name, False, f"{error}.", "Point TMPDIR at a writable folder.")
    if result.succeeded and result.stdout == "confined\n":
        return SandboxProbe(kind.name, True, "A job ran, and was confined.", "")
    detail = result.stderr.strip().rpartition("\n")[2] or f"The probe ended with: {result.end}."
    return SandboxProbe(kind.name, False, detail, kind.mend)


class FallbackSandbox:
    """Runs jobs on the first kind of sandbox that works. With none, each job is `unavailable`."""

    def __init__(self, kinds: Sequence[SandboxKind]) -> None:
        self._untried = list(kinds)
        self._failures: list[SandboxProbe] = []
        self._pool: WorkerPool | None = None
        self._lock = threading.Lock()

    @property
    def name(self) -> str:
        pool = self._working_pool()
        return pool.name if pool else _NONE

    rung = name  # Released programs read it under this name.

    def warm(self) -> None:
        if pool := self._working_pool():
            pool.warm()

    def execute(self, job: Job) -> Execution:
        if pool := self._working_pool():
            return pool.execute(job)
        reasons = (f"{failure.detail} {failure.mend}" for failure in self._failures)
        return Execution("unavailable", stderr=" ".join((NO_SANDBOX, *reasons)))

    def close(self) -> None:
        with self._lock:
            self._untried.clear()
            if self._pool:
                self._pool.close()

    def _working_pool(self) -> WorkerPool | None:
        with self._lock:
            while self._untried and not self._pool:
                pool = WorkerPool(self._untried[0])
                report = _probe(self._untried.pop(0), pool)
                if report.works:
                    self._pool = pool
                else:
                    self._failures.append(report)
                    pool.close()
            return self._pool
