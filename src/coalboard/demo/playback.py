"""Runs an audit in host mode, and takes the seats' replies from a recording."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from coalboard.api.host_mode import record_reply
from coalboard.api.invocation import Invocation
from coalboard.api.resources import RunResources
from coalboard.api.session import RunSession, open_run
from coalboard.api.store import Store
from coalboard.config import Settings
from coalboard.demo.recording import Recording, read_recording, step_file
from coalboard.domain.rulings import Pending, Ruling
from coalboard.errors import InputError
from coalboard.journal import read_history

ReplySource = Callable[[Pending, str], str | None]
"""Given a request and its step's name, returns the reply, or None if there is none yet."""


def play(folder: Path, current: Settings, notify: Callable[[str], None]) -> Ruling:
    """Judges the recording in `folder` again, stores the run, and returns its ruling."""
    recording = read_recording(folder)

    def recorded_reply(request: Pending, step: str) -> str:
        path = step_file(folder, request.seat, step, "reply")
        if path.is_file():
            return path.read_bytes().decode()
        if request.purpose == "review":
            raise InputError(
                f"The recorded audit has no reply of {request.seat} to the step {step!r}.",
                "It was made for another version. Record it again with scripts/record-demo.",
            )
        # Evidence can run differently here, say without Node.js, and so raise a new question.
        notify(f"No reply of {request.seat} to {step!r} was recorded, so the seat abstains.")
        return ""

    # The copy outlives the command, so that `apply` and `undo` can be tried on it.
    root = Path(tempfile.mkdtemp(prefix="coalboard-demo-")).resolve()
    label = (
        f"The seats' replies were recorded from {recording.model} on {recording.date}, and no model"
        f" was called now. The judge ran their evidence just now, on a copy of the files in {root}."
    )
    settings = Settings(
        root=root, state_dir=Store.of(current).folder, sandbox=current.sandbox, notes=(label,)
    )
    return audit_with(recording, settings, recorded_reply)


def audit_with(recording: Recording, settings: Settings, reply_to: ReplySource) -> Ruling:
    """Audits the recording's files, and returns the ruling. It is pending if a reply is missing."""
    recording.write_files(settings.root)
    settings = settings.model_copy(update={"model": "host:recorded", "offline": True})
    run = open_run(Invocation("audit", paths=recording.targets, fix=True), settings)
    with RunResources(settings) as resources:
        session = RunSession(run, settings, resources=resources)
        while (ruling := session.proceed()).pending:
            attempts = read_history(run).attempts
            replies = {
                each.request: reply_to(each, attempts[each.request].intent.step)
                for each in ruling.pending
            }
            for request, text in replies.items():
                if text is not None:
                    record_reply(run, request, text)
            if None in replies.values():
                break
    return ruling
