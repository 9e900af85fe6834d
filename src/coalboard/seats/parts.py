"""Turns one file into the parts that seats see: all of it, or the places that a diff touches."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, groupby
from pathlib import PurePosixPath
from typing import NamedTuple

from coalboard.languages import Function, functions_in, heuristics, language_for
from coalboard.workspace.lines import Edit, edits_between, split_lines
from coalboard.workspace.secrets import scrub

_LINE_NUMBER_BYTES = 6
_SMALL_FILE_BYTES = 1_500
_LARGEST_DELETED_FILE = 6_000
_LONGEST_DEFINITION = 150
_LINES_AROUND = 4
_LINES_AROUND_IN_LONG_DEFINITION = 25


@dataclass(frozen=True)
class Part:
    """A file, or a run of its lines, as a seat is shown it."""

    path: str
    text: str
    first: int = 1
    """The number of its first line in the file."""
    whole: bool = True
    listing: str = ""
    """The numbered lines to show, where they are not simply those of `text`."""
    note: str = ""
    """What the diff did to the file as a whole."""
    changed_names: tuple[str, ...] | None = None
    """The definitions that the diff alters or removes. None where the whole file is new."""

    @cached_property
    def last(self) -> int:
        return self.first + self.text.removesuffix("\n").count("\n")

    @property
    def label(self) -> str:
        return self.path if self.whole else f"{self.path}:{self.first}-{self.last}"

    @property
    def size(self) -> int:
        return len(self.listing.encode(errors="replace")) or listed_size(self.text)

    def has(self, line: int) -> bool:
        return bool(self.text) and self.first <= line <= self.last

    def is_named_by(self, name: str) -> bool:
        """Whether a seat's loosely written path, folder or pattern means this file."""
        name = re.sub(r"(?::\d[\d-]*| \(.*)$", "", name.replace("\\", "/")).removeprefix("./")
        if not name.strip("./") or name.lower() in ("all", "all files"):
            return bool(name)
        return (
            f"/{name}".endswith(f"/{self.path}")
            or f"/{self.path}".endswith(f"/{name}")
            or f"/{name.rstrip('/')}/" in f"/{self.path}"
            or self.path in name.split()
            or ("*" in name and PurePosixPath(self.path).match(name))
        )


class _Row(NamedTuple):
    """One line of a listing. Its sign is `+`, `-` or empty."""

    number: int
    """A removed line has the number of the line that now follows it."""
    sign: str
    text: str

    def __str__(self) -> str:
        label = "-" if self.sign == "-" else f"{self.sign}{self.number}| "
        return label + self.text.removesuffix("\n")


def listed_size(text: str) -> int:
    """The bytes that the text takes in a prompt, with its line numbers."""
    return len(text.encode(errors="replace")) + _LINE_NUMBER_BYTES * text.count("\n")


def file_parts(path: str, text: str, room: int) -> list[Part]:
    """The whole file if it fits. Otherwise parts of about equal size, cut between definitions."""
    if listed_size(text) <= room:
        return [Part(path, text)]
    return [_part(path, rows) for rows in _cut(_rows(text, "", ()), room, path, text)]


def changed_parts(path: str, before: str, text: str, room: int, note: str) -> list[Part]:
    """The diff of one file, with the whole of each definition that it touches."""
    edits = edits_between(split_lines(before), split_lines(text))
    if not edits:
        return [Part(path, "", note=f"{note}, with no other change")]
    rows, wanted = _rows(text, before, edits), _lines_to_show(path, text, edits)
    runs = (list(run) for shown, run in groupby(rows, lambda row: row.number in wanted) if shown)
    pieces = [piece for run in runs for piece in _cut(run, room, path, text)]
    names = (
        *_names_at(path, text, [number + 1 for edit in edits for number in edit.new]),
        *_names_at(path, before, [number + 1 for edit in edits for number in edit.old]),
    )
    is_whole = len(pieces) == 1 and len(pieces[0]) >= len(rows)
    note, names = note or "changed", tuple(dict.fromkeys(names))
    return [
        replace(_part(path, piece), whole=is_whole, note=note, changed_names=names)
        for piece in pieces
    ]


def deleted_part(path: str, before: str, room: int) -> Part:
    """A deleted file. Of a long one, only the first line of each definition is shown."""
    lines, note = split_lines(scrub(before)), "deleted"
    names = tuple(dict.fromkeys(_names_at(path, before, range(1, len(lines) + 1))))
    if len(before) > (limit := min(room, _LARGEST_DELETED_FILE)):
        functions = functions_in(path, before)
        lines = [lines[_line_naming(each, lines) - 1] for each in functions] or lines
        lines = lines[: bisect_right(list(accumulate(map(listed_size, lines))), limit)]
        note = "deleted; in outline, and you may read the rest"
    listing = "".join(f"-{line}" for line in lines)
    return Part(path, "", listing=listing, note=note, changed_names=names)


