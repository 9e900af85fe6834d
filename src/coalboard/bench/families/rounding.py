"""Rounding half to even, where habit rounds half up."""

from decimal import ROUND_HALF_EVEN, Decimal
from random import Random

from coalboard.bench.problem import Problem
from coalboard.bench.scorers.number import number_task


def variant(rng: Random, control: bool) -> Problem:
    # In thousandths: 5 after an even digit rounds down; 3 and 7 round the same under any rule.
    endings = [rng.choice((3, 7, 13, 17)) for _ in range(rng.randrange(4, 7))]
    if not control:
        endings[:3] = 5, 5, 15
    rng.shuffle(endings)
    amounts = [Decimal(rng.randrange(100, 5000) * 20 + ending).scaleb(-3) for ending in endings]
    total = sum(amount.quantize(Decimal("0.01"), ROUND_HALF_EVEN) for amount in amounts)
    question = (
        "A ledger rounds each line to the cent, half to even, and then adds the lines. What is the "
        f"total of {', '.join(map(str, amounts))}?"
    )
    return number_task(question, total)
