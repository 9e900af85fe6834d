"""Tickets: a seat fetches its own prompt and hands in its own reply, so the host relays no text.

A ticket is a keyed hash of one request. It also covers the board's answers within that request,
such as the results of a tool, and closes when the seat's work is in.
"""

import hmac
import secrets
from pathlib import Path

from coalboard.journal import RunHistory
from coalboard.journal.history import Attempt
from coalboard.storage import writing

_KEY_FILE = "ticket-key"
_RUN_CHARACTERS = 6
_HASH_CHARACTERS = 12


def enable_tickets(folder: Path) -> None:
    """Gives a new run the secret from which its tickets are made."""
    with writing(folder):
        (folder / _KEY_FILE).write_text(secrets.token_hex(16))


def open_tickets(history: RunHistory, folder: Path) -> dict[str, Attempt] | None:
    """Returns each waiting attempt by its ticket, or None if the run uses no tickets."""
    if not (folder / _KEY_FILE).is_file():
        return None
    key = (folder / _KEY_FILE).read_bytes()
    tickets = {}
    for pending in history.pending:
        attempt = history.attempts[pending.request]
        # The last word of a step's name counts the turns within the request.
        request = f"{attempt.intent.seat} {attempt.intent.step.rpartition(' ')[0]}"
        digest = hmac.new(key, request.encode(), "sha256").hexdigest()[:_HASH_CHARACTERS]
        tickets[f"{folder.name[-_RUN_CHARACTERS:]}-{digest}"] = attempt
    return tickets


def run_of(ticket: str) -> str:
    """Returns the end of the id of the run that a ticket belongs to."""
    return ticket.partition("-")[0]
