"""Excel workbooks: each sheet is one table, with the values that Excel last saved."""

import datetime
import io
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cache, partial
from typing import Any

from coalboard.documents.base import DocumentBuilder, open_package
from coalboard.domain.documents import Document, DocumentTable, Row

_PLAIN_SUM = re.compile(r"=\+?SUM\(\$?[A-Z]+\$?\d+:\$?[A-Z]+\$?\d+\)", re.IGNORECASE)
_LITERAL_IN_FORMAT = re.compile(r'"[^"]*"|\\.')


class XlsxReader:
    suffixes: tuple[str, ...] = (".xlsx", ".xlsm")
    is_plain_text = False

    def read(self, data: bytes) -> Document:
        package, builder = open_package(data).getvalue(), DocumentBuilder()
        # openpyxl gives formulas or their values, so a workbook with formulas is opened twice.
        saved_values = cache(partial(_open, package, data_only=True))
        for sheet in _open(package, data_only=False).worksheets:
            builder.add_text(f"# Sheet {sheet.title}", f"sheet {sheet.title}")
            builder.tables.append(DocumentTable(list(_rows(sheet, saved_values, builder))))
        return builder.build()


def _open(package: bytes, *, data_only: bool) -> Any:
    from openpyxl import load_workbook

    stream = io.BytesIO(package)
    workbook = load_workbook(stream, read_only=True, data_only=data_only, keep_links=False)
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()  # Some programs declare too small a range.
    return workbook


def _rows(sheet: Any, saved_values: Callable[[], Any], builder: DocumentBuilder) -> Iterator[Row]:
    value_rows: Iterator[Any] | None = None
    follows_blank = False
    for number, cells in enumerate(sheet.iter_rows(), 1):
        formulas = [str(cell.value) for cell in cells if cell.data_type == "f"]
        if formulas and value_rows is None:
            value_rows = saved_values()[sheet.title].iter_rows(min_row=number)
        values = next(value_rows, cells) if value_rows else cells
        # A formula that was never calculated has no value, and is shown as it is written.
        texts = [_text(value) or _text(cell) for cell, value in zip(cells, values, strict=True)]
        while texts and not texts[-1]:
            texts.pop()
        if texts:
            row = builder.add_row(texts, f"sheet {sheet.title}, row {number}")
            if follows_blank:
                yield Row(row.line, [])
            yield row._replace(has_own_formula=not all(map(_PLAIN_SUM.fullmatch, formulas)))
        follows_blank = not texts


def _text(cell: Any) -> str:
    value = cell.value
    if type(value) in (int, float):
        pattern = _LITERAL_IN_FORMAT.sub("", cell.number_format or "")
        number = Decimal(f"{value:.15g}" if isinstance(value, float) else value)
        return f"{(number * 100).normalize():f}%" if "%" in pattern else f"{number:f}"
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(getattr(value, "text", value))


READER = XlsxReader()
