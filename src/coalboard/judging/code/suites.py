"""Splits test suites into single tests, so that a bad test does not affect the others."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from coalboard.judging.code.probes import Probe, ProbeResult
from coalboard.judging.code.submissions import Submission
from coalboard.judging.examples.reading import Example
from coalboard.languages.solutions import SolutionLanguage, reader_of
from coalboard.languages.solutions.parts import Expectation, Step
from coalboard.languages.values import Value, is_opaque, same, write

MAX_TESTS_PER_SEAT = 60
_MAX_STEPS = 300
_ASYNC = re.compile(r"(?:(?:const|let|var) \w+ = )?async\b")
_SETS_GLOBAL = re.compile(r"global(?:This|s\(\))?[.\[]|Object\.assign\(global")
_PRINTING = ("print(", "console.", "unittest.main", "sys.exit", "process.exit")


@dataclass(frozen=True)
class SingleTest:
    text: str
    """As a person would read and rerun it."""
    headline: str
    """Its assertion alone, on one line."""
    probe: Probe
    expectations: tuple[Expectation, ...]
    seats: frozenset[str] = frozenset()
    """Who wrote it. Empty for what the task itself states."""
    example: Example | None = None
    asserts: bool = True
    """False for a bare call, which offers an input and expects nothing."""
    suites: frozenset[int] = frozenset()
    """The distinct replies that hold it."""
    control: str = ""
    """Where it looks only at the program's effects: its code with the program never called."""

    @property
    def seconded(self) -> bool:
        """True if two seats wrote this test, in replies that are not copies."""
        return len(self.seats) > 1 and len(self.suites) > 1

    @property
    def from_task(self) -> bool:
        return not self.seats

    def passes(self, outcome: ProbeResult, language: SolutionLanguage) -> bool | None:
        """Whether the test passed, or None if the outcome shows neither."""
        if outcome.inconclusive or not self.asserts:
            return None
        if self.example and self.example.raises:
            names = {*outcome.errors, "Error"} if outcome.errors and outcome.loaded else set()
            return self.example.raises in names
        if outcome.end != "returned":
            return False
        if self.example and outcome.printed and self.example.shown:
            lines = [line.strip() for line in outcome.printed.strip().splitlines()]
            if "\n".join(lines) == self.example.shown:
                return True
        by_check = {expectation.check: expectation for expectation in self.expectations}
        held = [_holds(by_check[c], seen, language) for c, seen in outcome.seen if c in by_check]
        if self.example and not held:
            return False
        return False if False in held else None if None in held else True

    def observed(self, outcome: ProbeResult, language: SolutionLanguage) -> str:
        """What the program did, worded to follow "it"."""
        if outcome.end != "returned":
            return outcome.trouble
        by_check = {expectation.check: expectation for expectation in self.expectations}
        for check, seen in outcome.seen:
            if seen and check in by_check and not _holds(by_check[check], seen, language):
                if by_check[check].relation == "true":
                    return "makes it false"
                return f"gives {write(seen[0], language)}"
        return "raises nothing" if self.example and self.example.raises else "passes"


LOAD_CHECK = SingleTest("", "", Probe("0"), (), frozenset({""}), asserts=False)
"""Comes first in every run, and shows whether each program loads at all."""


def _holds(
    expectation: Expectation, seen: tuple[Value, ...], language: SolutionLanguage
) -> bool | None:
    values = (*seen, *expectation.literal)
    if expectation.relation == "true":
        return values == (True,)
    if len(values) != 2:
        return False
    equal = same(values[0], values[1], language)
    if equal and is_opaque(values[0]):
        return None
    return equal == (expectation.relation == "equal")


def example_test(example: Example, language: SolutionLanguage) -> SingleTest:
    call = reader_of(language).AWAITED.format(example.call)
    expected = f"raises {example.raises}" if example.raises else write(example.expected, language)
    return SingleTest(
        f"{example.setup}\n{example.call}  →  {expected}".strip(),
        example.quote,
        Probe(f"{example.setup}\n_see_(0, {call})"),
        (Expectation(0, "equal", (example.expected,)),),
        example=example,
    )


