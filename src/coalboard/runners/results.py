"""Turns what a runner reported, test by test, into one TestResult."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from coalboard.domain.execution import Execution
from coalboard.runners.base import NO_TEST_RAN, Failure, Outcome, TestResult
from coalboard.text import clip, counted

DENIED = re.compile(
    r"Network is unreachable|failure in name resolution|Name or service not known"
    r"|\[Errno \d+\] (?:Operation not permitted|Permission denied|Connection refused)"
    r"|Read-only file system|\bE(?:NETUNREACH|AI_AGAIN|NOTFOUND|CONNREFUSED|PERM|ACCES|ROFS)\b"
    r"|not a git repository|EOF when reading a line"
)
"""What programs say when the sandbox withholds something."""

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
_LONGEST_OUTPUT = 20_000
_GRAVEST_FIRST: tuple[Outcome, ...] = ("failed", "exhausted", "unavailable", "broken", "passed")


class CannotRunError(Exception):
    """Raised by a runner's `job` for a test that is not worth starting."""

    def __init__(self, outcome: Literal["broken", "unavailable"], summary: str) -> None:
        super().__init__(summary)
        self.result = TestResult(outcome, summary)


@dataclass(frozen=True)
class TestCase:
    """One test that was not skipped, or a file that did not load."""

    name: str
    """Empty for a script."""
    outcome: Outcome
    failure: Failure | None = None
    mend: str = ""
    """What the user can do about an `unavailable` outcome."""


def conclude(
    execution: Execution, cases: Sequence[TestCase], *, finished: bool, printed: str = ""
) -> TestResult:
    """The result of a run. `finished` tells whether the runner got to the end of its tests."""
    cases = [_blamed_on_sandbox(case) for case in cases]
    worst = min(cases, key=lambda case: _GRAVEST_FIRST.index(case.outcome), default=None)
    outcome, summary = _outcome_and_summary(execution, worst, finished, len(cases))
    failed = frozenset(case.name for case in cases if case.outcome != "passed") - {""}
    return TestResult(
        outcome,
        summary,
        output=shown_output(execution),
        printed=_ADDRESS.sub("", printed),
        failure=worst.failure if worst and worst.outcome == outcome else None,
        passed_tests=frozenset(case.name for case in cases) - failed - {""},
        failed_tests=failed,
    )


def merged(results: Mapping[str, TestResult]) -> TestResult:
    """One result for several test files, given by path. Each name starts with its file."""
    passed, failed = set[str](), set[str]()
    for path, result in results.items():
        if result.outcome == "passed" and not result.passed_tests:
            passed.add(path)
        elif result.outcome in ("failed", "exhausted") and not result.failed_tests:
            failed.add(path)
        passed |= {f"{path}::{name}" for name in result.passed_tests}
        failed |= {f"{path}::{name}" for name in result.failed_tests}
    # One file that cannot run here must not hide what the others show.
    order = ("failed", "exhausted", "passed", "broken", "unavailable")
    path, worst = min(results.items(), key=lambda item: order.index(item[1].outcome))
    summary = f"{counted(len(passed), 'test')} of the project passed."
    return replace(
        worst,
        summary=summary if worst.outcome == "passed" else f"{path}: {worst.summary}",
        passed_tests=frozenset(passed),
        failed_tests=frozenset(failed),
    )


def output_of(execution: Execution) -> str:
    return without_colour(f"{execution.stdout}\n{execution.stderr}").strip()


def shown_output(execution: Execution) -> str:
    """Returns as much of both streams as a TestResult keeps."""
    return clip(output_of(execution), _LONGEST_OUTPUT)


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text)


def _blamed_on_sandbox(case: TestCase) -> TestCase:
    """Returns the case as `unavailable` if it failed on something that the sandbox withholds."""
    if case.failure and not case.mend and DENIED.search(case.failure.message):
        mend = "The sandbox has no network and none of your other files: use a stand-in."
        return replace(case, outcome="unavailable", mend=mend)
    return case


def _outcome_and_summary(
    execution: Execution, worst: TestCase | None, finished: bool, count: int
) -> tuple[Outcome, str]:
    if execution.end == "unavailable":
        return "unavailable", execution.stderr.strip()
    if worst and worst.outcome != "passed" and (finished or worst.outcome == "failed"):
        return worst.outcome, _summary_of(worst)
    if execution.end in ("cpu", "memory"):
        what = "CPU time" if execution.end == "cpu" else "memory"
        return "exhausted", f"The test used up its {what}."
    if execution.end == "timeout":
        return "unavailable", "The test ran out of wall-clock time. Try it on a quieter machine."
    if execution.end == "output":
        return "broken", "The test wrote more than the sandbox allows."
    if not finished:
        last = "".join(output_of(execution).splitlines()[-1:])[:200]
        summary = f"The test ended early, with exit code {execution.exit_code}. {last}"
        return "broken", summary.strip()
    if worst is None:
        return "broken", NO_TEST_RAN
    return "passed", "The test passed." if count == 1 else f"All {count} tests passed."


def _summary_of(case: TestCase) -> str:
    failure = case.failure or Failure("an error")
    said, compared = failure.message.strip(), " != ".join(failure.compared or ())
    if compared and (not said or "\n" in said):
        # The rest is a diff of the two values, which makes no sense on one line.
        opening = said.partition("\n")[0]
        said = f"{opening} {compared}" if opening.endswith(":") or not opening else opening
    message = " ".join(_ADDRESS.sub("", said).split())[:300].rstrip(".")
    cause = f"{failure.error}: {message}" if message else failure.error
    if case.outcome == "exhausted":
        return f"The test never finished: {message or failure.error}."
    verb = "failed with" if case.outcome == "failed" else "could not run because of"
    return f"The test {verb} {cause}. {case.mend}".strip()
