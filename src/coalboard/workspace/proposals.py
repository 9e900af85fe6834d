"""A staged change, and the only code that writes to the live project: apply and undo."""

import hashlib
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from coalboard.domain.rulings import Patch
from coalboard.errors import InputError, StorageError
from coalboard.storage import writing
from coalboard.workspace import staging
from coalboard.workspace.diff_writer import diff_from
from coalboard.workspace.paths import folders_of, passes_link, path_from
from coalboard.workspace.records import copies_of, damaged, read_record, write_record
from coalboard.workspace.snapshot import Snapshot
from coalboard.workspace.staging import (
    INTENT,
    MANIFEST,
    STATE,
    Intent,
    ProposalManifest,
    State,
)
from coalboard.workspace.transaction import (
    ConflictError,
    ContentChange,
    Transaction,
    holds,
    mode_of,
)

_LOCK_SECONDS = 30

_Changes = dict[str, ContentChange]
_Fixes = dict[str, tuple[str, ...]]
"""By path, the findings whose fixes a file holds. A file that is not listed holds them all."""


def stage(folder: Path, snapshot: Snapshot, patch: Patch) -> "Proposal":
    """Store the patch, and return its proposal. One that `undo` still needs is kept instead."""
    if (folder / MANIFEST).exists() and (staged := open_proposal(folder)).applied:
        return staged
    staging.write_proposal(folder, snapshot, patch)
    return Proposal(folder)


def open_proposal(folder: Path) -> "Proposal":
    """Return the proposal in the folder, after rolling back an interrupted apply or undo."""
    proposal = Proposal(folder)
    proposal.recover()
    return proposal


def recover_all(proposed_folder: Path) -> list[str]:
    """Roll back every interrupted change, and return a sentence for the user about each."""
    notes = []
    for intent in sorted(proposed_folder.glob(f"*/{INTENT}")):
        try:
            notes.append(Proposal(intent.parent).recover())
        except InputError as error:
            notes.append(f"An interrupted change could not be rolled back. {error}")
    return list(filter(None, notes))


