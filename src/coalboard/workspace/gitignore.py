"""Matches paths against patterns in the syntax of .gitignore, and against a project's own."""

import re
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import translate
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from coalboard.domain.execution import MEBIBYTE
from coalboard.storage import read_regular
from coalboard.workspace.encodings import text_in
from coalboard.workspace.paths import ancestors, name_of

_MOST_WILDCARDS = 6  # Each one multiplies the time that a failing match can take.
# Git judges one entry at a time, where pathspec also matches all that lies beneath a match.
# Ending both pattern and path in a name that no file can have makes them agree.
_END = "/\0"


class _Rule(NamedTuple):
    regex: re.Pattern[str]
    ignores: bool
    folders_only: bool
    name: str
    """A glob that the entry's own name must match. Empty where any name may."""


class Patterns:
    """The lines of one ignore file. A malformed one is dropped, as git drops it."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._rules = [rule for line in lines if (rule := _compile(line))][::-1]
        # Most names match no rule, and one search tells so far sooner than each rule would.
        self._for_any_name = [rule for rule in self._rules if not rule.name]
        self._names = re.compile("|".join({translate(rule.name) for rule in self._rules}))

    def verdict(self, path: str) -> bool | None:
        """Whether this very entry is ignored; None if no pattern says. A folder ends in `/`."""
        is_folder, ended = path.endswith("/"), path.removesuffix("/") + _END
        is_mentioned = self._names.match(name_of(path.removesuffix("/")))
        for rule in self._rules if is_mentioned else self._for_any_name:
            if (is_folder or not rule.folders_only) and rule.regex.search(ended):
                return rule.ignores
        return None

    def outermost_match(self, path: str, workdir: str = "") -> str | None:
        """Returns the file's outermost matching folder, or else the file if it matches, or None.

        The patterns are relative to `workdir`, and never match it or a folder above it.
        """
        prefix = f"{workdir}/"
        folders = [f"{folder}/" for folder in ancestors(path) if folder]
        entries = (each for each in (*reversed(folders), path) if not prefix.startswith(each))
        return next((each for each in entries if self.verdict(each.removeprefix(prefix))), None)


def _compile(line: str) -> _Rule | None:
    line = line if line.endswith("\\ ") else line.rstrip(" ")
    glob = line.removeprefix("!").removesuffix("/")
    if not glob or line.startswith("#") or len(re.findall(r"\*+", glob)) > _MOST_WILDCARDS:
        return None
    glob = glob if "/" in glob else f"**/{glob}"
    glob += "/*" if glob.endswith("/**") else ""
    with suppress(ValueError, re.error):
        (pattern,) = GitIgnoreSpec.from_lines([f"/{glob.lstrip('/')}{_END}"]).patterns
        if pattern.regex:
            name = re.sub(r"\[[\w-]+\]", "?", name_of(glob))
            name = "" if re.search(r"^\**$|[][\\]", name) else name
            return _Rule(pattern.regex, not line.startswith("!"), line.endswith("/"), name)
    return None


_Layer = tuple[str, Patterns]
"""The path from an ignore file's folder to some folder below it, and the file's patterns."""


class IgnoreFiles:
    """The ignore files of a working tree: each .gitignore, git's own, and the user's."""

    def __init__(self, top: Path, users_file: Path | None) -> None:
        self._top = top
        self._outside = [top / ".git/info/exclude", *filter(None, [users_file])]
        self._layers: dict[Path, list[_Layer]] = {}

    def ignores(self, folder: Path, name: str) -> bool:
        """True if a rule ignores this very entry of the folder. A subfolder's name ends in `/`."""
        for prefix, patterns in self._layers_in(folder):
            if (verdict := patterns.verdict(prefix + name)) is not None:
                return verdict
        return False

    def _layers_in(self, folder: Path) -> list[_Layer]:
        """Returns the ignore files that apply in a folder, nearest first."""
        if folder not in self._layers:
            files, outer = [folder / ".gitignore"], []
            if folder == self._top:
                files += self._outside
            # The user may name an ignored folder to review it, so the rules above it do not apply.
            elif not self.ignores(folder.parent, f"{folder.name}/"):
                above = self._layers_in(folder.parent)
                outer = [(f"{prefix}{folder.name}/", patterns) for prefix, patterns in above]
            self._layers[folder] = [("", each) for each in map(_read, files) if each] + outer
        return self._layers[folder]


def _read(file: Path) -> Patterns | None:
    try:
        return Patterns((text_in(read_regular(file, MEBIBYTE).data) or "").split("\n"))
    except OSError:
        return None
