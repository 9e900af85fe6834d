"""Runs Vitest and Jest, with the settings of the package that is nearest to the test."""

import posixpath
import re
import shlex
from dataclasses import dataclass

from coalboard.domain.execution import MEBIBYTE, Execution, Job, Limits
from coalboard.domain.replies import Code
from coalboard.languages import is_test_file
from coalboard.runners.base import ProjectFiles, TestResult, TestRunner
from coalboard.runners.harnesses import REPRODUCTION, harness
from coalboard.runners.node_imports import is_node
from coalboard.runners.node_job import needs_compiler
from coalboard.runners.node_packages import (
    declared_node_packages,
    find_node_package,
    node_manifest,
    node_packages,
)
from coalboard.runners.node_regression import as_test_at, as_test_file, defines_tests
from coalboard.runners.node_results import read_node
from coalboard.runners.results import CannotRunError
from coalboard.workspace.paths import ancestors

_LIMITS = Limits(cpu_seconds=60.0, wall_seconds=120.0, memory_bytes=4096 * MEBIBYTE, processes=128)
_REPORTER = ".coalboard-reporter.cjs"
_CONFIG_SUFFIXES = ("ts", "js", "mjs", "cjs", "mts", "cts", "json")
_CONFIG_OPTION = re.compile(r"(?:--config|-c)[ =]([\w./-]+)")
_USES_FRAMEWORK = re.compile(r"(?<![\w$.])(?:expect\(|vi\.|jest\.)")


@dataclass(frozen=True)
class NodeFramework(TestRunner):
    name: str
    module: str
    """What a test imports `test` and `expect` from."""
    options: str
    languages: tuple[str, ...] = ("javascript", "typescript")

    def accepts(self, project: ProjectFiles, test: Code) -> bool:
        if test.language not in self.languages or "node:test" in test.source:
            return False
        if self._home(project, test.path) is None:
            return False
        if _USES_FRAMEWORK.search(test.source):
            return True
        if not find_node_package(project, test.path or project.subject, self.name):
            return False
        return defines_tests(test.source) or needs_compiler(project, test)

    def job(self, project: ProjectFiles, test: Code) -> Job:
        home = self._home(project, test.path) or ""
        if not find_node_package(project, test.path or project.subject, self.name):
            mend = f"{self.name} is not installed. Run `npm install` in {home or 'the project'}."
            raise CannotRunError("unavailable", mend)
        if not is_test_file(test.path):
            test = as_test_file(project, test, REPRODUCTION, self.module)
        elif project.read(test.path) != test.source:
            test = as_test_at(project, test, test.path, "reproduction", self.module)
        script = _test_script(project, home)
        config = [f"--config={path}" for path in _CONFIG_OPTION.findall(script)[:1]]
        folders = ancestors(test.path)
        programs = "".join(f'"$PWD"/{shlex.quote(f"{up}/node_modules/.bin")}:' for up in folders)
        flag = "--experimental-vm-modules"
        # The sandbox may have options of its own in this variable.
        command = f'export NODE_OPTIONS="$NODE_OPTIONS {flag}"; ' if flag in script else ""
        command += (
            f'ROOT=$PWD PATH={programs}$PATH; cd "$ROOT"/{shlex.quote(home)} && exec {self.name} '
            f'{self.options} {shlex.join(config)} "$ROOT"/{shlex.quote(test.path)}'
        )
        files = {**project.changes, test.path: test.source, _REPORTER: harness("reporter.cjs")}
        return Job("shell", command, files, tree=project.tree, limits=_LIMITS)

    def read(self, execution: Execution) -> TestResult:
        return read_node(execution)

    def describe(self, project: ProjectFiles) -> str:
        if not is_node(project.subject) or self._home(project, "") is None:
            return ""
        if not find_node_package(project, project.subject, self.name):
            return ""
        return (
            f"A reproduction is a {self.name} test with `expect`. Without a path on its fence, it "
            f"imports from the root, as in ./{project.subject}. "
            f"Installed: {', '.join(node_packages(project))}."
        )

    def regression_test(self, project: ProjectFiles, test: Code, name: str) -> Code | None:
        if self._home(project, test.path) is None:
            return None
        return as_test_file(project, test, name, self.module)

    def _home(self, project: ProjectFiles, path: str) -> str | None:
        """Returns the nearest folder that is set up for a test framework, if it is this one."""
        for folder in ancestors(path or project.subject or "."):
            script = _test_script(project, folder)
            chosen = re.findall(r"\b(?:vitest|jest|mocha|ava|node --test)\b", script)
            chosen = chosen or [each.name for each in RUNNERS if each._is_set_up(project, folder)]
            if chosen:
                return folder if chosen[0] == self.name else None
        return None

    def _is_set_up(self, project: ProjectFiles, folder: str) -> bool:
        manifest = posixpath.join(folder, "package.json")
        configs = (posixpath.join(folder, f"{self.name}.config.{s}") for s in _CONFIG_SUFFIXES)
        declared = [*declared_node_packages(project, manifest), *node_manifest(project, manifest)]
        return self.name in declared or any(map(project.has, configs))


def _test_script(project: ProjectFiles, folder: str) -> str:
    scripts = node_manifest(project, posixpath.join(folder, "package.json")).get("scripts")
    return str(scripts.get("test", "")) if isinstance(scripts, dict) else ""


# A test's own time limit is raised, so that a busy machine does not look like a deadlock.
RUNNERS = (
    NodeFramework(
        "vitest",
        "vitest",
        f'run --reporter=default --reporter="$ROOT/{_REPORTER}" --no-cache --bail=0 --retry=0 '
        "--coverage.enabled=false --testTimeout=20000",
    ),
    NodeFramework(
        "jest",
        "@jest/globals",
        f'--reporters=default --reporters="$ROOT/{_REPORTER}" --runInBand --ci --forceExit '
        "--coverage=false --watchman=false --testTimeout=20000 --runTestsByPath",
    ),
)
