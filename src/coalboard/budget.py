"""Caps on tokens, dollars and time. A call reserves its worst case, then settles its real cost."""

import threading
import time
from dataclasses import dataclass
from decimal import Decimal

from coalboard.domain.models import Price
from coalboard.errors import CapReachedError

_SHORTEST_USEFUL_REPLY = 200


@dataclass(frozen=True)
class Caps:
    """The most that one run may spend. `cost` is in dollars."""

    tokens: int
    cost: Decimal
    seconds: float


@dataclass(frozen=True)
class Spend:
    """An amount of tokens and dollars."""

    tokens: int = 0
    cost: Decimal = Decimal(0)

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(self.tokens + other.tokens, self.cost + other.cost)

    def __sub__(self, other: "Spend") -> "Spend":
        return Spend(self.tokens - other.tokens, self.cost - other.cost)


@dataclass(frozen=True)
class Reservation:
    """The most that one call can cost, and the longest reply that this allows."""

    worst: Spend
    max_output: int


class Budget:
    """A run's thread-safe ledger. What is spent plus what is reserved never passes a cap."""

    def __init__(self, caps: Caps, spent: Spend | None = None, elapsed: float = 0.0) -> None:
        self.caps = caps
        self.spent = spent or Spend()
        self._reserved = Spend()
        self._started = time.monotonic() - elapsed
        self._changed = threading.Condition()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    @property
    def seconds_left(self) -> float:
        return self.caps.seconds - self.elapsed

    @property
    def left(self) -> Spend:
        with self._changed:
            return Spend(self.caps.tokens, self.caps.cost) - self.spent - self._reserved

    def reserve(self, input_tokens: int, max_output: int, price: Price | None) -> Reservation:
        """Reserves a call's worst case, or raises CapReachedError if no useful reply would fit.

        Near a cap, it first waits for the other calls to settle, and then shortens the reply.
        """
        price = price or Price(Decimal(0), Decimal(0))
        with self._changed:
            while True:
                if self.seconds_left <= 0:
                    raise self.out_of_time()
                output, cap = self._affordable(input_tokens, price)
                if output >= max_output or not self._reserved.tokens:
                    break
                self._changed.wait(self.seconds_left)
            if output < min(max_output, _SHORTEST_USEFUL_REPLY):
                raise cap
            output = min(output, max_output)
            worst = Spend(input_tokens + output, price.of(input_tokens, output))
            self._reserved += worst
            return Reservation(worst, output)

    def settle(self, reservation: Reservation, actual: Spend) -> None:
        """Releases a reservation, and charges what the call really cost."""
        with self._changed:
            self._reserved -= reservation.worst
            self.spent += actual
            self._changed.notify_all()

    def out_of_time(self) -> CapReachedError:
        return CapReachedError(
            f"The time cap of {self.caps.seconds:g} s was reached.", "Raise --max-time."
        )

    def _affordable(self, input_tokens: int, price: Price) -> tuple[int, CapReachedError]:
        """Returns the longest reply that fits, and the error for the cap that limits it."""
        left = self.left
        by_tokens = left.tokens - input_tokens
        dollars = left.cost - price.of(input_tokens, 0)
        by_cost = int(dollars / price.of(0, 1)) if price.output else by_tokens
        if dollars < 0 or by_cost < by_tokens:
            cause = f"The next call could pass the cost cap of ${self.caps.cost}."
            return by_cost if dollars >= 0 else -1, CapReachedError(cause, "Raise --max-cost.")
        cause = f"The next call could pass the token cap of {self.caps.tokens:,}."
        return by_tokens, CapReachedError(cause, "Raise --max-tokens.")
