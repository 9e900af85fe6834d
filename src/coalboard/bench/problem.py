"""A benchmark task, and what a scorer makes of an answer to it."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Literal, Protocol

from coalboard.domain.execution import Sandbox

Group = Literal["traps", "variants", "ungated", "real-bugs", "pull-requests", "user"]
REVIEW_GROUPS = ("real-bugs", "pull-requests")


class UnscorableError(Exception):
    """The check could not be made. That says nothing about the answer."""


@dataclass(frozen=True)
class ReviewCounts:
    """Counts the findings in one review of a package, or in several."""

    claims: int
    verified_findings: int
    named: int
    """Known bugs with a claim in the lines that their fix changed."""
    known_verified: int
    """Known bugs that are proved by a finding which the judge verified."""


@dataclass(frozen=True)
class Score:
    passed: bool | None
    """None where the answer was not scored."""
    strict: bool | None
    """Whether it also meets the task's higher bar, such as the exact cent."""
    reason: str
    review: ReviewCounts | None = None

    @classmethod
    def failed(cls, reason: str) -> "Score":
        return cls(False, False, reason)

    @classmethod
    def withheld(cls, reason: str) -> "Score":
        """Returns a score that counts neither for the answer nor against it."""
        return cls(None, None, reason)


@dataclass(frozen=True)
class ScorerResources:
    """What a scorer may use besides the answer."""

    sandbox: Sandbox
    schedule: Callable[[], str]
    """The text of Node's release schedule. Raises UnscorableError."""
    as_of: date


class Scorer(Protocol):
    """Checks answers to one task. It holds the gold, so it is never sent to a worker."""

    def score(self, text: str, resources: ScorerResources) -> Score: ...

    def rubric(self, resources: ScorerResources) -> str:
        """Returns the conditions for a pass, in words for a grader."""


@dataclass(frozen=True)
class AuditTarget:
    """What the board audits, where the other arms get the task's prompt."""

    root: Path
    path: str
    diff: str | None
    package: str


@dataclass(frozen=True)
class Problem:
    """A benchmark task. Its `repr`, the scorer's included, is hashed into a grader's run id."""

    prompt: str
    scorer: Scorer
    control: bool = False
    """Whether the task has no trap or defect, so that an answer which reports one fails."""
    id: str = ""
    group: Group = "user"
    family: str = ""
    sources: tuple[str, ...] = ()
    target: AuditTarget | None = field(default=None, repr=False)

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.prompt.encode(errors="replace")).hexdigest()
