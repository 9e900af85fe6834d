"""Finds the security and concurrency faults of candidates, by the gates and by running them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from coalboard.domain.rulings import Check, Evidence, Finding
from coalboard.judging import gates
from coalboard.judging.code.candidates import Candidate
from coalboard.languages.solutions import SolutionLanguage, reader_of
from coalboard.languages.values import Box, write
from coalboard.runners.overlap import OverlapRunner
from coalboard.runners.probes import ProbeResult, ProbeRunner

_HARMLESS_CALL = re.compile(r"(?i)log|metric|trace|stats|sleep|delay")
_ONLY_SUSPECTED = (
    "It was run with stand-ins for its collaborators, which may differ from the real ones."
)


def hazards_of(runner: ProbeRunner, candidates: Sequence[Candidate]) -> list[Evidence]:
    """For each candidate, the security and concurrency findings against it."""
    suffix = reader_of(runner.language).SUFFIX
    sources = {f"candidate{at}{suffix}": c.program.source for at, c in enumerate(candidates)}
    gated = gates.check_files(sources).findings
    hazards = []
    for candidate, key in zip(candidates, sources, strict=True):
        path = f"{candidate.seats[0]}{suffix}"
        races = _races(runner, candidate, candidate.undefined, path)
        if candidate.quoted_helpers and not races.findings:
            # The task's own helpers keep no record of being called twice; stand-ins do.
            again = _races(runner, candidate, candidate.undefined | candidate.quoted_helpers, path)
            races = again if again.findings else races
        # A race that was seen says more than a pattern that suggests it.
        categories = ("security",) if races.findings else ("security", "concurrency")
        own = (each for each in gated if each.path == key and each.category in categories)
        hazards.append(Evidence(tuple(replace(each, path=path) for each in own)) + races)
    return hazards


def _races(
    runner: ProbeRunner, candidate: Candidate, replaced: frozenset[str], path: str
) -> Evidence:
    """What each asynchronous function under test does when two calls of it overlap."""
    under_test = candidate.program.names.values()
    signatures = [s for s in candidate.signatures if s.name.partition(".")[0] in under_test]
    overlap, evidence = OverlapRunner(runner, candidate.program, signatures), Evidence()
    for function in overlap.functions():
        name, results = f"`{function.name}`", overlap.run(function, replaced)
        if results is None:
            gap = f"{path}: {name} could not be run under concurrent calls"
            evidence += Evidence(not_checked=(gap,))
        elif fault := _fault(*results, runner.language):
            rule, claim = fault[0], f"When two calls of {name} overlap, {fault[1]}."
            line, quote = overlap.first_wait(function)
            checks = (Check("concurrency", "failed", claim, language=runner.language),)
            finding = Finding("suspected", rule, path, line, claim, "high", quote, "concurrency")
            finding = replace(finding, reason=_ONLY_SUSPECTED, evidence=checks)
            evidence += Evidence((finding,), checks)
        else:
            summary = f"{name} does the same whether two calls overlap or not"
            evidence += Evidence(checks=(Check("concurrency", "passed", summary),))
    return evidence


def _fault(
    in_turn: ProbeResult, at_once: ProbeResult, language: SolutionLanguage
) -> tuple[str, str] | None:
    """The rule that overlapping calls break and a clause that says how, or None."""
    serial, overlapped = _results_and_calls(in_turn), _results_and_calls(at_once)
    if serial is None or overlapped is None:
        # Turning a second caller away on purpose is one way of being safe.
        crashed = serial and at_once.end in ("raised", "cpu")
        return ("overlap-fails", f"it {at_once.trouble}") if crashed else None
    (serial_results, serial_calls), (overlapped_results, overlapped_calls) = serial, overlapped
    extra = sorted(overlapped_calls - serial_calls)
    surplus = overlapped_calls.total() - serial_calls.total()
    if surplus > 0 and set(extra) <= set(serial_calls):
        return "duplicated-work", f"it calls `{extra[0]}` again, which calls in turn do not"
    if surplus < 0:
        return None  # The second caller shared the first one's work.
    if extra:
        return "lost-update", f"both call `{extra[0]}`, so that one update is lost"
    if serial_results != overlapped_results:
        got, due = write(overlapped_results, language), write(serial_results, language)
        return "lost-update", f"they and a later one give {got}, where calls in turn give {due}"
    return None


def _results_and_calls(outcome: ProbeResult) -> tuple[Box, Counter[str]] | None:
    """The results of both calls and of a later one, and the calls that the stand-ins received."""
    match outcome.seen[-1:]:
        case [(_, [Box(_, [Box(_, both), later, Box(_, calls)])])]:
            work = (str(call) for call in calls if not _HARMLESS_CALL.match(str(call)))
            return Box("list", (*sorted(both, key=repr), later)), Counter(work)
    return None
