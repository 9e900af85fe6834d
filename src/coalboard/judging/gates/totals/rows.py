"""Checks a column of totals against the cells to its left, if most of its rows add up."""

from collections.abc import Iterator, Sequence

from coalboard.domain.documents import DocumentTable, Row
from coalboard.judging.figures import DecimalMark
from coalboard.judging.gates.totals.cells import (
    CellAmount,
    Mismatch,
    format_like,
    is_amount,
    is_blank,
    marks_for,
    read_amount,
    rounding_error,
    sum_of,
    total_label,
)
from coalboard.judging.gates.totals.readings import NOT_ADDED

_SAMPLED_ROWS = 50
_ZERO = read_amount("0", ".")


def wrong_row_totals(table: DocumentTable) -> Iterator[Mismatch]:
    for index, header in enumerate(table.rows[:10]):
        for column, cell in enumerate(header.cells[:100]):
            if column > 1 and total_label(Row(0, [cell])) and not is_amount(cell):
                yield from _check(_body(table.rows[index + 1 :], column), column)


def _body(rows: Sequence[Row], column: int) -> list[Row]:
    """The rows with a total, down to the header of the next table."""
    body: list[Row] = []
    for row in rows:
        if column < len(row.cells) and not is_blank(row.cells[column]):
            if is_amount(row.cells[column]):
                body.append(row)
            elif body and not any(map(is_amount, row.cells)) and not total_label(row):
                break
    return body


def _check(rows: Sequence[Row], column: int) -> Iterator[Mismatch]:
    """Finds the first column and the decimal mark that fit most rows, and yields the others."""
    sample = rows[:_SAMPLED_ROWS]
    marks = marks_for(cell for row in sample for cell in row.cells[: column + 1])

    def rows_right(first: int, mark: DecimalMark) -> int:
        sums = filter(None, (_amounts(row, first, column, mark) for row in sample))
        # With one part, or a product such as 2 * 2, a row would add up by chance.
        return sum(_holds(*each) and sum(bool(p.value) for p in each[0]) > 1 for each in sums)

    right, first, mark = max((rows_right(f, m), -f, m) for f in range(column - 1) for m in marks)
    wrong = [
        (row, found[0])
        for row in (rows if right else ())
        if (found := _amounts(row, -first, column, mark)) and not _holds(*found)
        if not row.has_own_formula and not NOT_ADDED.search(row.cells[0])
        if found[1].unit != "%" and len({each.unit for each in (*found[0], found[1])} - {""}) < 2
    ]
    wrong_in_sample = sum(row.line <= sample[-1].line for row, _ in wrong)
    if right >= wrong_in_sample:
        is_pattern = right >= max(2, 2 * wrong_in_sample)
        for row, parts in wrong:
            stated = row.cells[column]
            computed = format_like(sum_of(parts), max(part.places for part in parts), stated, mark)
            total, values = read_amount(stated, mark), [part.value for part in parts]
            is_average = total and 0 <= min(values) <= total.value <= max(values)
            is_certain = is_pattern and not is_average
            doubt = None if is_certain else "The row may not be one that adds up."
            yield Mismatch(row, column, computed, doubt)


def _amounts(
    row: Row, first: int, column: int, mark: DecimalMark
) -> tuple[list[CellAmount], CellAmount] | None:
    """The parts from column `first` on, and the total. None unless all are amounts or blank."""
    cells = row.cells[first : column + 1]
    amounts = [a for c in cells if (a := _ZERO if is_blank(c) else read_amount(c, mark))]
    is_whole = len(amounts) == len(cells) and not all(map(is_blank, cells[:-1]))
    return (amounts[:-1], amounts[-1]) if is_whole else None


def _holds(parts: Sequence[CellAmount], total: CellAmount) -> bool:
    gap = abs(sum_of(parts) - total.value)
    return not gap or gap <= rounding_error(parts, total)
