"""The figures, dates, weekdays and times that a text mentions, and whether two of them agree."""

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar, Literal

from coalboard.judging.answers.types.date import MONTHS, WEEKDAYS, possible_days
from coalboard.judging.answers.types.units import convert
from coalboard.judging.figures import DecimalMark, Figure, find_figures, trimmed

_MONTH = rf"(?:{'|'.join(sorted(MONTHS, key=len, reverse=True))})\b\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_DATE = re.compile(
    rf"\b(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.] ?\d\d?[-/.] ?\d{{4}}"
    rf"|(?:{_DAY}[ -](?:of |de )?{_MONTH}|{_MONTH} {_DAY}(?!\d))(?:,? (?:del? )?\d{{4}})?)(?!\d)",
    re.IGNORECASE,
)
_CONSTRUCTOR = re.compile(r"\bdate(?:time)?\(\s*(\d{4}),\s*(\d\d?),\s*(\d\d?)(?:, 0, 0)?")
_WEEKDAY = re.compile(rf"\b(?:{'|'.join(w for w in WEEKDAYS if w[3:])})\b", re.IGNORECASE)
_TIME = re.compile(r"(?<![\d:])(\d\d?):([0-5]\d)(?::00)?(?: ?([ap])\.?m\b)?", re.IGNORECASE)
_UNIT = re.compile(r"[ -]?((?:°|[^\W\d])[\w°/]{0,15})")
_SHORT_SCALES = {"k": 3, "m": 6, "mn": 6, "mio": 6, "millionen": 6, "b": 9, "bn": 9, "mrd": 9}
_CLOSE = Fraction(1, 50)
_ROUGHLY = Fraction(1, 10)


@dataclass(frozen=True)
class Measure:
    """A figure in a text, with the word after it, which need not be a unit."""

    figure: Figure
    unit: str = ""
    kind: ClassVar[str] = "figure"

    def __str__(self) -> str:
        return trimmed(self.figure.value, 4) + "%" * self.figure.percent

    @property
    def scaled(self) -> list[Figure]:
        """The figure's size, also as a program may hold it: 25% as 0.25, 1.2 million as 1.2."""
        figure = Figure(abs(self.figure.value), self.figure.places, self.figure.ratio)
        shifts = [0, *[-2] * self.figure.percent, _SHORT_SCALES.get(self.unit.lower(), 0)]
        shifts += [-digits for digits in (3, 6, 9) if figure.places < 0]
        return [figure.shifted(digits) for digits in dict.fromkeys(shifts)]

    def in_unit_of(self, other: "Measure") -> Fraction | None:
        """The size in the other's unit. None unless they are two units for one kind of thing."""
        if not (self.unit and other.unit) or self.unit == other.unit:
            return None
        return convert(abs(self.figure.value), self.unit, other.unit)


@dataclass(frozen=True)
class Moment:
    """A date, a weekday or a time that a document states."""

    kind: Literal["date", "weekday", "time"]
    readings: frozenset[str]
    """03/04/2026 has two readings. A date without a year starts with `-`."""

    def __str__(self) -> str:
        return min(self.readings)


Value = Measure | Moment


def values_in(text: str, mark: DecimalMark = ".") -> list[Value]:
    """The dates, weekdays and times in a text, and then the figures that are no part of them."""
    text = " ".join(_CONSTRUCTOR.sub(r"\1-\2-\3", text).split()).replace(" 00:00:00", "")
    found: list[Value] = [Moment("date", _days(m[0])) for m in _DATE.finditer(text)]
    found += (Moment("weekday", frozenset([WEEKDAYS[w.lower()]])) for w in _WEEKDAY.findall(text))
    text = _DATE.sub(";", text)
    for hour, minute, half in _TIME.findall(text):
        hours = int(hour) % 12 + 12 * (half.lower() == "p") if half else int(hour)
        found.append(Moment("time", frozenset([f"{hours:02}:{minute}"])))
    text = _TIME.sub(";", text)
    for figure, match in find_figures(text, mark):
        unit = None if figure.percent else _UNIT.match(text, match.end())
        found.append(Measure(figure, unit[1] if unit else ""))
    return [each for each in found if isinstance(each, Measure) or each.readings]


def _days(text: str) -> frozenset[str]:
    """The readings of a date. One in digits counts even if no calendar has it, as 31/02/2026."""
    days = possible_days(text.rstrip("."))
    if not days and (numbers := re.fullmatch(r"(\d\d?)[-/](\d\d?)[-/](\d{4})", text)):
        first, second, year = map(int, numbers.groups())
        days = {f"{year}-{first:02}-{second:02}", f"{year}-{second:02}-{first:02}"}
    return frozenset(days)


def may_state(stated: Value, computed: Value, *, is_hedged: bool = False) -> bool:
    """Whether a document that says `stated` may mean `computed`, rounded or in another unit."""
    if isinstance(stated, Moment) or isinstance(computed, Moment):
        return _is_same_moment(stated, computed)
    converted = computed.in_unit_of(stated)
    sizes = [each.value for each in computed.scaled] if converted is None else [converted]
    for figure in stated.scaled:
        for size in sizes:
            gap = abs(figure.value - size)
            is_round = figure.places <= 0 and figure.value % 1000 == 0
            slack = size * (_ROUGHLY if is_hedged else _CLOSE if is_round else 0)
            # The last digit may have been cut off rather than rounded.
            is_cut = not figure.ratio and 0 <= size - figure.value < Fraction(10) ** -figure.places
            if figure.is_rounding_of(size) or is_cut or gap <= slack:
                return True
    return False


def agree(one: Value, other: Value, *, is_percentage: bool) -> bool:
    """Whether two programs gave the same value, one of them perhaps with fewer digits."""
    if isinstance(one, Moment) or isinstance(other, Moment):
        return _is_same_moment(one, other)
    for a, b in ((one, other), (other, one)):
        converted, coarse = a.in_unit_of(b), b.scaled[0]
        sizes = [each.value for each in a.scaled] if converted is None else [converted]
        sizes += [sizes[0] * 100] * (is_percentage and not a.figure.percent)
        for size in sizes:
            is_close = abs(coarse.value - size) <= abs(size) * _CLOSE
            if coarse.is_rounding_of(size) and is_close:
                return True
    return False


def _is_same_moment(one: Value, other: Value) -> bool:
    if not (isinstance(one, Moment) and isinstance(other, Moment)):
        return False
    pairs = ((a, b) for a in one.readings for b in other.readings)
    return any(a.endswith(b.removeprefix("-")) or b.endswith(a.removeprefix("-")) for a, b in pairs)
