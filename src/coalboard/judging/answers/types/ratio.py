"""A ratio of two or more terms, such as 16:9. Multiples of one ratio agree."""

import re
from dataclasses import dataclass
from fractions import Fraction

from coalboard.judging.answers.types.base import AnswerType
from coalboard.judging.answers.types.number import PlainNumber


@dataclass(frozen=True)
class Terms:
    """The value of a ratio. `3:15` may also be a time."""

    values: tuple[Fraction, ...]
    may_be_a_time: bool


class Ratio(AnswerType[Terms]):
    name = "ratio"
    rank = 25

    def parse(self, text: str) -> Terms | None:
        terms = re.split(r" ?: ?| zu ", text)
        figures = [
            PlainNumber(self.question).read(re.sub(r"^0(?=\d$)", "", term)) for term in terms
        ]
        values = tuple(figure.value for figure in figures if figure and not figure.percent)
        is_labelled = re.search(r"\d: ", text)
        if len(terms) < 2 or len(values) < len(terms) or not any(values) or is_labelled:
            return None
        is_clock = bool(re.fullmatch(r"\d+(?::[0-5]\d){1,2}", text))
        return Terms(values, is_clock and self.question.kind != self.name)

    def same(self, a: Terms, b: Terms) -> bool:
        if a.may_be_a_time and b.may_be_a_time:  # 26:30 is not 13:15.
            return a == b
        first, second = ([v / sum(map(abs, each.values)) for v in each.values] for each in (a, b))
        return first == second


TYPES = (Ratio,)
