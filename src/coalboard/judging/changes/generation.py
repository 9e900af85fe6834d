"""Chooses among the seats' changes for a task, and says how far the chosen one is proved."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from coalboard.domain.replies import Code, Voice
from coalboard.domain.rulings import AnswerStatus, Check, Evidence, Finding, Patch, Rigor
from coalboard.judging.audit.change import Change
from coalboard.judging.audit.cheats import edited_tests, special_case
from coalboard.judging.audit.harm import tests_broken
from coalboard.judging.audit.running import check_of
from coalboard.judging.changes.candidates import Proposed, proposals_in
from coalboard.judging.changes.checker import PatchChecker
from coalboard.judging.changes.examination import Examination, examine
from coalboard.judging.changes.proofs import users_tests
from coalboard.judging.changes.verdict import ChangeVerdict, post_mortem
from coalboard.languages import fingerprint_of, language_for
from coalboard.languages.files import holds_tests
from coalboard.text import as_clause, clip

_SeatTest = tuple[str, Code]


@dataclass(frozen=True)
class _GradedChange:
    change: Change
    seats: tuple[str, ...]
    harm: str | None = None
    """Why the change is refused."""
    proof: str | None = None
    """The test that its author never saw, which passes only with the change."""
    doubt: str | None = None
    """What keeps it from being verified, whatever the proof."""
    passed: int = 0
    open_findings: tuple[Finding, ...] = ()

    @property
    def verified(self) -> bool:
        return bool(self.proof) and not (self.harm or self.doubt)

    @property
    def rank(self) -> tuple[object, ...]:
        quality = (bool(self.harm), not self.verified, -self.passed, bool(self.open_findings))
        return *quality, -len(self.seats), self.change.size, self.change.diff


def rule_on_change(
    checker: PatchChecker, task: str, voices: Sequence[Voice], rigor: Rigor
) -> ChangeVerdict:
    """Returns the best of the seats' changes with its status, or why none could be staged."""
    proposals = proposals_in(voices, checker.runner.project, checker.target.scope)
    grader = _ChangeGrader(checker, task, proposals, rigor)
    graded = sorted(map(grader.grade, grader.authors), key=lambda each: each.rank)
    could_not_run = any(map(grader.could_not_run, grader.authors))
    evidence = Evidence(
        repairs={} if could_not_run else grader.repairs(graded), could_not_run=could_not_run
    )
    if not graded or graded[0].harm:
        failures = [f"The diff of {p.seat} does not apply: {p.fault}" for p in proposals if p.fault]
        failures += [f"The change of {', '.join(g.seats)} was refused. {g.harm}" for g in graded]
        reason = "No change held up." if failures else "No seat offered a change."
        told = post_mortem(f"{reason} Nothing was staged.", failures)
        refused = graded[0].change.diff if graded else ""
        lacks = filter(None, map(grader.why_nothing_ran, grader.authors))
        evidence += Evidence(not_checked=tuple(lacks))
        return ChangeVerdict("unverified", None, reason, evidence, told, (), refused)
    best, change = graded[0], graded[0].change
    own_checks = list(grader.checks(change))
    checks = (*own_checks, *checker.checks(change))
    unrun = (check.summary for check in own_checks if check.outcome == "inconclusive")
    gaps = (*checker.gates(change)[1].not_checked, *unrun, *checker.not_checked(change))
    evidence += Evidence(best.open_findings, checks, gaps)
    status: AnswerStatus = "verified" if best.verified else "supported"
    if best.verified:
        reason = f"{best.proof} fails before the change and passes after it; nothing got worse."
    else:
        lack = best.doubt or "No test that its author never saw fails before it and passes after."
        reason = f"The change broke nothing that was checked, but {as_clause(lack)}."
    patch = Patch(" ".join(task.split())[:72], change.files, change.diff, status, checks)
    edits = grader.test_edits(change).diff
    return ChangeVerdict(status, patch, reason, evidence, seats=best.seats, test_edits=edits)


