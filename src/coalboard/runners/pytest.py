"""Runs pytest, with the project's own settings, conftest files and plug-ins."""

import posixpath
from dataclasses import replace

from coalboard.domain.execution import MEBIBYTE, Execution, Job, Limits
from coalboard.domain.replies import Code
from coalboard.runners.base import ProjectFiles, TestResult, TestRunner
from coalboard.runners.harnesses import REPRODUCTION
from coalboard.runners.python_project import (
    has_tests,
    python_job,
    python_packages,
    read_python,
    uses_pytest,
)
from coalboard.runners.python_regression import as_test_file, folder_for

_LIMITS = Limits(cpu_seconds=20.0, wall_seconds=90.0, memory_bytes=2048 * MEBIBYTE)


class Pytest(TestRunner):
    languages = ("python",)

    def accepts(self, project: ProjectFiles, test: Code) -> bool:
        if test.language != "python" or not has_tests(test.source) or project.tree is None:
            return False
        is_installed = "pytest" in python_packages(project)
        return is_installed or uses_pytest(project, test.path or project.subject)

    def job(self, project: ProjectFiles, test: Code) -> Job:
        name = f"test_{REPRODUCTION}.py"
        path = test.path or posixpath.join(folder_for(project, test.source), name)
        job = python_job(project, test, _LIMITS, path)
        if project.tree and project.tree.python:
            return job
        # The plug-ins that are installed beside CoalBoard are not the project's.
        return replace(job, environment={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})

    def read(self, execution: Execution) -> TestResult:
        return read_python(execution)

    def describe(self, project: ProjectFiles) -> str:
        packages = python_packages(project)
        if not project.subject.endswith(".py") or "pytest" not in packages:
            return ""
        return (
            "A Python reproduction is a script, or pytest tests with the project's fixtures. "
            f"Installed: {', '.join(packages)}."
        )

    def regression_test(self, project: ProjectFiles, test: Code, name: str) -> Code | None:
        if not uses_pytest(project, test.path or project.subject):
            return None
        return as_test_file(project, test, name, for_pytest=True)


RUNNERS = (Pytest(),)
