"""Runs a seat's program about a document, and checks its inputs and its result."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import permutations
from pathlib import PurePosixPath

from coalboard.domain.execution import Lab
from coalboard.domain.replies import Code, Report
from coalboard.domain.rulings import Check
from coalboard.judging.answers.question import number_words
from coalboard.judging.answers.types.date import MONTHS
from coalboard.judging.figures import DecimalMark, Figure
from coalboard.judging.prose.passages import DocumentText
from coalboard.judging.prose.values import (
    Measure,
    Moment,
    Value,
    may_state,
    values_in,
)
from coalboard.languages.programs import spelled_values, with_plain_asserts
from coalboard.runners import ProjectFiles, run_test

_CONSTANTS = frozenset(
    Fraction(each)
    for each in (0, 1, 2, 3, 4, 5, 7, 8, 9, 12, 24, 32, 52, 60, 365, 1440, 3600, 86_400, "1.8")
).union(
    (Fraction(10) ** power for power in range(-12, 13)),
    (Fraction(1024) ** power for power in range(1, 5)),
)
_HEDGE = re.compile(
    r"[~≈]|\b(?:about|around|roughly|approx\w*|nearly|almost|some|over|under|(?:more|less) than"
    r"|at least|up to|close to|etwa|rund|circa|ca|knapp|fast|gut|environ|unos|casi)\b",
    re.IGNORECASE,
)
_LONGEST_OUTPUT = 2_000


@dataclass(frozen=True)
class Recomputation:
    """The run of a seat's program about a document."""

    check: Check
    value: Value | None = None
    """What it computed from the document's figures, if the passage states something else."""
    is_percentage: bool = False


def recompute(report: Report, code: Code, document: DocumentText, lab: Lab) -> Recomputation:
    """Runs the program. Its value counts only if it differs under each reading of the document."""
    source = with_plain_asserts(code)
    result = run_test(lab, ProjectFiles.of(document.target), Code(code.language, source))
    compared = result.failure.compared if result.failure and result.failure.is_assertion else None
    last_line = "".join(result.printed.strip().splitlines()[-1:])[:_LONGEST_OUTPUT]
    check = Check("reproduction", "inconclusive", "", report.seat, code.language, code.source)
    check = replace(check, output=result.output[-_LONGEST_OUTPUT:])

    def because(why: str) -> Recomputation:
        return Recomputation(replace(check, summary=f"The program of {report.seat} {why}."))

    crashed = result.failure and not result.failure.is_assertion
    if crashed or result.outcome not in ("passed", "failed"):
        return because(f"did not run: {result.summary.rstrip('.')}")
    marks = document.marks(report.line)
    passage = document.sentences_at(report.line, report.finding.quote)
    stated = [value for mark in marks for value in values_in(passage, mark)]
    inputs = [value for text in spelled_values(source) for value in values_in(text)]
    opens_document = PurePosixPath(document.path).name in source
    if inputs or not opens_document:
        known = _DocumentFigures(document.around(report.line), marks, stated)
        if missing := next((each for each in inputs if not known.allows(each)), None):
            return because(f"uses {missing}, which is not in the document")
        if not opens_document and not any(map(known.has, inputs)):
            return because("uses none of the document's figures")
    results = values_in(" ; ".join(compared) if compared else last_line)
    is_hedged = bool(_HEDGE.search(passage))
    new = [
        value
        for value in dict.fromkeys(results)
        if not any(
            may_state(each, value, is_hedged=is_hedged) and not _is_converted(each, value, inputs)
            for each in stated
        )
    ]
    if not new and results:
        return because("gives a value that the passage may state")
    computed = [value for value in new if not _is_literal(value, inputs)]
    if compared and len(new) == len(results):
        return because("compares nothing with what the passage states")
    if len(computed) != 1 or computed[0].kind not in {each.kind for each in stated}:
        return because("computes no one value in place of one that the passage states")
    summary = f"The program of {report.seat} gives {computed[0]} from the document's figures."
    is_percentage = any(isinstance(each, Measure) and each.figure.percent for each in stated)
    return Recomputation(
        replace(check, outcome="failed", summary=summary), computed[0], is_percentage
    )


class _DocumentFigures:
    """The figures that a program may start from."""

    def __init__(self, text: str, marks: Sequence[DecimalMark], stated: Sequence[Value]) -> None:
        values = [value for mark in marks for value in values_in(text, mark)]
        self._moments = [each for each in values if isinstance(each, Moment)]
        amounts = [each for each in values if isinstance(each, Measure)]
        self._sizes = {figure.value for each in amounts for figure in each.scaled}
        rates = [each.figure.value / 100 for each in amounts if each.figure.percent]
        self._sizes |= {1 + sign * rate for rate in rates for sign in (1, -1)}
        self._sizes |= {Fraction(n) for m in self._moments for n in re.findall(r"\d+", str(m))}
        words = set(re.findall(r"[^\W\d]+", text.lower()))
        self._sizes |= number_words(text)
        self._sizes |= {Fraction(MONTHS[word]) for word in words & MONTHS.keys()}
        self._stated = [each for each in stated if isinstance(each, Measure)]

    def has(self, value: Value) -> bool:
        if isinstance(value, Moment):
            return any(may_state(each, value) for each in self._moments)
        return abs(value.figure.value) in self._sizes

    def allows(self, value: Value) -> bool:
        """Whether the value is in the document, or is a constant or a factor between its units."""
        if isinstance(value, Moment):
            return self.has(value)
        if self.has(value) or value.figure.value in _CONSTANTS:
            return True
        ones = [Measure(Figure(Fraction(1)), each.unit) for each in self._stated[:12]]
        factors = filter(None, (one.in_unit_of(other) for one, other in permutations(ones, 2)))
        return any(abs(value.figure.value / factor - 1) < Fraction(1, 100) for factor in factors)


def _is_literal(value: Value, inputs: Sequence[Value]) -> bool:
    if isinstance(value, Moment):
        return value in inputs
    return abs(value.figure.value) in {e.figure.value for e in inputs if isinstance(e, Measure)}


def _is_converted(stated: Value, value: Value, inputs: Sequence[Value]) -> bool:
    """Whether the stated figure is the program's input, which it turned into another unit."""
    if isinstance(stated, Measure) and isinstance(value, Measure):
        converted = value.in_unit_of(stated)
        return converted not in (None, value.figure.value) and _is_literal(stated, inputs)
    return False
