"""Runs `cargo test`, offline."""

import json
import posixpath
import re
import shlex
import textwrap
from collections.abc import Iterator

from coalboard.domain.execution import Execution, Job
from coalboard.domain.replies import Code
from coalboard.languages.rust import RUST
from coalboard.runners.base import Failure, ProjectFiles, TestResult, TestRunner
from coalboard.runners.compiled import OUT_OF_RESOURCES, build_job, not_started
from coalboard.runners.layout import nearest, unused_path
from coalboard.runners.results import TestCase, conclude

CARGO_CACHE = 'export CARGO_TARGET_DIR="$XDG_CACHE_HOME/cargo" CARGO_PROFILE_DEV_DEBUG=0\n'
_CAPPED = """--config "target.'cfg(all())'.runner=['$TMPDIR/capped']" """
_LOOSE_FILE = '[package]\nname="{}"\nversion="0.1.0"\nedition="2021"\n[lib]\npath={}\n'
_MENDS = {
    r"\bcargo: (?:command )?not found": "Install Rust from rustup.rs.",
    r"^error: .*(?:toolchain .*(?:not installed|download)|rustup could not choose).*": (
        "Run `rustup toolchain install` in the project."
    ),
    r"^error: (?:no matching package|failed to (?:download|get|select a version)).*": (
        "Run `cargo fetch` in the project."
    ),
    r"^error: linker .* not found": "Install a C compiler.",
}
_TEST = re.compile(r"^test (.+?)(?: - should panic)? \.\.\. ((?s:.*?))(?=^test |^\n|\Z)", re.M)
_SECTION = re.compile(
    r"^---- (.+) stdout ----\n((?s:.*?))(?=^---- |^(?:failures|successes):$)", re.MULTILINE
)
_PANIC = re.compile(
    r"panicked at (?:'(?P<old>(?s:.*?))', )?(?P<path>\S+):(?P<line>\d+):\d+:?\n"
    r"(?P<message>(?s:.*?))(?=^note: |^thread '|\Z)",
    re.MULTILINE,
)
_RUNTIME_ERROR = re.compile(r"attempt to |index out of|range .* out of|called `|not (yet )?impl")


class _Crate:
    """The crate that holds a path. A file with no Cargo.toml above it is a library by itself."""

    def __init__(self, project: ProjectFiles, path: str) -> None:
        self._project = project
        self.manifest = nearest(project, path, "Cargo.toml")
        self.settings = project.read(self.manifest or "") or ""
        self.folder = posixpath.dirname(self.manifest or "")
        self.library = posixpath.join(self.folder, "src/lib.rs")

    @property
    def has_library(self) -> bool:
        return not self.manifest or self._project.has(self.library) or "[lib]" in self.settings

    @property
    def name(self) -> str:
        """The name by which a test imports the library."""
        above, _, library = self.settings.rpartition("[lib]")
        tables = f"{library.partition('[[')[0]}\n{above}"
        named = re.search(r"""^name *= *["'](.+?)["']""", tables, re.MULTILINE)
        return named[1].replace("-", "_") if named else _module_name(self._project.subject)

    def test_target(self, path: str) -> str | None:
        """Returns the name of the integration test that the file is, if it is one."""
        inner = path.removeprefix(f"{self.folder}/")
        found = re.fullmatch(r"tests/([^/]+)(?:\.rs|/main\.rs)", inner)
        return found[1] if found else None

    def new_test_path(self, name: str) -> str:
        return unused_path(self._project, posixpath.join(self.folder, f"tests/{name}.rs"))


