"""The state of a run, built up from its journal's records."""

from dataclasses import dataclass, field
from decimal import Decimal

from coalboard.domain.execution import Execution, Page
from coalboard.domain.models import Completion
from coalboard.domain.rulings import Pending, Ruling, Usage
from coalboard.journal.records import (
    CallIntent,
    Configured,
    Executed,
    Fetched,
    Handed,
    Opened,
    Record,
    Ruled,
    Settled,
)


def _purpose_from_name(step: str) -> str:
    """Returns the purpose of a step in a journal from before purposes were recorded."""
    words = step.split()
    return "repair" if "repair" in words else "rewrite" if "rewrite" in words else "review"


@dataclass
class Attempt:
    """One call of a model: its intent, and its handover to the host or its end, if any."""

    intent: CallIntent
    handed: Handed | None = None
    settled: Settled | None = None

    @property
    def completion(self) -> Completion | None:
        return self.settled.completion if self.settled else None

    @property
    def pending(self) -> Pending | None:
        if self.handed is None or self.settled:
            return None
        purpose = self.handed.purpose or _purpose_from_name(self.intent.step)
        return Pending(self.intent.attempt, self.handed.prompt, self.intent.seat, purpose)

    @property
    def tokens(self) -> int:
        return (self.settled or self.handed or self.intent).tokens

    @property
    def is_priced(self) -> bool:
        return self.intent.priced or bool(self.completion and self.completion.cost is not None)

    @property
    def cost(self) -> Decimal:
        return (self.settled or self.intent).cost


@dataclass
class RunHistory:
    """A run's settings, attempts, executions, pages and ruling, as far as they are recorded."""

    opened: Opened | None = None
    configured: Configured | None = None
    attempts: dict[str, Attempt] = field(default_factory=dict)
    latest: dict[tuple[str, str], Attempt] = field(default_factory=dict)
    """The last attempt at each (seat, step)."""
    executions: dict[str, Execution] = field(default_factory=dict)
    pages: dict[tuple[str, str], Page] = field(default_factory=dict)
    ruling: Ruling | None = None
    """None unless the ruling is newer than everything else."""
    elapsed: float = 0.0

    def add(self, record: Record) -> None:
        self.ruling = None
        match record:
            case Opened():
                self.opened = record
            case Configured():
                self.configured = record
            case CallIntent():
                attempt = self.attempts[record.attempt] = Attempt(record)
                self.latest[record.seat, record.step] = attempt
                self.elapsed = max(self.elapsed, record.elapsed)
            case Handed() if record.attempt in self.attempts:
                self.attempts[record.attempt].handed = record
            case Settled() if record.attempt in self.attempts:
                self.attempts[record.attempt].settled = record
                self.elapsed = max(self.elapsed, record.elapsed)
            case Executed():
                self.executions[record.job_hash] = record.execution
            case Fetched():
                self.pages[record.by, record.page.url] = record.page
            case Ruled():
                self.ruling = record.ruling
                self.elapsed = max(self.elapsed, record.ruling.usage.seconds)

    @property
    def cost(self) -> Decimal:
        return sum((attempt.cost for attempt in list(self.attempts.values())), Decimal(0))

    @property
    def usage(self) -> Usage:
        attempts = list(self.attempts.values())
        return Usage(
            tokens=sum(attempt.tokens for attempt in attempts),
            cost=float(self.cost),
            calls=len(attempts),
            seconds=round(self.elapsed, 2),
            priced=all(attempt.is_priced for attempt in attempts),
        )

    @property
    def pending(self) -> tuple[Pending, ...]:
        waiting = (attempt.pending for _, attempt in sorted(self.latest.items()))
        return tuple(pending for pending in waiting if pending)
