"""A length of time. Months and years are not converted to days, since their lengths vary."""

import re
from dataclasses import dataclass
from fractions import Fraction

from coalboard.judging.answers.types.base import AnswerType
from coalboard.judging.answers.types.number import PlainNumber

_MONTH = 10**30  # Larger than any count of seconds, so that the two never meet.
_SPELLINGS: dict[str, Fraction | int] = {
    "y yr year jahr jahre año": 12 * _MONTH,
    "month monat monate mes meses": _MONTH,
    "w wk week woche wochen semana": 604_800,
    "d day tag tage día dia": 86_400,
    "h hr hour std stunde stunden hora": 3600,
    "m min minute minuten minuto": 60,
    "s sec second sek sekunde sekunden segundo": 1,
    "ms millisecond": Fraction(1, 1000),
}
_SECONDS = {name: size for names, size in _SPELLINGS.items() for name in names.split()}
_PART = re.compile(r"(\d[\d.,/]*) ?([^\W\d_]+)\.?(?:,? (?:and |und |y )?)?")
_TIMEDELTA = re.compile(r"(?<![\d:])([1-9]\d*|0):([0-5]\d):([0-5]\d(?:\.\d+)?)$")
_ISO = re.compile(r"P(?:(\d+D)?T((?:[\d.]+[HMS])+)|(\d+[DW]))")


@dataclass(frozen=True)
class Span:
    """The value of a duration."""

    seconds: Fraction
    slack: Fraction
    """How far rounding its last figure may have moved it."""


class Duration(AnswerType[Span]):
    name = "duration"
    rank = 20

    def parse(self, text: str) -> Span | None:
        """The duration, or None for an ambiguous one such as `2:30` or `5 m`."""
        iso = _ISO.fullmatch(text)
        spelled = "".join(iso.groups("")) if iso else _TIMEDELTA.sub(r"\1h\2m\3s", text)
        parts = _PART.findall(spelled)
        if _PART.sub("", spelled) or re.fullmatch(r"[\d.,/]+ ?(?:[mwyA-Z]|M[sS]|mS)", text):
            return None
        total, slack, above = Fraction(0), Fraction(0), 13 * _MONTH
        for digits, word in parts:
            figure = PlainNumber(self.question).read(re.sub(r"^0(?=\d)", "", digits), has_unit=True)
            size = _SECONDS.get(word.lower()) or _SECONDS.get(word.lower().removesuffix("s"))
            if not figure or not size or size >= above:
                return None
            total, above = total + figure.value * size, int(size)
            slack = size * max(
                figure.noise, figure.looks_rounded / Fraction(10) ** figure.places / 2
            )
        return Span(total, slack) if parts else None

    def same(self, a: Span, b: Span) -> bool:
        is_mixed = (a.seconds >= _MONTH / 10**6) != (b.seconds >= _MONTH / 10**6)
        return not is_mixed and abs(a.seconds - b.seconds) <= max(a.slack, b.slack)

    def precision(self, value: Span) -> Fraction:
        return -value.slack


TYPES = (Duration,)
