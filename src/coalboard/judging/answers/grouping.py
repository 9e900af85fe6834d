"""Groups answers that agree, and tells whether two answers in words make the same choice."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations
from typing import TypeVar

from coalboard.judging.answers.citations import words
from coalboard.judging.answers.types.yes_no import read_yes_or_no

T = TypeVar("T")

_STEM = 5  # Enough for Postgres to meet PostgreSQL.
_OR = r",? (?:or|vs\.?|versus|oder|o|ou) "
_SEPARATOR = re.compile(rf"{_OR}|, (?=(?:[\w.+#-]+, )*[\w.+#-]+{_OR})", re.IGNORECASE)
_REASON = re.compile(r"(?i)[.;:] | [(\u2013\u2014-]|\b(?:because|since|unless|weil|denn|porque)\b")
_REJECTED = re.compile(
    r"(?i)(?:\b(?:not|never|over|than|instead of|avoid|nicht|statt|kein\w*|no|en vez de)|n't)"
    r" [^,;.:]*"
)


def group_agreeing(items: Iterable[T], agree: Callable[[T, T], bool]) -> list[list[T]]:
    """Puts each item, in the order given, into the first group with all of which it agrees."""
    groups: list[list[T]] = []
    for item in items:
        for group in groups:
            if all(agree(item, member) for member in group):
                group.append(item)
                break
        else:
            groups.append([item])
    return groups


def group_by_choice(items: Sequence[T], said: Callable[[T], str], question: str) -> list[list[T]]:
    """Groups the items whose words make the same choice."""
    keys = {said(item): _choice_key(said(item), question) for item in items}
    return group_agreeing(items, lambda a, b: _is_same_choice(keys[said(a)], keys[said(b)]))


def _is_same_choice(first: frozenset[str], second: frozenset[str]) -> bool:
    """True if one key holds the other, and both or neither are a rejection."""
    is_nested = bool(first and second) and (first <= second or second <= first)
    return first == second or (is_nested and ("not" in first) == ("not" in second))


def _stems(text: str) -> list[str]:
    tokens = words.tokens(re.sub(r"\ba\b", "", text))  # A capital A may name an option.
    kept = (each for each in tokens if each not in words.STOP_WORDS or not each[1:])
    return [words.stem(each)[:_STEM] if each.isalpha() else each for each in kept]


def _choice_key(answer: str, question: str) -> frozenset[str]:
    """Yes or no, or the question's option that the answer takes, or else its leading words."""
    answer = words.plain(answer).strip("*_` ")
    opening = read_yes_or_no(re.split(r"[,.;:!*]| [\u2013\u2014-]", answer)[0])
    if opening is not None:
        return frozenset({f"={opening}"})
    asked = [*re.findall(r"[^?!\n]{1,400}\?", question), question[:400]][0]
    clause = _REASON.split(answer)[0]
    taken = _stems(_REJECTED.sub(" ", clause)) or _stems(_REJECTED.sub(" ", answer))
    if (option := _option_taken(taken, asked)) is not None:
        return frozenset({f"={option}"})
    if _REJECTED.match(clause) or not taken:
        return frozenset({"not", *_stems(clause)})
    # Words that only repeat the question say nothing of the choice.
    return frozenset({*taken} - {*_stems(asked)} or taken)


def _option_taken(taken: Sequence[str], asked: str) -> int | None:
    """The index of the option in "A, B or C?" that the stems name, if they name one."""
    parts = list(map(_stems, _SEPARATOR.split(asked)))
    shared = {stem for one, other in combinations(parts, 2) for stem in {*one} & {*other}}
    options = [own for part in parts if (own := [stem for stem in part if stem not in shared])]
    # The words on either side of an "or" are the surest names of the options.
    beside = {after[0]: at for at, after in enumerate(options[1:], 1)}
    beside |= {before[-1]: at for at, before in enumerate(options[:-1])}
    named = [beside[stem] for stem in taken if stem in beside]
    if beside and (telling := {*taken} - shared):
        named += [at for at, stems in enumerate(options) if telling <= {*stems}]
    return named[0] if named else None
