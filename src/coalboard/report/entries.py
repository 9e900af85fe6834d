"""The items of a report: a finding, a check, an answer or a source, as text ready to lay out.

Every string here is plain, untrusted text. Each layout makes it inert in its own way.
"""

import re
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Literal

from coalboard.domain.rulings import Camp, Check, Citation, Finding, Pending, Position
from coalboard.languages.files import language_of
from coalboard.text import counted

Tone = Literal["good", "bad", "unsure", "quiet"]

WAIVERS = {
    "baseline": "It is in the baseline.",
    "suppressed": "A comment in the file suppresses it.",
    "old": "It was there before this change.",
}
_TONES: dict[str, Tone] = {"failed": "bad", "inconclusive": "unsure", "passed": "good"}
_LABELS = {
    "reproduction": {"failed": "reproduced", "passed": "not reproduced"},
    "cure": {"failed": "not cured", "passed": "cured"},
}
_TEST_CAPTIONS = {
    "failed": "Reproduced{by} with this test",
    "passed": "This test{by} did not reproduce it",
    "inconclusive": "This test{by} settled nothing",
}
_SAID_BY_THE_CAPTION = re.compile(r"^(Not r|R)eproduced by \S+ at \S+\. ")
_SHORT_ANSWER = 120


@dataclass(frozen=True)
class Listing:
    """Text to show as it is, such as code or its output."""

    caption: str
    language: str
    text: str
    role: Literal["source", "test", "result", "fix", "detail"] = "detail"
    """The terminal's short form leaves details out."""
    first_line: int = 0
    marked_line: int = 0
    """The numbers of the first line and of the accused one, or 0 where they are not known."""


@dataclass(frozen=True)
class Entry:
    """One item of a report: a line of text, and what is shown beneath it."""

    text: str
    label: str = ""
    tone: Tone = "quiet"
    place: str = ""
    """A path, a URL or a name, to show verbatim."""
    notes: tuple[str, ...] = ()
    listings: tuple[Listing, ...] = ()
    evidence: tuple["Entry", ...] = ()


@dataclass(frozen=True)
class FindingEntry(Entry):
    number: int = 0
    status: str = ""
    """The finding's status, or `waived`."""
    severity: str = ""
    credit: str = ""
    """Who found it, by which rule, and its fingerprint."""


def finding_entry(finding: Finding, number: int, reason: str) -> FindingEntry:
    """Returns the finding with its code, its test, the test's output and its fix."""
    test, cure = (_first(finding, kind) for kind in ("reproduction", "cure"))
    # A cure's run repeats the test, which is shown once.
    others = (
        replace(check, code="") if test and check.kind == "cure" else check
        for check in finding.evidence
        if check is not test
    )
    status = "waived" if finding.waived else finding.status
    age = "This change introduced it." if finding.introduced else WAIVERS.get(finding.waived)
    finders = ", ".join(finding.seats) or "a gate"
    fingerprint = f", fingerprint {finding.fingerprint}" if finding.fingerprint else ""
    tones: dict[str, Tone] = {"verified": "bad", "suspected": "unsure"}
    return FindingEntry(
        finding.claim,
        f"{finding.status}, {finding.severity}",
        tones.get(status, "quiet"),
        _place(finding),
        tuple(filter(None, (age, reason))),
        _non_empty(_source(finding), *(_test(test) if test else ()), _fix(finding, cure)),
        tuple(check_entry(check, "found a problem") for check in others),
        number,
        status,
        finding.severity,
        f"Found by {finders}. Rule {finding.rule}{fingerprint}.",
    )


def _first(finding: Finding, kind: str) -> Check | None:
    return next((check for check in finding.evidence if check.kind == kind), None)


def _place(finding: Finding) -> str:
    if finding.place:
        return f"{finding.path}, {finding.place}"
    return f"{finding.path}:{finding.line}" if finding.line > 0 else finding.path


def _source(finding: Finding) -> Listing:
    language = language_of(finding.path) or PurePosixPath(finding.path).suffix[1:]
    if finding.place or not finding.excerpt.strip():
        return Listing("", language, finding.quote or finding.excerpt, "source")
    return Listing("", language, finding.excerpt, "source", finding.excerpt_line, finding.line)


def _test(check: Check) -> tuple[Listing, ...]:
    caption = _TEST_CAPTIONS[check.outcome].format(by=check.seat and f" by {check.seat}")
    # The finding's reason says why a test could not run.
    result = "" if check.outcome == "inconclusive" else _SAID_BY_THE_CAPTION.sub("", check.summary)
    return (
        Listing(caption + (check.path and f" ({check.path})"), check.language, check.code, "test"),
        Listing("Result", "", result, "result"),
        Listing("Output", "", check.output),
    )


def _fix(finding: Finding, cure: Check | None) -> Listing:
    if finding.patch:
        caption = "Fix, which makes the test pass" if cure else "Verified fix"
        return Listing(caption, "diff", finding.patch, "fix")
    return Listing("Suggested fix (unchecked)", "diff", finding.unchecked_fix, "fix")


def check_entry(check: Check, failure_label: str) -> Entry:
    """Returns the check. `failure_label` is what its outcome `failed` is called."""
    labels = _LABELS.get(check.kind, {"failed": failure_label})
    label, tone = labels.get(check.outcome, check.outcome), _TONES[check.outcome]
    listings = Listing("Code", check.language, check.code), Listing("Output", "", check.output)
    return Entry(check.summary, label, tone, check.seat, listings=_non_empty(*listings))


def camp_entry(camp: Camp, language: str, *, chosen: bool) -> Entry:
    who = f"{', '.join(camp.seats)} ({counted(camp.voices, 'voice')})"
    short = "\n" not in camp.answer.strip() and len(camp.answer) <= _SHORT_ANSWER
    return Entry(
        f"{who}: {camp.answer}" if short else who,
        "chosen" if chosen else "differs",
        "quiet" if chosen else "unsure",
        notes=(camp.note,) if camp.note else (),
        listings=() if short else _non_empty(Listing("Answer", language, camp.answer)),
    )


def position_entry(position: Position) -> Entry:
    change = position.would_change and f"What would change its mind: {position.would_change}"
    tone: Tone = "quiet" if position.stance == "agrees" else "unsure"
    notes = tuple(filter(None, (position.reasons, change)))
    return Entry(position.choice, position.stance, tone, position.seat, notes)


def source_entry(source: Citation) -> Entry:
    fetched = source.fetched_at and f"Fetched {source.fetched_at}."
    note = f"{source.note} {fetched}".strip()
    return Entry(
        source.claim,
        "confirmed" if source.confirmed else "not confirmed",
        "good" if source.confirmed else "unsure",
        source.url,
        (note,) if note else (),
        _non_empty(Listing("", "", source.quote, "source")),
    )


def request_entry(request: Pending) -> Entry:
    if request.prompt_file:
        files = f"Read {request.prompt_file}, and write {request.reply_file}"
        return Entry(files, place=request.request)
    listings = _non_empty(Listing("Prompt", "", request.prompt))
    return Entry(request.purpose or request.seat, place=request.request, listings=listings)


def _non_empty(*listings: Listing) -> tuple[Listing, ...]:
    return tuple(listing for listing in listings if listing.text.strip())
