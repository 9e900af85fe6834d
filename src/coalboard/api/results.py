"""Adds a run's usage, gaps and warnings to its ruling, and describes a run that has none yet."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter

from coalboard.config import Settings
from coalboard.domain.execution import NO_SANDBOX
from coalboard.domain.plan import Outcome
from coalboard.domain.rulings import Pending, Ruling
from coalboard.errors import InputError
from coalboard.journal import RunHistory
from coalboard.journal.records import Opened
from coalboard.run import Run
from coalboard.text import counted, map_strings
from coalboard.workspace.diff_writer import diff_from
from coalboard.workspace.paths import path_from

# A report may be passed on, so an address loses its login, and any query but Azure's version.
_SECRET_IN_URL = re.compile(r"(?<=//)[^/]*@|[?#](?!api-version=[\w.-]+$).*")


def opening_record(history: RunHistory, folder: Path) -> Opened:
    """Returns the journal's first record, or raises InputError if it has none."""
    if history.opened is None:
        raise InputError(f"Run {folder.name} was stopped before it began.", "Start it again.")
    return history.opened


def completed_ruling(outcome: Outcome, run: Run, settings: Settings, sandbox: str) -> Ruling:
    """Returns the protocol's ruling with the run's usage, gaps and warnings, and without keys."""
    ruling, history = outcome.ruling, run.history
    problems = history.configured.problems.values() if history.configured else ()
    gaps = [run.cut_short, *problems, NO_SANDBOX if sandbox == "none" else ""]
    silent = [seat.seat for seat in ruling.seats if seat.problem]
    lost = f"The work of {', '.join(silent)}: nothing usable was handed in." if silent else ""
    has_verified = ruling.status == "verified" or any(
        finding.status == "verified" for finding in ruling.findings
    )
    if run.cut_short and not has_verified:
        ruling = replace(ruling, exit_code=3)
    ruling = replace(
        ruling,
        run=history.opened.run if history.opened else "",
        rigor=settings.rigor,
        sandbox=sandbox,
        diff=outcome.patch.diff if outcome.patch else "",
        cut_short=bool(run.cut_short or silent or (problems and not ruling.seats)),
        not_checked=tuple(dict.fromkeys(gap for gap in (*gaps, *ruling.not_checked, lost) if gap)),
        checks=tuple(dict.fromkeys(ruling.checks)),
        warnings=(*ruling.warnings, *_warnings(history)),
        usage=replace(history.usage, seconds=round(run.budget.elapsed, 2)),
    )
    return _scrubbed(ruling, run)


def relative_to_workdir(ruling: Ruling, workdir: str) -> Ruling:
    """Returns the ruling with its paths relative to the subfolder in which the command was run."""
    seen, moved = partial(path_from, workdir), partial(diff_from, workdir)
    findings = (
        replace(f, path=seen(f.path), patch=moved(f.patch), unchecked_fix=moved(f.unchecked_fix))
        for f in ruling.findings
    )
    return replace(
        ruling,
        scope=tuple(map(seen, ruling.scope)),
        findings=tuple(findings),
        diff=moved(ruling.diff),
        refused_diff=moved(ruling.refused_diff),
        skipped=tuple(replace(each, path=seen(each.path)) for each in ruling.skipped),
    )


def current_ruling(history: RunHistory, folder: Path) -> Ruling:
    """Returns the run's ruling, or a placeholder that says why it has none yet."""
    if history.ruling:
        return history.ruling
    opened = opening_record(history, folder)
    command = opened.order["command"]
    unfinished = Ruling(
        run=opened.run,
        command=command,
        status="incomplete" if command == "audit" else "unverified",
        exit_code=3,
        reason=f"The run has no ruling yet. `coalboard resume {opened.run}` takes it further.",
        task=opened.order["task"],
        rigor=(history.configured or opened).settings["rigor"],
        not_checked=("Everything: the run has not finished.",),
        warnings=_warnings(history),
        usage=history.usage,
    )
    if not history.pending:
        return unfinished
    reason = f"Waiting for the host's reply to {counted(len(history.pending), 'request')}."
    pending = history.pending
    if uses_files(history, folder):
        pending = tuple(with_files(each, folder) for each in pending)
    return replace(unfinished, status="pending", exit_code=4, reason=reason, pending=pending)


def repeat_flags(history: RunHistory) -> list[str]:
    """Returns the flags with which another audit would use this run's models, tests and diff."""
    if history.opened is None:
        return []
    given = {**history.opened.order, **(history.configured or history.opened).settings}
    given["base_url"] = _SECRET_IN_URL.sub("", given.get("base_url") or "")
    given["price"] = ",".join(given.get("price") or ())
    flags = []
    for key in ("model", "base_url", "context", "price", "rigor", "python", "test", "diff"):
        if given.get(key) and (key, given[key]) != ("rigor", "standard"):
            flags += [f"--{key.replace('_', '-')}", str(given[key])]
    for lens, spec in given.get("seats", {}).items():
        flags += ["--seat", f"{lens}={spec}"]
    return flags + [f"--{key.replace('_', '-')}" for key in ("staged", "by_file") if given.get(key)]


def uses_files(history: RunHistory, folder: Path) -> bool:
    """True if the run passes its prompts and replies in files."""
    return bool((history.configured or opening_record(history, folder)).settings.get("by_file"))


def with_files(pending: Pending, folder: Path) -> Pending:
    """Returns the request with two files in place of its text, in a folder of its own."""
    own = folder.absolute() / "requests" / pending.request
    return replace(
        pending, prompt="", prompt_file=str(own / "prompt.md"), reply_file=str(own / "reply.md")
    )


def _warnings(history: RunHistory) -> tuple[str, ...]:
    """Returns the caveats of the models that were called, and the notes on charges and settings."""
    configured = history.configured
    if configured is None:
        return ()
    called = {each.intent.model for each in history.attempts.values()}
    models = (info for info in configured.models.values() if info.name in called)
    caveats = (caveat for info in models for caveat in info.caveats)
    charges = (each.settled.warning for each in history.attempts.values() if each.settled)
    every = (*caveats, *charges, *configured.settings.get("notes", ()))
    return tuple(dict.fromkeys(warning for warning in every if warning))


def _scrubbed(ruling: Ruling, run: Run) -> Ruling:
    """Returns the ruling without secrets. The answer stays exactly as it was checked."""
    adapter = TypeAdapter(Ruling)
    cleaned = adapter.validate_python(map_strings(run.scrub, adapter.dump_python(ruling)))
    return replace(cleaned, answer=ruling.answer, run=ruling.run)
