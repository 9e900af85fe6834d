"""Rows from CSV or JSON Lines as people save them, and CSV that a spreadsheet cannot run."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from coalboard.domain.execution import MEBIBYTE
from coalboard.errors import InputError
from coalboard.storage import check_format
from coalboard.text import read_text

ROW_FORMAT = 1
FILE_BYTES = 64 * MEBIBYTE
MOST_ROWS = 100_000
_MOST_FAULTS = 200
_TITLE_ROWS = 30
_DELIMITERS = ",;\t|"
_BETWEEN_OBJECTS = re.compile(r"(?:[\s,\[\]\ufeff]|#.*|//.*)*")
_REST_OF_LINE = re.compile(".*")
_FORMULA = re.compile(r"'*\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|'*[\t\r]")


@dataclass(frozen=True)
class InputRow:
    line: int
    cells: Mapping[str, Any] = field(default_factory=dict)
    """The values by column. An alias is replaced by the column's own name."""
    fault: str | None = None
    """Why the row cannot be used."""
    delimiter: str = ""
    """Empty for JSON."""

    def text(self, column: str) -> str:
        value = self.cells.get(column)
        return "" if value is None else str(value).strip()

    def keyword(self, column: str) -> str:
        """Returns the cell in lower case, with plain characters and single spaces."""
        return " ".join(unicodedata.normalize("NFKC", self.text(column)).lower().split())


@dataclass(frozen=True)
class RowFormat:
    """The columns that a kind of file needs, and the other names that people give them."""

    what: str
    """Names the file in errors."""
    required: tuple[str, ...]
    aliases: Mapping[str, str]

    def columns(self, names: Iterable[object]) -> list[str]:
        """Returns each name in snake case. An alias becomes its column, unless that is there."""
        plain = [re.sub(r"[\s_-]+", "_", str(name).strip().lower()) for name in names]
        return [n if self.aliases.get(n) in plain else self.aliases.get(n, n) for n in plain]


def check_row_format(stated: object, where: str) -> None:
    """Raises InputError if a `format` cell names a newer format than this release reads."""
    if str(stated).isdecimal():
        check_format(int(str(stated)[:9]) or ROW_FORMAT, ROW_FORMAT, where)


def read_rows(path: Path, expected: RowFormat) -> list[InputRow]:
    """Returns every row that is not blank. One that cannot be read has a `fault`."""
    text = read_text(path, limit=FILE_BYTES, what=expected.what)
    if pasted := re.fullmatch(r"(\s*)```\w*(\n.*\n)```\s*", text, re.DOTALL):
        text = pasted[1] + pasted[2]
    head = text[:MEBIBYTE].lstrip().split("\n")[:_TITLE_ROWS]
    is_json = re.match(r"\{|\[\s*\{", text.lstrip()) or (
        path.suffix.lower() != ".csv" and any(line.startswith('{"') for line in head)
    )
    rows: list[InputRow] = []
    faults: list[InputRow] = []
    for row in _json_rows(text, expected) if is_json else _csv_rows(text, path, expected):
        check_row_format(row.text("format"), f"Line {row.line} of {path}")
        rows.append(row)
        if row.fault:
            faults.append(row)
        if len(faults) > _MOST_FAULTS:
            cause = f"Over {_MOST_FAULTS} rows of {path} cannot be read."
            raise InputError(cause, f"The first is on line {faults[0].line}: {faults[0].fault}")
        if len(rows) > MOST_ROWS:
            raise InputError(
                f"The {expected.what} {path} has over {MOST_ROWS:,} rows.", "Split it."
            )
    if not rows:
        raise InputError(f"The {expected.what} {path} has no rows.", "Add one.")
    return rows


def _json_rows(text: str, expected: RowFormat) -> Iterator[InputRow]:
    """Yields a row for each object, in JSON Lines, pretty-printed, or in one array."""
    decoder = json.JSONDecoder(strict=False)
    position = counted_to = 0
    line = 1
    while (position := _skip(_BETWEEN_OBJECTS, text, position)) < len(text):
        line, counted_to = line + text.count("\n", counted_to, position), position
        try:
            value, position = decoder.raw_decode(text, position)
        except (ValueError, RecursionError):
            value, position = None, _skip(_REST_OF_LINE, text, position)
        if isinstance(value, dict):
            yield InputRow(line, dict(zip(expected.columns(value), value.values(), strict=True)))
        else:
            yield InputRow(line, fault="It is not a JSON object.")


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


def _csv_rows(text: str, path: Path, expected: RowFormat) -> Iterator[InputRow]:
    csv.field_size_limit(max(csv.field_size_limit(), FILE_BYTES))
    lines = io.StringIO(text).readlines()
    above, delimiter, columns = _header(lines, path, expected)
    reader = csv.reader(lines[above + 1 :], delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        line = above + 2 + reader.line_num
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            yield InputRow(line, fault="A quoted field is not closed where it should be.")
            continue
        if not "".join(cells).strip() or expected.columns(cells) == columns:
            continue
        named = {name: _unescaped(cell) for name, cell in zip(columns, cells, strict=False) if name}
        spills = "".join(cells[len(columns) :]).strip()
        fault = f"It has more fields than the header. Quote text that holds {delimiter!r}."
        yield InputRow(line, named, fault if spills else None, delimiter)


def _header(lines: list[str], path: Path, expected: RowFormat) -> tuple[int, str, list[str]]:
    """Returns the header's index among the lines, its delimiter and its columns."""
    for index, line in enumerate(lines[:_TITLE_ROWS]):
        for delimiter in _DELIMITERS:
            names = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            columns = expected.columns(names)
            if set(expected.required) <= set(columns):
                doubled = [name for name in expected.required if columns.count(name) > 1]
                if doubled:
                    cause = f"Line {index + 1} of {path} has two columns for {doubled[0]!r}."
                    raise InputError(cause, "Keep one.")
                return index, delimiter, columns
    required = ", ".join(expected.required)
    raise InputError(
        f"The {expected.what} {path} has no header with the columns {required}.",
        "Save it as CSV with such a header, or as JSON Lines.",
    )


def _unescaped(cell: str) -> str:
    """Removes the apostrophe that `as_csv` puts before a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def as_csv(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    """Returns CSV with an apostrophe before each formula. `read_rows` removes it again."""
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n", quoting=csv.QUOTE_ALL)
    writer.writerow(columns)
    for row in rows:
        cells = ("" if row.get(column) is None else str(row[column]) for column in columns)
        writer.writerow(f"'{cell}" if _FORMULA.match(cell) else cell for cell in cells)
    return "\ufeff" + stream.getvalue()
