"""Checks each total row of a table against the rows above it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from coalboard.domain.documents import DocumentTable, Row
from coalboard.judging.figures import DecimalMark
from coalboard.judging.gates.totals.cells import (
    GRAND_TOTAL,
    SUBTOTAL,
    CellAmount,
    Mismatch,
    TotalLabel,
    cell_of,
    format_like,
    is_amount,
    is_blank,
    marks_for,
    read_amount,
    rounding_error,
    sum_of,
    total_label,
)
from coalboard.judging.gates.totals.readings import (
    CURRENCY_CODE,
    StatedTotal,
    has_other_reading,
    reason_to_doubt,
)

_EARLIER_TOTALS = 50
_OUT_OF_REACH = GRAND_TOTAL + 1
"""The rank of an entry under an earlier header. It can show a total right, but never wrong."""
_YEAR = re.compile(r"(?:19|20)\d\d")
_GENERAL_WORDS = re.compile(
    r"costs?|amounts?|due|payable|expenses?|expenditures?|spend(?:ing)?|revenues?|income|budget"
    r"|price|sales|hours|fees|invoice|net(?:to)?|kosten|project|estimated|operating|overall"
)


@dataclass(frozen=True, slots=True)
class _Entry:
    """A row with an amount in the column."""

    row: Row
    amount: CellAmount
    rank: int = 0
    """0 for a plain row."""
    details: Sequence[CellAmount] = ()
    """For a total, the plain rows that it covers."""


def wrong_column_totals(table: DocumentTable, context: str) -> Iterator[Mismatch]:
    """The totals that differ from their rows. `context` is the text around the table."""
    labels = {i: label for i, row in enumerate(table.rows) if (label := total_label(row))}
    columns = {
        column
        for index, label in labels.items()
        for column, cell in enumerate(table.rows[index].cells)
        if column > label.column and is_amount(cell)
    }
    if labels and not columns and (mirrored := _with_labels_first(table, labels)):
        last = len(mirrored.rows[0].cells) - 1
        rows = {row.line: row for row in table.rows if row.cells}
        for each in wrong_column_totals(mirrored, context):
            yield each._replace(row=rows[each.row.line], column=last - each.column)
    for column in sorted(columns):
        marks = marks_for(cell_of(row, column) for row in table.rows)
        found = list(_Column(table, labels, column, marks[0], context).mismatches())
        for mark in marks[1:] if found else ():
            # A total is wrong only if it is so under both marks. The closer reading is shown.
            also = {
                m.row.line: m for m in _Column(table, labels, column, mark, context).mismatches()
            }
            both = ((each, also[each.row.line]) for each in found if each.row.line in also)
            found = [min(pair, key=lambda each: each.error) for pair in both]
        yield from found


def _with_labels_first(
    table: DocumentTable, labels: Mapping[int, TotalLabel]
) -> DocumentTable | None:
    """The table in mirror image, if its last column holds the labels of its totals."""
    width = max(len(row.cells) for row in table.rows)
    if width < 2 or any(label.column != width - 1 for label in labels.values()):
        return None
    if not any(is_amount(cell) for index in labels for cell in table.rows[index].cells):
        return None
    cells = ([cell_of(row, at) for at in reversed(range(width))] for row in table.rows)
    return table._replace(
        rows=[row._replace(cells=each) for row, each in zip(table.rows, cells, strict=True)]
    )


@dataclass
class _Column:
    """Walks down one column. Each total takes the place of the entries that it covers."""

    table: DocumentTable
    labels: Mapping[int, TotalLabel]
    """The label of each row that is a total, by the row's index."""
    column: int
    mark: DecimalMark
    context: str
    _entries: list[_Entry] = field(default_factory=list)
    _other_rows: list[Row] = field(default_factory=list)
    _header: Row | None = None

    def mismatches(self) -> Iterator[Mismatch]:
        rows = self.table.rows
        for index, row in enumerate(rows):
            cell, label = cell_of(row, self.column), self.labels.get(index)
            amount = read_amount(cell, self.mark)
            opens_block = index == 0 or not any(rows[index - 1].cells[1:])
            if self._is_header(row, opens_block or index - 1 in self.labels):
                if self._header is None or row.cells != self._header.cells or opens_block:
                    self._start_section(row)
            elif amount is None:
                self._other_rows.append(row)
            elif label is None or label.column >= self.column:
                self._entries.append(_Entry(row, amount))
            elif not self._entries:
                return  # Totals stand above their rows, or the label names no total.
            else:
                yield from self._check(index, amount, label)

    def _is_header(self, row: Row, opens_block: bool) -> bool:
        if is_blank(cell_of(row, self.column)):
            return False
        if self._header is not None and row.cells == self._header.cells:
            return True
        names_amounts = _GENERAL_WORDS.match(cell_of(row, self.column).lower())
        if self._entries and not (opens_block or names_amounts):
            return False
        is_first = not self._entries and self._header is None
        return not any(
            is_amount(cell) and not (is_first and _YEAR.fullmatch(cell)) for cell in row.cells
        )

    def _start_section(self, header: Row) -> None:
        """Starts a new table at this header, unless it only repeats the last one on a new page."""
        if self._header is None or header.cells != self._header.cells:
            self._entries = [
                _Entry(entry.row, entry.amount, _OUT_OF_REACH, _plain_amounts([entry]))
                for entry in self._entries[-_EARLIER_TOTALS:]
            ]
            self._other_rows = []
        self._header = header

    def _check(self, index: int, stated: CellAmount, label: TotalLabel) -> Iterator[Mismatch]:
        """Yields a mismatch if this total is wrong, and puts it in place of the rows it covers."""
        row, entries = self.table.rows[index], self._entries
        start = self._first_covered(label)
        rank = SUBTOTAL if label.qualifier and not entries[-1].rank else label.rank
        if (holds_from := self._sums_from(start, stated)) is not None:
            start = holds_from
        elif len(entries) - start > 1:
            total = self._sum(index, start, stated, label)
            if not has_other_reading(total):
                places = max(part.places for part in (*total.parts, stated))
                computed = format_like(total.value, places, row.cells[self.column], self.mark)
                error = abs(total.value - stated.value) / (abs(total.value) + abs(stated.value))
                yield Mismatch(row, self.column, computed, reason_to_doubt(total), error)
        details = _plain_amounts(entries[start:])
        if len(details) > _EARLIER_TOTALS:
            details = [CellAmount(sum_of(details), max(each.places for each in details))]
        entries[start:] = [_Entry(row, stated, rank, details)]
        self._other_rows = []

    def _first_covered(self, label: TotalLabel) -> int:
        """The index of the first entry that a total with this label is expected to cover."""
        start = len(self._entries)
        while start and self._entries[start - 1].rank < label.rank:
            if label.qualifier and self._entries[start - 1].rank and not self._entries[-1].rank:
                break
            start -= 1
        return start

    def _sums_from(self, start: int, stated: CellAmount) -> int | None:
        """Where a run of entries begins that gives the total, if one does."""
        entries = self._entries
        recent = range(len(entries) - 1, max(-1, start - _EARLIER_TOTALS), -1)
        edges = [i + side for i in recent if entries[i].rank for side in (1, 0)]
        for first in dict.fromkeys([start, *edges[: 2 * _EARLIER_TOTALS]]):
            run = entries[first:]
            for parts in ([each.amount for each in run], _plain_amounts(run)) if run else ():
                gap = abs(sum_of(parts) - stated.value)
                # Whole numbers may be counts, so their rounding is left for a closer look.
                may_round = first != start or stated.unit == "%" or any(p.places for p in parts)
                if parts and (not gap or (may_round and gap <= rounding_error(parts, stated))):
                    return first
        return None

    def _sum(self, index: int, start: int, stated: CellAmount, label: TotalLabel) -> StatedTotal:
        covered, rows = self._entries[start:], self.table.rows
        header = self._header.cells if self._header else ()
        known = " ".join([*header, *(each for row in self._other_rows for each in row.cells)])
        following = rows[index + 1] if index + 1 < len(rows) else Row(0, ())
        words = label.qualifier.split() if label.rank != SUBTOTAL else ()
        if not CURRENCY_CODE.search(known):  # Else "Total (EUR)" may be a conversion.
            words = [word for word in words if not CURRENCY_CODE.fullmatch(word.upper())]
        return StatedTotal(
            stated=stated,
            row=rows[index],
            column=self.column,
            label_column=label.column,
            mark=self.mark,
            parts=[entry.amount for entry in covered],
            part_rows=[entry.row for entry in covered],
            other_rows=self._other_rows,
            header=header,
            is_plain_label=all(_GENERAL_WORDS.fullmatch(w) or w in known.lower() for w in words),
            is_qualified=bool(label.qualifier),
            next_row=following if is_amount(cell_of(following, self.column)) else None,
            is_only_total=len(self.labels) == 1 and label.rank != SUBTOTAL,
            inferred=self.table.inferred,
            context=self.context,
        )


def _plain_amounts(entries: Sequence[_Entry]) -> list[CellAmount]:
    """The amounts of the entries, with each total replaced by the rows that it covers."""
    return [part for each in entries for part in (each.details if each.rank else [each.amount])]
