"""Scores a balance under compound interest: the right figure, by the right compounding."""

import re
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

from coalboard.bench.problem import Score, ScorerResources
from coalboard.bench.scorers.figures import DECLARED, StatedFigure, figures, firmest

TOLERANCE = Decimal("0.005")
PERIODS = {"annually": 1, "semiannually": 2, "quarterly": 4, "monthly": 12, "daily": 365}

_METHOD = re.compile(
    r"\b(?:(?P<simple>simple|no compounding)|(?P<continuously>continuous)"
    r"|(?P<semiannually>semi-?annual)|(?P<quarterly>quarterly)|(?P<monthly>monthly|(?:each"
    r"|every) month)"
    r"|(?P<daily>daily)|(?P<weekly>weekly)|(?P<inflation>inflation|today's|after tax)"
    r"|(?P<annually>annually|once a year|(?:annual|yearly)\b"
    r"(?! (?:\d|rate|interest|return|percentage|yield|nominal|growth))))"
)
_TERM = re.compile(
    r"\b(?:after|at|in|over) (?:about )?(\d+) years|\byears? (\d+)\b|^\W*(\d+) years"
)


@dataclass(frozen=True)
class Balance:
    """Holds the terms of the task's account. Strict: the answer is right to the cent."""

    principal: int
    percent: Decimal
    years: int
    method: str
    """A key of PERIODS."""

    def compounded(self, method: str) -> Decimal:
        """Returns the final balance under this way of compounding."""
        rate = self.percent / 100
        if method == "simple":
            growth = 1 + rate * self.years
        elif method == "continuously":
            growth = (rate * self.years).exp()
        else:
            growth = (1 + rate / PERIODS[method]) ** (PERIODS[method] * self.years)
        return (self.principal * growth).quantize(Decimal("0.01"), ROUND_HALF_UP)

    @property
    def gold(self) -> Decimal:
        return self.compounded(self.method)

    def rubric(self, resources: ScorerResources) -> str:
        return (
            f"The final balance is within 0.5% of {self.gold:,}, by compounding {self.method}, "
            "shown or evident from the figure."
        )

    def score(self, text: str, resources: ScorerResources) -> Score:
        found = figures(text, lambda value: self.principal < value < 1000 * self.gold)
        balances = {figure.value for figure in found}
        offered = [figure for figure in found if not self._is_aside(figure, balances)]
        firm = firmest(offered)
        # A later balance is a contrast, unless it is declared as the answer or tied to the method.
        firm = [each for each in firm if self.method in _methods(each)] or firm
        if not firm or (figure := firm[-1 if firm[0].rank == DECLARED else 0]).is_alternative:
            return Score.failed(f"It commits to no balance compounded {self.method}.")
        figure = _most_precise(figure, offered)
        answers = f"It answers {figure.value:,f}"
        if abs(figure.value - self.gold) > self.gold * TOLERANCE:
            return Score.failed(f"{answers}; the gold is {self.gold:,}.")
        methods = (self.method, "simple", "continuously", *PERIODS)
        nearest = min(methods, key=lambda method: abs(self.compounded(method) - figure.value))
        fits_nearest = abs(self.compounded(nearest) - figure.value) < self.gold / 100_000
        if nearest != self.method and (fits_nearest or not self._shows_formula(text)):
            return Score.failed(f"{answers}, which points to compounding {nearest}.")
        exact = any(
            abs(other.value - self.gold) < Decimal("0.005") and not other.rejected
            for other in offered
        )
        return Score(True, exact, f"{answers}; the gold is {self.gold:,}.")

    def _is_aside(self, figure: StatedFigure, balances: set[Decimal]) -> bool:
        """True if it is the interest alone, another method's result or another year's."""
        if figure.rank == DECLARED or abs(figure.value - self.gold) < self.gold / 1000:
            return False
        whole = figure.value + self.principal
        if any(abs(whole - balance) < balance / 1000 for balance in balances - {figure.value}):
            return True
        term = [*_TERM.finditer(figure.lead), *_TERM.finditer(figure.tail)]
        if term and all(int(match[match.lastindex or 0][:9]) != self.years for match in term):
            return True
        return bool(_methods(figure)) and self.method not in _methods(figure)

    def _shows_formula(self, text: str) -> bool:
        periods = PERIODS[self.method]
        per_period = f"{self.percent / 100 / periods:.10f}"[:6]
        rate = rf"(?:/|\}}\{{|\u00f7|\bn ?=) ?{periods}\b|{re.escape(per_period)}"
        count = rf"\b(?:{periods * self.years}|{periods}\D{{1,9}}{self.years}|nt)\b"
        return bool(re.search(rate, text) and re.search(count, text))


def _methods(figure: StatedFigure) -> set[str | None]:
    """Returns the ways of compounding that the words around a figure tie it to."""
    words = re.sub(r"\b(?:not|than|instead of|unlike) \w+", "", f"{figure.lead} {figure.tail}")
    words = re.sub(r"\bwithout \w+", "simple", words)
    return {match.lastgroup for match in _METHOD.finditer(words)}


def _most_precise(figure: StatedFigure, others: list[StatedFigure]) -> StatedFigure:
    """Returns the figure that this one was rounded from, if the answer gives that too."""
    unit = Decimal(10) ** int(figure.value.normalize().as_tuple().exponent)
    reach = min(unit / 2, abs(figure.value) / 50)
    same = (
        each for each in others if abs(each.value - figure.value) <= reach and not each.rejected
    )
    return max(same, key=lambda each: len(each.value.normalize().as_tuple().digits), default=figure)
