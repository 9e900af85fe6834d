"""The worker as the first process of its own namespaces, which bubblewrap has set up.

The kernel drops signals that are sent to a namespace's first process from inside, and ends
every process in the namespace when that one goes. The worker keeps the right to mount within
its namespaces, for overlays. Each job drops it before anything of the job runs.
"""

import contextlib
import errno
import os
import signal
from pathlib import Path

from . import kernel, process_table, scratch, seccomp
from .jail import DEVICES, Jail
from .wire import JobSpec, Setup

TEMPORARY = ("/tmp", "/dev/shm")
_REMOUNT_READ_ONLY = 0x1021  # MS_BIND | MS_REMOUNT | MS_RDONLY
_NO_SETUID_OR_DEVICES, _DETACH, _NEW_MOUNT_NAMESPACE = 0x6, 0x2, 0x20000


class Bubblewrap(Jail):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        if os.getpid() != 1:
            raise OSError("the worker is not in a process namespace of its own")
        self._writable = [folder for top in TEMPORARY for folder in _folders_on(Path(top))]
        self._stamps = self._read_stamps()
        if os.getuid() == 0:
            _seal_devices()
        self._mounted: list[Path] = []
        self._overlays = setup.overlays and self._overlays_work()
        if not self._overlays:
            kernel.drop_capabilities()
        kernel.set_option(kernel.DUMPABLE, 0)
        kernel.set_option(kernel.NO_NEW_PRIVILEGES, 1)
        mounting = seccomp.each("mount umount2", seccomp.ALLOW) if self._overlays else []
        seccomp.SyscallFilter([*mounting, *seccomp.LOOPBACK_RULES, *seccomp.COMMON_RULES]).install()

    def confine(self) -> None:
        kernel.drop_capabilities()
        kernel.set_option(kernel.DUMPABLE, 1)

    def fill(self, spec: JobSpec) -> None:
        try:
            super().fill(spec)
        except OSError as error:
            if error.errno != errno.EOVERFLOW:
                raise
            # An overlay cannot change a folder whose owner or group the namespace does not know.
            self._overlays = False
            self.clear()
            super().fill(spec)

    def mount(self, source: str, path: Path) -> bool:
        if self._overlays:
            try:
                self._mount_overlay(source, path)
            except OSError:
                scratch.remove(path)
        return path in self._mounted

    def clear(self) -> None:
        while self._mounted:
            kernel.call("umount2", bytes(self._mounted.pop()), _DETACH)
        super().clear()

    def _mount_overlay(self, source: str, path: Path) -> None:
        """Keeps the changes in folders below the mount point, which the mount then hides."""
        for folder in (path, path / "changes", path / "staging"):
            folder.mkdir()
        lower = os.open(source, os.O_PATH)  # Its name may hold a comma or a colon.
        options = f"lowerdir=/proc/self/fd/{lower},upperdir={path}/changes,workdir={path}/staging"
        try:
            arguments = b"overlay", bytes(path), b"overlay", _NO_SETUID_OR_DEVICES
            kernel.call("mount", *arguments, f"{options},userxattr".encode())
        finally:
            os.close(lower)
        self._mounted.append(path)

    def _overlays_work(self) -> bool:
        """True if a trial overlay works. Before Linux 6.6, one on tmpfs cannot replace a folder."""
        lower, merged = self.scratch / "lower", self.scratch / "merged"
        try:
            # Without root, bubblewrap's mounts belong to an outer user namespace.
            kernel.call("unshare", _NEW_MOUNT_NAMESPACE)
            (lower / "folder").mkdir(parents=True)
            self._mount_overlay(str(lower), merged)
            (merged / "folder").rmdir()
            (merged / "folder").mkdir()
        except OSError:
            return False
        finally:
            self.clear()
        return True

    def kill_all(self, leader: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.kill(-1, signal.SIGKILL)

    def used_bytes(self) -> int:
        return sum(map(scratch.used_bytes, (str(self.scratch), *TEMPORARY)))

    def wrote_more_than(self, limit: int, seconds: float) -> bool:
        return True  # Nobody else writes to these file systems.

    def is_pristine(self) -> bool:
        try:
            return self._read_stamps() == self._stamps
        except OSError:
            return False

    def _read_stamps(self) -> list[int | bytes]:
        """Returns the writable folders' times, and the loopback's traffic, which may hold ports."""
        times = (folder.stat().st_ctime_ns for folder in self._writable)
        return [*times, process_table.read_proc("self/net/dev")]


def _seal_devices() -> None:
    """Remounts the host's device nodes, so that root can write to them but not change a mode."""
    for device in (*DEVICES, "/dev/tty"):
        kept = os.statvfs(device).f_flag & (os.ST_NOSUID | os.ST_NOEXEC)
        kernel.call("mount", None, device.encode(), None, _REMOUNT_READ_ONLY | kept, None)


def _folders_on(top: Path) -> list[Path]:
    """Returns a file system's folders: its top, and those that lead to what is mounted below it."""
    below = [path for path in top.iterdir() if path.is_dir() and not path.is_symlink()]
    device = top.stat().st_dev
    return [top, *(f for path in below if path.stat().st_dev == device for f in _folders_on(path))]
