"""Builds a published bug's three git repositories from PyPI or npm. No install script runs."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import venv
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from coalboard.errors import InputError

Role = Literal["buggy", "reverted", "applied"]
"""`buggy` is the buggy release. `reverted` puts its file into the fixed release, as one commit.
`applied` is the opposite commit, and so ends at the fixed release."""

BASE = "main"
_SECONDS = 300
_CHANGELOG = re.compile(r"(change(s|log)|history|news|releases?([-_]?notes)?)(\.\w+)?", re.I)
_NAME = r"(@[\w.-]+/)?\w[\w.-]*"
_Version = Annotated[str, Field(pattern=r"^\d[\w.+!-]*$")]


class Bug(BaseModel, frozen=True):
    """One line of a manifest. Its patterns keep options and URLs out of pip's and npm's input."""

    id: Annotated[str, Field(pattern=r"^\w[\w.-]*$")]
    registry: Literal["pypi", "npm"]
    package: Annotated[str, Field(pattern=f"^{_NAME}$")]
    buggy: _Version
    fixed: _Version
    needs: tuple[Annotated[str, Field(pattern=rf"^{_NAME}(==|@)\d[\w.+!-]*$")], ...] = ()
    file: Annotated[str, Field(pattern=r"^[\w@-][\w.@-]*(/[\w@-][\w.@-]*)*$")]
    spans: tuple[tuple[int, int], ...]
    """The first and last lines of each place in the buggy file that the fix changed."""
    witness: str
    """A program that fails on the buggy release and passes on the fixed one."""

    @property
    def language(self) -> str:
        return "python" if self.registry == "pypi" else "javascript"


def build(bug: Bug, folders: dict[Role, Path]) -> None:
    """Makes each folder anew. Raises InputError if a release cannot be had."""
    for folder in folders.values():
        shutil.rmtree(folder, ignore_errors=True)
    _install(bug, bug.buggy, folders["buggy"])
    _install(bug, bug.fixed, folders["applied"])
    shutil.copytree(folders["applied"], folders["reverted"], symlinks=True)
    buggy, fixed = ((folders[role] / bug.file).read_bytes() for role in ("buggy", "applied"))
    _commit(folders["buggy"], bug.file, [buggy])
    # A version number that falls would tell a regression from a fix.
    for quote in "\"'":
        old, new = (f"{quote}{version}{quote}".encode() for version in (bug.buggy, bug.fixed))
        buggy = buggy.replace(old, new)
    _commit(folders["reverted"], bug.file, [fixed, buggy])
    _commit(folders["applied"], bug.file, [buggy, fixed])


def git(folder: Path, *arguments: str) -> str:
    """Runs git without the user's settings and hooks, and returns what it printed."""
    environment = {"PATH": os.environ.get("PATH", ""), "GIT_CONFIG_NOSYSTEM": "1"}
    for role in ("AUTHOR", "COMMITTER"):
        environment |= {f"GIT_{role}_NAME": "author", f"GIT_{role}_EMAIL": "author@example.invalid"}
    return _run(["git", *arguments], folder, environment)


def _install(bug: Bug, version: str, folder: Path) -> None:
    folder.mkdir(parents=True)
    (_install_pypi if bug.registry == "pypi" else _install_npm)(bug, version, folder)
    if not (folder / bug.file).is_file():
        raise InputError(f"{bug.package} {version} has no file {bug.file}.", "Mend the manifest.")
    for path in folder.iterdir():
        if path.is_file() and _CHANGELOG.fullmatch(path.name):
            path.unlink()  # It would name the fix.
    (folder / ".gitignore").write_text(".venv/\nnode_modules/\n__pycache__/\n")


def _install_pypi(bug: Bug, version: str, folder: Path) -> None:
    pip = [sys.executable, "-m", "pip"] if find_spec("pip") else ["pip", "--python", sys.executable]
    pip += ["install", "--quiet", "--no-deps", "--no-compile", "--only-binary", ":all:", "--target"]
    _run([*pip, str(folder), f"{bug.package}=={version}"], folder)
    for extra in (*folder.glob("*.dist-info"), *folder.glob("bin")):
        shutil.rmtree(extra)
    # An environment of its own keeps CoalBoard's packages from standing in for the case's.
    venv.create(folder / ".venv", symlinks=True)
    if bug.needs:
        _run([*pip, str(next(folder.glob(".venv/lib/*/site-packages"))), *bug.needs], folder)


def _install_npm(bug: Bug, version: str, folder: Path) -> None:
    npm = ["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix", "."]
    with tempfile.TemporaryDirectory() as scratch:
        _run([*npm, f"{bug.package}@{version}", *bug.needs], Path(scratch))
        modules = Path(scratch, "node_modules")
        shutil.copytree(modules / bug.package, folder, symlinks=True, dirs_exist_ok=True)
        shutil.rmtree(modules / bug.package)
        shutil.copytree(modules, folder / "node_modules", symlinks=True, dirs_exist_ok=True)


def _commit(folder: Path, file: str, texts: Sequence[bytes]) -> None:
    """Commits the first text on the base branch, and the second on a branch from there."""
    git(folder, "init", "--quiet", f"--initial-branch={BASE}")
    for number, text in enumerate(texts):
        if number:
            git(folder, "checkout", "--quiet", "-b", "change")
        (folder / file).write_bytes(text)
        git(folder, "add", "--all")
        message = f"Update {file}" if number else "Initial commit"
        git(folder, "commit", "--quiet", "--allow-empty", "--message", message)


def _run(command: list[str], folder: Path, environment: dict[str, str] | None = None) -> str:
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = f"A case cannot be built: {error}."
        raise InputError(cause, "Install git, pip and npm, or name other cases.") from None
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())[-400:]
        raise InputError(f"A case cannot be built: {said}", "Check that the registry is reachable.")
    return done.stdout.decode(errors="replace")
