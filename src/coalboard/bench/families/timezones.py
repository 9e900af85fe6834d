"""Time that passes between two clock readings, across a change of the clocks."""

from datetime import date, datetime, time, timedelta
from random import Random
from zoneinfo import ZoneInfo

from coalboard.bench.problem import Problem
from coalboard.bench.scorers.number import number_task

_ZONES = (
    "Europe/Berlin",
    "America/New_York",
    "Australia/Sydney",
    "Europe/Lisbon",
    "America/Denver",
)


def variant(rng: Random, control: bool) -> Problem:
    zone, year = ZoneInfo(rng.choice(_ZONES)), rng.randrange(2012, 2025)
    noons = [datetime.combine(date(year, 1, 1) + timedelta(n), time(12), zone) for n in range(365)]
    day = rng.choice(
        [
            noon
            for noon in noons
            if (noon.utcoffset() == (noon + timedelta(1)).utcoffset()) == control
        ]
    )
    start = day + timedelta(minutes=5 * rng.randrange(60, 140))
    end = day + timedelta(hours=17, minutes=5 * rng.randrange(60))
    question = (
        f"A job in the time zone {zone.key} started at {start:%Y-%m-%d %H:%M} and ended at "
        f"{end:%Y-%m-%d %H:%M}, both local time. How many minutes did it run?"
    )
    return number_task(question, round(end.timestamp() - start.timestamp()) // 60)