def _line_naming(function: Function, lines: Sequence[str]) -> int:
    naming = (n for n in function.lines if function.short_name in lines[n - 1])
    return next(naming, function.first_line)


def _rows(text: str, before: str, edits: Sequence[Edit]) -> list[_Row]:
    """Returns the file's lines, with the added ones marked and the removed ones between them."""
    # Secrets are hidden first, because a piece of a private key cannot be recognised alone.
    old, new = split_lines(scrub(before)), split_lines(scrub(text))
    added = {index for edit in edits for index in edit.new}
    removed = {edit.new.start: edit.old for edit in edits}
    rows = []
    for index in range(len(new) + 1):
        rows += [_Row(index + 1, "-", old[each]) for each in removed.get(index, ())]
        rows += [_Row(index + 1, "+" * (index in added), line) for line in new[index : index + 1]]
    return rows


def _part(path: str, rows: Sequence[_Row]) -> Part:
    text = "".join(row.text for row in rows if row.sign != "-")
    return Part(path, text, rows[0].number, whole=False, listing="\n".join(map(str, rows)))


def _lines_to_show(path: str, text: str, edits: Sequence[Edit]) -> set[int]:
    """Returns the numbers of the lines near each edit, and of the definitions that it touches."""
    if listed_size(text) <= _SMALL_FILE_BYTES:
        return set(range(1, text.count("\n") + 3))
    language = language_for(path)
    functions = [each.lines for each in functions_in(path, text)]
    statements = language.statements(text) if language else ()
    short = [each for each in statements if len(each) <= _LINES_AROUND_IN_LONG_DEFINITION]
    wanted: set[int] = set()
    for edit in edits:
        # A removal touches the line before it, whose definition it may have ended.
        first, last = edit.new.start + bool(edit.new), edit.new.stop
        wanted.update(range(first - _LINES_AROUND, last + _LINES_AROUND + 1))
        for lines in (*functions, *short):
            if lines.start > last or lines.stop <= first:
                continue
            reach = _LINES_AROUND_IN_LONG_DEFINITION
            near = range(max(lines.start, first - reach), min(lines.stop, last + reach))
            wanted.update(lines if len(lines) <= _LONGEST_DEFINITION else (*lines[:12], *near))
    return wanted


def _names_at(path: str, text: str, numbers: Iterable[int]) -> Iterator[str]:
    """The names of the functions that hold these lines, and of what the other lines define."""
    lines = split_lines(text)
    owners = {number: each.name for each in functions_in(path, text) for number in each.lines}
    for number in numbers:
        if number in owners:
            yield owners[number]
        elif defined := heuristics.DEFINITION.match(lines[number - 1]):
            yield defined[1]


def _cut(rows: list[_Row], room: int, path: str, text: str) -> Iterator[list[_Row]]:
    """Yields the rows in pieces of about equal size, each within `room` bytes."""
    rows = [piece for row in rows for piece in _sliced(row, room)]
    ends = [0, *accumulate(len(str(row).encode(errors="replace")) + 1 for row in rows)]
    ranks = _cut_ranks(path, text) if ends[-1] > room else {}
    start = 0
    while (rest := ends[-1] - ends[start]) > room:
        goal = rest / math.ceil(rest / room)
        choices = []
        for stop in range(start + 1, max(bisect_right(ends, ends[start] + room), start + 2)):
            size, number = ends[stop] - ends[start], rows[stop].number
            rank = ranks.get(number, 3) if number != rows[stop - 1].number else 4
            is_stub = min(size, rest - size) < goal / 2
            choices.append((rank > 1, is_stub, rank, abs(size - goal), stop))
        stop = min(choices)[-1]
        yield rows[start:stop]
        start = stop
    yield rows[start:]


def _sliced(row: _Row, room: int) -> list[_Row]:
    """The row, or slices of it if it alone is too long."""
    if listed_size(row.text) + _LINE_NUMBER_BYTES <= room:
        return [row]
    starts = range(0, len(row.text), room // 5)
    return [row._replace(text=row.text[start : start + room // 5]) for start in starts]


def _cut_ranks(path: str, text: str) -> dict[int, int]:
    """How good a place for a cut each line is: 0 starts a statement, 1 a method, 2 a paragraph."""
    lines = text.split("\n")
    ranks = {number: 2 for number, line in enumerate(lines, 2) if not line.strip()}
    if language := language_for(path):
        ranks |= {each.last_line + 1: 1 for each in language.functions(text)}
        ranks |= {each.start: 0 for each in language.statements(text)}
    return ranks
