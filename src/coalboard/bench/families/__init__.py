"""Families of tasks. Each module in this package is one, and needs no registration.

A module defines `variant(rng, control) -> Problem`. One that also defines `TRAP`, a fixed Problem,
belongs to the five domains that the board has gates for; the others are reported apart.
"""

import importlib
import pkgutil
import random
from collections.abc import Iterator
from dataclasses import replace
from types import ModuleType

from coalboard.bench.problem import Group, Problem

VARIANTS_PER_FAMILY = 20
CONTROL_EVERY = 4
_DRAWS = 100


def _modules() -> dict[str, ModuleType]:
    names = sorted(module.name for module in pkgutil.iter_modules(__path__))
    return {name: importlib.import_module(f"{__name__}.{name}") for name in names}


def traps() -> list[Problem]:
    """Returns the five fixed tasks, T1 to T5."""
    found = [
        replace(module.TRAP, group="traps", family=name)
        for name, module in _modules().items()
        if hasattr(module, "TRAP")
    ]
    return sorted(found, key=lambda problem: problem.id)


def generated(seed: int) -> Iterator[Problem]:
    """Yields one task from each family in turn, so that the first few already cover them all."""
    modules = _modules()
    seen: set[str] = set()
    for number in range(1, VARIANTS_PER_FAMILY + 1):
        for name, module in modules.items():
            identifier = f"{name}-s{seed}-{number:02}"
            control = number % CONTROL_EVERY == 0
            group: Group = "variants" if hasattr(module, "TRAP") else "ungated"
            rng = random.Random(identifier)
            drawn = (module.variant(rng, control) for _ in range(_DRAWS))
            problem = next(each for each in drawn if each.prompt not in seen)
            seen.add(problem.prompt)
            yield replace(problem, id=identifier, group=group, family=name, control=control)
