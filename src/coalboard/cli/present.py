"""Prints a ruling, and saves its reports."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console

from coalboard.api.reports import save_report, save_usual_reports
from coalboard.api.results import repeat_flags
from coalboard.api.store import Store
from coalboard.cli.console import emit_json, note
from coalboard.domain.rulings import Ruling
from coalboard.journal import read_history
from coalboard.report import as_json
from coalboard.report.terminal import for_terminal

if TYPE_CHECKING:
    from coalboard.api.session import RunSession


def present(
    ruling: Ruling, flags: Sequence[str] = (), *, as_data: bool, full: bool = False
) -> None:
    """Prints a ruling as JSON or for a terminal. `flags` go into the suggested commands."""
    if as_data:
        emit_json(as_json(ruling))
        return
    console = Console()
    with console.capture() as captured:
        console.print(for_terminal(ruling, flags, full=full))
    print(captured.get(), end="", flush=True)


def save_and_present(
    ruling: Ruling, session: "RunSession", *, as_data: bool, to: Sequence[Path] = ()
) -> int:
    """Saves the reports, prints the ruling, and returns its exit code.

    Saving comes first, so that a closed pipe does not cost the reports.
    """
    saved, flags = None, repeat_flags(read_history(session.folder))
    try:
        if ruling.status != "pending":
            for path in to:
                save_report(ruling, path, flags)
            if not session.replaying:
                saved = save_usual_reports(ruling, Store.of(session.current), flags)
    finally:
        present(ruling, flags, as_data=as_data)
    if saved and not as_data:
        root = session.current.root
        note(f"Report: {saved.relative_to(root) if saved.is_relative_to(root) else saved}")
    return ruling.exit_code
