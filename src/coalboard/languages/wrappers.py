"""Wraps a regular expression or an SQL query in a Python function, and its cases in tests."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from coalboard.domain.replies import Reply

QUERY_KINDS = {"regex": ("regex", "regexp", "re"), "sql": ("sql", "sqlite", "postgresql", "mysql")}
"""By kind, the tags of the fence that holds the answer."""
ENTRY_POINTS = {"regex": "matches", "sql": "rows"}

_REGEX = """import re

def matches(text):
    return re.fullmatch({query!r}, text) is not None
"""
_SQL = """import sqlite3

def rows(case):
    setup, ordered = {setups!r}[case]
    database = sqlite3.connect(":memory:")
    database.executescript(setup)
    found = database.execute({query!r})
    found = [[round(v, 6) + 0.0 if isinstance(v, (int, float)) else v for v in r] for r in found]
    return found if ordered else sorted(found, key=repr)
"""
_SQL_TOKEN = re.compile(
    r"""(?P<quoted>(?:[xX]?'[^']*')+|(?:"[^"]*")+|`[^`]*`|\[[^]]*\])|--.*|/\*(?s:.*?)\*/
    |(?P<word>[\d.]+[eE][-+]\d+|[\w.]+|->>?|[<>!=|]+|[^\s;])""",
    re.VERBOSE,
)


def query_in(reply: Reply, kind: str) -> str:
    """The regular expression or SQL query that the reply hands in, or the empty string."""
    found = [code.source.strip() for code in reply.code if code.language in QUERY_KINDS[kind]]
    queries = (each for each in found if not re.match(r"(?i)create table|insert\b", each))
    return next(queries, "")


def as_function(kind: str, query: str, cases: Mapping[str, Mapping[str, Any]]) -> str:
    """A function that matches a text, or that runs the query on the tables of a named case."""
    if kind == "regex":
        return _REGEX.format(query=query)
    setups = {name: [str(c.get("setup")), bool(c.get("ordered"))] for name, c in cases.items()}
    # The query loses its layout, case and comments, so that copies are one voice.
    tokens = (quoted or word.lower() for quoted, word in _SQL_TOKEN.findall(query))
    return _SQL.format(setups=setups, query=" ".join(filter(None, tokens)))


def as_assertions(kind: str, cases: Mapping[str, Mapping[str, Any]]) -> Iterator[str]:
    """An assertion on that function for each case that says what it expects."""
    for name, case in cases.items():
        if kind == "regex" and isinstance(case.get("text"), str) and "matches" in case:
            yield f"assert matches({case['text']!r}) == {case['matches'] is True}"
        elif kind == "sql" and isinstance(case.get("rows"), list):
            rows = [_as_returned(row if isinstance(row, list) else [row]) for row in case["rows"]]
            expected = rows if case.get("ordered") else sorted(rows, key=repr)
            yield f"assert rows({name!r}) == {expected!r}"


def _as_returned(row: list[Any]) -> list[Any]:
    return [round(each, 6) + 0.0 if isinstance(each, int | float) else each for each in row]
