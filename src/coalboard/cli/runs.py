"""The commands that list, explain and go on with runs."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from coalboard.cli.console import emit, emit_json, read_input
from coalboard.cli.flags import (
    MAY_START_WITH_A_HYPHEN,
    NO_FLAGS,
    NO_RUN_FLAGS,
    Flags,
    RunFlags,
    RunName,
)
from coalboard.domain.rulings import RULING_FORMAT


def runs(*, flags: Flags = NO_FLAGS) -> None:
    """List this project's runs, the latest first."""
    from coalboard.api import library

    summaries = library.runs(**flags.overrides())
    if flags.json:
        emit_json({"format": RULING_FORMAT, "runs": [asdict(each) for each in summaries]})
        return
    if not summaries:
        emit('No runs here yet. Try `coalboard audit .` or `coalboard ask "…"`.')
    for each in summaries:
        spend = f"{each.usage.tokens:>8,} tokens  ${each.usage.cost:<7.4f}"
        emit(f"{each.run}  {each.command:<8} {each.status:<11} {spend} {each.subject[:40]}")


def show(
    run: RunName = "last",
    /,
    *,
    form: Annotated[
        Literal["markdown", "html", "sarif", "json", "annotations", "summary"] | None,
        Parameter(name="--format"),
    ] = None,
    flags: Flags = NO_FLAGS,
) -> None:
    """Explain a run: its whole result, with all the evidence.

    Args:
        form: Print a report in this format. `annotations` and `summary` are for GitHub Actions.
    """
    from coalboard.api.reports import render
    from coalboard.api.results import current_ruling, repeat_flags
    from coalboard.api.store import Store
    from coalboard.cli.present import present
    from coalboard.journal import read_history

    folder = Store.of(flags.settings()).find_run(run)
    history = read_history(folder)
    ruling, repeated = current_ruling(history, folder), repeat_flags(history)
    if form:
        emit(render(ruling, form, repeated).rstrip("\n"))
    else:
        present(ruling, repeated, as_data=flags.json, full=True)


def resume(run: RunName, /, *, flags: RunFlags = NO_RUN_FLAGS) -> int:
    """Go on with a run that was interrupted, capped, or waiting for the host.

    No finished model call is repeated. Flags replace the run's own, to raise a cap, say.
    """
    return _continue(run, flags, replaying=False)


def replay(run: RunName, /, *, flags: RunFlags = NO_RUN_FLAGS) -> int:
    """Run a run's evidence again, with no model."""
    return _continue(run, flags, replaying=True)


def reply(
    run: RunName,
    request: str,
    file: Annotated[Path, MAY_START_WITH_A_HYPHEN],
    /,
    *,
    flags: Flags = NO_FLAGS,
) -> None:
    """Answer a pending request of a run with --model host.

    Args:
        request: The request's id, as listed under `pending`.
        file: The subagent's reply, word for word; `-` reads standard input.
    """
    from coalboard.api.host_mode import MAX_REPLY_BYTES, record_reply
    from coalboard.api.store import Store

    text = read_input(file, limit=MAX_REPLY_BYTES, what="reply")
    ruling = record_reply(Store.of(flags.settings()).find_run(run), request, text)
    waiting = ", ".join(pending.request for pending in ruling.pending)
    if flags.json:
        from coalboard.cli.present import present

        present(ruling, as_data=True)
    elif waiting:
        emit(f"Recorded. Still pending: {waiting}.")
    elif ruling.run.startswith("bench-"):
        emit("Recorded. Next: the same `coalboard bench run` command again.")
    else:
        emit(f"Recorded. Next: coalboard resume {ruling.run}")


def _continue(run: str, flags: RunFlags, *, replaying: bool) -> int:
    from coalboard.api.session import RunSession
    from coalboard.api.store import Store
    from coalboard.cli.present import save_and_present
    from coalboard.cli.progress import ProgressDisplay

    settings = flags.settings()
    with ProgressDisplay() as display:
        folder = Store.of(settings).find_run(run)
        session = RunSession(folder, settings, display, flags.overrides(), replaying=replaying)
        ruling = session.proceed()
    return save_and_present(ruling, session, as_data=flags.json, to=flags.report)
