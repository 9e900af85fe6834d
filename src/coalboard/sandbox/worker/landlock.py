"""Confinement with no namespaces and no privileges: Landlock for files, seccomp for the rest.

The worker stays outside Landlock. It runs nothing but our own code, and decides those of a
job's calls that Landlock does not cover (see `broker`).
"""

import contextlib
import os
import socket
import stat
import struct
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from . import broker, kernel, process_table, scratch, seccomp
from .jail import DEVICES, Jail, kill
from .seccomp import ALLOW, ASK, DENY, SyscallRule, each
from .wire import Setup

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_FOLDER, _TRUNCATE = 1, 2, 4, 8, 1 << 14
_MAKE_DEVICES = 1 << 6 | 1 << 11
_READ = _EXECUTE | _READ_FILE | _READ_FOLDER
_RIGHTS_BY_ABI = {1: 13, 2: 14, 3: 15, 4: 15}  # How many there are; 16 from then on.
_ABI_WITH_TRUNCATE, _ABI_WITH_SCOPES = 3, 6
_SIGNALS_AND_SOCKETS = 0b11
_ASK_VERSION = _PATH_BENEATH = 1

_MACHINE_INFO = ("/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu")
_HOST_NAMES = ("/etc/hosts", "/etc/nsswitch.conf")  # Vite does not start without `localhost`.
_PROCESS_INFO = tuple(f"/proc/self/{name}" for name in ("maps", "stat", "statm", "status"))


class Landlock(Jail):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._abi = min(
            kernel.call("landlock_create_ruleset", None, 0, _ASK_VERSION), setup.landlock_abi
        )
        if not process_table.describe(os.getpid()):
            raise OSError("/proc is not mounted")
        kernel.set_option(kernel.NO_NEW_PRIVILEGES, 1)
        kernel.drop_capabilities()
        kernel.set_option(kernel.SUBREAPER, 1)
        if worker := os.fork():
            self._clean_up_after(worker)
        kernel.set_option(kernel.SUBREAPER, 1)
        seccomp.SyscallFilter([*broker.WORKER_RULES, *seccomp.COMMON_RULES]).install()

        self._handled = (1 << _RIGHTS_BY_ABI.get(self._abi, 16)) - 1
        self._grants = [
            *self._grant([*setup.readable, *_MACHINE_INFO, *_HOST_NAMES], _READ),
            *self._grant(DEVICES, _READ_FILE | _WRITE_FILE | _TRUNCATE),
            *self._grant([setup.scratch], ~_MAKE_DEVICES),
        ]
        self._filter = seccomp.SyscallFilter(self._job_rules(), new_calls=ALLOW)
        os.environ["NODE_OPTIONS"] = f'--require "{Path(__file__).with_name("memory.cjs")}"'
        self._broker = broker.Broker(self.scratch)
        self._from_job, self._to_worker = socket.socketpair()

    def confine(self) -> None:
        listeners = []
        try:
            scopes = _SIGNALS_AND_SOCKETS if self._abi >= _ABI_WITH_SCOPES else 0
            attributes = struct.pack("QQQ", self._handled, 0, scopes)
            ruleset = kernel.call("landlock_create_ruleset", attributes, len(attributes), 0)
            for grant in (*self._grants, *self._grant(_PROCESS_INFO, _READ_FILE)):
                kernel.call("landlock_add_rule", ruleset, _PATH_BENEATH, grant, 0)
            kernel.call("landlock_restrict_self", ruleset, 0)
            listeners.append(self._filter.install(listen=True))
        finally:
            socket.send_fds(self._to_worker, [b"."], listeners)

    @contextlib.contextmanager
    def listen(self) -> Iterator[int | None]:
        _, listeners, _, _ = socket.recv_fds(self._from_job, 1, 1)
        try:
            yield listeners[0] if listeners else None
        finally:
            for listener in listeners:
                os.close(listener)

    def answer(self, requests: int) -> None:
        self._broker.answer(requests)

    def _grant(self, paths: tuple[str, ...] | list[str], rights: int) -> Iterator[bytes]:
        for path in paths:
            with contextlib.suppress(FileNotFoundError, PermissionError):
                fd = os.open(path, os.O_PATH)
                fitting = -1 if stat.S_ISDIR(os.fstat(fd).st_mode) else ~_READ_FOLDER
                yield struct.pack("=Qi", rights & fitting & self._handled, fd)

    def _job_rules(self) -> Iterator[SyscallRule]:
        yield from each("seccomp inotify_add_watch", DENY)
        yield from (
            SyscallRule(name, ASK) for name in (*broker.METADATA_CALLS, *broker.GROUP_CALLS)
        )
        if self._abi < _ABI_WITH_SCOPES:
            yield from (SyscallRule(name, ASK) for name in broker.SIGNAL_CALLS)
        if self._abi < _ABI_WITH_TRUNCATE:
            yield SyscallRule("truncate", ASK)
            # O_TRUNC empties a file even where it is opened with no right to write.
            for name, flags in (("open", 1), ("openat", 2)):
                for mode in (os.O_RDONLY, os.O_ACCMODE):
                    yield SyscallRule(
                        name, DENY, ((flags, os.O_ACCMODE | os.O_TRUNC, mode | os.O_TRUNC),)
                    )

    def _clean_up_after(self, worker: int) -> NoReturn:
        """Waits as the worker's parent, then ends its jobs and removes the scratch folder."""
        os.closerange(3, os.sysconf("SC_OPEN_MAX"))
        os.waitpid(worker, 0)
        with contextlib.suppress(ChildProcessError):
            while True:
                kill(process_table.descendants())
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
                time.sleep(0.001)
        scratch.remove(self.scratch)
        os._exit(0)
