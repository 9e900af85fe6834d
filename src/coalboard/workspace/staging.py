"""Writes and reads a proposal's folder.

proposal.json   the manifest, which never changes
before/ after/  each file's bytes, checked against the manifest whenever they are read
parts/N/        the files as the Nth finding's fix alone leaves them (since format 2)
state.json      which files are applied, and with which findings' fixes
intent.json     there only while files are being swapped
change.diff     a copy for people and other tools; nothing reads it back

Since format 2, the folders lie within node_modules/: see `records.COPIES`.
"""

import hashlib
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from coalboard.documents import is_extracted
from coalboard.domain.rulings import AnswerStatus, Patch
from coalboard.errors import InputError
from coalboard.storage import read_regular, write_synced, writing
from coalboard.text import unify_newlines
from coalboard.workspace.diff_writer import render_diff
from coalboard.workspace.encodings import saved_like, text_in
from coalboard.workspace.merging import merge_changes
from coalboard.workspace.patches import check_path
from coalboard.workspace.paths import folders_of, passes_link
from coalboard.workspace.records import (
    COPIES,
    ProjectPath,
    Record,
    copies_of,
    damaged,
    write_record,
)
from coalboard.workspace.secrets import HIDDEN
from coalboard.workspace.snapshot import Snapshot
from coalboard.workspace.transaction import ContentChange

MANIFEST, STATE, INTENT = "proposal.json", "state.json", "intent.json"
MAX_CHANGED_FILES = 1000

Mode = Annotated[int, Field(ge=0, le=0o7777)] | None
Files = dict[str, bytes | None]
"""Each file's bytes by path. None means that the file is deleted."""


class Hashes(BaseModel):
    """A file's hash before and after the change. None means that there is no file."""

    before: str | None
    after: str | None


class ProposalManifest(Record):
    """The contents of proposal.json."""

    format: int = 2
    title: str
    status: AnswerStatus
    origin: str | None
    """None for the project whose `.coalboard/proposed` holds the proposal, wherever it moves."""
    workdir: ProjectPath | None = None
    """The subfolder in which the run was started. The user names files from there."""
    files: dict[ProjectPath, Hashes] = Field(max_length=MAX_CHANGED_FILES)
    parts: dict[str, dict[ProjectPath, str | None]] = Field(default_factory=dict)
    """By a finding's fingerprint, the hash of each file as that finding's fix leaves it."""


class State(Record):
    """The contents of state.json: what is applied."""

    seal: str
    """See `seal_of`."""
    applied: dict[ProjectPath, Mode]
    """Each applied file's mode beforehand, which the undoing of a deletion needs."""
    folders: tuple[ProjectPath, ...]
    """Made by `apply`, for `undo` to remove."""
    findings: dict[ProjectPath, tuple[str, ...]] = Field(default_factory=dict)
    """The fixes that each applied file holds. A file that is not listed holds the whole change."""


class Intent(Record):
    """The contents of intent.json: the apply or undo that is under way."""

    seal: str
    undoing: bool
    modes: dict[ProjectPath, Mode]
    """The files to swap."""
    folders: tuple[ProjectPath, ...]
    """To remove afterwards, if they are empty."""
    findings: dict[ProjectPath, tuple[str, ...]] = Field(default_factory=dict)
    """What `State.findings` will be once the swap has happened."""


def write_proposal(folder: Path, snapshot: Snapshot, patch: Patch) -> None:
    """Replace the folder with the patch, and with each finding's part of it."""
    changes = dict(_changes(snapshot, patch.files))
    if not 0 < len(changes) <= MAX_CHANGED_FILES:
        raise InputError(
            f"The patch changes {len(changes):,} files.",
            f"A proposal takes from 1 to {MAX_CHANGED_FILES:,}.",
        )
    if clashes := sorted(folders_of(changes) & changes.keys()):
        raise InputError(f"The patch has {clashes[0]} as a file and as a folder.", "Rename one.")
    parts: dict[str, Files] = {}
    for fingerprint, texts in patch.parts.items():
        files = {path: change.after for path, change in _changes(snapshot, texts)}
        if files and files.keys() <= changes.keys():
            parts[fingerprint] = files
    manifest = ProposalManifest(
        title=patch.title,
        status=patch.status,
        origin=None if home_of(folder) == snapshot.origin else str(snapshot.origin),
        workdir=snapshot.selection.workdir or None,
        files={p: Hashes(before=_hash(old), after=_hash(new)) for p, (old, new) in changes.items()},
        parts={name: {path: _hash(part[path]) for path in part} for name, part in parts.items()},
    )
    draft = folder.with_name(f".{folder.name}.draft")
    try:
        with writing("The proposal"):
            shutil.rmtree(draft, ignore_errors=True)
            _write_folder(draft, manifest, changes, parts)
            shutil.rmtree(folder, ignore_errors=True)
            draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _write_folder(
    folder: Path,
    manifest: ProposalManifest,
    changes: dict[str, ContentChange],
    parts: dict[str, Files],
) -> None:
    sides = {
        "before": {path: change.before for path, change in changes.items()},
        "after": {path: change.after for path, change in changes.items()},
        **{f"parts/{number}": files for number, files in enumerate(parts.values(), 1)},
    }
    for side, files in sides.items():
        for path, data in files.items():
            if data is not None:
                write_synced(folder / COPIES / side / path, data, 0o600)
    write_synced(folder / "change.diff", diff_of(changes).encode())
    write_record(folder / MANIFEST, manifest)
    write_record(folder / STATE, State(seal=seal_of(folder), applied={}, folders=()))


