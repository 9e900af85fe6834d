"""The ways in which a blind rewrite passes a test by accident.

A fix is its author's word that the code is wrong. A rewrite is not: it may differ from correct code
wherever the documentation promises nothing.
"""

import math
import re

from coalboard.judging.audit.cases import Case
from coalboard.judging.audit.change import Change
from coalboard.languages import language_for
from coalboard.runners import Failure

_ITEM = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[-+]?\d[\d.]*(?:e[-+]?\d+)?|\w+""", re.I)
_COLLECTION = re.compile(r"\s*\w*[\[({]")
_PROMISES_AN_ERROR = re.compile(r"\b(?:raise|throw|panic|reject)|Error\b|Exception\b", re.I)

CRASHES_EARLY = "It crashes before it checks the claim."


def accidental_pass(case: Case, rewrite: Change | None = None) -> str | None:
    """Says why a rewrite could pass the failing test though the code is right, or returns None."""
    failure, doc = case.result.failure, case.function.doc if case.function else ""
    if case.result.outcome == "exhausted":
        return "Running out of time or memory does not show that the code is wrong."
    if failure and case.crashed:
        return _excusable_crash(case, failure, doc)
    compared = failure.compared if failure else None
    if compared and (difference := _slight_difference(*compared)):
        got, wanted = (_squeezed(side) in _squeezed(doc) for side in compared)
        if got == wanted:
            return f"The two differ only in {difference}, and no documented value settles it."
    if case.traits.catches_errors and not _PROMISES_AN_ERROR.search(doc):
        return "The documentation promises no error."
    if rewrite and case.function:
        used = set(re.findall(r"\w+", case.function.text_in(case.source)))
        added = set(re.findall(r"\w+", "\n".join(rewrite.parts[0].added)))
        if escaped := (case.traits.replaces & used) - added:
            return f"The rewrite only avoids `{min(escaped)}`, which the test replaced."
    return None


def _excusable_crash(case: Case, failure: Failure, doc: str) -> str | None:
    if case.misses_its_claim:
        return CRASHES_EARLY
    language, source = language_for(failure.path), case.runner.project.read(failure.path)
    if language and language.raises_at(source or "", failure.line):
        return "The code refuses this input on purpose."
    if failure.error in doc:
        return f"The documentation names {failure.error}."
    if not case.traits.asserts or case.traits.replaces:
        return "A crash alone does not show that the input is allowed."
    if not (case.fix or case.is_loose or failure.error in case.report.finding.claim):
        return CRASHES_EARLY
    return None


def _squeezed(text: str) -> str:
    return "".join(text.split()).replace("'", '"')


def _slight_difference(one: str, other: str) -> str | None:
    """Names the difference between two printed values, if it is only order or a last bit."""
    ours, theirs = _ITEM.findall(one), _ITEM.findall(other)
    if ours == theirs or len(ours) != len(theirs):
        return None
    if all(map(_is_close, ours, theirs)):
        return "the last bits of a float"
    is_reordered = sorted(ours) == sorted(theirs) and _COLLECTION.match(one)
    return "their order" if is_reordered else None


def _is_close(one: str, other: str) -> bool:
    try:
        has_float = not (one + other).replace("-", "").isdigit()
        close = math.isclose(float(one), float(other), rel_tol=1e-12, abs_tol=1e-15)
    except ValueError:
        return one == other
    return one == other or (has_float and close)
