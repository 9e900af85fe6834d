"""The base class of gates, and the files and project that a gate is given."""

import ast
import re
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Literal

from tree_sitter import Node

from coalboard.documents import read_plain_document, reader_for
from coalboard.domain.documents import Document, DocumentTable
from coalboard.domain.execution import Lab, Tree
from coalboard.domain.rulings import Check, Finding, FindingStatus, Severity
from coalboard.judging.gates._markdown import Markdown
from coalboard.languages import is_test_file
from coalboard.languages.files import language_of
from coalboard.languages.syntax import parse
from coalboard.runners.base import ProjectFiles

Category = Literal["correctness", "security", "concurrency", "document"]

FILE_CHARACTERS = 2_000_000

_QUOTE_CHARACTERS = 200
_SAMPLE_PATH = re.compile(
    r"(^|/)(test_?data|test-data|__fixtures__)/|(?i:(issue|request)_template)"
    r"|(^|/)(tests?|__tests__|testing)/(.*/)?\w*(data|fixtures|cases|samples|resources|invalid)/"
)
PARSED_NAME = "<file under a gate>"
# A target's bad escape sequences are not our user's warnings.
warnings.filterwarnings("ignore", module=PARSED_NAME)


def gated_as(path: str) -> str:
    """The name under which gates know a file's kind: its language, `document`, or else empty."""
    return language_of(path) or ("document" if reader_for(path) else "")


class NotCheckedError(Exception):
    """A gate cannot judge a file. The message says why."""


@dataclass(frozen=True)
class Rule:
    """A kind of finding, with the status and severity that it gets."""

    name: str
    status: FindingStatus
    severity: Severity
    category: Category
    reason: str
    """Why a finding under this rule has its status."""

    def doubted(self, reason: str | None, severity: Severity = "low") -> "Rule":
        """The rule lowered to `suspected` for this reason. With no reason it is unchanged."""
        if not reason:
            return self
        return replace(self, status="suspected", severity=severity, reason=reason)


@dataclass(frozen=True)
class File:
    """A file's text. All gates share its parses, which are made on first use."""

    path: str
    text: str
    document: Document | None = None
    """The places and tables of a file that has a DocumentReader."""

    @cached_property
    def language(self) -> str:
        return gated_as(self.path)

    @property
    def is_markdown(self) -> bool:
        """True of a notebook too, whose cells are read as Markdown."""
        return self.language == "markdown" or self.path.lower().endswith(".ipynb")

    @property
    def tables(self) -> Iterable[DocumentTable]:
        if self.is_markdown:
            return self.markdown.tables() if "|" in self.text else ()
        return self.document.tables if self.document else ()

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @property
    def is_test(self) -> bool:
        return is_test_file(self.path) or "/testing/" in f"/{self.path}"

    @cached_property
    def markdown(self) -> Markdown:
        return Markdown(self.text)

    @cached_property
    def module(self) -> ast.Module:
        """The Python syntax tree. Raises SyntaxError."""
        return ast.parse(self.text, PARSED_NAME)

    @property
    def tree(self) -> Node:
        """The root of tree-sitter's syntax tree."""
        return parse(self.text, self.language).root_node

    @property
    def script(self) -> Node:
        """The name under which released gates read `tree`."""
        return self.tree

    def finding(
        self, rule: Rule, line: int, claim: str, *evidence: Check, column: int | None = None
    ) -> Finding:
        """A finding on this file. The claim must name no line number, since it is fingerprinted."""
        line = max(1, min(line, len(self.lines) - self.text.endswith("\n")))
        if _SAMPLE_PATH.search(self.path):
            rule = rule.doubted("A test's input or an issue form may be like this on purpose.")
        return Finding(
            rule.status,
            rule.name,
            self.path,
            line,
            claim,
            rule.severity,
            self.lines[line - 1].strip()[:_QUOTE_CHARACTERS],
            rule.category,
            reason=rule.reason,
            evidence=evidence,
            place=self.document.place(line, column) if self.document else "",
        )


@dataclass(frozen=True)
class Project:
    """The project around the files that the gates check."""

    paths: Collection[str]
    read: Callable[[str], str]
    exists: Callable[[str], bool] | None = None
    """Tells whether a file or folder exists. None if only `paths` is known of the project."""
    lab: Lab | None = None
    """Runs jobs in the sandbox. None if the gates must run no code."""
    tree: Tree | None = None
    overlay: Mapping[str, str | None] = field(default_factory=dict)
    """The files that differ from the tree's."""
    fragments: bool = False
    """Whether the files are quotations, which may depend on things that they do not show."""
    extracted: Callable[[str], Document | None] = lambda path: None
    """For a PDF or the like, gives the document from which `read` takes its text."""

    @property
    def files(self) -> ProjectFiles:
        """The project as the test runners take it."""
        return ProjectFiles(self.tree, self.paths, self.read, self.overlay)

    def file(self, path: str) -> File:
        text = self.read(path)
        return File(path, text, read_plain_document(path, text) or self.extracted(path))


class Gate:
    """One model-free check. Each run makes its own instance.

    A module in this package that sets `GATE` to a subclass is found and run.
    """

    name: ClassVar[str]
    languages: ClassVar[Collection[str]]

    def __init__(self, project: Project) -> None:
        self.project = project
        self.paths: list[str] = []
        """The files that the gate has applied to so far."""
        self.not_checked: dict[str, bool] = {}
        """Each note that `skip` has made, and whether it is a gap."""
        self.could_not_run = False

    def applies_to(self, file: File) -> bool:
        return file.language in self.languages

    def inspect(self, file: File) -> Iterable[Finding]:
        """The findings in one file. To keep memory flat, a gate must not keep the File."""
        return ()

    def finish(self) -> Iterable[Finding]:
        """The findings of work that is done on all the files at once, after the last `inspect`."""
        return ()

    def skip(self, place: str, why: str, *, is_gap: bool = False) -> None:
        """Lists a file, or a `path:line`, as not checked. A gap makes the audit incomplete."""
        self.not_checked[f"{place}: {self.name} not checked: {why}"] = is_gap
