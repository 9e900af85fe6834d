"""Runs `go test`, with the race detector for a test that starts goroutines."""

import contextlib
import json
import posixpath
import re
import shlex
from collections import defaultdict
from dataclasses import replace

from coalboard.domain.execution import Execution, Job
from coalboard.domain.replies import Code
from coalboard.languages.edits import insertion, splice
from coalboard.languages.go import GO
from coalboard.languages.syntax import text_of, walk
from coalboard.runners.base import Failure, ProjectFiles, TestResult, TestRunner
from coalboard.runners.compiled import CAPPED, OUT_OF_RESOURCES, build_job, not_started
from coalboard.runners.layout import nearest, unused_path
from coalboard.runners.results import CannotRunError, TestCase, conclude

# The race detector needs a C compiler and a kernel that suits it, so the warm-up tries it.
_TRY_RACE = """echo 'package main; func main() {}' >"$TMPDIR/race.go"
CGO_ENABLED=1 go run -race "$TMPDIR/race.go" && touch "$XDG_CACHE_HOME/race"
"""
_USE_RACE = '[ -e "$XDG_CACHE_HOME/race" ] && export CGO_ENABLED=1 GOFLAGS="$GOFLAGS -race"\n'
_BUILD_DEPENDENCIES = (
    "go list -e -export testing testing/internal/testdeps; go list -e -export -test ./..."
)
_MENDS = {
    r"\bgo: (?:command )?not found": "Install Go from go.dev/dl.",
    r".*(?:module lookup disabled|missing go.sum entry|inconsistent vendoring).*": (
        "Run `go mod download`, or `go mod vendor`, in the project."
    ),
    r".*(?:toolchain not available|requires go >=|note: module requires Go).*": "Install that Go.",
    r"cgo: C compiler .*": "Install a C compiler.",
}
_ERROR = r"^\S+\.go:\d+.*|^panic: .*|^go: .*|^found packages .*"
_STAGED = re.compile(r"_regression(?:_\d+)?_test\.go$")
_NAMES = ("identifier", "type_identifier")
_FRAMING = re.compile(r"\s*(?:=== [A-Z]+ |--- [A-Z]+: )|(?:ok  |FAIL)\t")
_CRASH = re.compile(r"^(?:panic|fatal error): (.*?)(?: \[recovered.*)?$", re.MULTILINE)
_FRAME = re.compile(r"^\s+(?!/)(\S+(?<!_test)\.go):(\d+)(?: \+0x|$)", re.MULTILINE)
_COMPARED = re.compile(r"(?:got:?| =) (.+?)[,;]? (?:want|expected):? (.+)")


class GoTest(TestRunner):
    languages = (GO.name, *GO.tags)

    def job(self, project: ProjectFiles, test: Code) -> Job:
        test = _as_test_file(project, test)
        names = [each.name for each in GO.functions(test.source) if each.name != "TestMain"]
        tests = [name for name in names if re.fullmatch(r"(Test|Example|Fuzz)\w*", name)]
        module = nearest(project, test.path, "go.mod")
        folder = posixpath.dirname(test.path)
        races = GO.test_traits(test.source).starts_threads
        setup = "" if module else "export GO111MODULE=off\n"
        warm_up = f"{setup}cd ./{shlex.quote(posixpath.dirname(module or test.path))}\n"
        warm_up += _TRY_RACE * races + _USE_RACE + _BUILD_DEPENDENCIES
        only = shlex.quote(f"^({'|'.join(tests)})$")
        script = f"{setup}{_USE_RACE}cd ./{shlex.quote(folder)}\n"
        if _STAGED.search(test.path) and test.source != project.read(test.path):
            # The user's own `go test` vets each test, so one that is to be staged must pass that.
            complaint = shlex.quote(f"{posixpath.basename(test.path)}:")
            script += f"go vet . 2>&1 | grep -F {complaint} && exit 1\n"
        script += f"go test -json -vet=off -count=1 -timeout=60s -exec={CAPPED} -run={only} ."
        return build_job(project, {test.path: test.source}, script, warm_up)

    def read(self, execution: Execution) -> TestResult:
        text, states, said = _read_events(execution.stdout)
        execution = replace(execution, stdout=text)
        if not states:
            return not_started(execution, _MENDS, _ERROR)
        printed = "".join(said[name] for name in states)
        cases = [TestCase(name, "passed") for name in states if states[name] == "pass"]
        # A parent fails with its subtest, and a crash can leave a test with no ending.
        for name in sorted(states, key=lambda name: not said[name]):
            if states[name] in ("fail", "run"):
                cases += _failed(name, said[name] + said[""], ended=states[name] == "fail")
        failed = any(case.outcome != "passed" for case in cases)
        finished = failed or (execution.succeeded and "run" not in states.values())
        return conclude(execution, cases, finished=finished, printed=printed)

    def describe(self, project: ProjectFiles) -> str:
        if not project.subject.endswith(".go"):
            return ""
        module = project.read(nearest(project, project.subject, "go.mod") or "") or ""
        facts = re.findall(r"^(?:module|go) +\S+", module, re.MULTILINE)
        required = re.findall(r"^(?:require)?\s+(\S+) v\S+$", module, re.MULTILINE)
        path = _new_test_path(project, project.subject)
        return (
            f"A Go reproduction is a test file that `go test` runs, as in `go path={path}`, in "
            f"package {_package_of(project)}. A test with goroutines gets -race. "
            f"{', '.join(facts) or 'No go.mod'}. Modules: {', '.join(required) or 'none'}."
        )

    def regression_test(self, project: ProjectFiles, test: Code, name: str) -> Code:
        # The last word keeps a name such as `x_windows` from limiting the file to one system.
        stem = f"{name.removesuffix('_regression')}_regression"
        path = _new_test_path(project, test.path or project.subject, stem)
        return _as_test_file(project, replace(test, path=path))


