"""Regular expressions and SQL queries, each wrapped in a function and judged as code."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from coalboard.domain.execution import Lab
from coalboard.domain.replies import Code, Reply, Task, Voice
from coalboard.domain.rulings import Rigor, Verdict
from coalboard.judging import code
from coalboard.languages.wrappers import ENTRY_POINTS, as_assertions, as_function, query_in

MAX_CASES = 40


def rule_on_query(task: Task, voices: Sequence[Voice], lab: Lab, rigor: Rigor) -> Verdict:
    """The code judge's verdict, with each answer as its seat wrote it."""
    queries = {voice.seat: query_in(voice.reply, task.kind) for voice in voices}
    cases = {voice.seat: _cases(voice) for voice in voices}
    all_cases = {name: case for own in cases.values() for name, case in own.items()}

    def wrapped(voice: Voice) -> Voice:
        query = queries[voice.seat]
        solution = as_function(task.kind, query, all_cases) if query else ""
        tests = "\n".join(as_assertions(task.kind, cases[voice.seat]))
        written = tuple(Code("python", source) for source in (solution, tests) if source)
        return replace(voice, reply=Reply(code=written, abstains=voice.reply.abstains))

    as_code = Task("", "code", "python", ENTRY_POINTS[task.kind])
    verdict = code.rule_on_code(as_code, list(map(wrapped, voices)), lab, rigor)
    camps = tuple(
        replace(camp, answer=min((queries[seat] for seat in camp.seats), key=len))
        for camp in verdict.camps
    )
    answer = camps[0].answer if camps and verdict.answer is not None else None
    return replace(verdict, answer=answer, camps=camps, kind="code", language=task.kind)


def _cases(voice: Voice) -> dict[str, dict[str, Any]]:
    """The objects in the reply's fences of JSON, each named by its seat and its number."""
    found = []
    for fence in voice.reply.code:
        try:
            value = json.loads(fence.source, strict=False)
        except (ValueError, RecursionError):
            continue
        found += value if isinstance(value, list) else [value]
    cases = [case for case in found if isinstance(case, dict)][:MAX_CASES]
    return {f"{voice.seat} {number}": case for number, case in enumerate(cases, 1)}
