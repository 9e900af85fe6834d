"""The two tools of a seat that holds a ticket."""

import threading
from pathlib import Path

from coalboard.api.host_mode import has_reply_file, write_reply_file
from coalboard.api.session import is_cancelled
from coalboard.errors import InputError
from coalboard.journal import read_history
from coalboard.journal.history import Attempt
from coalboard.mcp.manager import LONGEST_WAIT_SECONDS, RunManager
from coalboard.mcp.paging import page_of
from coalboard.mcp.tickets import open_tickets, run_of
from coalboard.replies import parse_reply

_LATEST = -1
_DONE = "Your work is handed in, and this ticket is closed. Say only: Done."
_BUSY = f"The board is working on your request. Call `seat_read` with offset {_LATEST}."


class SeatTools:
    """Serves `seat_read` and `seat_reply`, and tracks how much each seat has read."""

    def __init__(self, manager: RunManager) -> None:
        self._manager = manager
        self._read_to: dict[str, int] = {}
        """By ticket, how much of its conversation the seat has been shown without a gap."""
        self._replied: set[str] = set()
        self._replying = threading.Lock()

    def read(self, ticket: str, offset: int) -> str:
        """Returns a page of the ticket's conversation."""
        folder = self._folder(ticket)
        if offset == 0:  # A new subagent may have taken over the ticket, and has to read it all.
            self._read_to[ticket] = 0
            self._replied.discard(ticket)
        attempt = _attempt_for(ticket, folder)
        if offset == _LATEST or (attempt and has_reply_file(attempt.intent.attempt, folder)):
            return self._next_message(ticket, folder, if_busy=_BUSY)
        if attempt is None:
            raise _not_open(ticket)
        return self._page(ticket, attempt, offset)

    def reply(self, ticket: str, text: str) -> str:
        """Hands in a reply, and returns the board's answer to it, if it has one."""
        folder = self._folder(ticket)
        with self._replying:
            attempt = _attempt_for(ticket, folder)
            if attempt is None or attempt.handed is None:
                raise _not_open(ticket)
            # A review of a file that the seat never saw must not count as a review.
            if (read_to := self._read_to.get(ticket, 0)) < len(attempt.handed.prompt):
                raise InputError(
                    "The reply was not taken, because you have not read all of your request.",
                    f"Call `seat_read` with offset {read_to}, read to the end, and reply again.",
                )
            write_reply_file(attempt.intent.attempt, folder, text)
            self._replied.add(ticket)
        # Any other reply may have set off the judge, for which a seat need not wait.
        return self._next_message(ticket, folder, _BUSY if parse_reply(text).requests else _DONE)

    def _folder(self, ticket: str) -> Path:
        try:
            folder = self._manager.store.find_run(run_of(ticket))
        except InputError:
            raise _not_open(ticket) from None
        if is_cancelled(folder):
            raise InputError("The run was cancelled.", "Stop, and say so.")
        return folder

    def _next_message(self, ticket: str, folder: Path, if_busy: str) -> str:
        if not self._manager.advance(folder, LONGEST_WAIT_SECONDS):
            return if_busy
        attempt = _attempt_for(ticket, folder)
        if attempt is None or attempt.handed is None:
            return _DONE
        # A seat that has replied knows all that comes before the board's last message.
        start = attempt.handed.last_message_at if ticket in self._replied else 0
        self._read_to[ticket] = start
        return self._page(ticket, attempt, start)

    def _page(self, ticket: str, attempt: Attempt, offset: int) -> str:
        page, end = page_of(attempt.handed.prompt if attempt.handed else "", offset, _with_footer)
        if offset <= self._read_to.get(ticket, 0) < end:
            self._read_to[ticket] = end
        return str(page)


def _attempt_for(ticket: str, folder: Path) -> Attempt | None:
    return (open_tickets(read_history(folder), folder) or {}).get(ticket)


def _with_footer(text: str, next_offset: int | None) -> str:
    if next_offset is None:
        return f"{text}\n\n[End. Hand in your reply with `seat_reply`.]"
    return f"{text}\n[Not the end. Call `seat_read` with offset {next_offset}.]"


def _not_open(ticket: str) -> InputError:
    return InputError(
        f"The ticket {ticket[:40]!r} is unknown, or its work is already handed in.",
        "Check that you copied it exactly. If you did, stop and say so.",
    )
