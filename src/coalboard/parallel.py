"""Runs a function on several items at once."""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from typing import TypeVar

from coalboard.errors import AwaitingHostError

T = TypeVar("T")
U = TypeVar("U")


def in_parallel(work: Callable[[T], U], items: Iterable[T], *, limit: int | None = 4) -> list[U]:
    """Returns the result for each item, in order, with at most `limit` under way at a time.

    It waits for every item before it raises, so that a host gets all its requests in one trip.
    Use no limit for model calls: their threads are daemons, so that Ctrl-C need not wait for a slow
    model. With a limit, the process waits for the items under way, so that the sandbox cleans up.
    """
    waiting = deque(enumerate(items))
    results: dict[int, U] = {}
    errors: dict[int, BaseException] = {}

    def work_through() -> None:
        while True:
            try:
                index, item = waiting.popleft()
            except IndexError:
                return
            try:
                results[index] = work(item)
            except BaseException as error:
                errors[index] = error

    count = min(len(waiting), limit or len(waiting))
    threads = [threading.Thread(target=work_through, daemon=limit is None) for _ in range(count)]
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        waiting.clear()  # After Ctrl-C, no further item starts.
    if errors:
        raise errors[min(errors, key=lambda n: (isinstance(errors[n], AwaitingHostError), n))]
    return [results[index] for index in sorted(results)]
