"""Rules on a reproduction that passes. To refute a finding takes evidence too."""

from coalboard.judging.audit.cases import Case
from coalboard.judging.audit.change import Change
from coalboard.judging.audit.verify import FindingVerifier, Judgement
from coalboard.text import as_clause


def refute(case: Case, verifier: FindingVerifier) -> Judgement:
    """Returns `refuted` if an assertion of the right behaviour ran and held, else `suspected`."""
    if doubt := _why_the_pass_shows_nothing(case, verifier):
        return Judgement("suspected", f"The test of {case.seat} passes, but {as_clause(doubt)}.")
    reason = f"The test of {case.seat} checks the accused code, and passes."
    return Judgement("refuted", reason, wants_second_opinion=not case.fix)


def _why_the_pass_shows_nothing(case: Case, verifier: FindingVerifier) -> str | None:
    if not case.traits.asserts:
        return "It asserts nothing."
    if case.traits.starts_threads:
        return "It starts threads, so it may have been lucky."
    if case.traits.swallows_errors or (case.traits.catches_errors and not case.fix):
        return "It catches errors, so it may pass on the defect."
    if case.fix:
        fixed = case.run(case.fix)
        prints_otherwise = fixed.outcome == "passed" and fixed.printed != case.result.printed
        if fixed.outcome == "failed" or prints_otherwise:
            return "Its own fix changes the outcome, so it shows today's behaviour."
    if not any(case.run(each).outcome in ("failed", "broken") for each in _sabotaged(case)):
        return "It also passes when the accused code does nothing."
    # With no fix of its own, only another's can show that the test asserts the defect itself.
    for cure in () if case.fix else verifier.cures(case):
        outcome = case.run(cure.change).outcome
        if outcome == "failed":
            return f"It fails with {cure.label}, so it may show today's behaviour."
        if outcome == "unavailable":
            return f"It could not be run with {cure.label}."
    return None


def _sabotaged(case: Case) -> list[Change]:
    path, runner = case.report.path, case.runner
    if case.function:
        return runner.sabotaged(path, case.function)
    return [Change.of({path: ""}, runner.project.read)] if case.report.line else []
