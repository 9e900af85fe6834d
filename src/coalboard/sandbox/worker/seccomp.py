"""Filters of system calls: a small assembler, and the rules that hold in both Linux sandboxes."""

import ctypes
import errno
import socket
import struct
from collections.abc import Iterable
from typing import NamedTuple

from . import kernel

ALLOW, ASK, _KILL, _ERRNO = 0x7FFF0000, 0x7FC00000, 0x80000000, 0x00050000
DENY, ABSENT, UNSUPPORTED = _ERRNO | errno.EPERM, _ERRNO | errno.ENOSYS, _ERRNO | errno.ENOTSUP

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16
_SET_FILTER, _NEW_LISTENER = 1, 8
_WORD = 0xFFFFFFFF

# Calls from this number on (io_uring, the new mount calls, openat2, clone3, x32, and whatever
# comes next) are absent unless a rule allows them. C libraries then use the older calls.
_FIRST_NEW_CALL = 424
_HARMLESS_NEW_CALLS = (436, 439, 441, 444, 445, 446)  # close_range, faccessat2, epoll, Landlock

_NEW_NAMESPACES = 0x7E020000
_SOCKET_TYPE = 0xF
_SET_OWNER, _SET_OWNER_EX, _SET_LEASE, _NOTIFY = 8, 15, 1024, 1026
# TCGETS, TCGETS2, TIOCGPGRP, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX and FIOCLEX
_HARMLESS_IOCTLS = (0x5401, 0x802C542A, 0x540F, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)


class SyscallRule(NamedTuple):
    """What to do with a system call. The first rule that matches decides.

    A condition is an argument's index, a mask, and the value that the masked argument must have.
    """

    call: str | int
    action: int
    conditions: tuple[tuple[int, int, int], ...] = ()


def each(names: str, action: int) -> list[SyscallRule]:
    """Returns a rule with this action for each of the space-separated system calls."""
    return [SyscallRule(name, action) for name in names.split()]


def _only_on_itself(name: str, arguments: int = 1) -> list[SyscallRule]:
    zeros = tuple((index, _WORD, 0) for index in range(arguments))
    return [SyscallRule(name, ALLOW, zeros), SyscallRule(name, DENY)]


LOOPBACK_RULES = (
    # For a private network namespace. A Unix socket could reach the host through a shared folder.
    *(
        SyscallRule(
            "socket", ALLOW, ((0, _WORD, family), (1, _SOCKET_TYPE, kind), (2, _WORD, protocol))
        )
        for family in (socket.AF_INET, socket.AF_INET6)
        for kind, usual in (
            (socket.SOCK_STREAM, socket.IPPROTO_TCP),
            (socket.SOCK_DGRAM, socket.IPPROTO_UDP),
        )
        for protocol in (0, usual)
    ),
    *each("connect bind", ALLOW),
)

COMMON_RULES = (
    # The network. A datagram pair could still send to any address; a connected pair cannot.
    *each("socket connect bind", DENY),
    *(
        SyscallRule("socketpair", ALLOW, ((0, _WORD, socket.AF_UNIX), (1, _SOCKET_TYPE, kind)))
        for kind in (socket.SOCK_STREAM, socket.SOCK_SEQPACKET)
    ),
    SyscallRule("socketpair", DENY),
    # Other processes.
    *each("ptrace process_vm_readv process_vm_writev kcmp perf_event_open", DENY),
    *each("move_pages migrate_pages ioprio_set", DENY),
    *_only_on_itself("prlimit64"),
    *_only_on_itself("setpriority", arguments=2),
    *_only_on_itself("sched_setaffinity"),
    *_only_on_itself("sched_setattr"),
    *_only_on_itself("sched_setparam"),
    *_only_on_itself("sched_setscheduler"),
    *(
        SyscallRule("fcntl", DENY, ((1, _WORD, command),))
        for command in (_SET_OWNER, _SET_OWNER_EX, _SET_LEASE, _NOTIFY)
    ),
    # State that would outlive the job, or memory that no cap sees.
    *each("shmget shmat shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl", DENY),
    *each("mq_open mq_unlink add_key request_key keyctl", DENY),
    *each("setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr", UNSUPPORTED),
    SyscallRule("memfd_create", ABSENT),
    # The kernel's wider surface.
    *each("unshare setns mount umount2 pivot_root chroot open_by_handle_at", DENY),
    *each("bpf userfaultfd fanotify_init syslog acct", DENY),
    SyscallRule("clone", ALLOW, ((0, _NEW_NAMESPACES, 0),)),
    SyscallRule("clone", DENY),
    *(SyscallRule("ioctl", ALLOW, ((1, _WORD, request),)) for request in _HARMLESS_IOCTLS),
    SyscallRule("ioctl", _ERRNO | errno.ENOTTY),
    *(SyscallRule(number, ALLOW) for number in _HARMLESS_NEW_CALLS),
)


class SyscallFilter:
    def __init__(self, rules: Iterable[SyscallRule], *, new_calls: int = ABSENT) -> None:
        steps = [
            _step(_LOAD, _ARCHITECTURE),
            _step(_IF_EQUAL, kernel.audit_architecture(), if_true=1),
            _step(_RETURN, _KILL),
            _step(_LOAD, _NUMBER),
            *(step for rule in rules for step in _assemble(rule)),
            _step(_IF_AT_LEAST, _FIRST_NEW_CALL, if_false=1),
            _step(_RETURN, new_calls),
            _step(_RETURN, ALLOW),
        ]
        self._code = ctypes.create_string_buffer(b"".join(steps))
        self._program = struct.pack("HP", len(steps), ctypes.addressof(self._code))

    def install(self, *, listen: bool = False) -> int:
        """Filters this process and its children. With `listen`, returns the descriptor for ASK."""
        return kernel.call("seccomp", _SET_FILTER, _NEW_LISTENER * listen, self._program)


def _assemble(rule: SyscallRule) -> list[bytes]:
    """Returns a rule's BPF steps. They expect the call's number in the accumulator, and keep it."""
    number = kernel.number_of(rule.call) if isinstance(rule.call, str) else rule.call
    if number is None:
        return []
    body = [_step(_RETURN, rule.action)]
    for argument, mask, value in reversed(rule.conditions):
        body[:0] = [
            _step(_LOAD, _ARGUMENTS + 8 * argument),
            _step(_AND, mask),
            _step(_IF_EQUAL, value, if_false=len(body)),
        ]
    if rule.conditions:
        body.append(_step(_LOAD, _NUMBER))
    return [_step(_IF_EQUAL, number, if_false=len(body)), *body]


def _step(operation: int, operand: int, *, if_true: int = 0, if_false: int = 0) -> bytes:
    return struct.pack("HBBI", operation, if_true, if_false, operand)
