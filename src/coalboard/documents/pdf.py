"""PDF files, page by page. Their tables are worked out from where the words stand."""

import ctypes
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median
from typing import Any

from coalboard.documents.base import MAX_PAGES, DocumentBuilder, UnreadableError, check_limit
from coalboard.domain.documents import Document, DocumentTable

_CELL_GAP = 0.7
"""A gap of this many line heights parts two cells; a space is about a quarter of one."""
_MARGIN = 0.1
_LINES_BETWEEN_ROWS = 3
_LEAST_CHARACTERS_BESIDE_A_SCAN = 100
_FIGURE = re.compile(r"\D{0,5}\d[\d.,' ]*\D{0,5}")
_LEADING_SIGNS = ("$", "€", "£", "¥", "•")


@dataclass
class _Cell:
    """A character, or a run of them with no wide gap, and where it stands on the page."""

    text: str
    left: float
    right: float
    baseline: float
    height: float


@dataclass(frozen=True)
class _Line:
    page: int
    cells: list[_Cell]
    in_margin: bool = False
    """Whether it is a running header or footer, and so no row of a table."""


class PdfReader:
    suffixes: tuple[str, ...] = (".pdf",)
    is_plain_text = False

    def read(self, data: bytes) -> Document:
        pdf, builder = _open(data), DocumentBuilder()
        check_limit(len(pdf), MAX_PAGES, "pages")
        lines: list[_Line] = []
        unread = []
        for number in range(1, len(pdf) + 1):
            with closing(pdf[number - 1]) as page:
                found = _lines(page, number)
                if _is_picture(page, found):
                    unread.append(number)
                lines += found
        if not lines:
            raise UnreadableError("it has no text, as a scan has none. Run OCR on it.")
        if unread:
            pages = ", ".join(map(str, unread[:20])) + " and more" * bool(unread[20:])
            builder.gaps.append(f"these pages are scanned or only pictures: {pages}. Run OCR.")
        for block in _blocks(lines):
            _add_block(block, builder)
        return builder.build()


def _open(data: bytes) -> Any:
    import pypdfium2

    try:
        return pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise UnreadableError("it is encrypted. Save a copy without a password.") from None
        raise


def _is_picture(page: Any, lines: Sequence[_Line]) -> bool:
    """True if the page's text is garbled, or is no more than a stamp on a scan."""
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    text = "".join(cell.text for line in lines for cell in line.cells)
    if text.count("\ufffd") > len(text) / 4:
        return True
    if len(text) >= _LEAST_CHARACTERS_BESIDE_A_SCAN:
        return False
    boxes = [image.get_bounds() for image in page.get_objects([FPDF_PAGEOBJ_IMAGE])]
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(covered > page.get_width() * page.get_height() * (0.5 if text else 0))


def _characters(page: Any) -> Iterator[_Cell | None]:
    """Yields each character in reading order, with None for white space."""
    from pypdfium2 import raw

    box, x, y = raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    with closing(page.get_textpage()) as text:
        for index in range(text.count_chars()):
            code = raw.FPDFText_GetUnicode(text.raw, index)
            character = "-" if code in (2, 0xFFFE) else chr(min(code, 0x10FFFF))
            if character.isspace():
                yield None
                continue
            raw.FPDFText_GetLooseCharBox(text.raw, index, box)
            raw.FPDFText_GetCharOrigin(text.raw, index, x, y)
            shown = character if code >= 32 or character == "-" else "\ufffd"
            yield _Cell(shown, box.left, box.right, y.value, box.top - box.bottom)


def _cells(page: Any) -> list[_Cell]:
    """Returns the runs of characters that stand close together on one line."""
    cells: list[_Cell] = []
    space, is_raised = "", False
    for new in _characters(page):
        if new is None:
            space = " "
            continue
        last = cells[-1] if cells else None
        if last and _continues(last, new):
            was_raised, is_raised = is_raised, new.baseline - last.baseline > last.height / 6
            last.text += ("^" if is_raised and not was_raised else space) + new.text
            last.right = max(last.right, new.right)
        else:
            cells.append(new)
        space = ""
    return cells


def _continues(cell: _Cell, new: _Cell) -> bool:
    gap, height = new.left - cell.right, max(cell.height, new.height)
    is_near = -height < gap < _CELL_GAP * height or (cell.text in _LEADING_SIGNS and gap > 0)
    return is_near and abs(new.baseline - cell.baseline) < height / 2


def _lines(page: Any, number: int) -> list[_Line]:
    """Returns the cells by baseline. Only a figure joins an earlier line, so prose stays whole."""
    lines: list[_Line] = []
    by_baseline: dict[int, _Line] = {}
    for cell in _cells(page):
        level = round(cell.baseline)
        line = next((by_baseline[level + d] for d in (0, 1, -1) if level + d in by_baseline), None)
        if line is None or not (line is lines[-1] or _FIGURE.fullmatch(cell.text)):
            lines.append(line := _Line(number, []))
            by_baseline[level] = line
        line.cells.append(cell)
    levels = sorted(by_baseline)
    pitch = median([above - below for below, above in pairwise(levels)] or [0])
    edge = _MARGIN * page.get_height()
    body = [level for level in levels if edge < level < page.get_height() - edge] or levels
    # A table may reach into the margin, but its rows keep their pitch there.
    for level in [*reversed(levels), *levels]:
        if 0 < body[0] - level < 1.5 * pitch:
            body.insert(0, level)
        elif 0 < level - body[-1] < 1.5 * pitch:
            body.append(level)
    return [
        replace(line, in_margin=not body[0] <= round(line.cells[0].baseline) <= body[-1])
        for line in lines
    ]


def _blocks(lines: Sequence[_Line]) -> Iterator[list[_Line]]:
    """Yields the lines in order: a table's together, even across pages, and the others alone."""
    table: list[_Line] = []
    between: list[_Line] = []
    for line in lines:
        if line.cells[1:] and not line.in_margin:
            table += [*between, line]
            between = []
        elif table:
            between.append(line)
        else:
            yield [line]
        if sum(not each.in_margin for each in between) > _LINES_BETWEEN_ROWS:
            yield from (table, *([each] for each in between))
            table, between = [], []
    yield from filter(None, (table, *([each] for each in between)))


def _add_block(block: Sequence[_Line], builder: DocumentBuilder) -> None:
    rows = []
    columns: list[tuple[float, float]] = []
    for line in block:
        cells = sorted(line.cells, key=lambda cell: cell.left)
        if len(block) == 1 or line.in_margin:
            builder.add_text("\t".join(cell.text for cell in cells), f"page {line.page}")
            continue
        if cells[1:]:
            columns = _columns(cells, columns)
        rows.append(builder.add_row(_in_columns(cells, columns), f"page {line.page}"))
    if rows:
        builder.tables.append(DocumentTable(rows, inferred=True))


def _columns(cells: Sequence[_Cell], above: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """Returns the columns' extents: those above, unless this row has as many or is a header."""
    is_header = not any(_FIGURE.fullmatch(cell.text) for cell in cells)
    if is_header or len(cells) >= len(above):
        return [(cell.left, cell.right) for cell in cells]
    return above


def _in_columns(cells: Sequence[_Cell], columns: Sequence[tuple[float, float]]) -> list[str]:
    """Returns each cell in the column that it overlaps most, or that is nearest."""
    texts: list[list[str]] = [[] for _ in columns]
    for cell in cells:
        overlaps = [min(cell.right, right) - max(cell.left, left) for left, right in columns]
        texts[overlaps.index(max(overlaps))].append(cell.text)
    return [" / ".join(parts) for parts in texts]


READER = PdfReader()