def _new_test_path(project: ProjectFiles, beside: str, stem: str = "reproduction") -> str:
    return unused_path(project, posixpath.join(posixpath.dirname(beside), f"{stem}_test.go"))


def _package_of(project: ProjectFiles) -> str:
    found = re.search(r"^package (\w+)", project.read(project.subject) or "", re.MULTILINE)
    return found[1] if found else "main"


def _as_test_file(project: ProjectFiles, test: Code) -> Code:
    """The test with a package, a path that `go test` reads, and no name that a neighbour has."""
    source, path = test.source, test.path
    if not GO.captured(source, "header"):
        source = f"package {_package_of(project)}\n\n{source}"
    if "main" in GO.declarations(source) and "func Test" not in source:
        raise CannotRunError("broken", "A Go reproduction is a test: `func TestX(t *testing.T)`.")
    if not path.endswith("_test.go"):
        path = _new_test_path(project, path or project.subject)
    if source == project.read(path):
        return Code("go", source, path)
    folder = posixpath.dirname(path)
    beside = (each for each in project.paths if posixpath.dirname(each) == folder and each != path)
    texts = (project.read(each) or "" for each in beside if each.endswith("_test.go"))
    taken = {name for text in texts for name in GO.declarations(text)}
    clashes = taken.intersection(GO.declarations(source)) - {"init", "_"}
    number = next(n for n in range(2, len(taken) + 3) if not {f"{c}_{n}" for c in clashes} & taken)
    names = (node for node in walk(GO.tree(source).root_node) if node.type in _NAMES)
    edits = [insertion(node.end_byte, f"_{number}") for node in names if text_of(node) in clashes]
    return Code("go", splice(source, edits), path)


def _read_events(stdout: str) -> tuple[str, dict[str, str], dict[str, str]]:
    """Reads `go test -json`: its plain text, each test's last action, and each test's output.

    The output that belongs to no test is under the empty name.
    """
    text, states, said = "", dict[str, str](), defaultdict[str, str](str)
    for line in stdout.splitlines():
        event = {"Output": f"{line}\n"}
        with contextlib.suppress(ValueError):
            event = json.loads(line) if line.startswith("{") else event
        name, output = event.get("Test", ""), event.get("Output", "")
        text += output
        said[name] += "" if _FRAMING.match(output) else output
        if name and event.get("Action") in ("run", "pass", "fail", "skip"):
            states[name] = event["Action"]
    # Before Go 1.20, a test whose process exits is given the outcome of its package.
    ended = set(re.findall(r"--- (?:PASS|FAIL|SKIP): (\S+)", text))
    return text, {name: states[name] if name in ended else "run" for name in states}, said


def _failed(name: str, output: str, *, ended: bool) -> list[TestCase]:
    """The case for a test that did not pass. There is none if the process simply exited."""
    crash, frame = _CRASH.search(output), _FRAME.search(output)
    path, line = (frame[1], int(frame[2])) if frame else ("", 0)
    if re.search(r"^signal: (killed|CPU time)|^panic: test timed out|out of memory$", output, re.M):
        return [TestCase(name, "exhausted", OUT_OF_RESOURCES)]
    if crash and "os.Exit(0)" not in crash[1]:
        return [TestCase(name, "failed", Failure("panic", crash[1], False, path, line))]
    if crash or not ended:
        return []
    if "WARNING: DATA RACE" in output:
        failure = Failure("DataRace", "the race detector found a data race", True, path, line)
        return [TestCase(name, "failed", failure)]
    message = re.sub(r"^\s*\S+\.go:\d+: |^FAIL\b.*|^exit status.*", "", output, flags=re.M).strip()
    sides = _COMPARED.search(message)
    compared = (sides[1], sides[2]) if sides else None
    return [TestCase(name, "failed", Failure("TestFailure", message, True, compared=compared))]


RUNNERS = (GoTest(),)
