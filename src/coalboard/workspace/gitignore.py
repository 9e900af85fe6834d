"""Patterns in the syntax of .gitignore."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import translate
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from coalboard.domain.execution import MEBIBYTE
from coalboard.storage import read_regular
from coalboard.text import decode
from coalboard.workspace.paths import name_of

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
    def __init__(self, lines: Iterable[str]) -> None:
        """Drops a malformed pattern, as git does."""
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


@dataclass(frozen=True)
class Ignores:
    """The rules in force in one folder. Each is relative to the folder that its file is in."""

    layers: tuple[tuple[str, Patterns], ...] = ()

    @classmethod
    def above(cls, folder: Path, top: Path, users: Path | None = None) -> "Ignores":
        """The rules from outside `folder`. Naming an ignored folder sets those aside.

        `users` is the user's own ignore file, which applies to all of their repositories.
        """
        rules = (cls().plus(users, top) if users else cls()).plus(top / ".git/info/exclude", top)
        at = top
        for name in folder.relative_to(top).parts:
            rules = rules.entering(at)
            at /= name
            if rules.match(f"{at.as_posix()}/"):
                rules = cls()
        return rules

    def entering(self, folder: Path) -> "Ignores":
        return self.plus(folder / ".gitignore", folder)

    def plus(self, file: Path, base: Path) -> "Ignores":
        try:
            decoded = decode(read_regular(file, MEBIBYTE).data)
        except OSError:
            return self
        patterns = Patterns(decoded[0].split("\n") if decoded else ())
        return Ignores(((base.as_posix().rstrip("/") + "/", patterns), *self.layers))

    def match(self, absolute: str) -> bool:
        """A folder's path ends in a slash. The nearest file that has a say decides."""
        for base, patterns in self.layers:
            if (verdict := patterns.verdict(absolute.removeprefix(base))) is not None:
                return verdict
        return False
