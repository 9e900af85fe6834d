"""Finds a project's installed dependencies, by looking: nothing of the project is run."""

import os
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path

from coalboard.errors import InputError
from coalboard.languages.files import language_of
from coalboard.workspace.git import top_level
from coalboard.workspace.paths import is_within, name_of, parent_of, relative

_INTERPRETERS = ("bin/python", "bin/python3", "Scripts/python.exe")


def named_python(named: Path, cwd: Path) -> Path:
    """Returns the interpreter that a path, an environment's folder or a command stands for."""
    path = Path(os.path.normpath(cwd / named.expanduser()))  # Resolving would leave a venv.
    if path.is_file():
        return path
    if found := _interpreter_in(path):
        return found
    if len(named.parts) == 1 and (command := shutil.which(named)):
        return Path(command).absolute()
    raise InputError(
        f"There is no Python interpreter at {named}.",
        "Give --python an interpreter, or the folder of a virtual environment.",
    )


def find_python(root: Path, scope: Collection[str], tracked: Collection[str]) -> Path | None:
    """Returns the interpreter of the project's own venv. One that git tracks is not trusted."""
    candidates = [Path(active)] if (active := os.environ.get("VIRTUAL_ENV")) else []
    for folder in _folders_above(root, scope, {"python"}, root):
        candidates += [folder / ".venv", folder / "venv"]
    for candidate in candidates:
        venv = Path(os.path.realpath(candidate))
        if venv.is_relative_to(root) and os.path.lexists(venv / "pyvenv.cfg"):
            name = relative(venv, root)
            shipped = any(is_within(path, name) for path in tracked)
            if not shipped and (found := _interpreter_in(venv)):
                return found
    return None


def find_node_modules(root: Path, scope: Collection[str]) -> Path | None:
    """Returns the `node_modules` nearest to the scope's JavaScript, within its repository."""
    folders = _folders_above(root, scope, {"javascript", "typescript"}, top_level(root) or root)
    return next(filter(is_node_modules, (folder / "node_modules" for folder in folders)), None)


def find_package_folders(root: Path, paths: Collection[str]) -> tuple[Path, ...]:
    """The `node_modules` beside each package.json, and those above the root in its repository."""
    folders = [(root / path).parent for path in paths if name_of(path) == "package.json"]
    above = [root, *root.parents]
    top = next((index for index, each in enumerate(above) if (each / ".git").exists()), 0)
    candidates = {folder / "node_modules" for folder in (*folders, *above[: top + 1])}
    return tuple(sorted(filter(is_node_modules, candidates)))


def is_node_modules(path: Path) -> bool:
    """True for a real `node_modules`. A link could open any of the user's folders to a job."""
    return path.name == "node_modules" and Path(os.path.realpath(path)) == path and path.is_dir()


def _interpreter_in(venv: Path) -> Path | None:
    return next((venv / name for name in _INTERPRETERS if os.access(venv / name, os.X_OK)), None)


def _folders_above(
    root: Path, scope: Collection[str], languages: set[str], top: Path
) -> Iterator[Path]:
    """Yields each folder that holds all of the scope's code in these languages, up to `top`."""
    folders = {parent_of(path) for path in scope if language_of(path) in languages}
    nearest = root / os.path.commonpath(list(folders) or [""])
    return (folder for folder in (nearest, *nearest.parents) if folder.is_relative_to(top))