def _changes(
    snapshot: Snapshot, texts: Mapping[str, str | None]
) -> Iterator[tuple[str, ContentChange]]:
    """Yield each file that the texts alter, as bytes. Raise for one that must not be written."""
    held = set(snapshot.paths)
    for path, text in sorted(texts.items()):
        if passes_link(snapshot.origin, check_path(path)):
            raise InputError(f"{path} is reached through a link.", "Change the real file.")
        if path not in held and snapshot.exists(path):
            raise InputError(
                f"The patch would replace {path}, which exists but was not reviewed.",
                "Name it among the paths, and start a new run.",
            )
        if text is not None and is_extracted(path) and not snapshot.selection.first_format:
            raise InputError(
                f"{path} is a document, and only its text was reviewed.",
                "Make the change in the program that wrote it.",
            )
        before = snapshot.original(path) if path in held else None
        if before is not None and text_in(before) is None:
            raise InputError(f"{path} is a binary file.", "Change text files only.")
        if text is not None and text.count(HIDDEN) > (text_in(before) or "").count(HIDDEN):
            raise InputError(
                f"The patch would write {HIDDEN} over a credential in {path}.",
                "Move the credential out of the file, and start a new run.",
            )
        after = None if text is None else saved_like(path, before, unify_newlines(text))
        if after != before:
            yield path, ContentChange(before, after)


def read_changes(folder: Path, manifest: ProposalManifest) -> dict[str, ContentChange]:
    """Return the whole change by path, checked against the manifest."""
    changes = {}
    for path, hashes in sorted(manifest.files.items()):
        before = _read(folder, f"{copies_of(manifest)}before", path, hashes.before)
        after = _read(folder, f"{copies_of(manifest)}after", path, hashes.after)
        # A diff shows text, so a change to anything but text would go unseen.
        if text_in(before) == text_in(after):
            raise damaged("proposal", folder, f"{path} is not as it was staged")
        changes[path] = ContentChange(before, after)
    return changes


def read_parts(folder: Path, manifest: ProposalManifest) -> dict[str, Files]:
    """Return each finding's own fix by fingerprint, checked against the manifest."""
    parts = {}
    for number, (fingerprint, hashes) in enumerate(manifest.parts.items(), 1):
        if not hashes.keys() <= manifest.files.keys():
            raise damaged("proposal", folder, "a finding's fix names a file that it lacks")
        side = f"{copies_of(manifest)}parts/{number}"
        parts[fingerprint] = {path: _read(folder, side, path, hashes[path]) for path in hashes}
    return parts


def _read(folder: Path, side: str, path: str, expected_hash: str | None) -> bytes | None:
    if expected_hash is None:
        return None
    try:
        data = read_regular(folder / side / path).data
    except OSError as error:
        raise damaged("proposal", folder, f"{path}: {error.strerror}") from None
    if _hash(data) != expected_hash:
        raise damaged("proposal", folder, f"{path} is not as it was staged")
    if text_in(data) is None:
        raise damaged("proposal", folder, f"{path} is not text")
    return data


def merge_versions(path: str, before: bytes | None, versions: list[bytes | None]) -> bytes | None:
    """Return the file with the edits of every version in it, or raise if they overlap."""
    text = text_in(versions[0])
    for version in versions[1:]:
        merged = merge_changes({path: text}, {path: text_in(version)}, lambda _: text_in(before))
        if merged is None:
            raise InputError(
                f"These findings' fixes change the same lines of {path}.",
                "Nothing was applied. Choose one of them, or apply the whole change.",
            )
        text = merged[path]
    return None if text is None else saved_like(path, before, text)


def diff_of(changes: Mapping[str, ContentChange]) -> str:
    after = {path: text_in(change.after) for path, change in changes.items()}
    return render_diff(after, lambda path: text_in(changes[path].before))


def _hash(data: bytes | None) -> str | None:
    return None if data is None else hashlib.sha256(data).hexdigest()


def home_of(folder: Path) -> Path | None:
    """Return the project that keeps this proposal in its own `.coalboard/proposed`."""
    store = folder.absolute().parent.parent
    return store.parent.resolve() if store.name == ".coalboard" else None


def seal_of(folder: Path) -> str:
    """Return a hash of the manifest and its inode, which a copy or an edit changes."""
    status = (folder / MANIFEST).lstat()
    identity = f"{status.st_ino} {status.st_mtime_ns} ".encode()
    return hashlib.sha256(identity + read_regular(folder / MANIFEST).data).hexdigest()
