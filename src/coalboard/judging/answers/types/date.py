"""A calendar date, with its weekday and time of day if they are given."""

import datetime
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from coalboard.judging.answers.types.base import Answer, AnswerType
from coalboard.judging.answers.types.time import Clock, read_clock

_MONTHS = """january januar enero ene, february februar febrero, march märz marzo, april abril,
may mai mayo, june juni junio, july juli julio, august agosto, september sept septiembre,
october oktober octubre, november noviembre, december dezember diciembre"""
_WEEKDAYS = """monday montag lunes, tuesday dienstag martes, wednesday mittwoch miércoles,
thursday donnerstag jueves, friday freitag viernes, saturday samstag sábado,
sunday sonntag domingo"""
MONTHS = {
    spelling: number
    for number, names in enumerate(_MONTHS.split(","), 1)
    for name in names.split()
    for spelling in (name, name[:3])
}
WEEKDAYS = {
    spelling: names.split()[0].title()
    for names in _WEEKDAYS.split(",")
    for spelling in (*names.split(), names.split()[0][:3])
}
_WEEKDAY = re.compile(rf"^({'|'.join(WEEKDAYS)}),? (?:den |the )?|,? \(?({'|'.join(WEEKDAYS)})\)?$")
_TIME = re.compile(r"(?:t|,? (?:at |um |a las )?)(\d\d?:\d\d.*)$")
_DAY, _MONTH = r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?", rf"(?P<m>{'|'.join(MONTHS)})\.?"
_FORMS = (
    r"(?P<y>\d{4})([-/.])(?P<m>\d\d?)\2(?P<d>\d\d?)",
    r"datetime\.date\((?P<y>\d{4}), (?P<m>\d\d?), (?P<d>\d\d?)\)",
    r"(?P<d>\d\d?)\. ?(?P<m>\d\d?)\. ?(?P<y>\d{4})",
    r"(?P<d>\d\d?)([-/])(?P<m>\d\d?)\2(?P<y>\d{4})",
    r"(?P<m>\d\d?)([-/])(?P<d>\d\d?)\2(?P<y>\d{4})",
    rf"{_DAY}[ -](?:of |de )?{_MONTH}(?:,?[ -](?:del? )?(?P<y>\d{{4}}))?",
    rf"{_MONTH} {_DAY}(?:,? (?P<y>\d{{4}}))?",
)
_LEAP_YEAR = 2000


@dataclass(frozen=True)
class Day:
    """The value of a date, with any time of day and weekday that came with it."""

    iso: str
    """Without its year, as `--04-16`, if none was given."""
    clock: Clock | None
    weekday: str


class Date(AnswerType[Day]):
    name = "date"
    rank = 10

    def parse(self, text: str) -> Day | None:
        """The date, or None for one such as `03/04/2026`, which may be in March or in April."""
        named = _WEEKDAY.search(text.lower())
        text, *time = _TIME.split(_WEEKDAY.sub("", text.lower(), count=1))
        clock = read_clock(time[0]) if time else None
        days = possible_days(text)
        if len(days) != 1 or (time and not clock):
            return None
        return Day(days.pop(), clock, WEEKDAYS[named[1] or named[2]] if named else "")

    def same(self, a: Day, b: Day) -> bool:
        clocks = {a.clock or Clock(), b.clock or Clock()}
        return a.iso == b.iso and len(clocks) == 1 and len({a.weekday, b.weekday} - {""}) <= 1

    def show(self, answers: Sequence[Answer]) -> str:
        """The date in ISO 8601, with the weekday if every answer gives it."""
        day: Day = answers[0].value
        if day.iso.startswith("-"):
            return super().show(answers)
        clock = f" {day.clock}" if all(answer.value.clock for answer in answers) else ""
        weekday = f" ({day.weekday})" if all(answer.value.weekday for answer in answers) else ""
        return f"{day.iso}{clock}{weekday}"


def possible_days(text: str) -> set[str]:
    """Each day of the calendar that the whole text may spell, in the form of `Day.iso`."""
    days = set()
    for match in filter(None, (re.fullmatch(form, text.lower()) for form in _FORMS)):
        month = MONTHS.get(match["m"]) or int(match["m"])
        with suppress(ValueError):
            day = datetime.date(int(match["y"] or _LEAP_YEAR), month, int(match["d"]))
            days.add(day.isoformat() if match["y"] else f"--{day:%m-%d}")
    return days


TYPES = (Date,)
