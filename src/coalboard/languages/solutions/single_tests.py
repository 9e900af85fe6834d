"""Splits test suites into single tests, so that a bad test does not affect the others."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from coalboard.languages.solutions import SolutionLanguage, reader_of
from coalboard.languages.solutions.parts import Expectation, Step, defined_by, used_by
from coalboard.languages.solutions.submissions import Submission

_MAX_TESTS_PER_SEAT = 60
_MAX_STEPS = 300
_ASYNC = re.compile(r"(?:(?:const|let|var) \w+ = )?async\b")
_SETS_GLOBAL = re.compile(r"global(?:This|s\(\))?[.\[]|Object\.assign\(global")
_PRINTING = ("print(", "console.", "unittest.main", "sys.exit", "process.exit")
_READ_METHOD = re.compile(r"(?:[=,] *|\w\()(?:await )?[\w.]+\.(\w+)\(")


@dataclass(frozen=True)
class SingleTest:
    """One assertion, with the earlier statements that it depends on."""

    text: str
    """The test as a person would read and rerun it."""
    headline: str
    """The assertion alone, on one line."""
    code: str
    """The test as it is run: it reports values by calling `_see_(check, *values)`."""
    expectations: tuple[Expectation, ...] = ()
    asserts: bool = True
    """False for a bare call, which offers an input and expects nothing."""
    control: str = ""
    """For a test of side effects, its code with the program never called. That has to fail."""
    seats: frozenset[str] = frozenset()
    """The seats that wrote it."""
    suites: frozenset[int] = frozenset()
    """The numbers of the distinct replies that hold it."""
    is_example: bool = False
    raises: str = ""
    prints: str | None = None
    """An example may state an error, or an output that counts as its value if it is printed."""

    @property
    def seconded(self) -> bool:
        """True if two seats wrote this test, in replies that are not copies."""
        return len(self.seats) > 1 and len(self.suites) > 1

    @property
    def from_task(self) -> bool:
        return not self.seats

    @property
    def methods_read(self) -> list[str]:
        """The methods whose results the test uses."""
        return _READ_METHOD.findall(self.code)


def tests_of(
    submissions: Iterable[Submission],
    names: Collection[str],
    language: SolutionLanguage,
    collaborators: frozenset[str] = frozenset(),
    *,
    stateful: bool = False,
) -> list[SingleTest]:
    """Every test that mentions one of the names. A test that several seats wrote is there once."""
    splitter = _TestSplitter(frozenset(names), collaborators, stateful)
    merged: dict[tuple[str, str], SingleTest] = {}
    suites: dict[str, int] = {}
    for submission in submissions:
        source = "\n".join(fence.source for fence in submission.fences)
        suite = suites.setdefault(source, len(suites))
        tests = dict.fromkeys(splitter.split(reader_of(language).steps(source), ()))
        for test in map(_renumbered, list(tests)[:_MAX_TESTS_PER_SEAT]):
            key = test.code, repr(test.expectations)
            earlier = merged.get(key, test)
            seats = earlier.seats | ({submission.seat} - {""})
            merged[key] = replace(
                min(test, earlier, key=lambda each: each.text),
                seats=seats,
                suites=earlier.suites | {suite},
            )
    return [merged[key] for key in sorted(merged)]


def _renumbered(test: SingleTest) -> SingleTest:
    """Numbers the checks from zero, so that equal tests look equal."""
    numbers: dict[str, int] = {}

    def renumber(match: re.Match[str]) -> str:
        return f"_see_({numbers.setdefault(match[1], len(numbers))},"

    code = re.sub(r"_see_\((\d+),", renumber, test.code)
    control = re.sub(r"_see_\((\d+),", renumber, test.control)
    expectations = tuple(
        replace(each, check=numbers[str(each.check)])
        for each in test.expectations
        if str(each.check) in numbers
    )
    return replace(test, code=code, expectations=expectations, control=control)


@dataclass(frozen=True)
class _TestSplitter:
    names: frozenset[str]
    collaborators: frozenset[str]
    stateful: bool
    """Whether the programs keep something from one call to the next."""

    def split(self, steps: Sequence[Step], outer: tuple[Step, ...]) -> Iterator[SingleTest]:
        """A test for each step that checks or calls. `outer` is the setup around the steps."""
        # The suite's own copy of the program is dropped, and so are the calls of its tests.
        groups = defined_by(step for step in steps if step.kind == "group")
        steps = [s for s in steps[:_MAX_STEPS] if not (s.defines & self.names or s.uses & groups)]
        for at, step in enumerate(steps):
            if step.kind == "group":
                # A test function runs once all around it has been set up.
                around = (s for s in steps if s.kind not in ("group", "assertion", "input"))
                yield from self.split(step.children, (*outer, *around))
            elif step.kind in ("assertion", "input", "action"):
                hoisted = [each for each in steps[at:] if each.kind == "definition"]
                yield from self._test(step, [*outer, *steps[:at]], hoisted)

    def _test(self, step: Step, before: list[Step], hoisted: list[Step]) -> Iterator[SingleTest]:
        known = defined_by(before)
        earlier = [each for each in hoisted if not each.defines & known] + before
        # If the program or a stand-in keeps state, the test needs every earlier call too.
        has_memory = self.stateful or any(map(self._is_stand_in, earlier))
        callers = self._callers(earlier) if has_memory else set()
        parts = [*self._setup(step, earlier, callers), step]
        control = [part.code for part in parts if not part.uses & callers]
        checking = [part for part in parts[:-1] if part.kind == "definition"] + [step]
        asserts = any(part.asserts for part in checking)
        code = "\n".join(part.code for part in parts)
        used = any(re.search(rf"\b{re.escape(name)}\b", code) for name in self.names)
        if used and (asserts or step.kind == "input"):
            yield SingleTest(
                "\n".join(part.text for part in parts if part.text),
                re.sub(r"\s*\n\s*", " ", step.text),
                code,
                tuple(each for part in checking for each in part.expectations),
                asserts=asserts,
                control="\n".join(control) if callers and not step.uses & callers else "",
            )

    def _is_stand_in(self, step: Step) -> bool:
        return bool(step.defines & self.collaborators) or bool(_SETS_GLOBAL.match(step.text))

    def _callers(self, steps: Sequence[Step]) -> set[str]:
        """The functions under test, and the names that call them or hold their results."""
        callers = set(self.names)
        for step in steps:
            if step.uses & callers:
                callers |= step.defines
        return callers

    def _setup(self, step: Step, before: Sequence[Step], callers: set[str]) -> list[Step]:
        """The earlier steps that define, or may have changed, something that this one uses."""
        variables = defined_by(each for each in before if each.kind != "definition")
        kept = {
            at
            for at, each in enumerate(before)
            if self._is_background(each, variables & step.uses)
            or (each.kind != "definition" and each.uses & callers)
            or (callers and each.kind == "action" and each.uses & variables)
        }
        for _ in before:
            found = _dependencies(before, step, kept, variables)
            if found <= kept:
                break
            kept |= found
        return [before[at] for at in sorted(kept)]

    def _is_background(self, earlier: Step, watched: frozenset[str]) -> bool:
        """True if the step may affect a later one without sharing a name with it."""
        if self._is_stand_in(earlier):
            return True
        if earlier.kind == "definition":
            return bool(_ASYNC.match(earlier.text)) and not earlier.asserts
        if earlier.kind not in ("action", "input") or earlier.text.startswith(_PRINTING):
            return False
        return bool(watched)


def _dependencies(
    before: Sequence[Step], step: Step, kept: set[int], variables: frozenset[str]
) -> set[int]:
    """The positions of the earlier steps that set or change what the step or a kept one uses."""
    found, live = set[int](), step.uses | used_by(before[at] for at in kept)
    for at in reversed(range(len(before))):
        each = before[at]
        touched = each.uses & live & variables
        # An earlier `self.assertEqual(…)` uses `self`, but does not change it.
        only_asserts = touched == {"self"} and each.kind == "assertion" and "self." not in step.code
        if each.defines & live or (touched and not only_asserts):
            found.add(at)
            if each.kind == "variable":
                live -= each.defines
            live |= each.uses
    return found
