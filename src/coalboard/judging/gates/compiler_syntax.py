"""The syntax of Go, Rust, Java, shell scripts and SQL.

Tree-sitter's grammars lag behind the languages, so they only choose the files to ask about.
An error is verified when the language's own parser, in the sandbox, refuses the file as well.
"""

import re
from collections.abc import Iterator

from coalboard.domain.execution import MEBIBYTE, Job, Limits
from coalboard.domain.rulings import Finding
from coalboard.judging.gates._gate import File, Gate, NotCheckedError
from coalboard.judging.gates._malformed import first_error, has_unpaired_brackets, malformed
from coalboard.judging.gates._sql import find_sql_error
from coalboard.languages.syntax import line_of, parse
from coalboard.runners.layout import nearest

_LIMITS = Limits(cpu_seconds=30, memory_bytes=2048 * MEBIBYTE)
# Each prints its version to descriptor 3, and parses the file `a` without running any of it.
_PARSERS = {
    "go": "go env GOVERSION >&3; cp a a.go; gofmt -l a.go",
    "rust": """export RUSTC_BOOTSTRAP=1
        flag=$(rustc -Z help | grep -oE 'parse-(crate-root-)?only' | head -1)
        for edition in 2015 2024 2021; do
            rustc -Z "$flag" --edition $edition --error-format short a 2>said && exit
        done; cat said >&2; exit 1""",
    "java": """javac -version >&3; cp a a.java
        javac -proc:none -encoding UTF-8 -XDshould-stop.ifNoError=PARSE a.java""",
    "shell": "bash -O extglob -n a",
}
_ERROR_MESSAGE = re.compile(
    r"^a(?:\.go:|\.java:|:|: line )(\d+):(?:\d+:)? (?!warning)(?:error\S*: )?(.+)", re.MULTILINE
)
# rustc's parser also holds rules that earlier releases left to a later pass.
_RUST_GRAMMAR = re.compile("expected|missing|unclosed|unterminated|mismatched|unknown start")
_VERSIONS = {
    "go": (("go.mod",), r"(?m)^go 1\.(\d+)"),
    "java": (
        ("pom.xml", "build.gradle", "build.gradle.kts"),
        r"(?:(?:release|source|java\.version)>|Version\.of\(|VERSION_)(\d+)",
    ),
}
_NOT_BUILT = re.compile(r"(^|/)(resources|tests/[^/]+|templates?)/.*\.(rs|java)$|(^|/)_[^/]*\.go$")
_NEVER_COMPILED = "The build may never compile this file."
_OTHER_SHELL = re.compile(r"\A#!(?!.*\b(?:ba|da)?sh\b)|\A#compdef|^\s*alias |^__\w+__:?$", re.M)
_ENDS_SCRIPT = re.compile(r"(exit|exec)\b")
_NAMES = {"go": "Go", "rust": "Rust", "java": "Java", "shell": "shell"}


class CompilerSyntax(Gate):
    name = "Go, Rust, Java, shell and SQL syntax"
    languages = (*_PARSERS, "sql")

    def inspect(self, file: File) -> Iterator[Finding]:
        if not parse(file.text, file.language.replace("shell", "bash")).root_node.has_error:
            return
        if file.language == "sql":
            if error := find_sql_error(file.text):
                doubt = "No database was asked, and the dialects of SQL differ."
                yield from malformed(self, file, "SQL", *error, doubt)
        elif file.language == "shell" and _OTHER_SHELL.search(file.text):
            raise NotCheckedError("it is not a plain sh or bash script")
        elif refusal := self._parse_error(file):
            yield from malformed(self, file, _NAMES[file.language], *refusal)

    def _parse_error(self, file: File) -> tuple[int, str, str | None] | None:
        """The line, the error, and any reason to doubt it. None if the file is valid."""
        job = Job("shell", _PARSERS[file.language], {"a": file.text}, limits=_LIMITS)
        run = self.project.lab.execute(job) if self.project.lab else None
        if run and run.succeeded:
            return None
        # A shell's `case` leaves brackets unpaired on purpose.
        unpaired = file.language != "shell" and has_unpaired_brackets(file)
        if not (run and (message := _ERROR_MESSAGE.search(run.stderr))):
            if not unpaired:
                raise NotCheckedError("its parser did not run; see `coalboard doctor`")
            doubt = "One parser refuses it, and the language's own did not run."
            return line_of(first_error(file.tree)), "its brackets do not pair up", doubt
        line = int(message[1])
        if file.language == "shell" and any(map(_ENDS_SCRIPT.match, file.lines[: line - 1])):
            raise NotCheckedError("the script ends before the part that does not parse")
        is_beyond_grammar = file.language == "rust" and not _RUST_GRAMMAR.search(message[2])
        if not unpaired and (is_beyond_grammar or self._may_be_newer(file, run.report)):
            raise NotCheckedError(f"it may need another version of {_NAMES[file.language]}")
        is_unbuilt = _NOT_BUILT.search(file.path) or "//go:build ignore" in file.text
        return line, message[2][:200], _NEVER_COMPILED if is_unbuilt else None

    def _may_be_newer(self, file: File, version: str) -> bool:
        """Whether the project asks for a later version of the language than the parser has."""
        if file.language not in _VERSIONS:
            return False
        names, pattern = _VERSIONS[file.language]
        project = self.project.files
        wanted = re.findall(pattern, project.read(nearest(project, file.path, *names) or "") or "")
        installed = re.search(r"(?:go1\.|javac )(\d+)", version)
        return not installed or any(int(each) > int(installed[1]) for each in wanted)


GATE = CompilerSyntax
