"""Takes a snapshot: chooses the files to review, and copies the whole project around them."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path, PurePosixPath

from coalboard import documents
from coalboard.domain.execution import MEBIBYTE, Execution, Job
from coalboard.domain.rulings import Skipped
from coalboard.domain.target import Selection
from coalboard.errors import InputError
from coalboard.languages.files import is_code, is_source
from coalboard.storage import FileContent, writing
from coalboard.text import clip, counted, decode
from coalboard.workspace.base_commit import BaseCommit, changed_lines
from coalboard.workspace.environment import find_node_modules, find_python, named_python
from coalboard.workspace.generated import GeneratedFiles
from coalboard.workspace.git import Blob, Git, GitError, top_level
from coalboard.workspace.gitignore import Patterns
from coalboard.workspace.ignored_modules import ignored_modules, without_private_values
from coalboard.workspace.paths import ancestors, is_within
from coalboard.workspace.records import write_record
from coalboard.workspace.snapshot import MANIFEST, Manifest, Snapshot
from coalboard.workspace.snapshot_writer import MAX_FILES, MAX_TOTAL_BYTES, SnapshotWriter
from coalboard.workspace.sources import (
    IGNORED,
    MAX_COPIED_BYTES,
    SUBMODULE,
    UNREADABLE,
    FolderLinkError,
    Index,
    SkipError,
    Source,
    TooLargeError,
    WorkingTree,
)
from coalboard.workspace.targets import Targets, is_general_folder, locate_targets

MAX_REVIEWED_BYTES = 2 * MEBIBYTE
_LONGEST_DESCRIPTION = 4_000
_LONGEST_MESSAGES = 1_500


@dataclass(frozen=True)
class SnapshotOptions:
    cwd: Path
    diff: str | None = None
    """Review only what changed since the merge base with this revision."""
    staged: bool = False
    """Take files from git's index, and review only what it changes."""
    about: str = ""
    """The user's description of the diff."""
    allow_missing: bool = False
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
    with closing(Git(root)) as git, writing("The snapshot"):
        tracked = _tracked_files(git, root, options)
        is_diff = options.staged or options.diff is not None
        ignore_file = git.ignore_file() if tracked is not None and top_level(root) else None
        live = WorkingTree(root, tracked or {}, ignore_file, is_diff)
        source = Index(root, git) if options.staged else live
        commit = git.merge_base(options.diff) if options.diff is not None else None
        base = BaseCommit(git, commit or git.head(), source) if is_diff else None
        _check_missing(targets, base, options)
        writer = SnapshotWriter(into, options.earlier, options.execute)
        scope = _Scope(writer, source, base, targets)
        scope.choose(Patterns(options.exclude), live.is_ignored)
        if not scope.paths and not is_diff and (scope.skipped or not options.allow_missing):
            _refuse_empty(targets, scope.skipped, options)
        uncopied = _Surroundings(writer, source, live, targets).copy(scope.paths)
        if python is None and tracked is not None:
            python = find_python(root, scope.paths, tracked)
        messages = clip(git.messages_since(commit), _LONGEST_MESSAGES) if commit else ""
        about = f"{clip(options.about, _LONGEST_DESCRIPTION)}\n\n{messages}".strip()
        manifest = scope.manifest(python, about, uncopied)
        write_record(into / MANIFEST, manifest)
    return Snapshot(into, manifest)


def _tracked_files(git: Git, root: Path, options: SnapshotOptions) -> dict[str, Blob] | None:
    """The files that git tracks. None where there is a repository that git cannot read."""
    needed = options.staged or options.diff is not None
    if needed and top_level(root) is None:
        raise InputError(
            f"{root} is not in a git repository.", "Leave out --diff and --staged, and name paths."
        )
    try:
        return git.index if top_level(root) else {}
    except GitError:
        if needed:
            raise
        return None


def _check_missing(targets: Targets, base: BaseCommit | None, options: SnapshotOptions) -> None:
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
    listed = ", ".join(reasons[:5]) + (f" and {len(reasons) - 5:,} more" if reasons[5:] else "")
    raise InputError(
        "There is nothing to review: "
        + (f"skipped {listed}." if reasons else f"{targets.root / folders[0]} holds no files."),
        "Name a text file by its real path, or a folder that holds one.",
    )


