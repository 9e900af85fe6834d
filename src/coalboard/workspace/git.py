"""Asks git about an untrusted repository.

Only plumbing that never looks at the working tree is used, so git has no occasion to run a
filter, a textconv or an external diff. Hooks, fsmonitor and lazy fetches are switched off.
"""

import hashlib
import os
import re
import subprocess
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import IO, NamedTuple, cast

from coalboard.errors import InputError

LINK_MODE = 0o120000
SUBMODULE_MODE = 0o160000
_SECONDS = 60
_MOST_MESSAGES = 20
_OPTIONS = ("--no-pager", "-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}")
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}


class GitError(InputError):
    """Git is missing, or refused."""


class Blob(NamedTuple):
    mode: int
    id: str


def top_level(folder: Path) -> Path | None:
    """The nearest folder at or above this one that has a `.git`."""
    return next((top for top in (folder, *folder.parents) if os.path.lexists(top / ".git")), None)


def blob_id(data: bytes, like: str) -> str:
    """The name that git gives these bytes, by the hash function that made `like`."""
    algorithm = "sha1" if len(like) == 40 else "sha256"
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data)).hexdigest()


class Git:
    """Reads a repository. Paths are relative to `root`, which may lie below its top level."""

    def __init__(self, root: Path) -> None:
        self._command = ["git", *_OPTIONS, "-C", str(root)]
        self._top = top_level(root) or root
        self._environment = _ENVIRONMENT | {
            name: value
            for name, value in os.environ.items()
            if name.startswith("GIT_CONFIG") or not name.startswith(("GIT_", "LC_ALL"))
        }
        self._reader: subprocess.Popen[bytes] | None = None

    @cached_property
    def index(self) -> dict[str, Blob]:
        # In a pre-commit hook, `git commit -a` keeps what it will commit in an index of its own.
        if named := os.environ.get("GIT_INDEX_FILE"):
            own = Path(self._run("rev-parse", "--absolute-git-dir").rstrip("\n")).resolve()
            if (index := (self._top / named).resolve()).is_relative_to(own):
                self._environment["GIT_INDEX_FILE"] = str(index)
        return self._listing(1, "ls-files", "--stage", "-z")

    def sparse_paths(self) -> list[str]:
        """The files of the index that a sparse checkout need not have on disk."""
        rows = self._run("ls-files", "-t", "-z").split("\0")
        return [row.removeprefix("S ") for row in rows if row.startswith("S ")]

    def files_at(self, commit: str | None) -> dict[str, Blob]:
        return self._listing(2, "ls-tree", "-r", "-z", commit) if commit else {}

    def ignore_file(self) -> Path:
        """The user's own ignore file, which need not exist."""
        named = self._run("config", "--type=path", "--get", "core.excludesFile").rstrip("\n")
        settings = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config").expanduser()
        return Path(os.path.realpath(self._top / (named or settings / "git/ignore")))

    def messages_since(self, commit: str) -> str:
        """The messages of the latest commits after this one, oldest first."""
        options = ("--no-merges", "--reverse", f"--max-count={_MOST_MESSAGES}", "--format=%B")
        listed = os.fsencode(self._run("rev-list", *options, f"{commit}..HEAD", "--"))
        return re.sub(r"(?m)^commit [0-9a-f]{40,}\n", "", listed.decode(errors="replace")).strip()

    def head(self) -> str | None:
        """The commit that is checked out, or None before the first one."""
        return self._commit("HEAD")

    def is_merging(self) -> bool:
        return self._commit("MERGE_HEAD") is not None

    def merge_base(self, revision: str) -> str:
        """The common ancestor of HEAD and `revision`. `main...HEAD` and `main..` mean `main`."""
        start, _, end = revision.replace("...", "..").partition("..")
        commit, head = self._commit(start), self.head()
        if commit is None or head is None:
            raise GitError(
                f"Git knows no revision {revision!r}, or nothing is committed yet.",
                "Name a branch, tag or commit. In a shallow clone, fetch it first.",
            )
        if end and self._commit(end) != head:
            raise GitError(
                f"The range {revision!r} does not end at what is checked out.",
                f"Check out its end, and pass --diff {start}.",
            )
        if base := self._run("merge-base", commit, head).strip():
            return base
        raise GitError(
            f"{revision!r} and HEAD have no common ancestor.",
            "In a shallow clone, fetch more history: git fetch --unshallow.",
        )

    def read(self, blob: Blob, limit: int) -> bytes | None:
        """The blob's bytes, or None if it is over the limit."""
        if self._reader is None:
            self._reader = subprocess.Popen(
                [*self._command, "cat-file", "--batch"],
                env=self._environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        requests = cast(IO[bytes], self._reader.stdin)
        replies = cast(IO[bytes], self._reader.stdout)
        with suppress(BrokenPipeError):
            requests.write(f"{blob.id}\n".encode())
            requests.flush()
        header = replies.readline().split()
        if len(header) != 3:
            raise GitError(
                f"The repository lacks the object {blob.id}.",
                "CoalBoard never lets git fetch. Run `git diff` once yourself, or clone in full.",
            )
        if int(header[2]) > limit:
            self.close()
            return None
        return replies.read(int(header[2]) + 1)[:-1]

    def close(self) -> None:
        if self._reader:
            with suppress(BrokenPipeError), self._reader:
                self._reader.kill()
            self._reader = None

    def _commit(self, revision: str) -> str | None:
        if not revision or revision.startswith(("-", "^")) or not revision.isprintable():
            return None
        return self._run("rev-parse", "--verify", "-q", f"{revision}^{{commit}}").strip() or None

    def _listing(self, id_column: int, *arguments: str) -> dict[str, Blob]:
        rows = (row.partition("\t") for row in self._run(*arguments).split("\0") if row)
        return {path: Blob(int(about[:6], 8), about.split()[id_column]) for about, _, path in rows}

    def _run(self, *arguments: str) -> str:
        """Git's output. Exit code 1 means "no such thing", and gives the empty string."""
        try:
            done = subprocess.run(
                [*self._command, *arguments],
                env=self._environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_SECONDS,
            )
        except OSError as error:
            raise GitError(f"Git cannot be run: {error.strerror}.", "Install git.") from None
        except subprocess.TimeoutExpired:
            cause = f"Git gave no answer in {_SECONDS} s."
            raise GitError(cause, "Check the repository.") from None
        if done.returncode not in (0, 1):
            said = " ".join(done.stderr.decode(errors="replace").split())
            raise GitError(f"Git failed: {said[:500]}", "Check that `git status` works there.")
        return os.fsdecode(done.stdout) if done.returncode == 0 else ""
