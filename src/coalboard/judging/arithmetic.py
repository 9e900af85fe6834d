"""Equations written in prose, recomputed."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby, pairwise

from coalboard.domain.rulings import Check
from coalboard.judging.expressions import (
    ARITHMETIC,
    MAX_TOKENS,
    OPERATORS,
    RELATIONS,
    Token,
    evaluate,
    tokenize,
)
from coalboard.judging.figures import Figure, rounded, trimmed

MAX_LINE = 5000
HAS_RELATION = re.compile(r"[=≈≅]|\\approx")
_ROUGHLY = Fraction(5, 100)
_UNIT_WORDS = 3
_NEARBY = 120
_CONVERSIONS = (
    *(7, 8, 12, 16, 24, 30, 52, 60, 365, 1440, 3600, 86_400),
    *(10**power for power in (1, 2, 3, 6, 9, 12)),
    *(1024**power for power in (1, 2, 3, 4)),
)
_NOT_ASSERTED = re.compile(
    r"\b(?:mod|modulo|xor|binary|octal|hex\w*|base[- ]?\d+|overflows?|wraps?|remainder|wrong\w*"
    r"|incorrect\w*|false\w*|mistake\w*|not|never|claim\w*|bug\w*)\b|n't\b|\\[pb]mod",
    re.IGNORECASE,
)
_ACTS_ON_A_NUMBER = re.compile(
    r"\\.*|[b-z]|of|times|plus|minus|by|than|twice|half|double|log\w*|ln|exp|sin|cos|tan|squared"
    r"|cubed|factorial|pi|floor|ceil|round|abs|choose|over|version",
    re.IGNORECASE,
)
_NOT_ARITHMETIC = re.compile(
    r"(?<![\d.,])0\d"  # a leading zero: a date, a code, another base
    r"|\b\d{1,4}([-/])\d{1,2}\1\d{4}\b|\b\d{4}([-/])\d{1,2}\2\d{1,2}\b"
    r"|^\d+[-\u2013]\d+ ?="  # a range with its label
    r"|=="  # code, with its own rules
    r"|[-+] ?[\d.]+ ?%"  # a calculator's "100 + 10%"
    r"|/ ?[\d.]+\("  # 6/2(1+2) has two readings
)


@dataclass(frozen=True)
class Equation:
    """Two sides of an equals sign, recomputed. The chain `a = b = c` gives two equations."""

    start: int
    end: int
    text: str
    stated: str
    """The result as written."""
    computed: str
    """What the other side comes to, in plain digits."""
    holds: bool
    """Whether the sides are equal, allowing for rounding at the stated precision."""
    certain: bool
    """False where the text has another reading: algebra, units, a date, another base."""

    @property
    def is_wrong(self) -> bool:
        return self.certain and not self.holds

    def check(self, seat: str) -> Check:
        """The evidence that a seat's equation holds, or that it does not."""
        if self.holds:
            return Check("arithmetic", "passed", f"Recomputed {self.text}.", seat)
        return Check("arithmetic", "failed", f"{self.text} is wrong: it is {self.computed}.", seat)


@dataclass(frozen=True)
class _Side:
    tokens: Sequence[Token]
    value: Fraction
    plain: bool
    """Whether nothing had to be dropped in order to read it."""

    @property
    def numbers(self) -> list[Figure]:
        return [token.figure for token in self.tokens if token.kind == "number"]

    @property
    def is_figure(self) -> bool:
        kinds = [token.kind for token in self.tokens if token.kind not in ("open", "close")]
        return kinds in (["number"], ["minus", "number"])


def find_equations(text: str) -> list[Equation]:
    """Every equation between numbers, in order. Lines over MAX_LINE characters are passed over."""
    equations: list[Equation] = []
    offset = 0
    for line in text.split("\n"):
        if len(line) <= MAX_LINE and HAS_RELATION.search(line):
            equations += _in_line(line, offset)
        offset += len(line) + 1
    return equations


def _in_line(line: str, offset: int) -> Iterator[Equation]:
    tokens = tokenize(line)
    relations = [index for index, token in enumerate(tokens) if token.kind in RELATIONS]
    for before, at, after in zip(
        [-1, *relations], relations, [*relations[1:], len(tokens)], strict=False
    ):
        left = _side(tokens[before + 1 : at], leftwards=True)
        right = _side(tokens[at + 1 : after], leftwards=False)
        if left and right and not (left.is_figure and right.is_figure):
            yield _equation(line, offset, tokens, left, tokens[at], right)


def _side(tokens: Sequence[Token], *, leftwards: bool) -> _Side | None:
    """The longest expression that touches the relation."""
    kept = _without_units(tokens)
    run: list[Token] = []
    for token in reversed(kept) if leftwards else kept:
        if token.kind not in ARITHMETIC or len(run) == MAX_TOKENS:
            break
        run.append(token)
    for length in range(len(run), max(0, len(run) - 6), -1):
        part = run[:length][::-1] if leftwards else run[:length]
        value = evaluate(part) if not _is_aside(part, leftwards) else None
        if value is not None:
            spanned = sum(part[0].start <= token.start < part[-1].end for token in tokens)
            touches = not leftwards or part[-1] == tokens[-1]
            return _Side(part, value, plain=touches and spanned == len(part))
    return None


def _is_aside(part: Sequence[Token], leftwards: bool) -> bool:
    """Whether the tokens take in a remark, as in `= 12 (3 + 9)`, which is no product."""
    return not leftwards and any(
        first.kind == "number" and second.kind == "open" and first.end < second.start
        for first, second in pairwise(part)
    )


