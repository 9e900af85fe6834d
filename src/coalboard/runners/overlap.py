"""Calls asynchronous code twice, in turn and then at once, with stand-ins for what it uses."""

import builtins
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import product

from coalboard.languages.solutions import reader_of
from coalboard.languages.solutions.parts import Signature
from coalboard.languages.values import write
from coalboard.runners.harnesses import harness
from coalboard.runners.probes import Probe, ProbeResult, ProbeRunner, Program

_MAX_FUNCTIONS = 8
_PER_MODULE = frozenset({"require", "module", "exports", "arguments", "setTimeout"})
_REPLACE = "try {{ if (globalThis.{0} !== {0}) {0} = globalThis.{0}; }} catch {{}}"
"""Puts a stand-in in the place of a function that the module declares itself."""


class OverlapRunner:
    def __init__(
        self, runner: ProbeRunner, program: Program, signatures: Sequence[Signature]
    ) -> None:
        self._runner, self._program, self._signatures = runner, program, signatures
        self._reader = reader_of(runner.language)
        self._returns_function = bool(re.search(self._reader.RETURNS_FUNCTION, program.source))

    def functions(self) -> list[Signature]:
        """The public functions and methods that are asynchronous, or return one that is."""
        is_alone = self._runner.language == "python" and len(self._signatures) == 1
        is_decorator = is_alone and self._returns_function
        public = (each for each in self._signatures if not re.search(r"\.[_#]", each.name))
        return [each for each in public if each.asynchronous or is_decorator][:_MAX_FUNCTIONS]

    def run(
        self, function: Signature, replaced: Collection[str]
    ) -> tuple[ProbeResult, ProbeResult] | None:
        """The results of two calls in turn and of two at once, or None if no guess at a call runs.

        Each of the `replaced` names gets a stand-in, unless it is a built-in.
        """
        probes = []
        for plain, records in product(("1", "'a'"), (False, True)):
            opening = self._opening(sorted(replaced), records)
            for setup, call in self._calls(function, plain):
                thunk = self._reader.THUNK.format(call)
                for at_once in (False, False, True):
                    twice = f"_overlap_.twice({thunk}, {write(at_once, self._runner.language)})"
                    probes.append(Probe(f"{opening}\n{setup}\n_see_(0, await {twice})"))
        [results] = self._runner.run([self._program], probes)
        for at in range(0, len(results), 3):
            in_turn, again, overlapping = results[at : at + 3]
            # Code that does not repeat itself, such as code that draws ids, cannot be compared.
            if in_turn.returned and in_turn.seen == again.seen:
                return in_turn, overlapping
        return None

    def first_wait(self, function: Signature) -> tuple[int, str]:
        """The number and text of the line where the function first awaits."""
        lines = self._program.source.split("\n")
        opening = re.compile(rf"\b{re.escape(function.name.rpartition('.')[2])}\s*[(=]")
        start = next((at for at, line in enumerate(lines) if opening.search(line)), 0)
        waits = (at for at in range(start, len(lines)) if re.search(r"await |\.then\(", lines[at]))
        at = next(waits, start)
        return at + 1, lines[at].strip()

    def _opening(self, replaced: list[str], records: bool) -> str:
        """The code that sets up the stand-ins. With `records`, they give objects, not numbers."""
        if self._runner.language == "python":
            names = [name for name in replaced if name not in vars(builtins)]
            return f"{harness('overlap.py')}\n_overlap_ = _Overlap(_program_, {names}, {records})"
        made = f"const _overlap_ = _Overlap({replaced}, {write(records, 'javascript')});"
        swaps = "".join(_REPLACE.format(name) for name in replaced if name not in _PER_MODULE)
        return f"{harness('overlap.cjs')}\n{made}{swaps}"

    def _calls(self, function: Signature, plain: str) -> Iterator[tuple[str, str]]:
        """Guesses at how to call the function, each as a statement to run first and the call."""
        assign = self._reader.ASSIGN.format
        owner, _, method = function.name.rpartition(".")
        call = f"{method}({self._arguments(function, plain)})"
        if owner:
            constructor = next((s for s in self._signatures if s.name == owner), Signature("", ()))
            made = self._reader.CONSTRUCT.format(f"{owner}({self._arguments(constructor, '1000')})")
            yield assign("_it_", made), f"_it_.{call}"
            return
        if self._returns_function:
            yield assign("_it_", call), f"_it_({plain})"
        yield "", call

    def _arguments(self, function: Signature, plain: str) -> str:
        """A stand-in for each required parameter that the code calls or awaits, else `plain`."""
        arguments = []
        for name in (each.name for each in function.parameters if not each.optional):
            word = re.escape(name)
            call = rf"(?<![\w$])_?{word}\(|await [\w.#]*?\b_?{word}\.\w+\("
            is_called = re.search(call, self._program.source)
            arguments.append(f"_overlap_.stand_in('{name}')" if is_called else plain)
        return ", ".join(arguments)
