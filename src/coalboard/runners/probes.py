"""Runs probes, short pieces of code that call a program and report values, in the sandbox.

No expected value is sent there, so a program cannot look up the answer.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from coalboard.domain.execution import MEBIBYTE, Execution, Job, Lab, Limits
from coalboard.languages.solutions import SolutionLanguage, reader_of
from coalboard.languages.values import Box, Value, from_wire
from coalboard.runners.harnesses import harness

_LIMITS = Limits(cpu_seconds=60, wall_seconds=180, output_bytes=16 * MEBIBYTE)
_REAL_CLOCK = re.compile("datetime|[tT]hread|executor|subprocess|socket")
_IMPORTED = re.compile(r"^\s*(?:import|from) (\w+)", re.MULTILINE)


@dataclass(frozen=True)
class Program:
    """A candidate solution, ready to load."""

    source: str
    names: Mapping[str, str]
    """By the name that probes use, what this program calls each function under test."""


@dataclass(frozen=True)
class Probe:
    """A piece of code that calls a program and reports what comes back."""

    code: str
    """Reports values by calling `_see_(check, *values)`."""
    seconds: float = 1.0
    falsify: bool = False
    """Whether to replace each result of the functions under test with a wrong one."""
    expendable: bool = False
    """Whether it may be skipped once the program has overrun its budget twice."""


@dataclass(frozen=True)
class ProbeResult:
    end: str
    """`returned`; `refused` (the program's own raise), `raised`, `cpu`, `died`, `skipped`; or,
    where that tells nothing of the program, `missing` (a module), `stalled`, `unavailable`."""
    seen: tuple[tuple[int, tuple[Value, ...]], ...] = ()
    calls: tuple[Box, ...] = ()
    """The calls that reached the program, each boxed under its function's name."""
    errors: tuple[str, ...] = ()
    """The error's class, then its bases."""
    message: str = ""
    line: int = 0
    """The program's line that raised the error, or 0 if the probe itself did."""
    printed: str = ""
    quick: bool = False
    loaded: bool = True
    truncated: bool = False
    """Whether the probe reported more than the harness keeps, so that `seen` lacks the rest."""

    @property
    def returned(self) -> bool:
        return self.end == "returned"

    @property
    def inconclusive(self) -> bool:
        return self.end in ("missing", "stalled", "unavailable")

    @property
    def rejected(self) -> bool:
        """True if the program turned the input down as invalid."""
        return self.end == "refused" or "KeyError" in self.errors or "ValueError" in self.errors

    @property
    def crashed(self) -> bool:
        """True if the program raised an error by accident, and did not refuse the input."""
        return self.end == "raised" and bool(self.line)

    @property
    def undefined(self) -> str | None:
        """The name that was not defined, if that is what went wrong."""
        name = re.search(r"([\w$]+)'? is not defined", self.message) if self.errors else None
        return name[1] if name else None

    @property
    def trouble(self) -> str:
        """What happened in place of a result, worded to follow "it"."""
        if self.errors:
            return f"raises {self.errors[0]}: {self.message}".rstrip(": ")
        words = {
            "cpu": "uses up its CPU budget",
            "died": "ends its process",
            "skipped": "was not run",
        }
        return words.get(self.end) or f"could not be run: {self.message or 'it stalled'}"


@dataclass(frozen=True)
class ProbeRunner:
    lab: Lab
    language: SolutionLanguage

    def run(self, programs: Sequence[Program], probes: Sequence[Probe]) -> list[list[ProbeResult]]:
        """For each program, the outcome of each probe."""
        if not probes:
            return [[] for _ in programs]
        executions = self.lab.execute_all([self._job(program, probes) for program in programs])
        return [_outcomes(execution, len(probes)) for execution in executions]

    def _job(self, program: Program, probes: Sequence[Probe]) -> Job:
        code = "\n".join([program.source, *(probe.code for probe in probes)])
        request = {
            "source": reader_of(self.language).loadable(program.source),
            "names": dict(program.names),
            "virtual_time": not _REAL_CLOCK.search(code),
            "small_pytest": harness("small_pytest.py") if "pytest" in code else "",
            "probes": [{**vars(p), "imports": _IMPORTED.findall(p.code)} for p in probes],
        }
        source = harness("probe.py" if self.language == "python" else "probe.cjs")
        return Job(self.language, source, stdin=json.dumps(request), limits=_LIMITS)


def _outcomes(execution: Execution, count: int) -> list[ProbeResult]:
    if execution.inconclusive:
        end = "unavailable" if execution.end == "unavailable" else "stalled"
        return [ProbeResult(end, message=execution.stderr.strip()[-300:])] * count
    try:
        results = json.loads(execution.report.rpartition("\n")[2]) if execution.succeeded else []
    except (ValueError, RecursionError):
        results = []
    if not isinstance(results, list) or len(results) != count:
        return [ProbeResult("cpu" if execution.end == "cpu" else "died")] * count
    return [_outcome(result) for result in results]


def _outcome(text: Any) -> ProbeResult:
    """One probe's result. Every field is checked, since the program could have written it."""
    try:
        data = json.loads(text)
        return ProbeResult(
            "died" if data["end"] == "unavailable" else str(data["end"]),
            tuple((int(id_), tuple(map(from_wire, rest))) for id_, *rest in data.get("seen", ())),
            tuple(Box(str(f), tuple(map(from_wire, rest))) for f, *rest in data.get("calls", ())),
            tuple(map(str, data.get("errors", ()))),
            str(data.get("message", "")),
            int(data.get("line", 0)),
            str(data.get("printed", "")),
            bool(data.get("quick")),
            bool(data.get("loaded", True)),
            bool(data.get("truncated")),
        )
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError):
        return ProbeResult("died")
