"""Keeps each trial's spending on disk, so that one cap holds across resumes and workers."""

import json
from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from coalboard.api.store import Store
from coalboard.bench.trials import TrialResult
from coalboard.budget import Spend
from coalboard.domain.execution import MEBIBYTE
from coalboard.errors import InputError
from coalboard.storage import check_format, writing
from coalboard.text import read_text
from coalboard.workspace.records import Record, write_record

_FORMAT = 1
_FILE = "cell.json"


class _TrialSpending(Record):
    format: int = _FORMAT
    held: Spend = Spend()
    """The most that the trial's run has spent: its whole share until it is settled."""
    lost: Spend = Spend()
    """Attempts that cannot be resumed, such as a dead worker's, and so are paid for again."""
    remote: bool = False
    restarts: int = 0
    outcome: TrialResult | None = None

    @property
    def state(self) -> str:
        return self.outcome.state if self.outcome else "unsettled"


def _read(path: Path) -> _TrialSpending:
    if not path.exists():
        return _TrialSpending()
    try:
        fields = json.loads(read_text(path, limit=64 * MEBIBYTE, what="benchmark trial"))
        check_format(fields["format"], _FORMAT, path)
        return _TrialSpending.model_validate(fields)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(
            f"{path} is damaged.", "Delete its folder to run the trial anew."
        ) from None


class SpendingLog:
    """Records each trial's share of the cap, and then what it spent. It is not thread-safe."""

    def __init__(self, store: Store, run_ids: Iterable[str]) -> None:
        self._store = store
        self._entries = {run_id: _read(store.runs / run_id / _FILE) for run_id in run_ids}
        self.charged = sum((e.held + e.lost for e in self._entries.values()), Spend())

    def finished(self, run_id: str) -> TrialResult | None:
        """Returns the trial's result if it is done, and so never runs again."""
        return self.last(run_id) if self._entries[run_id].state == "done" else None

    def last(self, run_id: str) -> TrialResult | None:
        return self._entries[run_id].outcome

    def reusable(self, run_id: str, *, remote: bool) -> Spend:
        """Returns the spending that a resumed run counts again, and so is not charged twice."""
        entry = self._entries[run_id]
        if entry.state == "truncated":
            return Spend()
        return entry.held if entry.state == "pending" or not (remote or entry.remote) else Spend()

    def current_run(self, run_id: str) -> str:
        """Returns the id of the trial's latest run. It gets a new one each time it starts over."""
        restarts = self._entries[run_id].restarts
        return f"{run_id}-{restarts}" if restarts else run_id

    def reserve(self, run_id: str, granted: Spend, *, remote: bool) -> None:
        """Charges the trial's whole share, until it is settled."""
        entry, reused = self._entries[run_id], self.reusable(run_id, remote=remote)
        held = Spend(max(granted.tokens, reused.tokens), max(granted.cost, reused.cost))
        restarts = entry.restarts + (entry.state == "truncated")
        lost = entry.lost + entry.held - reused
        self._write(run_id, _TrialSpending(held=held, lost=lost, remote=remote, restarts=restarts))

    def settle(self, run_id: str, outcome: TrialResult) -> None:
        """Replaces the trial's share by what it really spent, and stores its result."""
        held = Spend(outcome.usage.tokens, Decimal(str(outcome.usage.cost)))
        kept = replace(outcome, pending=())
        self._write(
            run_id, self._entries[run_id].model_copy(update={"held": held, "outcome": kept})
        )

    def _write(self, run_id: str, entry: _TrialSpending) -> None:
        path = self._store.create_run(run_id) / _FILE
        with writing(path):
            write_record(path, entry)
        before, self._entries[run_id] = self._entries[run_id], entry
        self.charged += entry.held + entry.lost - before.held - before.lost
