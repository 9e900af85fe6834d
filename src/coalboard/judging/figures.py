"""The one reader of numbers: exact, and with either a decimal point or a decimal comma."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from typing import Literal

MAX_DIGITS = 1000

DecimalMark = Literal[".", ","]
MARKS: tuple[DecimalMark, ...] = (".", ",")

_SEPARATOR = r"(?:,|\{,\}|,?\\[,!]|[_'\u2009\u202f\u00a0])"
DIGITS = (
    rf"(?:(?:[1-9][0-9]{{0,2}}(?:{_SEPARATOR}[0-9]{{3}}){{1,300}}(?![0-9])|[0-9]+)(?:\.[0-9]+)?"
    r"|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3}(?![0-9]))?"
)
SCALES = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_FIGURE = re.compile(
    rf"""(?<![\w.])(?P<minus>(?<![)%])[-\u2212])?(?:\\?[$€£¥₹]\ ?(?P<late_minus>[-\u2212])?)?
    (?:(?:(?P<whole>[0-9]{{1,9}})\ ?)?
       \\[dt]?frac\{{(?P<top>-?[0-9]{{1,300}})\}}\{{(?P<bottom>[1-9][0-9]{{0,300}})\}}
      |(?:(?P<mixed>[0-9]{{1,9}})\ (?=[0-9]{{1,2}}/[0-9]{{1,2}}\b))?
       (?P<over>[0-9]{{1,{MAX_DIGITS}}})\ ?/\ ?(?P<under>[1-9][0-9]{{0,{MAX_DIGITS}}})
       (?![0-9]|[.,/][0-9])
      |(?P<digits>{DIGITS})
       (?:\ ?(?:[x\u00d7*]|\\times|\\cdot)\ ?10\ ?(?:\^|\*\*)[{{(]?
          (?P<power>[-+]?[0-9]{{1,3}})(?![0-9])[}})]?)?
       (?:\ (?P<scale>{"|".join(SCALES)})\b)?)
    (?P<percent>\ ?\\?%|\ per\ ?cent\b)?""",
    re.VERBOSE,
)
SWAP_MARKS = str.maketrans(".,", ",.")
_CURRENCY = re.compile(r"\\?(?:US|[ACR])?[$€£¥₹] ?| ?\b(?:USD|EUR|GBP|CHF|JPY|INR|CAD|AUD)\b ?")
_CURRENCY_CODES = {"$": "USD", "DOLLAR": "USD", "€": "EUR", "EURO": "EUR", "£": "GBP", "¥": "JPY"}
_OTHER_GROUPING = re.compile(r"-?[1-9]\d{0,2}(?:(?:[ \u2019]\d{3})+|(?:,\d\d)+,\d{3})(?![\d/])")
_SEPARATED = re.compile(r"(?<![\w.,])\d+(?:[.,]\d+)+")
_FLOAT_NOISE = Fraction(1, 10**11)
_FLOAT_DIGITS = 15


@dataclass(frozen=True)
class Figure:
    """A number as it was written: its exact value, and how precisely it was given."""

    value: Fraction
    """As written: 12.5 for `12.5%`."""
    places: int = 0
    """Decimal places shown; negative for `1.2e6`, whose last digit counts 100,000s."""
    ratio: bool = False
    """Written as a fraction, and so exact."""
    percent: bool = False

    def __str__(self) -> str:
        return str(self.value) if self.ratio else written(self.value, max(self.places, 0))

    def is_rounding_of(self, value: Fraction) -> bool:
        """Whether `value`, shown to this figure's places, may read as this figure."""
        if self.ratio:
            return self.value == value
        return abs(self.value - value) <= Fraction(10) ** -self.places / 2

    @property
    def fineness(self) -> tuple[bool, int, Fraction, bool]:
        """A sort key that puts the most precisely written last."""
        return self.ratio, self.places, self.value, self.percent

    def shows_digits(self, count: int) -> bool:
        """Whether it has at least so many significant digits."""
        return abs(self.value) * Fraction(10) ** self.places >= Fraction(10) ** (count - 1)

    @property
    def looks_rounded(self) -> bool:
        """Whether it has the digits to stand for a longer figure: 0.33 has, 12 and 2.5 have not."""
        return self.places != 0 and self.shows_digits(2 if self.places >= 2 else 3)

    @property
    def noise(self) -> Fraction:
        """How far float arithmetic may have moved a figure that shows a float's every digit."""
        if self.places == 0 or not self.shows_digits(_FLOAT_DIGITS):
            return Fraction(0)
        noise = abs(self.value) * _FLOAT_NOISE
        return noise if self.places < 0 else min(noise, Fraction(1, 1000))

    def shifted(self, digits: int) -> "Figure":
        """The figure times a power of ten."""
        places = 0 if self.ratio else self.places - digits
        return Figure(self.value * Fraction(10) ** digits, places, self.ratio)


