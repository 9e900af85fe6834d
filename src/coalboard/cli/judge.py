"""`coalboard judge`."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from coalboard.cli.console import emit, names_a_file, note, read_input
from coalboard.cli.flags import NO_JUDGE_FLAGS, JudgeFlags, Kind, Source
from coalboard.domain.execution import NO_SANDBOX
from coalboard.domain.rulings import Ruling
from coalboard.errors import InputError
from coalboard.text import counted

if TYPE_CHECKING:
    from coalboard.judging.panels import BadPanel, Panel


def judge(
    *files: Path,
    task: str | None = None,
    source: Source = (),
    kind: Kind = "",
    flags: JudgeFlags = NO_JUDGE_FLAGS,
) -> int:
    """Rule on replies obtained elsewhere, with no model and no key.

    Args:
        files: A panel file, in JSON or JSON Lines. With --task, one text file for each reply.
        task: The task that the replies answer, or a file that holds it.
    """
    from coalboard.api.panels import rule_on_each
    from coalboard.cli.present import present

    panels, total = _panels(files, task)
    statuses: Counter[str] = Counter()
    bad, unsandboxed = 0, False
    for result in _with_progress(rule_on_each(panels, flags.settings(), source, kind), total):
        if not isinstance(result, Ruling):
            bad += 1
            note(f"error: {files[0]}, line {result.line}: {result.message}")
            continue
        statuses[result.status] += 1
        unsandboxed |= result.sandbox == "none" and result.exit_code == 3
        if flags.json or total == 1:
            present(result, as_data=flags.json)
        else:
            emit(_row(result, statuses.total() + bad))
    if total > 1:
        tally = ", ".join(f"{count:,} {status}" for status, count in statuses.most_common())
        unread = f" {counted(bad, 'panel')} could not be read." if bad else ""
        note(f"Ruled on {counted(statuses.total(), 'panel')}: {tally or 'none'}.{unread}")
    if unsandboxed and (flags.json or total != 1):  # A single result has said it already.
        note(NO_SANDBOX)
    return 2 if bad else 3 if unsandboxed else 0


def _panels(files: tuple[Path, ...], task: str | None) -> tuple[Iterable["Panel | BadPanel"], int]:
    """Returns the panels to rule on, and their number, or 0 if that is not known."""
    from coalboard.api.invocation import MAX_TASK_BYTES
    from coalboard.api.panels import pasted_panel
    from coalboard.judging.panels import count_panels, read_panels
    from coalboard.replies import MAX_REPLY_CHARACTERS

    if task is None:
        if len(files) != 1:
            raise InputError("`judge` takes one panel file.", "For files of replies, add --task.")
        # A pipe can be read only once, so it goes uncounted.
        return read_panels(files[0]), count_panels(files[0]) if files[0].is_file() else 0
    if names_a_file(task):
        task = read_input(Path(task), limit=MAX_TASK_BYTES, what="task")
    replies = [read_input(file, limit=4 * MAX_REPLY_CHARACTERS, what="reply") for file in files]
    return [pasted_panel(task, replies, [file.stem for file in files])], 1


def _with_progress(
    results: Iterator["Ruling | BadPanel"], total: int
) -> Iterator["Ruling | BadPanel"]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    if total == 1 or not sys.stderr.isatty():
        yield from results
        return
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(stderr=True, soft_wrap=True)
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()
    ) as progress:
        yield from progress.track(results, total or None, description="Judging")


def _row(ruling: Ruling, number: int) -> str:
    gist = ruling.answer if ruling.kind not in ("code", "text") and ruling.answer else ruling.reason
    name = f"#{number}" if ruling.id is None else str(ruling.id)
    return f"{name:<16} {ruling.status:<11} {' '.join(gist.split())[:100]}"
