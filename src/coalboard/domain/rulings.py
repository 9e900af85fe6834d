"""The judge's results. Their fields are the JSON format: add to them, but never rename one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

RULING_FORMAT = 1

Rigor = Literal["relaxed", "standard", "high", "nasa"]
Severity = Literal["critical", "high", "medium", "low"]
AnswerStatus = Literal["verified", "supported", "contested", "unverified"]
AuditStatus = Literal["defects", "incomplete", "suspect", "clean"]
FindingStatus = Literal["verified", "suspected", "refuted"]

SEVERITIES: tuple[Severity, ...] = ("critical", "high", "medium", "low")
FINDING_STATUSES: tuple[FindingStatus, ...] = ("verified", "suspected", "refuted")


@dataclass(frozen=True)
class Check:
    """One piece of evidence that was run."""

    kind: str
    outcome: Literal["passed", "failed", "inconclusive"]
    summary: str
    """One line for a person: what ran, and what came of it."""
    seat: str = ""
    language: str = ""
    code: str = ""
    output: str = ""
    path: str = ""
    """Where the test was laid in the project, if its fence named a place."""


@dataclass(frozen=True)
class Finding:
    """One defect, as the judge ruled on it."""

    status: FindingStatus
    rule: str
    path: str
    line: int
    claim: str
    severity: Severity = "medium"
    quote: str = ""
    category: Literal["correctness", "security", "concurrency", "document"] = "correctness"
    seats: tuple[str, ...] = ()
    """Empty where a gate alone found it."""
    reason: str = ""
    """Why it has its status."""
    evidence: tuple[Check, ...] = ()
    patch: str = ""
    """A unified diff, present only once the judge has verified it."""
    fingerprint: str = ""
    waived: Literal["", "baseline", "suppressed", "old"] = ""
    """Why it does not fail the run. `old` means that it predates the audited diff."""
    unchecked_fix: str = ""
    """A seat's unified diff for a finding that has no verified `patch`."""
    excerpt: str = ""
    excerpt_line: int = 0
    """The lines around the finding, and the number of the first of them."""
    place: str = ""
    """In a document that has no lines of its own: the page, cell or paragraph."""
    introduced: bool | None = None
    """Whether the audited diff brought the defect. None where no run on the base settled it."""

    @property
    def counts(self) -> bool:
        """Whether it weighs on the audit's status: it is neither refuted nor waived."""
        return self.status != "refuted" and not self.waived

    @property
    def rank(self) -> tuple[bool, int, int, str, int, str]:
        """A sort key that puts the most serious finding first."""
        status, severity = FINDING_STATUSES.index(self.status), SEVERITIES.index(self.severity)
        return bool(self.waived), status, severity, self.path, self.line, self.rule


@dataclass(frozen=True)
class Camp:
    """A group of seats that gave the same answer."""

    answer: str
    seats: tuple[str, ...]
    voices: int
    """How many independent replies gave it. Copies of one program count once."""
    note: str = ""
    """What sets the camp apart, such as its result on the input that splits the camps."""


@dataclass(frozen=True)
class Position:
    """One seat's side of a decision, in its own words."""

    seat: str
    choice: str
    reasons: str = ""
    would_change: str = ""
    """What would change the seat's mind."""
    stance: Literal["agrees", "strongest dissent", "dissents"] = "agrees"
    """How the choice stands to the ruling's answer."""


@dataclass(frozen=True)
class Citation:
    """A quote that a seat gave from a source, after the judge has looked for it there."""

    url: str
    quote: str
    claim: str
    confirmed: bool
    """Whether the judge found the quote at the URL, holding the claimed value."""
    fetched_at: str = ""
    seat: str = ""
    note: str = ""


@dataclass(frozen=True)
class Evidence:
    """The findings, checks and gaps of a gate or an audit. `+` merges two of them."""

    findings: tuple[Finding, ...] = ()
    checks: tuple[Check, ...] = ()
    not_checked: tuple[str, ...] = ()
    repairs: Mapping[str, str] = field(default_factory=dict)
    """By seat, a real failure of its own work that it may mend. Never another seat's work."""
    could_not_run: bool = False
    """Whether there was code to run and no sandbox or runtime to run it."""
    gaps: tuple[str, ...] = ()
    """Work that was due and was not done. An audit with a gap is never clean."""

    def __add__(self, other: "Evidence") -> "Evidence":
        return Evidence(
            self.findings + other.findings,
            self.checks + other.checks,
            tuple(dict.fromkeys(self.not_checked + other.not_checked)),
            {**self.repairs, **other.repairs},
            self.could_not_run or other.could_not_run,
            tuple(dict.fromkeys(self.gaps + other.gaps)),
        )


