"""Counts that are off by one when both ends belong to the range."""

from datetime import date, timedelta
from random import Random

from coalboard.bench.problem import Problem
from coalboard.bench.scorers.number import number_task


def variant(rng: Random, control: bool) -> Problem:
    gaps, step, first = rng.randrange(23, 190), rng.randrange(3, 17), rng.randrange(100, 9000)
    start = date(2019, 1, 1) + timedelta(rng.randrange(2500))
    end, last = start + timedelta(gaps), first + gaps * step
    both_ends, one_end = rng.choice(
        (
            (
                f"A pass is valid from {start} through {end}. On how many days is it valid?",
                f"A guest arrives on {start} and leaves on {end}. How many nights is that?",
            ),
            (
                f"Posts stand every {step} m from the {first} m mark to the {last} m mark, "
                "with one at each mark. How many posts are there?",
                f"Panels of {step} m run end to end from the {first} m mark to the {last} m mark. "
                "How many panels are there?",
            ),
            (
                f"How often does `for (let i = {first}; i <= {last}; i += {step})` run its body?",
                f"How often does `for (let i = {first}; i < {last}; i += {step})` run its body?",
            ),
        )
    )
    return number_task(one_end if control else both_ends, gaps + (not control))
