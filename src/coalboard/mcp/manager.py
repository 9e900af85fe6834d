"""Keeps runs going in the background, so that no tool call has to wait for one."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import replace
from pathlib import Path
from typing import Any

from coalboard.api.host_mode import has_reply_file, record_reply
from coalboard.api.invocation import Invocation, invocation_of
from coalboard.api.reports import save_usual_reports
from coalboard.api.results import current_ruling, opening_record, repeat_flags, uses_files
from coalboard.api.session import RunSession, cancel, is_cancelled, open_run
from coalboard.api.store import Store
from coalboard.config import Settings, overridden
from coalboard.domain.rulings import RULING_FORMAT, Ruling
from coalboard.errors import InputError
from coalboard.journal import RunHistory, is_running, read_history
from coalboard.mcp.paging import Result, summary_of
from coalboard.mcp.tickets import enable_tickets, open_tickets
from coalboard.report import as_json
from coalboard.text import is_url
from coalboard.workspace.secrets import is_secret_path

# Some hosts give up on a call at 60 s, and progress does not extend that.
LONGEST_WAIT_SECONDS = 30.0
_POLL_SECONDS = 0.05
_TRUSTED_KEYS = ("model", "seats", "base_url", "python", "sandbox", "allow_domains")


class RunManager:
    """Starts, continues and cancels the runs of one server's project."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store.of(settings)
        self._jobs: dict[str, Future[Result]] = {}
        self._lock = threading.Lock()

    def within_root(self, name: str) -> Path:
        """Returns the resolved path. Raises InputError if it lies outside the server's folder."""
        path = (self.settings.root / name).resolve()
        if not path.is_relative_to(self.settings.root):
            raise InputError(
                f"{name} is outside {self.settings.root}, where this server was started.",
                "Name a path inside it.",
            )
        return path

    def start(
        self, invocation: Invocation, seconds: float, *, tickets: bool, **overrides: Any
    ) -> Result:
        """Opens a run, and returns its status within that many seconds."""
        self._check_paths(invocation)
        settings = overridden(self.settings, **overrides)
        folder = open_run(invocation, settings)
        if tickets:
            enable_tickets(folder)
        if self._run_session(folder, RunSession(folder, settings).start, seconds):
            return _result(folder)
        return _running(folder.name)

    def status(self, run: str, seconds: float, offset: int = 0) -> Result:
        """Returns a run's status, once it has gone as far as its replies allow."""
        folder = self.store.find_run(run)
        return _result(folder, offset) if self.advance(folder, seconds) else _running(folder.name)

    def advance(self, folder: Path, seconds: float) -> bool:
        """Continues a run until it ends or waits for the host. Returns False on a timeout."""
        deadline = time.monotonic() + min(seconds, LONGEST_WAIT_SECONDS)
        while not is_cancelled(folder):
            if folder.name not in self._jobs:
                if is_running(folder):  # Another process has it, such as a seat's own server.
                    if time.monotonic() > deadline:
                        return False
                    time.sleep(_POLL_SECONDS)
                    continue
                history = read_history(folder)
                if history.ruling or _waits_for_host(history, folder):
                    if is_running(folder):  # It was taken up while its journal was being read.
                        continue
                    break
                self._check_is_ours(history, folder)
            session = RunSession(folder, self.settings)
            if not self._run_session(folder, session.proceed, deadline - time.monotonic()):
                return False
        return True

    def reply(self, run: str, request: str, text: str, seconds: float) -> Result:
        """Records a reply that the host relays. After the last one, the run goes on."""
        folder = self.store.find_run(run)
        if is_cancelled(folder):
            raise InputError(f"Run {folder.name} was cancelled.", "Start another.")
        if not record_reply(folder, request, text).pending:
            return self.status(folder.name, seconds)
        # The host has these prompts already, and they are long.
        return _result(folder, with_prompts=False)

    def cancel(self, run: str) -> Result:
        """Stops a run, unless it is already ruled."""
        folder = self.store.find_run(run)
        if not read_history(folder).ruling:
            cancel(folder)
        return _result(folder)

    def in_background(self, key: str, work: Callable[[], Result], seconds: float) -> Result | None:
        """Starts the work unless it is under way. Returns its result, or None on a timeout."""
        with self._lock:
            if key not in self._jobs:
                self._jobs[key] = Future()
                threading.Thread(
                    target=_resolve_future, args=(self._jobs[key], work), daemon=True
                ).start()
            job = self._jobs[key]
        if not wait([job], max(0.0, min(seconds, LONGEST_WAIT_SECONDS))).done:
            return None
        with self._lock:
            if self._jobs.get(key) is job:
                del self._jobs[key]
        return job.result()

    def _run_session(self, folder: Path, session: Callable[[], Ruling], seconds: float) -> bool:
        """Runs a session in the background. Returns False if it has not ended in time."""

        def work() -> Result:
            ruling = session()
            if ruling.status != "pending":
                save_usual_reports(ruling, self.store, repeat_flags(read_history(folder)))
            return {}

        return self.in_background(folder.name, work, seconds) is not None

    def _check_paths(self, invocation: Invocation) -> None:
        files: Sequence[str] = [source for source in invocation.sources if not is_url(source)]
        for name in invocation.paths:
            self.within_root(name)
        for name in files:
            if is_secret_path(self.within_root(name).relative_to(self.settings.root).as_posix()):
                raise InputError(f"{name} looks like a file of secrets.", "Name another source.")

    def _check_is_ours(self, history: RunHistory, folder: Path) -> None:
        """Refuses a journal with other models or paths, which may have come with the repository."""
        opened = opening_record(history, folder)
        self._check_paths(invocation_of(opened))
        theirs, ours = (history.configured or opened).settings, self.settings.stored()
        if any(theirs.get(key) != ours[key] for key in _TRUSTED_KEYS):
            raise InputError(
                f"Run {folder.name} was started with other settings than this server's.",
                f"Ask the user to run `coalboard resume {folder.name}`.",
            )


def _resolve_future(job: Future[Result], work: Callable[[], Result]) -> None:
    try:
        job.set_result(work())
    except Exception as error:
        job.set_exception(error)


def _running(run: str) -> Result:
    reason = "The board is at work. Call `status` with this run."
    return {"format": RULING_FORMAT, "run": run, "status": "running", "reason": reason}


def is_paged(history: RunHistory, folder: Path) -> bool:
    """True if the run's results come in short pages, as they do with tickets or `by_file`."""
    return uses_files(history, folder) or open_tickets(history, folder) is not None


def _waits_for_host(history: RunHistory, folder: Path) -> bool:
    requests = [pending.request for pending in history.pending]
    return bool(requests) and not any(has_reply_file(request, folder) for request in requests)


def _result(folder: Path, offset: int = 0, *, with_prompts: bool = True) -> Result:
    """Returns the run's current ruling as a tool's result."""
    history = read_history(folder)
    ruling, tickets = current_ruling(history, folder), open_tickets(history, folder)
    cancelled = {}
    if is_cancelled(folder):
        ruling, tickets = replace(ruling, pending=(), exit_code=3), None
        cancelled = {"status": "cancelled", "reason": "The run was cancelled."}
    if is_paged(history, folder):
        return summary_of(ruling, offset, None if tickets is None else list(tickets)) | cancelled
    if not with_prompts:
        ruling = replace(ruling, pending=tuple(replace(p, prompt="") for p in ruling.pending))
    return as_json(ruling) | cancelled
