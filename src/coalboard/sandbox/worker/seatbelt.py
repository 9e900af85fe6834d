"""Confinement on macOS. It has never been run; its probe decides whether it is used."""

import contextlib
import ctypes
import json
import os
import signal
from collections.abc import Iterable

from . import process_table
from .jail import DEVICES, Jail, kill
from .wire import Setup

_SYSTEM = (
    *("/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes"),
    *("/private/var/db/dyld", "/private/var/db/timezone", "/private/var/select", "/dev/fd"),
    *("/opt/homebrew/Cellar", "/opt/homebrew/opt", "/usr/local/Cellar", "/usr/local/opt"),
    "/Library/Frameworks/Python.framework",
)


def profile(readable: Iterable[str], scratch: str) -> str:
    def beneath(paths: Iterable[str]) -> str:
        return " ".join(f"(subpath {json.dumps(path, ensure_ascii=False)})" for path in paths)

    # Not the rest of kern.*: kern.procargs2 holds other processes' environments.
    facts = " ".join(
        f'(sysctl-name-prefix "{prefix}")'
        for prefix in ("hw.", "machdep.cpu.", "kern.os", "kern.version", "kern.hostname")
    )
    return f"""(version 1)
(deny default)
(deny process-info*)
(allow process-fork process-exec file-read-metadata)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read {facts} (sysctl-name "kern.argmax") (sysctl-name "kern.usrstack64"))
(allow file-read* file-map-executable (literal "/") {beneath([*_SYSTEM, *readable, scratch])})
(allow file-read* file-write-data {beneath(DEVICES)})
(allow file-write* {beneath([scratch])})
"""


class Seatbelt(Jail):
    poll_seconds = 0.1  # Each look at the job costs a run of ps.

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._profile = profile(setup.readable, setup.scratch).encode()
        self._system = ctypes.CDLL("/usr/lib/libSystem.dylib")

    def confine(self) -> None:
        complaint = ctypes.c_char_p()
        if self._system.sandbox_init(self._profile, ctypes.c_uint64(0), ctypes.byref(complaint)):
            raise OSError(f"sandbox_init: {(complaint.value or b'failed').decode()}")

    def processes(self, leader: int) -> Iterable[process_table.Process]:
        return process_table.family_by_ps(leader)

    def kill_all(self, leader: int) -> None:
        kill(self.processes(leader))
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)
