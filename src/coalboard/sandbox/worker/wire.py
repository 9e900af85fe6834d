"""The messages between CoalBoard and a worker. Both ends run the same interpreter.

A job's input and output never pass through the worker: it is handed their pipes, so no later
fork can find them in its memory.
"""

import marshal
import socket
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

JOB_STREAMS = 4  # stdin, stdout, stderr and the report
MAX_WALL_CLOCK_FACTOR = 10
"""However busy the machine, a job ends after this many times its wall-clock limit."""
STOP = ()
_HEADER_BYTES = 8

End = Literal["exited", "cpu", "memory", "output", "timeout", "unavailable"]


class Setup(NamedTuple):
    """The settings that hold for the whole life of a worker."""

    kind: str
    scratch: str
    readable: list[str]
    preload: list[str]
    libraries: list[str]
    landlock_abi: int
    overlays: bool


class JobSpec(NamedTuple):
    """One job. With no `command`, the source is Python for the fork itself to run.

    It comes with the descriptors of its streams. One more names a folder to save its cache in.
    """

    command: list[str]
    source: str
    cwd: str
    import_roots: list[str]
    environment: dict[str, str]
    folders: dict[str, str]
    """The read-only folder whose contents each folder of the scratch folder starts with."""
    files: dict[str, str | None]
    """By path from the scratch folder, as are `links`."""
    links: dict[str, str]
    cpu_seconds: float
    wall_seconds: float
    deadline: float
    memory_bytes: int
    processes: int
    file_bytes: int


class JobOutcome(NamedTuple):
    """How a job ended. `reusable` is False if the worker must not run another."""

    end: End
    exit_code: int = -1
    cpu_seconds: float = 0.0
    note: str = ""
    reusable: bool = True


def send(channel: socket.socket, message: tuple[Any, ...], fds: Sequence[int] = ()) -> None:
    body = marshal.dumps(tuple(message))
    frame = len(body).to_bytes(_HEADER_BYTES) + body
    sent = socket.send_fds(channel, [frame], fds) if fds else 0
    if sent < len(frame):
        channel.sendall(memoryview(frame)[sent:])


def receive(channel: socket.socket) -> tuple[tuple[Any, ...], list[int]]:
    """Returns the next message and its descriptors. Raises EOFError if the other end is gone."""
    start, fds, _, _ = socket.recv_fds(channel, _HEADER_BYTES, JOB_STREAMS + 1)
    header = start + _read(channel, _HEADER_BYTES - len(start))
    return marshal.loads(_read(channel, int.from_bytes(header))), fds


def _read(channel: socket.socket, size: int) -> bytes:
    chunks = []
    while size:
        chunk = channel.recv(size)
        if not chunk:
            raise EOFError
        chunks.append(chunk)
        size -= len(chunk)
    return b"".join(chunks)
