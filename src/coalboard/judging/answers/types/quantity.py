"""A figure with a unit. Units that measure the same thing are converted."""

from collections.abc import Sequence
from dataclasses import replace

from coalboard.judging.answers.types.base import Answer, AnswerType
from coalboard.judging.answers.types.number import Amount, PlainNumber
from coalboard.judging.answers.types.units import convert, is_known, is_named, split_unit
from coalboard.judging.figures import currency_in


class Quantity(AnswerType[Amount]):
    name = "quantity"
    rank = 30

    def parse(self, text: str) -> Amount | None:
        digits, unit = split_unit(text)
        figure = self._number.read(digits, has_unit=True)
        if not figure or currency_in(text) or len(unit.split()) > 3:
            return None
        # `42 apples`, where the task speaks of apples, is a plain number.
        is_word = not is_known(unit)
        if is_word and (is_named(unit, self.question) or not text.endswith(f" {unit}")):
            return None
        return Amount(figure, unit)

    def same(self, a: Amount, b: Amount) -> bool:
        if convert(a.figure.value, a.unit, b.unit) == a.figure.value:
            return self._number.equal(a.figure, b.figure)
        return _converts_to(a, b) or _converts_to(b, a)

    def precision(self, value: Amount) -> float:
        return self._number.precision(value)

    def show(self, answers: Sequence[Answer]) -> str:
        """The quantity in the unit that most answers use."""
        units = [answer.value.unit for answer in answers]
        unit = max(sorted(units), key=units.count)
        shown = [answer for answer in answers if answer.value.unit == unit][:2][-1]
        space = " " if shown.text.endswith(f" {unit}") else ""
        return f"{self._number.digits(shown.value.figure)}{space}{unit}"

    @property
    def _number(self) -> PlainNumber:
        return PlainNumber(replace(self.question, money=False))


def _converts_to(source: Amount, target: Amount) -> bool:
    value, figure = convert(source.figure.value, source.unit, target.unit), target.figure
    if value is None:
        return False
    drift = abs(value) * source.figure.noise / (abs(source.figure.value) or 1)
    is_equal = abs(value - figure.value) <= max(figure.noise, drift)
    return is_equal or (figure.looks_rounded and figure.is_rounding_of(value))


TYPES = (Quantity,)
