"""Runs the user's test command. A test of the project's own that fails needs no cure."""

from dataclasses import replace

from coalboard.domain.replies import Code
from coalboard.domain.rulings import Check, Evidence, Finding, Rigor
from coalboard.domain.target import Target
from coalboard.judging.audit.change import UNCHANGED, Change
from coalboard.judging.audit.running import ReproductionRunner, check_of
from coalboard.languages import language_for
from coalboard.runners import TestResult
from coalboard.text import line_at

TESTS_RULE = "tests"

_MOST_SABOTAGED_FILES = 10


def run_users_tests(target: Target, runner: ReproductionRunner, rigor: Rigor) -> Evidence:
    """Returns a finding if the command fails. It is verified if the command fails twice."""
    result = runner.suite(UNCHANGED, ()) if runner.test_command else None
    if result is None:
        return Evidence()
    check = suite_check(runner, result)
    if result.outcome == "passed":
        untested = _untested_files(target, runner) if rigor == "nasa" else ()
        return Evidence(checks=(check,), not_checked=untested)
    if result.outcome != "failed":
        return Evidence(
            checks=(check,), not_checked=(f"Tests: {check.summary}",), could_not_run=True
        )
    failure = result.failure
    path, line = next(iter(target.scope), "."), 1
    if failure and runner.project.has(failure.path):
        path, line = failure.path, max(1, failure.line)
    names = f": {', '.join(sorted(result.failed_tests)[:5])}" if result.failed_tests else ""
    quote = line_at(runner.project.read(path) or "", line)
    claim = f"The project's tests fail{names}."
    finding = Finding(
        "verified", TESTS_RULE, path, line, claim, "high", quote, reason=check.summary
    )
    again = runner.suite(UNCHANGED, (), attempt=1)
    if again and again.outcome != "failed":
        flaky = "They passed on a second run, so a test may be flaky."
        reason = flaky if again.ran else f"They could not be run a second time. {again.summary}"
        finding = replace(finding, status="suspected", reason=reason)
    return Evidence((replace(finding, evidence=(check,)),), (check,))


def suite_check(runner: ReproductionRunner, result: TestResult, when: str = "") -> Check:
    """Returns the record of one run of the project's tests. `when` follows their name in it."""
    command = runner.test_command or ""
    subject = f"`{command}`" if command else "The project's tests"
    summary = f"{subject}{when}: {result.summary}"
    return check_of(TESTS_RULE, summary, Code("shell", command), result)


def _untested_files(target: Target, runner: ReproductionRunner) -> tuple[str, ...]:
    """Names each audited file whose function bodies can be removed with the tests still passing."""
    gaps = []
    sources = [(path, language) for path in target.scope if (language := language_for(path))]
    sources = [(path, language) for path, language in sources if not language.is_test_file(path)]
    for path, language in sources[:_MOST_SABOTAGED_FILES]:
        source = target.read(path)
        hollow = language.without_bodies(source, language.functions(source))
        result = runner.suite(Change.of({path: hollow}, runner.project.read), ())
        if hollow != source and result and result.outcome == "passed":
            gaps.append(f"{path}: the tests still pass with its functions taken out.")
    return tuple(gaps)