class CargoTest(TestRunner):
    languages = (RUST.name, *RUST.tags)

    def job(self, project: ProjectFiles, test: Code) -> Job:
        crate = _Crate(project, test.path or project.subject)
        placed = _placed(project, test, "reproduction")
        files, first_line = {placed.path: placed.source}, 0
        if target := crate.test_target(placed.path):
            selection = f"--test {shlex.quote(target)}"
        elif placed.source == project.read(placed.path):  # The crate's own tests, of every kind.
            selection, files = "--no-fail-fast", {}
        else:
            selection = "--lib --bins" if crate.has_library else "--bins"
            old = project.read(placed.path) or ""
            if placed.source.startswith(old):
                selection, first_line = f"{selection} reproduction::", old.count("\n") + 1
        if not crate.manifest:
            root = project.subject if project.subject.endswith(".rs") else placed.path
            files["Cargo.toml"] = _LOOSE_FILE.format(_module_name(root), json.dumps(root))
        setup = f"{CARGO_CACHE}cd ./{shlex.quote(crate.folder)}\n"
        # `read` sees only the execution, so the job reports where the test's own lines begin.
        test_start = shlex.quote(f"{first_line} {placed.path if files else ''}")
        script = f"echo {test_start} >&3\n{setup}cargo {_CAPPED}test {selection}"
        script += " -- --test-threads=1 --show-output"
        warm_up = f"{setup}cargo test --no-run" if crate.manifest and project.tree else ""
        return build_job(project, files, script, warm_up)

    def read(self, execution: Execution) -> TestResult:
        text = execution.stdout
        started = len(re.findall(r"^running \d+ tests?$", text, re.MULTILINE))
        if not started:
            return not_started(execution, _MENDS, r"^error.*(?:\n *--> .*)?")
        finished = started == len(re.findall(r"^test result: ", text, re.MULTILINE))
        printed = "".join(said for _, said in _SECTION.findall(text))
        printed = re.sub(r"(?m)^(thread '.*') \(\d+\)", r"\1", printed)
        cases = list(_cases(execution))
        finished |= any(case.outcome == "exhausted" for case in cases)
        return conclude(execution, cases, finished=finished, printed=printed)

    def describe(self, project: ProjectFiles) -> str:
        if not project.subject.endswith(".rs"):
            return ""
        crate = _Crate(project, project.subject)
        private = "a `rust` fence with no path and `use super::*;`, which is added to the file"
        if not crate.has_library:
            return f"A Rust reproduction is `#[test]` functions in {private}."
        tables = re.findall(r"^\[(?:dev-)?dependencies\]((?:\n(?!\[).*)*)", crate.settings, re.M)
        dependencies = re.findall(r"^[\w-]+", "".join(tables), re.MULTILINE)
        path = posixpath.join(crate.folder, "tests/reproduction.rs")
        return (
            f"A Rust reproduction is `#[test]` functions for `cargo test`: `rust path={path}` with "
            f"`use {crate.name}::…`, or for private items {private}. "
            f"Crates: {', '.join(dependencies) or 'none'}."
        )

    def regression_test(self, project: ProjectFiles, test: Code, name: str) -> Code:
        """The test as a new file or, if it uses private items, added to the file that it tests."""
        placed = _placed(project, _as_integration_test(project, test), name)
        crate = _Crate(project, placed.path)
        if not crate.test_target(placed.path):
            return placed
        return Code("rust", placed.source, crate.new_test_path(name))

    def holds_tests(self, project: ProjectFiles, source: str) -> bool:
        return source.endswith(".rs") and project.has(source)


def _module_name(path: str) -> str:
    return re.sub(r"\W|^(?=\d)", "_", posixpath.basename(path).removesuffix(".rs"))


def _as_integration_test(project: ProjectFiles, test: Code) -> Code:
    """Rewrites a unit test to import the library by name, unless it calls a private function."""
    crate, code = _Crate(project, project.subject), project.read(project.subject) or ""
    words = set(re.findall(r"\w+", test.source)) - set(RUST.declarations(test.source))
    private = re.findall(r"^\s*(?:pub\(\w+\) )?fn (\w+)", code.partition("#[cfg(test)]")[0], re.M)
    if "super::" not in test.source or words.intersection(private) or not crate.has_library:
        return test
    module = _module_name(project.subject)
    is_public = f"pub mod {module};" in (project.read(crate.library) or "")
    scope = f"{crate.name}::{module}" if is_public else crate.name
    body = _unwrapped(test.source)
    inherited = words - set(RUST.imports(body))
    imports = [line for word, line in RUST.imports(code).items() if word in inherited]
    source = "\n".join([*imports, body]).replace("super::", f"{scope}::")
    return Code("rust", source.replace("crate::", f"{crate.name}::"))


