"""Statuses and exit codes of audits and changes, from what was found and what went unchecked."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from coalboard.domain.plan import Plan
from coalboard.domain.replies import Reply, Voice
from coalboard.domain.rulings import (
    SEVERITIES,
    AuditStatus,
    Check,
    Evidence,
    Finding,
    Ruling,
    SeatReport,
    Severity,
)
from coalboard.domain.target import Target
from coalboard.judging.changes import ChangeVerdict
from coalboard.judging.gates import check_quoted, gated_as
from coalboard.languages.files import is_source
from coalboard.languages.generated import generated_name
from coalboard.languages.redaction import WITHHELD
from coalboard.text import counted


def audit_status(
    findings: Sequence[Finding], incomplete: bool, fail_on: Severity | None = None
) -> tuple[AuditStatus, int]:
    """The status and the exit code of any audit. Waived and refuted findings change neither."""
    counting = [each for each in findings if each.counts]

    def fails(status: str, usual_line: Severity) -> bool:
        grave = SEVERITIES[: SEVERITIES.index(fail_on or usual_line) + 1]
        return any(each.status == status and each.severity in grave for each in counting)

    code = 1 if fails("verified", "low") else 3 if incomplete else int(fails("suspected", "high"))
    if any(each.status == "verified" for each in counting):
        return "defects", code
    return "incomplete" if incomplete else "suspect" if counting else "clean", code


def audit_ruling(
    target: Target, evidence: Evidence, gaps: Sequence[str], seats: Sequence[SeatReport], plan: Plan
) -> Ruling:
    """The result of an audit. `gaps` is work that was due and not done, such as a unit's review."""
    unread = [path for path in target.scope if plan.gates_only and not gated_as(path)]
    notes = {path: f"{path}: no gate reads this kind of file." for path in unread}
    due = [notes[path] for path in _due(target, unread, plan)]
    gaps = (*gaps, *target.selection.gaps, *due, *evidence.gaps)
    findings = tuple(sorted(map(_unless_withheld, evidence.findings), key=lambda each: each.rank))
    incomplete = (
        bool(gaps) or evidence.could_not_run or (not target.scope and target.changed is None)
    )
    status, exit_code = audit_status(findings, incomplete, plan.fail_on)
    total = len(target.scope) + len(target.selection.deleted)
    if status == "clean":
        reason = _why_clean(target, total - len(unread), _checkers(evidence.checks, seats))
    else:
        reason = _why_not_clean(findings, total + len(target.selection.gaps), incomplete)
    if plan.gates_only and total:
        rest = f"; {counted(len(unread), 'file is', 'files are')} of a kind that they cannot read"
        reason += f" Only the gates ran{rest if unread else ''}."
    unchecked = (*gaps, *evidence.not_checked, *notes.values(), *target.selection.uncopied)
    return Ruling(
        run="",
        command="audit",
        kind="audit",
        status=status,
        reason=reason,
        exit_code=exit_code,
        findings=findings,
        checks=evidence.checks,
        not_checked=tuple(dict.fromkeys(unchecked)),
        scope=target.scope,
        skipped=target.skipped,
        seats=tuple(seats),
    )


def with_objections(
    findings: Sequence[Finding], objections: Mapping[Finding, str]
) -> tuple[Finding, ...]:
    """The findings, with those that the adversary objects to lowered to suspected."""

    def lowered(finding: Finding) -> Finding:
        reason = f"{finding.reason} The adversary speaks for the author: {objections[finding]}"
        fix = finding.patch or finding.unchecked_fix
        return replace(finding, status="suspected", reason=reason, patch="", unchecked_fix=fix)

    ruled = (lowered(each) if each in objections else each for each in findings)
    return tuple(sorted(ruled, key=lambda each: each.rank))


def with_fixes(ruling: Ruling, fixes: ChangeVerdict) -> Ruling:
    """A staged fix changes no status: the defect stands until the user applies it."""
    return replace(
        ruling,
        findings=fixes.evidence.findings or ruling.findings,
        checks=ruling.checks + fixes.evidence.checks,
        not_checked=tuple(dict.fromkeys(ruling.not_checked + fixes.evidence.not_checked)),
        post_mortem=fixes.post_mortem if ruling.findings else "",
        refused_diff=fixes.refused_diff,
    )


