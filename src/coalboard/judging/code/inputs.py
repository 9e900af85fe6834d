"""Generates inputs from known calls and from types. The same seeds give the same inputs."""

import random
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from coalboard.judging.code.input_domain import InputDomain
from coalboard.judging.code.results import TestRun
from coalboard.languages.solutions import SolutionLanguage, reader_of
from coalboard.languages.solutions.parts import Signature
from coalboard.languages.solutions.samples import sample_calls
from coalboard.languages.values import ATOMS, Box, Value, box, is_writable, kind_of, walk, write
from coalboard.runners.probes import Probe

_ORDINARY, _UNUSUAL, _SEQUENCES, _DRAWS = 60, 25, 30, 300
_MAX_SEED_CHARACTERS = 600
_INPUT_SECONDS = 0.1


@dataclass(frozen=True)
class Input:
    """One input on which the candidates' behaviour is compared."""

    calls: tuple[Box, ...]
    """One call of a function, or a constructor's call and then calls of its methods."""
    ordinary: bool = True
    """Whether the task plainly covers the input."""
    large: bool = False
    commands: frozenset[str] = frozenset()
    """The methods whose results no test looks at, so that programs may return what they like."""

    @property
    def expendable(self) -> bool:
        """Whether a program that has proved slow may skip the input."""
        return self.large or not self.ordinary

    def written(self, language: SolutionLanguage) -> str:
        first, *rest = (_written(call, language) for call in self.calls)
        return "; ".join([first, *(f".{call.partition('.')[2]}" for call in rest)])

    def probe(self, language: SolutionLanguage) -> Probe:
        """A probe that reports the results as check 0, and a function's arguments as check 1."""
        reader, (first, *rest) = reader_of(language), self.calls
        assign = reader.ASSIGN.format
        if rest:
            lines = [assign("_it_", reader.CONSTRUCT.format(_written(first, language)))]
            for call in rest:
                result = reader.AWAITED.format(f"_it_.{_written(call, language).partition('.')[2]}")
                lines.append(f"{result};" if call.kind in self.commands else f"_see_(0, {result});")
        else:
            positional = [value for value in first.items if kind_of(value) != "keyword"]
            held = {f"_{at}_": value for at, value in enumerate(positional)}
            lines = [assign(name, write(value, language)) for name, value in held.items()]
            keywords = [_argument(v, language) for v in first.items if kind_of(v) == "keyword"]
            result = reader.AWAITED.format(f"{first.kind}({', '.join([*held, *keywords])})")
            lines += [f"_see_(0, {result});", f"_see_(1, [{', '.join(held)}]);"]
        return Probe("\n".join(lines), _INPUT_SECONDS, expendable=self.expendable)


def _argument(value: Value, language: SolutionLanguage) -> str:
    match value:
        case Box("keyword", (name, given)):
            return f"{name}={write(given, language)}"
    return write(value, language)


def _written(call: Box, language: SolutionLanguage) -> str:
    return f"{call.kind}({', '.join(_argument(value, language) for value in call.items)})"


def size(call: Box) -> tuple[float, str]:
    """A sort key that puts the simplest call first."""
    numbers = (abs(part) for part in walk(call) if isinstance(part, int | float) and part == part)
    return len(write(call, "python")) + min(sum(min(n, 99) for n in numbers), 99) / 100, repr(call)


def _usable(calls: Iterable[Box]) -> list[Box]:
    """The distinct calls that can be written as source again, the simplest first."""
    named = (call for call in calls if re.fullmatch(r"[\w$.]+", call.kind))
    distinct = {repr(call): call for call in named if all(map(is_writable, call.items))}
    return sorted((c for c in distinct.values() if size(c)[0] < _MAX_SEED_CHARACTERS), key=size)


def inputs_for(
    name: str,
    signatures: Iterable[Signature],
    runs: Sequence[TestRun],
    trusted: Sequence[TestRun],
    task: str,
) -> tuple[list[Input], InputDomain]:
    """New inputs for one function or class, and the domain that the `trusted` runs show."""
    known = _usable(call for run in trusted for call in run.calls if call.kind == name)
    offered = _usable(call for run in runs for call in run.calls)
    own = [signature for signature in signatures if signature.name.partition(".")[0] == name]
    if any("." in signature.name for signature in own):
        methods = [call for call in offered if call.kind.startswith(f"{name}.")]
        return _class_inputs(known, methods, trusted), InputDomain((), task, validates=False)
    typed = [s for s in own if all(parameter.annotation for parameter in s.parameters)]
    seeds = [call for call in offered if call.kind == name]
    if not known and typed:
        known = _usable(sample_calls(name, typed[0]))
        seeds = _usable([*seeds, *known])
    elif not seeds and own:
        seeds = _usable(sample_calls(name, own[0]))
    expectations = (each for run in trusted for each in run.test.expectations)
    expected = [value for each in expectations for value in each.literal or (True,)]
    validates = bool(expected) and all(isinstance(value, bool) for value in expected)
    domain = InputDomain(known, task, validates=validates)
    return _function_inputs(seeds, domain), domain


