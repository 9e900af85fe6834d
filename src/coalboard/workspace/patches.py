"""Applies a model's diff to text. Hunks are found by their content."""

import re
from collections.abc import Callable, Sequence
from functools import cache

from coalboard.domain.execution import MEBIBYTE
from coalboard.errors import InputError
from coalboard.workspace.diff_reader import NO_FILE, FileDiff, Hunk, parse_diff
from coalboard.workspace.paths import path_fault

Reader = Callable[[str], str | None]
"""Returns a file's text, or None if there is no such file."""

MAX_DIFF_CHARACTERS = 4 * MEBIBYTE
MAX_HUNKS = 2000
_COPY_EXACTLY = "Copy the context and the removed lines exactly from the file."


class PatchError(InputError):
    """A diff that cannot be applied, in words that let its author mend it."""


def apply_diff(diff: str, read: Reader, default_path: str = "") -> dict[str, str | None]:
    """Returns the new text of each file that the diff changes, or None for one that it deletes.

    `default_path` is the file that a diff without headers changes.
    """
    if len(diff) > MAX_DIFF_CHARACTERS:
        raise PatchError(f"The diff is over {MAX_DIFF_CHARACTERS:,} characters.", "Split it.")
    files = parse_diff(diff)
    if sum(len(file.hunks) or 1 for file in files) > MAX_HUNKS:
        raise PatchError(f"The diff has over {MAX_HUNKS:,} hunks.", "Split it.")
    result: dict[str, str | None] = {}

    def current(path: str) -> str | None:
        return result[path] if path in result else read(path)

    for file in files:
        result.update(_apply_to_file(file, current, default_path))
    changed = {path: text for path, text in result.items() if text != read(path)}
    if not changed:
        raise PatchError(
            "The diff changes nothing.", "Start removed lines with `-` and added lines with `+`."
        )
    return changed


def check_path(path: str) -> str:
    """Returns the path, or raises PatchError if a change must not touch it."""
    if fault := path_fault(path):
        raise PatchError(
            f"The path {path!r} {fault}.", "Name a file by its path from the project's root."
        )
    return path


def _apply_to_file(file: FileDiff, read: Reader, default_path: str) -> dict[str, str | None]:
    source, target = _paths_of(file, read, default_path)
    text = read(source)
    if not file.is_text:
        raise PatchError(f"The diff makes {target} a link or a binary file.", "Change text only.")
    if (file.old == NO_FILE and text) or (source != target and read(target) is not None):
        raise PatchError(
            f"The diff creates {target}, which exists.", "Change it by hunks with context lines."
        )
    only_adds = all(not any(line for _, line in hunk.old) for hunk in file.hunks)
    if text is None and (file.old == NO_FILE or (file.hunks and only_adds)):
        return {target: _created(file.hunks)}
    if text is None:
        raise PatchError(
            f"There is no file {source} to change.",
            "Give its path from the project's root, or `--- /dev/null` for a new file.",
        )
    patched = _patched(source, text, file.hunks)
    return {source: None} if file.new == NO_FILE else {source: None, target: patched}


def _paths_of(file: FileDiff, read: Reader, default_path: str) -> tuple[str, str]:
    """The file to read and the file to write, which differ in a rename."""
    names = [name for name in (file.old, file.new) if name not in ("", NO_FILE)]
    if not names and not default_path:
        raise PatchError("The diff names no file.", "Start it with `--- a/PATH` and `+++ b/PATH`.")
    prefixed = file.old.startswith("a/") and file.new.startswith("b/")
    paths = []
    for name in names or [default_path]:
        path = re.sub(r"^(\./)+", "", name)
        if path.startswith(("a/", "b/")) and (prefixed or read(check_path(path)) is None):
            path = re.sub(r"^(\./)+", "", path[2:])
        shortened = file.old != NO_FILE and default_path.endswith("/" + path)
        paths.append(default_path if read(check_path(path)) is None and shortened else path)
    source, target = paths[0], paths[-1]
    if file.is_rename:
        return source, target
    meant = target if read(target) is not None or read(source) is None else source
    return meant, meant


def _created(hunks: Sequence[Hunk]) -> str:
    text = "".join(line + "\n" for hunk in hunks for sign, line in hunk.lines if sign != "-")
    return text[:-1] if hunks and hunks[-1].final_newline is False else text


