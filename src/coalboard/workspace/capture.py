"""Takes a snapshot: chooses the files to review, and copies the whole project around them."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from coalboard.domain.execution import Execution, Job
from coalboard.domain.rulings import Skipped
from coalboard.domain.target import Selection
from coalboard.errors import InputError
from coalboard.storage import writing
from coalboard.text import clip
from coalboard.workspace.base_commit import BaseCommit
from coalboard.workspace.environment import find_node_modules, find_python, named_python
from coalboard.workspace.git import Blob, Git, GitError, top_level
from coalboard.workspace.gitignore import Patterns
from coalboard.workspace.lines import changed_lines
from coalboard.workspace.records import write_record
from coalboard.workspace.scope import ReviewScope
from coalboard.workspace.snapshot import MANIFEST, Manifest, Snapshot
from coalboard.workspace.snapshot_writer import SnapshotWriter
from coalboard.workspace.sources import Index, WorkingTree
from coalboard.workspace.surroundings import copy_surroundings
from coalboard.workspace.targets import Targets, locate_targets

_LONGEST_DESCRIPTION = 4_000
_LONGEST_MESSAGES = 1_500


@dataclass(frozen=True)
class SnapshotOptions:
    """What to review, and where the project and its tools are."""

    cwd: Path
    diff: str | None = None
    """Review only what changed since the merge base with this revision."""
    staged: bool = False
    """Take files from git's index, and review only what it changes."""
    about: str = ""
    """The user's description of the diff."""
    allow_missing: bool = False
    """Whether a target may be a file that is still to be made."""
    find_root: bool = False
    """Whether `cwd` may be a subfolder, so that the project's root is looked for above it."""
    exclude: tuple[str, ...] = ()
    """Patterns in the syntax of .gitignore, from the working folder. They narrow the scope only."""
    python: Path | None = None
    earlier: Path | None = None
    """The folder of an earlier snapshot, whose unchanged files this one shares."""
    execute: Callable[[Job], Execution] = lambda job: Execution("unavailable")
    """Runs the readers of documents in the sandbox."""


def take_snapshot(paths: Sequence[Path], into: Path, options: SnapshotOptions) -> Snapshot:
    """Freezes the project in the folder `into`. The project itself is only read."""
    targets = locate_targets(paths, options.cwd, options.find_root)
    root = targets.root
    python = options.python and named_python(options.python, options.cwd.absolute())
    is_diff = options.staged or options.diff is not None
    with closing(Git(root)) as git, writing("The snapshot"):
        tracked = _tracked_files(git, root, is_diff)
        ignore_file = git.ignore_file() if tracked is not None and top_level(root) else None
        live = WorkingTree(root, tracked or {}, ignore_file, is_diff)
        source = Index(root, git) if options.staged else live
        commit = git.merge_base(options.diff) if options.diff is not None else None
        base = BaseCommit(git, commit or git.head(), source) if is_diff else None
        _check_missing(targets, base, options)
        writer = SnapshotWriter(into, options.earlier, options.execute)
        scope = ReviewScope(writer, source, base, targets, Patterns(options.exclude))
        scope.choose(live.is_ignored)
        if not scope.paths and not base and (scope.skipped or not options.allow_missing):
            _refuse_empty(targets, scope.skipped, options)
        uncopied = copy_surroundings(writer, source, live, targets, scope.paths)
        if python is None and tracked is not None:
            python = find_python(root, scope.paths, tracked)
        modules = find_node_modules(root, scope.paths)
        messages = clip(git.messages_since(commit), _LONGEST_MESSAGES) if commit else ""
        renamed = base.renamed if base else {}
        gaps = (f"{path}: not checked: {reason}." for path, reason in sorted(scope.gaps.items()))
        manifest = Manifest(
            origin=str(root),
            scope=tuple(scope.paths),
            paths=tuple(sorted(writer.paths)),
            converted=tuple(sorted(writer.converted)),
            documents={path: texts[0] is not None for path, texts in writer.documents.items()},
            with_secrets=tuple(writer.with_secrets),
            named=(*targets.named, *targets.missing),
            skipped=tuple(Skipped(*map(_printable, row)) for row in sorted(scope.skipped.items())),
            changed={p: _changed_lines(writer, base, p) for p in scope.paths} if base else None,
            earlier=_store_earlier_files(writer, base) if base else {},
            selection=Selection(
                workdir=targets.workdir,
                named_files=tuple(sorted(set(targets.named).intersection(scope.paths))),
                about=f"{clip(options.about, _LONGEST_DESCRIPTION)}\n\n{messages}".strip(),
                deleted=tuple(scope.deleted),
                removed=tuple(sorted((*scope.removed, *renamed.values()))),
                renamed=renamed,
                gaps=tuple(map(_printable, gaps)),
                uncopied=uncopied,
            ),
            python=str(python) if python else None,
            node_modules=str(modules) if modules else None,
        )
        write_record(into / MANIFEST, manifest)
    return Snapshot(into, manifest)


def _tracked_files(git: Git, root: Path, is_diff: bool) -> dict[str, Blob] | None:
    """Returns the files that git tracks, or None if git cannot read the repository."""
    if is_diff and top_level(root) is None:
        raise InputError(
            f"{root} is not in a git repository.", "Leave out --diff and --staged, and name paths."
        )
    try:
        return git.index if top_level(root) else {}
    except GitError:
        if is_diff:
            raise
        return None


def _check_missing(targets: Targets, base: BaseCommit | None, options: SnapshotOptions) -> None:
    """Refuses a target that does not exist, unless the diff deleted it or it is to be made."""
    for path in list(targets.missing):
        if base and base.tracks(path):
            targets.missing.remove(path)
            targets.named.append(path)
        elif not options.allow_missing:
            raise InputError(f"The path {targets.root / path} does not exist.", "Check the path.")


def _refuse_empty(targets: Targets, skipped: dict[str, str], options: SnapshotOptions) -> None:
    """Raises InputError, unless `generate` was given a folder or a file that it is to make."""
    folders = [name for name in targets.named if (targets.root / name).is_dir()]
    if options.allow_missing and (folders or targets.missing):
        return
    reasons = [f"{path} ({reason})" for path, reason in sorted(skipped.items())]
    if reasons:
        more = f" and {len(reasons) - 5:,} more" if reasons[5:] else ""
        detail = f"skipped {', '.join(reasons[:5])}{more}"
    else:
        detail = f"{targets.root / (folders or targets.named)[0]} holds no files"
    raise InputError(
        f"There is nothing to review: {detail}.",
        "Name a text file by its real path, or a folder that holds one.",
    )


def _store_earlier_files(writer: SnapshotWriter, base: BaseCommit) -> dict[str, bool]:
    """Stores what undoes the diff, and returns whether each changed file existed before it."""
    earlier = base.earlier_files(writer.paths)
    for path, data in earlier.items():
        if data is not None:
            writer.write("before", path, data)
    return {path: data is not None for path, data in earlier.items()}


def _changed_lines(writer: SnapshotWriter, base: BaseCommit, path: str) -> tuple[int, ...]:
    before, after = writer.documents.get(path) or (base.text(path), writer.text(path))
    return tuple(changed_lines(before or "", after))


def _printable(name: str) -> str:
    """Escapes the bytes of a file name that are not UTF-8."""
    return os.fsencode(name).decode(errors="backslashreplace")
