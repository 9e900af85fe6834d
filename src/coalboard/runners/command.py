"""Runs the user's own test command, and reads its result test by test where it can."""

import re
import shlex
from dataclasses import replace

from coalboard.domain.execution import MEBIBYTE, Execution, Job, Limits
from coalboard.runners.base import Failure, ProjectFiles, TestResult
from coalboard.runners.cargo import CARGO_CACHE
from coalboard.runners.junit import read_junit
from coalboard.runners.results import DENIED, TestCase, output_of, shown_output
from coalboard.text import counted

_LIMITS = Limits(
    cpu_seconds=600,
    wall_seconds=900,
    memory_bytes=4096 * MEBIBYTE,
    processes=256,
    file_bytes=256 * MEBIBYTE,
    output_bytes=16 * MEBIBYTE,
)
# pytest and Maven leave JUnit XML. The other runners are read from what they print.
_SCRIPT = """\
export PYTEST_ADDOPTS="--junitxml=$TMPDIR/junit.xml"
/bin/sh -c {command} 3>&-
status=$?
cat "$TMPDIR/junit.xml" target/surefire-reports/TEST-*.xml >&3 2>/dev/null
exit $status
"""
_FAILING = re.compile(
    r"^(?:(?:FAILED|ERROR) (?!\()(\S.*?)(?: - .*)?"  # pytest
    r"|(?:FAIL|ERROR): (\w+ \(.*)"  # unittest
    r"| *not ok \d+ (?:- )?(?!.*# TODO)(.*)"  # TAP, node --test
    r"| *(?:✖|●) (?!failing tests|Console)(.*?)(?: \([\d.]+ ?m?s\))?"  # node, Jest
    r"| FAIL  (.* > .*|.* \[ .* \])"  # Vitest
    r"| *--- FAIL: (\S+).*"  # Go
    r"|test (\S+) \.\.\. FAILED)$",  # Cargo
    re.MULTILINE,
)
_PASSING = re.compile(
    r"^(?: *ok \d+ (?:- )?(?!.*# (?:SKIP|TODO))(.*)"  # TAP, node --test
    r"| *✔ (.*?)(?: \([\d.]+ ?m?s\))?"  # node, Mocha
    r"| *--- PASS: (\S+).*"  # Go
    r"|(test\w* \(.*\)) \.\.\. ok"  # unittest
    r"|test (\S+) \.\.\. ok)$",  # Cargo
    re.MULTILINE,
)
_PASSED = re.compile(
    r"^(?! *Test (?:Files|Suites)).*?\b(\d+) pass(?:ed|ing)\b|^[#\u2139] pass +(\d+)$", re.MULTILINE
)
_RAN = re.compile(r"^Ran (\d+) tests?.*\n\n\w+(.*)", re.MULTILINE)
_MISSING = re.compile(
    r"No module named .*|Cannot find (?:module|package) .*|[Mm]issing script.*|can't open file .*"
    r"|file or directory not found.*|Start directory is not importable.*|Could not find '.*"
    r"|^\S*sh: .*(?:not found|Permission denied|Syntax error.*|cannot open.*)$|^usage: .*"
    r"|.*(?:module lookup disabled|no matching package named|in offline mode).*"
    r"|(?:environ[\[(]|os(?:.py|>)\", line).*\n(?:.*\n){0,15}?(?:E +)?KeyError: '\w+'",
    re.MULTILINE,
)
_ASSERTED = re.compile(r"AssertionError|^E +assert |\bexpect\(received\)", re.MULTILINE)
_NO_TESTS = re.compile(
    r"^Ran 0 tests|no tests ran|^[#\u2139] tests 0$|No test(?:s| files) found|^running 0 tests"
    r"|\A(?:\?.*\[no test files\]\s*)+\Z",
    re.MULTILINE,
)
_MOST_COUNTED = 100_000


def job(project: ProjectFiles, command: str) -> Job:
    script = _SCRIPT.format(command=shlex.quote(command))
    warm_up = ""
    if re.match(r"(go|cargo) test\b", command):
        # Go names the tests that pass only when asked. A first run fills the build cache.
        setup = f'export GOFLAGS="$GOFLAGS -v"\n{CARGO_CACHE * ("target/" not in command)}'
        script, warm_up = setup + script, setup + command
    return Job("shell", script, project.changes, tree=project.tree, limits=_LIMITS, warm_up=warm_up)


def read(execution: Execution) -> TestResult:
    """Returns the command's result. It passes if it exits with 0 and reports no failing test."""
    output, shown = output_of(execution), shown_output(execution)
    cases, count = list(read_junit(execution.report)), _count_passed(output)
    passed, failed = _passed_and_failed(cases, output, count or 0)
    if stopped := _could_not_run(execution, output, bool(passed)):
        return replace(stopped, output=shown)
    # A command such as `pytest | tail` hides the exit code, but not the failures.
    if execution.succeeded and not (failed and (cases or count is not None)):
        return TestResult("passed", "The test command passed.", shown, passed_tests=passed)
    tally = counted(len(failed), "failing test") if failed else f"exit code {execution.exit_code}"
    failure = next((case.failure for case in cases if case.failure), None)
    failure = failure or Failure("TestFailure", tally, bool(_ASSERTED.search(output)))
    summary = f"The test command failed, with {tally}."
    return TestResult("failed", summary, shown, "", failure, passed, failed)


def _passed_and_failed(
    cases: list[TestCase], output: str, count: int
) -> tuple[frozenset[str], frozenset[str]]:
    """Returns the tests' names, from the JUnit cases if those are complete, else from the output.

    `count` tests passed. Those that the output only counts are named `test 1`, `test 2` and so on.
    """
    failed = frozenset(case.name for case in cases if case.failure)
    passed = frozenset(case.name for case in cases) - failed
    if cases and len(passed) >= count:
        return passed, failed
    failed = _names(_FAILING, output)
    passed = _names(_PASSING, output) - failed
    unnamed = min(count - len(passed), _MOST_COUNTED)
    return passed | {f"test {number + 1}" for number in range(unnamed)}, failed


def _names(pattern: re.Pattern[str], output: str) -> frozenset[str]:
    return frozenset("".join(groups).strip() for groups in pattern.findall(output))


def _could_not_run(execution: Execution, output: str, any_passed: bool) -> TestResult | None:
    """Returns a result if the command was stopped, found no tests, or lacked something."""
    if execution.end == "unavailable":
        return TestResult("unavailable", execution.stderr.strip())
    if execution.end != "exited":
        summary = f"The test command was stopped at the sandbox's limit ({execution.end})."
        is_used_up = execution.end in ("cpu", "memory")
        return TestResult("exhausted" if is_used_up else "unavailable", summary)
    if _NO_TESTS.search(output) and not any_passed and not _FAILING.search(output):
        return TestResult("broken", "The test command found no tests.")
    missing = _MISSING.search(output) or DENIED.search(output)
    lacks_something = missing or execution.exit_code in (126, 127)
    if execution.exit_code and lacks_something and not _ASSERTED.search(output):
        cause = missing[0].splitlines()[-1].strip()[:300] if missing else output[-200:]
        return TestResult("unavailable", f"The test command could not run: {cause}")
    return None


def _count_passed(output: str) -> int | None:
    if ran := _RAN.findall(output):
        return sum(int(total) - sum(map(int, re.findall(r"=(\d+)", rest))) for total, rest in ran)
    counts = _PASSED.findall(output)
    return sum(int("".join(groups)[:9]) for groups in counts) if counts else None
