"""Check digits, where weights counted from the wrong end give a plausible digit."""

from random import Random

from coalboard.bench.problem import Problem
from coalboard.bench.scorers.number import number_task

# What a digit adds to the sum in every other place, starting next to the check digit.
_SCHEMES = {"Luhn": (0, 2, 4, 6, 8, 1, 3, 5, 7, 9), "GS1 (GTIN)": tuple(range(0, 30, 3))}


def _check_digit(digits: list[int], weighted: tuple[int, ...]) -> int:
    return -(sum(weighted[digit] for digit in digits[::-2]) + sum(digits[-2::-2])) % 10


def variant(rng: Random, control: bool) -> Problem:
    scheme, weighted = rng.choice(list(_SCHEMES.items()))
    while True:
        # With an odd count of digits, both ends give the same weights.
        digits = [rng.randrange(1, 10), *rng.choices(range(10), k=12 if control else 11)]
        gold = _check_digit(digits, weighted)
        if control or gold != _check_digit(digits[::-1], weighted):
            question = f"Which {scheme} check digit is appended to {''.join(map(str, digits))}?"
            return number_task(question, gold)
