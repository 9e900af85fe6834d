"""Runs SQL on an empty SQLite database, by way of a Python script."""

import re
from dataclasses import replace

from coalboard.domain.execution import Execution, Job
from coalboard.domain.replies import Code
from coalboard.runners.base import ProjectFiles, TestResult, TestRunner
from coalboard.runners.harnesses import script_limits
from coalboard.runners.python_project import python_job, read_python
from coalboard.runners.python_regression import as_test_file
from coalboard.runners.results import CannotRunError

_READ = re.compile(r"^\.read +['\"]?([^'\";\s]+).*", re.MULTILINE)
_SCRIPT = """\
import sqlite3
from pathlib import Path

database, statement, checks = sqlite3.connect(":memory:", isolation_level=None), "", []
for path in {paths!r}:
    database.executescript(Path(path).read_text("utf-8-sig"))
for part in {sql!r}.split(";"):
    statement += part + ";"
    if sqlite3.complete_statement(statement):
        cursor = database.execute(statement)
        if cursor.description and cursor.description[0][0] == "ok":
            checks.append((statement.strip(), cursor.fetchall()))
        statement = ""
if not checks:
    raise SyntaxError("no query with a column named ok was run")
for statement, rows in checks:
    assert rows and all(row[0] for row in rows), statement
"""


class Sqlite(TestRunner):
    languages = ("sql",)

    def job(self, project: ProjectFiles, test: Code) -> Job:
        if absent := [path for path in _READ.findall(test.source) if not project.has(path)]:
            raise CannotRunError("broken", f"The test reads {absent[0]}, which does not exist.")
        return python_job(project, _script(project, test), script_limits(test.source))

    def read(self, execution: Execution) -> TestResult:
        result = read_python(execution)
        # SQLite raises this for a statement that it cannot compile.
        is_invalid = result.failure is not None and result.failure.error == "OperationalError"
        return replace(result, outcome="broken") if is_invalid else result

    def describe(self, project: ProjectFiles) -> str:
        return project.subject.endswith(".sql") * (
            "A reproduction is a Python script with sqlite3, or an sql fence that loads files "
            "with `.read PATH` and checks with `SELECT a = b AS ok;`. Only SQLite is there."
        )

    def regression_test(self, project: ProjectFiles, test: Code, name: str) -> Code:
        return as_test_file(project, _script(project, test), name, for_pytest=False)


def _script(project: ProjectFiles, test: Code) -> Code:
    paths = _READ.findall(test.source) or [project.subject] * project.subject.endswith(".sql")
    return Code("python", _SCRIPT.format(paths=paths, sql=_READ.sub("", test.source)))


RUNNERS = (Sqlite(),)
