"""Reads that follow no link, writes that survive a crash, and the check of a stored format."""

import json
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from coalboard.domain.execution import MEBIBYTE
from coalboard.errors import InputError, StorageError

_LARGEST_STORED = 64 * MEBIBYTE
_NO_LINK_OR_WAIT = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


class FileContent(NamedTuple):
    data: bytes
    mode: int


def read_regular(path: Path | str, limit: int = _LARGEST_STORED) -> FileContent:
    """Reads a plain file. A link, a pipe, a device or too large a file raises OSError."""
    descriptor = os.open(path, os.O_RDONLY | _NO_LINK_OR_WAIT)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode) or status.st_size > limit:
            raise OSError(0, f"Not a plain file of at most {limit:,} bytes", str(path))
        data = os.read(descriptor, status.st_size)
        while len(data) < status.st_size and (more := os.read(descriptor, status.st_size)):
            data += more
        return FileContent(data, stat.S_IMODE(status.st_mode))
    finally:
        os.close(descriptor)


def write_synced(path: Path, data: bytes, mode: int | None = None) -> None:
    """Writes a fresh file and its folder, never through a link. With no mode, the umask decides."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    at_first = 0o666 if mode is None else 0o600
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, at_first)) as stream:
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())
    if mode is not None:
        path.chmod(mode)


def write_atomically(path: Path, data: bytes, mode: int | None = None) -> None:
    """Replaces a file in one step, so that no reader and no crash sees a part of it."""
    draft = path.with_name(f".coalboard-{os.urandom(8).hex()}.draft")
    try:
        write_synced(draft, data, mode)
        draft.replace(path)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    """Waits until the folder's list of names is on the disk, on a system that can do that."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def writing(
    what: Path | str, mend: str = "Free some space or mend the permissions."
) -> Iterator[None]:
    """Turns an OSError in its block into a StorageError about `what`: a path, or a subject."""
    try:
        yield
    except OSError as error:
        where = f" ({error.filename})" if error.filename and isinstance(what, str) else ""
        cause = f"{what} cannot be written: {error.strerror or error}{where}."
        raise StorageError(cause, mend) from None


def check_format(stated: object, newest: int, what: Path | str) -> None:
    """Raises InputError unless the stated format is one from 1 to `newest`."""
    if stated not in range(1, newest + 1):
        cause = f"{what} is in format {stated}; this release reads up to format {newest}."
        raise InputError(cause, "Upgrade CoalBoard.")


def load_versioned(text: str | bytes, newest: int, what: Path | str) -> Any:
    """Parses JSON as `json.loads` does, and checks the `format` field if there is one."""
    value = json.loads(text)
    if isinstance(value, dict):
        check_format(value.get("format", newest), newest, what)
    return value
