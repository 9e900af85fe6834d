"""The values of a JSON or JSON Lines file, one at a time, with their lines."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from coalboard.errors import InputError
from coalboard.text import sniff

MAX_RECORD_CHARACTERS = 8_000_000
_CHUNK = 65_536
# Comment lines, and the fence around JSON that was pasted from a chat, are passed over too.
_BETWEEN = re.compile(r"(?:[\s,\]\ufeff]+|(?:#|//|```).*\n|```\Z)*")
_OPENS_ARRAY = re.compile(r"\[\s*[{\]]")
_STRAY_BYTES = re.compile("[\udc80-\udcff]+")


@dataclass(frozen=True)
class PanelRecord:
    line: int
    value: object = None
    error: str = ""


def read_records(path: Path) -> Iterator[PanelRecord]:
    """Yields each top-level value, or each item of a top-level array, and reads on past errors."""
    try:
        with path.open("rb") as stream:
            sniffed = sniff(stream.peek(_CHUNK))
            if sniffed is None:
                raise InputError(f"The panel file {path} is not text.", "Save it as UTF-8 JSON.")
            encoding, mark = sniffed
            stream.read(len(mark))
            errors = "surrogateescape" if encoding == "utf-8" else "replace"
            yield from _Scanner(io.TextIOWrapper(stream, encoding, errors)).records()
    except OSError as error:
        why = f"cannot be read: {error.strerror}" if path.exists() else "does not exist"
        raise InputError(f"The panel file {path} {why}.", "Check the path.") from None


class _Scanner:
    """Decodes JSON values from a stream, holding little more than one in memory."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._text = ""
        self._at = 0
        self._line = 1
        self._column = 0

    def records(self) -> Iterator[PanelRecord]:
        while self._find_value():
            if _OPENS_ARRAY.match(self._text, self._at):
                self._advance(self._at + 1)
                continue
            line = self._line
            try:
                yield PanelRecord(line, self._decode())
            except InputError as error:
                yield PanelRecord(line, error=f"{error} {self._recover()}".strip())

    def _fill(self) -> bool:
        """Drops what has been read, and reads more. False at the end of the stream."""
        more = self._stream.read(max(_CHUNK, len(self._text) - self._at))
        self._text, self._at = self._text[self._at :] + _STRAY_BYTES.sub(_as_windows, more), 0
        return bool(more)

    def _advance(self, to: int) -> None:
        breaks = self._text.count("\n", self._at, to)
        last = self._text.rfind("\n", self._at, to)
        self._line += breaks
        self._column = to - last - 1 if breaks else self._column + to - self._at
        self._at = to

    def _find_value(self) -> bool:
        while True:
            between = _BETWEEN.match(self._text, self._at)
            self._advance(between.end() if between else self._at)
            if len(self._text) - self._at > _CHUNK // 2 or not self._fill():
                return self._at < len(self._text)

    def _decode(self) -> object:
        while True:
            try:
                value, end = json.JSONDecoder().raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                # No token spans lines, so an error before a line's end is not for want of text.
                is_final = self._text.find("\n", error.pos) >= 0
                line = self._line + self._text.count("\n", self._at, error.pos)
                self._check_size(error.pos if is_final else len(self._text))
                if is_final or not self._fill():
                    place = f" on line {line}" if line != self._line else ""
                    cause = error.msg.removesuffix(" at").removesuffix(" starting")
                    raise InputError(f"It is not valid JSON: {cause}{place}.") from None
            except (RecursionError, ValueError):
                raise InputError("It nests too deeply, or holds an endless number.") from None
            else:
                self._check_size(end)
                self._advance(end)
                return value

    def _check_size(self, end: int) -> None:
        if end - self._at > MAX_RECORD_CHARACTERS:
            raise InputError(f"It is over the limit of {MAX_RECORD_CHARACTERS:,} characters.")

    def _recover(self) -> str:
        """Moves to the next line that is indented no deeper, and says what was passed over."""
        line, in_array = self._line, self._column > 0
        start = re.compile(rf"\n[ \t]{{0,{min(self._column, 80)}}}(?=[^\s}}\]])")
        while not (found := start.search(self._text, self._at)):
            self._advance(max(self._at, len(self._text) - 100))
            if not self._fill():
                self._advance(len(self._text))
                return "Nothing after it could be read." if in_array else ""
        self._advance(found.end())
        return f"Reading goes on at line {self._line}." if self._line > line + 1 else ""


def _as_windows(stray: re.Match[str]) -> str:
    """The bytes that were not UTF-8, read as Windows-1252."""
    return codecs.decode(stray[0].encode(errors="surrogateescape"), "cp1252", "replace")
