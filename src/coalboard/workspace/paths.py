"""Checks and takes apart the paths of a project: relative, with forward slashes."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

# Some file systems drop these, or trailing dots and spaces, so that `.git.` names `.git`.
_DROPPED = re.compile("[\u200c-\u200f\u206a-\u206f\ufeff]")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\\\\]")
_RESERVED = frozenset({".git", "git~1", ".coalboard"})
_ORDINARY = re.compile(r"(?!.{256})\w[\w.+@ -]*+(?:/\w[\w.+@ -]*+)*+", re.ASCII)
_LONGEST_PATH = 1024
_LONGEST_NAME = 255


def path_fault(path: str) -> str | None:
    """Why the path cannot name a file of the project, in words that follow "it", or None."""
    if _ORDINARY.fullmatch(path):
        return None
    parts = path.split("/")
    if path.startswith("/") or ".." in parts or re.match("[A-Za-z]:/", path):
        return "lies outside the project"
    if _UNPRINTABLE.search(path):
        return "has a backslash or an unprintable character in its name"
    if len(path) > _LONGEST_PATH or any(len(part.encode()) > _LONGEST_NAME for part in parts):
        return "has too long a name"
    if any(_DROPPED.sub("", part).rstrip(". ").lower() in _RESERVED for part in parts):
        return "lies inside .git or .coalboard"
    if "" in parts or "." in parts:
        return "is not a plain relative path"
    return None


def parent_of(path: str) -> str:
    return path.rpartition("/")[0]


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def ancestors(path: str) -> Iterator[str]:
    """The folders that hold the path, nearest first. The root is the empty string."""
    while path:
        path = parent_of(path)
        yield path


def folders_of(paths: Iterable[str]) -> set[str]:
    """Every folder that holds one of the paths, at any depth."""
    parents = set(map(parent_of, paths))
    return parents.union(*map(ancestors, parents))


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(folder + "/")


def nearest_first(paths: Sequence[str], origin: str) -> list[str]:
    """The paths, sorted by how many folders they share with `origin`, and then by depth."""
    prefixes = [f"{folder}/" for folder in ancestors(origin) if folder]
    ordered = sorted(paths, key=lambda path: path.count("/"))
    near = (path for prefix in prefixes for path in ordered if path.startswith(prefix))
    return list(dict.fromkeys((*near, *ordered)))


def relative(path: Path, root: Path) -> str:
    return "/".join(path.relative_to(root).parts)


def passes_link(root: Path, path: str) -> bool:
    """Whether the path, or any folder between the root and it, is a symbolic link."""
    return any((root / part).is_symlink() for part in (path, *ancestors(path)) if part)


def path_from(folder: str, path: str) -> str:
    """The path as it is written from within one of the project's folders."""
    if not folder or path in ("", ".") or path.startswith("/"):
        return path
    return posixpath.relpath(f"/{path}", f"/{folder}") + "/" * path.endswith("/")
