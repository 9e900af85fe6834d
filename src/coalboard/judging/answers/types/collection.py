"""Several values: a list, whose order counts, or a set, whose order does not."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from coalboard.judging.answers import types
from coalboard.judging.answers.types.base import Answer, AnswerType

MAX_ITEMS = 1000
_MAX_DEPTH = 4
_CONJUNCTION = r",? (?:and|or|und|oder|y|o) (?!=)"
_SEPARATOR = re.compile(rf"'[^']*'|\"[^\"]*\"|([\[({{])|([\])}}])|({_CONJUNCTION}|, |; ?|\n)|(,)")
_LABELLED = re.compile(r"['\"]?([^\W\d_][\w ]{0,30}?)['\"]?(?: ?= ?|: )(.+)")


@dataclass(frozen=True)
class Items:
    """The value of a list or a set."""

    items: tuple[tuple[str, Answer], ...]
    """Each with its label, if the labels tell the items apart."""
    ordered: bool


class List(AnswerType[Items]):
    name = "list"
    rank = 60

    def parse(self, text: str) -> Items | None:
        is_enclosed = text[:1] + text[-1:] in (("[]", "{}", "()") if "," in text else ("[]", "{}"))
        parts = _split(text[1:-1], ",") if is_enclosed else None
        is_enclosed, parts = parts is not None, _split(text) if parts is None else parts
        if parts is None or len(parts) > MAX_ITEMS or (len(parts) < 2 and not is_enclosed):
            return None
        labelled = [match for part in parts if (match := _LABELLED.fullmatch(part))]
        if labelled and len(labelled) < len(parts):
            return None
        # `x1 = 2, x2 = 3` names one unknown, and `x = 2, y = 3` names two.
        stems = {match[1].rstrip("0123456789₁₂₃_ ") for match in labelled}
        is_record = len(stems) > 1 or len(labelled) == 1
        labels = [match[1].lower() for match in labelled] if is_record else [""] * len(parts)
        question = replace(self.question, kind="", decimal_comma=False)
        read = (types.parse(p.strip("'\""), question) for p in [m[2] for m in labelled] or parts)
        items = [item for item in read if item]
        if len(items) < len(parts) or not (is_enclosed or labelled or _are_alike(items)):
            return None
        is_set = text[0] == "{" or labelled or (not is_enclosed and re.search(_CONJUNCTION, text))
        is_ordered = self.question.kind == "list" or not (is_set or self.question.kind == "set")
        return Items(tuple(zip(labels, items, strict=True)), is_ordered and not is_record)

    def same(self, a: Items, b: Items) -> bool:
        left = list(b.items)
        for label, item in a.items:
            reach = enumerate(left[:1] if a.ordered and b.ordered else left)
            twins = (at for at, (name, other) in reach if name == label and types.same(item, other))
            if (twin := next(twins, None)) is None:
                return False
            del left[twin]
        return not left

    def show(self, answers: Sequence[Answer]) -> str:
        return super().show(answers).replace("\n", ", ")


class Set(List):
    name = "set"
    rank = 59

    def parse(self, text: str) -> Items | None:
        found = super().parse(text)
        return found if found and not found.ordered else None


def _are_alike(items: Sequence[Answer]) -> bool:
    """Whether items without brackets are a list rather than the clauses of a sentence."""
    is_wordy = any(each.kind == "choice" and each.text.count(" ") > 1 for each in items)
    return len({item.kind for item in items}) == 1 and not is_wordy


def _split(text: str, also: str = "") -> list[str] | None:
    """The items outside any inner brackets. None if the brackets do not pair up."""
    if re.fullmatch(r"\s*-?[\d.]+(?:\s+-?[\d.]+)+\s*", text):
        return [item.removesuffix(".") for item in text.split()]  # As NumPy prints them.
    parts, start, depth = [], 0, 0
    for mark in _SEPARATOR.finditer(text):
        depth += bool(mark[1]) - bool(mark[2])
        if not 0 <= depth <= _MAX_DEPTH:
            return None
        if not depth and (mark[3] or (also and mark[4] and ", " not in text)):
            parts.append(text[start : mark.start()])
            start = mark.end()
    return None if depth else [part.strip() for part in (*parts, text[start:]) if part.strip()]


TYPES = (List, Set)
