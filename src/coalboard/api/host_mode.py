"""Host mode: takes in the replies to pending requests, as text or from their files."""

from decimal import Decimal
from pathlib import Path

from coalboard.api.results import current_ruling, with_files
from coalboard.backends.options import known_keys
from coalboard.domain.models import Completion, estimated_tokens
from coalboard.domain.rulings import Pending, Ruling
from coalboard.errors import InputError
from coalboard.journal import Journal, RunHistory
from coalboard.journal.records import Settled
from coalboard.replies import MAX_REPLY_CHARACTERS
from coalboard.run import without_keys
from coalboard.storage import write_atomically, writing
from coalboard.text import read_text

MAX_REPLY_BYTES = 4 * (MAX_REPLY_CHARACTERS + 1)


def record_reply(folder: Path, request: str, text: str) -> Ruling:
    """Records one reply, and returns the ruling so far. The text cannot set a status."""
    with Journal(folder) as journal:
        history = journal.history
        attempt = history.attempts.get(request)
        if attempt is None or attempt.pending is None:
            waiting = ", ".join(pending.request for pending in history.pending)
            answered = attempt is not None and attempt.completion is not None
            raise InputError(
                f"Request {request!r} {'already has its reply' if answered else 'is not pending'}.",
                f"Pending: {waiting}." if waiting else f"Run `coalboard resume {folder.name}`.",
            )
        _append_reply(journal, request, text)
        return current_ruling(history, folder)


def take_reply_files(journal: Journal, folder: Path) -> None:
    """Records each reply file that exists. A bad one raises InputError after the others."""
    problems = []
    for pending in journal.history.pending:
        try:
            file = _reply_file(pending.request, folder)
            if file.is_file():
                text = read_text(file, limit=MAX_REPLY_BYTES, what="reply file")
                _append_reply(journal, pending.request, text)
        except InputError as error:
            problems.append(error)
    if problems:
        raise problems[0]


def has_reply_file(request: str, folder: Path) -> bool:
    """True if a reply to the request waits in its file."""
    return _reply_file(request, folder).is_file()


def write_reply_file(request: str, folder: Path, text: str) -> None:
    """Saves a reply for the run to record. Unlike `record_reply`, it needs no lock."""
    _check_length(request, text)
    file = _reply_file(request, folder)
    if file.exists():
        raise InputError(f"Request {request!r} already has its reply.", "Do not send it again.")
    # The byte-order mark lets the file be read back as text whatever it holds.
    data = without_keys(text, known_keys()).encode("utf-8-sig", errors="replace")
    with writing(file):
        write_atomically(file, data, 0o600)


def write_prompt_files(history: RunHistory, folder: Path) -> None:
    """Writes the prompt of each pending request to its file."""
    for pending in history.pending:
        file = _without_links(with_files(pending, folder).prompt_file, folder)
        with writing(file):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(pending.prompt, encoding="utf-8", errors="replace")


def _reply_file(request: str, folder: Path) -> Path:
    return _without_links(with_files(Pending(request, ""), folder).reply_file, folder)


def _check_length(request: str, text: str) -> None:
    if len(text) > MAX_REPLY_CHARACTERS:
        raise InputError(
            f"The reply to {request} is over {MAX_REPLY_CHARACTERS:,} characters.", "Shorten it."
        )


def _append_reply(journal: Journal, request: str, text: str) -> None:
    _check_length(request, text)
    completion = Completion(without_keys(text, known_keys()))
    tokens = journal.history.attempts[request].tokens + estimated_tokens(text)
    journal.append(Settled(attempt=request, tokens=tokens, cost=Decimal(0), completion=completion))


def _without_links(name: str, folder: Path) -> Path:
    """Returns the path, unless a link leads it out of the run's folder, which is untrusted."""
    file = Path(name)
    if file.resolve() != folder.resolve().joinpath(*file.parts[-3:]):
        raise InputError(f"{file} is behind a symbolic link.", "Put a plain file there.")
    return file
