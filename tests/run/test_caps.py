"""Seeded schedules of faults and parallel seats, through the real run, budget and journal."""

import contextlib
import operator
import random
import threading
import time
from decimal import Decimal
from functools import partial

import pytest

from coalboard.budget import Budget, Caps, Spend
from coalboard.domain.models import Completion, Message, ModelInfo, Price, Prompt
from coalboard.errors import CapReachedError, ModelError
from coalboard.journal import Journal, read_history
from coalboard.parallel import in_parallel
from coalboard.run import Run, RunConnections

PRICE = Price(Decimal(3), Decimal(15))


class FaultyModel:
    """Keeps its own account of what a provider would charge."""

    def __init__(self, seed):
        self.info = ModelInfo("faulty", 100_000, 900, PRICE, paid=True)
        self.charged = Spend()
        self._random = random.Random(seed)
        self._lock = threading.Lock()

    def complete(self, prompt):
        with self._lock:
            fault = self._random.choice(["none", "none", "longest", "no usage", "lost", "busy"])
            read = self._random.randint(1, len(prompt.as_text()))
            written = self._random.randint(1, prompt.max_output)
            written = prompt.max_output if fault == "longest" else written
            if fault != "busy":
                self.charged += Spend(read + written, PRICE.of(read, written))
        time.sleep(0.0002)
        if fault in ("lost", "busy"):
            raise ModelError(fault, retryable=True, billed=fault == "lost")
        return Completion("x") if fault == "no usage" else Completion("x", "done", read, written)


def sit(run, seat, size):
    for step in range(3):
        with contextlib.suppress(ModelError, CapReachedError):
            run.call(seat, str(step), Prompt("", (Message("user", "x" * size),)))


@pytest.mark.parametrize("batch", range(4))
def test_no_schedule_passes_a_cap(batch, tmp_path, monkeypatch):
    monkeypatch.setattr("coalboard.run._FIRST_BACKOFF_SECONDS", 0)
    monkeypatch.setattr("os.fsync", lambda _: None)
    stopped = 0
    for seed in range(batch * 250, (batch + 1) * 250):
        draw = random.Random(seed)
        caps = Caps(draw.randint(300, 15_000), Decimal(draw.randint(1, 120)) / 1000, 600)
        model, folder = FaultyModel(seed), tmp_path / str(seed)
        folder.mkdir()
        wiring = RunConnections(lambda _, m=model: m, None, None, (), lambda _: None, lambda: False)
        with Journal(folder) as journal:
            run = Run(journal, Budget(caps), wiring)
            seats = range(draw.randint(2, 5))
            work = [partial(sit, run, f"s{n}", draw.randint(1, 900)) for n in seats]
            in_parallel(operator.call, work, limit=None)
        recorded = read_history(folder)
        assert model.charged.tokens <= recorded.usage.tokens <= caps.tokens, seed
        assert model.charged.cost <= recorded.cost <= caps.cost, seed
        assert run.budget.spent == Spend(recorded.usage.tokens, recorded.cost), seed
        stopped += bool(run.cut_short)
    assert 25 < stopped < 250


def test_a_seat_waits_for_room_that_another_may_give_back():
    budget = Budget(Caps(1500, Decimal(1), 60))
    first = budget.reserve(100, 1000, None)
    threading.Timer(0.05, budget.settle, (first, Spend(200))).start()
    assert budget.reserve(100, 1000, None).max_output == 1000


def test_the_last_call_is_shortened_to_fit_and_then_refused():
    budget = Budget(Caps(1000, Decimal(1), 60))
    held = budget.reserve(400, 4000, None)
    assert held.max_output == 600
    budget.settle(held, Spend(700))
    with pytest.raises(CapReachedError, match="--max-tokens"):
        budget.reserve(250, 4000, None)


def test_time_spent_before_a_resume_counts():
    with pytest.raises(CapReachedError, match="--max-time"):
        Budget(Caps(1000, Decimal(1), 60), elapsed=61).reserve(1, 1, None)
