"""Merges, fingerprints, waives and ranks the findings of seats and gates. It drops none."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

from coalboard.domain.rulings import FINDING_STATUSES, SEVERITIES, Finding
from coalboard.domain.target import Target
from coalboard.languages import language_for
from coalboard.languages.files import SCRIPT_LANGUAGES

_COMMENT = r"(?:#|//|/\*|<!--|--|;|%|\*|\.\.)"
_IGNORE = re.compile(rf"{_COMMENT}\s*coalboard:\s*ignore(?:\s*\[([^\]]*)\]|(?![\w\[-]))", re.I)
_RUFF_IGNORE = re.compile(r"#\s*(?:noqa|nosec)\b(?::([\w\s,]+))?", re.IGNORECASE)
_COMMENT_LINE = re.compile(rf"\s*\{{?{_COMMENT}")
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        "the and that this with for are not but when which its has have from into than then "
        "because can will does should would instead function code line returns return value",
    )
)
_NEARBY_LINES = 3
_EXCERPT_LINES = 3
_LONGEST_EXCERPT_LINE = 300


def triage(
    findings: Iterable[Finding],
    target: Target,
    baseline: frozenset[str],
    before: Sequence[Finding] = (),
) -> tuple[Finding, ...]:
    """One finding for each defect, the most serious first.

    `before` holds the gates' findings on the base of the audited diff: see `findings_before`.
    """
    paths, earlier = frozenset(target.paths), Counter(map(_gate_identity, before))
    triaged = []
    for path, found in groupby(sorted(findings, key=_order), key=lambda finding: finding.path):
        source = _Source(path, target.read(path) if path in paths else "")
        defects = _group_by_defect(found, source)
        old = set() if target.changed is None else _old_indexes(defects, source, target, earlier)
        repeats: Counter[str] = Counter()
        for index, defect in enumerate(defects):
            identity = defect.identity(source)
            if workdir := target.selection.workdir:  # Baselines know paths from the working folder.
                identity = identity.replace(f"{workdir}/", "")
            repeats[identity] += 1
            digest = hashlib.sha256(f"{identity}\0{repeats[identity]}".encode(errors="replace"))
            finding = source.with_excerpt(
                replace(defect.merged(), fingerprint=digest.hexdigest()[:16])
            )
            if target.changed is not None and _is_from_gate(defect.first):
                finding = replace(finding, introduced=index not in old)
            if any(map(source.suppresses, defect.reports)):
                finding = replace(finding, waived="suppressed")
            elif finding.fingerprint in baseline:
                finding = replace(finding, waived="baseline")
            elif index in old:
                finding = replace(finding, waived="old")
            triaged.append(finding)
    return tuple(sorted(triaged, key=lambda finding: finding.rank))


def _order(finding: Finding) -> tuple[object, ...]:
    """A sort key with no ties. Gates' findings come first, so that seats' findings join them."""
    return (
        finding.path,
        not _is_from_gate(finding),
        finding.line,
        finding.rank,
        finding.claim,
        finding.seats,
    )


class _Source:
    """The file that some findings accuse."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self._text, self._lines = path, text, text.split("\n")

    def line(self, number: int) -> str:
        return self._lines[number - 1] if 0 < number <= len(self._lines) else ""

    def function_at(self, line: int) -> range:
        """The lines of the innermost function that holds the line, or else that line alone."""
        around = (lines for lines in self._functions if line in lines)
        return min(around, key=len, default=range(line, line + 1))

    def with_excerpt(self, finding: Finding) -> Finding:
        """The finding with the lines around it, unless its quote is not at its line."""
        if not self._text or finding.quote[:80] not in self.line(finding.line):
            return finding
        first = max(1, finding.line - _EXCERPT_LINES)
        rows = self._lines[first - 1 : finding.line + _EXCERPT_LINES]
        excerpt = "\n".join(row[:_LONGEST_EXCERPT_LINE] for row in rows).rstrip("\n")
        return replace(finding, excerpt=excerpt, excerpt_line=first)

    def is_unaffected(self, touched: frozenset[int], line: int) -> bool:
        """Whether a diff touches this file, but not the line's function or one that it names."""
        lines = self.function_at(line)
        openings = (self.line(self.function_at(number).start) for number in touched)
        names = {name for row in openings for name in re.findall(r"([\w$]+)\s*[(=:]", row)[:1]}
        used = set(re.findall(r"[\w$]+", " ".join(map(self.line, lines))))
        return bool(touched) and touched.isdisjoint(lines) and names.isdisjoint(used)

    def suppresses(self, finding: Finding) -> bool:
        """Whether a comment on or above its line waives the finding."""
        here, above = self.line(finding.line), self.line(finding.line - 1)
        marks = list(_IGNORE.finditer(here))
        if _COMMENT_LINE.match(above):
            marks += _IGNORE.finditer(above)
        if finding.rule.startswith("ruff:"):
            marks += _RUFF_IGNORE.finditer(here)
        names = {finding.rule.lower(), finding.rule.lower().rpartition(":")[2]}
        return any(m[1] is None or names & set(re.split(r"[\s,]+", m[1].lower())) for m in marks)

    @cached_property
    def _functions(self) -> Sequence[range]:
        language = language_for(self.path)
        if language is None or language.name not in SCRIPT_LANGUAGES:
            return ()
        return language.function_lines(self._text)