def read_digits(digits: str) -> Figure | None:
    """The figure for a match of DIGITS or a number in source code. None if it is too long."""
    if len(digits) > MAX_DIGITS:
        return None
    number = Decimal(re.sub(_SEPARATOR, "", digits))
    return Figure(Fraction(number), -int(number.as_tuple().exponent))


def find_figures(text: str, mark: DecimalMark = ".") -> Iterator[tuple[Figure, re.Match[str]]]:
    """Every figure in running text, with a match whose offsets say where it stands."""
    for match in _FIGURE.finditer(text if mark == "." else text.translate(SWAP_MARKS)):
        if figure := _signed(match):
            yield figure, match


def figures_in(text: str, mark: DecimalMark = ".") -> list[Figure]:
    return [figure for figure, _ in find_figures(text, mark)]


def read_figure(text: str, mark: DecimalMark = ".") -> Figure | None:
    """The figure that the whole text spells, with or without a currency, or else None."""
    bare = _CURRENCY.sub("", text, count=1).strip().removeprefix("+")
    bare = bare if mark == "." else bare.translate(SWAP_MARKS)
    if grouped := _OTHER_GROUPING.match(bare):
        bare = re.sub(r"[^-\d]", "", grouped[0]) + bare[grouped.end() :]
    match = _FIGURE.fullmatch(re.sub(r"\s", " ", bare) if bare.endswith("%") else bare)
    return _signed(match) if match else None


def readings(text: str) -> dict[DecimalMark, Figure]:
    """The figure that the whole text spells under each decimal mark that fits it.

    `1.234,5` has one reading, `12` has two equal ones, and `1,234` has two that differ.
    """
    return {mark: figure for mark in MARKS if (figure := read_figure(text, mark))}


def currency_in(text: str) -> str:
    """The code of the first currency that the text names, or the empty string."""
    named = re.search(rf"{_CURRENCY.pattern}|(?i:\b(?:dollar|euro)(?=s?\b))", text)
    name = named[0].strip("\\ ").upper() if named else ""
    return _CURRENCY_CODES.get(name, name)


def decimal_mark(text: str) -> DecimalMark | None:
    """The mark that the text's unambiguous figures use. None if it has none, or uses both."""
    fits = (readings(digits) for digits in set(_SEPARATED.findall(text)))
    marks = {mark for fit in fits if len(fit) == 1 for mark in fit}
    return marks.pop() if len(marks) == 1 else None


def _signed(match: re.Match[str]) -> Figure | None:
    figure = _unsigned(match)
    sign = -1 if match["minus"] or match["late_minus"] else 1
    return figure and replace(figure, value=sign * figure.value, percent=bool(match["percent"]))


def _unsigned(match: re.Match[str]) -> Figure | None:
    if not match["digits"]:
        part = Fraction(int(match["top"] or match["over"]), int(match["bottom"] or match["under"]))
        return Figure(int(match["whole"] or match["mixed"] or 0) + part, ratio=True)
    figure = read_digits(match["digits"])
    return figure and figure.shifted(int(match["power"] or 0) + SCALES.get(match["scale"], 0))


def rounded(value: Fraction, places: int) -> Fraction:
    """The value rounded to so many places, with halves going away from zero."""
    unit = Fraction(10) ** -places
    size = int(abs(value) / unit + Fraction(1, 2)) * unit
    return -size if value < 0 else size


def written(value: Fraction, places: int) -> str:
    """The value in plain digits, with exactly so many decimal places."""
    sign, digits, _ = Decimal(int(rounded(value, places) * 10**places)).as_tuple()
    return f"{Decimal((sign, digits, -places)):f}"


def trimmed(value: Fraction, places: int) -> str:
    """The value in plain digits, with at most so many decimal places."""
    text = written(value, places)
    return text.rstrip("0").rstrip(".") if "." in text else text