def _unwrapped(source: str) -> str:
    """The contents of the source's one module, or else the source."""
    found = re.fullmatch(r"\s*(?:#\[cfg\(test\)\]\s*)?mod \w+ *\{\n(.*)\}\s*", source, re.DOTALL)
    return textwrap.dedent(found[1]) if found else source


def _placed(project: ProjectFiles, test: Code, name: str) -> Code:
    """The test as a file of `tests/`, or as a module at the end of the file that it tests."""
    crate, source = _Crate(project, test.path or project.subject), test.source
    if not re.search(r"#\[(\w+::)?test\b", source):
        source = re.sub(r"^fn main\(", "#[test]\nfn main(", source, flags=re.MULTILINE)
    if crate.test_target(test.path) and not re.search(r"^use (super|crate)::", source, re.M):
        return Code("rust", source, test.path)
    if project.has(test.path) and _shares_code(test.source, project.read(test.path) or ""):
        return test
    host = test.path if project.has(test.path) else project.subject
    is_private = re.search(r"\b(super|crate)::", source) or not crate.has_library
    if is_private and host.endswith(".rs"):
        return Code("rust", _with_test_module(project.read(host) or "", source, name), host)
    return Code("rust", source, crate.new_test_path(name))


def _with_test_module(code: str, tests: str, name: str) -> str:
    """Returns the code with the tests at its end, in a module that sees its private items."""
    tests = _unwrapped(tests)
    glob = "" if re.search(r"^use super::\*", tests, re.MULTILINE) else "use super::*;\n\n"
    earlier = len(re.findall(rf"^mod {name}(?:_\d+)? ", code, re.MULTILINE))
    name += f"_{earlier + 1}" if earlier and name != "reproduction" else ""
    return f"{code}\n#[cfg(test)]\nmod {name} {{\n{glob}{tests.rstrip()}\n}}\n"


def _shares_code(source: str, existing: str) -> bool:
    """Whether the source is a version of the whole file, and not only tests to add to it."""
    own = {each.name for each in RUST.functions(existing) if not each.name.startswith("tests.")}
    return source == existing or any(each.name in own for each in RUST.functions(source))


def _cases(execution: Execution) -> Iterator[TestCase]:
    sections = dict(_SECTION.findall(execution.stdout))
    for written, rest in _TEST.findall(execution.stdout):
        name = re.sub(r" \(line \d+\)", "", written)  # A fix moves the documented examples.
        ending = "".join(rest.split()[-1:])
        if ending == "FAILED":
            yield TestCase(name, "failed", _failure(sections.get(written, ""), execution.report))
        elif ending.endswith("ok"):
            yield TestCase(name, "passed")
        elif rest.startswith("ignored"):
            continue
        elif "has overflowed its stack" in execution.stderr:
            yield TestCase(name, "failed", Failure("StackOverflow", "the stack overflowed"))
        elif re.search(r"SIGKILL|SIGXCPU|memory allocation of .* failed", execution.stderr):
            yield TestCase(name, "exhausted", OUT_OF_RESOURCES)


def _failure(said: str, test_start: str) -> Failure:
    """Reads a failed test's output. A panic below `test_start`, "LINE PATH", is an assertion."""
    if not (panic := _PANIC.search(said)):
        return Failure("TestFailure", said.strip(), "did not panic" in said)
    message, line = (panic["old"] or panic["message"]).strip(), int(panic["line"])
    first_line, _, test_path = test_start.strip().partition(" ")
    if test_path:
        in_test = f"/{test_path}".endswith(f"/{panic['path']}") and line >= int(first_line)
    else:
        in_test = message.startswith("assertion")
    if not in_test:
        return Failure("panic", message, False, panic["path"], line)
    if _RUNTIME_ERROR.match(message):
        return Failure("panic", message)
    sides = re.search(r"^ *left: `?(.*?)`?,?\n *right: `?(.*?)`?$", message, re.MULTILINE)
    return Failure("AssertionError", message, True, compared=sides and (sides[1], sides[2]))


RUNNERS = (CargoTest(),)
