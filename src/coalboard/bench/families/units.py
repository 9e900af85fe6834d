"""Binary sizes over decimal rates, and bytes over bits."""

import math
from fractions import Fraction
from random import Random

from coalboard.bench.problem import Problem
from coalboard.bench.scorers.number import number_task

_BITS = {"GB": 8 * 10**9, "GiB": 8 * 2**30, "TiB": 8 * 2**40, "MB/s": 8 * 10**6, "Mbit/s": 10**6}


def variant(rng: Random, control: bool) -> Problem:
    size, rate = rng.randrange(12, 400), rng.randrange(4, 90) * 10
    size_unit = "GB" if control else rng.choice(("GiB", "GiB", "TiB"))
    rate_unit = "MB/s" if control else rng.choice(("Mbit/s", "MB/s"))
    question = (
        f"How many seconds does it take to send {size} {size_unit} at {rate} {rate_unit}, with no "
        "overhead? Round up to a whole second."
    )
    seconds = Fraction(size * _BITS[size_unit], rate * _BITS[rate_unit])
    return number_task(question, math.ceil(seconds))
