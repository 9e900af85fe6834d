"""Makes up calls of a function from its parameters' Python annotations."""

import re

from coalboard.languages.solutions.parts import Signature
from coalboard.languages.values import Box, Value, box

_SAMPLES: dict[str, tuple[Value, ...]] = {
    "int": (3, 1, 12),
    "float": (2.5, 1.0, 0.25),
    "str": ("abc", "a", "Hello world"),
    "bool": (True, False, True),
    "bytes": tuple(Box("bytes", (text,)) for text in ("abc", "a", "hello")),
}
_GUESSES = ("int", "str", "list[int]")


def sample_calls(name: str, signature: Signature) -> list[Box]:
    """Calls that fit the annotations. A parameter that has none is tried with a few types."""
    required = [parameter for parameter in signature.parameters if not parameter.optional]
    return [
        Box(name, tuple(_sample(p.annotation or guess, at + n) for n, p in enumerate(required)))
        for guess in _GUESSES
        for at in range(3)
    ]


def _sample(annotation: str, at: int) -> Value:
    outer, _, inner = re.sub(r"typing\.|Optional\[|\| None|['\" ]", "", annotation).partition("[")
    outer, inner = outer.lower().rstrip("]"), inner.rstrip("]")
    if outer in ("list", "sequence", "iterable", "set"):
        items = (_sample(inner or "int", at + n) for n in range(3 - at % 2))
        return box("set" if outer == "set" else "list", items)
    if outer in ("tuple", "dict") and "[" not in inner:
        kinds = (inner or "str,int").replace(",...", "").split(",")
        row = tuple(_sample(kind, at + n) for n, kind in enumerate(kinds))
        return Box("tuple", row) if outer == "tuple" else Box("dict", (Box("pair", row),))
    return _SAMPLES[outer][at % 3] if outer in _SAMPLES else Box("opaque")
