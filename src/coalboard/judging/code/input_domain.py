"""Tells the inputs that a task plainly covers from those on which it is silent.

Correct programs may differ on an empty list or a negative count that the task never mentions.
An input is ordinary if each of its traits shows in a trusted call. An empty input is ordinary
too if the task mentions one, since programs that all crash on it would otherwise be verified.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from coalboard.languages.values import Box, Value, kind_of, walk

_NAMES_EMPTY = re.compile(r"(?<!non-)(?<!not )(?<!never )\bempty", re.IGNORECASE)
_FREE_TEXT = re.compile(r"[A-Za-z ,.!?']*")


class InputDomain:
    def __init__(self, trusted: Iterable[Box], task: str, *, validates: bool) -> None:
        """`validates` marks a function that answers yes or no, for which any string is valid."""
        self._trusted = set(trusted)
        self._seen = {trait for call in self._trusted for trait in _call_traits(call)}
        self._named = {"empty", "single"} if _NAMES_EMPTY.search(task) else set()
        self._validates = validates
        self._few = len(self._trusted) < 3
        self._largest = max(map(_magnitude, self._trusted), default=0)

    def is_large(self, call: Box) -> bool:
        """True if the call is larger than every trusted one, so a slow result proves nothing."""
        return _magnitude(call) > self._largest

    def covers(self, call: Box) -> bool:
        """True if the call is ordinary."""
        if call in self._trusted:
            return True
        unseen = {trait for _, trait in set(_call_traits(call)) - self._seen} - self._named
        excused = ("shape ",) * self._validates + ("order ", "uneven") * self._few
        return all(trait.startswith(excused) for trait in unseen)


def _magnitude(call: Box) -> float:
    extents = (len(part) if isinstance(part, str) else _extent(part) for part in walk(call))
    return sum(min(abs(extent or 0), 1e18) for extent in extents)


def _call_traits(call: Box) -> Iterator[tuple[str, str]]:
    """Each trait, with the place where it shows."""
    for at, argument in enumerate(call.items):
        yield from ((f"{call.kind} {at}", trait) for trait in _traits(argument))
    for (i, left), (j, right) in combinations(enumerate(call.items), 2):
        place = f"{call.kind} {i} {j}"
        if isinstance(left, Box) and isinstance(right, Box):
            if len(left.items) != len(right.items):
                yield place, "uneven"
        elif (a := _extent(left)) is not None and (b := _extent(right)) is not None and a != b:
            yield place, f"order {a < b}"


def _extent(value: Value) -> float | None:
    """A number itself, or the length of a collection."""
    if isinstance(value, Box):
        return len(value.items)
    return value if isinstance(value, int | float) else None


def _traits(value: Value) -> Iterator[str]:
    yield kind_of(value)
    if isinstance(value, int | float) and not isinstance(value, bool):
        yield from ["negative"] * (value < 0) + ["zero"] * (value == 0)
    elif isinstance(value, str):
        yield from _text_traits(value)
    elif isinstance(value, Box):
        yield from _collection_traits(value.items) if value.kind == "list" else ()
        yield from ["empty"] * (not value.items)
        yield from (trait for item in value.items for trait in _traits(item))


def _text_traits(text: str) -> Iterator[str]:
    if not text:
        yield "empty"
    elif not text.isascii():
        yield "beyond ASCII"
    elif _FREE_TEXT.fullmatch(text) and not (text.isupper() and text[1:]):
        yield "words"
        yield from ["character a"] * any(map(str.isalpha, text))
        yield from ["upper"] * (text != text.lower())
        yield from ["punctuation"] * bool(re.search(r"[^A-Za-z ]", text))
        yield from ["spaces"] * (" " in text) + ["loose spaces"] * ("" in text.split(" "))
    else:
        # A date, a numeral or a formula is likely to be malformed once it has been changed.
        yield f"shape {text}"
        yield from (
            f"character {each}" for each in re.sub(r"\d", "0", re.sub("[A-Za-z]", "a", text))
        )


def _collection_traits(items: Sequence[Value]) -> Iterator[str]:
    yield from ["single"] * (len(items) == 1)
    # Rows of two are mostly intervals or edges, whose length and order mean something.
    for row in (item.items for item in items if isinstance(item, Box)):
        numbers = [item for item in row if isinstance(item, int | float)]
        yield f"row of {min(len(row), 3)}"
        yield from ["falling row"] * (numbers != sorted(numbers))
