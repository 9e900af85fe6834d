"""Reads a unified diff as models write one. Its counts are ignored, since they are often wrong."""

import codecs
import re
from dataclasses import dataclass, field

from coalboard.text import unify_newlines

NO_FILE = "/dev/null"

_STATED_LINE = re.compile(r"@@+ *-(\d{1,9})")
_GIT_HEADER = re.compile(r'diff --git ("a/.*?"|a/.*?|\S+) ("b/.*"|b/.*|\S+)$')
_VERB_HEADER = re.compile(r"\*\*\* (Add|Update|Delete) File: (.+)")
_BOUNDARY = re.compile(r"```|~~~|\*\*\* (Begin|End) |Index: |diff -|={20}")
_NOT_TEXT = re.compile(r"GIT binary patch|Binary files |new (file )?mode 1[26]0000")


@dataclass
class Hunk:
    """One run of changed lines with their context. `stated_line` is from its `@@` header."""

    stated_line: int | None = None
    lines: list[tuple[str, str]] = field(default_factory=list)
    """Each line's sign and text. The sign is empty where a context line has lost its space."""
    final_newline: bool | None = None
    """Whether the new file ends in a newline; None where the hunk does not say."""

    @property
    def old(self) -> list[tuple[str, str]]:
        return [line for line in self.lines if line[0] != "+"]

    @property
    def has_changes(self) -> bool:
        return any(sign in ("+", "-") for sign, _ in self.lines)


@dataclass
class FileDiff:
    """One file's hunks. Its names are as the diff spells them, and empty without a header."""

    old: str = ""
    new: str = ""
    hunks: list[Hunk] = field(default_factory=list)
    is_rename: bool = False
    is_text: bool = True


def parse_diff(diff: str) -> list[FileDiff]:
    return _Parser(unify_newlines(diff).removeprefix("\ufeff").split("\n")).parse()


class _Parser:
    def __init__(self, lines: list[str]) -> None:
        self._ahead = lines[::-1]
        self._files = [FileDiff()]
        self._hunk: Hunk | None = None
        self._in_git_header = False

    def parse(self) -> list[FileDiff]:
        while self._ahead:
            line = self._ahead.pop()
            if not self._read_header(line):
                self._read_body(line)
        for file in self._files:
            file.hunks = [hunk for hunk in file.hunks if hunk.has_changes]
            for hunk in file.hunks:
                while hunk.lines[-1] == ("", ""):
                    hunk.lines.pop()
        return [file for file in self._files if file.new or file.hunks]

    def _read_header(self, line: str) -> bool:
        file = self._files[-1]
        if names := _GIT_HEADER.match(line[:4096]):
            self._begin_file(_name(names[1]), _name(names[2]))
            self._in_git_header = True
        elif verb := _VERB_HEADER.match(line):
            name = _name(verb[2])
            self._begin_file(*(NO_FILE if verb[1] == end else name for end in ("Add", "Delete")))
        elif self._names_files(line):
            old, new = _name(line[4:]), _name(self._ahead.pop()[4:])
            if self._in_git_header:
                file.old, file.new, self._in_git_header = old, new, False
            else:
                self._begin_file(old, new)
        elif self._hunk is None and line.startswith(("--- ", "+++ ")):
            self._begin_file(_name(line[4:]), _name(line[4:]))
        elif self._in_git_header and not line.startswith(("@@", "+", "-", " ")):
            _read_git_detail(line, file)
        else:
            return False
        return True

    def _names_files(self, line: str) -> bool:
        """True if a `---`, `+++` header starts here. In a hunk, `--- x` may remove `-- x`."""
        if not (line.startswith("--- ") and self._ahead and self._ahead[-1].startswith("+++ ")):
            return False
        old, new = _name(line[4:]), _name(self._ahead[-1][4:])
        prefixed = old.startswith("a/") and new.startswith("b/")
        before_hunk = len(self._ahead) > 1 and self._ahead[-2].startswith("@@")
        alike = old == new and (before_hunk or "." in old)
        return self._hunk is None or NO_FILE in (old, new) or prefixed or alike

    def _read_body(self, line: str) -> None:
        if line.startswith("@@") or line == "...":
            stated = _STATED_LINE.match(line)
            self._begin_hunk(int(stated[1]) if stated else None)
        elif _BOUNDARY.match(line):
            self._hunk = None
        elif line.startswith("\\ "):
            if self._hunk and self._hunk.lines:
                only_old_lacks_it = self._hunk.lines[-1][0] == "-"
                self._hunk.final_newline = only_old_lacks_it and self._hunk.final_newline is None
        elif line.startswith((" ", "+", "-")):
            (self._hunk or self._begin_hunk(None)).lines.append((line[0], line[1:]))
        elif self._hunk:
            self._hunk.lines.append(("", line))

    def _begin_file(self, old: str, new: str) -> None:
        self._files.append(FileDiff(old, new))
        self._hunk, self._in_git_header = None, False

    def _begin_hunk(self, stated_line: int | None) -> Hunk:
        self._hunk, self._in_git_header = Hunk(stated_line), False
        self._files[-1].hunks.append(self._hunk)
        return self._hunk


def _read_git_detail(line: str, file: FileDiff) -> None:
    if _NOT_TEXT.match(line):
        file.is_text = False
    elif line.startswith("new file"):
        file.old = NO_FILE
    elif line.startswith("deleted file"):
        file.new = NO_FILE
    elif line.startswith("rename "):
        file.is_rename = True


def _name(spelled: str) -> str:
    """Returns the file name in a header, without its date, remark or quotes."""
    name = spelled.strip().partition("\t")[0].strip("` ")
    name = re.sub(r" \d{4}-\d\d-\d\d \d\d:\d\d.*| \((original|modified|fixed|new|old)\)$", "", name)
    if len(name) > 1 and name[0] == name[-1] == '"':
        try:
            octets = codecs.decode(name[1:-1].encode(), "unicode_escape").encode("latin-1")
            return octets.decode()
        except UnicodeError:
            return name
    return NO_FILE if name in ("dev/null", "a/dev/null", "b/dev/null") else name.replace("\\", "/")