def _function_inputs(seeds: Sequence[Box], domain: InputDomain) -> list[Input]:
    """The seeds and a bounded number of their variations, as inputs."""
    if not seeds:
        return []
    mutator = _InputMutator(seeds)
    drawn = [mutator.call(seeds[at % len(seeds)]) for at in range(_DRAWS)]
    shrunk = [simpler for seed in seeds[:8] for simpler in simplifications(seed)][:_DRAWS]
    fresh = [call for call in _usable([*drawn, *shrunk]) if call not in seeds]
    inputs = [Input((seed,), domain.covers(seed)) for seed in seeds[:_ORDINARY]]
    retyped = [call for seed in seeds[:4] for call in mutator.retyped(seed)]
    inputs += [Input((call,), domain.covers(call)) for call in retyped]
    covered = {call: domain.covers(call) for call in fresh}
    for ordinary, most in ((True, _ORDINARY), (False, _UNUSUAL)):
        calls = [call for call in fresh if covered[call] == ordinary]
        most = most if ordinary else max(most, _ORDINARY - len(inputs))
        # The smallest are the easiest to read; the rest are spread over all sizes.
        small, rest = calls[: most // 3], calls[most // 3 :]
        chosen = small + rest[:: 1 + len(rest) // (most - most // 3)]
        inputs += [Input((call,), ordinary, domain.is_large(call)) for call in chosen]
    return inputs


def _class_inputs(
    constructions: Sequence[Box], methods: Sequence[Box], trusted: Sequence[TestRun]
) -> list[Input]:
    """Sequences of the calls that the tests made, in new orders."""
    read = {method for run in trusted for method in run.test.methods_read}
    commands = frozenset(call.kind for call in methods if call.kind.partition(".")[2] not in read)
    rng = random.Random(0)
    count = _SEQUENCES if constructions and methods else 0
    return [
        Input((rng.choice(constructions), *rng.choices(methods, k=2 + at // 3)), commands=commands)
        for at in range(count)
    ]


def simplifications(value: Value) -> Iterator[Box]:
    """Copies of the value, each with one part made simpler."""
    if not isinstance(value, Box):
        return
    items = value.items
    for at, item in enumerate(items[:12]):
        if value.kind in ("list", "set", "dict"):
            yield Box(value.kind, items[:at] + items[at + 1 :])
        if value.kind not in ATOMS and (at or value.kind != "keyword"):
            for simpler in _simpler(item):
                yield Box(value.kind, (*items[:at], simpler, *items[at + 1 :]))


def _simpler(value: Value) -> list[Value]:
    if isinstance(value, str):
        cuts = [value[:at] + value[at + 1 :] for at in range(min(len(value), 8))]
        return [*dict.fromkeys([value[: len(value) // 2], value[len(value) // 2 :], *cuts])]
    if isinstance(value, int) and not isinstance(value, bool) and value:
        return [*dict.fromkeys([0, 1, value // 2, value - 1 if value > 0 else value + 1])]
    return [*simplifications(value)]


class _InputMutator:
    """Changes a value while keeping its types, and borrows parts from the other seeds."""

    def __init__(self, seeds: Sequence[Box]) -> None:
        self._rng = random.Random(0)
        self._parts = [part for seed in seeds for item in seed.items for part in walk(item)]
        self._letters = "".join(part for part in self._parts if isinstance(part, str)) or "ab"

    def call(self, seed: Box) -> Box:
        """The seed with up to four changes to its arguments."""
        items = list(seed.items)
        for _ in range(self._rng.randint(1, 4) if items else 0):
            at, other = self._rng.randrange(len(items)), self._rng.choice(items)
            twin = kind_of(other) == kind_of(items[at]) != "keyword" and self._rng.random() < 0.1
            items[at] = other if twin else self._vary(items[at])
        return Box(seed.kind, tuple(items))

    def retyped(self, seed: Box) -> Iterator[Box]:
        """Copies of the seed with one integer as a float, if the seeds hold floats too."""
        mixed = any(isinstance(part, float) for part in self._parts)
        for at, item in enumerate(seed.items):
            if mixed and type(item) is int and abs(item) < 2**53:
                yield Box(seed.kind, (*seed.items[:at], float(item), *seed.items[at + 1 :]))

    def _vary(self, value: Value) -> Value:
        rng = self._rng
        match value:
            case bool():
                return not value
            case int():
                near = rng.randint(1, max(12, 2 * abs(value)))
                small = rng.choice([0, 1, 2, 10, -1, -value])
                return rng.choice([near, near, rng.randint(1, 30), value + 1, value - 1, small])
            case float():
                other = round(rng.uniform(0, 2 * min(abs(value), 1e9) + 1), rng.randint(0, 2))
                return rng.choice([*[other] * 3, round(value + 1, 9), value / 2, -value, 0.0])
            case str():
                return self._text(value)
            case Box("bytes", (str(text),)):
                return Box("bytes", (self._text(text),))
            case Box("list" | "set"):
                return box(value.kind, self._items(list(value.items)))
            case Box("tuple" | "pair" | "dict" | "keyword", items) if items:
                has_key = value.kind in ("pair", "keyword")
                at = len(items) - 1 if has_key else rng.randrange(len(items))
                return Box(value.kind, (*items[:at], self._vary(items[at]), *items[at + 1 :]))
        return value

    def _text(self, text: str) -> str:
        rng = self._rng
        at, letter = rng.randint(0, len(text)), rng.choice(self._letters)
        head, tail = text[:at], text[at:]
        odd = rng.choice([text.swapcase(), f"{head} {tail}", "", f"{head}\u00e9{tail}"])
        edits = [
            head + letter + tail,
            head + letter + tail[1:],
            head + tail[1:],
            head + head[-1:] + tail,
        ]
        return rng.choice([*edits, head, tail + head, text + text[::-1], odd])

    def _items(self, items: list[Value]) -> list[Value]:
        rng = self._rng
        if not items:
            return items
        at = rng.randrange(len(items))
        head, item, tail = items[:at], items[at], items[at + 1 :]
        alike = [part for part in self._parts if kind_of(part) == kind_of(item)]
        borrowed = rng.choice(alike or [item])
        return rng.choice(
            [
                [*head, self._vary(item), *tail],
                [self._vary(each) for each in items],
                [*head, borrowed, item, *tail],
                [*items, self._vary(item)],
                [*items, item],
                [*head, *tail],
                rng.sample(items, len(items)),
            ]
        )
