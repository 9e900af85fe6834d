"""Runs tests on the project, as it stands or with a change laid over it."""

import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable
from typing import Any, Literal, TypeVar, cast

from coalboard.domain.execution import Lab
from coalboard.domain.replies import Code
from coalboard.domain.rulings import Check
from coalboard.judging.audit.change import UNCHANGED, Change
from coalboard.languages import Function, language_for
from coalboard.runners import ProjectFiles, TestResult, run_command, run_project_tests, run_test
from coalboard.text import clip

T = TypeVar("T")

SUITE_RUNS = 3
"""How often a test of the project must give a result before a finding rests on it."""

_SHOWN_OUTPUT = 4000


class ReproductionRunner:
    """Runs tests for many threads. Nothing runs twice, unless its `attempt` differs."""

    def __init__(self, project: ProjectFiles, lab: Lab, test_command: str | None = None) -> None:
        self.project, self.lab, self.test_command = project, lab, test_command
        self._results: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = defaultdict(threading.Lock)
        self._registry = threading.Lock()

    def run(
        self,
        test: Code,
        subject: str,
        change: Change = UNCHANGED,
        *,
        zone: str = "",
        attempt: int = 0,
    ) -> TestResult:
        """Runs one test about the file `subject`. `zone` is a time zone other than UTC."""
        variables = {"TZ": zone, "COALBOARD_ATTEMPT": str(attempt or "")}
        environment = {name: value for name, value in variables.items() if value}
        project = self.project.changed(change.files).about(subject)
        key = (test, subject, change, zone, attempt)
        return self.once(key, lambda: run_test(self.lab, project, test, environment))

    def suite(self, change: Change, near: Collection[str], attempt: int = 0) -> TestResult | None:
        """Runs the user's test command, or else the project's tests that bear on `near`."""
        # A journal would serve an equal job from its record, so a later attempt lays one more file.
        marker = {".coalboard-attempt": str(attempt)} if attempt else {}
        project = self.project.changed({**change.files, **marker})
        if command := self.test_command:
            return self.once((change, attempt), lambda: run_command(self.lab, project, command))
        paths = tuple(sorted(near))
        key = (change, paths, attempt)
        return self.once(key, lambda: run_project_tests(self.lab, project, paths))

    def before_and_after(
        self, change: Change, attempt: int = 0
    ) -> tuple[TestResult | None, TestResult | None]:
        """Runs the tests that bear on the change, without it and with it."""
        near = change.files
        return self.suite(UNCHANGED, near, attempt), self.suite(change, near, attempt)

    def sabotaged(self, path: str, function: Function, change: Change = UNCHANGED) -> list[Change]:
        """Returns variants of the change in which the function does no work."""
        language, source = language_for(path), self.project.changed(change.files).read(path)
        versions = language.sabotaged(source, function) if language and source else ()
        return [Change.of({**change.files, path: text}, self.project.read) for text in versions]

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Returns the result that is stored for the key, computing it on the first call."""
        with self._registry:
            lock = self._locks[key]
        with lock:
            if key not in self._results:
                self._results[key] = compute()
        return cast(T, self._results[key])


def check_of(kind: str, summary: str, test: Code, result: TestResult, seat: str = "") -> Check:
    """The record of one run of a test, for the result's evidence."""
    outcome: Literal["passed", "failed", "inconclusive"] = "inconclusive"
    if result.outcome in ("passed", "failed", "exhausted"):
        outcome = "passed" if result.outcome == "passed" else "failed"
    output = clip(result.output, _SHOWN_OUTPUT)
    return Check(kind, outcome, summary, seat, test.language, test.source, output, test.path)