def change_ruling(
    task: str,
    target: Target,
    verdict: ChangeVerdict,
    voices: Sequence[Voice],
    unshown: Sequence[str],
) -> Ruling:
    incomplete = not voices or verdict.evidence.could_not_run
    return Ruling(
        run="",
        command="generate",
        kind="change",
        task=task,
        status=verdict.status,
        reason=verdict.reason,
        exit_code=0 if verdict.status == "verified" else 3 if incomplete else 1,
        voices=len(verdict.seats),
        models=len({voice.model for voice in voices if voice.seat in verdict.seats}),
        findings=verdict.evidence.findings,
        checks=verdict.evidence.checks,
        not_checked=(*unshown, *verdict.evidence.not_checked),
        scope=target.scope,
        skipped=target.skipped,
        post_mortem=verdict.post_mortem,
        refused_diff=verdict.refused_diff,
        test_edits=verdict.test_edits,
    )


def with_summary(ruling: Ruling, reply: Reply) -> Ruling:
    """Puts a model's synthesis in place of an unchecked answer. The status stays as it is."""
    # A summary's own citations and findings never went past the judge.
    summary = reply.prose if reply.sources or reply.findings else reply.text
    if reply.abstains or not summary:
        warning = "No summary could be written, so the answer is one seat's"
        cause = reply.abstains.rstrip(".") or "the reply held no answer"
        return replace(ruling, warnings=(*ruling.warnings, f"{warning}: {cause}."))
    gated = check_quoted(summary, None, "summary")
    note = "The answer is a model's synthesis of the seats' replies; nothing was run to check it."
    return replace(
        ruling,
        answer=summary,
        explanation="",
        findings=ruling.findings + gated.findings,
        not_checked=(note, *ruling.not_checked),
    )


def _due(target: Target, unread: Sequence[str], plan: Plan) -> list[str]:
    """The unread files that leave an audit incomplete: named source, or all that there is."""
    if plan.test_command or plan.gate_commands:
        return []
    if len(unread) < len(target.scope):
        return [path for path in unread if is_source(path) and path in target.selection.named_files]
    if target.changed is not None:
        return list(filter(is_source, unread))
    return [path for path in unread if PurePosixPath(path).suffix and not generated_name(path)]


def _unless_withheld(finding: Finding) -> Finding:
    """Lowers a finding that needed no cure, if a value that the sandbox lacks shows in it."""
    outputs = (check.output for check in finding.evidence if check.outcome == "failed")
    if (
        finding.status != "verified"
        or finding.seats
        or not any(WITHHELD in each for each in outputs)
    ):
        return finding
    reason = "It may fail only because the sandbox withholds the values of files that git ignores."
    return replace(finding, status="suspected", reason=reason)


def _checkers(checks: Sequence[Check], seats: Sequence[SeatReport]) -> str:
    """What checked the files, as in "3 seats, 4 gates and the project's tests"."""
    heard = sum(not seat.problem for seat in seats)
    gates = sum(check.kind == "gate" for check in checks)
    tested = any(check.kind == "tests" and check.outcome != "inconclusive" for check in checks)
    names = [counted(number, noun) for number, noun in ((heard, "seat"), (gates, "gate")) if number]
    *others, last = [*names, "the project's tests"] if tested else names or [""]
    return f"{', '.join(others)} and {last}" if others else last


def _why_clean(target: Target, checked: int, checkers: str) -> str:
    if checkers and (checked or target.scope):
        files = counted(checked or len(target.scope), "file")
        return f"Nothing was found in {files}, checked by {checkers}."
    if target.skipped:
        passed_over = counted(len(target.skipped), "file is", "files are")
        return f"There was nothing to check: {passed_over} listed as skipped."
    return "There was nothing to check" + ("." if target.scope else ": the diff is empty.")


def _why_not_clean(findings: Sequence[Finding], total: int, incomplete: bool) -> str:
    files = counted(total, "file")
    verified = sum(each.counts and each.status == "verified" for each in findings)
    others = sum(each.counts for each in findings) - verified
    suspected = counted(others, "suspected finding")
    if verified:
        rest = f" and {suspected}" if others else ""
        gaps = " The audit was not complete: there may be more." if incomplete else ""
        return f"{counted(verified, 'verified finding')}{rest} in {files}.{gaps}"
    if incomplete:
        return f"Nothing was verified, and not all was checked, in {files}."
    return f"{suspected} in {files}; none could be verified."
