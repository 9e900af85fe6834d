"""What a test runner is given, and what it reports."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol

from coalboard.domain.execution import Execution, Job, Tree
from coalboard.domain.replies import Code
from coalboard.domain.target import Target

Files = Mapping[str, str | None]
"""Text by path. None stands for a deleted file."""

Outcome = Literal["passed", "failed", "exhausted", "broken", "unavailable"]

NO_TEST_RAN = "No test ran: there were none, or all were skipped."


@dataclass(frozen=True)
class ProjectFiles:
    """A project's files, with some changes laid over them."""

    tree: Tree | None
    """None where `changes` holds all the files that there are."""
    stored_paths: Collection[str]
    read_stored: Callable[[str], str]
    changes: Files = field(default_factory=dict)
    subject: str = ""
    """The file under test. The project file nearest to it decides on the runner, and a script
    may use its top-level names without importing them."""
    removed_by_diff: tuple[str, ...] = ()
    """The paths that the audited diff deletes or renames."""

    @classmethod
    def of(cls, target: Target) -> "ProjectFiles":
        paths, removed = frozenset(target.paths), target.selection.removed
        return cls(target.tree, paths, target.read, removed_by_diff=removed)

    @property
    def paths(self) -> list[str]:
        return sorted(filter(self.has, {*self.stored_paths, *self.changes}))

    def has(self, path: str) -> bool:
        return self.changes[path] is not None if path in self.changes else path in self.stored_paths

    def read(self, path: str) -> str | None:
        """The file's text, or None if there is no such file."""
        if path in self.changes:
            return self.changes[path]
        return self.read_stored(path) if path in self.stored_paths else None

    def changed(self, files: Files) -> "ProjectFiles":
        """Returns the project with these files laid over it too."""
        return replace(self, changes=dict(sorted({**self.changes, **files}.items())))

    def about(self, subject: str) -> "ProjectFiles":
        """Returns the same files, with this path as the file under test."""
        return replace(self, subject=subject)


@dataclass(frozen=True)
class Failure:
    """The first thing that went wrong in a test."""

    error: str
    """The name of the error, such as `AssertionError` or `TypeError`."""
    message: str = ""
    is_assertion: bool = False
    """True if a check in the test failed, and False if the code crashed."""
    path: str = ""
    line: int = 0
    """The innermost place in the project's own source, where the runner reports one."""
    compared: tuple[str, str] | None = None
    """The two sides of a failed equality, as text, where the runner reports them."""


@dataclass(frozen=True)
class TestResult:
    outcome: Outcome
    """`passed`: at least one test ran to its end, and none failed.
    `failed`: a test loaded and ran, and an assertion or the code failed.
    `exhausted`: it used up its CPU time or memory.
    `broken`: it could not run. It did not compile, load or get collected, or it ended early.
    `unavailable`: it could not run, because this machine or the sandbox lacks something.
    """
    summary: str
    """A sentence that says what happened and, for `unavailable`, how to mend it."""
    output: str = ""
    """What the runner printed, for a person to read."""
    printed: str = ""
    """What the test itself printed, with nothing that varies between equal runs."""
    failure: Failure | None = None
    passed_tests: frozenset[str] = frozenset()
    failed_tests: frozenset[str] = frozenset()
    """Test names, the same from run to run, where the runner reports them."""

    @property
    def ran(self) -> bool:
        """Whether the tests ran to their end, passing or failing."""
        return self.outcome in ("passed", "failed")


class TestRunner(Protocol):
    """Runs one kind of test. A runner subclasses this, and its module lists it in `RUNNERS`."""

    languages: tuple[str, ...] = ()
    """The fence tags of the tests that it runs."""

    def accepts(self, project: ProjectFiles, test: Code) -> bool:
        """Whether this project would run the test with this runner."""
        return test.language in self.languages

    def job(self, project: ProjectFiles, test: Code) -> Job:
        """Returns the job that runs the test, or raises CannotRunError."""

    def read(self, execution: Execution) -> TestResult: ...

    def describe(self, project: ProjectFiles) -> str:
        """What a seat must know to write a test for the subject. Empty if it is not this runner
        that tests the subject."""
        return ""

    def holds_tests(self, project: ProjectFiles, source: str) -> bool:
        """Whether this source file, run as a test, runs the tests that lie within the code."""
        return False

    def regression_test(self, project: ProjectFiles, test: Code, name: str) -> Code | None:
        """Returns a test in one of `languages` as a new file that this runner collects.

        `name`, of letters, digits and underscores, goes in its path. The result is None if the
        project would not keep the test under this runner.
        """
        return None
