"""The only commands that change the user's files."""

import sys
from collections.abc import Sequence
from typing import Annotated

from cyclopts import Parameter

from coalboard.cli.console import answer_to, confirm, emit, emit_json, is_interactive, note
from coalboard.cli.flags import NO_FLAGS, Flags, Repeated, RunName
from coalboard.domain.rulings import RULING_FORMAT
from coalboard.errors import ConsentError
from coalboard.text import counted, inert


def apply(
    run: RunName,
    /,
    *,
    finding: Annotated[Repeated, Parameter(metavar="N")] = (),
    only: Annotated[Repeated, Parameter(metavar="PATH")] = (),
    flags: Flags = NO_FLAGS,
) -> None:
    """Show a run's staged change, and write it with your consent.

    Args:
        finding: Apply this finding's fix and test alone. Give its number in the result, or the
            start of its fingerprint. Repeatable.
        only: Apply the change to this file alone. Repeatable.
    """
    from coalboard.api.changes import fingerprints_of, proposal_of

    settings = flags.settings()
    run, proposal = proposal_of(run, settings)
    findings = fingerprints_of(finding, run, proposal, settings) if finding else None
    diffs = proposal.preview(only or None, findings)
    _show("".join(diffs.values()), to_stderr=flags.json)
    note(f"The judge ruled this change, as a whole, {proposal.status}.")
    if (folder := proposal.origin / proposal.workdir) != settings.root:
        note(f"These files are in {folder}.")
    chosen = list(diffs) if flags.yes else _choose(diffs)
    written = proposal.apply(chosen, findings)
    _report(run, "applied", written, f"To take it back: coalboard undo {run}", as_data=flags.json)


def undo(run: RunName, /, *, flags: Flags = NO_FLAGS) -> None:
    """Put back the bytes that `apply` replaced."""
    from coalboard.api.changes import proposal_of

    run, proposal = proposal_of(run, flags.settings())
    _report(run, "restored", proposal.undo(), "", as_data=flags.json)


def _choose(diffs: dict[str, str]) -> list[str]:
    """Asks which of the files to change, and returns their paths."""
    paths = list(diffs)
    if not is_interactive():
        raise ConsentError("Nothing was applied: there is no terminal to ask on.", "Pass --yes.")
    answer = answer_to(f"Apply to {counted(len(paths), 'file')}? [a]ll, [p]ick, [N]one:")
    if answer not in ("p", "pick"):
        return paths if answer in ("a", "all", "y", "yes") else []
    chosen = []
    for path in paths:
        _show(diffs[path], to_stderr=True)
        if confirm(f"Apply to {path}?"):
            chosen.append(path)
    if 0 < len(chosen) < len(paths):
        note("The judge checked the whole change, not this part alone.")
    return chosen


def _show(diff: str, *, to_stderr: bool) -> None:
    from rich.console import Console
    from rich.text import Text

    from coalboard.report.terminal import DIFF_COLOURS

    console = Console(file=sys.stderr if to_stderr else sys.stdout, soft_wrap=True)
    for line in inert(diff).splitlines():
        console.print(Text(line, style=DIFF_COLOURS.get(line[:1], "")))


def _report(run: str, verb: str, paths: Sequence[str], advice: str, *, as_data: bool) -> None:
    if as_data:
        status = verb if paths else "unchanged"
        emit_json({"format": RULING_FORMAT, "run": run, "status": status, "paths": list(paths)})
    elif paths:
        emit(f"{verb.capitalize()}: {', '.join(paths)}. {advice}".strip())
    else:
        emit("No file was changed.")
