"""Finds the project's tests that pass on the base of a diff and fail now. It needs no model."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from coalboard.domain.replies import Code
from coalboard.domain.rulings import Check, Evidence, Finding, Rigor
from coalboard.domain.target import Target
from coalboard.judging.audit import ReproductionRunner, run_users_tests
from coalboard.judging.audit.running import check_of
from coalboard.judging.audit.suite import TESTS_RULE
from coalboard.languages import is_test_file
from coalboard.languages.files import is_code, module_name
from coalboard.runners import ProjectFiles, TestResult, run_command, run_test_files, tests_for
from coalboard.runners.base import NO_TEST_RAN
from coalboard.runners.layout import test_files
from coalboard.text import counted, line_at
from coalboard.workspace.paths import nearest_first

_MOST_SOURCES = 12
_MOST_NAMED_TESTS = 5
_MAY_BE_TEST = re.compile("test|spec", re.IGNORECASE)
# A journal would serve an equal job from its record, so a second run lays one more file.
_AGAIN = {".coalboard-second-run": ""}


@dataclass(frozen=True)
class _Comparison:
    """One test command or test file, and how it ran with the change and without it."""

    test: Code
    now: TestResult
    before: TestResult

    @property
    def broken(self) -> frozenset[str] | None:
        """The tests that the change broke, where they have names. None if it broke none."""
        now, before = self.now, self.before
        if self.test.path:
            # A new test may fail for want of something that the sandbox lacks.
            names = now.failed_tests & before.passed_tests
            passed_once = before.outcome == "passed" or before.passed_tests
            fails_whole = now.failure and (now.outcome == "broken" or not now.failed_tests)
            return names if names or (passed_once and fails_whole) else None
        names = now.failed_tests - before.failed_tests
        return names if names or before.outcome == "passed" else None

    @property
    def no_longer_runs(self) -> bool:
        """Whether tests pass on the base and give no result now, as when the build fails.

        That proves no defect, since this machine may lack something that the change needs.
        """
        now, before = self.now, self.before
        if now.outcome == "unavailable":
            return before.outcome == "passed"
        passed_once = before.outcome == "passed" or bool(before.passed_tests)
        return (
            passed_once and self.broken is None and not now.failure and now.summary != NO_TEST_RAN
        )

    @property
    def checks(self) -> tuple[Check, Check]:
        subject = self.test.path or f"`{self.test.source}`"
        shown = replace(self.test, source="") if self.test.path else self.test
        return (
            check_of(TESTS_RULE, f"{subject}: {self.now.summary}", shown, self.now),
            check_of(
                TESTS_RULE, f"{subject}, on the base: {self.before.summary}", shown, self.before
            ),
        )


def run_tests(target: Target, runner: ReproductionRunner, rigor: Rigor) -> Evidence:
    """Runs the user's test command. For a diff without one, runs the tests near the change."""
    evidence = run_users_tests(target, runner, rigor)
    if target.changed is None:
        return evidence
    if runner.test_command:
        return _compare_command(target, runner, runner.test_command, evidence)
    return _compare_files(target, runner)


def _compare_command(
    target: Target, runner: ReproductionRunner, command: str, found: Evidence
) -> Evidence:
    """Rules on a failure of the user's command, by whether the base has it too."""
    if not found.findings:
        return found

    def compare(project: ProjectFiles) -> _Comparison:
        now, before = (
            run_command(runner.lab, each, command)
            for each in (project, project.changed(target.base))
        )
        return _Comparison(Code("shell", command), now, before)

    first = compare(runner.project)
    if first.broken is not None:
        return _confirmed(target, first, compare(runner.project.changed(_AGAIN)))
    is_alike = first.now.failed_tests or _gist(first.now) == _gist(first.before)
    if is_alike:
        old = (replace(each, introduced=False) for each in found.findings)
        return replace(found, findings=tuple(old), checks=first.checks)
    # Either the base cannot run these tests, or their failures have no names to compare.
    gap = f"`{command}` fails, but not as it does on the base, so the change may be to blame."
    unsure = (replace(each, status="suspected", reason=gap) for each in found.findings)
    return Evidence(tuple(unsure), first.checks, gaps=(gap,))