def _without_units(tokens: Sequence[Token]) -> list[Token]:
    """Drops the few words between a number and what follows it: `3 boxes * 4 pens`."""
    groups = [list(group) for _, group in groupby(tokens, lambda token: token.kind == "word")]
    kept: list[Token] = []
    for group, following in zip(groups, [*groups[1:], []], strict=False):
        is_unit = (
            group[0].kind == "word"
            and len(group) <= _UNIT_WORDS
            and bool(kept)
            and kept[-1].kind == "number"
            and (not following or following[0].kind in OPERATORS)
        )
        if not is_unit:
            kept += group
    return kept


def _equation(
    line: str, offset: int, tokens: Sequence[Token], left: _Side, relation: Token, right: _Side
) -> Equation:
    work, result = (right, left) if left.is_figure else (left, right)
    start, end = left.tokens[0].start, right.tokens[-1].end
    opens, closes = (bisect_left(tokens, at, key=lambda token: token.start) for at in (start, end))
    before, after = tokens[max(opens - 1, 0) : opens], tokens[closes : closes + 2]
    holds = _holds(work, result, relation, line[end:])
    is_denied = _NOT_ASSERTED.search(line, max(start - _NEARBY, 0), end + _NEARBY)
    ambiguous = (
        not (left.plain and right.plain)
        or _NOT_ARITHMETIC.search(line[start:end])
        or _continues_left(before, left)
        or _continues_right(after, end)
        or (not holds and (is_denied or _has_excuse(work, result, after)))
    )
    last = result.numbers[-1]
    percent = result.is_figure and last.percent
    computed = trimmed(work.value * (100 if percent else 1), max(last.places, 2) + 2)
    return Equation(
        offset + start,
        offset + end,
        line[start:end],
        stated=line[result.tokens[0].start : result.tokens[-1].end],
        computed=computed + "%" * percent,
        holds=holds,
        certain=not ambiguous,
    )


def _holds(work: _Side, result: _Side, relation: Token, rest: str) -> bool:
    gap = abs(work.value - result.value)
    if gap == 0 or (relation.kind == "about" and gap <= abs(work.value) * _ROUGHLY):
        return True
    if not result.is_figure:
        return gap <= abs(result.value) * _slack(result.numbers, places=2)
    figure = result.numbers[0]
    stated = Figure(-figure.value if result.value < 0 else figure.value, figure.places)
    if rest.startswith(("...", "…")):
        return gap < Fraction(10) ** -figure.places
    # Both `1/4 = 25%` and `1/4 * 100 = 25%` are usual.
    readings = (work.value * 100, work.value) if figure.percent else (work.value,)
    return gap <= figure.noise or any(map(stated.is_rounding_of, readings))


def _slack(numbers: Sequence[Figure], places: int) -> Fraction:
    """The relative error that operands with so many places carry, if they were rounded."""
    errors = (
        Fraction(10) ** -number.places / 2 / number.value
        for number in numbers
        if number.places >= places and number.value
    )
    return sum(errors, Fraction(0))


def _continues_left(before: Sequence[Token], left: _Side) -> bool:
    """Whether what stands before the equation may be a part of it."""
    first = left.tokens[0]
    if first.kind == "plus" or (first.kind == "minus" and first.end < left.tokens[1].start):
        return True
    if not before:
        return False
    last = before[-1]
    if last.kind == "word":
        touches = last.end == first.start or first.kind == "minus" or left.is_figure
        return touches or bool(_ACTS_ON_A_NUMBER.fullmatch(last.text))
    if last.text in ",.":
        return last.end == first.start
    if last.kind in ("stop", "other"):
        return last.text not in ":;|\"'“—?!#"
    return last.kind in ARITHMETIC - {"open"}


def _continues_right(after: Sequence[Token], end: int) -> bool:
    """Whether what stands after the equation may be a part of it."""
    if not after:
        return False
    first = after[0]
    if first.kind == "word":
        return first.start == end or bool(_ACTS_ON_A_NUMBER.fullmatch(first.text))
    if first.text in (",", "!", ":"):
        return first.text == "!" or (after[-1].kind == "number" and after[-1].start == first.end)
    return first.kind in ARITHMETIC - {"open", "close"} or first.text in "%°"


def _has_excuse(work: _Side, result: _Side, after: Sequence[Token]) -> bool:
    """Whether a usual looseness of writing explains why the sides differ."""
    figure, gap = result.numbers[0], abs(work.value - result.value)
    if not result.is_figure:  # A running total: 2 + 3 = 5 * 2 = 10.
        return figure.is_rounding_of(work.value)
    exact_bases = any(token.kind in ("power", "raised") for token in work.tokens)
    zeros = len(digits := str(figure)) - len(digits.rstrip("0"))
    return (
        gap * (100 if figure.percent else 1) < Fraction(10) ** -figure.places  # cut, not rounded
        or (not exact_bases and gap <= abs(work.value) * _slack(work.numbers, places=3))
        or (zeros >= 3 and "." not in digits and rounded(work.value, -zeros) == result.value)
        or (bool(after) and after[0].kind == "word" and _is_conversion(work.value, figure))
        or _holds_in_bits(work, result)
    )


def _is_conversion(value: Fraction, figure: Figure) -> bool:
    return any(
        figure.is_rounding_of(converted) and abs(figure.value - converted) <= converted * _ROUGHLY
        for factor in _CONVERSIONS
        for converted in (value * factor, value / factor)
    )


def _holds_in_bits(work: _Side, result: _Side) -> bool:
    """Whether the numbers may be binary, or the equation holds with `^` as exclusive or."""
    numbers = [str(number) for number in (*work.numbers, *result.numbers)]
    if all(set(number) <= {"0", "1"} for number in numbers):
        return True
    is_caret = [token.text for token in work.tokens[1:-1]] == ["^"] and len(numbers) == 3
    return is_caret and int(work.numbers[0].value) ^ int(work.numbers[1].value) == result.value