@dataclass(frozen=True)
class _Defect:
    """The findings that report one defect."""

    reports: list[Finding]
    """A gate's report, where there is one, is the first."""

    @property
    def first(self) -> Finding:
        return self.reports[0]

    def identity(self, source: _Source) -> str:
        """The text that is hashed for its fingerprint.

        A seat words its claim anew in each run, so a seat's finding is identified by its place.
        """
        if _is_from_gate(self.first):
            return _gate_identity(self.first)
        opening = source.line(source.function_at(self.first.line).start)
        text = source.line(self.first.line) or self.first.quote or self.first.claim
        return "\0".join((self.first.path, *opening.split(), *text.split()))

    def merged(self) -> Finding:
        """The best-proved report, with the seats, evidence and highest severity of them all."""
        best = min(self.reports, key=lambda f: (FINDING_STATUSES.index(f.status), not f.patch))
        unrefuted = [report for report in self.reports if report.status != "refuted"] or [best]
        categories = (report.category for report in unrefuted if report.category != "correctness")
        return replace(
            best,
            rule=self.first.rule if _is_from_gate(self.first) else best.rule,
            severity=min((report.severity for report in unrefuted), key=SEVERITIES.index),
            category=next(categories, best.category),
            seats=tuple(sorted({seat for report in self.reports for seat in report.seats})),
            evidence=tuple(dict.fromkeys(c for r in (best, *self.reports) for c in r.evidence)),
        )


def _is_from_gate(finding: Finding) -> bool:
    return not finding.seats


def _gate_identity(finding: Finding) -> str:
    return "\0".join((finding.path, finding.rule, finding.claim, *finding.quote.split()))


def _group_by_defect(findings: Iterable[Finding], source: _Source) -> list[_Defect]:
    by_line: dict[int, list[_Defect]] = defaultdict(list)
    for finding in findings:
        alike = (d for d in _nearby(by_line, finding) if _is_same_defect(d, finding, source))
        example_claims = {check.summary for check in finding.evidence if check.kind == "example"}
        examples = (d for at in by_line.values() for d in at if d.first.claim in example_claims)
        if defect := next(examples if example_claims and finding.seats else alike, None):
            defect.reports.append(finding)
        else:
            by_line[finding.line].append(_Defect([finding]))
    return [defect for line in sorted(by_line) for defect in by_line[line]]


def _nearby(by_line: dict[int, list[_Defect]], finding: Finding) -> Iterator[_Defect]:
    reach = 0 if _is_from_gate(finding) else _NEARBY_LINES
    for distance in sorted(range(-reach, reach + 1), key=abs):
        yield from by_line.get(finding.line + distance, ())


def _is_same_defect(defect: _Defect, finding: Finding, source: _Source) -> bool:
    first = defect.first
    if _is_from_gate(finding):
        return (first.rule, first.claim) == (finding.rule, finding.claim)
    if _was_merged_by_running(first) and _was_merged_by_running(finding):
        same = first.claim == finding.claim or (first.patch and first.patch == finding.patch)
        return first.line == finding.line and bool(same)
    similarity = max(_similarity(report.claim, finding.claim) for report in defect.reports)
    # A seat that reports twice means two things, unless it repeats itself word for word.
    if any(set(report.seats) & set(finding.seats) for report in defect.reports):
        return first.line == finding.line and any(r.claim == finding.claim for r in defect.reports)
    if first.line != finding.line:
        same_function = source.function_at(first.line) == source.function_at(finding.line)
        return same_function and similarity >= 0.7
    if _is_from_gate(first) and first.rule == finding.rule:
        return True
    same_concern = first.category == finding.category != "correctness"
    same_patch = bool(first.patch) and first.patch == finding.patch
    return same_patch or similarity >= (0.2 if same_concern else 0.5)


def _was_merged_by_running(finding: Finding) -> bool:
    """Whether it has a failing test and a fix, so the judge has already found its duplicates."""
    fails = any(c.kind == "reproduction" and c.outcome == "failed" for c in finding.evidence)
    return fails and bool(finding.patch or finding.unchecked_fix)


def _similarity(one: str, other: str) -> float:
    """The share of the shorter claim's word stems that the longer one has too."""
    ours, theirs = (
        {
            word[:5].rstrip("s")
            for word in re.findall(r"\w{3,}|\d+", claim.lower())
            if word not in _STOP_WORDS
        }
        for claim in (one, other)
    )
    return 1.0 if one == other else len(ours & theirs) / max(2, min(len(ours), len(theirs)))


def _old_indexes(
    defects: Sequence[_Defect], source: _Source, target: Target, earlier: Counter[str]
) -> set[int]:
    """The indexes of the defects that predate the diff."""
    touched = (target.changed or {}).get(source.path, frozenset())
    old = set()
    # Of several alike, those on untouched lines are the ones that were there before.
    for index, defect in sorted(enumerate(defects), key=lambda pair: pair[1].first.line in touched):
        verdicts = {report.introduced for report in defect.reports} - {None}
        if verdicts or not _is_from_gate(defect.first):
            is_apart = all(source.is_unaffected(touched, report.line) for report in defect.reports)
            if verdicts == {False} or (is_apart and not verdicts):
                old.add(index)
        elif earlier[identity := _gate_identity(defect.first)] > 0:
            earlier[identity] -= 1
            old.add(index)
    return old
