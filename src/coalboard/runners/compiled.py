"""What the runners of compiled languages share."""

import re
from collections.abc import Mapping

from coalboard.domain.execution import MEBIBYTE, Execution, Job, Limits
from coalboard.runners.base import NO_TEST_RAN, Failure, Files, ProjectFiles, TestResult
from coalboard.runners.results import output_of, shown_output

TEST_CPU_SECONDS = 20
"""What a test may use once it is built. The job's own limits allow for compiling."""
OUT_OF_RESOURCES = Failure("timeout", "it used up its time or memory")

_LIMITS = Limits(
    cpu_seconds=900,
    wall_seconds=1200,
    memory_bytes=6144 * MEBIBYTE,
    processes=256,
    file_bytes=2048 * MEBIBYTE,
    output_bytes=16 * MEBIBYTE,
)
CAPPED = '"$TMPDIR/capped"'
"""In a job's script, a program that runs its arguments within `TEST_CPU_SECONDS`."""
_CAPPED_SOURCE = """#!/bin/sh
ulimit -t {seconds}
"$@" 3>&-
status=$?
[ $status != 137 ] || echo "signal: killed (SIGKILL)" >&2
exit $status"""


def build_job(project: ProjectFiles, files: Files, script: str, warm_up: str = "") -> Job:
    """A shell job on the project, with the files laid over it and time to compile."""
    capped = _CAPPED_SOURCE.format(seconds=TEST_CPU_SECONDS)
    script = f"echo '{capped}' >{CAPPED}; chmod +x {CAPPED}\n{script}"
    laid = project.changed(files).changes
    return Job("shell", script, laid, tree=project.tree, limits=_LIMITS, warm_up=warm_up)


def not_started(execution: Execution, mends: Mapping[str, str], error: str) -> TestResult:
    """The result of a job in which no test began. It is never a failure.

    `mends` maps each pattern that shows a missing toolchain or dependency to what the user can do.
    `error` is a pattern for the compiler's error message.
    """
    output, shown = output_of(execution), shown_output(execution)
    if execution.end == "unavailable":
        return TestResult("unavailable", execution.stderr.strip())
    if execution.end != "exited":
        summary = f"The build was stopped at the sandbox's limit ({execution.end})."
        return TestResult("unavailable", f"{summary} Try a smaller part of the project.", shown)
    for pattern, mend in mends.items():
        if missing := re.search(pattern, output, re.MULTILINE):
            return TestResult("unavailable", f"{_sentence(missing[0])} {mend}", shown)
    if complaint := re.search(error, output, re.MULTILINE):
        return TestResult(
            "broken", f"The test did not compile or load: {_sentence(complaint[0])}", shown
        )
    if execution.succeeded:
        return TestResult("broken", NO_TEST_RAN, shown)
    return TestResult("broken", "No test ran: there were none, or the build failed.", shown)


def _sentence(text: str) -> str:
    return " ".join(text.split())[:300].rstrip(".:") + "."
