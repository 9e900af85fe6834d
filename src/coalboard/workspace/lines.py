"""Which lines two versions of a text share."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

# difflib is cubic at worst, so it gets only stretches whose lengths multiply to less than this.
_SMALL_STRETCH = 40_000
_DEEPEST = 8


class Edit(NamedTuple):
    """The lines `new` replace the lines `old`. Either may be empty. Indexes start at zero."""

    old: range
    new: range


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike `str.splitlines`, a form feed does not end a line."""
    *whole, last = text.split("\n")
    return [line + "\n" for line in whole] + ([last] if last else [])


def edits_between(old: Sequence[str], new: Sequence[str]) -> list[Edit]:
    """The replacements that turn the old lines into the new ones, in order."""
    edits = []
    i = j = 0
    for next_i, next_j in (*shared_lines(old, new), (len(old), len(new))):
        if (i, j) != (next_i, next_j):
            edits.append(Edit(range(i, next_i), range(j, next_j)))
        i, j = next_i + 1, next_j + 1
    return edits


def changed_lines(before: str, after: str) -> list[int]:
    """The numbers of new and altered lines, and of the lines on each side of a removal."""
    new = split_lines(after)
    numbers: set[int] = set()
    for edit in edits_between(split_lines(before), new):
        around = range(max(edit.new.start - 1, 0), min(edit.new.start + 1, len(new)))
        numbers.update(index + 1 for index in edit.new or around)
    return sorted(numbers)


def shared_lines(
    old: Sequence[str], new: Sequence[str], depth: int = 0
) -> Iterator[tuple[int, int]]:
    """The old and the new index of each line that stays, in order."""
    shorter = min(len(old), len(new))
    head = next((n for n in range(shorter) if old[n] != new[n]), shorter)
    tail = next((n for n in range(shorter - head) if old[~n] != new[~n]), shorter - head)
    yield from ((n, n) for n in range(head))
    middle = _shared_in_middle(old[head : len(old) - tail], new[head : len(new) - tail], depth)
    yield from ((head + i, head + j) for i, j in middle)
    yield from ((len(old) - n, len(new) - n) for n in range(tail, 0, -1))


def _shared_in_middle(
    old: Sequence[str], new: Sequence[str], depth: int
) -> Iterator[tuple[int, int]]:
    if not old or not new:
        return
    if len(old) * len(new) <= _SMALL_STRETCH:
        for i, j, size in SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks():
            yield from ((i + n, j + n) for n in range(size))
    elif depth < _DEEPEST and (anchors := _anchors(old, new)):
        i = j = 0
        for next_i, next_j in (*anchors, (len(old), len(new))):
            between = shared_lines(old[i:next_i], new[j:next_j], depth + 1)
            yield from ((i + m, j + n) for m, n in between)
            if next_i < len(old):
                yield next_i, next_j
            i, j = next_i + 1, next_j + 1


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The longest in-order run of lines that occur once on each side (a patience diff)."""
    in_old, in_new = Counter(old), Counter(new)
    where = {line: j for j, line in enumerate(new) if in_new[line] == in_old[line] == 1}
    tops: list[int] = []
    earlier: dict[int, tuple[int, int | None]] = {}
    for i, line in enumerate(old):
        if (j := where.get(line)) is not None:
            pile = bisect_left(tops, j)
            earlier[j] = i, tops[pile - 1] if pile else None
            tops[pile : pile + 1] = [j]
    chain = []
    last = tops[-1] if tops else None
    while last is not None:
        chain.append((earlier[last][0], last))
        last = earlier[last][1]
    return chain[::-1]
