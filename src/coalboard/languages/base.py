"""What CoalBoard needs to know about a programming language."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from coalboard.languages.conventions import Conventions
from coalboard.languages.edits import between

TEST_PATH = re.compile(
    r"(^|/)(tests?|__tests__|specs?|__snapshots__|testdata)/"
    r"|(^|/)(test[_-][^/]*|tests?|[^/]*[._-](test|spec))\.\w+$"
)
"""The names of test files and folders that all languages share."""

_STUB = re.compile(
    r"[\s{};]*(?:(?:#.*|//.*|/\*.*?\*/|\.\.\.|pass|:"
    r"|(?:raise|throw|panic|todo!|unimplemented!)"
    r"(?:\(\)|.*(?i:not ?implemented|todo).*))[\s{};]*)*+"
)


@dataclass(frozen=True)
class Function:
    """A function or method that no other function encloses. Offsets count UTF-8 bytes."""

    name: str
    """With its class, as in `Cart.total`. A second one of the same name ends in `#2`."""
    first_line: int
    last_line: int
    span: tuple[int, int]
    """The whole definition, with its decorators."""
    body: tuple[int, int]
    """The body, without the docstring."""
    doc: str
    """The docstring, or the comment above the definition."""

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2].partition("#")[0]

    @property
    def lines(self) -> range:
        return range(self.first_line, self.last_line + 1)

    def text_in(self, source: str) -> str:
        """Returns the whole definition, from the source in which it was found."""
        return between(source, *self.span)


@dataclass(frozen=True)
class TestTraits:
    """What the syntax of a test shows about it."""

    asserts: bool = False
    catches_errors: bool = False
    """It has a handler, or expects an error, so it can pass although the code raised."""
    swallows_errors: bool = False
    """It can also pass although one of its own checks failed."""
    starts_threads: bool = False
    reads_source: bool = False
    """It inspects the text or bytecode of functions."""
    replaces: frozenset[str] = frozenset()
    """The attribute names that it assigns to, patches or mocks on other objects."""


class Language(Protocol):
    """Reads and edits one programming language. No method raises on source that does not parse."""

    name: str
    suffixes: tuple[str, ...]
    tags: tuple[str, ...]
    """The words that open a Markdown fence in this language."""
    typical_lines: str
    """A pattern that tells its code from others' in a fence with no tag. It may be empty."""
    comment: str
    """What starts a comment that runs to the end of the line."""
    conventions: Conventions

    def functions(self, source: str) -> Sequence[Function]: ...

    def function_lines(self, source: str) -> Sequence[range]:
        """The line numbers of every function, inner ones included."""

    def fingerprint(self, source: str) -> str:
        """A text that is equal for sources that differ only in layout, comments and own names."""

    def is_test_file(self, path: str) -> bool: ...

    def statements(self, source: str) -> Sequence[range]:
        """The line numbers of each top-level statement, with the comments above it."""

    def without_bodies(self, source: str, functions: Sequence[Function]) -> str:
        """The source with a placeholder for the body of each of these functions."""

    def with_rewrite(self, source: str, rewrite: str, names: Sequence[str]) -> str | None:
        """The source with the named functions taken from `rewrite`, and the imports and new
        helpers that they need. None if the rewrite has a real body for none of them."""

    def sabotaged(self, source: str, function: Function) -> Sequence[str]:
        """Versions of the source that still compile, in which the function does no work.

        A test that passes on all of them does not check the function.
        """

    def test_traits(self, source: str) -> TestTraits: ...

    def raises_at(self, source: str, line: int) -> bool:
        """Whether the line is part of a statement that raises an error on purpose."""


def numbered(functions: Iterable[Function]) -> tuple[Function, ...]:
    """The functions, with `#2` and so on after each name that is taken already."""
    seen = Counter[str]()
    result = []
    for each in functions:
        seen[each.name] += 1
        repeated = seen[each.name] > 1
        result.append(replace(each, name=f"{each.name}#{seen[each.name]}") if repeated else each)
    return tuple(result)


def is_stub(body: str) -> bool:
    """Whether a function's body is a placeholder."""
    return bool(_STUB.fullmatch(body))


def needed(definitions: Mapping[str, str], text: str) -> list[str]:
    """The definitions, by name, that the text uses directly or through one another, in order."""
    used: set[str] = set()
    while fresh := set(re.findall(r"[\w$]+", text)).intersection(definitions) - used:
        used |= fresh
        text = "\n".join(definitions[name] for name in fresh)
    return list(dict.fromkeys(code for name, code in definitions.items() if name in used))
