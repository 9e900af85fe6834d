"""The commands that put the board inside a coding agent."""

import difflib
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from coalboard.cli.console import confirm, emit, emit_json, is_interactive, note
from coalboard.cli.flags import NO_BOARD_FLAGS, NO_FLAGS, BoardFlags, Flags
from coalboard.domain.rulings import RULING_FORMAT
from coalboard.errors import ConsentError


def mcp(
    *, root: Path | None = None, seat_only: bool = False, flags: BoardFlags = NO_BOARD_FLAGS
) -> None:
    """Serve the board over MCP, on standard input and output.

    The host's subagents take the seats, unless you name a model.

    Args:
        root: The project's folder, which no path may leave. Default: this one.
        seat_only: Offer only the two tools of a seat that holds a ticket.
    """
    from coalboard.mcp.server import serve

    settings = flags.settings(root=root)
    if flags.model is None and settings.main_model == "local":
        settings = flags.settings(root=root, model="host")
    serve(settings, seat_only=seat_only)


def install(
    host: Literal["claude-code", "antigravity"],
    /,
    *,
    hook: bool = False,
    uninstall: Annotated[bool, Parameter(alias="--remove")] = False,
    dry_run: bool = False,
    flags: Flags = NO_FLAGS,
) -> None:
    """Add the /coalboard skill, its seat and the MCP server to this project, for a coding agent.

    Args:
        hook: Also offer the board once when an edit touches auth, money or concurrency code.
        uninstall: Take them out again.
        dry_run: Show what would be written, and stop.
    """
    from coalboard.api.installing import plan_edits

    edits = plan_edits(host, Path.cwd().resolve(), remove=uninstall, hook=hook)
    show = note if flags.json else emit
    for edit in edits:
        before, after = ((text or "").splitlines() for text in (edit.before, edit.after))
        diff = difflib.unified_diff(before, after, edit.path, edit.path, lineterm="")
        show("\n".join(diff) or f"{edit.path} stays as it is: {edit.kept_because or 'up to date'}.")
    due = [] if dry_run else [edit for edit in edits if edit.after != edit.before]
    if due and not flags.yes:
        if not is_interactive():
            raise ConsentError(
                "Nothing was written: there is no terminal to ask on.", "Pass --yes."
            )
        due = due if confirm("Write these changes?") else []
    for edit in due:
        edit.write()
    paths = [edit.path for edit in due]
    if flags.json:
        emit_json({"format": RULING_FORMAT, "host": host, "paths": paths})
    elif not paths:
        emit("No file was changed.")
    else:
        advice = "" if uninstall else " Restart the agent, then type /coalboard."
        emit(f"Changed {', '.join(paths)}.{advice}")
