"""Arithmetic written in a document, recomputed."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction

from coalboard.documents import is_extracted
from coalboard.domain.rulings import Finding
from coalboard.judging.arithmetic import HAS_RELATION, Equation, find_equations
from coalboard.judging.figures import SWAP_MARKS, figures_in, read_figure
from coalboard.judging.gates._gate import File, Gate, Rule

_WRONG = Rule(
    "wrong-equation",
    "verified",
    "high",
    "document",
    "It was recomputed exactly, allowing for rounding at the stated precision.",
)
_AMBIGUOUS = _WRONG.doubted(
    "It does not hold as plain arithmetic, but the text may mean something else."
)
_PRESENTS_AS_WRONG = re.compile(
    r"\b(?:wrong(?:ly)?|incorrect(?:ly)?|mistakes?|erroneous|false|fallacy|true or|spot the|bad"
    r"|counter-?example|buggy|modul[oa]r?|mod|floating.point|integer division|quiz)\b|[❌✗✘≠]|~~",
    re.IGNORECASE,
)
_ENDS_OPEN = re.compile(r"(?:[\d)%] ?[-+*/\u00d7÷x]|\b(?:of|times|plus|minus|by)) *$")
_STARTS_WITH_MORE = re.compile(r"\s*(?:[-+*/\u00d7÷] ?[$\d(]|(?:thousand|[mb]illion|percent)\b)")
_CODE_SPAN = re.compile(r"`[^`]*`")
_READS_OTHERWISE_IN_CODE = re.compile(r"[/^%<>]")
_CLOCK = re.compile(
    r"clock|\b(?:hours?|minutes?|[ap]\.?m\b|time|midnight|noon|dial|wrap\w*|(?:week)?days?|months?"
    r"|degrees?|compass|\w*uhr\w*|stunden?|reloj|horloge|heures?|horas?)\b",
    re.IGNORECASE,
)
_CYCLES = (7, 12, 24, 60, 360)
_HOURS_AND_MINUTES = re.compile(r"(\d\d?)\.([0-5]\d)")
_MARK_IN_A_NUMBER = re.compile(r"(?<=\d)[.,](?=\d)")


class Equations(Gate):
    name = "equations"
    languages = ("markdown", "text", "document")

    def inspect(self, file: File) -> Iterator[Finding]:
        if not HAS_RELATION.search(file.text):
            return
        is_markdown = file.is_markdown
        lines = ["", *(file.markdown.prose().split("\n") if is_markdown else file.lines), ""]
        for number, lead_in in enumerate(_lead_ins(lines[1:-1]), 1):
            above, line, below = lines[number - 1 : number + 2]
            # Without a parser for the format, an indented line may be code.
            is_code = not is_markdown and line.startswith((" ", "\t"))
            for equation in _failing(line, has_cells=file.document is not None):
                if not equation.certain or _may_span_lines(equation, above, line, below):
                    self.skip(f"{file.path}:{number}", f"`{equation.text}` has another reading")
                    continue
                is_shown_as_wrong = _PRESENTS_AS_WRONG.search(f"{lead_in} {above} {line}")
                is_cyclic = _holds_on_a_clock(equation)
                if is_cyclic and _CLOCK.search(f"{lead_in} {above} {line} {below}"):
                    continue
                is_small = all(each.value <= 24 for each in figures_in(equation.text))
                doubtful = is_shown_as_wrong or is_code or _may_be_misread(file, line, equation)
                doubtful = doubtful or (is_cyclic and is_small)
                claim = f"`{equation.text}` does not hold: it comes to {equation.computed}."
                yield file.finding(_AMBIGUOUS if doubtful else _WRONG, number, claim)


def _failing(line: str, *, has_cells: bool) -> Iterator[Equation]:
    """The equations that hold with neither decimal mark, each in the reading that comes closer."""
    line = line.replace("\t", "|") if has_cells else line
    failing = [equation for equation in find_equations(line) if not equation.holds]
    swapped = _MARK_IN_A_NUMBER.sub(lambda mark: mark[0].translate(SWAP_MARKS), line)
    others = find_equations(swapped) if failing and swapped != line else []
    for equation in failing:
        other = next((o for o in others if o.start <= equation.start < equation.end <= o.end), None)
        if other is None:
            yield equation
        elif not other.holds:
            if other.certain and (not equation.certain or _error(other) < _error(equation) / 2):
                computed = other.computed.replace(".", ",")
                yield replace(other, text=line[other.start : other.end], computed=computed)
            else:
                yield equation


def _error(equation: Equation) -> Fraction:
    """How far the stated result is from the computed one, as a share of the larger."""
    stated, computed = read_figure(equation.stated), read_figure(equation.computed)
    if stated is None or computed is None:
        return Fraction(1)
    return abs(stated.value - computed.value) / (max(abs(stated.value), abs(computed.value)) or 1)


def _holds_on_a_clock(equation: Equation) -> bool:
    """Whether it holds on a clock or a calendar, as 9 + 5 = 2 and 9.45 + 0.30 = 10.15 do."""
    if _HOURS_AND_MINUTES.fullmatch(equation.stated):
        minutes = _HOURS_AND_MINUTES.sub(lambda t: str(60 * int(t[1]) + int(t[2])), equation.text)
        return any(each.holds for each in find_equations(minutes))
    stated, computed = read_figure(equation.stated), read_figure(equation.computed)
    return any(
        0 <= stated.value <= cycle and (computed.value - stated.value) % cycle == 0
        for cycle in _CYCLES
        if stated and computed and not 0 < computed.value < cycle
    )


def _lead_ins(lines: Iterable[str]) -> Iterator[str]:
    """For each line, its heading and the words that introduce the list or table it is in."""
    heading = lead_in = ""
    for line in lines:
        if line.startswith("#"):
            heading, lead_in = line[:200], ""
        yield f"{heading} {lead_in}"
        if line.rstrip(" *_").endswith(":") or (line.startswith("|") and "|" not in lead_in):
            lead_in = line[:200]
        elif line.strip() and not re.match(r"\s*(?:[-*+>|$]|\d)", line):
            lead_in = ""


def _may_span_lines(equation: Equation, above: str, line: str, below: str) -> bool:
    """Whether the equation may start on the line above or go on in the line below."""
    starts_line = not line[: equation.start].strip(" >")
    ends_line = not line[equation.end :].strip()
    in_list = re.match(r"\s*(?:[-*+]|\d+\.) ", line) and re.match(r"\s*[-*+] ", below)
    goes_on = ends_line and not in_list and _STARTS_WITH_MORE.match(below)
    return bool(goes_on or (starts_line and _ENDS_OPEN.search(above[-20:])))


def _may_be_misread(file: File, line: str, equation: Equation) -> bool:
    """Whether it may be code, where `7 / 2 = 3`, or have lost a part in its extraction."""
    if file.document and not file.is_markdown:
        # A caret may be a footnote's mark, a comma may part cells, and a PDF may stack a fraction.
        is_alone = file.path.lower().endswith(".pdf") and not re.search(r"[^\W\d]{3}", line)
        has_cells = not is_extracted(file.path) and "," in equation.text
        return is_alone or has_cells or "^" in equation.text
    spans = (span for span in _CODE_SPAN.finditer(line) if span.start() < equation.end)
    in_code = any(equation.start < span.end() for span in spans)
    return in_code and bool(_READS_OTHERWISE_IN_CODE.search(equation.text))


GATE = Equations
