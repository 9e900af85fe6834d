"""The protocols of ask, audit and generate: which seats are called, and what the judge runs."""

from dataclasses import replace
from functools import partial

from coalboard.domain.plan import Outcome, Plan
from coalboard.domain.rulings import Evidence, Verdict
from coalboard.domain.target import Target
from coalboard.judging.answers import named_files, rule_on_answers, ruling_of, unread_sources
from coalboard.judging.answers.tasks import read_task
from coalboard.judging.audit import ReproductionRunner, merge_units, rule_on_audit
from coalboard.judging.changes import PatchChecker, rule_on_change, rule_on_fixes
from coalboard.judging.gates import findings_before, run_gates
from coalboard.judging.regressions import run_tests
from coalboard.judging.status import (
    audit_ruling,
    change_ruling,
    with_fixes,
    with_objections,
    with_summary,
)
from coalboard.judging.triage import triage
from coalboard.run import JUDGE, Run
from coalboard.runners import ProjectFiles
from coalboard.seats import briefs
from coalboard.seats.defence import objections_to
from coalboard.seats.group import SeatGroup, seat_reports
from coalboard.seats.lens import Lens, reserves_at, seated_at
from coalboard.seats.opinions import second_opinions
from coalboard.seats.review import Review, UnitReview, first_unit

_NOT_INDEPENDENT = (
    "The seats agreed only after cross-examination, so their voices are not independent."
)
_NOT_ALL_RUN = "The run was stopped before all the evidence had run, and the rest may disagree."


def ask(run: Run, text: str, plan: Plan, folders: Target | None = None) -> Outcome:
    """Returns the ruling on a question. Reserve seats are called only while the answer is open."""
    task = read_task(text, kind=plan.kind, sources=plan.sources)
    task = replace(task, files=named_files(plan.sources, run, folders))
    judge = partial(rule_on_answers, task, lab=run, rigor=plan.rigor)
    group = SeatGroup(run, briefs.for_question(task, plan.today))
    group.add_seats(seated_at(plan.rigor))
    verdict = group.rule(judge)

    for lens in reserves_at(plan.rigor):
        if _is_needed(lens, verdict, plan):
            group.add_seats([lens])
            verdict = _after_reserve(lens, verdict, group.rule(judge))

    is_open = verdict.dispute and verdict.status != "verified"
    if plan.rigor in ("high", "nasa") and is_open and group.cross_examine(verdict.dispute):
        verdict = _at_most_supported(group.rule(judge), _NOT_INDEPENDENT)
    if run.has_cut_jobs:
        verdict = _at_most_supported(verdict, _NOT_ALL_RUN)

    ruling = ruling_of(task, verdict, group.voices)
    ruling = replace(ruling, not_checked=unread_sources(plan.sources, run) + ruling.not_checked)
    is_unchecked_prose = verdict.kind == "text" and verdict.status == "unverified"
    if plan.summarise and is_unchecked_prose and len(group.voices) > 1:
        ruling = with_summary(ruling, group.summarise(text, ruling))
    return Outcome(replace(ruling, seats=seat_reports(run, [group], verdict.abstained)))


def audit(run: Run, target: Target, plan: Plan) -> Outcome:
    """Returns the ruling on a target's gates, tests and review, and with `plan.fix` a patch."""
    run.tell(JUDGE, "running the gates")
    commands = plan.gate_commands
    runner = ReproductionRunner(ProjectFiles.of(target), run, plan.test_command)
    evidence = run_gates(target, run, commands)
    before = findings_before(target, run, commands, evidence.findings)
    evidence += run_tests(target, runner, plan.rigor)
    run.tell(JUDGE, "ran the gates", done=True)

    review = Review(run, target, plan.sources, to_fix=evidence.findings if plan.fix else None)
    if not plan.gates_only:
        evidence += Evidence(gaps=unread_sources(plan.sources, run))
        units = review.review_units(
            seated_at(plan.rigor),
            evidence.findings,
            lambda each: _review_unit(run, each, target, runner, plan),
        )
        evidence += merge_units(units, runner)

    findings = triage(evidence.findings, target, plan.baseline, before)
    if plan.rigor in ("high", "nasa"):
        findings = with_objections(findings, objections_to(run, target, findings))
    evidence = replace(evidence, findings=findings)
    if not findings:
        evidence += Evidence(gaps=tuple(review.unexplained_fixes()))
    if not any(finding.counts for finding in findings):
        evidence += Evidence(gaps=tuple(review.claims_in_prose()))
    gaps = [*review.unreviewed, run.cut_short] if run.cut_short else review.unreviewed
    seats = seat_reports(run, [each.group for each in review.units])
    ruling = audit_ruling(target, evidence, gaps, seats, plan)
    if not plan.fix:
        return Outcome(ruling)
    fixes = rule_on_fixes(PatchChecker(target, runner, commands), findings, review.voices)
    fixes = fixes.withheld() if run.has_cut_jobs else fixes
    return Outcome(with_fixes(ruling, fixes), fixes.patch)


def generate(run: Run, task: str, target: Target, plan: Plan) -> Outcome:
    """Returns the ruling on the seats' changes, and the patch that passed its checks."""
    lenses = seated_at(plan.rigor)
    runner = ReproductionRunner(ProjectFiles.of(target), run, plan.test_command)
    checker = PatchChecker(target, runner, plan.gate_commands)
    shown, unshown = first_unit(run, target, lenses)
    group = SeatGroup(run, briefs.for_change(task, target, shown, plan.sources))
    group.add_seats(lenses)
    verdict = group.rule(lambda voices: rule_on_change(checker, task, voices, plan.rigor))
    verdict = verdict.withheld() if run.has_cut_jobs else verdict
    ruling = change_ruling(task, target, verdict, group.voices, unshown)
    return Outcome(replace(ruling, seats=seat_reports(run, [group])), verdict.patch)


def _is_needed(reserve: Lens, verdict: Verdict, plan: Plan) -> bool:
    """True if the verdict is open enough for this reserve seat to be called."""
    if not reserve.bare:
        return len(verdict.camps) > 1
    return verdict.status == "contested" or (verdict.one_voice_short and plan.rigor != "relaxed")


def _after_reserve(reserve: Lens, before: Verdict, after: Verdict) -> Verdict:
    """Returns the new verdict, which stays contested if the observer agrees with nobody."""
    stands_alone = any(camp.seats == (reserve.name,) for camp in after.camps)
    if reserve.bare and before.status == "contested" and stands_alone:
        return replace(after, status="contested", reason="The observer's answer matched no camp.")
    return after


def _at_most_supported(verdict: Verdict, reason: str) -> Verdict:
    """Returns the verdict, lowered for that reason if it was `verified`."""
    if verdict.status != "verified":
        return verdict
    return replace(verdict, status="supported", reason=reason)


def _review_unit(
    run: Run, unit: UnitReview, target: Target, runner: ReproductionRunner, plan: Plan
) -> Evidence:
    """Returns a unit's evidence. A finding that no fix cures gets a second opinion."""
    judge = partial(rule_on_audit, target, runner)
    unit.group.add_seats(seated_at(plan.rigor))
    result = unit.group.rule(judge)
    reserves = [lens for lens in reserves_at(plan.rigor) if not lens.bare]
    if reserves and any(finding.status == "suspected" for finding in result.evidence.findings):
        unit.group.add_seats(reserves)
        result = unit.group.rule(judge)
    if not result.uncured:
        return result.evidence
    opinions, gaps = second_opinions(run, target, unit.unit, result.uncured)
    return judge(unit.group.voices, opinions).evidence + Evidence(gaps=gaps)