class _Scope:
    """The files to review, and those that were passed over."""

    def __init__(
        self, writer: SnapshotWriter, source: Source, base: BaseCommit | None, targets: Targets
    ) -> None:
        self.paths: list[str] = []
        self.skipped: dict[str, str] = {}
        self._writer = writer
        self._source = source
        self._base = base
        self._targets = targets
        self._gaps: dict[str, str] = {}
        self._deleted: list[str] = []
        self._removed: list[str] = []
        walk = partial(source.walk, "")
        self._generated = GeneratedFiles(self._text, walk)
        self._generated_before = GeneratedFiles(base.text if base else self._text, walk)

    def choose(self, excluded: Patterns, is_ignored: Callable[[str], bool]) -> None:
        for entry in self._targets.skipped:
            self._skip(entry.path, entry.reason, is_gap=is_source(entry.path))
        chosen = dict(self._candidates(excluded))
        if len(chosen) > MAX_FILES:
            raise _too_large()
        for path in sorted(chosen):
            self.skipped.pop(path, None)
            self._take(path, chosen[path])
            if self._writer.is_full:
                raise _too_large()
        if self._base:
            self._base.find_renames(self.paths, self._writer.text)
            self._choose_deleted(self._base, excluded, is_ignored)

    def _candidates(self, excluded: Patterns) -> Iterator[tuple[str, str]]:
        """Each file with the target that holds it. The narrowest target comes last."""
        for target in sorted(self._targets.named, key=len):
            for found in self._source.walk(target):
                if isinstance(found, Skipped):
                    if not self._base or self._base.may_hide_changes(found):
                        self._skip(found.path, found.reason, found.reason.startswith(UNREADABLE))
                elif self._base and not self._base.differs(found):
                    continue
                elif found != target and (outermost := self._excluded_as(found, excluded)):
                    self.skipped[outermost] = "excluded"
                else:
                    yield found, target

    def _choose_deleted(
        self, base: BaseCommit, excluded: Patterns, is_ignored: Callable[[str], bool]
    ) -> None:
        for path in base.deleted:
            if named := [each for each in self._targets.named if is_within(path, each)]:
                self.skipped[path] = "deleted by the diff"
                self._removed.append(path)
                text = base.text(path)
                if text is not None and not (
                    documents.is_extracted(path)
                    or is_ignored(path)
                    or self._excluded_as(path, excluded)
                    or self._generated_before.kind_of(path, text, max(named, key=len))
                ):
                    self._deleted.append(path)

    def _take(self, path: str, target: str) -> None:
        is_document = documents.reader_for(path) is not None
        try:
            file = self._source.read(
                path, documents.MAX_BYTES if is_document else MAX_REVIEWED_BYTES
            )
        except SkipError as error:
            kind = self._generated_kind(path, "", target)
            is_due = path == target or isinstance(error, TooLargeError) or error.is_unreadable
            self._skip(
                path, kind or str(error), is_due and (is_document or is_source(path)) and not kind
            )
            return
        if documents.is_extracted(path):
            self._take_document(path, target, file)
            return
        decoded = decode(file.data)
        if decoded is None:
            # The suffix .ts is also a video's.
            self._skip(
                path, "a binary file", is_document or (is_source(path) and not path.endswith(".ts"))
            )
        elif self._base and self._base.text(path) == decoded[0]:
            return
        elif kind := self._generated_kind(path, decoded[0], target):
            self.skipped[path] = kind
        else:
            self._writer.add(path, file)
            self.paths.append(path)

    def _take_document(self, path: str, target: str, file: FileContent) -> None:
        if kind := self._generated_kind(path, "", target):
            self.skipped[path] = kind
        elif not PurePosixPath(path).name.startswith("~$"):  # Office's mark of an open file.
            before = self._base.data(path) if self._base else None
            self._writer.add_document(path, file, before)
            self.paths.append(path)

    def _generated_kind(self, path: str, text: str, target: str) -> str:
        kind = "" if path == target else self._generated.kind_of(path, text, target)
        before = self._base.text(path) if kind and self._base else None
        # A change cannot hide its edit of a file by marking that file as generated.
        return (
            kind if before is None or self._generated_before.kind_of(path, before, target) else ""
        )

    def _text(self, path: str) -> str | None:
        with suppress(SkipError):
            decoded = decode(self._source.read(path, MAX_REVIEWED_BYTES).data)
            return decoded[0] if decoded else None
        return None

    def _skip(self, path: str, reason: str, is_gap: bool) -> None:
        self.skipped[path] = reason
        if is_gap:
            self._gaps[path] = reason

    def _excluded_as(self, path: str, patterns: Patterns) -> str | None:
        """The outermost folder of the path that is excluded, or else the path, or None."""
        prefix = f"{self._targets.workdir}/"
        folders = [f"{folder}/" for folder in ancestors(path) if folder]
        entries = (each for each in (*reversed(folders), path) if not prefix.startswith(each))
        return next((each for each in entries if patterns.verdict(each.removeprefix(prefix))), None)

    def manifest(self, python: Path | None, about: str, uncopied: tuple[str, ...]) -> Manifest:
        base, writer, targets = self._base, self._writer, self._targets
        earlier = base.earlier_files(writer.paths) if base else {}
        for path, data in earlier.items():
            if data is not None:
                writer.write("before", path, data)
        changed = {
            path: tuple(
                changed_lines(*writer.documents.get(path) or (base.text(path), writer.text(path)))
            )
            for path in self.paths
            if base
        }
        gaps = (f"{path}: not checked: {reason}." for path, reason in sorted(self._gaps.items()))
        modules = find_node_modules(targets.root, self.paths)
        return Manifest(
            origin=str(targets.root),
            scope=tuple(self.paths),
            paths=tuple(sorted(writer.paths)),
            converted=tuple(sorted(writer.converted)),
            documents={path: texts[0] is not None for path, texts in writer.documents.items()},
            with_secrets=tuple(writer.with_secrets),
            named=(*targets.named, *targets.missing),
            skipped=tuple(Skipped(*map(_printable, pair)) for pair in sorted(self.skipped.items())),
            changed=changed if base else None,
            earlier={path: data is not None for path, data in earlier.items()},
            selection=Selection(
                workdir=targets.workdir,
                named_files=tuple(sorted(set(targets.named).intersection(self.paths))),
                about=about,
                deleted=tuple(self._deleted),
                removed=tuple(sorted((*self._removed, *(base.renamed.values() if base else ())))),
                renamed=base.renamed if base else {},
                gaps=tuple(map(_printable, gaps)),
                uncopied=uncopied,
            ),
            python=str(python) if python else None,
            node_modules=str(modules) if modules else None,
        )


