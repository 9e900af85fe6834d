"""Fills and empties the scratch folder, which is the only one that a job may write to."""

import contextlib
import os
import shutil
import subprocess
from collections.abc import Collection
from pathlib import Path

from .wire import JobSpec

WORK = "work"
HOME = "tmp"
CACHE = "cache"
_OWNER = 0o700


def lay_files(scratch: Path, spec: JobSpec) -> None:
    """Adds the job's files and links to the scratch folder."""
    for name in (HOME, WORK):
        (scratch / name).mkdir(exist_ok=True)
    for name, text in spec.files.items():
        _write(scratch, name, text)
    for parent in {name.rpartition("/")[0] for name in spec.links}:
        _inside(scratch, f"{parent}/link").parent.mkdir(parents=True, exist_ok=True)
    for name, target in spec.links.items():
        with contextlib.suppress(FileExistsError):
            os.symlink(target, f"{scratch}/{name}")  # noqa: PTH211 (there can be thousands)


def _inside(scratch: Path, name: str) -> Path:
    path = scratch / name
    if not Path(os.path.realpath(path.parent)).is_relative_to(scratch):
        raise PermissionError(f"{name} leaves the scratch folder through a link")
    return path


def _write(scratch: Path, name: str, text: str | None) -> None:
    """Makes a new file, so that it is writable, and newer than anything built from the old one."""
    path = _inside(scratch, name)
    was_file = path.is_file() and not path.is_symlink()
    executable = path.stat().st_mode & 0o100 if was_file else (text or "").startswith("#!")
    path.unlink(missing_ok=True)
    if text is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode("utf-8", "replace"))
        if executable:
            path.chmod(0o755)


def empty(scratch: Path, keep: Collection[Path] = ()) -> None:
    """Deletes everything in the folder but the paths in `keep`."""
    scratch.chmod(_OWNER)
    for path in scratch.iterdir():
        if path not in keep:
            try:
                path.rmdir()
            except OSError:
                remove(path)


def remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except (OSError, RecursionError):
        # A job may lock its folders, or nest them deeper than Python can follow.
        for tool in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*tool, path], stderr=subprocess.DEVNULL, check=tool[0] == "rm")


def used_bytes(folder: str | Path) -> int:
    """Returns the bytes in use on the file system that holds the folder."""
    usage = os.statvfs(folder)
    return (usage.f_blocks - usage.f_bfree) * usage.f_frsize


def bytes_written(folder: Path, since: float) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(OSError):
                status = Path(parent, name).lstat()
                total += status.st_blocks * 512 if status.st_ctime >= since else 0
    return total
