"""Rules on an audit panel, as a project of one file, by the judge that live audits use."""

from dataclasses import replace

from coalboard.domain.execution import Lab
from coalboard.domain.rulings import AuditStatus, Evidence, Finding, Rigor, Ruling, SeatReport
from coalboard.judging.audit import ReproductionRunner, rule_on_reports
from coalboard.judging.audit.findings import LOOSE_TEST_RULE
from coalboard.judging.audit.reports import reports_in
from coalboard.judging.gates import run_example_gates
from coalboard.judging.panels.format import Panel
from coalboard.judging.status import audit_status
from coalboard.languages import Language, all_languages, function_at
from coalboard.runners import ProjectFiles

_REASONS: dict[AuditStatus, str] = {
    "defects": "A test or a documented example shows a defect in the target.",
    "incomplete": "Nothing in the replies could be run against the target.",
    "suspect": "A defect is suspected, and nothing verifies it.",
    "clean": "No test shows a defect in the target.",
}


def rule_on_audit_panel(panel: Panel, lab: Lab, rigor: Rigor) -> Ruling:
    language = _language_of_target(panel)
    path = f"target{language.suffixes[0]}"
    evidence = audit_panel(panel, path, lab)
    status, exit_code = audit_status(evidence.findings, _is_incomplete(evidence, panel))
    return Ruling(
        run="",
        command="judge",
        status=status,
        exit_code=exit_code,
        reason=_REASONS[status],
        kind="audit",
        language=language.name,
        task=panel.task,
        findings=evidence.findings,
        checks=evidence.checks,
        scope=(path,),
        not_checked=evidence.not_checked,
        seats=tuple(SeatReport(v.seat, v.model, v.reply.abstains) for v in panel.voices),
        rigor=rigor,
    )


def _language_of_target(panel: Panel) -> Language:
    """Of the languages in which the target has functions, the one that the replies use most."""
    tags = [code.language for voice in panel.voices for code in voice.reply.code]
    findings = (each for voice in panel.voices for each in voice.reply.findings)
    tags += [each.reproduction.language for each in findings if each.reproduction]
    candidates = [each for each in all_languages() if each.name in ("python", "javascript", *tags)]
    return max(
        candidates,
        key=lambda each: (
            bool(each.functions(panel.target)),
            tags.count(each.name),
            each.name == "python",
        ),
    )


def audit_panel(panel: Panel, path: str, lab: Lab) -> Evidence:
    """The evidence on the target, saved at the path. An entry point narrows its findings."""
    project = ProjectFiles(None, (), str, {path: panel.target})
    reports = reports_in(panel.voices, project, [path])
    judged = rule_on_reports(
        ReproductionRunner(project, lab), [path], reports, panel.voices
    ).evidence
    evidence = run_example_gates(project, lab, [path]) + judged

    def is_in_scope(finding: Finding) -> bool:
        function = function_at(path, panel.target, finding.line)
        entry_point = panel.entry_point.partition(".")[0]
        return not entry_point or not function or function.name.partition(".")[0] == entry_point

    findings = [f for f in evidence.findings if is_in_scope(f) and not _is_wrong_test(f)]
    return replace(evidence, findings=tuple(sorted(findings, key=lambda finding: finding.rank)))


def _is_wrong_test(finding: Finding) -> bool:
    """Whether the finding is only a test with no claim, which a blind solution fails too."""
    cures = {check.outcome for check in finding.evidence if check.kind == "cure"}
    return finding.rule == LOOSE_TEST_RULE and finding.status == "suspected" and cures == {"failed"}


def _is_incomplete(evidence: Evidence, panel: Panel) -> bool:
    gave_code = any(voice.reply.code or voice.reply.findings for voice in panel.voices)
    ran = any(check.outcome != "inconclusive" for check in evidence.checks)
    found = any(finding.counts for finding in evidence.findings)
    return evidence.could_not_run or not gave_code or not (ran or found)
