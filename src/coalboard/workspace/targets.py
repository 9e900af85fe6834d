"""Finds the project's root from the paths that a user typed, and their names within it."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from coalboard.domain.rulings import Skipped
from coalboard.errors import InputError
from coalboard.languages.files import PROJECT_FILES
from coalboard.workspace.git import top_level
from coalboard.workspace.paths import join, path_fault, relative
from coalboard.workspace.sources import LEAVES, WorkingTree

_ROOT_MARKERS = (".git", "coalboard.toml", *PROJECT_FILES)


@dataclass
class Targets:
    """The paths that the user typed, as seen from the project's root."""

    root: Path
    workdir: str = ""
    """The working folder, where it lies below the root."""
    named: list[str] = field(default_factory=list)
    """The empty string is the root itself."""
    missing: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def locate_targets(paths: Sequence[Path], cwd: Path, find_root: bool) -> Targets:
    """Returns the targets and their project. With no paths, the target is `cwd`."""
    cwd = cwd.resolve()
    inside, skipped = [], []
    for path in paths or [cwd]:
        if "\0" in str(path):
            raise InputError(f"The path {str(path)!r} is not valid.", "Check the path.")
        typed, real = Path(os.path.normpath(cwd / path)), Path(os.path.realpath(cwd / path))
        # The shell expands `*` to links too, so a named link must not lead out of the project.
        if typed.is_relative_to(cwd) and not real.is_relative_to(cwd):
            skipped.append(Skipped(relative(typed, cwd), LEAVES))
        else:
            inside.append(real)
    root, workdir = _root_of(inside, cwd), ""
    if find_root and root == cwd:
        workdir = relative(cwd, root := _project_around(cwd))
    skipped = [Skipped(join(workdir, each.path), each.reason) for each in skipped]
    targets = Targets(root, workdir, skipped=skipped)
    for real in dict.fromkeys(inside):
        name = relative(real, targets.root)
        if name and (fault := path_fault(name)):
            targets.skipped.append(Skipped(name, f"it {fault}"))
        else:
            (targets.named if os.path.lexists(real) else targets.missing).append(name)
    return targets


def is_general_folder(folder: Path) -> bool:
    """Whether this is a home or temporary folder, or one above it, and so is no project."""
    return any(each.is_relative_to(folder) for each in (Path.home(), Path(tempfile.gettempdir())))


def _project_around(folder: Path) -> Path:
    """The nearest folder at or above this one with a project file, or else outside its package."""
    above = list(takewhile(lambda each: not is_general_folder(each), (folder, *folder.parents)))
    marked = (each for each in above if any(os.path.lexists(each / n) for n in _ROOT_MARKERS))
    unpackaged = (each for each in above if not os.path.lexists(each / "__init__.py"))
    root = next(marked, None) or next(unpackaged, folder)
    name = relative(folder, root)
    # A folder that the project ignores is no part of it.
    is_apart = name and (path_fault(name) or WorkingTree(root, {}).is_ignored(name, "/"))
    return folder if is_apart else root


def _root_of(paths: list[Path], cwd: Path) -> Path:
    """`cwd` if it holds all the paths, or else their repository, or else their common folder."""
    if all(path.is_relative_to(cwd) for path in paths):
        return cwd
    common = Path(os.path.commonpath(paths))
    while not os.access(f"{common}{os.sep}", os.F_OK):
        common = common.parent
    if top := top_level(common):
        return top
    while os.path.lexists(common / "__init__.py") and common != common.parent:
        common = common.parent  # A package can be imported only from outside itself.
    return common
