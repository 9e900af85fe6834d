"""Reads the tests that the harnesses for Node, Vitest and Jest report."""

import re

from coalboard.domain.execution import Execution
from coalboard.languages import is_test_file
from coalboard.runners.base import Failure, TestResult
from coalboard.runners.harnesses import Event, conclude_events
from coalboard.runners.results import TestCase, without_colour

_FRAME = re.compile(r"^ +at (?:async )?(?:.*? \()?(?:file://)?([^()\n]+?):(\d+):\d+\)?$", re.M)
# The suffix that `node_job` adds to the version of a file that Node can load.
_SIBLING = re.compile(r"(?<=\.[jt]s)\.[cm]js$|(?<=\.[cm]ts|\.[jt]sx)\.[cm]js$")
_MISSING = re.compile(
    r"Cannot find (?:module|package|dependency) '(?![./#~]|@/)([^']+?)(?<!\.[jt]s)'"
    r"|spawn\w* (\S+) ENOENT"
)
_NOT_LOADED = re.compile(
    r"Cannot find (?:module|package)|Failed to (?:load|resolve)|does not provide an export"
    r"|ERR_(?:REQUIRE_|UNKNOWN_FILE|PACKAGE_|UNSUPPORTED_DIR)|Transform failed"
)
_LEFT_EARLY = re.compile(
    r'process.exit (?:unexpectedly )?called with "(?:0|undefined)"|Worker exited'
)
_BROWSER = re.compile(r"(?:window|document|navigator|localStorage|self|Deno|Bun) is not defined")
_NEVER_SETTLED = re.compile(
    r"resolution is still pending|(?:Test timed out in|Exceeded timeout of) "
)


def read_node(execution: Execution) -> TestResult:
    if execution.exit_code == 127 and not execution.report:
        return TestResult("unavailable", "There is no Node.js. Install Node.js 22 or later.")
    return conclude_events(execution, _case)


def _case(event: Event) -> TestCase:
    """Returns one reported test. Its error decides whether it failed or could not run."""
    name, error = event["test"], event.get("error")
    if not error:
        return TestCase(name, "passed")
    kind, message = error.get("name") or "Error", without_colour(error.get("message", ""))
    failure = _failure(kind, message, error, event.get("entry", ""))
    if not _is_check(kind) and (missing := _MISSING.search(message)):
        mend = f"Install {missing[1] or missing[2]} for the project."
        return TestCase(name, "unavailable", failure, mend)
    if _BROWSER.match(message):
        return TestCase(name, "unavailable", failure, "It needs another runtime than Node.")
    is_typo = kind in ("SyntaxError", "ReferenceError") and "JSON" not in message
    not_loaded = not _is_check(kind) and _NOT_LOADED.search(f"{error.get('code')} {message}")
    is_tests_fault = (is_typo and not failure.path) or _LEFT_EARLY.match(message)
    if event.get("broken") or is_tests_fault or not_loaded:
        return TestCase(name, "broken", failure)
    hangs = kind == "Deadlock" or _NEVER_SETTLED.search(message)
    return TestCase(name, "exhausted" if hangs else "failed", failure)


def _failure(kind: str, message: str, error: Event, entry: str) -> Failure:
    """Places the error in the project's source by its stack. `entry` is the test's own file."""
    places = [
        (_SIBLING.sub("", path), int(line))
        for path, line in _FRAME.findall(without_colour(error.get("stack", "")))
        if not re.search(r"^(?:/|node:|<|\.\./)|node_modules|\.coalboard-", path)
    ]
    test = _SIBLING.sub("", entry)
    in_source = [(path, line) for path, line in places if path != test and not is_test_file(path)]
    thrown_in_test = bool(places) and places[0] not in in_source
    if _is_check(kind):
        is_assertion = thrown_in_test or not in_source
    else:
        is_assertion = kind == "Error" and thrown_in_test and not in_source
    is_assertion = is_assertion and "errno" not in error
    path, line = in_source[0] if in_source else ("", 0)
    compared = (error["actual"], error["expected"]) if is_assertion and "actual" in error else None
    return Failure(kind, message[:2000], is_assertion, path, line, compared)


def _is_check(kind: str) -> bool:
    return "Assertion" in kind or kind == "SystemExit"
