"""Plain data: the values that leave a program's process, compared and written as source."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

_MAX_DEPTH = 80
_UNORDERED = frozenset({"set", "dict", "map"})
_EXACT_NUMBERS = frozenset({"Decimal", "Fraction"})
_WORDS = {
    "python": {"None": "None", "True": "True", "False": "False"},
    "javascript": {"None": "null", "True": "true", "False": "false"},
}
_FORMS = {
    "python": {"list": "[%s]", "tuple": "(%s)", "set": "{%s}", "dict": "{%s}"},
    "javascript": {"list": "[%s]", "tuple": "[%s]", "set": "new Set([%s])", "dict": "{%s}"},
}
ATOMS = frozenset({"bytes", "bigint", "undefined", *_EXACT_NUMBERS})
"""The kinds of box that stand for one value, and whose items are not parts of it."""
_WRITABLE = frozenset({"list", "tuple", "set", "dict", "pair", "keyword", *ATOMS})


@dataclass(frozen=True)
class Box:
    """Any value but a scalar, such as a `list`, a `dict` of `pair`s or a `Decimal` of digits.

    A call is a box too: its kind is the function's name, and its items are the arguments.
    """

    kind: str
    items: tuple["Value", ...] = ()


Value: TypeAlias = bool | int | float | str | Box | None

UNDEFINED = Box("undefined")


def box(kind: str, items: Iterable[Value]) -> Box:
    """A box of the items, sorted if their order has no meaning."""
    return Box(kind, tuple(sorted(items, key=repr) if kind in _UNORDERED else items))


def kind_of(value: Value) -> str:
    return value.kind if isinstance(value, Box) else type(value).__name__


def from_wire(data: object, depth: int = 0) -> Value:
    """Reads what a harness wrote, where a box is a list that starts with its kind."""
    match data:
        case None | bool() | int() | float() | str():
            return data
        case ["float", str(name)]:
            return float(name)
        case [str(kind), *items] if depth < _MAX_DEPTH:
            return box(kind, (from_wire(item, depth + 1) for item in items))
    raise ValueError("not plain data")


def from_python(data: object) -> Value:
    """The value of a Python literal."""
    match data:
        case dict():
            return box("dict", (box("pair", map(from_python, pair)) for pair in data.items()))
        case list() | tuple() | set():
            return box(type(data).__name__, map(from_python, data))
        case bytes():
            return Box("bytes", (data.decode("latin-1"),))
        case None | bool() | int() | float() | str():
            return data
    raise ValueError("not plain data")


def same(left: Value, right: Value, language: str) -> bool:
    """Whether two values are equal in the language, ignoring the last bits of a float."""
    if language == "javascript" and isinstance(left, bool) != isinstance(right, bool):
        return False
    a, b = _number(left), _number(right)
    if a is not None and b is not None:
        return _same_number(a, b)
    if isinstance(left, Box) and isinstance(right, Box):
        return (
            left.kind == right.kind
            and len(left.items) == len(right.items)
            and all(same(x, y, language) for x, y in zip(left.items, right.items, strict=True))
        )
    return left == right


def _number(value: Value) -> float | Fraction | None:
    match value:
        case int() | float():
            return value
        case Box(kind, (str(digits),)) if kind in _EXACT_NUMBERS and "e" not in digits.lower():
            try:
                return Fraction(digits)
            except (ValueError, ZeroDivisionError):
                return None
    return None


def _same_number(a: float | Fraction, b: float | Fraction) -> bool:
    if a == b or (a != a and b != b):
        return True
    if not (isinstance(a, float) or isinstance(b, float)):
        return False
    try:
        if a % 1 == 0 and b % 1 == 0 and (isinstance(a, int) or isinstance(b, int)):
            return False
        # The absolute limit keeps large amounts that differ by a cent apart.
        near = math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-12) and abs(float(a - b)) < 1e-4
        return near or math.isclose(a, b, rel_tol=1e-14)
    except OverflowError:
        return False


def walk(value: Value) -> Iterator[Value]:
    yield value
    if isinstance(value, Box):
        for item in value.items:
            yield from walk(item)


def is_writable(value: Value) -> bool:
    """Whether `write` gives source that makes this value again."""
    boxes = [part for part in walk(value) if isinstance(part, Box)]
    # These are written without quotes, so a program could smuggle code into them.
    bare = (item for part in boxes if part.kind in ("keyword", "bigint") for item in part.items[:1])
    return all(part.kind in _WRITABLE for part in boxes) and all(
        re.fullmatch(r"-?\w+", str(item)) for item in bare
    )


def is_opaque(value: Value) -> bool:
    """Whether some of the value, such as a function, could not be seen."""
    return any(isinstance(part, Box) and part.kind == "opaque" for part in walk(value))


def write(value: Value, language: str) -> str:
    """The value as source code."""
    if isinstance(value, Box):
        return _write_box(value, language)
    if isinstance(value, str):
        return repr(value) if language == "python" else json.dumps(value)
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')" if language == "python" else json.dumps(value)
    return _WORDS[language].get(repr(value), repr(value))


def _write_box(value: Box, language: str) -> str:
    parts = [write(item, language) for item in value.items]
    match value.kind, value.items, language:
        case "pair", _, _:
            return ": ".join(parts)
        case "undefined", _, _:
            return "undefined"
        case "bigint", (digits,), _:
            return f"{digits}n"
        case "bytes", (str(text),), "python":
            return repr(text.encode("latin-1", "replace"))
        case "bytes", _, _:
            return f"Buffer.from({''.join(parts)}, 'latin1')"
        case "tuple", (_,), "python":
            return f"({parts[0]},)"
        case "set", (), "python":
            return "set()"
    form = _FORMS[language].get(value.kind)
    return form % ", ".join(parts) if form else f"{value.kind}({', '.join(parts)})"
