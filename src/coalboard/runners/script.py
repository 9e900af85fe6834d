"""Runs the Python and Node tests that need no test framework from the project."""

from coalboard.domain.execution import Execution, Job
from coalboard.domain.replies import Code
from coalboard.runners import node_regression, python_regression
from coalboard.runners.base import ProjectFiles, TestResult, TestRunner
from coalboard.runners.harnesses import script_limits
from coalboard.runners.node_imports import is_node
from coalboard.runners.node_job import node_job
from coalboard.runners.node_packages import node_packages
from coalboard.runners.node_results import read_node
from coalboard.runners.python_project import python_job, python_packages, read_python


class PythonScript(TestRunner):
    """Runs scripts and unittest. Plain test functions run on a small stand-in for pytest."""

    languages = ("python",)

    def job(self, project: ProjectFiles, test: Code) -> Job:
        return python_job(project, test, script_limits(test.source))

    def read(self, execution: Execution) -> TestResult:
        return read_python(execution)

    def describe(self, project: ProjectFiles) -> str:
        if not project.subject.endswith((".py", ".pyw")):
            return ""
        packages = ", ".join(["the standard library", *python_packages(project)])
        return f"A reproduction is a Python script with asserts. It can import {packages}."

    def regression_test(self, project: ProjectFiles, test: Code, name: str) -> Code:
        return python_regression.as_test_file(project, test, name, for_pytest=False)


class NodeScript(TestRunner):
    """Runs scripts, and tests that use `test`, `describe` and `it` from `node:test`."""

    languages = ("javascript", "typescript")

    def job(self, project: ProjectFiles, test: Code) -> Job:
        return node_job(project, test)

    def read(self, execution: Execution) -> TestResult:
        return read_node(execution)

    def describe(self, project: ProjectFiles) -> str:
        if not is_node(project.subject):
            return ""
        packages = ", ".join(node_packages(project)) or "none"
        return (
            "A reproduction is a Node script with node:assert, run from the root. There is no "
            f"`expect`. Installed packages: {packages}."
        )

    def regression_test(self, project: ProjectFiles, test: Code, name: str) -> Code:
        return node_regression.as_test_file(project, test, name, "node:test")


RUNNERS = (PythonScript(), NodeScript())
