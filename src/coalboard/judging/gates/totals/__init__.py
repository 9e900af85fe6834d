"""Totals in tables that their rows do not give."""

from collections.abc import Iterator
from itertools import islice

from coalboard.domain.documents import DocumentTable
from coalboard.domain.rulings import Finding
from coalboard.judging.gates._gate import File, Gate, Rule
from coalboard.judging.gates.totals.cells import Mismatch
from coalboard.judging.gates.totals.columns import wrong_column_totals
from coalboard.judging.gates.totals.rows import wrong_row_totals

_WRONG = Rule(
    "table-total",
    "verified",
    "high",
    "document",
    "The table was added up exactly, allowing for rounding, subtotals and either decimal mark.",
)
_CONTEXT_LINES = 4
_MOST_FINDINGS = 100


class Totals(Gate):
    name = "table totals"
    languages = ("markdown", "document")

    def inspect(self, file: File) -> Iterator[Finding]:
        found = (each for table in file.tables if table.rows for each in _findings(file, table))
        yield from islice(found, _MOST_FINDINGS)
        if next(found, None):
            self.skip(file.path, f"it has more than {_MOST_FINDINGS} wrong totals")


def _findings(file: File, table: DocumentTable) -> Iterator[Finding]:
    first, last = table.rows[0].line - 1, table.rows[-1].line
    around = (
        file.lines[max(0, first - _CONTEXT_LINES) : first]
        + file.lines[last : last + _CONTEXT_LINES]
    )
    notes = [
        row.cells[0]
        for row in (*table.rows[:5], *table.rows[-5:])
        if sum(map(bool, row.cells)) == 1
    ]
    seen = set()
    for each in wrong_column_totals(table, "\n".join(around + notes)):
        seen.add((each.row.line, each.column))
        yield _finding(file, each, "the rows above it")
    for each in wrong_row_totals(table):
        if (each.row.line, each.column) not in seen:
            yield _finding(file, each, "the cells of its row")


def _finding(file: File, mismatch: Mismatch, parts: str) -> Finding:
    row, column = mismatch.row, mismatch.column
    stated = row.cells[column].strip("*_`")
    claim = f"The total is given as {stated}, but {parts} add up to {mismatch.computed}."
    return file.finding(_WRONG.doubted(mismatch.doubt), row.line, claim, column=column)


GATE = Totals
