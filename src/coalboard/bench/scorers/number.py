"""Scores tasks whose answer is one number."""

from dataclasses import dataclass
from decimal import Decimal

from coalboard.bench.problem import Problem, Score, ScorerResources
from coalboard.bench.scorers.figures import figures, firmest


def number_task(question: str, gold: Decimal | int) -> Problem:
    """Returns a task that asks for one number, on a last line of its own."""
    return Problem(f'{question}\n\nEnd with a line "Answer: " and the number.', Number(gold))


@dataclass(frozen=True)
class Number:
    """Passes a figure within the tolerance. Strict: it is exact."""

    gold: Decimal | int
    tolerance: Decimal = Decimal(0)
    """Relative to the gold."""

    def rubric(self, resources: ScorerResources) -> str:
        within = f"within {self.tolerance:%} of " if self.tolerance else ""
        return f"The final answer is {within}{self.gold}."

    def score(self, text: str, resources: ScorerResources) -> Score:
        offered = firmest(figures(text, lambda _: True))
        if not offered or offered[-1].is_alternative:
            return Score.failed("It commits to no figure.")
        figure = offered[-1]  # Working comes before its result.
        passed = abs(figure.value - self.gold) <= abs(Decimal(self.gold)) * self.tolerance
        reason = f"It answers {figure.value:f}; the gold is {self.gold}."
        return Score(passed, figure.value == self.gold, reason)
