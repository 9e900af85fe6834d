"""Finds races in an async function that a language has described as steps on shared state."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce

LOCK = re.compile(
    r"(?<![a-z])(?:lock|mutex|sem(?:aphore)?\b|acquire|transaction|atomic|synchroni[sz]ed|cond)"
    r"|Lock|Mutex|Semaphore|Exclusive|Transaction"
)
WRITES = re.compile(r"(?:set|add|append|push|put|insert|create|save|store)(?![a-z])")
"""Methods that change their receiver."""
READS = re.compile(r"(?:get|has|includes|contains|exists?|find|indexOf|count|keys|load)(?![a-z])")
"""Methods that read their receiver."""
_PER_CALL = ("req", "res", "request", "response", "ctx", "kwargs", "options", "opts")
VALUE = "<value>"
"""The variable that holds the right side of an assignment while it is worked out."""


@dataclass(frozen=True)
class Pause:
    """An `await`."""


@dataclass(frozen=True)
class Leave:
    """A `return`, `raise` or jump: the steps after it are not on this path."""


@dataclass(frozen=True)
class Bind:
    """A local variable takes a value that was made from these places."""

    name: str
    reads: frozenset[str]


@dataclass(frozen=True)
class Test:
    """A condition that reads these places."""

    reads: frozenset[str]
    line: int


@dataclass(frozen=True)
class Write:
    """A place is given a value that was made from `reads`."""

    place: str
    reads: frozenset[str]
    line: int
    resets: bool = False
    """Whether it stores nothing, such as None: doing that twice does no harm."""


@dataclass(frozen=True)
class Fork:
    """A branch: one of the arms runs."""

    arms: Sequence[Sequence["Step"]]


Step = Pause | Leave | Bind | Test | Write | Fork


@dataclass(frozen=True)
class AsyncFunction:
    steps: Sequence[Step]
    own: frozenset[str]
    """Its local variables. A parameter that it never rebinds holds an object that others share."""


@dataclass
class _Path:
    """What is known on one way through a function. A place is a dotted name."""

    fresh: dict[str, int] = field(default_factory=dict)
    """The places tested since the last pause, with the line of the test."""
    stale: dict[str, int] = field(default_factory=dict)
    """The places tested before a pause, and not since."""
    copies: dict[str, frozenset[str]] = field(default_factory=dict)
    """By local variable, the shared places that its value came from."""
    stale_copies: dict[str, frozenset[str]] = field(default_factory=dict)
    """Those of `copies` that were made before a pause."""
    claimed: bool = False
    """Whether it tested and set something with no pause between, which keeps other calls out."""

    def mark_tested(self, place: str, line: int) -> None:
        self.stale.pop(place, None)
        self.fresh[place] = line

    def merge(self, other: "_Path") -> "_Path":
        self.fresh |= other.fresh
        self.stale |= other.stale
        for ours, theirs in ((self.copies, other.copies), (self.stale_copies, other.stale_copies)):
            ours |= {name: places.union(ours.get(name, ())) for name, places in theirs.items()}
        self.claimed |= other.claimed
        return self


def with_read(steps: list[Step], read: Bind | Test) -> list[Step]:
    """An expression's steps, with its read of the state put before its last pause."""
    pauses = [index for index, step in enumerate(steps) if isinstance(step, Pause)]
    at = pauses[-1] if pauses else len(steps)
    return [*steps[:at], read, *steps[at:]]


def stale_writes(function: AsyncFunction) -> dict[int, str]:
    """The shared places written on stale knowledge, by the line of the test, or else the write."""
    walker = _Walker(function.own)
    walker.follow(function.steps, _Path())
    return walker.found


@dataclass
class _Walker:
    own: frozenset[str]
    found: dict[int, str] = field(default_factory=dict)

    def follow(self, steps: Iterable[Step], path: _Path) -> _Path | None:
        """The state after the steps, or None if every path through them leaves."""
        for step in steps:
            match step:
                case Leave():
                    return None
                case Fork(arms):
                    ends = [end for arm in arms if (end := self.follow(arm, _Path().merge(path)))]
                    if not ends:
                        return None
                    path = reduce(_Path.merge, ends)
                case Pause():
                    path.stale, path.fresh = path.fresh | path.stale, {}
                    path.stale_copies = dict(path.copies)
                case Bind(name, reads):
                    self._bind(name, reads, path)
                case Test(reads, line):
                    self._test(reads, line, path)
                case Write():
                    self._write(step, path)
        return path

    def _bind(self, name: str, reads: frozenset[str], path: _Path) -> None:
        if name == VALUE or name in self.own:
            shared = {place for place in reads if self._is_shared(place, path)}
            path.copies[name] = _sources(reads, path.copies) | shared
            path.stale_copies[name] = _sources(reads, path.stale_copies)

    def _test(self, reads: frozenset[str], line: int, path: _Path) -> None:
        stale = _sources(reads, path.stale_copies)
        for place in _sources(reads, path.copies):
            if place in stale:
                path.stale.setdefault(place, line)
            else:
                path.mark_tested(place, line)
        for place in reads:
            if self._is_shared(place, path):
                path.mark_tested(place, line)

    def _write(self, write: Write, path: _Path) -> None:
        place = write.place
        if path.claimed or write.resets or not self._is_shared(place, path):
            return
        if place in path.stale or place in _sources(write.reads, path.stale_copies):
            self.found.setdefault(path.stale.get(place, write.line), place)
        elif place in path.fresh:
            path.claimed = True

    def _is_shared(self, place: str, path: _Path) -> bool:
        root, dot, _ = place.partition(".")
        if root in self.own:
            return bool(dot and path.copies.get(root))
        return place not in ("", "self", "this", "cls", VALUE) and root not in _PER_CALL


def _sources(reads: Iterable[str], copies: dict[str, frozenset[str]]) -> frozenset[str]:
    return frozenset().union(*(copies.get(place.partition(".")[0], ()) for place in reads))
