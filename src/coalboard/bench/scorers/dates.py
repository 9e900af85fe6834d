"""Reads dates as answers write them, from text in lower case."""

import re

Day = tuple[int, int, int]
"""Year, month and day. The day is 0 where only a month is given."""

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
DATE = re.compile(
    rf"\b(?:20\d\d[-/.]\d\d?(?:[-/.]\d\d?)?|\d\d?[-/.]\d\d?[-/.]20\d\d"
    rf"|(?:{_DAY}[ -](?:of )?)?{_MONTH}(?: {_DAY})?,?[ -](?:of )?20\d\d)(?!\d)"
)


def days_of(match: re.Match[str]) -> list[Day]:
    """Returns every way to read the date: 04/05/2030 has two."""
    numbers = [int(number) for number in re.findall(r"\d+", match[0])]
    month = next((n for n, name in enumerate(_MONTHS, 1) if name in match[0]), 0)
    if month:
        return [(numbers[-1], month, numbers[0] if len(numbers) > 1 else 0)]
    first, second, third = [*numbers, 0][:3]
    if first > 31:
        return [(first, second, third)]
    return [(third, first, second), (third, second, first)]
