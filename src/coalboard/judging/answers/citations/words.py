"""Text reduced to what can be compared: its tokens, its topics and its values."""

import html
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Literal

from coalboard.judging.answers.types.date import MONTHS
from coalboard.judging.figures import (
    DIGITS,
    DecimalMark,
    decimal_mark,
    find_figures,
    read_figure,
    trimmed,
)

_PRERELEASE = r"(?:-?(?:rc|alpha|beta|dev)(?:\.?\d+)?\b|[ab]\d+\b)"
_VERSION = re.compile(rf"(?<![\d.])\d+(?:(?:\.\d+)*{_PRERELEASE}|(?:\.\d+){{2,}})")
_SHORT_VERSION = re.compile(rf"{_VERSION.pattern}|(?<![\d.])\d+\.\d+")
TOKEN = re.compile(rf"{_VERSION.pattern}|(?:(?<![\w)%-])-)?(?=\d){DIGITS}(?:,\d+)?|[^\W\d_]+")
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]{0,300}>|(?<=\])\([^()\s]{0,300}\)|\\[nrt]")
# A dash after a figure or a time makes a range, and "minus" after a noun makes a difference.
_MINUS = re.compile(
    r"\u2212|(?<!\S)(?<!\d )(?<!\d[ap]m )\u2013(?=\d)"
    r"|(?P<lead>(?:^|[:=(]|\b(?:is|was|are|were|of|at|to|from|about|below|above)) ?)minus (?=\d)",
    re.IGNORECASE | re.MULTILINE,
)
_SPACED_DIGITS = re.compile(r"(?<![\w.,])[1-9]\d{0,2}(?:[ \u00a0\u2009\u202f]\d{3})+(?!\d)")
_COMPOUND = re.compile(r"(?<![\d.])(\d{1,9}(?:[/:-]\d{1,9})*)(?: ?([ap])\.?m\b)?")
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_LOCATION = re.compile(r"\b\w{2,9}://\S+|(?<!\S)\S{1,200}\.(?:md|txt|json|html?|csv|ya?ml|toml)\b")
_DATE = re.compile(
    r"\b(?P<iso>\d{4}-\d\d-\d\d)(?:T[\d:.]+Z?)?"
    rf"|\b(?:(?P<day>\d\d?)(?:st|nd|rd|th|\.)? )?(?:de )?(?P<month>{'|'.join(MONTHS)})\.?"
    r"(?: (?P<late_day>\d\d?)(?:st|nd|rd|th)?)?,? (?:de )?(?P<year>\d{4})\b",
    re.IGNORECASE,
)
_FUNCTION_WORDS = """a about according after all also an and answer any are as at based be been
before between both but by can check confirm confirmed could did do doc docs documentation does each
fetch fetched file find for from give given had has have he her here his how however i if in into is
it its json list listed look many me more most much my named no not note of official on one only or
our out page per please read report s said say says see she should show shows site so source sources
state stated states still t tell than that the their then there therefore these they this those thus
to under up url use using v was we were what when where which while who whom whose why will with
would yes you your"""
STOP_WORDS = frozenset(_FUNCTION_WORDS.split())
_SYNONYM_GROUPS = (
    "current currently latest newest now today recent recently present",
    "version release released tag",
    "price cost fee charge",
    "height tall high",
    "limit maximum max cap",
    "date day",
)
_SYNONYMS = {word: group.split()[0] for group in _SYNONYM_GROUPS for word in group.split()}
_UNIT_SPELLINGS = """$ usd dollar, € eur euro, £ gbp, ¥ jpy yen, % percent, ms millisecond,
sec second s, min minute, hour hr, day, week, month, year, m metre meter, km kilometre kilometer,
mile, ft foot feet, kg kilogram, lb, kb, mb, gb, tb"""
_UNITS = {word: group.split()[0] for group in _UNIT_SPELLINGS.split(",") for word in group.split()}
_WORD_AFTER = re.compile(" ?([a-z]+|[$€£¥])")

Shape = Literal["name", "date", "year", "dotted", "whole"]


def plain(text: str) -> str:
    """The text without markup, escapes and typographic variants."""
    text = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), html.unescape(text))
    text = _SPACED_DIGITS.sub(_joined, text)
    return _MINUS.sub(r"\g<lead>-", _MARKUP.sub(" ", unicodedata.normalize("NFKC", text)))


def _joined(groups: re.Match[str]) -> str:
    """Makes `2 500 000` one number. `80 443 993` may be three, so it stays as it is."""
    is_one_number = " 0" in groups[0] or " " not in groups[0]
    return "".join(groups[0].split()) if is_one_number else groups[0]


def without_locations(text: str) -> str:
    """The text without URLs and file names."""
    return _LOCATION.sub(" ", text)


def tokens(text: str) -> list[str]:
    """The words, numbers and versions, in lower case and without commas."""
    return [token.casefold().replace(",", "") for token in TOKEN.findall(text)]


