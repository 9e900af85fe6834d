"""What a report says, in order. The terminal, Markdown and HTML only lay it out."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from coalboard.domain.rulings import Check, Ruling
from coalboard.report.causes import SaidCauses, subject_and_cause
from coalboard.report.entries import (
    Entry,
    FindingEntry,
    Listing,
    Tone,
    camp_entry,
    check_entry,
    finding_entry,
    position_entry,
    request_entry,
    source_entry,
)
from coalboard.text import counted

_STATUS_TONES: dict[str, Tone] = {"verified": "good", "clean": "good", "defects": "bad"}
_TITLES = {"audit": "Audit", "generate": "Change"}
_OUTCOMES = ("failed", "inconclusive", "passed")
_NAMED_IN_SCOPE = 3


@dataclass(frozen=True)
class Section:
    """A titled part of a report, below the findings."""

    title: str
    entries: tuple[Entry, ...] = ()
    tally: str = ""
    short_form: Literal["whole", "cut", "tally", "hidden"] = "cut"
    """What the terminal's short form shows of it."""
    prose: str = ""
    diff: Listing | None = None


@dataclass(frozen=True)
class Outline:
    """The content of a report, which every layout shows."""

    ruling: Ruling
    title: str
    tone: Tone
    commands: tuple[tuple[str, str], ...]
    """What to run next, and what it does. The most useful command comes first."""
    warnings: tuple[str, ...]
    findings: tuple[FindingEntry, ...]
    set_aside: tuple[FindingEntry, ...]
    """The refuted and the waived findings."""
    sections: tuple[Section, ...]
    footer: tuple[str, ...]
    """What stands behind the status, and what the run spent."""


def outline(ruling: Ruling, flags: Sequence[str] = ()) -> Outline:
    """Returns the report's content. `flags` are the run's own, for a command that repeats it."""
    causes = SaidCauses()
    causes.without_repeats(ruling.reason)
    warnings = tuple(filter(None, map(causes.without_repeats, ruling.warnings)))
    findings = list(_findings(ruling, causes))
    sections = _sections(ruling, causes)
    return Outline(
        ruling,
        _TITLES.get(ruling.command, "Answer"),
        _STATUS_TONES.get(ruling.status, "unsure"),
        tuple(_commands(ruling, flags)),
        warnings,
        tuple(each for each in findings if each.tone != "quiet"),
        tuple(each for each in findings if each.tone == "quiet"),
        tuple(each for each in sections if each.entries or each.prose.strip() or each.diff),
        (*_backing(ruling), _spending(ruling)),
    )


def tally(labels: Iterable[str]) -> str:
    """Returns how often each label occurs, as in "2 verified, 1 suspected"."""
    return ", ".join(f"{number:,} {label}" for label, number in Counter(labels).items())


def _findings(ruling: Ruling, causes: SaidCauses) -> Iterator[FindingEntry]:
    first_with: dict[str, int] = {}
    for number, finding in enumerate(ruling.ranked, 1):
        reason = finding.reason
        if reason and finding.status == "suspected":
            first = first_with.setdefault(reason, number)
            if first != number:
                reason = f"It is unproved for the same reason as finding {first}."
            elif any(check.outcome == "inconclusive" for check in finding.evidence):
                reason = causes.without_repeats(reason)
        yield finding_entry(finding, number, reason)


def _sections(ruling: Ruling, causes: SaidCauses) -> Iterator[Section]:
    yield Section("Waiting for replies", tuple(map(request_entry, ruling.pending)), "", "whole")
    positions = tuple(map(position_entry, ruling.positions))
    yield Section("Positions (the seats' words, not checked)", positions, "", "whole")
    yield from _change_sections(ruling)
    silent = causes.grouped((seat.seat, seat.problem) for seat in ruling.seats if seat.problem)
    yield Section("Seats that gave nothing usable", silent)
    # The list of seats says what the gap about their lost work would repeat.
    gaps = (gap for gap in ruling.not_checked if not (silent and gap.startswith("The work of ")))
    names = [seat.seat for seat in ruling.seats]
    unchecked = causes.grouped(subject_and_cause(gap, names) for gap in gaps)
    yield Section("Not checked", () if ruling.pending else unchecked)
    yield Section("Skipped", causes.grouped((file.path, file.reason) for file in ruling.skipped))
    yield _checks(ruling, causes)
    chosen = ruling.answer is not None and ruling.status != "contested"
    camps = (
        camp_entry(camp, ruling.language, chosen=chosen and not number)
        for number, camp in enumerate(ruling.camps)
    )
    disagree = len(ruling.camps) > 1 and not positions
    yield Section("Who disagreed", tuple(camps) if disagree else ())
    yield Section("Sources", tuple(map(source_entry, ruling.sources)))
    yield Section("Explanation (a model's words, not checked)", prose=ruling.explanation)
    yield Section("Task", prose=ruling.task, short_form="hidden")
    seats = (Entry(f"{seat.model} {seat.version}", place=seat.seat) for seat in ruling.seats)
    yield Section("Seats", tuple(seats), short_form="hidden")
    scope = ruling.scope if len(ruling.scope) > _NAMED_IN_SCOPE else ()
    yield Section("Scope", _paths(scope), counted(len(scope), "file"), "hidden")


