"""Finds a quote in a document, and the sentences around it."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from coalboard.documents import read_plain_document
from coalboard.domain.documents import Document
from coalboard.domain.target import Target
from coalboard.judging.figures import DecimalMark, decimal_mark

_NEARBY_CHARACTERS = 200_000
_WRAPPED_LINES = 3
_SHORTEST_QUOTE = 8
_NOT_COMPARED = re.compile(r"[\s*_`|\"'\u2018\u2019\u201c\u201d]+")
# A full stop after one or two digits is an ordinal's, as in "17. März".
_SENTENCE_END = re.compile(r"(?<!\s\d)(?<!\s\d\d)[.!?]\s+(?=[A-ZÄÖÜ])|\n\s*\n|\n(?=[-*#|] )")


@dataclass(frozen=True)
class DocumentText:
    """One document of the target, read by line."""

    target: Target
    path: str

    @cached_property
    def lines(self) -> list[str]:
        return self.target.read(self.path).split("\n")

    def line_of(self, quote: str, other_than: int = 0) -> int:
        """The first line on which the quote starts, whatever its blanks and emphasis, or 0."""
        text, starts = self._squeezed
        wanted = _squeeze(quote).rstrip(".")
        found = re.finditer(re.escape(wanted), text) if len(wanted) >= _SHORTEST_QUOTE else ()
        lines = [bisect_right(starts, match.start()) for match in found]
        return next((line for line in lines if line != other_than), lines[0] if lines else 0)

    def sentences_at(self, line: int, quote: str) -> str:
        """A table's row, or the whole sentences that a quote on this line touches."""
        own = self.lines[line - 1]
        if "\t" in own or own.lstrip().startswith("|") or self._plain:
            return re.sub(r"[\t|]", " ; ", " ; ".join(self._cells(line)) if self._plain else own)
        above = "\n".join([*self.lines[max(0, line - 1 - _WRAPPED_LINES) : line - 1], ""])
        text = above + "\n".join(self.lines[line - 1 : line + _WRAPPED_LINES])
        pattern = r"\s+".join(map(re.escape, quote.split()))
        match = re.search(pattern, text[len(above) :]) if pattern else None
        first, last = (len(above) + at for at in (match.span() if match else (0, len(own))))
        ends = list(_SENTENCE_END.finditer(text))
        start = max((end.end() for end in ends if end.end() <= first), default=0)
        return text[start : min((e.start() for e in ends if e.end() >= last), default=len(text))]

    def around(self, line: int) -> str:
        """The whole text or, of a very long one, the part near the line, with its cells apart."""
        starts = self._squeezed[1]
        first = bisect_right(starts, starts[line - 1] - _NEARBY_CHARACTERS)
        last = bisect_right(starts, starts[line - 1] + _NEARBY_CHARACTERS)
        if self._plain and self._plain.tables:
            rows = (row for row in self._plain.tables[0].rows if first <= row.line <= last)
            return "\n".join(" ; ".join(row.cells) for row in rows)
        return "\n".join(self.lines[max(0, first - 1) : last]).replace("\t", " ; ")

    def marks(self, line: int) -> list[DecimalMark]:
        """The decimal mark that the document uses, or both if its figures do not tell."""
        mark = decimal_mark(self.around(line))
        return [mark] if mark else [".", ","]

    def place(self, line: int, quote: str = "") -> str:
        """The line's page, row or paragraph, narrowed to a cell if just one holds the quote."""
        document = self._plain or self.target.document(self.path)
        columns = [i for i, cell in enumerate(self._cells(line)) if quote and quote in cell]
        column = columns[0] if len(columns) == 1 else None
        return document.place(line, column) if document else ""

    def _cells(self, line: int) -> list[str]:
        rows = (row for table in self._plain.tables for row in table.rows) if self._plain else ()
        found = next((row.cells for row in rows if row.line == line), None)
        return list(found or self.lines[line - 1].split("\t"))

    @cached_property
    def _plain(self) -> Document | None:
        """The tables of a format that is its own text, such as CSV."""
        return read_plain_document(self.path, self.target.read(self.path))

    @cached_property
    def _squeezed(self) -> tuple[str, list[int]]:
        """The text without what a quote may spell otherwise, and where each line starts in it."""
        lines = list(map(_squeeze, self.lines))
        return "".join(lines), [0, *accumulate(map(len, lines))]


def _squeeze(text: str) -> str:
    return _NOT_COMPARED.sub("", text).lower()
