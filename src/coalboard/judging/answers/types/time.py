"""A time of day, with its time zone if one is given."""

import datetime
import re
from dataclasses import dataclass

from coalboard.judging.answers.types.base import AnswerType

_CLOCK = re.compile(
    r"(\d\d?)(?:(?::|\.(?=\d\d uhr))(\d\d)(?::(\d\d)(?:\.(\d{1,6}))?)?|(?= ?[ap]\.? ?m| uhr))"
    r"(?: ?([ap])\.? ?m\.?| uhr)?"
    r" ?(z|(?:utc|gmt)?[-+]\d\d?(?::?\d\d)?|utc|[a-z]{1,3}[td]|me?s?e?z|[a-z]+/[a-z_]+)?"
)


@dataclass(frozen=True)
class Clock:
    """A time of day, with its zone if one was given."""

    time: datetime.time = datetime.time.min
    zone: str = ""

    def __str__(self) -> str:
        return f"{self.time.isoformat().removesuffix(':00')} {self.zone}".strip()


def read_clock(text: str) -> Clock | None:
    match = _CLOCK.fullmatch(text.lower())
    if not match or (match[5] and not 1 <= int(match[1]) <= 12):
        return None
    hour = int(match[1]) % 12 + 12 * (match[5] == "p") if match[5] else int(match[1])
    rest = (int(part or 0) for part in (match[2], match[3], (match[4] or "").ljust(6, "0")))
    try:
        time = datetime.time(hour, next(rest), next(rest), next(rest))
    except ValueError:
        return None
    return Clock(time, "UTC" if match[6] in ("z", "gmt", "+00:00") else (match[6] or "").upper())


class Time(AnswerType[Clock]):
    name = "time"
    rank = 18

    def parse(self, text: str) -> Clock | None:
        is_timedelta = re.fullmatch(r"\d:\d\d:[\d.]+", text) and self.question.kind != self.name
        return None if is_timedelta else read_clock(text)


TYPES = (Time,)