class Proposal:
    """A staged change. Its bytes are read once, so that what is shown is what is written."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.absolute()
        manifest = read_record(folder / MANIFEST, ProposalManifest, "proposal")
        self._changes = staging.read_changes(folder, manifest)
        self._parts = staging.read_parts(folder, manifest)
        self._earlier_files = self._folder / f"{copies_of(manifest)}before"
        self._hashes = sorted(manifest.files.items())
        self._seal = staging.seal_of(folder)
        self.origin = self._trusted_origin(manifest)
        self.title = manifest.title
        self.status = manifest.status
        self.workdir = (manifest.origin and manifest.workdir) or ""
        """The folder of `origin` from which every path that goes in or out is written."""
        self.paths = self._shown(self._changes)
        self.findings = tuple(self._parts)
        """The fingerprints of the findings whose fixes can be applied apart."""

    @property
    def diff(self) -> str:
        return self._diff(self._changes)

    @property
    def digest(self) -> str:
        """A hash of the exact bytes that would be replaced and written, and where."""
        files = [(path, hashes.before, hashes.after) for path, hashes in self._hashes]
        return hashlib.sha256(ascii((str(self.origin), files)).encode()).hexdigest()

    @property
    def applied(self) -> tuple[str, ...]:
        """The files that `undo` would restore."""
        return self._shown(sorted(self._state().applied))

    def preview(
        self, only: Collection[str] | None = None, findings: Collection[str] | None = None
    ) -> dict[str, str]:
        """Return, by path, the diff that `apply` would make with the same arguments."""
        changes, _ = self._plan(self._state(), only, findings)
        return {path_from(self.workdir, p): self._diff({p: changes[p]}) for p in changes}

    def apply(
        self, only: Collection[str] | None = None, findings: Collection[str] | None = None
    ) -> tuple[str, ...]:
        """Write the chosen files, all of them or none, and return the written paths.

        `findings` are fingerprints. Their fixes are added to those that are applied already.
        """
        with self._locked():
            self._finish_or_roll_back()
            state = self._state()
            changes, fixes = self._plan(state, only, findings)
            if changes:
                self._swap(changes, state, fixes, undoing=False)
        return self._shown(changes)

    def _shown(self, paths: Iterable[str]) -> tuple[str, ...]:
        return tuple(path_from(self.workdir, path) for path in paths)

    def _diff(self, changes: _Changes) -> str:
        return diff_from(self.workdir, staging.diff_of(changes))

    def _plan(
        self, state: State, only: Collection[str] | None, findings: Collection[str] | None
    ) -> tuple[_Changes, _Fixes]:
        """Return the changes to make, and the fixes that the files will then hold."""
        if unknown := sorted(set(findings or ()) - set(self._parts)):
            raise InputError(f"The proposal has no separate fix for the finding {unknown[0]}.")
        offered = {
            path_from(self.workdir, path): path
            for path in self._changes
            if findings is None or any(path in self._parts[name] for name in findings)
        }
        if unknown := sorted(set(only or ()) - set(offered)):
            raise InputError(
                f"The proposal does not change {unknown[0]}.", f"Choose from: {', '.join(offered)}."
            )
        chosen = [offered[name] for name in offered if only is None or name in only]
        fixes = dict(state.findings)
        for path in chosen:
            if findings is None:
                fixes.pop(path, None)
            elif path in fixes or path not in state.applied:
                names = {*findings, *fixes.get(path, ())}
                fixes[path] = tuple(n for n in self._parts if n in names and path in self._parts[n])
        changes = self._differences(chosen, state, fixes, undoing=False)
        if chosen and not changes:
            raise InputError("The change is already applied.", "`coalboard undo` reverts it.")
        return changes, {path: fixes[path] for path in fixes if path in (*state.applied, *changes)}

    def undo(self) -> tuple[str, ...]:
        """Restore every applied file, or none, and return the restored paths."""
        with self._locked():
            self._finish_or_roll_back()
            state = self._state()
            if not state.applied:
                raise InputError("The change is not applied.", "There is nothing to undo.")
            paths = sorted(state.applied)
            # The user may have put some files back already.
            left = [p for p in paths if not holds(self.origin, p, self._changes[p].before)]
            self._swap(self._differences(left, state, {}, undoing=True), state, {}, undoing=True)
        return self._shown(paths)

    def recover(self) -> str | None:
        """Roll back an interrupted change, and return a sentence about it, if there was one.

        Nobody has consented to this, so it acts only on an intent that was written here.
        """
        if not os.path.lexists(self._folder / INTENT):
            return None
        with self._locked():
            intent = self._intent()
            if intent and intent.seal != self._seal:
                return (
                    f"The proposal {self._folder.name} was copied here in the middle of a change,"
                    " and is left alone. If it is yours, apply or undo it."
                )
            return self._finish_or_roll_back()

    def _swap(self, changes: _Changes, state: State, fixes: _Fixes, *, undoing: bool) -> None:
        """Record the intent, change the files, and record the new state. A failure rolls back."""
        self._refuse_conflicts(changes, undoing=undoing)
        modes = {path: mode_of(self.origin, path) for path in changes}
        modes |= {path: state.applied.get(path) for path in changes if modes[path] is None}
        transaction = Transaction(self.origin, changes, modes)
        folders = tuple(sorted({*state.folders, *transaction.missing_folders()}))
        intent = Intent(
            seal=self._seal, undoing=undoing, modes=modes, folders=folders, findings=fixes
        )
        goal = State(
            seal=self._seal,
            applied={} if undoing else state.applied | modes,
            folders=() if undoing else folders,
            findings=fixes,
        )
        try:
            write_record(self._folder / INTENT, intent)
            transaction.commit()
            write_record(self._folder / STATE, goal)  # From here on, the swap has happened.
        except BaseException:
            self._finish_or_roll_back()
            raise
        with suppress(OSError):  # Only tidying is left, which the next opening does too.
            self._finish_or_roll_back()

    def _refuse_conflicts(self, changes: _Changes, *, undoing: bool) -> None:
        for path in changes:
            if passes_link(self.origin, path):
                raise ConflictError(
                    f"{path} is now reached through a link.",
                    "Nothing was changed. Remove the link.",
                )
        edited = [path for path in changes if not holds(self.origin, path, changes[path].before)]
        if edited and undoing:
            raise ConflictError(
                f"Changed since the proposal was applied: {', '.join(edited)}.",
                "Nothing was undone, so that those edits are not lost. "
                f"The earlier files are in {self._earlier_files}.",
            )
        if edited:
            raise ConflictError(
                f"Changed since the snapshot was taken: {', '.join(edited)}.",
                "Nothing was applied. Start a new run on the files as they are now.",
            )

    def _finish_or_roll_back(self) -> str | None:
        """Roll back a swap that `state.json` does not record, tidy, and return a note of it."""
        intent = self._intent()
        if intent is None:
            return None
        note = None
        # Once the state records the swap, no file differs from what the intent wants.
        state = self._state()
        changes = self._differences(intent.modes, state, intent.findings, undoing=intent.undoing)
        transaction = Transaction(self.origin, changes, intent.modes)
        if changes:
            edited = transaction.roll_back()
            verb = "undo" if intent.undoing else "apply"
            note = f"Rolled back an interrupted {verb} of {self._folder.name}."
            note += f" Left alone, as edited since: {', '.join(edited)}." if edited else ""
        transaction.tidy(folders_of(self._changes).intersection(intent.folders))
        (self._folder / INTENT).unlink()
        return note

    def _differences(
        self, paths: Iterable[str], state: State, fixes: _Fixes, *, undoing: bool
    ) -> _Changes:
        """Return a change for each file whose recorded content is not the wanted one."""
        changes = {}
        for path in paths:
            before = self._changes[path].before
            present = self._content(path, state.findings) if path in state.applied else before
            wanted = before if undoing else self._content(path, fixes)
            if present != wanted:
                changes[path] = ContentChange(present, wanted)
        return changes

    def _content(self, path: str, fixes: _Fixes) -> bytes | None:
        if path not in fixes:
            return self._changes[path].after
        versions = [self._parts[name][path] for name in fixes[path]]
        return staging.merge_versions(path, self._changes[path].before, versions)

    def _state(self) -> State:
        state = read_record(self._folder / STATE, State, "proposal")
        self._check_known(state.applied, state.findings)
        return state

    def _intent(self) -> Intent | None:
        if not os.path.lexists(self._folder / INTENT):
            return None
        intent = read_record(self._folder / INTENT, Intent, "proposal")
        self._check_known(intent.modes, intent.findings)
        return intent

    def _check_known(self, paths: Collection[str], findings: _Fixes) -> None:
        if not set(paths) <= self._changes.keys():
            raise damaged("proposal", self._folder, "its state names a file that it lacks")
        for path, names in findings.items():
            if not names or not all(path in self._parts.get(name, ()) for name in names):
                raise damaged("proposal", self._folder, "its state names a fix that it lacks")

    def _trusted_origin(self, manifest: ProposalManifest) -> Path:
        """Return the project's root. A stored root counts only if it was stored here."""
        if manifest.origin is None and (home := staging.home_of(self._folder)):
            return home
        if manifest.origin and self._state().seal == self._seal:
            return Path(manifest.origin)
        raise InputError(
            f"The proposal in {self._folder} was copied or edited after it was staged.",
            "Start a new run.",
        )

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Hold the project's one lock, since two proposals may change the same file."""
        from filelock import FileLock, Timeout

        lock = self._folder.parent / ".lock"
        if lock.is_symlink():
            raise InputError(f"{lock} is a link.", "Delete it.")
        with writing("The change"):
            try:
                with FileLock(lock, timeout=_LOCK_SECONDS):
                    yield
            except Timeout:
                raise StorageError(
                    "Another apply or undo is at work in this project.", "Try again once it ends."
                ) from None
