"""Rules on what seats report about documents: wrong figures, contradictions and examples."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

from coalboard.documents import is_extracted
from coalboard.domain.execution import Lab
from coalboard.domain.replies import Report
from coalboard.domain.rulings import SEVERITIES, Check, Finding, FindingStatus
from coalboard.domain.target import Target
from coalboard.judging.prose.contradictions import Quote, describe_contradiction, other_side
from coalboard.judging.prose.examples import failed_example
from coalboard.judging.prose.passages import DocumentText
from coalboard.judging.prose.programs import Recomputation, recompute
from coalboard.judging.prose.values import Value, agree

_PROGRAMS_NEEDED = 2
_NEARBY_LINES = 2
_SHORT_LINE = 120


@dataclass(frozen=True)
class _CheckedReport:
    """A report, with what its program gave and the passage that it says is contradicted."""

    report: Report
    run: Recomputation | None
    other: Quote | None

    @property
    def value(self) -> Value | None:
        return self.run.value if self.run else None

    @property
    def lines(self) -> set[tuple[str, int]]:
        """The path and line of its quote, and of the contradicted passage if that was found."""
        other = [(self.other.path, self.other.line)] if self.other and self.other.line else []
        return {(self.report.path, self.report.line), *other}


def verify_document_reports(reports: Sequence[Report], target: Target, lab: Lab) -> list[Finding]:
    """One finding for each distinct defect that the reports name."""
    text_of = cache(partial(DocumentText, target))
    checked = []
    for report in sorted(reports, key=lambda r: (r.path, r.line, r.seat, r.finding.claim)):
        code = report.finding.reproduction
        run = recompute(report, code, text_of(report.path), lab) if code else None
        checked.append(_CheckedReport(report, run, other_side(report, target, text_of)))
    groups: list[list[_CheckedReport]] = []
    # Reports with evidence come first, so that the others join their groups.
    for each in sorted(checked, key=lambda each: (each.value is None, len(each.lines) == 1)):
        best = max(groups, key=partial(_likeness, each), default=None)
        if best and _likeness(each, best):
            best.append(each)
        else:
            groups.append([each])
    return [_finding(group, text_of(group[0].report.path), lab) for group in groups]


def _likeness(new: _CheckedReport, group: Sequence[_CheckedReport]) -> float:
    """How surely the report is about the group's defect. 0 if it is about another."""
    first, report = group[0], new.report
    if report.path == first.report.path and abs(report.line - first.report.line) <= _NEARBY_LINES:
        if _agree(new, first):
            return 3
    elif not new.lines & first.lines:
        return 0
    if len(new.lines) > 1 and new.lines == first.lines:
        return 2
    ours = _words(report.finding.claim)
    theirs = set().union(*(_words(each.report.finding.claim) for each in group))
    shared = len(ours & theirs) / max(len(ours), 1)
    # A seat that reports twice means two things, unless it repeats itself.
    if any(each.report.seat == report.seat for each in group):
        return float(shared == 1 and bool(new.lines & first.lines))
    if report.line == first.report.line and len(report.quote) <= _SHORT_LINE:
        return 0.1 + shared
    return shared if shared >= (0.3 if new.lines & first.lines else 0.6) else 0


def _words(claim: str) -> set[str]:
    return {word[:6] for word in re.findall(r"\d[\d.,]*\d|\d|[^\W\d]{4,}", claim.lower())}


def _agree(one: _CheckedReport, other: _CheckedReport) -> bool:
    if one.run is None or one.value is None or other.value is None:
        return False
    return agree(one.value, other.value, is_percentage=one.run.is_percentage)


def _finding(group: Sequence[_CheckedReport], document: DocumentText, lab: Lab) -> Finding:
    lead = max(group, key=lambda each: len(_backers(each, group)))
    report, findings = lead.report, [each.report.finding for each in group]
    status, reason, checks = _ruling(lead, group, document, lab)
    fixes = (each.fix for each in (report.finding, *findings))
    return Finding(
        status=status,
        rule="reproduction" if any(each.run for each in group) else "review",
        path=report.path,
        line=report.line,
        claim=report.finding.claim,
        severity=min((each.severity for each in findings), key=SEVERITIES.index),
        quote=report.quote,
        category="document",
        seats=tuple(sorted({each.report.seat for each in group})),
        reason=reason,
        evidence=(*checks, *(each.run.check for each in group if each.run)),
        unchecked_fix="" if is_extracted(report.path) else next(filter(None, fixes), ""),
        place=document.place(report.line, report.finding.quote),
    )


def _backers(one: _CheckedReport, group: Sequence[_CheckedReport]) -> list[str]:
    """The seats whose programs give the same value as this report's."""
    return sorted({each.report.seat for each in group if _agree(one, each)})


def _ruling(
    lead: _CheckedReport, group: Sequence[_CheckedReport], document: DocumentText, lab: Lab
) -> tuple[FindingStatus, str, list[Check]]:
    report, backers = lead.report, _backers(lead, group)
    if len(backers) >= _PROGRAMS_NEEDED:
        seats = f"{', '.join(backers[:-1])} and {backers[-1]}"
        reason = f"From figures in the document, the programs of {seats} each give {lead.value}."
        return "verified", reason, []
    extent = 1 + report.quote.startswith(">>>")
    passage = "\n".join(document.lines[report.line - 1 : report.line - 1 + extent])
    if failed := failed_example(passage, document.target, lab):
        return "verified", f"{failed[0]} does not do what the quoted example says.", [failed[1]]
    sides = [(each.report, each.other) for each in group if each.other]
    if sides:
        own, other = max(sides, key=lambda side: bool(side[1].line))
        return "suspected", *describe_contradiction(own, other, document)
    if lead.run and lead.value:
        return "suspected", f"{lead.run.check.summary} No second seat's program gives the same.", []
    reason = lead.run.check.summary if lead.run else "It contradicts nothing that can be run."
    return "suspected", reason, []
