"""Reads the code in each reply, and finds which functions the task asks for."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from coalboard.domain.replies import Code, Task, Voice
from coalboard.languages.solutions import SolutionLanguage, as_runnable, reader_of
from coalboard.languages.solutions.parts import Statement

MAX_FENCE_CHARACTERS = 100_000
_SCAFFOLD = re.compile(r"(?:run)?_?[tT]est|(?:main|demo|check|run)$|\w+Tests?$")


@dataclass(frozen=True)
class Fence:
    source: str
    """In the language that is run."""
    statements: tuple[Statement, ...]
    typescript: str = ""
    """The fence as written, where `source` is that without its types."""

    @property
    def asserts(self) -> bool:
        return bool(
            re.search(r"^\s{0,2}(?:assert|expect\(|(?:def )?test|describe\()", self.source, re.M)
        )

    def implements(self, name: str) -> bool:
        return any(
            name in each.defines and each.kind != "import" and not each.is_stub
            for each in self.statements
        )


@dataclass(frozen=True)
class Submission:
    seat: str
    fences: tuple[Fence, ...]

    @property
    def statements(self) -> list[Statement]:
        return [statement for fence in self.fences for statement in fence.statements]

    def fence_of(self, entry: str) -> Fence | None:
        """The last fence that defines the entry. A fence without tests is preferred."""
        versions = [fence for fence in reversed(self.fences) if fence.implements(entry)]
        return min(versions, key=lambda fence: fence.asserts, default=None)

    def solution(self, entry: str) -> list[Statement]:
        """The code around its entry, less the fences that only test."""
        own = self.fence_of(entry)
        fences = (fence for fence in self.fences if own and (fence is own or not fence.asserts))
        return [statement for fence in fences for statement in fence.statements]

    def stand_ins(self, entry: str) -> set[str]:
        """The variables that its solution uses, and only its tests define."""
        own = self.fence_of(entry)
        code = own.statements if own else ()
        free = {name for each in code for name in each.uses if not _defines(code, name)}
        tests = (f for f in self.fences if f is not own and re.search("assert|expect", f.source))
        variables = (s for fence in tests for s in fence.statements if s.kind == "variable")
        return free.intersection(name for each in variables for name in each.defines)

    @cached_property
    def definitions(self) -> list[Statement]:
        """Its functions and classes, other than those that serve its tests and demos."""
        found = [
            (fence, statement)
            for fence in self.fences
            for statement in fence.statements
            if (statement.callable or statement.kind == "broken") and statement.defines
            if not any(map(_SCAFFOLD.match, statement.defines))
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


@dataclass(frozen=True)
class RequestedCode:
    entry: str
    others: tuple[str, ...] = ()
    """Further functions that the task asks for."""
    named: bool = True
    """False where the task gives no name, so that each seat chose its own."""
    collaborators: frozenset[str] = frozenset()
    """What the task says is there already. A seat that defines one is only mocking it."""
    method: str = ""
    """The name in the task, where the replies make it a method of the class `entry`."""

    @property
    def names(self) -> tuple[str, ...]:
        return (self.entry, *self.others)


def fences_of(codes: Iterable[Code], language: SolutionLanguage) -> tuple[Fence, ...]:
    fences = []
    for code in codes:
        source = as_runnable(code.source, code.language, language)
        if source is not None and len(source) <= MAX_FENCE_CHARACTERS:
            statements = tuple(reader_of(language).statements(source))
            fences.append(Fence(source, statements, code.source * (code.language == "typescript")))
    return tuple(fences)


def submissions_of(voices: Sequence[Voice], language: SolutionLanguage) -> list[Submission]:
    return [
        Submission(voice.seat, fences_of(voice.reply.code, language))
        for voice in sorted(voices, key=lambda voice: (voice.seat, voice.reply.text))
        if not voice.reply.abstains
    ]


def requested_code(
    task: Task, quoted: Sequence[Statement], submissions: Sequence[Submission]
) -> RequestedCode | None:
    """The function or class that the task asks for, or None if no reply defines one."""
    defined = Counter(n for s in submissions for n in {n for d in s.definitions for n in d.defines})
    roots = Counter(name for submission in submissions for name in set(submission.roots))
    tested = sum((submission.test_uses for submission in submissions), Counter[str]())
    given = {name for each in quoted if not each.is_stub for name in each.defines}
    # A mock beside the tests counts here, so that it can be known for one.
    callables = (each for s in submissions for each in s.statements if each.callable)
    names = {*defined, *(name for each in callables for name in each.defines)}
    asked = {name for name in names if _is_named(name, task.text)}

    def likelihood(name: str) -> tuple[bool, bool, int, int, str]:
        return name in asked - given, name in asked, roots[name], tested[name], name

    entry = task.entry_point.partition(".")[0] or max(
        {*defined, *asked}, key=likelihood, default=""
    )
    if not entry:
        return None
    # The task may name a function that the replies make a method of a class of their own.
    signatures = (s.name for each in submissions for d in each.definitions for s in d.signatures)
    methods = sorted({name.partition(".") for name in signatures if "." in name})
    named_methods = [each for each in methods if _is_named(each[2], task.text)]
    for owner, _, method in methods:
        wrapped = method == entry and entry not in defined
        if wrapped or (not asked and named_methods == [(entry, ".", method)]):
            return RequestedCode(owner, method=method)
    named = entry in asked or bool(task.entry_point and (asked or entry not in defined))
    solutions = [each.solution(entry) for each in submissions if each.solution(entry)]
    shared = {name for name in defined if all(_defines(each, name) for each in solutions)}
    presumed = frozenset((asked - given - shared) & _helpers(entry, solutions))
    mocked = {name for each in submissions for name in each.stand_ins(entry)} - given
    presumed |= mocked.intersection(re.findall(r"\w+", task.text))
    others = (
        (asked & defined.keys()) - given - presumed
        if named
        else {n for n in shared if tested[n] and roots[n]}
    )
    return RequestedCode(entry, tuple(sorted(others - {entry})), named, presumed)


def _defines(statements: Iterable[Statement], name: str) -> bool:
    return any(name in statement.defines for statement in statements)


def _helpers(entry: str, solutions: Iterable[Sequence[Statement]]) -> set[str]:
    entries = (each for statements in solutions for each in statements if entry in each.defines)
    return {name for each in entries for name in each.uses} - {entry}


def _is_named(name: str, text: str) -> bool:
    """Whether the task uses the word as a name, rather than as English."""
    word = re.escape(name)
    coined = re.search(r"_|[a-z][A-Z]|\d", name)
    marked = rf"\b{word}\(|`{word}`|\b(?:def|function|class|called|named) {word}\b"
    return bool(re.search(rf"\b{word}\b" if coined else marked, text))
