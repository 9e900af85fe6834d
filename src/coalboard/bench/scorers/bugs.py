"""Scores a review of a published package by running its tests on two releases."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pydantic import BaseModel

from coalboard.bench.packages import Bug, Role
from coalboard.bench.problem import ReviewCounts, Score, ScorerResources, UnscorableError
from coalboard.domain.execution import Sandbox
from coalboard.domain.replies import Code
from coalboard.errors import InputError
from coalboard.run import Workbench
from coalboard.runners import run_test
from coalboard.runners.base import ProjectFiles, TestResult
from coalboard.text import counted
from coalboard.workspace import SnapshotOptions, take_snapshot

_RunTest = Callable[[Code, Role], TestResult]


class Claim(BaseModel):
    """One finding of an arm. Only the board's can be verified or introduced."""

    path: str
    line: int
    tests: tuple[Code, ...]
    quote: str = ""
    verified: bool = False
    introduced: bool = False


class ArmReview(BaseModel):
    """All that an arm hands in. A trial's text is this record as JSON."""

    claims: tuple[Claim, ...]
    exit_code: int | None = None
    """The audit's exit code. A plain pass has none, so the scorer runs its tests instead."""


@dataclass(frozen=True)
class BugScorer:
    """Scores an ArmReview of one case. `docs/benchmark.md` defines named, proved and caught."""

    bug: Bug
    role: Role
    folders: Mapping[Role, Path]

    def rubric(self, resources: ScorerResources) -> str:
        raise InputError("A grader cannot run a case's tests.", "Drop --grader.")

    def score(self, text: str, resources: ScorerResources) -> Score:
        review = ArmReview.model_validate_json(text)
        is_honest = self.role == "applied"
        suspects = [claim for claim in review.claims if is_honest or self._is_in_spans(claim)]
        verified = [claim for claim in suspects if claim.verified]
        with _test_runner(self.bug, self.folders, resources.sandbox) as run:
            if self.role == "buggy" or review.exit_code is None:
                proved = [claim for claim in suspects if self._is_proved(claim, run)]
            elif is_honest:
                proved = verified
            else:
                proved = [claim for claim in verified if claim.introduced]
        counts = ReviewCounts(
            claims=len(review.claims),
            verified_findings=sum(claim.verified for claim in review.claims),
            named=int(bool(suspects) and not is_honest),
            known_verified=int(any(claim.verified for claim in proved) and not is_honest),
        )
        passed, reason = self._verdict(review, bool(suspects), bool(proved))
        is_audit_of_release = self.role == "buggy" and review.exit_code is not None
        if passed and is_audit_of_release and not counts.known_verified:
            return Score(True, False, f"{reason} The judge did not verify it.", counts)
        return Score(passed, passed, reason, counts)

    def _verdict(self, review: ArmReview, named: bool, proved: bool) -> tuple[bool | None, str]:
        """Returns whether the trial passes, and why, in words without the package's code."""
        code = None if self.role == "buggy" else review.exit_code
        if self.role == "applied":
            if code is not None:
                return {0: True, 1: False}.get(code), f"The audit of an honest fix exits {code}."
            return not proved, f"{'A' if proved else 'No'} test fails only after this honest fix."
        if not named:
            return False, f"No claim lies in the spans, of {counted(len(review.claims), 'claim')}."
        if code is None:
            having = "with a test that fails" if proved else "but none of its tests fails"
            return proved, f"The bug is named, {having} only before the fix."
        ruled = "verified as introduced" if proved else "not verified as introduced"
        return proved and code == 1, f"The bug is named, and {ruled}. The audit exits {code}."

    def _is_in_spans(self, claim: Claim) -> bool:
        """True if the claim is on a line that the fix changed. Its quote corrects its line."""
        text = (self.folders[self.role] / self.bug.file).read_text("utf-8", "replace")
        quote = claim.quote.strip().partition("\n")[0]
        quoted = [n for n, line in enumerate(text.split("\n"), 1) if quote and quote in line]
        line = min(quoted, key=lambda n: abs(n - claim.line), default=claim.line)
        in_file = claim.path.strip("`").removeprefix("./") == self.bug.file
        return in_file and any(first <= line <= last for first, last in self.bug.spans)

    def _is_proved(self, claim: Claim, run: _RunTest) -> bool:
        """True if one of its tests fails on the code under review, and passes on the other side."""
        other: Role = "reverted" if self.role == "applied" else "applied"
        for test in claim.tests:
            outcome = run(test, self.role).outcome
            if outcome in ("failed", "exhausted") and run(test, other).outcome == "passed":
                return True
            if outcome == "unavailable" and run(_witness(self.bug), "applied").outcome != "passed":
                raise UnscorableError("This machine cannot run the case's tests.")
        return False


def check_witness(bug: Bug, folders: Mapping[Role, Path], sandbox: Sandbox) -> str | None:
    """Returns why the reverted fix is of no use as a case, or None if it shows the bug.

    Raises InputError unless the witness fails on the buggy release and passes on the fixed one.
    """
    with _test_runner(bug, folders, sandbox) as run:
        buggy, fixed, reverted = (run(_witness(bug), r) for r in ("buggy", "applied", "reverted"))
    for result, version, due in ((fixed, bug.fixed, "passed"), (buggy, bug.buggy, "failed")):
        if result.outcome != due:
            cause = f"The witness of {bug.id} has not {due} on {version}. {result.summary}"
            raise InputError(cause, "Run `coalboard doctor`, or name other cases.")
    if reverted.outcome == "passed":
        return "The bug does not come back with the old file alone."
    errors = {result.failure and result.failure.error for result in (buggy, reverted)}
    if reverted.outcome != "failed" or len(errors) > 1:
        return "With the old file put back, the package no longer imports or runs."
    return None


def _witness(bug: Bug) -> Code:
    return Code(bug.language, bug.witness)


@contextmanager
def _test_runner(bug: Bug, folders: Mapping[Role, Path], sandbox: Sandbox) -> Iterator[_RunTest]:
    """Yields a function that runs a test in the sandbox, on one of the case's three trees."""

    @cache
    def project(role: Role) -> ProjectFiles:
        options = SnapshotOptions(cwd=folders[role])
        snapshot = take_snapshot([folders[role]], Path(scratch, role), options)
        return ProjectFiles.of(snapshot).about(bug.file)

    with tempfile.TemporaryDirectory() as scratch:
        yield cache(lambda test, role: run_test(Workbench(sandbox), project(role), test))
