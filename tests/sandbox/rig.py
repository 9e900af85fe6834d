"""Runs the conformance suite's jobs on one kind of sandbox, as one user."""

import contextlib
import os
import pickle
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

import coalboard
from coalboard.domain.execution import Job, Limits

SECRET = "canary-in-the-environment"
NOBODY = 65534
SYSTEM_PYTHON = "/usr/bin/python3"

needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@dataclass(frozen=True)
class Setting:
    kind: str
    as_nobody: bool = False
    landlock_abi: int = 6
    overlays: bool = True

    def __str__(self):
        old = f"-abi{self.landlock_abi}" * (self.landlock_abi != 6)
        return self.kind + old + "-nobody" * self.as_nobody + "-copies" * (not self.overlays)


def python(source, *, limits=None, **fields):
    return Job("python", textwrap.dedent(source), limits=Limits(**limits or {}), **fields)


class Rig:
    def __init__(self, setting, environment=()):
        self.setting = setting
        self.home = Path(tempfile.mkdtemp(prefix="conformance-")).resolve()
        self.temporary = self.folder({})
        self._own(self.home)
        packages = [Path(coalboard.__file__).parents[1], sysconfig.get_path("purelib")]
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if setting.as_nobody else {}
        interpreter = SYSTEM_PYTHON if setting.as_nobody else sys.executable
        host = Path(__file__).with_name("host.py").read_text()
        self.host = subprocess.Popen(
            [
                interpreter,
                "-c",
                host,
                setting.kind,
                str(setting.landlock_abi),
                str(setting.overlays),
            ],
            env={
                "PATH": os.environ["PATH"],
                "TMPDIR": str(self.temporary),
                "PYTHONPATH": os.pathsep.join(map(str, packages)),
                "API_KEY": SECRET,
                **dict(environment),
            },
            cwd=self.home,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            **user,
        )

    def folder(self, files):
        """A new folder that belongs to the sandbox's user, so only the sandbox protects it."""
        root = Path(tempfile.mkdtemp(dir=self.home))
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
            (root / name).chmod(0o755 if text.startswith("#!") else 0o644)
        self._own(root, *root.rglob("*"))
        return root

    def start(self, *jobs):
        pickle.dump(jobs, self.host.stdin)
        self.host.stdin.flush()

    def results(self):
        return pickle.load(self.host.stdout)

    def run_all(self, *jobs):
        self.start(*jobs)
        return self.results()

    def run(self, job):
        return self.run_all(job)[0]

    def output(self, job):
        result = self.run(job)
        assert result.succeeded, result
        return result.stdout.strip()

    def allowed(self, attempts, prelude="", **fields):
        """Those of the statements that raise no OSError in a job."""
        source = f"""import ctypes, fcntl, os, resource, signal, socket
libc = ctypes.CDLL(None)
def c(result):
    if result < 0:
        raise OSError
{prelude}
for attempt in {list(attempts)!r}:
    try:
        exec(attempt)
        print(attempt)
    except OSError:
        pass
"""
        return self.output(Job("python", source, **fields)).splitlines()

    def close(self):
        with contextlib.suppress(BrokenPipeError):
            self.host.stdin.close()
        self.host.wait()
        self.host.stdout.close()
        shutil.rmtree(self.home)

    def _own(self, *paths):
        for path in paths if self.setting.as_nobody else ():
            os.lchown(path, NOBODY, NOBODY)


def children_of(pid):
    listings = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for listing in listings for child in listing.read_text().split()]


def sleepers(seconds):
    """The processes that run `sleep` with this very argument."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (entry / "cmdline").read_bytes() == f"sleep\0{seconds}\0".encode():
                found.append(int(entry.name))
    return found


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()
