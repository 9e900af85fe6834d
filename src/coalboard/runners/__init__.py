"""Runs tests in the sandbox. A module that sets `RUNNERS` is found and used."""

import importlib
import pkgutil
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cache
from pathlib import PurePosixPath

from coalboard.domain.execution import Execution, Job, Lab
from coalboard.domain.replies import Code
from coalboard.languages import language_for, language_tagged
from coalboard.languages.files import is_code
from coalboard.runners import command as commands
from coalboard.runners.base import Failure, Files, Outcome, ProjectFiles, TestResult, TestRunner
from coalboard.runners.layout import deleted_module, place_in, tests_near, unused_path
from coalboard.runners.results import CannotRunError, merged

__all__ = [
    "Failure",
    "Files",
    "Outcome",
    "ProjectFiles",
    "TestResult",
    "TestRunner",
    "describe",
    "regression_test",
    "run_command",
    "run_project_tests",
    "run_test",
    "run_test_files",
    "tests_for",
]

_PROJECT_TEST_SECONDS = 30.0
_LONGEST_DESCRIPTION = 349
_ANY_SCRIPT = "Write a reproduction as a python, js or sh script, which runs from the root."
_MISSING_MODULE = re.compile(r"(?:No module named|Cannot find (?:module|package)) '([^']+)'")


def run_test(
    lab: Lab, project: ProjectFiles, test: Code, environment: Mapping[str, str] | None = None
) -> TestResult:
    """Runs one script or test file with the runner that the project would use for it."""
    try:
        runner, job = _prepare(project, test)
    except CannotRunError as error:
        return error.result
    job = replace(job, environment={**job.environment, **(environment or {})})
    return _read(runner, lab.execute(job), project, test.path)


def run_command(lab: Lab, project: ProjectFiles, command: str) -> TestResult:
    """Runs the user's own test command on a copy of the project."""
    return _located(commands.read(lab.execute(commands.job(project, command))), project)


def run_project_tests(lab: Lab, project: ProjectFiles, near: Collection[str]) -> TestResult | None:
    """Runs the project's test files that bear on these source files. None if there are none."""
    results = run_test_files(lab, project, tests_for(project, near))
    return merged(results) if results else None


def tests_for(project: ProjectFiles, near: Collection[str]) -> dict[str, str]:
    """The files with tests that bear on these source files, each with the file that it tests."""
    within = {path: path for path in near if any(r.holds_tests(project, path) for r in _runners())}
    return tests_near(project, near) | within


def run_test_files(
    lab: Lab, project: ProjectFiles, tests: Mapping[str, str]
) -> dict[str, TestResult]:
    """Runs test files of the project, each mapped to the file that it tests, on all cores."""
    results: dict[str, TestResult] = {}
    prepared: dict[str, tuple[TestRunner, Job]] = {}
    for path, subject in tests.items():
        if language := language_for(path):
            test = Code(language.name, project.read(path) or "", path)
            try:
                prepared[path] = _prepare(project.about(subject), test)
            except CannotRunError as error:
                results[path] = error.result
    executions = lab.execute_all([_with_more_time(job) for _, job in prepared.values()])
    for (path, (runner, _)), execution in zip(prepared.items(), executions, strict=True):
        results[path] = _read(runner, execution, project, path)
    return results


def regression_test(project: ProjectFiles, test: Code, name: str) -> Code:
    """The reproduction as a new file that the project's own runner collects."""
    name = "_".join(re.findall(r"[a-z0-9]+", name.lower()))[:60].strip("_") or "regression"
    for runner in _runners():
        # A runner that names no languages tells by itself whether the test is one of its own.
        may_keep = test.language in runner.languages or not runner.languages
        if may_keep and (written := runner.regression_test(project, test, name)):
            return written
    language = language_for(test.path) or language_tagged(test.language)
    path = test.path or f"tests/test_{name}{language.suffixes[0] if language else '.txt'}"
    return replace(test, path=unused_path(project, path))


def describe(project: ProjectFiles) -> str:
    """Tells a seat which runner and packages the project has for its subject, if that is code."""
    descriptions = (runner.describe(project) for runner in _runners())
    fallback = _ANY_SCRIPT if is_code(project.subject) else ""
    return next(filter(None, descriptions), fallback)[:_LONGEST_DESCRIPTION]


@cache
def _runners() -> tuple[TestRunner, ...]:
    """The runners, in the order in which they are asked. `script` takes what the others leave."""
    names = sorted((each.name == "script", each.name) for each in pkgutil.iter_modules(__path__))
    modules = (importlib.import_module(f"{__name__}.{name}") for _, name in names)
    return tuple(each for module in modules for each in getattr(module, "RUNNERS", ()))


def _prepare(project: ProjectFiles, test: Code) -> tuple[TestRunner, Job]:
    """Returns the first runner that accepts the test, and its job, or raises CannotRunError."""
    path = PurePosixPath(test.path)
    if path.is_absolute() or ".." in path.parts:
        raise CannotRunError("broken", f"The path {test.path} lies outside the project.")
    test = replace(test, path=path.as_posix() if path.parts else "")
    for runner in _runners():
        if runner.accepts(project, test):
            return runner, runner.job(project, test)
    # A seat can write its test again in a language that is known, so that counts as its own fault.
    raise CannotRunError(
        "unavailable" if language_tagged(test.language) else "broken",
        f"No runner takes this {test.language or 'untagged'} test. Give it a path where the "
        "project keeps its tests, or write it as a python, js or sh script.",
    )


def _with_more_time(job: Job) -> Job:
    seconds = max(job.limits.cpu_seconds, _PROJECT_TEST_SECONDS)
    wall_seconds = max(job.limits.wall_seconds, 3 * seconds)
    return replace(job, limits=replace(job.limits, cpu_seconds=seconds, wall_seconds=wall_seconds))


def _read(runner: TestRunner, execution: Execution, project: ProjectFiles, path: str) -> TestResult:
    """Returns the runner's result, with what only the project's files can add to it."""
    result = _located(runner.read(execution), project, path)
    missing = _MISSING_MODULE.search(result.summary) if result.outcome == "unavailable" else None
    if missing and (deleted := deleted_module(project, missing[1])):
        # It stays unavailable: the change may have swapped the file for a package of that name.
        summary = f"The test needs the module {missing[1]}, and {deleted} is no longer there."
        return replace(result, summary=f"{summary} Restore that file, or mend the import.")
    return result


def _located(result: TestResult, project: ProjectFiles, test_path: str | None = None) -> TestResult:
    """The result, with its failure placed in a file that the project has, or nowhere."""
    failure = result.failure
    if failure is None or (project.has(failure.path) and failure.path != test_path):
        return result
    if test_path is None:
        path, line = place_in(result.output, project)
    else:
        path, line = place_in(f"{failure.path}:{failure.line}", project.changed({test_path: None}))
    return replace(result, failure=replace(failure, path=path, line=line))
