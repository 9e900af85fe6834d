"""Builds the Node job for JavaScript and TypeScript examples, and reads its report."""

import re
from typing import Any

from coalboard.domain.execution import Job
from coalboard.domain.replies import Code
from coalboard.judging.examples.grading import Observation
from coalboard.judging.examples.suites import Suite
from coalboard.languages.docstrings import RunnableExample
from coalboard.languages.literals import read_whole
from coalboard.languages.values import Box, Value, from_wire, is_opaque, same, write
from coalboard.runners.base import ProjectFiles
from coalboard.runners.harnesses import harness
from coalboard.runners.node_job import node_job

_AMBIENT = re.compile(
    r"random|\bDate\b|\bIntl\b|toLocale|\bprocess\.|\b(?:window|document|navigator|performance)\b"
    r"|\bfetch\(|['\"](?:node:)?(?:fs|os|net|https?|child_process)\b",
    re.IGNORECASE,
)


def job(project: ProjectFiles, suite: Suite, *, backwards: bool) -> Job:
    """The job that runs the examples. `backwards` exposes state that is kept between calls."""
    calls = [f"await $observe({n}, () => {each.source});" for n, each in enumerate(suite.examples)]
    calls = calls[::-1] if backwards else calls
    source = "\n".join([harness("examples.cjs"), *calls, '$report({ end: "" });'])
    return node_job(project.about(suite.path), Code("javascript", source))


def observed(case: RunnableExample, record: dict[str, Any], source: str) -> Observation:
    """What the example did, from Node's record of it. `source` is the text of its file."""
    if "error" in record:
        # An error cannot be told from a lack of the browser, or of another runtime.
        kinds = (record["name"], "Exception")
        return Observation(error=record["error"], error_types=kinds, depends_on="its runtime")
    got, stated = from_wire(record["value"]), read_whole(case.want, "javascript")
    if stated and same(stated[0], got, "javascript"):
        closeness = "same"
    elif _AMBIENT.search(source) or is_opaque(got) or (stated and _is_loose(stated[0], got)):
        closeness = "unsure"
    else:
        closeness = "different"
    return Observation(shown=write(got, "javascript"), closeness=closeness)


def _is_loose(stated: Value, got: Value) -> bool:
    """Whether the stated value may be a rounding or another spelling of the real one."""
    if isinstance(stated, Box) and isinstance(got, Box):
        if stated.kind != got.kind or len(stated.items) != len(got.items):
            return stated.kind != got.kind
        pairs = zip(stated.items, got.items, strict=True)
        return all(same(a, b, "javascript") or _is_loose(a, b) for a, b in pairs)
    if isinstance(stated, float) and isinstance(got, float):
        places = len(repr(stated).partition(".")[2])
        return len(repr(got)) > len(repr(stated)) and abs(stated - got) < 10.0**-places
    return isinstance(got, Box) or str(stated) == str(got)