class _ChangeGrader:
    """Runs every distinct change against every seat's tests, and the project's."""

    def __init__(
        self, checker: PatchChecker, task: str, proposals: list[Proposed], rigor: Rigor
    ) -> None:
        self._checker, self._task, self._proposals = checker, task, proposals
        self._runner = checker.runner
        self.authors = {
            each.change: tuple(sorted({p.seat for p in proposals if p.change == each.change}))
            for each in proposals
            if each.change
        }
        tests = [(each.seat, code) for each in proposals for code in each.tests]
        self._results: dict[Change, dict[_SeatTest, Examination]] = {
            change: {test: examine(test[1], change, checker.runner, rigor) for test in tests}
            for change in self.authors
            if not checker.rule_harm(change)
        }

    def test_edits(self, change: Change) -> Change:
        """The part of the change that alters existing tests."""
        edited = edited_tests(change, self._runner.test_command)
        files = {each.path: change.files[each.path] for each in edited}
        return Change.of(files, self._runner.project.read)

    def grade(self, change: Change) -> _GradedChange:
        checker, seats = self._checker, self.authors[change]
        harm = (
            checker.rule_harm(change)
            or checker.gate_harm(change, suspicions_count=False)
            or checker.load_harm(change)
            or self._suite_harm(change)
        )
        if harm:
            return _GradedChange(change, seats, harm)
        proof, failing = self._proof(change), self._failing(change)
        if self.why_nothing_ran(change) is not None:
            harm = "It could not be run."
        elif failing and not proof:
            harm = failing
        findings = self._open_findings(change)
        doubt = failing or next(self._doubts(change, findings, proof), None)
        passed = sum(each.after.outcome == "passed" for each in self._results[change].values())
        return _GradedChange(change, seats, harm, proof, doubt, passed, findings)

    def repairs(self, graded: Sequence[_GradedChange]) -> dict[str, str]:
        """Returns what each seat should mend. None hears of another seat's change or tests."""
        told = {
            p.seat: f"Your change does not apply. {p.fault}" for p in self._proposals if p.fault
        }
        for each in graded:
            results = self._results.get(each.change)
            suite = None if results is None else self._runner.suite(each.change, each.change.files)
            for seat in each.seats:
                own = (
                    found.after for (author, _), found in (results or {}).items() if author == seat
                )
                failed = next((r for r in own if r.outcome not in ("passed", "unavailable")), None)
                if suite and suite.outcome == "failed" and (each.harm or each.doubt):
                    output = clip(suite.output, 2000)
                    told[seat] = f"The project's tests fail with your change:\n{output}"
                elif failed:
                    output = f"{failed.summary}\n{failed.output}"
                    told[seat] = f"Your own test fails with your change. {output}"
                elif each.harm and not self._failing_own(each.change):
                    told[seat] = f"Your change was refused. {each.harm}"
        return told

    def could_not_run(self, change: Change) -> bool:
        return change in self._results and (
            self.why_nothing_ran(change) is not None or self._no_suite(change)
        )

    def checks(self, change: Change) -> Iterator[Check]:
        for (seat, code), found in self._results[change].items():
            before = ", which did not pass before the change" if found.proves else ""
            summary = f"The test of {seat}{before}: {found.after.summary}"
            yield check_of("test", summary, code, found.after, seat)

    def _suite_harm(self, change: Change) -> str | None:
        """Checks the project's tests. A change may edit only those that pin what it alters."""
        runner, edits = self._runner, self.test_edits(change)
        if not edits.files:
            return self._checker.suite_harm(change)
        # Tests inside a source file cannot be run apart from the change to that file.
        apart = [path for path in edits.files if holds_tests(path, runner.test_command)]
        rest = {path: text for path, text in change.files.items() if path not in apart}
        before, after = runner.before_and_after(change)
        unedited = runner.suite(Change.of(rest, runner.project.read), change.files)
        if not (before and unedited and after):
            return f"The change alters a test in {min(edits.files)} that could not be run."
        only_old_failures = after.failed_tests and after.failed_tests <= before.failed_tests
        if after.outcome != "passed" and not only_old_failures:
            return "The change does not pass the project's tests, even as it edits them."
        lost = unedited.passed_tests - after.passed_tests
        if apart and (lost or not tests_broken(before, unedited)):
            return f"It alters or removes a test in {apart[0]} that pins nothing that it changes."
        return None

    def _proof(self, change: Change) -> str | None:
        results, command = self._results[change], self._runner.test_command
        before, after = self._runner.before_and_after(change)
        if before and after and not self.test_edits(change).files:
            turned_green = before.outcome in ("failed", "broken") and after.outcome == "passed"
            if (command and turned_green) or before.failed_tests & after.passed_tests:
                return f"`{command}`" if command else "A test of the project"
        for (seat, code), found in results.items():
            for author in self.authors[change] if found.proves else ():
                seen = {fingerprint_of(t.source, t.language) for by, t in results if by == author}
                if seat != author and fingerprint_of(code.source, code.language) not in seen:
                    return f"The test of {seat}, which {author} never saw,"
        return None

    def _failing(self, change: Change) -> str | None:
        """Names a check that the change was meant to pass, and does not."""
        command = self._runner.test_command
        suite = self._runner.suite(change, change.files) if command else None
        if suite and suite.outcome == "failed":
            return f"It does not pass `{command}`."
        return self._failing_own(change)

    def _failing_own(self, change: Change) -> str | None:
        for (seat, _), found in self._results.get(change, {}).items():
            if seat in self.authors[change] and found.after.outcome in ("failed", "exhausted"):
                return f"It fails its author's own test. {found.after.summary}"
        return None

    def _doubts(
        self, change: Change, findings: Sequence[Finding], proof: str | None
    ) -> Iterator[str]:
        for finding in findings:
            yield f"It has an open {finding.category} finding ({finding.rule})."
        if self._no_suite(change):
            yield "The test command could not run."
        for test, found in self._results[change].items():
            if found.after.outcome == "failed" and self._is_backed(test, found):
                yield f"It fails a test of {test[0]} that other code passes."
        if cheat := special_case(change, users_tests(self._checker), self._task):
            yield cheat
        if not proof and self.test_edits(change).files:
            yield "It edits existing tests, and no other seat's test backs the new behaviour."

    def _is_backed(self, test: _SeatTest, found: Examination) -> bool:
        """Whether code by someone other than its author passes the test, which may be wrong."""
        return any(
            results[test].after.outcome == "passed"
            and (found.passed_before or self.authors[change] != (test[0],))
            for change, results in self._results.items()
        )

    def why_nothing_ran(self, change: Change) -> str | None:
        """What the machine lacks, if the change is to code and no code of its language can run."""
        if change not in self._results:
            return None
        results = [found.after for found in self._results[change].values()]
        for path in change.files:
            if (language := language_for(path)) and not holds_tests(path):
                results = results or [self._runner.run(Code(language.name, "0"), path)]
                is_lacking = all(result.outcome == "unavailable" for result in results)
                return results[0].summary if is_lacking else None
        return None

    def _no_suite(self, change: Change) -> bool:
        unrun = all(each and not each.ran for each in self._runner.before_and_after(change))
        return bool(self._runner.test_command) and unrun

    def _open_findings(self, change: Change) -> tuple[Finding, ...]:
        """Security and concurrency findings that it brings, or leaves in a function it alters."""
        fresh = self._checker.new_findings(change)
        altered = {
            (part.path, line)
            for part in change.parts
            for function in part.functions
            for line in function.lines
        }
        return tuple(
            finding
            for finding in self._checker.gates(change)[1].findings
            if finding.category in ("security", "concurrency")
            and (finding in fresh or (finding.path, finding.line) in altered)
        )
