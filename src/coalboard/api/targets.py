"""Turns an invocation's paths into the run's snapshot, and checks its sources."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from coalboard.api.invocation import Invocation
from coalboard.api.store import Store
from coalboard.config import Settings
from coalboard.documents import read_document_text
from coalboard.domain.execution import Sandbox
from coalboard.errors import InputError
from coalboard.sandbox import open_sandbox
from coalboard.storage import writing
from coalboard.text import is_url
from coalboard.workspace import Snapshot, SnapshotOptions, open_snapshot, take_snapshot
from coalboard.workspace.proposals import recover_all


def snapshot_for(
    invocation: Invocation,
    settings: Settings,
    folder: Path,
    notify: Callable[[str], None],
    sandbox: Sandbox,
) -> Snapshot | None:
    """Returns the run's snapshot. It is taken once, so a resumed run sees the same files."""
    if not invocation.paths:
        return None
    final, partial = folder / "snapshot", folder / "snapshot.partial"
    if not final.exists():
        for recovered in recover_all(Store.of(settings).proposed):
            notify(recovered)
        options = SnapshotOptions(
            cwd=settings.root,
            diff=invocation.diff,
            staged=invocation.staged,
            about=invocation.about,
            allow_missing=invocation.command == "generate",
            find_root=invocation.find_root,
            exclude=settings.exclude,
            python=settings.python,
            execute=sandbox.execute,
            earlier=_latest_snapshot(Store.of(settings)),
        )
        with writing(folder):
            shutil.rmtree(partial, ignore_errors=True)
            take_snapshot([settings.root / path for path in invocation.paths], partial, options)
            partial.rename(final)
    return open_snapshot(final)


def _latest_snapshot(store: Store) -> Path | None:
    snapshots = (folder / "snapshot" for folder in reversed(store.run_folders()))
    return next((each for each in snapshots if each.is_dir() and not each.is_symlink()), None)


def extracted_text(path: Path) -> str:
    """Returns the text of a document that holds a task, or goes with one."""
    with closing(open_sandbox()) as sandbox:
        return read_document_text(path, sandbox.execute, what="task file")


def separate_folders(invocation: Invocation, root: Path) -> Invocation:
    """Returns the invocation with a question's folders as `paths`, and the rest as `sources`."""
    if invocation.command != "ask":
        return invocation
    given = (*invocation.sources, *invocation.paths)
    named = dict.fromkeys(
        each if is_url(each) else each.removeprefix("./") or "." for each in given
    )
    folders = tuple(each for each in named if each and not is_url(each) and (root / each).is_dir())
    return replace(invocation, paths=folders, sources=tuple(n for n in named if n not in folders))


def check_sources(sources: Sequence[str], root: Path) -> None:
    """Raises InputError for a source that is neither a URL nor a file."""
    for source in sources:
        if not is_url(source) and not (root / source).is_file():
            raise InputError(
                f"The source {source} is neither a file nor an http(s) URL.", "Check the path."
            )
