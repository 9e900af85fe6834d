"""Lists the paths that a job may read: the system's programs, the interpreters and the tree.

A project's environment is untrusted, so it is only ever looked at here, never run.
"""

import functools
import importlib.util
import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from coalboard.domain.execution import Tree
from coalboard.errors import InputError
from coalboard.sandbox.packages import installed_folders

WORKER = Path(__file__).resolve().with_name("worker")

# Not all of /usr: containers keep the user's project in /usr/src.
_SOFTWARE = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "share", "include")
_SYSTEM = (
    *(f"{prefix}/{part}" for prefix in ("", "/usr", "/usr/local") for part in _SOFTWARE),
    *("/etc/alternatives", "/etc/ld.so.cache", "/etc/mime.types", "/etc/os-release"),
    *("/nix/store", "/home/linuxbrew/.linuxbrew/Cellar", "/home/linuxbrew/.linuxbrew/opt"),
)
_INSTALLATION = ("bin", "lib", "lib64", "pyvenv.cfg", "share/zoneinfo")
_LIBRARIES = ("numpy", "sympy", "hypothesis", "tzdata")
_MOST_LINKS = 40
_MOST_SETTINGS_BYTES = 65536


@dataclass(frozen=True)
class ReadablePaths:
    """All that a worker and its jobs may read."""

    roots: tuple[Path, ...]
    """Real paths, none inside another."""
    links: tuple[tuple[Path, Path], ...]
    """The symbolic links that lead to them from outside, with their targets."""
    inodes: tuple[int, ...]
    """Those of `roots`. A worker's mounts do not follow a folder that is replaced."""


def interpreter(tree: Tree | None = None) -> Path:
    """Returns the tree's Python, or ours. Links are kept, as they mark a virtual environment."""
    named = tree.python if tree and tree.python else Path(sys.executable)
    return Path(os.path.normpath(named.absolute()))


@functools.lru_cache(maxsize=32)
def editable_folders(python: Path, root: Path) -> tuple[str, ...]:
    """Returns the tree's folders that match those from which an editable install imports."""
    live: list[Path] = []
    for packages in python.parent.parent.glob("lib/python3*/site-packages"):
        for listing in sorted(packages.glob("*.pth")):
            live += map(Path, re.findall(r"^/.*", _first_bytes(listing), re.MULTILINE))
        for finder in sorted(packages.glob("__editable__*finder.py")):
            live += (
                Path(path).parent for path in re.findall(r": '(/[^']*)'", _first_bytes(finder))
            )
    found = []
    for folder in live:
        tails = ("/".join(folder.parts[start:]) for start in range(1, len(folder.parts)))
        inside = (tail for tail in tails if ".." not in tail and (root / tail).is_dir())
        # The project's root is often named as its package is, and is searched already.
        found += [tail for tail in list(inside)[:1] if not (root / tail / "__init__.py").exists()]
    return tuple(found)


def _first_bytes(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open(encoding="utf-8", errors="replace") as stream:
        return stream.read(_MOST_SETTINGS_BYTES)


@functools.cache
def library_folders() -> tuple[Path, ...]:
    """Returns the folders that hold the libraries which jobs may import."""
    specs = filter(None, map(importlib.util.find_spec, _LIBRARIES))
    return tuple(dict.fromkeys(Path(spec.origin).parents[1] for spec in specs if spec.origin))


def readable_paths(
    tree: Tree | None, node: Path | None, more: Iterable[Path] = ()
) -> ReadablePaths:
    """Returns what a job on the tree may read. Raises InputError if the tree is unusable."""
    wanted = [*map(Path, _SYSTEM), WORKER, *library_folders(), *_python_paths(interpreter()), *more]
    if node:
        wanted.append(node)
        if (node.parent.parent / "lib/node_modules").is_dir():
            wanted += _installed_parts(node.parent.parent)
    if tree:
        wanted += _project_paths(tree)
    wanted = [path for path in wanted if os.access(path, os.F_OK)]
    readable: list[Path] = []
    for path in sorted({path.resolve() for path in wanted}):
        if not (readable and path.is_relative_to(readable[-1])):
            readable.append(path)
    links = {link for path in wanted for link in _links_to(path)}
    outside = sorted(link for link in links if not any(map(link.is_relative_to, readable)))
    return ReadablePaths(
        tuple(readable),
        tuple((link, link.readlink()) for link in outside),
        tuple(path.stat().st_ino for path in readable),
    )


def _project_paths(tree: Tree) -> Iterator[Path]:
    if not tree.root.is_dir():
        raise InputError(f"The snapshot {tree.root} is gone.", "Start the run again.")
    yield tree.root.absolute()
    if tree.python:
        if not (environment := list(_python_paths(interpreter(tree)))):
            raise InputError(
                f"{tree.python} is not the interpreter of a Python installation.",
                "Name a virtual environment's bin/python with --python.",
            )
        yield from environment
    yield from installed_folders(tree)


def _python_paths(executable: Path) -> Iterator[Path]:
    """Yields an interpreter's environment and its installation, but no folder around them."""
    if not executable.is_file():
        return
    environment, real = executable.parent.parent, executable.resolve()
    prefixes = [real.parent.parent]
    if (settings := environment / "pyvenv.cfg").is_file():
        yield from _installed_parts(environment)
        for line in _first_bytes(settings).splitlines():
            key, _, value = line.partition("=")
            if key.strip() == "home" and Path(value.strip()).is_absolute():
                prefixes.append(Path(value.strip()).parent)
    for prefix in prefixes:
        if any(prefix.glob("lib*/python3*/os.py")):
            yield from _installed_parts(prefix)
            if real.parent == prefix.resolve() / "bin":
                yield executable


def _installed_parts(prefix: Path) -> list[Path]:
    """Returns the standard folders of an installation, unless they are links that leave it."""
    real = prefix.resolve()
    parts = (prefix / name for name in _INSTALLATION)
    return [part for part in parts if real in Path(os.path.realpath(part)).parents]


def _links_to(path: Path, depth: int = 0) -> Iterator[Path]:
    """Yields every symbolic link that is followed on the way to a path."""
    for step in (*reversed(path.parents), path):
        if step.is_symlink() and depth < _MOST_LINKS:
            link = step.parent.resolve() / step.name
            yield link
            yield from _links_to(link.parent / link.readlink(), depth + 1)