class _Surroundings:
    """The rest of the project: what the reviewed code may import or open."""

    def __init__(
        self, writer: SnapshotWriter, source: Source, live: WorkingTree, targets: Targets
    ) -> None:
        self._writer = writer
        self._source = source
        self._live = live
        self._targets = targets
        self._too_large: list[str] = []

    def copy(self, scope: Sequence[str]) -> tuple[str, ...]:
        """Copies as much as the limits allow, and returns a sentence on each thing left out."""
        found = self._entries(self._source, scope)
        paths = [each for each in found if isinstance(each, str)]
        for path in paths:
            self._copy(path, MAX_REVIEWED_BYTES)
        large, self._too_large = self._too_large, []
        for path in large:
            self._copy(path, MAX_COPIED_BYTES)
        self._copy_ignored(
            found if self._source is self._live else self._entries(self._live, scope)
        )
        notes = []
        if names := self._too_large:
            notes.append(
                f"The sandbox lacks {counted(len(names), 'file')} of over"
                f" {MAX_COPIED_BYTES // MEBIBYTE} MiB, such as {names[0]}."
            )
        if self._writer.is_full:
            notes.append(f"The sandbox holds only the nearest {_LIMITS} of the project.")
        return tuple(notes)

    def _entries(self, source: Source, scope: Sequence[str]) -> list[str | Skipped]:
        """The project's entries. In too large a project, those nearest to the scope come first."""
        if is_general_folder(self._targets.root):
            return list(self._entries_of_targets(source))
        found = list(islice(source.walk(""), MAX_FILES + 1))
        if len(found) > MAX_FILES and scope:
            nearer = (islice(source.walk(each), MAX_FILES) for each in ancestors(scope[0]))
            return list(dict.fromkeys(chain.from_iterable(nearer)))
        nested = [e.path for e in found if isinstance(e, Skipped) and e.reason == SUBMODULE]
        inner = (WorkingTree(self._targets.root, {}).walk(each.rstrip("/")) for each in nested)
        return [*found, *islice(chain.from_iterable(inner), MAX_FILES)]

    def _entries_of_targets(self, source: Source) -> Iterator[str | Skipped]:
        """A home folder is no project: takes its loose code, and the folders with a target."""
        loose = {name for name, folder in source.entries("").items() if is_code(name) > folder}
        for name in sorted(loose | {path.partition("/")[0] for path in self._targets.named}):
            yield from islice(source.walk(name), MAX_FILES)

    def _copy(self, path: str, limit: int) -> None:
        if path in self._writer.paths or self._writer.is_full:
            return
        try:
            self._writer.add(path, self._source.read(path, limit, follow=True))
        except TooLargeError:
            self._too_large.append(path)
        except FolderLinkError as link:
            self._writer.add_link(path, link.folder)
        except SkipError:
            return

    def _copy_ignored(self, found: list[str | Skipped]) -> None:
        root = self._targets.root
        ignored = [e.path for e in found if isinstance(e, Skipped) and e.reason == IGNORED]
        for path in ignored_modules(root, ignored):
            with suppress(SkipError):
                if path not in self._writer.paths and not self._writer.is_full:
                    data = self._live.read(path, MAX_COPIED_BYTES).data
                    self._writer.write("tree", path, without_private_values(root, path, data))


_LIMITS = f"{MAX_FILES:,} files or {MAX_TOTAL_BYTES // MEBIBYTE:,} MiB"


def _too_large() -> InputError:
    return InputError(
        f"The files to review would pass {_LIMITS}.",
        "Name less of the project, or list generated files in .gitignore.",
    )


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")