def tests_of(
    submissions: Iterable[Submission],
    names: Collection[str],
    language: SolutionLanguage,
    collaborators: frozenset[str] = frozenset(),
    *,
    stateful: bool = False,
) -> list[SingleTest]:
    """Every test that mentions one of the names. A test that several seats wrote is there once."""
    merged: dict[tuple[str, str], SingleTest] = {}
    suites: dict[str, int] = {}
    for submission in submissions:
        source = "\n".join(fence.source for fence in submission.fences)
        suite = suites.setdefault(source, len(suites))
        steps = reader_of(language).steps(source)
        splitter = _TestSplitter(frozenset(names), collaborators, stateful)
        tests = dict.fromkeys(splitter.split(steps, ()))
        for test in list(tests)[:MAX_TESTS_PER_SEAT]:
            test = _renumbered(test)
            key = test.probe.code, repr(test.expectations)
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

    code, control = (
        re.sub(r"_see_\((\d+),", renumber, each) for each in (test.probe.code, test.control)
    )
    expectations = tuple(
        replace(each, check=numbers[str(each.check)])
        for each in test.expectations
        if str(each.check) in numbers
    )
    return replace(test, probe=Probe(code), expectations=expectations, control=control)


@dataclass(frozen=True)
class _TestSplitter:
    names: frozenset[str]
    collaborators: frozenset[str]
    stateful: bool
    """Whether the programs keep something from one call to the next."""

    def split(self, steps: Sequence[Step], outer: tuple[Step, ...]) -> Iterator[SingleTest]:
        # The suite's own copy of the program is dropped, with whatever only starts its tests.
        groups = {name for step in steps if step.kind == "group" for name in step.defines}
        steps = [s for s in steps[:_MAX_STEPS] if not (s.defines & self.names or s.uses & groups)]
        for at, step in enumerate(steps):
            if step.kind == "group":
                # A test function runs once all around it has been set up.
                around = (
                    each for each in steps if each.kind not in ("group", "assertion", "input")
                )
                yield from self.split(step.children, (*outer, *around))
            elif step.kind in ("assertion", "input", "action"):
                hoisted = [each for each in steps[at:] if each.kind == "definition"]
                yield from self._test(step, [*outer, *steps[:at]], hoisted)

    def _test(self, step: Step, before: list[Step], hoisted: list[Step]) -> Iterator[SingleTest]:
        known = {name for each in before for name in each.defines}
        late = [each for each in hoisted if not each.defines & known]
        earlier = [*late, *before]
        # Where a call leaves a trace, in the program or in a stand-in, every earlier call matters.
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
                Probe(code),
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
            callers |= step.defines if step.uses & callers else set()
        return callers

    def _setup(self, step: Step, before: Sequence[Step], callers: set[str]) -> list[Step]:
        """The earlier steps that define, or may have changed, something that this one uses."""
        variables = {n for each in before if each.kind != "definition" for n in each.defines}
        kept = {
            at
            for at, each in enumerate(before)
            if self._is_background(each, variables & step.uses)
            or (each.kind != "definition" and each.uses & callers)
            or (callers and each.kind == "action" and each.uses & variables)
        }
        for _ in before:
            needed = set(step.uses).union(*(before[at].uses for at in kept))
            found = _dependencies(before, step, needed, variables)
            if found <= kept:
                break
            kept |= found
        return [before[at] for at in sorted(kept)]

    def _is_background(self, earlier: Step, watched: set[str]) -> bool:
        """True if the step may affect a later one without sharing a name with it."""
        if self._is_stand_in(earlier):
            return True
        if earlier.kind == "definition":
            return bool(_ASYNC.match(earlier.text)) and not earlier.asserts
        if earlier.kind not in ("action", "input") or earlier.text.startswith(_PRINTING):
            return False
        return bool(watched)


def _dependencies(
    before: Sequence[Step], step: Step, needed: set[str], variables: set[str]
) -> set[int]:
    """The positions of the earlier steps that set or change the names that the step needs."""
    found, live = set[int](), set(needed)
    for at in reversed(range(len(before))):
        each = before[at]
        touched = each.uses & live & variables
        on_self_alone = (
            touched == {"self"} and each.kind == "assertion" and "self." not in step.code
        )
        if each.defines & live or (touched and not on_self_alone):
            found.add(at)
            if each.kind == "variable":
                live -= each.defines
            live |= each.uses
    return found
