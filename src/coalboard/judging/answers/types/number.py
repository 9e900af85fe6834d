"""One plain number: a count, a sum of money or a percentage."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from coalboard.judging.answers.types.base import Answer, AnswerType
from coalboard.judging.answers.types.units import is_known, is_named, is_same_unit, split_unit
from coalboard.judging.figures import Figure, currency_in, readings, rounded, trimmed, written

_SHOWN_DIGITS = 15
_ONLY_ITEM = re.compile(r"\[([^][]+)\]|\{(?:\w+: )?([^{}]+)\}")


@dataclass(frozen=True)
class Amount:
    """The value of a plain number."""

    figure: Figure
    unit: str = ""
    """A currency, or a unit that the task names, so that a bare figure means the same."""


class PlainNumber(AnswerType[Amount]):
    name = "number"
    rank = 40

    def parse(self, text: str) -> Amount | None:
        if item := _ONLY_ITEM.fullmatch(text):
            text = item[1] or item[2]
        if figure := self.read(text):
            return Amount(figure, currency_in(text))
        digits, unit = split_unit(text)
        if not unit or not (figure := self.read(digits, has_unit=True)):
            return None
        is_implied = (currency_in(unit) and unit.isalpha()) or self._implies(unit)
        return Amount(figure, currency_in(text) or unit) if is_implied else None

    def read(self, text: str, *, has_unit: bool = False) -> Figure | None:
        """The figure that the whole text spells, unless its decimal mark is in doubt."""
        # `0101` is a code, and `97 101` may be a list.
        is_other = re.match(r"0\d", text) or (not has_unit and re.fullmatch(r"[-\d ]+ \d+", text))
        found = {} if is_other else readings(text)
        expects_comma = self.question.decimal_comma or text.endswith("€")
        if "." not in found:  # `2,3` may be a list.
            is_decimal = expects_comma or has_unit or not re.fullmatch(r"[-\d,]+", text)
            return found.get(",") if is_decimal else None
        is_float = re.fullmatch(r"-?\d+\.\d*[1-9]", text) and not self.question.money
        is_in_doubt = expects_comma and len(set(found.values())) > 1 and not is_float
        return None if is_in_doubt else found["."]

    def same(self, a: Amount, b: Amount) -> bool:
        if a.unit and b.unit and a.unit != b.unit and not is_same_unit(a.unit, b.unit):
            return False
        plain, percent = sorted((a.figure, b.figure), key=lambda figure: figure.percent)
        if percent.percent and not plain.percent and self.equal(plain.shifted(2), percent):
            return True
        return self.equal(plain, percent)

    def equal(self, first: Figure, second: Figure) -> bool:
        """Whether two figures agree at the task's precision, or one is the other rounded."""
        coarse, fine = sorted((first, second), key=lambda figure: figure.fineness)
        places = self._places_for(fine.value)
        if places is not None and _settled(fine, places) == _settled(coarse, places):
            return True
        if places is None and abs(fine.value - coarse.value) <= max(fine.noise, coarse.noise):
            return True
        is_rounded = coarse.looks_rounded if places is None else coarse.places == places
        return is_rounded and coarse.is_rounding_of(_denoised(fine))

    def precision(self, value: Amount) -> float:
        return math.inf if value.figure.ratio else value.figure.places

    def show(self, answers: Sequence[Answer]) -> str:
        """The second most precise answer, so that two agree on every digit that is shown."""
        figures: list[Figure] = [answer.value.figure for answer in answers]
        figures = [each for each in figures if each.percent == self.question.percent] or figures
        figure = figures[:2][-1]
        is_implied = self.question.percent or self.question.kind == self.name
        return self.digits(figure) + "%" * (figure.percent and not is_implied)

    def digits(self, figure: Figure) -> str:
        """The figure in plain digits, at the precision that the task asks for."""
        places = self._places_for(figure.value)
        if places is not None:
            text = written(_settled(figure, places), max(places, 0))
            return text.removesuffix(".00") if self.question.places is None else text
        value = _denoised(figure)
        if figure.ratio and value:
            return trimmed(value, max(_SHOWN_DIGITS - 1 - _magnitude(value), 2))
        return trimmed(value, max(figure.places, 0))

    def _implies(self, unit: str) -> bool:
        """Whether the task implies the unit. A lone letter may be a variable or a scale."""
        if not unit[1:] and (unit in "kKMB" or not is_known(unit)):
            return False
        return self.question.kind == self.name or is_named(unit, self.question)

    def _places_for(self, value: Fraction) -> int | None:
        """The decimal places at which the task wants this value, if it says or implies any."""
        question = self.question
        if question.significant and value:
            return question.significant - 1 - _magnitude(value)
        is_money = question.places is None and question.money and abs(value) >= 1
        return 2 if is_money else question.places


def _magnitude(value: Fraction) -> int:
    return math.floor(math.log10(abs(value.numerator)) - math.log10(value.denominator) + 1e-12)


def _denoised(figure: Figure) -> Fraction:
    """The figure's value without float noise: 2.6749999999999998 becomes 2.675."""
    if figure.noise and figure.places > 0:
        short = rounded(figure.value, max(figure.places - 7, 3))
        if abs(short - figure.value) <= figure.noise / 100:
            return short
    return figure.value


def _settled(figure: Figure, places: int) -> Fraction:
    return rounded(_denoised(figure), places)


TYPES = (PlainNumber,)
