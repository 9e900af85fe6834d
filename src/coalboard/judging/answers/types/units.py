"""Units of measurement, looked up in Pint, which is loaded only once an answer has a unit."""

import re
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

from coalboard.judging.answers.question import Question

_MEASURE = re.compile(
    r"(.*?\d(?: (?:thousand|[mb]illion|trillion)\b)?) ?((?:[^\W\d_]|°)(?:[^\W\d_]|[°/·*. -]"
    r"|(?:\^|\*\*)-?\d\b|(?<=[a-z])[23]\b){0,40})"
)
_SPELLINGS = (
    (r"(?i)^(?:degrees? |grad |grados |° ?)?c(?:elsius)?$", "degC"),
    (r"(?i)^(?:degrees? |grad |grados |° ?)?f(?:ahrenheit)?$", "degF"),
    (r"(?<=m)([23])\b", r"^\1"),
    (r"\b(kil|cent|mil)[óíoi]metros?\b|\bmetros?\b", lambda match: f"{(match[1] or '')[:1]}m"),
    (r"(?i)gram[mo]s?\b", "gram"),
    (r"\blitros?\b", "liter"),
)
# Pint would read these as a typographic point, a micro-nit, a year and the like.
_NO_UNITS = frozenset({"point", "points", "unit", "units", "a", "mil", "as", "at", "am", "pm"})


def split_unit(text: str) -> tuple[str, str]:
    """The figure's text and the words that follow it. Both are empty for any other text."""
    match = _MEASURE.fullmatch(text)
    return (match[1], match[2].strip()) if match else ("", "")


@lru_cache(maxsize=4096)
def _unit_of(text: str) -> Any:
    """Pint's unit for the text. A text that Pint does not know comes back as a plain stem."""
    spelled = text
    for pattern, plain in _SPELLINGS:
        spelled = re.sub(pattern, plain, spelled)
    for name in () if text in _NO_UNITS else (spelled, spelled.lower() if text[3:] else spelled):
        try:
            return _registry().parse_units(name)
        except Exception:  # Pint lets its tokenizer's errors through.
            continue
    return text.lower().removesuffix("s")


def is_known(unit: str) -> bool:
    """Whether Pint knows the unit, as it knows `km` and not `apples`."""
    return not isinstance(_unit_of(unit), str)


def is_same_unit(first: str, second: str) -> bool:
    return is_known(first) == is_known(second) and bool(_unit_of(first) == _unit_of(second))


def is_named(unit: str, question: Question) -> bool:
    """Whether the task has the unit's words, or another spelling of the unit."""
    if all(question.uses(word) or word in ("per", "a") for word in re.split("[ /]", unit)):
        return True
    return is_known(unit) and any(is_same_unit(word, unit) for word in question.words)


def convert(value: Fraction, unit: str, into: str) -> Fraction | None:
    """The value in the other unit, or None if the units measure different things."""
    if not (is_known(unit) and is_known(into)):
        return value if is_same_unit(unit, into) else None
    try:
        return Fraction(_registry().Quantity(value, _unit_of(unit)).to(_unit_of(into)).magnitude)
    except (TypeError, ValueError, ArithmeticError, AssertionError):  # Pint asserts on `dB/h`.
        return None


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry(non_int_type=Fraction)
