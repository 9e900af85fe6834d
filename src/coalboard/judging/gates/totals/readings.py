"""The ways in which a total may be right although it is not the plain sum of its rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import accumulate, combinations, pairwise
from math import prod

from coalboard.domain.documents import Row
from coalboard.judging.figures import DecimalMark
from coalboard.judging.gates.totals.cells import (
    CellAmount,
    cell_of,
    is_amount,
    is_blank,
    read_amount,
    rounding_error,
    sum_of,
    total_label,
)

_SHORT_TABLE = 60
_MOST_GROUPS = 10
_SCALES = ("%", "k", "K", "m", "M", "bn", "B")


def _any_word(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{pattern})(?!\w)", re.IGNORECASE)


_DEDUCTED = _any_word(
    r"less|minus|discounts?|rebates?|refunds?|returns|credits?(?! card)|deposit|deductions?"
    r"|paid|withheld"
    r"|abzüglich|abzgl|rabatt|skonto|remise|descuento"
)
_INCLUDED = _any_word(
    r"of which|thereof|incl\w*|memo|option(?:al)?|alternative|waived"
    r"|davon|inkl|enthalten\w*|dont"
)
NOT_ADDED = _any_word(
    r"avg|average|mean|median|max(?:imum)?|min(?:imum)?|peak|rate|ratio|margin|growth|unit price"
    r"|cumulative|running|balance|year|id|durchschnitt|einzelpreis|x ?\d+"
)
_FACTORS = _any_word(r"quantity|qty|menge|anzahl")
_AMOUNTS = re.compile(
    r"(?:total )?(?:costs?|amount|revenue|sales|budget|spend|expenses?|hours|count|betrag|kosten)"
    r"(?: ?\([^()/]*\))?",
    re.IGNORECASE,
)
_MAY_OVERLAP = _any_word(r"unique|distinct|users|visitors|people|respondents")
_MEASURES = _any_word(
    r"time(?! \(h)|duration|latency|elapsed|memory"
    r"|metric|statistic|measure|key|setting|parameter|property|field|variable"
)
_NOTE = _any_word(
    r"top[- ](?:\d+|three|five|ten)|largest|biggest|selected|excerpt|not (?:shown|listed)|omitted"
    r"|not (?:sum|add)\w*|overlap\w*|more than one|multiple (?:answers|choices)|nearest|auszug"
    r"|wrong|incorrect|mistakes?"
)
_FOLLOWS_A_TOTAL = _any_word(r"due|tax|vat|net|budget|remaining|variance|last|prior|mwst|ust")
_CLOCK_TIME = _any_word(r"hours|time|stunden|zeit")
_NESTED = re.compile(r"\*\*|<b>|&nbsp;|&emsp;|[-\u2013•↳└├>]")
CURRENCY_CODE = re.compile(r"USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|[$€£¥]")


@dataclass(frozen=True)
class StatedTotal:
    """A total that is not the plain sum of its rows, and all that the table says about it."""

    stated: CellAmount
    row: Row
    column: int
    label_column: int
    mark: DecimalMark
    parts: Sequence[CellAmount]
    part_rows: Sequence[Row]
    other_rows: Sequence[Row]
    """The rows among the parts that have no amount in this column."""
    header: Sequence[str]
    is_plain_label: bool
    """False for a label such as "Total requests", which may count something else."""
    is_qualified: bool
    """True for a label such as "Total costs", which may cover only the last rows."""
    next_row: Row | None
    """The row below the total, if it has an amount."""
    is_only_total: bool
    inferred: bool
    """As in DocumentTable."""
    context: str
    """The text around the table."""

    @cached_property
    def value(self) -> Decimal:
        return sum_of(self.parts)

    @cached_property
    def labels(self) -> list[str]:
        return [" ".join(row.cells[: self.column]).strip() for row in self.part_rows]

    @cached_property
    def tolerance(self) -> Decimal:
        return rounding_error(self.parts, self.stated)

    @property
    def heading(self) -> str:
        return cell_of(Row(0, self.header), self.column)

    @property
    def is_between_parts(self) -> bool:
        """Whether the total could be an average of its parts, or one of them."""
        values = [part.value for part in self.parts]
        is_between = min(values) <= self.stated.value <= max(values)
        return is_between and not _AMOUNTS.fullmatch(self.heading.strip("*_"))

    def matches(self, value: Decimal) -> bool:
        has_decimals = any(part.places for part in self.parts)
        return abs(value - self.stated.value) <= (
            self.tolerance if has_decimals else Decimal("0.5")
        )

    def labelled(self, words: re.Pattern[str]) -> list[CellAmount]:
        """The parts whose labels hold one of the words."""
        return [p for p, label in zip(self.parts, self.labels, strict=True) if words.search(label)]


def has_other_reading(total: StatedTotal) -> bool:
    """Whether the total is right under a usual reading, or is no sum of these rows at all."""
    units = {part.unit for part in (*total.parts, total.stated)}
    is_scaled = "" in units and not units.isdisjoint(_SCALES)
    if len(units - {""}) > 1 or is_scaled or total.row.has_own_formula:
        return True
    is_rate = "%" in total.stated.unit + total.heading or NOT_ADDED.search(total.heading)
    is_one_of_several = sum(map(is_amount, total.row.cells)) > 2
    if total.is_between_parts and (is_rate or is_one_of_several or not total.is_plain_label):
        return True
    if (
        abs(total.value - total.stated.value) <= total.tolerance
        and "round" in total.context.lower()
    ):
        return True
    return any(map(total.matches, _other_values(total)))


def _other_values(total: StatedTotal) -> Iterator[Decimal]:
    """The values that the total would have under each usual way of reckoning it."""
    values = [part.value for part in total.parts]
    deducted = 2 * sum_of(part for part in total.labelled(_DEDUCTED) if part.value > 0)
    included = sum_of(total.labelled(_INCLUDED))
    yield from (total.value - deducted, total.value - included, total.value - deducted - included)
    yield from (total.value / len(values), 2 * values[0] - total.value)
    if _CLOCK_TIME.search(total.heading) and all(value % 1 < Decimal("0.6") for value in values):
        hours, minutes = divmod(sum(value // 1 * 60 + value % 1 * 100 for value in values), 60)
        yield hours + Decimal(minutes) / 100
    if total.is_qualified:
        yield from accumulate(reversed(values))
    if all(later - earlier == 1 for earlier, later in pairwise(values)):
        yield values[-1] + 1  # The column numbers the rows.
    if not total.header:
        yield total.value - values[0]
    elif number := read_amount(total.heading, total.mark):
        yield total.value + number.value
    if total.other_rows:  # A blank row or a heading may have opened a new section.
        lines = [row.line for row in total.part_rows]
        opened = [row.line for row in total.other_rows if row.line <= lines[-1]]
        for line in opened[-3:]:
            yield sum((v for v, at in zip(values, lines, strict=True) if at >= line), Decimal(0))
    if len(values) <= _SHORT_TABLE:
        yield prod(values, start=Decimal(1))
        yield from (total.value - each for each in _group_sums(values))
        yield from _from_other_columns(total)


def _group_sums(values: Sequence[Decimal]) -> Iterator[Decimal]:
    """What is counted twice, if some rows are unlabelled subtotals of the rows beside them."""
    heads = [
        value
        for index, value in enumerate(values)
        if value in list(accumulate(values[index + 1 :]))[1:]
        or value in list(accumulate(reversed(values[:index])))[1:]
    ]
    # A group of one row repeats its value, but so may two plain rows.
    heads += [one for one, other in pairwise(values) if one == other and heads]
    for count in range(1, len(heads[:_MOST_GROUPS]) + 1):
        yield from (sum(some, Decimal(0)) for some in combinations(heads[:_MOST_GROUPS], count))


def _from_other_columns(total: StatedTotal) -> Iterator[Decimal]:
    """Prices times quantities, and the sum of a column that the total may have slipped from."""
    for column in range(min(len(total.part_rows[0].cells), _SHORT_TABLE)):
        other = [read_amount(cell_of(row, column), total.mark) for row in total.part_rows]
        if column != total.column and any(other):
            pairs = zip(other, total.parts, strict=True)
            yield sum(((one.value if one else 1) * two.value for one, two in pairs), Decimal(0))
            if is_blank(cell_of(total.row, column)):
                yield sum_of(filter(None, other))


def reason_to_doubt(total: StatedTotal) -> str | None:
    """Why a total that its rows do not give may yet be right. None if there is no such reason."""
    return next((reason for reason, applies in _doubts(total) if applies), None)


def _doubts(total: StatedTotal) -> Iterator[tuple[str, object]]:
    """Each reason for doubt, with a value that is true if it applies."""
    gap, stated = total.value - total.stated.value, total.stated
    values = [part.value for part in total.parts]
    is_short = len(values) <= _SHORT_TABLE
    is_round = stated.value % 100 == 0 and abs(gap) <= min(Decimal(50), abs(stated.value) / 200)
    yield "Rounding could explain the difference.", is_round or abs(gap) <= total.tolerance
    is_rate = stated.unit == "%" and stated.value != 100
    is_average = total.is_between_parts and min(values) >= 0
    yield "The column may not be one that adds up.", is_rate or is_average or _is_no_sum(total)
    yield ("The label may name something other than the sum of these rows.", _is_vague(total))
    yield "The text beside the table may explain it.", _NOTE.search(total.context)
    yield "Not every row has an amount that can be read.", _has_unread_rows(total)
    subtracted = gap / 2 in values
    is_deducted = any(part.value > 0 for part in total.labelled(_DEDUCTED))
    yield "A row may be meant to be subtracted.", is_short and (subtracted or is_deducted)
    is_nested = len({bool(_NESTED.match(label)) for label in _plain_labels(total)}) > 1
    is_aside = is_nested or any(map(total.labelled, (_INCLUDED, NOT_ADDED, _FACTORS)))
    yield "A row may be a part of another, or no amount to add.", is_short and is_aside
    codes = {
        c for row in total.part_rows for c in row.cells if len(c) < 4 and CURRENCY_CODE.fullmatch(c)
    }
    yield "The rows are in different currencies.", len(codes) > 1


def _plain_labels(total: StatedTotal) -> Iterator[str]:
    rows = zip(total.labels[:_SHORT_TABLE], total.part_rows, strict=False)
    return (label for label, row in rows if not total_label(row))


def _is_no_sum(total: StatedTotal) -> bool:
    headings = " ".join([*total.header[:1], total.heading])
    overlaps = total.stated.value < total.value and _MAY_OVERLAP.search(headings)
    return bool(overlaps or _MEASURES.search(headings) or NOT_ADDED.search(total.heading))


def _is_vague(total: StatedTotal) -> bool:
    """Whether the row may be a name among others, or the total of rows that stand elsewhere."""
    if not total.is_plain_label:
        return True
    keys = [(i, key) for i, key in enumerate(total.row.cells[: total.label_column]) if key]
    if any(cell_of(row, i) not in (key, "") for row in total.part_rows for i, key in keys):
        return True
    if total.next_row is None:
        return False
    label = cell_of(total.next_row, total.label_column)
    is_expected = any(w.search(label) for w in (_FOLLOWS_A_TOTAL, _DEDUCTED, _INCLUDED, NOT_ADDED))
    return label == total.row.cells[total.label_column] or (total.is_only_total and not is_expected)


def _has_unread_rows(total: StatedTotal) -> bool:
    rows = [row for row in total.other_rows if row.line > total.part_rows[0].line or total.header]
    if any(not is_blank(cell_of(row, total.column)) for row in rows):
        return True
    texts = ["\t".join(row.cells).strip() for row in rows]
    if total.inferred:  # An amount may have been put in the wrong column, or the top be cut off.
        return not total.header or any(re.search(r"\d\W{0,2}$", text) for text in texts)
    return any(text.startswith(("...", "…", "⋮")) for text in texts)
