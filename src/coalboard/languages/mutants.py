"""Plants one small mistake in a changed line, to see whether a test notices."""

import re
from collections.abc import Collection, Iterator

_MOST_MUTANTS = 12
_SWAPS = (
    (" <= ", " < "),
    (" >= ", " > "),
    (" + ", " - "),
    (" * ", " / "),
    (" and ", " or "),
    (" && ", " || "),
    (" == ", " != "),
    (" === ", " !== "),
)
_INTEGER = re.compile(r"(?<![\w.])\d{1,9}(?![\w.])")


def line_mutants(source: str, lines: Collection[str]) -> list[str]:
    """Versions of the source with one operator or number changed in one of these lines."""
    rows = source.split("\n")
    mutants = (
        "\n".join([*rows[:index], mutant, *rows[index + 1 :]])
        for index, row in enumerate(rows)
        if row in lines and not row.lstrip().startswith(("#", "//", "*", ">>>"))
        for mutant in _mutations(row)
    )
    return list(dict.fromkeys(mutants))[:_MOST_MUTANTS]


def _mutations(row: str) -> Iterator[str]:
    for old, new in (*_SWAPS, *((new, old) for old, new in _SWAPS)):
        if old in row:
            yield row.replace(old, new, 1)
    for match in _INTEGER.finditer(row):
        yield f"{row[: match.start()]}{int(match[0]) + 1}{row[match.end() :]}"
