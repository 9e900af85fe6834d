"""Reads the seats' replies into placed reports, and into changes that may cure them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from coalboard.domain.replies import Code, Report, ReportedFinding, Voice
from coalboard.domain.rulings import SEVERITIES
from coalboard.judging.audit.change import Change
from coalboard.judging.audit.placing import locate
from coalboard.languages import Function, Language, function_at, language_for, language_tagged
from coalboard.runners import ProjectFiles
from coalboard.text import clip, line_at
from coalboard.workspace.patches import PatchError, apply_diff

MAX_FINDINGS_PER_REPLY = 200
_MOST_LOOSE_TESTS = 50


@dataclass(frozen=True)
class Cure:
    """A change that a seat offered."""

    seat: str
    change: Change
    report: Report | None = None
    """The finding that it came with, if any."""
    is_rewrite: bool = False
    is_second_opinion: bool = False

    def is_blind_to(self, report: Report) -> bool:
        """Whether its author never saw the report's test."""
        return self.is_second_opinion or self.seat != report.seat

    @property
    def label(self) -> str:
        if self.is_rewrite:
            return f"the blind rewrite by {self.seat}"
        return f"the {'second opinion' if self.is_second_opinion else 'fix'} of {self.seat}"


def in_order(voices: Sequence[Voice]) -> list[Voice]:
    """The usable voices, in an order that does not depend on which seat answered first."""
    usable = (voice for voice in voices if not voice.reply.abstains)
    return sorted(usable, key=lambda voice: (voice.seat, voice.reply.text))


def reports_in(
    voices: Sequence[Voice], project: ProjectFiles, scope: Sequence[str]
) -> list[Report]:
    """Returns a report for every `finding` fence. One that cannot be placed has line 0."""
    reports = (
        Report(voice.seat, finding, *locate(finding, project, scope))
        for voice in voices
        for finding in _gravest(voice.reply.findings)
    )
    return list(dict.fromkeys(reports))


def _gravest(findings: Sequence[ReportedFinding]) -> Sequence[ReportedFinding]:
    if len(findings) <= MAX_FINDINGS_PER_REPLY:
        return findings
    ranked = sorted(findings, key=lambda each: SEVERITIES.index(each.severity))
    return ranked[:MAX_FINDINGS_PER_REPLY]


def loose_tests_in(voice: Voice, project: ProjectFiles, scope: Sequence[str]) -> Iterator[Report]:
    """Each test that came with no finding, as a report on the function that it calls."""
    for code in voice.reply.code:
        language = language_tagged(code.language)
        for test, check in _single_checks(code, language) if language else ():
            if called := _called_function(test, check, project, scope):
                path, line = called[0], called[1].first_line
                quote = line_at(project.read(path) or "", line)
                shown = clip(" ".join(check.split()), 200)
                claim = f"`{called[1].short_name}` does not pass `{shown}`."
                finding = ReportedFinding(path, line, quote, "high", claim, test)
                yield Report(voice.seat, finding, path, line, quote)


def fix_of(report: Report, project: ProjectFiles) -> Change | None:
    """The report's own fix, or None if it has none that applies."""
    return applied(report.finding.fix, project, report.path)


def applied(diff: str, project: ProjectFiles, default_path: str) -> Change | None:
    """Returns the change that the diff makes, or None if the diff does not apply."""
    with suppress(PatchError):
        return Change.of(apply_diff(diff, project.read, default_path), project.read)
    return None


def loose_cures(
    voice: Voice, report: Report, project: ProjectFiles, *, is_second_opinion: bool
) -> Iterator[Cure]:
    """The diffs that came with no finding, and the voice's rewrites of the accused function."""
    diffs = [code.source for code in voice.reply.code if code.language == "diff"]
    if is_second_opinion:
        test = report.finding.reproduction
        diffs += [a.fix for a in voice.reply.findings if not test or a.reproduction != test]
    for change in filter(None, (applied(diff, project, report.path) for diff in diffs)):
        yield Cure(voice.seat, change, is_second_opinion=is_second_opinion)

    source, language = project.read(report.path) or "", language_for(report.path)
    function = function_at(report.path, source, report.line)
    if language is None or function is None:
        return
    for code in voice.reply.code:
        is_this_file = f"/{report.path}".endswith(f"/{code.path.removeprefix('./')}")
        if code.language != "diff" and (is_this_file or not code.path):
            rewritten = language.with_rewrite(source, code.source, [function.name])
            if rewritten and rewritten != source:
                change = Change.of({report.path: rewritten}, project.read)
                yield Cure(voice.seat, change, None, True, is_second_opinion)


def _single_checks(code: Code, language: Language) -> Iterator[tuple[Code, str]]:
    """Each top-level check with the statements that set it up, so one wrong check spoils no other.

    A fence that has a path, or defines test functions, stays whole.
    """
    lines = code.source.split("\n")
    setup, cases = [], []
    for numbers in language.statements(code.source):
        statement = "\n".join(lines[numbers.start - 1 : numbers.stop - 1])
        if not language.test_traits(statement).asserts:
            setup.append(statement)
        elif code.path or language.functions(statement):
            yield code, statement.partition("\n")[0]
            return
        else:
            cases.append((Code(code.language, "\n".join([*setup, statement])), statement))
    yield from cases[:_MOST_LOOSE_TESTS]


def _called_function(
    test: Code, check: str, project: ProjectFiles, scope: Sequence[str]
) -> tuple[str, Function] | None:
    """The function in scope that the check calls, or else one that its set-up calls."""
    for text in (check, test.source):
        called = set(re.findall(r"([\w$]+)\s*\(", text))
        for path in scope:
            language, source = language_for(path), project.read(path) or ""
            if language and not language.is_test_file(path) and any(n in source for n in called):
                for function in language.functions(source):
                    if function.short_name in called:
                        return path, function
    return None