def _patched(path: str, text: str, hunks: Sequence[Hunk]) -> str:
    lines = text.removesuffix("\n").split("\n") if text else []
    final_newline = text.endswith("\n") or not text
    locate = _locator(path, lines)
    removed: set[int] = set()
    inserted: dict[int, list[str]] = {}
    for hunk in hunks:
        at = locate(hunk)
        reindent = _reindenter(path, hunk, lines[at : at + len(hunk.old)])
        additions: dict[int, list[str]] = {}
        removals = set()
        for sign, line in hunk.lines:
            if sign == "+":
                additions.setdefault(at, []).append(reindent(line))
                continue
            if sign == "-":
                removals.add(at)
            at += 1
        if removals & removed or additions.keys() & inserted.keys():
            raise PatchError(f"Two hunks change the same lines of {path}.", "Merge them into one.")
        removed |= removals
        inserted |= additions
        if at == len(lines) and hunk.final_newline is not None:
            final_newline = hunk.final_newline
    result: list[str] = []
    for number in range(len(lines) + 1):
        result += inserted.get(number, ())
        result += () if number in removed else lines[number : number + 1]
    return "\n".join(result) + ("\n" if result and final_newline else "")


def _locator(path: str, lines: list[str]) -> Callable[[Hunk], int]:
    """Returns a function that finds a hunk. Its line number only chooses between equal matches."""

    @cache
    def searchable(trim: Callable[[str], str]) -> str:
        return "\n".join(["", *map(trim, lines), ""])

    def locate(hunk: Hunk) -> int:
        old = [line for _, line in hunk.old]
        if not old and lines:
            raise PatchError(
                f"A hunk for {path} has no context.", "Add three unchanged lines on each side."
            )
        trims: tuple[Callable[[str], str], ...] = (str, str.rstrip, str.strip)
        for trim in trims:
            wanted, stated = list(map(trim, old)), max((hunk.stated_line or 1) - 1, 0)
            if hunk.stated_line and list(map(trim, lines[stated : stated + len(old)])) == wanted:
                return stated if lines else 0
            haystack, needle = searchable(trim), "\n".join(["", *wanted, ""])
            if (first := haystack.find(needle)) < 0:
                continue
            at = haystack.count("\n", 0, first)
            if (second := haystack.find(needle, first + 1)) < 0:
                return at
            other = haystack.count("\n", 0, second)
            raise PatchError(
                f"A hunk for {path} is ambiguous: it fits at lines {at + 1} and {other + 1}.",
                "Add context lines until it fits in one place.",
            )
        raise _not_found_error(path, old, lines)

    return locate


def _not_found_error(path: str, old: list[str], lines: list[str]) -> PatchError:
    known = {line.strip() for line in lines}
    for line in old:
        if line.strip() not in known:
            return PatchError(f"{path} has no line {line.strip()[:200]!r}.", _COPY_EXACTLY)
    return PatchError(
        f"The lines of the hunk that starts {old[0].strip()[:200]!r} are not together in {path}.",
        f"{_COPY_EXACTLY} Leave none out, not even a blank one.",
    )


def _reindenter(path: str, hunk: Hunk, found: list[str]) -> Callable[[str], str]:
    """Returns a function that corrects an added line by the quoted lines' error in indentation."""
    pairs = [(sign, line, real) for (sign, line), real in zip(hunk.old, found, strict=True)]
    removed = [(line, real) for sign, line, real in pairs if sign == "-" and line.strip()]
    context = [
        (line, real)
        for _, line, real in pairs
        if line.strip() and real.rstrip() != " " + line.rstrip()  # It only lost its sign.
    ]
    shifts = {_shift(line, real) for line, real in removed or context} or {("", "")}
    if len(shifts) > 1:
        raise PatchError(f"A hunk's indentation differs from that of {path}.", _COPY_EXACTLY)
    surplus, lacking = shifts.pop()
    return lambda line: lacking + line.removeprefix(surplus) if line.strip() else line


def _shift(quoted: str, real: str) -> tuple[str, str]:
    """The indentation to take from the quoted line, and to give it, to get the real one."""
    surplus, lacking = (line[: len(line) - len(line.lstrip())] for line in (quoted, real))
    if lacking.endswith(surplus):
        return "", lacking.removesuffix(surplus)
    return (surplus.removesuffix(lacking), "") if surplus.endswith(lacking) else (surplus, lacking)
