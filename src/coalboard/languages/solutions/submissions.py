"""The code in one reply, and which of it is the solution and which the tests."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from coalboard.domain.replies import Code
from coalboard.languages.solutions import SolutionLanguage, reader_of
from coalboard.languages.solutions.parts import Statement, defined_by, used_by
from coalboard.languages.typescript import UnsupportedTypeScriptError, strip_types

_MAX_FENCE_CHARACTERS = 100_000
_TEST_OR_DEMO = re.compile(r"(?:run)?_?[tT]est|(?:main|demo|check|run)$|\w+Tests?$")
_OPENS_A_TEST = re.compile(r"^\s{0,2}(?:assert|expect\(|(?:def )?test|describe\()", re.MULTILINE)


@dataclass(frozen=True)
class CodeBlock:
    """One fence of a reply, split into statements."""

    source: str
    """The fence's code in the language that is run."""
    statements: tuple[Statement, ...]
    typescript: str = ""
    """The fence as written, if it is TypeScript. `source` then has its types stripped."""

    @property
    def asserts(self) -> bool:
        return bool(_OPENS_A_TEST.search(self.source))

    def implements(self, name: str) -> bool:
        return any(
            name in each.defines and each.kind != "import" and not each.is_stub
            for each in self.statements
        )


@dataclass(frozen=True)
class Submission:
    """The code fences of one reply."""

    seat: str
    """Empty for the code that the task itself quotes."""
    fences: tuple[CodeBlock, ...]

    @property
    def statements(self) -> list[Statement]:
        return [statement for fence in self.fences for statement in fence.statements]

    def fence_of(self, entry: str) -> CodeBlock | None:
        """The last fence that defines the entry. A fence without tests is preferred."""
        versions = [fence for fence in reversed(self.fences) if fence.implements(entry)]
        return min(versions, key=lambda fence: fence.asserts, default=None)

    def solution(self, entry: str) -> list[Statement]:
        """The statements of the entry's fence and of the fences without tests."""
        own = self.fence_of(entry)
        fences = (fence for fence in self.fences if own and (fence is own or not fence.asserts))
        return [statement for fence in fences for statement in fence.statements]

    def stand_ins(self, entry: str) -> frozenset[str]:
        """The variables that its solution uses, and only its tests define."""
        own = self.fence_of(entry)
        code = own.statements if own else ()
        tests = (f for f in self.fences if f is not own and re.search("assert|expect", f.source))
        variables = (s for fence in tests for s in fence.statements if s.kind == "variable")
        return (used_by(code) - defined_by(code)) & defined_by(variables)

    @cached_property
    def definitions(self) -> list[Statement]:
        """Its functions and classes, other than those that serve its tests and demos."""
        found = [
            (fence, statement)
            for fence in self.fences
            for statement in fence.statements
            if (statement.callable or statement.kind == "broken") and statement.defines
            if not any(map(_TEST_OR_DEMO.match, statement.defines))
        ]
        return [each for fence, each in found if not fence.asserts] or [each for _, each in found]

    @cached_property
    def roots(self) -> list[str]:
        """The definitions that are not helpers of another, the most used by its tests last."""
        definitions = self.definitions
        helpers = {name for each in definitions for name in each.uses - each.defines}
        names = [name for each in definitions for name in sorted(each.defines - helpers)]
        return sorted(names, key=self.test_uses.__getitem__)

    @cached_property
    def test_uses(self) -> Counter[str]:
        """How many statements of its tests and demos use each name."""
        definitions = self.definitions
        return Counter(n for each in self.statements if each not in definitions for n in each.uses)


def read_submission(seat: str, codes: Iterable[Code], language: SolutionLanguage) -> Submission:
    """The fences that can run in the language. Those that need a compiler are left out."""
    fences = []
    for code in codes:
        source, typescript = code.source, ""
        if (code.language, language) == ("typescript", "javascript"):
            try:
                source, typescript = strip_types(source), source
            except UnsupportedTypeScriptError:
                continue
        elif code.language not in (language, ""):
            continue
        if len(source) <= _MAX_FENCE_CHARACTERS:
            statements = tuple(reader_of(language).statements(source))
            fences.append(CodeBlock(source, statements, typescript))
    return Submission(seat, tuple(fences))
