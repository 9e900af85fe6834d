"""Finds the passage that a report says is contradicted, and shows both quotes."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from coalboard.documents import is_document
from coalboard.domain.replies import Report
from coalboard.domain.rulings import Check
from coalboard.domain.target import Target
from coalboard.judging.prose.passages import DocumentText

_QUOTED = re.compile(r"""["\u201c]([^"\u201d]{12,})["\u201d]|(?<!\w)'([^']{12,})'(?!\w)""")
_MOST_DOCUMENTS = 50


@dataclass(frozen=True)
class Quote:
    text: str
    path: str = ""
    line: int = 0
    """0 if no document holds the text."""
    place: str = ""

    @property
    def where(self) -> str:
        return f"{self.path}, {self.place}" if self.place else f"{self.path}:{self.line}"


def other_side(
    report: Report, target: Target, text_of: Callable[[str], DocumentText]
) -> Quote | None:
    """The passage that the report names in `contradicts`, or quotes in its claim, if any."""
    finding = report.finding
    quoted = ["".join(groups) for groups in _QUOTED.findall(finding.claim)]
    others = [path for path in target.scope if is_document(path) and path != report.path]
    for text in [finding.contradicts] if finding.contradicts else quoted:
        for path in (report.path, *others[:_MOST_DOCUMENTS]):
            line = text_of(path).line_of(text, report.line)
            is_itself = (path, line) == (report.path, report.line) and (
                not finding.contradicts or text in finding.quote != report.quote
            )
            if line and not is_itself and text != finding.quote:
                return Quote(text, path, line, text_of(path).place(line))
    return Quote(finding.contradicts) if finding.contradicts else None


def describe_contradiction(
    report: Report, other: Quote, document: DocumentText
) -> tuple[str, list[Check]]:
    """The finding's reason, and a check for each of its two quotes if both were found."""
    if not other.line:
        return f'The passage that it is said to contradict was not found: "{other.text}"', []
    text = report.finding.quote if document.line_of(report.finding.quote) else report.quote
    quotes = (Quote(text, report.path, report.line, document.place(report.line)), other)
    checks = [
        Check("quote", "passed", f"The quote is at {q.where}.", output=q.text) for q in quotes
    ]
    both = " against ".join(f'"{" ".join(q.text.split())}" ({q.where})' for q in quotes)
    reason = f"Both quotes were found, but nothing can run to show that they conflict: {both}."
    return reason, checks
