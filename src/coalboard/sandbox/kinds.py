"""The kinds of sandbox, best first, and how a worker is started in each."""

import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from coalboard.sandbox.readable import WORKER, ReadablePaths


@dataclass(frozen=True)
class Launch:
    """Where and under what command one worker starts."""

    scratch: Path
    """As the worker sees it."""
    wrapper: tuple[str, ...] = ()
    """The command that the worker runs under. With none, `scratch` is a folder of the host."""


@dataclass(frozen=True)
class SandboxKind:
    name: str
    """Also the module in `worker` that confines its jobs."""
    platform: str
    mend: str
    prepare: Callable[[ReadablePaths], Launch]
    landlock_abi: int = 6
    """The newest Landlock interface to use, if the kernel has it."""
    overlays: bool = True
    """Whether to mount overlays, if this kind and the kernel can."""

    @property
    def applies(self) -> bool:
        return sys.platform == self.platform


def _in_namespaces(paths: ReadablePaths) -> Launch:
    program = shutil.which("bwrap")
    if program is None:
        raise FileNotFoundError("bwrap is not installed")
    scratch = "/.coalboard-scratch"
    # No --die-with-parent: it fires when the starting thread ends. A worker notices by itself.
    command = [program, "--unshare-all", "--as-pid-1", "--cap-drop", "ALL"]
    if not Path(program).stat().st_mode & stat.S_ISUID or os.getuid() == 0:
        # For the worker, which mounts with them. A setuid bwrap grants none to other users.
        command += ["--cap-add", "CAP_SYS_ADMIN", "--cap-add", "CAP_DAC_OVERRIDE"]
    command += ["--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"]
    for folder in (scratch, "/tmp", "/dev/shm"):
        command += ["--tmpfs", folder]
    for path in paths.roots:
        command += ["--ro-bind", str(path), str(path)]
    for name in ("hosts", "nsswitch.conf"):
        command += ["--ro-bind", f"{WORKER}/etc/{name}", f"/etc/{name}"]
    for link, target in paths.links:
        command += ["--symlink", str(target), str(link)]
    for folder in ("/proc", "/dev", "/"):
        command += ["--remount-ro", folder]
    return Launch(Path(scratch), (*command, "--chdir", "/", "--"))


def _on_the_host(_: ReadablePaths) -> Launch:
    return Launch(Path(tempfile.mkdtemp(prefix="coalboard-")).resolve())


KINDS = (
    SandboxKind(
        "bubblewrap",
        "linux",
        "Install bubblewrap (apt install bubblewrap) and allow unprivileged user namespaces.",
        _in_namespaces,
    ),
    SandboxKind(
        "landlock",
        "linux",
        "Use Linux 5.13 or later on x86_64 or aarch64, with `landlock` in the lsm= boot option.",
        _on_the_host,
    ),
    SandboxKind(
        "seatbelt",
        "darwin",
        "Run CoalBoard outside any other macOS sandbox, or in a Linux container.",
        _on_the_host,
    ),
)
