"""Regular expressions and SQL queries, each wrapped in a function and judged as code."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from coalboard.domain.execution import Lab
from coalboard.domain.replies import Code, Reply, Task, Voice
from coalboard.domain.rulings import Rigor, Verdict
from coalboard.judging import code
from coalboard.judging.answers.tasks import query_in

MAX_CASES = 40
_ENTRY = {"regex": "matches", "sql": "rows"}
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


def rule_on_query(task: Task, voices: Sequence[Voice], lab: Lab, rigor: Rigor) -> Verdict:
    """The code judge's verdict, with each answer as its seat wrote it."""
    queries = {voice.seat: query_in(voice.reply, task.kind) for voice in voices}
    setups = {
        f"{voice.seat} {number}": [str(case.get("setup")), bool(case.get("ordered"))]
        for voice in voices
        for number, case in enumerate(_cases(voice.reply), 1)
    }

    def wrapped(voice: Voice) -> Voice:
        query = queries[voice.seat]
        solution = _REGEX.format(query=query)
        if task.kind == "sql":
            solution = _SQL.format(setups=setups, query=_plain_sql(query))
        fences = (solution if query else "", "\n".join(_tests(voice, task.kind)))
        written = tuple(Code("python", source) for source in fences if source)
        return replace(voice, reply=Reply(code=written, abstains=voice.reply.abstains))

    as_code = Task("", "code", "python", _ENTRY[task.kind])
    verdict = code.rule_on_code(as_code, list(map(wrapped, voices)), lab, rigor)
    camps = tuple(
        replace(camp, answer=min((queries[seat] for seat in camp.seats), key=len))
        for camp in verdict.camps
    )
    answer = camps[0].answer if camps and verdict.answer is not None else None
    return replace(verdict, answer=answer, camps=camps, kind="code", language=task.kind)


def _cases(reply: Reply) -> list[dict[str, Any]]:
    """The objects in the reply's fences of JSON."""
    found = []
    for fence in reply.code:
        try:
            value = json.loads(fence.source, strict=False)
        except (ValueError, RecursionError):
            continue
        found += value if isinstance(value, list) else [value]
    return [case for case in found if isinstance(case, dict)][:MAX_CASES]


def _tests(voice: Voice, kind: str) -> Iterator[str]:
    for number, case in enumerate(_cases(voice.reply), 1):
        if kind == "regex" and isinstance(case.get("text"), str) and "matches" in case:
            yield f"assert matches({case['text']!r}) == {case['matches'] is True}"
        elif kind == "sql" and isinstance(case.get("rows"), list):
            rows = [row if isinstance(row, list) else [row] for row in case["rows"]]
            rows = [
                [round(v, 6) + 0.0 if isinstance(v, int | float) else v for v in r] for r in rows
            ]
            expected = rows if case.get("ordered") else sorted(rows, key=repr)
            yield f"assert rows({f'{voice.seat} {number}'!r}) == {expected!r}"


def _plain_sql(query: str) -> str:
    """The query without its layout, case and comments, so that copies are one voice."""
    return " ".join(
        filter(None, (text or word.lower() for text, word in _SQL_TOKEN.findall(query)))
    )
