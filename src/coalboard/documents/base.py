"""What a reader of documents is, and the limits that all readers keep to."""

import io
import re
import zipfile
from collections.abc import Iterable
from typing import Protocol

from coalboard.domain.documents import Document, DocumentTable, Row

MAX_BYTES = 50 * 2**20
MAX_UNPACKED_BYTES = 256 * 2**20
MAX_PAGES = 1_000
MAX_CELLS = 3_000_000
MAX_CHARACTERS = 50_000_000

_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_INVISIBLE = re.compile("[\u00ad\u200b\ufeff\ud800-\udfff]")


class UnreadableError(Exception):
    """A document cannot be read at all. The message gives the cause and what to do."""


class DocumentReader(Protocol):
    """Reads one format. A module in this package that sets `READER` to one is found and used."""

    suffixes: tuple[str, ...]
    is_plain_text: bool
    """Whether the file is its own text, line for line, so that a patch may change it."""

    def read(self, data: bytes) -> Document:
        """Returns the document. A broken file raises UnreadableError or its library's error."""


class DocumentBuilder:
    """Collects a document line by line, and refuses it as soon as it passes a limit."""

    def __init__(self) -> None:
        self.tables: list[DocumentTable] = []
        self.gaps: list[str] = []
        self._lines: list[str] = []
        self._places: list[str] = []
        self._characters = self._cells = 0

    def add_text(self, text: str, place: str) -> None:
        self._characters += len(text) + 1
        check_limit(self._characters, MAX_CHARACTERS, "characters")
        lines = _INVISIBLE.sub("", text).splitlines() or [""]
        self._lines += lines
        self._places += [place] * len(lines)

    def add_row(self, cells: Iterable[str], place: str) -> Row:
        """Adds one line, with tabs between the cells."""
        flat = [" ".join(cell.split()) for cell in cells]
        self._cells += len(flat)
        check_limit(self._cells, MAX_CELLS, "cells")
        self.add_text("\t".join(flat).rstrip("\t"), place)
        return Row(len(self._lines), flat)

    def build(self) -> Document:
        text = "".join(f"{line}\n" for line in self._lines)
        return Document(text, self._places, self.tables, self.gaps)


def check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise UnreadableError(f"it is over the limit of {limit:,} {what}. Split it.")


def open_package(data: bytes) -> io.BytesIO:
    """Returns an Office file as a stream, if its directory shows that it fits the size limit."""
    if data.startswith(_OLE_SIGNATURE):
        raise UnreadableError(
            "it is encrypted, or in the old Office format. Save a copy without a password."
        )
    stream = io.BytesIO(data)
    with zipfile.ZipFile(stream) as package:
        # zipfile never unpacks more of a member than the size that the directory declares.
        unpacked = sum(member.file_size for member in package.infolist())
    check_limit(unpacked, MAX_UNPACKED_BYTES, "bytes when unpacked")
    return stream
