"""Runs shell scripts, which pass if they reach their own end with exit code 0."""

import re
import shlex
from dataclasses import replace

from coalboard.domain.execution import Execution, Job
from coalboard.domain.replies import Code
from coalboard.languages.edits import SourceEdit, splice
from coalboard.languages.shell import SHELL
from coalboard.languages.syntax import text_of
from coalboard.runners.base import Failure, ProjectFiles, TestResult, TestRunner
from coalboard.runners.harnesses import PROGRAM_LIMITS, REPRODUCTION
from coalboard.runners.layout import unused_path
from coalboard.runners.results import TestCase, conclude

_COMMAND = "{shell} -n {path} || {{ echo unparsed >&3; exit 2; }}; exec {shell} {path}"
# Tells the script's own end from an `exit` in a file that it sources.
_OWN_EXIT = 'coalboard_exit() { set -- "${1:-$?}"; echo ended >&3; exit "$1"; }; '
_NEEDS_BASH = re.compile(r"\A#!.*bash|\[\[ |^\s*source |pipefail|<\(|<<<|\w=\(", re.MULTILINE)
_MISSING = re.compile(r"(?:: ([\w+-]+): (?:command )?not found|No module named '(\w+)')$", re.M)
_NOT_LOADED = re.compile(
    r".*(?:: not found|: \.: |: line \d+: \S+: No such file|cannot open|can't open file"
    r"|[Ss]yntax ?[Ee]rror|ImportError|Cannot find module|build failed|could not compile).*"
)
_CRASHED = re.compile(r"^(?!Assert)\w*(?:Error|Exception)\b|^panic: |panicked at", re.MULTILINE)


class ShellScript(TestRunner):
    languages = ("shell",)

    def job(self, project: ProjectFiles, test: Code) -> Job:
        source = _with_subject(project, test.source)
        sourced = project.subject.endswith(SHELL.suffixes) and project.subject in source
        texts = (source, project.read(project.subject) or "" if sourced else "")
        shell = "bash" if any(map(_NEEDS_BASH.search, texts)) else "sh"
        exits = [node for node in SHELL.captured(source, "assertion") if text_of(node) == "exit"]
        source = splice(source, [SourceEdit(*node.byte_range, "coalboard_exit") for node in exits])
        path = test.path or f"{REPRODUCTION}.sh"
        files = {**project.changes, path: f"{_OWN_EXIT}{source}\ncoalboard_exit\n"}
        command = _COMMAND.format(shell=shell, path=shlex.quote(f"./{path}"))
        return Job("shell", command, files, tree=project.tree, limits=PROGRAM_LIMITS)

    def read(self, execution: Execution) -> TestResult:
        status, errors = execution.exit_code, execution.stderr
        last = "".join((errors or execution.stdout).strip().splitlines()[-1:])[:300]
        failure = Failure(f"exit code {status}", last, status < 126 and not _CRASHED.search(errors))
        case = TestCase("", "failed", failure) if status else TestCase("", "passed")
        if missing := _MISSING.search(errors):
            mend = f"Install {missing[1] or missing[2]}."
            case = TestCase("", "unavailable", Failure("an error", missing[0][:300]), mend)
        elif "unparsed" in execution.report or (status and _NOT_LOADED.search(errors)):
            case = TestCase("", "broken", replace(failure, is_assertion=False))
        finished = execution.end == "exited" and bool(status or "ended" in execution.report)
        cases = [case] if finished else []
        return conclude(execution, cases, finished=finished, printed=execution.stdout)

    def describe(self, project: ProjectFiles) -> str:
        is_shell = project.subject.endswith(SHELL.suffixes)
        return "A reproduction is an sh script, run from the root, that exits 1." * is_shell

    def regression_test(self, project: ProjectFiles, test: Code, name: str) -> Code:
        source = _with_subject(project, test.source).strip("\n") + "\n"
        shebang = "#!/usr/bin/env bash\n" if _NEEDS_BASH.search(source) else "#!/bin/sh\n"
        source = source if source.startswith("#!") else shebang + source
        return Code("shell", source, unused_path(project, test.path or f"tests/test_{name}.sh"))


def _with_subject(project: ProjectFiles, source: str) -> str:
    """The script, sourcing the subject first if it calls its functions and never names it."""
    if not project.subject.endswith(SHELL.suffixes) or project.subject.split("/")[-1] in source:
        return source
    names = {each.name for each in SHELL.functions(project.read(project.subject) or "")}
    calls = names.intersection(re.findall(r"[\w-]+", source))
    return f". {shlex.quote(f'./{project.subject}')}\n{source}" if calls else source


RUNNERS = (ShellScript(),)
