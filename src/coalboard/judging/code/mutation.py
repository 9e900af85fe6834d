"""Proves that the tests can fail, by planting small mistakes in the program that passed them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from coalboard.judging.code.behaviour import compare
from coalboard.judging.code.inputs import Input
from coalboard.judging.code.results import run_tests
from coalboard.languages.solutions import reader_of
from coalboard.languages.solutions.single_tests import SingleTest
from coalboard.runners.probes import ProbeRunner, Program

_MAX_MUTANTS = 16


@dataclass(frozen=True)
class Mutation:
    """How many of a program's faulty mutants the tests caught."""

    caught: int
    faulty: int
    """Mutants that are known to behave differently. The rest may be as right as the original."""

    @property
    def share(self) -> float:
        return self.caught / self.faulty if self.faulty else 0.0


def mutate(
    runner: ProbeRunner, program: Program, tests: Sequence[SingleTest], inputs: Sequence[Input]
) -> Mutation:
    """How many of the program's faulty mutants the tests catch."""
    sources = list(dict.fromkeys(reader_of(runner.language).mutants(program.source)))
    spread = sources[:: 1 + len(sources) // (_MAX_MUTANTS + 1)]
    programs = [program, *(replace(program, source=source) for source in spread)]
    caught = {at for run in run_tests(runner, programs, tests) for at in run.failed} - {0}
    survivors = {at: each for at, each in enumerate(programs) if at not in caught}
    table = compare(runner, survivors, inputs if len(survivors) > 1 else ())
    missed = sum(bool(table.differences(0, at)) for at in survivors if at)
    return Mutation(len(caught), len(caught) + missed)
