"""Takes the seats' reviews through the rule, and gathers the findings and the gaps."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from coalboard.documents import is_document
from coalboard.domain.replies import Report, UncuredPlace, Voice
from coalboard.domain.rulings import SEVERITIES, Check, Evidence, Finding
from coalboard.domain.target import Target
from coalboard.judging.audit.accidents import accidental_pass
from coalboard.judging.audit.cases import Case
from coalboard.judging.audit.change import Change
from coalboard.judging.audit.findings import finding_of
from coalboard.judging.audit.merge import group_by_defect
from coalboard.judging.audit.refute import refute
from coalboard.judging.audit.reports import (
    MAX_FINDINGS_PER_REPLY,
    in_order,
    loose_tests_in,
    reports_in,
)
from coalboard.judging.audit.running import ReproductionRunner
from coalboard.judging.audit.verify import FindingVerifier, Judgement
from coalboard.judging.prose import verify_document_reports
from coalboard.parallel import in_parallel
from coalboard.text import clip


@dataclass(frozen=True)
class AuditResult:
    evidence: Evidence
    uncured: tuple[UncuredPlace, ...] = ()
    """The places where a reproduction fails and no other seat's fix cures it."""


def rule_on_audit(
    target: Target,
    runner: ReproductionRunner,
    reviews: Sequence[Voice],
    second_opinions: Sequence[Voice] = (),
) -> AuditResult:
    """One finding for each distinct defect that the reviews report."""
    reports = reports_in(in_order(reviews), runner.project, target.scope)
    on_documents = [each for each in reports if each.line and is_document(each.path)]
    on_code = [each for each in reports if each not in on_documents]
    base = None if target.changed is None else Change.of(target.base, runner.project.read)
    result = rule_on_reports(runner, target.scope, on_code, reviews, second_opinions, base)
    documents = tuple(verify_document_reports(on_documents, target, runner.lab))
    return replace(result, evidence=result.evidence + Evidence(documents))


def rule_on_reports(
    runner: ReproductionRunner,
    scope: Sequence[str],
    reports: Sequence[Report],
    reviews: Sequence[Voice],
    second_opinions: Sequence[Voice] = (),
    base: Change | None = None,
) -> AuditResult:
    """Rules on the placed reports, and on the tests in the reviews that came with no finding."""
    reviews = in_order(reviews)
    loose = [each for voice in reviews for each in loose_tests_in(voice, runner.project, scope)]
    ordered = [*sorted(reports, key=_place_and_severity), *dict.fromkeys(loose)]
    tried = in_parallel(lambda each: Case(each, runner, is_loose=each in loose), ordered)
    cases = [case for case in tried if case.fails or not case.is_loose]
    verifier = FindingVerifier(runner, cases, reviews, in_order(second_opinions), base)

    def judge(group: list[Case]) -> tuple[Case, Judgement, Finding]:
        lead, judgement = _judge_group(group, verifier)
        return lead, judgement, finding_of(lead, group, judgement, verifier.harm, base)

    judged = in_parallel(judge, group_by_defect(cases, verifier))
    findings = tuple(finding for _, _, finding in judged)
    settled = [lead for lead, judgement, _ in judged if judgement.status == "verified"]
    unsettled = [
        lead for lead, _, _ in judged if all(map(lead.distance_to, settled)) and not lead.is_loose
    ]
    unavailable = [case.result.summary for case in tried if case.result.outcome == "unavailable"]
    gaps = [
        f"Only the gravest {MAX_FINDINGS_PER_REPLY} findings of {voice.seat} were read."
        for voice in reviews
        if len(voice.reply.findings) > MAX_FINDINGS_PER_REPLY
    ]
    gaps += [
        f"A test by {case.seat} came with no finding, and could not run. {case.result.summary}"
        for case in tried
        if case.result.outcome == "broken" and not findings
    ]
    # With no finding to show, one test that could not run is enough to rule out `clean`.
    has_results = bool(findings) and any(case.fails or case.result.ran for case in tried)
    evidence = Evidence(
        findings,
        (*(each.evidence[0] for each in findings if each.evidence), *_passed_tests(tried)),
        tuple(dict.fromkeys((*unavailable, *sorted(verifier.harm.not_checked)))),
        _repairs(unsettled),
        could_not_run=bool(unavailable) and not has_results,
        gaps=tuple(dict.fromkeys(gaps)),
    )
    uncured = (
        UncuredPlace(lead.report.path, lead.report.line, not accidental_pass(lead))
        for lead, judgement, finding in judged
        if judgement.wants_second_opinion and lead.report.line and finding.introduced is not False
    )
    return AuditResult(evidence, tuple(uncured))


def _judge_group(group: Sequence[Case], verifier: FindingVerifier) -> tuple[Case, Judgement]:
    """The first case of the group that is verified, or else the first that fails."""
    judged = []
    for case in sorted((case for case in group if case.fails), key=lambda c: c.misses_its_claim):
        judged.append((case, verifier.verify(case)))
        if judged[-1][1].status == "verified":
            return judged[-1]
    if judged:
        return judged[0]
    case = group[0]
    if case.result.outcome == "passed":
        return case, refute(case, verifier)
    reason, opening = case.result.summary, f"The test of {case.seat} could not run"
    if case.test.source:
        rest = reason.removeprefix("The test could not run")
        reason = f"{opening}. {reason}" if rest == reason else opening + rest
    return case, Judgement("suspected", reason)


def _place_and_severity(report: Report) -> tuple[bool, str, int, int]:
    return not report.line, report.path, report.line, SEVERITIES.index(report.finding.severity)


def _passed_tests(cases: Sequence[Case]) -> list[Check]:
    passed = sum(case.is_loose and case.result.outcome == "passed" for case in cases)
    return [Check("tests", "passed", f"Tests by the seats that pass: {passed}.")] if passed else []


def _repairs(cases: Sequence[Case]) -> dict[str, str]:
    """By seat, what is wrong with its own reproductions. No seat hears of another's work."""
    told = defaultdict(list)
    for case in cases:
        if case.test.source and case.result.outcome == "broken":
            place = f"{case.report.path}:{case.report.line}"
            output = clip(case.result.output, 600)
            told[case.seat].append(
                f"Your test for {place}: {case.result.summary}\n{output}".strip()
            )
    return {seat: "\n\n".join(lines) for seat, lines in told.items()}
