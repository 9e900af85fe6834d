"""The terminal. Results go to standard output; all else goes to standard error."""

import contextlib
import io
import json
import select
import sys
from pathlib import Path
from typing import Any, TextIO

from coalboard.errors import InputError
from coalboard.text import inert, read_text, text_of


class _WaitingFile(io.FileIO):
    """A file that waits for room when its pipe is full and was opened as non-blocking."""

    def write(self, data: Any, /) -> int:
        written: int | None
        while (written := super().write(data)) is None:
            select.select([], [self], [])
        return written


def prepare_streams() -> None:
    """Makes standard output and standard error write all that they are given."""
    sys.stdout, sys.stderr = _buffered(sys.stdout), _buffered(sys.stderr)


def _buffered(stream: TextIO) -> TextIO:
    """Returns the stream with a buffer, which finishes a write that the system took only part of.

    Under PYTHONUNBUFFERED, Python's own streams drop the rest of such a write without a word.
    """
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    stream.reconfigure(errors="backslashreplace")
    is_original = stream in (sys.__stdout__, sys.__stderr__)
    if not is_original or type(getattr(stream.buffer, "raw", stream.buffer)) is not io.FileIO:
        return stream
    buffer = io.BufferedWriter(_WaitingFile(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(buffer, stream.encoding, stream.errors, line_buffering=True)


def emit(text: str) -> None:
    """Prints a result, with its control characters escaped."""
    print(inert(text), flush=True)


def emit_json(value: object) -> None:
    print(json.dumps(value), flush=True)


def note(text: str) -> None:
    """Prints a message on standard error, and ignores a failure to do so."""
    with contextlib.suppress(OSError):
        print(inert(text), file=sys.stderr, flush=True)


def is_interactive() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def answer_to(question: str) -> str:
    """Returns the user's answer. It is empty without a terminal, since a pipe cannot consent."""
    if not is_interactive():
        return ""
    print(inert(question), end=" ", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower()


def confirm(question: str) -> bool:
    return answer_to(f"{question} [y/N]") in ("y", "yes")


def read_input(path: Path, *, limit: int, what: str) -> str:
    """Returns a file's text, or standard input's for `-`."""
    if str(path) != "-":
        return read_text(path, limit=limit, what=f"{what} file")
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError(f"No {what} was given.", "Name it, or pipe it to standard input.")
    return text_of(sys.stdin.buffer.read(limit + 1), limit=limit, what=f"{what} on standard input")


def names_a_file(argument: str) -> bool:
    try:
        return Path(argument).is_file()
    except (OSError, ValueError):
        return False
