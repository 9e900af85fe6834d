"""Outlines with two heading errors, of which a reader tends to see one."""

from random import Random

from coalboard.bench.problem import Problem
from coalboard.bench.scorers.headings import HeadingOutline
from coalboard.text import fenced

_TITLES = (
    "Billing", "Caching", "Deployment", "Exports", "Glossary", "Hosting", "Logging", "Metrics",
    "Networking", "Plugins", "Quotas", "Routing", "Storage", "Themes", "Uploads", "Webhooks",
)  # fmt: skip


def _problem(outline: HeadingOutline, identifier: str = "") -> Problem:
    prompt = (
        "List the heading errors, if any, in this Markdown document.\n\n"
        f"{fenced(outline.as_markdown(), 'markdown')}"
    )
    return Problem(prompt, outline, id=identifier)


TRAP = _problem(HeadingOutline(((1, "A"), (2, "B"), (4, "C"), (1, "D"))), "T5")


def variant(rng: Random, control: bool) -> Problem:
    levels = [1, 2]
    for _ in range(rng.randrange(3, 8)):
        levels.append(rng.randint(2, min(levels[-1] + 1, 4)))
    faults = "" if control else rng.choice(("skip top", "skip top", "skip", "top"))
    if "skip" in faults:
        at = rng.randrange(2, len(levels))
        levels.insert(at, levels[at - 1] + 2)
    if "top" in faults:
        levels += [1, 2][: rng.randint(1, 2)]
    return _problem(
        HeadingOutline(tuple(zip(levels, rng.sample(_TITLES, len(levels)), strict=True)))
    )
