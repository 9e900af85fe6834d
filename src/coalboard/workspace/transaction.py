"""Swaps the content of several live files, so that an unfinished swap can be rolled back.

Each file gets two hidden neighbours before any file changes: its next content, and a spare of its
present one. Going forward and going back are then renames, which a full disk does not stop. The
caller records its intent first, and calls `roll_back` if the swap did not finish.
"""

import hashlib
import os
import stat
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from coalboard.errors import InputError
from coalboard.storage import read_regular, sync_folder, write_synced
from coalboard.workspace.paths import ancestors, parent_of, passes_link


class ConflictError(InputError):
    """A live file is not what a change was made for."""


@dataclass(frozen=True)
class Swap:
    """One file's present and wanted bytes. None means that there is no file."""

    path: str
    present: bytes | None
    wanted: bytes | None
    mode: int | None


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


def missing_folders(root: Path, swaps: Iterable[Swap]) -> set[str]:
    needed = {
        folder for swap in swaps for folder in ancestors(swap.path) if swap.wanted is not None
    }
    return {folder for folder in needed if not os.path.lexists(root / folder)}


def swap_all(root: Path, swaps: Sequence[Swap]) -> None:
    for folder in sorted(missing_folders(root, swaps)):
        (root / folder).mkdir()
    for swap in swaps:
        for role, data in (("next", swap.wanted), ("spare", swap.present)):
            if data is not None:
                _prepare(root, swap, role, data)
    for swap in swaps:
        if not holds(root, swap.path, swap.present):
            raise ConflictError(
                f"{swap.path} was edited while it was being replaced.",
                "Nothing was changed. Start a new run.",
            )
        _put(root, swap.path, "next", swap.wanted)
    _sync(root, swaps)


def roll_back(root: Path, swaps: Sequence[Swap]) -> list[str]:
    """Undo the swaps, and return the files that were edited since. It is safe to repeat."""
    edited = []
    for swap in swaps:
        if holds(root, swap.path, swap.wanted):
            spare = _neighbour(swap.path, "spare")
            if swap.present is not None and not holds(root, spare, swap.present):
                _prepare(root, swap, "spare", swap.present)
            _put(root, swap.path, "spare", swap.present)
        elif not holds(root, swap.path, swap.present):
            edited.append(swap.path)
    _sync(root, swaps)
    return edited


def tidy(root: Path, paths: Iterable[str], folders: Iterable[str]) -> None:
    """Remove the files' hidden neighbours, and those of the folders that are empty."""
    for path in paths:
        for role in ("next", "spare"):
            neighbour = _neighbour(path, role)
            if not passes_link(root, neighbour) and os.path.lexists(root / neighbour):
                (root / neighbour).unlink()
    for folder in sorted(folders, reverse=True):
        if not passes_link(root, folder):
            with suppress(OSError):
                (root / folder).rmdir()


def _neighbour(path: str, role: str) -> str:
    name = f".coalboard-{hashlib.sha256(path.encode()).hexdigest()[:12]}.{role}"
    return f"{parent_of(path) or '.'}/{name}"


def _prepare(root: Path, swap: Swap, role: str, data: bytes) -> None:
    neighbour = root / _neighbour(swap.path, role)
    write_synced(neighbour, data, swap.mode)
    with suppress(OSError, AttributeError):  # Only root may give a file away, and not on Windows.
        owner, made = (root / swap.path).lstat(), neighbour.lstat()
        if (owner.st_uid, owner.st_gid) != (made.st_uid, made.st_gid):
            os.chown(neighbour, owner.st_uid, owner.st_gid)


def _put(root: Path, path: str, role: str, data: bytes | None) -> None:
    if data is None:
        (root / path).unlink()
    else:
        (root / _neighbour(path, role)).replace(root / path)


def _sync(root: Path, swaps: Sequence[Swap]) -> None:
    for folder in {folder for swap in swaps for folder in ancestors(swap.path)}:
        sync_folder(root / folder)
