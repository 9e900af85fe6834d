"""Jobs for the sandbox and their results, fetched pages, and the Protocols that serve them."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Literal, Protocol

MEBIBYTE = 1024 * 1024
NO_SANDBOX = "No sandbox works here, so no code was run. `coalboard doctor` says how to mend it."


@dataclass(frozen=True)
class Limits:
    cpu_seconds: float = 5.0
    wall_seconds: float = 60.0
    memory_bytes: int = 1024 * MEBIBYTE
    processes: int = 64
    file_bytes: int = 32 * MEBIBYTE
    output_bytes: int = MEBIBYTE
    deadline: float = math.inf
    """On the monotonic clock. Unlike `wall_seconds`, it makes no allowance for a busy machine."""


@dataclass(frozen=True)
class Tree:
    """A snapshot of the target, and the installed things that its code needs."""

    root: Path
    python: Path | None = None
    """The project's interpreter. Its environment is readable; None means our own."""
    node_modules: Path | None = None
    """Readable, and found by `require` and `import` from within the tree."""
    origin: Path | None = None
    """The live project, which jobs cannot read. A package linked to it is taken from the tree."""
    package_folders: tuple[Path, ...] = ()
    """Each further `node_modules` in or above `origin`. Jobs find it at its place in the tree."""


@dataclass(frozen=True)
class Job:
    """One program, run in a clean process with no environment and at most a private loopback.

    The working directory is a fresh, writable scratch folder that holds `files`, laid over a
    private view of `tree` if there is one. With `read_only`, it may be the tree itself; `files`
    must then be empty. Python finds modules in it and in its `src` folder.
    """

    language: Literal["python", "javascript", "shell"]
    source: str
    """Python runs as `__main__`; JavaScript as CommonJS or as a module, by its syntax."""
    files: Mapping[str, str | None] = field(default_factory=dict)
    """Text by relative path. None deletes the tree's file."""
    stdin: str = ""
    tree: Tree | None = None
    read_only: bool = False
    limits: Limits = Limits()
    environment: Mapping[str, str] = field(default_factory=dict)
    """Variables to set beside the sandbox's own, such as `TZ`."""
    # Left out of the repr, by which journals find a job: it changes only how long a job takes.
    warm_up: str = field(default="", repr=False)
    """A shell command that is run once on the unchanged tree, to fill `$XDG_CACHE_HOME`.

    Each job that names the same command starts with a private view of what it left there.
    """


def files_used(source: str, files: Mapping[str, str]) -> dict[str, str]:
    """Returns the files that a program names, or all of them if it lists a folder."""
    lists_files = re.search("glob|walk|listdir|iterdir|scandir|readdir", source)
    paths = {PurePosixPath(path): text for path, text in files.items()}
    return {
        path.name if path.is_absolute() or ".." in path.parts else str(path): text
        for path, text in paths.items()
        if lists_files or path.name in source
    }


@dataclass(frozen=True)
class Execution:
    """How a job ended, and what it wrote."""

    end: Literal["exited", "cpu", "memory", "output", "timeout", "unavailable"]
    """`timeout` is the wall clock. For `unavailable`, `stderr` says why and how to mend it."""
    exit_code: int = -1
    stdout: str = ""
    stderr: str = ""
    report: str = ""
    """What the program wrote to file descriptor 3, a harness's channel beside stdout."""
    cpu_seconds: float = 0.0

    @property
    def succeeded(self) -> bool:
        return self.end == "exited" and self.exit_code == 0

    @property
    def inconclusive(self) -> bool:
        """True if the job timed out or could not start, which says nothing about the program."""
        return self.end in ("timeout", "unavailable")


@dataclass(frozen=True)
class Page:
    """The text of a source: a web page, or a file that the user named."""

    url: str
    """As asked for. A file that the user named has its path here."""
    text: str = ""
    fetched_at: str = ""
    final_url: str = ""
    """Where redirects led."""
    dated: str = ""
    """The ISO date on which the page says that it last changed, if it does."""
    named: bool = False
    """Whether the user named this source."""
    error: str = ""
    """Why there is no text."""


class Sandbox(Protocol):
    """Runs jobs, from any thread. Its own failure is an `unavailable` Execution, not an error."""

    @property
    def name(self) -> str:
        """The kind of sandbox in use, such as `bubblewrap`, or `none`."""

    def warm(self) -> None:
        """Starts the workers, so that the first job need not wait for them."""

    def execute(self, job: Job) -> Execution: ...

    def close(self) -> None: ...


class Fetcher(Protocol):
    def fetch(self, url: str) -> Page: ...


class Lab(Fetcher, Protocol):
    """The judge's only access to the outside: it runs jobs in the sandbox, and fetches pages."""

    def execute(self, job: Job) -> Execution: ...

    def execute_all(self, jobs: Sequence[Job]) -> list[Execution]:
        """Runs the jobs on all cores, and returns their results in the same order."""
