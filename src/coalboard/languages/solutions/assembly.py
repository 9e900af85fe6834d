"""Picks the statements that a function needs out of a reply, and leaves its tests and demos."""

import re
from collections.abc import Sequence
from itertools import takewhile

from coalboard.languages.solutions.parts import Statement, defined_by, used_by

_COMMENT_OR_BLANK = re.compile(r"\s*$|#|//|/\*| +\*")
_ALWAYS_KEPT = re.compile(r"""from __future__|from \S+ import \*|['"]use strict""")


def assemble(
    own: Sequence[Statement], wanted: frozenset[str], fallback: Sequence[Statement]
) -> list[Statement]:
    """The statements that the wanted names need, taking from `fallback` what `own` lacks."""
    own = [each for each in own if each.kind != "demo" and not _is_placeholder(each, wanted)]
    supplied, borrowed = defined_by(own), []
    for each in fallback:
        usable = each.kind not in ("demo", "other", "export", "broken")
        starred = each.kind == "import" and _ALWAYS_KEPT.match(each.text)
        if usable and not _is_placeholder(each, wanted) and (starred or each.defines - supplied):
            borrowed.append(each)
            supplied |= each.defines
    pool = sorted([*borrowed, *own], key=lambda each: "from __future__" not in each.text)
    callers = wanted | defined_by(each for each in pool if each.uses & wanted)
    needed = wanted
    while True:
        kept = [each for each in pool if _is_needed(each, needed, callers)]
        if used_by(kept) <= needed:
            return kept
        needed |= used_by(kept)


def _is_placeholder(statement: Statement, wanted: frozenset[str]) -> bool:
    """Whether it is a stub, or an import of the very function that is wanted."""
    if statement.kind == "import":
        return bool(statement.defines & wanted)
    return statement.is_stub and statement.kind == "function"


def _is_needed(statement: Statement, needed: frozenset[str], callers: frozenset[str]) -> bool:
    if statement.defines & needed or _ALWAYS_KEPT.match(statement.text):
        return True
    if statement.kind == "export":
        return bool(statement.uses & needed)
    if statement.kind != "other":
        return False
    # A loop that fills a table is needed. One that calls the function is a demo.
    is_demo = any(re.search(rf"\b{re.escape(name)}\(", statement.text) for name in callers)
    return not is_demo and bool(statement.uses & needed or "recursionlimit" in statement.text)


def joined(statements: Sequence[Statement], original: str) -> str:
    """The statements as one source, each with the comments that stood above it in `original`."""
    source = ""
    for statement in statements:
        before, found, _ = f"\n{original}".partition(f"\n{statement.text}")
        above = list(takewhile(_COMMENT_OR_BLANK.match, before.split("\n")[:0:-1]))[::-1]
        # Half a block comment would not parse.
        whole = sum(line.count("/*") - line.count("*/") for line in above) == 0
        lead = above if found and before and whole else [""]
        source += "\n".join([*lead, statement.text]) + "\n"
    return source.lstrip("\n")
