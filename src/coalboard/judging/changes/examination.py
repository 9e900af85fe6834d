"""Runs one seat's test against one candidate change."""

from dataclasses import dataclass
from functools import partial

from coalboard.domain.replies import Code
from coalboard.domain.rulings import Rigor
from coalboard.judging.audit.change import UNCHANGED, Change, FileChange
from coalboard.judging.audit.cheats import READS_THE_SOURCE, cheat_in_test
from coalboard.judging.audit.controls import reads_the_source
from coalboard.judging.audit.running import ReproductionRunner
from coalboard.languages import language_for, language_tagged, traits_of
from coalboard.languages.files import holds_tests
from coalboard.languages.mutants import line_mutants
from coalboard.runners import TestResult


@dataclass(frozen=True)
class Examination:
    """How one test ran before and after one change."""

    after: TestResult
    passed_before: bool = False
    proves: bool = False
    """The test did not pass before, passes after, and fails if the changed code does nothing."""


def examine(test: Code, change: Change, runner: ReproductionRunner, rigor: Rigor) -> Examination:
    """Runs the test without and with the change, and says whether it proves the change."""
    language = language_tagged(test.language)
    parts = [part for part in change.parts if part.after and not holds_tests(part.path)]
    parts.sort(key=lambda part: (language_for(part.path) is not language, part.path))
    if not parts:
        return Examination(TestResult("unavailable", "The change has no code for it to run."))
    subject = parts[0].path
    for part in parts:
        for function in (None, *part.functions):
            if cheat := cheat_in_test(test, part.path, function):
                return Examination(TestResult("broken", cheat))
    # A file that the change creates is there beforehand as an empty one, so it is not "missing".
    created = {part.path: "" for part in parts if not runner.project.has(part.path)}
    before = runner.run(test, subject, Change(repr(created), created) if created else UNCHANGED)
    after = runner.run(test, subject, change)
    is_cured = before.outcome in ("failed", "exhausted", "broken") and after.outcome == "passed"
    # A crash in the project's code is a failure that the test has shown it can have.
    crash = before.failure if before.outcome == "failed" else None
    crashed = crash is not None and not crash.is_assertion and crash.path in change.files
    proves = is_cured and (crashed or _can_fail(test, parts, change, runner, rigor, before))
    is_race = traits_of(test.source, test.language).starts_threads
    reliably = before.outcome == "failed" and not is_race
    run = partial(runner.run, test, subject)
    if proves and reads_the_source(run, change, runner.project.read, fails_reliably=reliably):
        return Examination(TestResult("broken", READS_THE_SOURCE))
    return Examination(after, before.outcome == "passed", proves)


def _can_fail(
    test: Code,
    parts: list[FileChange],
    change: Change,
    runner: ReproductionRunner,
    rigor: Rigor,
    before: TestResult,
) -> bool:
    """Whether the test notices a changed function doing nothing and, at nasa, a changed line."""
    code = [part for part in parts if language_for(part.path)]
    sabotaged = [
        each
        for part in code
        for function in part.functions
        for each in runner.sabotaged(part.path, function, change)
    ]
    mutants = [
        Change.of({**change.files, part.path: text}, runner.project.read)
        for part in (code if rigor == "nasa" else ())
        for text in line_mutants(part.after, part.added)
    ]
    if not sabotaged:
        return bool(code) and before.outcome == "failed"
    return all(
        any(runner.run(test, parts[0].path, each).outcome == "failed" for each in variants)
        for variants in (sabotaged, mutants)
        if variants
    )