def _change_sections(ruling: Ruling) -> Iterator[Section]:
    yield Section("Staged changes", _paths(ruling.staged), counted(len(ruling.staged), "file"))
    files = re.split(r"(?m)^(?=diff --git )", ruling.diff)
    rest = "".join(each for each in files if each not in ruling.test_edits)
    # An audit has shown each fix beside its finding already.
    is_audit = ruling.command == "audit"
    yield Section("Diff", diff=_diff(rest), short_form="hidden" if is_audit else "cut")
    yield Section("Edits to existing tests", diff=_diff(ruling.test_edits), short_form="whole")
    why = ruling.post_mortem.removeprefix(f"{ruling.reason} Nothing was staged.").strip()
    yield Section("Why nothing was staged", prose=why)
    yield Section("The refused change", diff=_diff(ruling.refused_diff))


def _diff(text: str) -> Listing | None:
    return Listing("", "diff", text, "fix") if text.strip() else None


def _checks(ruling: Ruling, causes: SaidCauses) -> Section:
    """Returns the checks that no finding shows. Those that differ only by seat become one."""
    shown = {check for finding in ruling.findings for check in finding.evidence}
    seats: dict[Check, list[str]] = {}
    for check in sorted(ruling.checks, key=lambda check: _OUTCOMES.index(check.outcome)):
        if check not in shown:
            seats.setdefault(replace(check, seat=""), []).append(check.seat)
    is_audit = ruling.command == "audit"
    entries = []
    for check, names in seats.items():
        summary = check.summary
        if check.outcome == "inconclusive":
            summary = causes.without_repeats(summary) or "The cause is given above."
        merged = replace(check, seat=", ".join(filter(None, dict.fromkeys(names))), summary=summary)
        is_finding = is_audit or check.kind == "gate"
        entries.append(check_entry(merged, "found a problem" if is_finding else "failed"))
    labels = tally(entry.label for entry in entries)
    title = "What else was run" if shown else "What was run"
    return Section(title, tuple(entries), labels, "tally" if is_audit else "cut")


def _commands(ruling: Ruling, flags: Sequence[str]) -> Iterator[tuple[str, str]]:
    run = shlex.quote(ruling.run)
    if ruling.pending and ruling.pending[0].prompt_file:
        yield f"coalboard resume {run}", "take in the reply files that exist"
    elif ruling.pending:
        yield f"coalboard show {run} --json", "read each request's prompt"
        yield f"coalboard reply {run} REQUEST FILE", "hand in the reply to one request"
    elif ruling.command != "judge":  # A panel's ruling is not stored.
        yield from _fix_commands(ruling, run, flags)
        if ruling.sandbox == "none" and ruling.exit_code == 3:
            yield "coalboard doctor", "see why no code could be run"
        elif ruling.cut_short and not ruling.staged:
            yield f"coalboard resume {run}", "finish the run, once the cause below is mended"
        yield f"coalboard show {run}", "see everything, with the evidence"


def _fix_commands(ruling: Ruling, run: str, flags: Sequence[str]) -> Iterator[tuple[str, str]]:
    fixed = {n: each for n, each in enumerate(ruling.ranked, 1) if each.patch and each.counts}
    if ruling.staged:
        yield f"coalboard apply {run}", "see the staged change, and choose what to apply"
        # Only findings with a cure come from a version that stages each fix apart.
        cured = [n for n in fixed if any(check.kind == "cure" for check in fixed[n].evidence)]
        if cured and len(fixed) > 1:
            yield f"coalboard apply {run} --finding {cured[0]}", "apply one finding's fix and test"
    elif fixed and not (ruling.post_mortem or ruling.diff):
        paths = sorted({f"./{f.path}" if f.path[:1] == "-" else f.path for f in fixed.values()})
        models = {seat.model for seat in ruling.seats if seat.model}
        model = ["--model", *models] if len(models) == 1 else []
        command = shlex.join(["coalboard", "audit", *paths, "--fix", *(flags or model)])
        yield command, "audit again, and stage each fix with its test"


def _backing(ruling: Ruling) -> Iterator[str]:
    """Yields the lines that say which seats, models and files stand behind the status."""
    if ruling.voices:
        models = f" on {counted(ruling.models, 'model')}" if ruling.models else ""
        caveat = " Seats on one model can share a blind spot."
        shared = caveat if ruling.models == 1 < ruling.voices else ""
        yield f"Backed by {counted(ruling.voices, 'distinct voice')}{models}.{shared}"
    if names := dict.fromkeys(seat.model for seat in ruling.seats if seat.model):
        yield f"{'Models' if len(names) > 1 else 'Model'}: {', '.join(names)}"
    if (
        ruling.scope
        or (ruling.command == "audit" and not ruling.pending)
        or ruling.status == "clean"
    ):
        named, rest = ruling.scope[:_NAMED_IN_SCOPE], len(ruling.scope) - _NAMED_IN_SCOPE
        more = f" and {counted(rest, 'more file')}" if rest > 0 else ""
        yield f"Scope: {', '.join(named) or 'no files'}{more}"


def _spending(ruling: Ruling) -> str:
    usage = ruling.usage
    cost = f"${usage.cost:,.4f}" if 0 < usage.cost < 1 else f"${usage.cost:,.2f}"
    if not usage.priced:
        cost = f"at least {cost}" if usage.cost else "cost unknown"
    spent = f"{counted(usage.tokens, 'token')} in {counted(usage.calls, 'call')}"
    sandbox = f", sandbox {ruling.sandbox}" if ruling.sandbox else ""
    if not ruling.run:
        return f"No model was called. Rigor {ruling.rigor}{sandbox}"
    return (
        f"Run {ruling.run}: {spent}, {cost}, {usage.seconds:,.1f} s, rigor {ruling.rigor}{sandbox}"
    )


def _paths(paths: Iterable[str]) -> tuple[Entry, ...]:
    return tuple(Entry("", place=path) for path in paths)
