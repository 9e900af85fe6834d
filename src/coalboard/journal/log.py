"""The journal on disk: one JSON object a line, one writer at a time."""

import contextlib
import json
import os
import threading
from functools import cache
from pathlib import Path
from typing import Annotated, Self

from filelock import FileLock, Timeout
from pydantic import Field, TypeAdapter, ValidationError

from coalboard.errors import InputError, StorageError
from coalboard.journal.history import RunHistory
from coalboard.journal.records import JOURNAL_FORMAT, Executed, Record
from coalboard.storage import load_versioned, writing

_LOCK_WAIT_SECONDS = 10


@cache
def _records() -> TypeAdapter[Record]:
    return TypeAdapter(Annotated[Record, Field(discriminator="type")])


def _file(folder: Path) -> Path:
    return folder / "journal.jsonl"


def _lock(folder: Path) -> FileLock:
    return FileLock(folder / "lock", thread_local=False)


def read_history(folder: Path) -> RunHistory:
    """Returns a run's history. A record that a crash cut short is skipped, and so is redone."""
    history = RunHistory()
    with contextlib.suppress(FileNotFoundError), _file(folder).open("rb") as lines:
        for number, line in enumerate(lines, 1):
            where = f"Line {number} of {_file(folder)}"
            try:
                data = load_versioned(line, JOURNAL_FORMAT, where)
            except (ValueError, RecursionError):
                continue
            try:
                history.add(_records().validate_python(data))
            except ValidationError:
                raise InputError(
                    f"{where} is not a journal record.", "Restore the file, or start a new run."
                ) from None
    return history


def is_running(folder: Path) -> bool:
    """True if some process holds the lock on the run's journal."""
    try:
        with _lock(folder).acquire(timeout=0):
            return False
    except Timeout:
        return True
    except OSError:
        return False


class Journal:
    """A run's thread-safe, locked journal. `history` includes what earlier processes wrote."""

    def __init__(self, folder: Path) -> None:
        self._path = _file(folder)
        self._file_lock = _lock(folder)
        self._thread_lock = threading.Lock()
        self._mend = (
            f"Free some space or mend the permissions, then `coalboard resume {folder.name}`."
        )
        with writing(self._path, self._mend):
            try:
                self._file_lock.acquire(timeout=_LOCK_WAIT_SECONDS)
            except Timeout:
                raise InputError(
                    f"Run {folder.name} is in use by another process.", "Wait for it to end."
                ) from None
        try:
            self.history = read_history(folder)
        except BaseException:
            self._file_lock.release()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._thread_lock:
            self._file_lock.release()

    def append(self, record: Record) -> None:
        line = json.dumps(_records().dump_python(record), default=str).encode() + b"\n"
        with self._thread_lock:
            if not self._file_lock.is_locked:
                raise StorageError(f"{self._path} is closed.", "Resume the run.")
            with writing(self._path, self._mend):
                # An execution is free to redo, so only the rest waits for the disk.
                self._write(line, durable=not isinstance(record, Executed))
            self.history.add(record)

    def _write(self, line: bytes, *, durable: bool) -> None:
        with self._path.open("a+b") as file:
            if file.seek(0, os.SEEK_END):
                file.seek(-1, os.SEEK_END)
                after_torn_record = file.read(1) != b"\n"
                line = b"\n" * after_torn_record + line
            file.write(line)
            file.flush()
            if durable:
                os.fsync(file.fileno())
