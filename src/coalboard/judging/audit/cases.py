"""One seat's report, with the result of running its reproduction."""

from functools import cached_property

from coalboard.domain.replies import Code, Report
from coalboard.judging.audit.change import UNCHANGED, Change
from coalboard.judging.audit.cheats import cheat_in_test
from coalboard.judging.audit.reports import fix_of
from coalboard.judging.audit.running import ReproductionRunner
from coalboard.languages import function_at, traits_of
from coalboard.runners import TestResult

# Far west and far east, with odd offsets and summer time: a date can slip either way.
OTHER_ZONES = ("America/St_Johns", "Pacific/Chatham")
_RERUNS_OF_A_RACE = 4
_ANOTHER_FILE = 10**9


class Case:
    """A seat's report with its test and its fix. Creating a case runs the test."""

    def __init__(self, report: Report, runner: ReproductionRunner, *, is_loose: bool) -> None:
        self.report, self.runner, self.seat = report, runner, report.seat
        self.is_loose = is_loose
        """Whether the test came with no finding, so that its seat claimed no defect."""
        self.test = report.finding.reproduction or Code("", "")
        self.source = runner.project.read(report.path) or ""
        self.function = function_at(report.path, self.source, report.line)
        self.fix = fix_of(report, runner.project)
        self.traits = traits_of(self.test.source, self.test.language)
        self.zone = ""
        """The time zone in which the reproduction fails, if it passes in UTC."""
        self.result = self._first_result()

    def run(self, change: Change = UNCHANGED, *, attempt: int = 0) -> TestResult:
        return self.runner.run(self.test, self.report.path, change, zone=self.zone, attempt=attempt)

    @property
    def fails(self) -> bool:
        return self.result.outcome in ("failed", "exhausted")

    @property
    def fails_reliably(self) -> bool:
        """False for a race, which may pass by luck, and for a hang."""
        return self.result.outcome == "failed" and not self.traits.starts_threads

    @property
    def crashed(self) -> bool:
        return self.result.failure is not None and not self.result.failure.is_assertion

    @property
    def where(self) -> str:
        """The words that name the time zone in a sentence, where it is not UTC."""
        return f" in the time zone {self.zone}" if self.zone else ""

    @cached_property
    def is_cured_by_own_fix(self) -> bool:
        return self.is_cured_by(self.fix)

    @property
    def misses_its_claim(self) -> bool:
        """Whether the test still fails with the fix for what was claimed."""
        return self.fails and self.fix is not None and not self.is_cured_by_own_fix

    def is_cured_by(self, change: Change | None) -> bool:
        return self.fails and change is not None and self.run(change).outcome == "passed"

    def doubt_on_rerun(self, cure: Change) -> str | None:
        """Returns None if the test fails once more, and the cure passes every rerun."""
        attempts = range(1, 1 + (_RERUNS_OF_A_RACE if self.traits.starts_threads else 1))
        outcomes = {self.run(cure, attempt=n).outcome for n in attempts}
        if outcomes == {"passed"}:
            reruns = (self.run(attempt=n).outcome for n in attempts)
            if self.result.outcome == "exhausted" or "failed" in reruns:
                return None
            outcomes = {self.run(attempt=n).outcome for n in attempts}
        if "unavailable" in outcomes:
            return "It could not be run a second time."
        return "A second run gave another result."

    def distance_to(self, other: "Case") -> int:
        """Returns how many lines apart the two reports are."""
        same_file = self.report.path == other.report.path
        return abs(self.report.line - other.report.line) if same_file else _ANOTHER_FILE

    def shares_function_with(self, other: "Case") -> bool:
        same_function = self.function is not None and self.function == other.function
        return self.report.path == other.report.path and (
            same_function or self.report.line == other.report.line
        )

    def _first_result(self) -> TestResult:
        if not self.test.source:
            return TestResult("broken", "It came with no reproduction.")
        if cheat := cheat_in_test(self.test, self.report.path, self.function):
            return TestResult("broken", cheat)
        result = self.run()
        if result.outcome == "passed" and self.traits.starts_threads:
            reruns = (self.run(attempt=-n) for n in range(1, _RERUNS_OF_A_RACE))
            return next((each for each in reruns if each.outcome == "failed"), result)
        for zone in OTHER_ZONES if result.outcome == "passed" and not self.is_loose else ():
            elsewhere = self.runner.run(self.test, self.report.path, zone=zone)
            if elsewhere.outcome == "failed":
                self.zone = zone
                return elsewhere
        return result