def _compare_files(target: Target, runner: ReproductionRunner) -> Evidence:
    """Runs each test file near the change, and each failing one on the base too."""

    def compare(project: ProjectFiles, path: str, now: TestResult | None = None) -> _Comparison:
        only = {path: tests[path]}
        now = now or run_test_files(runner.lab, project, only)[path]
        before = run_test_files(runner.lab, project.changed(target.base), only)[path]
        return _Comparison(Code("", "", path), now, before)

    tests = _tests_to_run(target, runner.project)
    evidence = Evidence()
    for path, now in run_test_files(runner.lab, runner.project, tests).items():
        if now.outcome == "passed":
            check = check_of(TESTS_RULE, f"{path}: {now.summary}", Code("", "", path), now)
            evidence += Evidence(checks=(check,))
            continue
        first = compare(runner.project, path, now)
        if first.no_longer_runs:
            evidence += Evidence(gaps=(f"{path}: it passes on the base. {now.summary}",))
        elif now.outcome == "unavailable":
            evidence += Evidence(not_checked=(f"{path}: not run. {now.summary}",))
        elif first.broken is None:
            note = f"{path}: it has failures, but none of a test that passes on the base."
            evidence += Evidence(not_checked=(note,))
        else:
            again = runner.project.changed(_AGAIN)
            evidence += _confirmed(target, first, compare(again, path))
    return evidence


def _confirmed(target: Target, first: _Comparison, second: _Comparison) -> Evidence:
    """The finding for a comparison. It is verified if a second one shows the same."""
    names = first.broken or frozenset()
    holds = second.broken is not None and second.now.outcome in ("failed", "exhausted", "broken")
    if holds and names and second.broken:
        holds, names = bool(names & second.broken), names & second.broken or names
    listed = ", ".join(sorted(names)[:_MOST_NAMED_TESTS])
    subject = counted(len(names), "test") if names else "the tests"
    claim = f"The change breaks {subject}{f' in {first.test.path}' if first.test.path else ''}"
    path, line = _place(target, first)
    finding = Finding(
        "verified" if holds else "suspected",
        TESTS_RULE,
        path,
        line,
        f"{claim}: {listed}." if listed else f"{claim}.",
        "high" if holds else "medium",
        line_at(target.read(path), line) if path != "." else "",
        reason="The failure is absent on the base and present now, in two runs of each."
        if holds
        else "A second run did not show the same failure, so the test may be flaky.",
        evidence=first.checks,
        introduced=True if holds else None,
    )
    return Evidence((finding,), first.checks)


def _place(target: Target, comparison: _Comparison) -> tuple[str, int]:
    """Where the failure arose, or else the test file, or else the first line that changed."""
    failure = comparison.now.failure
    if failure and failure.path in target.paths:
        return failure.path, max(1, failure.line)
    if comparison.test.path:
        return comparison.test.path, 1
    changed = ((path, min(lines)) for path, lines in (target.changed or {}).items() if lines)
    return next(changed, (".", 1))


def _gist(result: TestResult) -> tuple[str, str]:
    """How a run ended, without the line numbers and times that differ between equal failures."""
    return result.outcome, re.sub(r"\d+", "", result.output)


def _tests_to_run(target: Target, project: ProjectFiles) -> dict[str, str]:
    """The test files of the changed files and of their users, each with the file that it tests."""
    changed = [*target.selection.deleted, *target.selection.renamed.values(), *target.scope]
    changed = [path for path in changed if target.base.get(path, "") is not None]
    if not changed:
        return {}
    candidates = list(filter(_MAY_BE_TEST.search, target.paths))
    has_tests = any(map(is_test_file, candidates))
    users = list(islice(_users(target, changed), _MOST_SOURCES)) if has_tests else []
    sources = list(filter(is_code, changed))[:_MOST_SOURCES]
    # Each search goes through every path, so it gets only those that can matter.
    project = replace(project, stored_paths={*candidates, *users, *target.scope})
    before = project.changed(target.base)
    tests = tests_for(before, users) | tests_for(before, sources)
    for path in islice(filter(is_code, filter(is_test_file, (*changed, *users))), _MOST_SOURCES):
        if path in test_files(project, (posixpath.splitext(path)[1],)):
            tests.setdefault(path, path)
    return {path: subject for path, subject in tests.items() if project.has(path)}


def _users(target: Target, changed: list[str]) -> Iterator[str]:
    """The other source files that name a changed module or data file, nearest first."""
    names = {module_name(p) if is_code(p) else posixpath.basename(p) for p in changed[:100]}
    mention = re.compile(rf"(?:{'|'.join(map(re.escape, sorted(names)))})(?![\w$])")
    for path in nearest_first(target.paths, changed[0]):
        if is_code(path) and path not in changed and mention.search(target.read(path)):
            yield path
