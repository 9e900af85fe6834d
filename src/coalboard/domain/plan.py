"""The options that a protocol is run with, and what it returns."""

from dataclasses import dataclass

from coalboard.domain.rulings import Patch, Rigor, Ruling, Severity


@dataclass(frozen=True)
class GateCommand:
    """A check that the user configured."""

    name: str
    command: str
    """A shell command, run in the sandbox at the root of a copy of the project."""


@dataclass(frozen=True)
class Plan:
    """The options that a protocol follows, settled before it starts."""

    rigor: Rigor = "standard"
    today: str = ""
    """The day on which the run began. A model that does not know it gives last year's facts."""
    sources: tuple[str, ...] = ()
    kind: str = ""
    """The kind of answer that the user asked for, if any."""
    summarise: bool = True
    gates_only: bool = False
    fix: bool = False
    test_command: str | None = None
    gate_commands: tuple[GateCommand, ...] = ()
    baseline: frozenset[str] = frozenset()
    fail_on: Severity | None = None


@dataclass(frozen=True)
class Outcome:
    """What a protocol returns."""

    ruling: Ruling
    patch: Patch | None = None
    """To be staged. The protocol itself writes no file."""
