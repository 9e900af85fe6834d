"""Times a one-round board beside one call, against a loopback model that takes one second.

Usage: python -m benchmarks.board_latency
"""

import statistics
import tempfile
import time
from pathlib import Path

import coalboard
from coalboard.api.invocation import Invocation
from coalboard.api.session import RunSession, open_run
from coalboard.config import load_settings
from tests.support.providers import FakeProvider
from tests.support.scripts import SAVINGS, savings_seats

ROUNDS = 7


def one_second(request):
    time.sleep(1)
    return savings_seats(request) if request.lens else "3174.34"


def ask_once(task, settings):
    return RunSession(open_run(Invocation("ask", task, arm="solo"), settings), settings).proceed()


def seconds(work, *arguments, **options):
    started = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - started, result


def main():
    calls, boards = [], []
    with FakeProvider(one_second) as server, tempfile.TemporaryDirectory() as folder:
        options = {"model": "openai", "base_url": server.url, "root": Path(folder), "yes": True}
        # The first round pays for imports, which belong to the process's start.
        for _ in range(ROUNDS + 1):
            call, _ = seconds(ask_once, SAVINGS, load_settings(**options))
            board, ruling = seconds(coalboard.ask, SAVINGS, **options)
            assert (ruling.status, ruling.usage.calls) == ("verified", 3)
            calls.append(call)
            boards.append(board)
    call, board = statistics.median(calls[1:]), statistics.median(boards[1:])
    print(
        f"one call {call:.2f} s, board {board:.2f} s: {board / call:.2f} times (median of {ROUNDS})"
    )


if __name__ == "__main__":
    main()