def stem(word: str) -> str:
    """The word without its ending, or the one word that stands for its synonyms."""
    word = word.casefold()
    root = re.sub(r"(?<=\w{3})(?:ing|ed|es|(?<!s)s|e)$", "", word)
    return _SYNONYMS.get(word) or _SYNONYMS.get(word.removesuffix("s")) or root


def content_words(text: str) -> list[str]:
    """The stems of all but the stop words. A name in camel case gives several."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", text)
    return [stem(word) for word in tokens(spaced) if word.isalpha() and word not in STOP_WORDS]


def topics(text: str) -> set[str]:
    """The content words, with `version` for a version number and `price` for a sum of money."""
    implied = {"version": r"\d\.\d+\.\d|\bv\d", "price": r"[$€£¥] ?\d"}
    found = {topic for topic, sign in implied.items() if re.search(sign, text)}
    return found | set(content_words(text))


def names(text: str) -> set[str]:
    """The stems of the capitalised words, except common words, units and months."""
    words = [word for word in TOKEN.findall(_DATE.sub(" ", text)) if word[0].isupper()]
    common = STOP_WORDS | _SYNONYMS.keys() | _UNITS.keys()
    return set(content_words(" ".join(word for word in words if word.casefold() not in common)))


def numbers(text: str, *, versions: bool = False) -> set[str]:
    """The text's numbers, versions and ISO dates. 3.10 is 3.1, unless `versions` is set."""
    dates = {_iso(match) for match in _DATE.finditer(text)}
    text, version = _DATE.sub(" ", text).lower(), _SHORT_VERSION if versions else _VERSION
    mark = decimal_mark(text) or "."
    found = [each for each in version.findall(text) if versions or not read_figure(each, mark)]
    rest = version.sub(lambda match: " " if match[0] in found else match[0], text)
    return dates | set(found) | {number for number, _ in _figures(rest, mark)}


def with_periods(values: Iterable[str]) -> set[str]:
    """The values, with the month and the year of each date added."""
    held = set(values)
    return held | {date[:end] for date in held if shape(date) == "date" for end in (4, 7)}


def shape(value: str) -> Shape:
    """The kind of a value. Only values of one kind can be rival answers."""
    if value[0].isalpha():
        return "name"
    if re.fullmatch(r"\d{4}(?:-\d\d)+", value):
        return "date"
    if re.fullmatch(r"(?:1[6-9]|20)\d\d", value):
        return "year"
    return "dotted" if value.count(".") > 1 else "whole"


def figures_differ(statement: str, passage: str) -> bool:
    """Whether the two texts give the same numbers in another unit, order or half of the day."""
    return _units_differ(statement, passage) or _compounds_differ(statement, passage)


def _compounds_differ(statement: str, passage: str) -> bool:
    theirs = _compounds(passage)
    for parts, half in _compounds(statement):
        alike = [other for other in theirs if sorted(other[0]) == sorted(parts)]
        if alike and not any(p == parts and {h, half} != {"a", "p"} for p, h in alike):
            return True
    return False


def _compounds(text: str) -> list[tuple[list[int], str]]:
    """The parts of each fraction, ratio, time or numeric date, with the `a` or `p` of am and pm."""
    return [
        ([int(part) for part in re.findall(r"\d+", digits.removesuffix(":00"))], half)
        for digits, half in _COMPOUND.findall(_DATE.sub(" ", text).lower())
    ]


def _units_differ(statement: str, passage: str) -> bool:
    theirs = _units(passage)
    return any(
        own and theirs.get(number) and not (own <= theirs[number] or theirs[number] <= own)
        for number, own in _units(statement).items()
    )


def _units(text: str) -> dict[str, set[str]]:
    """By number, the units that are written beside it."""
    found: dict[str, set[str]] = {}
    for number, match in _figures(text.lower(), decimal_mark(text) or "."):
        after = _WORD_AFTER.match(match.string, match.end())
        signs = [*re.findall("[$€£¥%]", match[0]), after[1] if after else ""]
        beside = {_UNITS.get(each) or _UNITS.get(each.removesuffix("s")) for each in signs}
        found.setdefault(number, set()).update(filter(None, beside))
    return found


def _figures(text: str, mark: DecimalMark) -> Iterator[tuple[str, re.Match[str]]]:
    """Each figure in plain digits, also where it ends a word, as in `v4`, or a path."""
    for figure, match in find_figures(re.sub(r"(?<=[a-df-z_])(?=\d)|/", " ", text), mark):
        yield trimmed(figure.value, max(figure.places, 0)), match


def _iso(match: re.Match[str]) -> str:
    if match["iso"]:
        return match["iso"]
    month = f"{match['year']}-{MONTHS.get(match['month'].lower(), 0):02}"
    day = match["day"] or match["late_day"]
    return f"{month}-{int(day):02}" if day else month
