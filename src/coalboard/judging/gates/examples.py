"""The examples in docstrings and JSDoc comments, run in the sandbox."""

from collections.abc import Iterator

from coalboard.domain.rulings import Finding
from coalboard.judging.examples import ExampleRunner
from coalboard.judging.gates._gate import File, Gate, Project, Rule
from coalboard.languages.docstrings import PythonFile
from coalboard.languages.files import SCRIPT_LANGUAGES
from coalboard.runners.examples import suites
from coalboard.runners.examples.jobs import Suite

_WRONG = Rule(
    "docstring-example",
    "verified",
    "high",
    "correctness",
    "The example was run twice in the sandbox, and gave the same wrong result both times.",
)


class Examples(Gate):
    name = "docstring examples"
    languages = SCRIPT_LANGUAGES

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._suites: dict[str, Suite] = {}

    def applies_to(self, file: File) -> bool:
        runnable = self.project.lab is not None and not file.path.endswith((".pyi", ".d.ts"))
        if not (runnable and super().applies_to(file) and suites.may_hold_examples(file.text)):
            return False
        try:
            suite = self._read(file)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return ">>>" in file.text  # So that `inspect` names the file as not checked.
        if suite.groups or suite.unreadable:
            self._suites[file.path] = suite
        return file.path in self._suites

    def inspect(self, file: File) -> tuple[()]:
        suite = self._suites.get(file.path) or self._read(file)
        for line, why in () if self.project.fragments else suite.unreadable:
            self.skip(f"{file.path}:{line}", why)
        return ()

    def finish(self) -> Iterator[Finding]:
        project = self.project
        if project.lab is None:
            return
        runner = ExampleRunner(project.files, project.lab)
        for wrong in runner.wrong_examples([s for s in self._suites.values() if s.groups]):
            check = wrong.check("docstring" if wrong.suite.module else "comment")
            file = project.file(wrong.suite.path)
            yield file.finding(_WRONG.doubted(wrong.doubt), wrong.case.line, check.summary, check)
        self.could_not_run = runner.could_not_run
        for place, why in runner.not_run:
            self.skip(place, why)

    def _read(self, file: File) -> Suite:
        if file.language == "python":
            parsed = PythonFile(file.path, file.text, file.module)
            return suites.read_python_suite(parsed, self.project.paths)
        return suites.read_script_suite(file.path, file.text)


GATE = Examples
