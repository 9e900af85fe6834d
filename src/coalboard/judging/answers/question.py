"""What a task gives, and the precision that it asks for."""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from coalboard.judging.expressions import evaluate, tokenize
from coalboard.judging.figures import (
    DIGITS,
    SCALES,
    DecimalMark,
    Figure,
    decimal_mark,
    figures_in,
    read_digits,
)
from coalboard.text import clip

MAX_READ = 50_000

_COUNTING = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {
    **{word: value for value, word in enumerate(_COUNTING.split())},
    **{word: 10 * value for value, word in enumerate(_TENS.split(), 2)},
    **{word: 10**power for word, power in SCALES.items()},
    **dict.fromkeys(("twice", "double", "half"), 2),
    **dict.fromkeys(("thrice", "triple", "third"), 3),
    "quarter": 4,
    "dozen": 12,
    "hundred": 100,
}
_PLACES = {
    **dict.fromkeys(("cent", "penny"), 2),
    **{f"{word}th": power for power, word in enumerate(("ten", "hundred", "thousand"), 1)},
    **{word: -power for power, word in enumerate(("ten", "hundred", "thousand"), 1)},
    **dict.fromkeys(("integer", "whole", "dollar", "euro", "pound", "percent"), 0),
}
_COUNT = rf"\d{{1,3}}|{_COUNTING.replace(' ', '|')}"
_PRECISION = re.compile(
    rf"\b(?:(?P<places>{_COUNT})[ -]?(?:decimals?\b|d\.?p\b|(?:digits?|places?) after)"
    rf"|(?P<digits>{_COUNT})[ -]?(?:significant|sig\.? ?fig|s\.f\.)"
    rf"|(?:nearest|to the(?: exact)?(?= cent| penny))\s(?:whole\s(?=cent))?"
    rf"(?:(?P<unit>{'|'.join(_PLACES)})\b(?![ -](?:thousand|million))|0\.(?P<zeros>0*1)\b))"
)
_ASKS = re.compile(r"\?|\b(?:answer|result|give|report|compute|calculate|find)\b")
_SOUGHT = re.compile(r"\b(?:what|how m\w+|find|compute|calculate)\b((?:[ '][a-z]+){1,4})")
_CURRENCY = re.compile(r"[$€£¥₹] ?\d|\d ?[€£]|\b(?:dollars?|euros?|cents?|usd|eur|gbp)\b")
_ASKS_PERCENT = re.compile(r"\b(?:what|which|as an?|in|the|many) (?:\w+ )?percent|\bin %|\bwhat %")
_ASKS_OTHER_THAN_MONEY = re.compile(
    r"\bhow (?:many (?!dollars|euros)|long)"
    r"|\b(?:what|find|calculate|compute)\b(?:'s| is| was| the)*(?: [\w-]+){0,3}? "
    r"(?:rate|ratio|fraction|probability|yield|factor)\b"
)
_PLAIN_POWER = re.compile(r"\b\d{1,4} ?(?:\^|\*\*) ?\d{1,3}\b")
_DATE_OR_TIME = re.compile(r"\b\d{1,4}(?:(?:[./-]\d{1,4}){2}|(?::\d\d){1,2})\b")


@dataclass(frozen=True)
class Question:
    """A task's text, with what it says of the figures and the form of its answer."""

    stated: frozenset[Fraction]
    """The figures that the task writes in digits."""
    given: frozenset[Fraction]
    """Those, its number words, and the forms that a program may give them: 5% as 1.05."""
    places: int | None
    significant: int | None
    money: bool
    percent: bool
    """Whether it asks for a sum of money, and whether for a percentage."""
    sought: frozenset[str]
    """The words that follow the last "what" or "find": what a line of output may be labelled."""
    text: str
    kind: str
    """The answer type that the user named, if any."""
    decimal_comma: bool
    """Whether its figures or its letters are those of a place that writes 3,5 for 3.5."""

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"[^\W\d_]+", self.text))

    def uses(self, word: str) -> bool:
        """Whether the task has the word, give or take its case and a short ending."""
        stem = word.lower()[: max(len(word) - 2, 3)]
        alike = (own for own in self.words if abs(len(own) - len(word)) <= 2)
        return (
            any(own.lower().startswith(stem) for own in alike) if word[2:] else word in self.words
        )


def read_question(task: str, kind: str = "") -> Question:
    task = clip(task, MAX_READ)
    text, mark = task.lower(), decimal_mark(task)
    places, significant = _precision(text)
    story = _PRECISION.sub(" ", text)
    percent = bool(_ASKS_PERCENT.search(text))
    return Question(
        stated=frozenset(abs(figure.value) for figure in figures_in(story, mark or ".")),
        given=_given(story, mark),
        places=places,
        significant=significant,
        money=bool(_CURRENCY.search(text)) and not (percent or _ASKS_OTHER_THAN_MONEY.search(text)),
        percent=percent,
        sought=frozenset(re.findall("[a-z]{4,}", "".join(_SOUGHT.findall(text)[-1:]))),
        text=task,
        kind=kind,
        decimal_comma=mark == "," if mark else bool(re.search("[äöüß¿ñáíóú]", text)),
    )


def number_words(text: str) -> set[Fraction]:
    """The values of English words such as "twelve", "dozen" and "half" (2) in the text."""
    return {Fraction(_WORDS[word]) for word in re.findall("[a-z]+", text.lower()) if word in _WORDS}


def _given(story: str, mark: DecimalMark | None) -> frozenset[Fraction]:
    given = number_words(story)
    given = given.union(*map(_forms, {*figures_in(story), *figures_in(story, mark or ",")}))
    given |= set(map(Fraction, re.findall(r"\d+", " ".join(_DATE_OR_TIME.findall(story)))))
    given |= {part.value for digits in re.findall(DIGITS, story) if (part := read_digits(digits))}
    for power in set(_PLAIN_POWER.findall(story)):
        given |= _forms(Figure(evaluate(tokenize(power)) or Fraction(0)))
    return frozenset(given)


def _forms(figure: Figure) -> set[Fraction]:
    """The numbers by which a program may hold a figure of the task."""
    value = abs(figure.value)
    if figure.percent:
        return {value, value / 100, 1 + value / 100, abs(1 - value / 100)}
    if figure.places == 2:
        return {value, value * 100}
    if value >= 100:  # A bound is often written one off.
        return {value - 1, value, value + 1}
    return {value, value + 1} if value >= 10 else {value}


def _precision(text: str) -> tuple[int | None, int | None]:
    """The decimal places, or else the significant digits, that the task asks for."""
    # Rounding that is mentioned before the question itself is a step, and not about the answer.
    sentences = re.split(r"(?<=[.?!])\s+", text.strip())
    first = next((at for at, each in enumerate(sentences) if _ASKS.search(each)), -1)
    mentions = list(_PRECISION.finditer(" ".join(sentences[first:])))
    if not mentions:
        return None, None
    asked = mentions[-1]
    if asked["unit"] or asked["zeros"]:
        return _PLACES[asked["unit"]] if asked["unit"] else len(asked["zeros"]), None
    word = asked["places"] or asked["digits"]
    count = _WORDS[word] if word in _WORDS else int(word)
    return (count, None) if asked["places"] else (None, count)
