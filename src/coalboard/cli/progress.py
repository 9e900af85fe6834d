"""Shows a run's progress on standard error: live on a terminal, a line a seat otherwise."""

import sys
import threading
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from coalboard.cli.console import confirm, note
from coalboard.domain.progress import Progress, RunObserver
from coalboard.run import JUDGE
from coalboard.text import inert


class ProgressDisplay(RunObserver):
    def __init__(self) -> None:
        self._latest: dict[str, Progress] = {}
        self._live: Live | None = None
        self._closed = False
        self._updating = threading.Lock()
        self._spinner = Spinner("dots", style="cyan")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._updating:
            self._closed = True
            if self._live:
                self._live.stop()

    def notify(self, message: str) -> None:
        note(message)

    def approve(self, question: str) -> bool:
        return confirm(question)

    def progress(self, progress: Progress) -> None:
        with self._updating:
            if self._closed:
                return
            self._latest[progress.seat] = progress
            if not sys.stderr.isatty():
                if progress.done and progress.seat != JUDGE:
                    note(f"{progress.seat}: {progress.activity} ({_spend(progress)} so far)")
                return
            # Started late, so that it covers neither a download's bar nor the bill's question.
            if self._live is None:
                self._live = Live(console=Console(stderr=True), transient=True)
                self._live.start()
            self._live.update(self._table(progress))

    def _table(self, newest: Progress) -> Table:
        table = Table.grid(padding=(0, 1))
        table.add_column(width=1)
        table.add_column(min_width=9, style="bold")
        table.add_column()
        for each in self._latest.values():
            activity = Text(inert(each.activity), no_wrap=True, overflow="ellipsis")
            table.add_row("·" if each.done else self._spinner, Text(each.seat), activity)
        table.add_row("", "spent", Text(_spend(newest), style="dim"))
        return table


def _spend(progress: Progress) -> str:
    return f"{progress.tokens:,} tokens, ${progress.cost:.4f}"
