"""Where a snapshot's files come from: the working tree, or git's index."""

import os
import stat
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from coalboard.domain.execution import MEBIBYTE
from coalboard.domain.rulings import Skipped
from coalboard.errors import InputError
from coalboard.storage import FileContent, read_regular
from coalboard.workspace.encodings import text_in
from coalboard.workspace.git import LINK_MODE, SUBMODULE_MODE, Blob, Git, blob_id, top_level
from coalboard.workspace.gitignore import IgnoreFiles
from coalboard.workspace.paths import (
    ancestors,
    folders_of,
    is_within,
    join,
    name_of,
    parent_of,
    path_fault,
    relative,
)
from coalboard.workspace.secrets import is_private_key, is_secret_path

MAX_ENTRIES = 500_000
MAX_COPIED_BYTES = 32 * MEBIBYTE
IGNORED = "ignored by .gitignore"
SECRET = "a secret file"
LEAVES = "a link that leaves the target"
DEPENDENCIES = "installed dependencies"
SUBMODULE = "a git submodule"
UNREADABLE = "unreadable"
_HOUSEKEEPING = frozenset(
    {".git", ".hg", ".svn", ".coalboard", "__pycache__"}
    | {".hypothesis", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
)


class SkipError(Exception):
    """A file stays out of the snapshot. The message is the reason."""

    @property
    def is_failure(self) -> bool:
        """True if the file could not be taken, rather than being left out on purpose."""
        return str(self).startswith((UNREADABLE, "it has", "over the limit"))


class TooLargeError(SkipError):
    def __init__(self, limit: int) -> None:
        super().__init__(f"over the limit of {limit // MEBIBYTE} MiB")


class FolderLinkError(SkipError):
    """The path is a link to a folder of the project."""

    def __init__(self, folder: str) -> None:
        super().__init__(f"a link to {folder or '.'}")
        self.folder = folder


class Source(Protocol):
    """A version of the project's files. Paths are from its root, which is the empty string."""

    def walk(self, target: str) -> Iterator[str | Skipped]:
        """Yields the files at or under the target, and the folders and files that it skips."""

    def entries(self, folder: str) -> Mapping[str, bool]:
        """Whether each name in a folder is itself a folder."""

    def holds(self, path: str, blob: Blob) -> bool:
        """Whether the file has exactly the blob's content."""

    def read(self, path: str, limit: int, *, follow: bool = False) -> FileContent:
        """Returns a file, or raises SkipError. `follow` allows links within the project."""


def is_environment(folder: Path) -> bool:
    """True if the folder holds installed dependencies."""
    if folder.name == "node_modules" or os.path.lexists(folder / "conda-meta/history"):
        return True
    parts = ("bin", "Scripts", "lib", "Lib")
    marked = os.path.lexists(folder / "pyvenv.cfg")
    return folder.name == ".venv" or (marked and any(os.path.lexists(folder / p) for p in parts))


def _check_name(path: str) -> None:
    if fault := path_fault(path):
        raise SkipError(f"it {fault}")
    if is_secret_path(path):
        raise SkipError(SECRET)


def _unless_private_key(file: FileContent) -> FileContent:
    if is_private_key(file.data):
        raise SkipError(SECRET)
    return file


class WorkingTree:
    """The files on disk."""

    def __init__(
        self,
        root: Path,
        tracked: Collection[str],
        ignore_file: Path | None = None,
        for_diff: bool = False,
    ) -> None:
        """For a diff, other repositories that lie within this one are skipped."""
        self._root = root
        self._ignore_files = IgnoreFiles(top_level(root) or root, ignore_file)
        self._tracked = {*tracked, *folders_of(tracked)}
        self._for_diff = for_diff
        self._is_secret_folder = is_secret_path(f"{root.as_posix()}/file")
        self._cache: dict[str, FileContent] = {}
        """Files that `holds` has read, so that `read` need not read them again."""
        self._cache_room = 128 * MEBIBYTE
        self._listings: dict[str, dict[str, bool]] = {}

    def walk(self, target: str) -> Iterator[str | Skipped]:
        start = self._root / target
        if not start.is_dir():
            yield from [target] if os.path.lexists(start) else []
            return
        # An ignored folder is entered only for the sake of files in it that git tracks.
        folders = [(target, False)]
        seen = 0
        while folders:
            folder, within_ignored = folders.pop()
            if reason := self._why_skipped(folder):
                yield Skipped(f"{folder}/", reason)
                continue
            live = self._root / folder
            try:
                found = list(os.scandir(live))
            except OSError as error:
                yield Skipped(f"{folder or '.'}/", f"{UNREADABLE}: {error.strerror}")
                continue
            if (seen := seen + len(found)) > MAX_ENTRIES:
                raise InputError(f"{start} holds over {MAX_ENTRIES:,} files.", "Name less of it.")
            for entry in found:
                path = join(folder, entry.name)
                if entry.name in _HOUSEKEEPING and path not in self._tracked:
                    continue
                slash = "/" if entry.is_dir(follow_symlinks=False) else ""
                is_tracked_file = not slash and path in self._tracked
                ignored = within_ignored or (
                    not is_tracked_file and self._ignore_files.ignores(live, entry.name + slash)
                )
                if ignored and path not in self._tracked:
                    yield Skipped(path + slash, IGNORED)
                elif slash:
                    folders.append((path, ignored))
                else:
                    yield path

    def _why_skipped(self, folder: str) -> str | None:
        if folder and is_environment(self._root / folder):
            return DEPENDENCIES
        if folder and self._for_diff and os.path.lexists(self._root / folder / ".git"):
            return SUBMODULE
        return None

    def entries(self, folder: str) -> Mapping[str, bool]:
        if folder not in self._listings:
            self._listings[folder] = {}
            with suppress(OSError, ValueError), os.scandir(self._root / folder) as found:
                self._listings[folder] = {entry.name: entry.is_dir() for entry in found}
        return self._listings[folder]

    def is_ignored(self, path: str, slash: str = "") -> bool:
        """Whether git ignores the file. For a folder, pass a slash too."""
        entries = [(path, slash), *((folder, "/") for folder in ancestors(path) if folder)]
        return path not in self._tracked and any(
            self._ignore_files.ignores(self._root / parent_of(entry), name_of(entry) + end)
            for entry, end in reversed(entries)
        )

    def holds(self, path: str, blob: Blob) -> bool:
        live = f"{self._root}/{path}"
        try:
            if blob.mode == LINK_MODE:
                return blob_id(os.fsencode(Path(live).readlink()), blob.id) == blob.id
            file = read_regular(live, MAX_COPIED_BYTES)
        except OSError:
            return False
        if len(file.data) <= self._cache_room:
            self._cache[path] = file
            self._cache_room -= len(file.data)
        return blob_id(file.data, blob.id) == blob.id

    def read(self, path: str, limit: int, *, follow: bool = False) -> FileContent:
        _check_name(path)
        live = f"{self._root}/{path}"
        if self._is_secret_folder:
            raise SkipError(SECRET)
        if (cached := self._cache.pop(path, None)) and len(cached.data) <= limit:
            return _unless_private_key(cached)
        try:
            status = os.lstat(live)
            if stat.S_ISLNK(status.st_mode):
                status = os.lstat(live := self._link_target(live, follow))
            if not stat.S_ISREG(status.st_mode):
                raise SkipError("not a regular file")
            if status.st_size > limit:
                raise TooLargeError(limit)
            return _unless_private_key(read_regular(live, limit))
        except OSError as error:
            raise SkipError(f"{UNREADABLE}: {error.strerror}") from None

    def _link_target(self, live: str, follow: bool) -> str:
        real = Path(os.path.realpath(live))
        if not real.is_relative_to(self._root):
            raise SkipError(LEAVES)
        name = relative(real, self._root)
        if real.is_dir():
            raise FolderLinkError(name)
        if not follow or self.is_ignored(name):
            raise SkipError(f"a link to {name}")
        _check_name(name)
        return str(real)


class Index:
    """What `git commit` would commit."""

    def __init__(self, root: Path, git: Git) -> None:
        self._root = root
        self._git = git
        self._listings: dict[str, dict[str, bool]] = {}
        for path in git.index:
            self._listings.setdefault(parent_of(path), {})[name_of(path)] = False
        for folder in folders_of(git.index) - {""}:
            self._listings.setdefault(parent_of(folder), {})[name_of(folder)] = True

    def walk(self, target: str) -> Iterator[str | Skipped]:
        within = (folder for folder in self._listings if folder and is_within(folder, target))
        installed = {folder for folder in within if is_environment(self._root / folder)}
        outermost = {folder for folder in installed if installed.isdisjoint(ancestors(folder))}
        yield from (Skipped(f"{folder}/", DEPENDENCIES) for folder in outermost)
        for path in self._git.index:
            if is_within(path, target) and outermost.isdisjoint(ancestors(path)):
                yield path

    def entries(self, folder: str) -> Mapping[str, bool]:
        return self._listings.get(folder, {})

    def holds(self, path: str, blob: Blob) -> bool:
        return path in self._git.index and self._git.index[path].id == blob.id

    def read(self, path: str, limit: int, *, follow: bool = False) -> FileContent:
        _check_name(path)
        if (blob := self._git.index.get(path)) is None:
            raise SkipError("not staged")
        if blob.mode in (LINK_MODE, SUBMODULE_MODE):
            raise SkipError("a link" if blob.mode == LINK_MODE else SUBMODULE)
        return _unless_private_key(
            FileContent(self._as_checked_out(path, blob, limit), blob.mode & 0o777)
        )

    def _as_checked_out(self, path: str, blob: Blob, limit: int) -> bytes:
        """Returns the staged bytes, but with the live file's line ends, which a fix must fit."""
        live = b""
        with suppress(OSError):
            live = read_regular(f"{self._root}/{path}", limit).data
        if blob_id(live, blob.id) == blob.id:
            return live
        if (data := self._git.read(blob, limit)) is None:
            raise TooLargeError(limit)
        text = text_in(data)
        return live if text is not None and text == text_in(live) else data
