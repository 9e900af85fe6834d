"""Asks fresh seats about the places where a finding has no cure yet.

These seats are shown the place. They never see the claim or the test, and they have no tools.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from coalboard.domain.replies import UncuredPlace, Voice
from coalboard.domain.target import Target
from coalboard.languages import Function, function_at, functions_in, language_for
from coalboard.parallel import in_parallel
from coalboard.run import Run
from coalboard.seats.briefs import Brief, prompt_text
from coalboard.seats.lens import lenses
from coalboard.seats.seat import Seat
from coalboard.seats.units import Unit
from coalboard.text import fenced

PLACES_PER_CALL = 12

_LONGEST_REWRITE_LINES = 80
_SHOWN_WHOLE_BYTES = 3_000
_MOST_SHOWN_BYTES = 16_000
_LINES_AROUND = 30


def second_opinions(
    run: Run, target: Target, unit: Unit, uncured: Sequence[UncuredPlace]
) -> tuple[list[Voice], tuple[str, ...]]:
    """Returns the opinions that were given, and a sentence for each seat that gave none."""
    seats = []
    for start in range(0, len(uncured), PLACES_PER_CALL):
        name = f"{unit.name} from {start}" if start else unit.name
        for brief in _briefs(target, name, uncured[start : start + PLACES_PER_CALL]):
            is_rewrite = brief.kind == "rewrite"
            lens = next(each for each in lenses() if (each.rewrites if is_rewrite else each.bare))
            seats.append(Seat(run, lens, brief))
    in_parallel(Seat.work, seats, limit=None)
    problems = (seat.problem.rstrip(".") for seat in seats)
    gaps = (f"{unit.paths[0]}: a second opinion was not given: {why}." for why in problems if why)
    return [seat.voice for seat in seats if seat.voice], tuple(gaps)


def _briefs(target: Target, name: str, uncured: Sequence[UncuredPlace]) -> Iterator[Brief]:
    """One blind rewrite of the functions that suit one, and one look at all the other places."""
    to_rewrite: dict[str, list[int]] = defaultdict(list)
    to_examine: dict[str, list[int]] = defaultdict(list)
    for place in uncured:
        function = function_at(place.path, target.read(place.path), place.line)
        is_short = function and function.last_line - function.first_line < _LONGEST_REWRITE_LINES
        suits = place.rewrite_can_cure and is_short and function and function.doc.strip()
        (to_rewrite if suits else to_examine)[place.path].append(place.line)
    for kind, places in (("rewrite", to_rewrite), ("second-opinion", to_examine)):
        if places:
            shown = (shown_source(kind, path, target.read(path), places[path]) for path in places)
            shared = "\n\n".join((prompt_text(kind), *shown))
            yield Brief(kind, shared, f"{kind} {name}", purpose=kind)


def shown_source(kind: str, path: str, source: str, lines: Sequence[int]) -> str:
    """A prompt's section that names the places, and shows as much of the file as they need."""
    language, rows = language_for(path), source.split("\n")
    holders = {line: function_at(path, source, line) for line in lines}
    functions = list(dict.fromkeys(filter(None, holders.values())))
    names = [f"`{function.name}`" for function in functions]
    outside = [line for line, function in holders.items() if function is None]
    names += [f"the line `{rows[line - 1].strip()}`" for line in outside]
    unrelated = _unrelated(path, source, functions) if len(source) > _SHOWN_WHOLE_BYTES else set()
    if kind == "rewrite" and language:
        source = language.without_bodies(source, functions)
    shown = _without(path, source, unrelated)
    if len(shown) > _MOST_SHOWN_BYTES:
        current = [f for f in functions_in(path, source) if f.name in {e.name for e in functions}]
        spans = [(each.first_line, each.last_line) for each in current]
        shown = _around(source, spans + [(line, line) for line in outside])
    verb = "Write" if kind == "rewrite" else "Examine"
    tag = language.name if language else ""
    return f"## {path}\n\n{verb} {', '.join(dict.fromkeys(names))}.\n\n{fenced(shown, tag)}"


def _unrelated(path: str, source: str, suspects: Sequence[Function]) -> set[str]:
    """The names of the functions that are no constructor, helper or caller of a suspect."""
    rows = source.split("\n")

    def words(function: Function) -> set[str]:
        return set(re.findall(r"[\w$]+", "\n".join(rows[function.first_line : function.last_line])))

    used = {word for function in suspects for word in words(function)}
    names = {function.short_name for function in suspects}
    owners = {function.name.rpartition(".")[0] for function in suspects}
    functions = functions_in(path, source)
    first_methods = {
        next(each.name for each in functions if each.name.rpartition(".")[0] == owner)
        for owner in owners - {""}
    }
    return {
        each.name
        for each in functions
        if each.short_name not in used | names
        and each.name not in first_methods
        and not names & words(each)
    }


def _without(path: str, source: str, names: Collection[str]) -> str:
    """Returns the source without the named functions and the comments above them."""
    dropped = [each for each in functions_in(path, source) if each.name in names]
    numbers = {n for each in dropped for n in each.lines}
    kept = "\n".join(row for n, row in enumerate(source.split("\n"), 1) if n not in numbers)
    for function in (each for each in dropped if each.doc.lstrip().startswith("/")):
        kept = kept.replace(function.doc, "", 1)
    return re.sub(r"\n(?:[ \t]*\n){3,}", "\n\n\n", kept)


def _around(source: str, spans: Sequence[tuple[int, int]]) -> str:
    """Returns only these ranges of lines, each with some lines on either side."""
    rows = source.split("\n")
    windows = (
        "\n".join(rows[max(0, first - 1 - _LINES_AROUND) : last + _LINES_AROUND])
        for first, last in sorted(spans)
    )
    return "\n[…]\n".join(windows)