@dataclass(frozen=True)
class Verdict:
    """The judge's decision on the answers to one task."""

    status: AnswerStatus
    answer: str | None
    reason: str
    """One sentence on why the status is what it is."""
    camps: tuple[Camp, ...] = ()
    """Every distinct answer, the chosen one first."""
    evidence: Evidence = Evidence()
    citations: tuple[Citation, ...] = ()
    abstained: Mapping[str, str] = field(default_factory=dict)
    """By seat, why its reply gave nothing to rule on."""
    dispute: str = ""
    """The point on which the camps differ, as a question that names no seat."""
    one_voice_short: bool = False
    """Whether one more agreeing voice would verify the answer."""
    kind: str = ""
    language: str = ""
    """What the replies showed the answer to be, as in `Ruling`."""
    positions: tuple[Position, ...] = ()


@dataclass(frozen=True)
class Patch:
    """A change that the judge has checked, as new text by path (None deletes a file)."""

    title: str
    files: Mapping[str, str | None]
    diff: str
    status: AnswerStatus
    checks: tuple[Check, ...] = ()
    parts: Mapping[str, Mapping[str, str | None]] = field(default_factory=dict)
    """By a finding's fingerprint, its own fix and regression test, laid on the original files."""


@dataclass(frozen=True)
class Usage:
    tokens: int = 0
    cost: float = 0.0
    calls: int = 0
    seconds: float = 0.0
    priced: bool = True
    """False where a model with no known price was called, so that `cost` leaves it out."""


@dataclass(frozen=True)
class SeatReport:
    seat: str
    model: str
    problem: str = ""
    """Why the seat gave nothing usable; empty where it did."""
    version: str = ""


@dataclass(frozen=True)
class Pending:
    """A prompt that waits for the host's reply. `request` is its id."""

    request: str
    prompt: str
    seat: str = ""
    purpose: str = ""
    """`review`, `rewrite`, `repair`, or the name of another step."""
    prompt_file: str = ""
    reply_file: str = ""
    """With `--by-file`, these two stand in place of `prompt`."""

    def as_data(self) -> dict[str, str]:
        """Returns the request's JSON fields, with either the prompt's text or the two files."""
        left_out = ("prompt",) if self.prompt_file else ("prompt_file", "reply_file")
        return {name: value for name, value in vars(self).items() if name not in left_out}


@dataclass(frozen=True)
class Skipped:
    """A file among the named paths that was not reviewed."""

    path: str
    reason: str


@dataclass(frozen=True)
class Ruling:
    """The result of a run."""

    run: str
    command: str
    """`ask`, `audit`, `generate` or `judge`."""
    status: AnswerStatus | AuditStatus | Literal["pending"]
    exit_code: int
    reason: str = ""
    answer: str | None = None
    kind: str = ""
    """`code`, `text`, `decision`, `audit`, `change`, or an answer type: `number`, `date`…"""
    language: str = ""
    task: str = ""
    explanation: str = ""
    """A model's words on the answer. The judge has not checked them."""
    voices: int = 0
    models: int = 0
    """How many distinct voices, and how many distinct models, stand behind the answer."""
    camps: tuple[Camp, ...] = ()
    findings: tuple[Finding, ...] = ()
    checks: tuple[Check, ...] = ()
    sources: tuple[Citation, ...] = ()
    scope: tuple[str, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    not_checked: tuple[str, ...] = ()
    cut_short: bool = False
    """Whether a cap or a failed seat cost the run some work, which `resume` would try again."""
    warnings: tuple[str, ...] = ()
    seats: tuple[SeatReport, ...] = ()
    staged: tuple[str, ...] = ()
    """The files that `apply` would change."""
    diff: str = ""
    post_mortem: str = ""
    """Why nothing was staged, where a change was asked for."""
    rigor: Rigor = "standard"
    sandbox: str = ""
    usage: Usage = Usage()
    pending: tuple[Pending, ...] = ()
    id: str | int | None = None
    """The id of the panel that `judge` ruled on."""
    test_edits: str = ""
    """The part of `diff` that alters existing tests."""
    refused_diff: str = ""
    """The best patch that was offered and refused. `post_mortem` says why."""
    positions: tuple[Position, ...] = ()
    """For a decision, each seat's choice: first those that agree, then the strongest dissent."""
    subfolder: str = ""
    """Where the project's root lies in its git repository. It is empty at the top, or outside."""
    format: int = RULING_FORMAT

    @property
    def ranked(self) -> list[Finding]:
        """The findings, the most serious first. Reports number them from 1 in this order."""
        return sorted(self.findings, key=lambda finding: finding.rank)
