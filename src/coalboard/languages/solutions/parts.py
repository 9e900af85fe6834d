"""The parts of a source file, in terms that fit both languages."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from coalboard.languages.values import Value

ANONYMOUS = "_exported_"
"""The name given to a function that a module exports without one."""

Kind = Literal["import", "function", "class", "variable", "export", "demo", "other", "broken"]
Relation = Literal["equal", "unequal", "identical", "true"]


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: str = ""
    optional: bool = False


@dataclass(frozen=True)
class Signature:
    name: str
    """`total`; for a class, `Cart` is its constructor and `Cart.add` a method."""
    parameters: tuple[Parameter, ...]
    asynchronous: bool = False


@dataclass(frozen=True)
class Statement:
    """One top-level statement of a solution."""

    kind: Kind
    """`demo` is whatever prints, asserts or exits at the top level."""
    text: str
    defines: frozenset[str] = frozenset()
    uses: frozenset[str] = frozenset()
    """Names that it takes from outside itself."""
    signatures: tuple[Signature, ...] = ()
    is_stub: bool = False
    """Whether it is a definition whose body is still to be written."""
    fault: str = ""
    """Why a `broken` statement does not parse."""

    @property
    def callable(self) -> bool:
        return self.kind in ("function", "class")


@dataclass(frozen=True)
class Expectation:
    """What must hold of the values that one `_see_` call reports."""

    check: int
    relation: Relation
    literal: tuple[Value, ...] = ()
    """The expected value where the test spells it out. It is not sent to the sandbox."""


@dataclass(frozen=True)
class Step:
    """One statement of a test suite."""

    kind: Literal["definition", "variable", "action", "assertion", "input", "group"]
    """An `input` is a call whose result is dropped or printed; a `group` is a test function."""
    text: str = ""
    code: str = ""
    """The text, with its assertions turned into calls of `_see_`."""
    defines: frozenset[str] = frozenset()
    uses: frozenset[str] = frozenset()
    expectations: tuple[Expectation, ...] = ()
    asserts: bool = False
    children: tuple["Step", ...] = ()


def defined_by(parts: Iterable[Statement | Step]) -> frozenset[str]:
    return frozenset(name for part in parts for name in part.defines)


def used_by(parts: Iterable[Statement | Step]) -> frozenset[str]:
    return frozenset(name for part in parts for name in part.uses)
