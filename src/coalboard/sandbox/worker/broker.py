"""Decides the calls of a Landlock job that Landlock itself does not cover.

Landlock lets a process change the mode, owner and times of any file of its user. Seccomp sends
those calls here. The worker opens the file, checks that it lies in the scratch folder and makes
the change itself, so the job cannot swap the path after the check.
"""

import contextlib
import ctypes
import errno
import fcntl
import os
import struct
from pathlib import Path
from typing import NamedTuple

from . import kernel, process_table
from .seccomp import ALLOW, SyscallRule

_RECEIVE, _SEND, _CONTINUE = 0xC0502100, 0xC0182101, 1
_REQUEST, _RESPONSE = struct.Struct("QIIiIQ6q"), struct.Struct("QqiI")
_AT_CWD, _AT_NO_FOLLOW = -100, 0x100
_LONGEST_PATH = 4096

WORKER_RULES = tuple(
    SyscallRule("ioctl", ALLOW, ((1, 0xFFFFFFFF, code),)) for code in (_RECEIVE, _SEND)
)


class _CallSignature(NamedTuple):
    """What a system call changes, and the position of each of its arguments."""

    change: str
    values: int
    fd: int | None = None
    path: int | None = None
    flags: int | None = None
    follows: bool = True


_SIGNATURES = {
    "chmod": _CallSignature("mode", values=1, path=0),
    "fchmod": _CallSignature("mode", values=1, fd=0),
    "fchmodat": _CallSignature("mode", values=2, fd=0, path=1),
    "chown": _CallSignature("owner", values=1, path=0),
    "lchown": _CallSignature("owner", values=1, path=0, follows=False),
    "fchown": _CallSignature("owner", values=1, fd=0),
    "fchownat": _CallSignature("owner", values=2, fd=0, path=1, flags=4),
    "utime": _CallSignature("seconds", values=1, path=0),
    "utimes": _CallSignature("microseconds", values=1, path=0),
    "futimesat": _CallSignature("microseconds", values=2, fd=0, path=1),
    "utimensat": _CallSignature("nanoseconds", values=2, fd=0, path=1, flags=3),
    "truncate": _CallSignature("size", values=1, path=0),
}
METADATA_CALLS = tuple(name for name in _SIGNATURES if name != "truncate")
SIGNAL_CALLS = ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo")
GROUP_CALLS = ("setsid", "setpgid")
"""These are always granted, but only on request, so a job that is being ended cannot regroup."""


class Broker:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._names = {kernel.number_of(name): name for name in (*_SIGNATURES, *SIGNAL_CALLS)}

    def answer(self, listener: int) -> None:
        with contextlib.suppress(FileNotFoundError, InterruptedError):  # The caller has gone.
            request = bytearray(_REQUEST.size)
            fcntl.ioctl(listener, _RECEIVE, request)
            request_id, caller, _, number, _, _, *arguments = _REQUEST.unpack(request)
            name = self._names.get(number, "")
            error, flags = 0, 0 if name in _SIGNATURES else _CONTINUE
            try:
                if name in _SIGNATURES:
                    self._change(caller, _SIGNATURES[name], arguments)
                elif name in SIGNAL_CALLS:
                    _check_recipient(_int(arguments[0]))
            except (OSError, OverflowError, ValueError, struct.error) as refusal:
                error, flags = -(getattr(refusal, "errno", None) or errno.EPERM), 0
            fcntl.ioctl(listener, _SEND, _RESPONSE.pack(request_id, 0, error, flags))

    def _change(self, caller: int, signature: _CallSignature, arguments: list[int]) -> None:
        fd = _open_target(caller, signature, arguments)
        try:
            held = Path(f"/proc/self/fd/{fd}")
            if self._scratch not in held.readlink().parents:
                raise PermissionError
            value, *more = arguments[signature.values :]
            if signature.change == "mode":
                held.chmod(value & 0o1777)
            elif signature.change == "owner":
                os.chown(held, _int(value), _int(more[0]))
            elif signature.change == "size":
                os.truncate(held, value)
            else:
                times = _times(caller, value, signature.change) if value else None
                kernel.call("utimensat", _AT_CWD, bytes(held), times, 0)
        finally:
            os.close(fd)


def _open_target(caller: int, signature: _CallSignature, arguments: list[int]) -> int:
    fd = _AT_CWD if signature.fd is None else _int(arguments[signature.fd])
    base = f"/proc/{caller}/cwd" if fd == _AT_CWD else f"/proc/{caller}/fd/{fd}"
    address = 0 if signature.path is None else arguments[signature.path]
    name = (
        os.fsdecode(_read_memory(caller, address, _LONGEST_PATH).partition(b"\0")[0])
        if address
        else ""
    )
    if not name:
        return os.open(base, os.O_PATH)
    if name.startswith("/proc/self/"):
        name = name.replace("self", str(caller), 1)
    flags = 0 if signature.flags is None else arguments[signature.flags]
    follows = signature.follows and not flags & _AT_NO_FOLLOW
    return os.open(Path(base, name), os.O_PATH | (0 if follows else os.O_NOFOLLOW))


def _times(caller: int, address: int, unit: str) -> bytes:
    """Returns the two times at an address, in the form that utimensat takes."""
    if unit == "seconds":
        accessed, modified = struct.unpack("2q", _read_memory(caller, address, 16))
        return struct.pack("4q", accessed, 0, modified, 0)
    times = struct.unpack("4q", _read_memory(caller, address, 32))
    scale = 1000 if unit == "microseconds" else 1
    return struct.pack("4q", times[0], times[1] * scale, times[2], times[3] * scale)


def _read_memory(caller: int, address: int, size: int) -> bytes:
    memory = os.open(f"/proc/{caller}/mem", os.O_RDONLY)
    try:
        return os.pread(memory, size, address)
    finally:
        os.close(memory)


def _check_recipient(pid: int) -> None:
    """Raises OSError unless the process, thread or group belongs to the job."""
    if pid < 0:
        groups = {process.group for process in process_table.descendants()}
        if -pid not in groups:
            raise OSError(errno.ESRCH, "no such group in this job")
    elif pid > 0:
        process = process_table.describe(pid)
        if not process:
            raise OSError(errno.ESRCH, "no such process")
        while process and process.parent != os.getpid():
            process = process_table.describe(process.parent)
        if not process:
            raise PermissionError


def _int(register: int) -> int:
    return ctypes.c_int(register).value
