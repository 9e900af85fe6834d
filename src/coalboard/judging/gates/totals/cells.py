"""Reads the cells of a table: amounts, and labels that mark a total."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import lru_cache
from math import sqrt
from typing import NamedTuple

from coalboard.domain.documents import Row
from coalboard.judging.figures import MARKS, SWAP_MARKS, DecimalMark, read_figure

SUBTOTAL, TOTAL, GRAND_TOTAL = 1, 2, 3

_LONGEST_LABEL = 60
_FEW_VALUES = 10
_NOTHING = frozenset({"", "-", "--", "\u2013", "\u2014"})
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,15}(?:\.([0-9]{1,15}))?")
_UNIT = re.compile(r"[$€£¥₹]|(?<=[\d ])[^\W\d_]{1,8}\.?$|^[A-Z]{3}\b|^(?:Fr|kr)\.?")
_MARKUP = re.compile(r"\*+|`|__|</?(?:b|strong|em|i|u)>|\\(?=\$)|\[\^\w+\]|[.,][-\u2013]$")
_TOTAL_WORD = re.compile(
    r"\b(?:(?P<sub>sub[- ]?tota(?:le?|al)s?|zwischensumme|sous[- ]total|delsumma|小計|小计)"
    r"|(?P<grand>grand[- ]total|overall total|gesamtsumme|endsumme|total g[ée]n[ée]ral|総計|总计)"
    r"|tota(?:l[es]?|al|lt)|sum(?:m?[ae])?|soma|(?:ins)?gesamt(?:betrag|kosten)?|razem|celkem"
    r"|yhteensä|toplam|итого|всего|合計|合计|합계)\b"
)


class CellAmount(NamedTuple):
    value: Decimal
    places: int
    unit: str = ""


class TotalLabel(NamedTuple):
    column: int
    rank: int
    """SUBTOTAL, TOTAL or GRAND_TOTAL."""
    qualifier: str
    """The label's other words, such as `cost` in "Total cost"."""


class Mismatch(NamedTuple):
    """A total that differs from the sum of its parts."""

    row: Row
    column: int
    computed: str
    """The sum of the parts, spelled as the table spells its numbers."""
    doubt: str | None
    """Why the total may be right all the same. None if it is certainly wrong."""
    error: Decimal = Decimal(0)
    """The difference, as a share of the total and the sum together."""


def cell_of(row: Row, column: int) -> str:
    return row.cells[column] if column < len(row.cells) else ""


def sum_of(parts: Iterable[CellAmount]) -> Decimal:
    return sum((part.value for part in parts), Decimal(0))


def is_blank(cell: str) -> bool:
    return cell in _NOTHING


@lru_cache(maxsize=4096)
def read_amount(cell: str, mark: DecimalMark) -> CellAmount | None:
    """The amount that the whole cell spells. Brackets make it negative, as in accounts."""
    if (plain := _PLAIN_NUMBER.fullmatch(cell)) and (mark == "." or not plain[1]):
        return CellAmount(Decimal(cell), len(plain[1] or ""))  # Most cells of a long sheet.
    if len(cell) > _LONGEST_LABEL or not any(map(str.isdigit, cell)):
        return None
    text = _MARKUP.sub("", cell).strip().translate(_FULL_WIDTH)
    unit = "".join(_UNIT.findall(text.strip("()"))).rstrip("s.")
    bare = _UNIT.sub("", text.strip("()")).strip().replace("\u2013", "-")
    figure = read_figure(re.sub(r"^- +", "-", bare.strip("()").removesuffix("-")), mark)
    if figure is None or figure.ratio:
        return None
    value = Decimal(figure.value.numerator) / figure.value.denominator
    is_negative = "(" in text or bare.endswith("-")
    return CellAmount(
        -abs(value) if is_negative else value, figure.places, unit or "%" * figure.percent
    )


def is_amount(cell: str) -> bool:
    return any(read_amount(cell, mark) for mark in MARKS)


def marks_for(cells: Iterable[str]) -> list[DecimalMark]:
    """The decimal marks under which the most cells are amounts."""
    marked = {cell for cell in cells if "." in cell or "," in cell}
    if not any("," in cell for cell in marked) and not all(map(_may_group_by_points, marked)):
        return ["."]
    read = {mark: sum(bool(read_amount(cell, mark)) for cell in marked) for mark in MARKS}
    marks = [mark for mark in MARKS if read[mark] == max(read.values())]
    return marks if marked else ["."]


def _may_group_by_points(cell: str) -> bool:
    return bool(read_amount(cell, ",")) or not read_amount(cell, ".")


def total_label(row: Row) -> TotalLabel | None:
    """The label that marks the row as a total, if one of its first cells is such a label."""
    for column, cell in enumerate(row.cells[:8]):
        if len(cell) <= _LONGEST_LABEL and (word := _TOTAL_WORD.search(text := cell.lower())):
            words = re.findall(
                r"\b(?!(?:19|20)\d\d\b)(?:\w{2,}|\d)",
                _MARKUP.sub("", text.replace(word[0], " ", 1)),
            )
            rank = GRAND_TOTAL if word["grand"] else SUBTOTAL if word["sub"] else TOTAL
            return TotalLabel(column, rank, " ".join(words))
    return None


def rounding_error(parts: Sequence[CellAmount], total: CellAmount) -> Decimal:
    """How far the sum of rounded parts may be from a rounded total.

    The errors of many different parts mostly cancel: five standard deviations are allowed.
    """
    units = len(parts) / 2
    if len({part.value for part in parts}) > _FEW_VALUES:
        units = min(units, 5 * sqrt(len(parts) / 12))
    places = max(part.places for part in parts)
    return Decimal(units).scaleb(-places) + Decimal("0.5").scaleb(-total.places)


def format_like(value: Decimal, places: int, like: str, mark: DecimalMark) -> str:
    """The value, with the decimal mark and the grouping of the cell `like`."""
    grouping = "," if {".": ",", ",": "."}[mark] in like else ""
    text = f"{value:{grouping}.{max(0, min(places, 10))}f}"
    return (text if mark == "." else text.translate(SWAP_MARKS)) + "%" * ("%" in like)
