"""Copies the rest of the project around the scope: what the reviewed code may import or open."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain, islice

from coalboard.domain.execution import MEBIBYTE
from coalboard.domain.rulings import Skipped
from coalboard.languages.files import is_code
from coalboard.text import counted
from coalboard.workspace.ignored_modules import ignored_modules, without_private_values
from coalboard.workspace.paths import ancestors
from coalboard.workspace.scope import MAX_REVIEWED_BYTES
from coalboard.workspace.snapshot_writer import LIMITS, MAX_FILES, SnapshotWriter
from coalboard.workspace.sources import (
    IGNORED,
    MAX_COPIED_BYTES,
    SUBMODULE,
    FolderLinkError,
    SkipError,
    Source,
    TooLargeError,
    WorkingTree,
)
from coalboard.workspace.targets import Targets, is_general_folder


def copy_surroundings(
    writer: SnapshotWriter,
    source: Source,
    live: WorkingTree,
    targets: Targets,
    scope: Sequence[str],
) -> tuple[str, ...]:
    """Copies as much as the limits allow, and returns a sentence on each thing left out."""
    found = _entries(source, targets, scope)
    paths = (each for each in found if isinstance(each, str))
    # Large files come last, so that they cannot crowd out the code.
    large = _copy(writer, source, paths, MAX_REVIEWED_BYTES)
    too_large = _copy(writer, source, large, MAX_COPIED_BYTES)
    on_disk = found if source is live else _entries(live, targets, scope)
    for path in ignored_modules(targets.root, _skipped_as(IGNORED, on_disk)):
        if writer.takes(path):
            with suppress(SkipError):
                data = live.read(path, MAX_COPIED_BYTES).data
                if (safe := without_private_values(targets.root, path, data)) is not None:
                    writer.write("tree", path, safe)
    notes = []
    if too_large:
        notes.append(
            f"The sandbox lacks {counted(len(too_large), 'file')} of over"
            f" {MAX_COPIED_BYTES // MEBIBYTE} MiB, such as {too_large[0]}."
        )
    if writer.is_full:
        notes.append(f"The sandbox holds only the nearest {LIMITS} of the project.")
    return tuple(notes)


def _entries(source: Source, targets: Targets, scope: Sequence[str]) -> list[str | Skipped]:
    """Lists the project. In too large a one, the entries nearest to the scope come first."""

    def walk_each(starts: Iterable[str]) -> list[str | Skipped]:
        walks = (islice(source.walk(start), MAX_FILES) for start in starts)
        return list(dict.fromkeys(chain.from_iterable(walks)))

    if is_general_folder(targets.root):  # Only its loose code, and the folders with a target.
        top = source.entries("")
        loose = {name for name, is_folder in top.items() if is_code(name) and not is_folder}
        return walk_each(sorted(loose | {path.partition("/")[0] for path in targets.named}))
    found = list(islice(source.walk(""), MAX_FILES + 1))
    if len(found) > MAX_FILES and scope:
        return walk_each(ancestors(scope[0]))
    whole = WorkingTree(targets.root, {})
    submodules = (whole.walk(each.rstrip("/")) for each in _skipped_as(SUBMODULE, found))
    return [*found, *islice(chain.from_iterable(submodules), MAX_FILES)]


def _skipped_as(reason: str, entries: list[str | Skipped]) -> list[str]:
    return [each.path for each in entries if isinstance(each, Skipped) and each.reason == reason]


def _copy(writer: SnapshotWriter, source: Source, paths: Iterable[str], limit: int) -> list[str]:
    """Copies the files that the snapshot lacks, and returns those that are over the limit."""
    too_large = []
    for path in filter(writer.takes, paths):
        try:
            writer.add(path, source.read(path, limit, follow=True))
        except TooLargeError:
            too_large.append(path)
        except FolderLinkError as link:
            writer.add_link(path, link.folder)
        except SkipError:
            continue
    return too_large
