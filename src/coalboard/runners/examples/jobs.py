"""Builds the job that runs a file's documented examples, and reads what each of them did."""

import json
import re
from dataclasses import asdict, dataclass
from typing import Any

from coalboard.domain.execution import Execution, Job, Limits
from coalboard.domain.replies import Code
from coalboard.languages.docstrings import RunnableExample
from coalboard.languages.literals import read_whole
from coalboard.languages.values import Box, Value, from_wire, is_opaque, same, write
from coalboard.runners.base import ProjectFiles
from coalboard.runners.harnesses import events_of, harness
from coalboard.runners.node_job import node_job

ADDRESS = re.compile(r"\b0x[0-9a-fA-F]{6,}|(?<= at )0x\w+")
_LIMITS = Limits(cpu_seconds=30, wall_seconds=120)
_AMBIENT = re.compile(
    r"random|\bDate\b|\bIntl\b|toLocale|\bprocess\.|\b(?:window|document|navigator|performance)\b"
    r"|\bfetch\(|['\"](?:node:)?(?:fs|os|net|https?|child_process)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Suite:
    """The examples of one file. Those of a group run in order and share their names."""

    path: str
    groups: tuple[tuple[RunnableExample, ...], ...] = ()
    folder: str = ""
    module: str = ""
    """For Python, the dotted name under which the file is imported from `folder`."""
    stubs: tuple[int, ...] = ()
    """The first lines of functions that have no body yet."""
    unreadable: tuple[tuple[int, str], ...] = ()
    """The line of each docstring whose examples cannot be run, and the reason."""

    @property
    def language(self) -> str:
        return "python" if self.module else "javascript"

    @property
    def examples(self) -> list[RunnableExample]:
        return [example for group in self.groups for example in group]


@dataclass(frozen=True)
class Observation:
    """What the harness saw an example do."""

    printed: str = ""
    shown: str = ""
    """The repr of its value, unless that is None."""
    plain: str = ""
    """The str of its value."""
    closeness: str = ""
    """How the value compares with the stated one: same, near, retyped, unsure or different."""
    error: str = ""
    error_types: tuple[str, ...] = ()
    cause_types: tuple[str, ...] = ()
    raised_by_example: bool = False
    depends_on: str = ""
    """What it used that differs between runs or machines."""
    used_set: bool = False

    @property
    def result(self) -> str:
        return ADDRESS.sub("0x", self.error or self.printed + self.shown).strip()


def examples_job(project: ProjectFiles, suite: Suite, *, again: bool) -> Job:
    """The job that runs the examples. It raises CannotRunError if Node cannot load the file.

    With `again`, Python watches what they depend on, and Node runs them backwards to expose state.
    """
    if suite.language == "python":
        tree, changes = project.tree, project.changes
        order = json.dumps({**asdict(suite), "watch": again})
        read_only = tree is not None and not changes
        return Job("python", harness("examples.py"), changes, order, tree, read_only, _LIMITS)
    calls = [f"await $observe({n}, () => {each.source});" for n, each in enumerate(suite.examples)]
    calls = calls[::-1] if again else calls
    source = "\n".join([harness("examples.cjs"), *calls, '$report({ end: "" });'])
    return node_job(project.about(suite.path), Code("javascript", source))


def read_observations(
    project: ProjectFiles, suite: Suite, run: Execution
) -> tuple[dict[RunnableExample, Observation], str | None]:
    """What each example did and, if the run ended before the last one, why."""
    if run.end == "unavailable":
        return {}, run.stderr
    examples, source = suite.examples, project.read(suite.path) or ""
    seen: dict[RunnableExample, Observation] = {}
    try:
        for record in events_of(run):
            if "end" in record:
                return seen, record["end"] or None
            if "number" in record:
                example = examples[record.pop("number")]
                if suite.language == "python":
                    seen[example] = Observation(**record)
                else:
                    seen[example] = _node_observation(example, record, source)
    except (ValueError, TypeError, LookupError):
        return {}, "the module disturbed the report of its examples"
    if run.end != "exited":
        return seen, f"the examples reached the sandbox's limit ({run.end})"
    return seen, f"the process ended before the examples did {run.stderr[:100]}"


def _node_observation(example: RunnableExample, record: dict[str, Any], source: str) -> Observation:
    if "error" in record:
        # An error cannot be told from a lack of the browser, or of another runtime.
        kinds = (record["name"], "Exception")
        return Observation(error=record["error"], error_types=kinds, depends_on="its runtime")
    got, stated = from_wire(record["value"]), read_whole(example.want, "javascript")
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
