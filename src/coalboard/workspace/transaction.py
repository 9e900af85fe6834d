"""Swaps the content of several live files, so that an unfinished swap can be rolled back.

Each file gets two hidden neighbours before any file changes: its next content, and a spare of its
present one. Going forward and going back are then renames, which a full disk does not stop. The
caller records its intent first, and calls `roll_back` if the swap did not finish.
"""

import hashlib
import os
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import NamedTuple

from coalboard.errors import InputError
from coalboard.storage import read_regular, sync_folder, write_synced
from coalboard.workspace.paths import folders_of, parent_of, passes_link


class ConflictError(InputError):
    """A live file is not what a change was made for."""


class ContentChange(NamedTuple):
    """One file's bytes before and after a change. None means that there is no file."""

    before: bytes | None
    after: bytes | None


def holds(root: Path, path: str, data: bytes | None) -> bool:
    """Whether the live file has exactly these bytes, and is reached through no link."""
    try:
        return not passes_link(root, path) and read_regular(root / path).data == data
    except FileNotFoundError:
        return data is None
    except OSError:
        return False


def mode_of(root: Path, path: str) -> int | None:
    try:
        return stat.S_IMODE((root / path).lstat().st_mode)
    except FileNotFoundError:
        return None


@dataclass(frozen=True)
class Transaction:
    """A change to the files under `root`, with the mode that each new version gets."""

    root: Path
    changes: Mapping[str, ContentChange]
    modes: Mapping[str, int | None]

    def missing_folders(self) -> set[str]:
        written = (path for path, change in self.changes.items() if change.after is not None)
        return {folder for folder in folders_of(written) if not os.path.lexists(self.root / folder)}

    def commit(self) -> None:
        """Swaps each file in turn. Raises ConflictError at one that was edited meanwhile."""
        for path, change in self.changes.items():
            self._prepare(path, "next", change.after)
            self._prepare(path, "spare", change.before)
        for path, change in self.changes.items():
            if not holds(self.root, path, change.before):
                raise ConflictError(
                    f"{path} was edited while it was being replaced.",
                    "Nothing was changed. Start a new run.",
                )
            self._put(path, "next", change.after)
        self._sync()

    def roll_back(self) -> list[str]:
        """Undoes the swaps, and returns the files that were edited since. It is safe to repeat."""
        edited = []
        for path, change in self.changes.items():
            if holds(self.root, path, change.after):
                if not holds(self.root, _neighbour(path, "spare"), change.before):
                    self._prepare(path, "spare", change.before)
                self._put(path, "spare", change.before)
            elif not holds(self.root, path, change.before):
                edited.append(path)
        self._sync()
        return edited

    def tidy(self, folders: Iterable[str]) -> None:
        """Removes the hidden neighbours of the files in `modes`, and the folders if empty."""
        for path, role in product(self.modes, ("next", "spare")):
            neighbour = _neighbour(path, role)
            if not passes_link(self.root, neighbour) and os.path.lexists(self.root / neighbour):
                (self.root / neighbour).unlink()
        for folder in sorted(folders, reverse=True):
            if not passes_link(self.root, folder):
                with suppress(OSError):
                    (self.root / folder).rmdir()

    def _prepare(self, path: str, role: str, data: bytes | None) -> None:
        if data is None:
            return
        neighbour = self.root / _neighbour(path, role)
        write_synced(neighbour, data, self.modes[path])
        with suppress(OSError, AttributeError):  # Only root may give a file away; not on Windows.
            owner, made = (self.root / path).lstat(), neighbour.lstat()
            if (owner.st_uid, owner.st_gid) != (made.st_uid, made.st_gid):
                os.chown(neighbour, owner.st_uid, owner.st_gid)

    def _put(self, path: str, role: str, data: bytes | None) -> None:
        if data is None:
            (self.root / path).unlink()
        else:
            (self.root / _neighbour(path, role)).replace(self.root / path)

    def _sync(self) -> None:
        for folder in folders_of(self.changes):
            sync_folder(self.root / folder)


def _neighbour(path: str, role: str) -> str:
    name = f".coalboard-{hashlib.sha256(path.encode()).hexdigest()[:12]}.{role}"
    return f"{parent_of(path) or '.'}/{name}"
