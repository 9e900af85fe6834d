"""Turns a group of cases that show one defect into the finding that the user reads."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from coalboard.documents import is_document
from coalboard.domain.replies import Code
from coalboard.domain.rulings import SEVERITIES, Check, Finding
from coalboard.judging.audit.cases import Case
from coalboard.judging.audit.change import Change
from coalboard.judging.audit.cheats import special_case
from coalboard.judging.audit.harm import HarmChecker
from coalboard.judging.audit.reports import Cure
from coalboard.judging.audit.running import check_of
from coalboard.judging.audit.verify import Judgement

LOOSE_TEST_RULE = "failed-test"
_FIX_SHOWN = " The fix shown is "

# These words only label a finding. They have no part in its status.
_SECURITY = re.compile(
    r"\b(secur|vulnerab|inject|timing[- ](attack|leak|side|safe)|(constant|variable)[- ]time"
    r"|side[- ]channel|xss|csrf|ssrf|traversal|attacker|unauthori[sz]ed|unauthenticated|bypass"
    r"|secret|credential|privilege|arbitrary code|prototype pollution|redos)",
    re.IGNORECASE,
)
_CONCURRENCY = re.compile(
    r"\b(races?\b|racy|deadlock|thread|concurren|(non-?|not )atomic|interleav|toctou|lost update)",
    re.IGNORECASE,
)


def finding_of(
    lead: Case, group: Sequence[Case], judgement: Judgement, harm: HarmChecker, base: Change | None
) -> Finding:
    """Returns the group's finding, with the claim and place of `lead`, the case that was judged."""
    report, is_verified = lead.report, judgement.status == "verified"
    others = [case for case in group if case is not lead]
    patch = _best_fix(lead, group, judgement, harm) if is_verified else None
    offered = (case.fix.diff if case.fix else case.report.finding.fix for case in (lead, *others))
    meant = [lead, *(case for case in others if not case.misses_its_claim)]
    severity = min((case.report.finding.severity for case in meant), key=SEVERITIES.index)
    seats = {case.seat for case in group} | ({judgement.cure.seat} if judgement.cure else set())
    unplaced = "" if report.line else " Its quote was not found in the project."
    credit, cure_check = _credit(patch, group, judgement.cure)
    return Finding(
        status=judgement.status,
        rule=LOOSE_TEST_RULE if lead.is_loose else "reproduction" if lead.test.source else "review",
        path=report.path,
        line=report.line or max(1, report.finding.line or 1),
        claim=report.finding.claim,
        severity="medium" if lead.is_loose and not is_verified else severity,
        quote=report.quote,
        category=_category(report.finding.claim),
        seats=tuple(sorted(seats)),
        reason=judgement.reason + unplaced + credit,
        evidence=(
            *_reproductions([lead]),
            *dict.fromkeys((*judgement.checks, *(harm.mended_by(patch) if patch else ()))),
            *cure_check,
            *_reproductions(others),
        ),
        patch=patch.diff if patch else "",
        unchecked_fix="" if patch else next(filter(None, offered), ""),
        introduced=_is_introduced([lead, *others] if is_verified else [lead], base),
    )


def test_of(finding: Finding) -> Code | None:
    """The reproduction that a finding about code rests on."""
    for check in () if is_document(finding.path) else finding.evidence:
        if check.kind == "reproduction" and check.outcome == "failed":
            return Code(check.language, check.code, check.path)
    return None


def with_staged_fix(finding: Finding, fix: Change) -> Finding:
    """Returns the finding with the fix that was staged, which may not be the one first shown."""
    reason = finding.reason
    if finding.patch and finding.patch != fix.diff:
        reason = f"{reason.partition(_FIX_SHOWN)[0]}{_FIX_SHOWN}another, which was staged."
    return replace(finding, patch=fix.diff, unchecked_fix="", reason=reason)


def _credit(
    patch: Change | None, group: Sequence[Case], cure: Cure | None
) -> tuple[str, list[Check]]:
    """Where the patch is not the cure: a sentence that names its author, and the cure's diff."""
    authors = [case.seat for case in group if case.fix == patch]
    if patch is None or cure is None or patch == cure.change or not authors:
        return "", []
    summary = f"This is {cure.label}, on which the status rests."
    shown = Check("fix", "passed", summary, cure.seat, "diff", cure.change.diff)
    return f"{_FIX_SHOWN}that of {authors[0]}.", [shown]


def _reproductions(cases: Sequence[Case]) -> list[Check]:
    checks = []
    for case in (case for case in cases if case.test.source):
        verb = "Reproduced" if case.fails else "Not reproduced"
        place = f"{case.report.path}:{case.report.line}"
        summary = f"{verb} by {case.seat} at {place}{case.where}. {case.result.summary}"
        checks.append(check_of("reproduction", summary, case.test, case.result, case.seat))
    return checks


def _best_fix(
    lead: Case, group: Sequence[Case], judgement: Judgement, harm: HarmChecker
) -> Change | None:
    """The smallest honest fix that cures the whole group, else the lead. A rewrite comes last."""
    cure = judgement.cure
    blind = cure.change if cure else None
    offers = [case.fix for case in group if case.fix]
    offers += [cure.change] if cure and not cure.is_rewrite else []
    failing = [case for case in group if case.fails]
    ordered = sorted(set(offers), key=lambda fix: (fix.size, fix.diff))
    fair = [fix for fix in ordered if fix == blind or not special_case(fix, lead.test.source)]
    for cases in (failing, [lead]):
        for fix in fair:
            if all(case.is_cured_by(fix) for case in cases) and not harm.of_cure(fix):
                return fix
    return blind


def _is_introduced(cases: Sequence[Case], base: Change | None) -> bool | None:
    """Whether the audited diff brought the failure, by running the tests on its base."""
    verdicts = set()
    for case in (case for case in cases if base is not None and case.fails):
        then, now = case.run(base or Change()), case.result
        errors = {result.failure.error if result.failure else "" for result in (then, now)}
        # A test that cannot load on the base, or crashes there in another way, uses what is new.
        uses_new_code = then.failure and not then.failure.is_assertion and len(errors) > 1
        if then.outcome != "unavailable":
            verdicts.add(then.outcome in ("passed", "broken") or bool(uses_new_code))
    return any(verdicts) if verdicts else None


def _category(claim: str) -> Literal["correctness", "security", "concurrency"]:
    if _SECURITY.search(claim):
        return "security"
    return "concurrency" if _CONCURRENCY.search(claim) else "correctness"
