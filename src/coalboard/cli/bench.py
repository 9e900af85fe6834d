"""`coalboard bench`: the board against a solo pass, on your model."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter, validators

from coalboard.cli.console import emit, emit_json, note
from coalboard.cli.flags import NO_BOARD_FLAGS, NO_FLAGS, BoardFlags, Flags
from coalboard.errors import InputError
from coalboard.text import counted, inert

if TYPE_CHECKING:
    from coalboard.bench.dispatch import GridOptions
    from coalboard.bench.grid import GridRun
    from coalboard.bench.report import ReportPart
    from coalboard.bench.results import BenchResult
    from coalboard.config import Settings

app = App(name="bench", help="Measure the board against a solo pass.")

Names = Annotated[tuple[str, ...], Parameter(json_list=False, consume_multiple=True)]
Paths = Annotated[tuple[Path, ...], Parameter(json_list=False)]
_POSITIVE = Parameter(validator=validators.Number(gt=0))


@Parameter(name="*", group="Tasks")
@dataclass(frozen=True, kw_only=True)
class TaskFlags:
    tasks: Annotated[Names, Parameter(alias="--task")] = ()
    """Ids, families, `traps` (the default), `variants`, `ungated`, or `all` for those three.
    `real-bugs` and `pull-requests` are built from PyPI and npm."""
    suite: Paths = ()
    """Your own tasks: a folder, JSON Lines or CSV. Repeatable."""
    limit: Annotated[int | None, _POSITIVE] = None
    """Take only the first so many tasks of each group."""
    arms: Annotated[Names, Parameter(alias="--arm")] = ("solo,board",)
    """Of `solo`, `board`, `solo-tools`, `vote` and `gates`; or `all`."""
    runs: Annotated[int, _POSITIVE] = 1
    """How many times each arm answers each task."""


@Parameter(name="*", group="Scoring")
@dataclass(frozen=True, kw_only=True)
class ScoringFlags:
    schedule: Annotated[str | None, Parameter(metavar="URL|FILE")] = None
    """Node's release schedule, for T3. Default: fetched from nodejs/Release."""
    as_of: date | None = None
    """The day on which to read the schedule. Default: today."""
    grader: Annotated[str, Parameter(metavar="SPEC", show_default=False)] = ""
    """A model that gives a second opinion on each answer."""
    platform: Annotated[str, Parameter(metavar="NAME", show_default=False)] = ""
    """What the result is called. Default: the model, or the sheet."""
    out: Path | None = None
    """The folder for the result. Default for `run`: .coalboard/reports."""


_CHOICE, _SCORING = TaskFlags(), ScoringFlags()


@app.command
def run(
    *,
    choice: TaskFlags = _CHOICE,
    scoring: ScoringFlags = _SCORING,
    cell_tokens: Annotated[int | None, _POSITIVE] = None,
    jobs: Annotated[int, _POSITIVE] = 1,
    scheduler: Annotated[str | None, Parameter(metavar="ADDRESS")] = None,
    manifest: Path | None = None,
    prompt_dir: Path | None = None,
    flags: BoardFlags = NO_BOARD_FLAGS,
) -> int:
    """Run tasks through the arms, under one overall cap. The same command again resumes.

    The board answers at rigor high and audits at standard, unless --rigor says otherwise.

    Args:
        cell_tokens: The most that one arm may spend on one task. Default: 200,000.
        jobs: How many trials run at once.
        scheduler: Run the trials on the Dask cluster with this scheduler.
        manifest: Your own published bugs, for `real-bugs` and `pull-requests`.
        prompt_dir: With --model host, the folder for prompts and replies. For --by-file:
            .coalboard/prompts.
    """
    from coalboard.api.store import Store
    from coalboard.bench.grid import Grid, arms_named, platform_of, run_grid
    from coalboard.bench.publish import as_json, publish
    from coalboard.bench.real_bugs import CaseBuilder, choose_cases
    from coalboard.bench.report import of_result
    from coalboard.bench.resources import open_resources
    from coalboard.bench.suites import select

    settings = flags.settings()
    seed, arms = settings.seed or 0, arms_named(_split_names(choice.arms))
    cases, names = choose_cases(_split_names(choice.tasks), manifest)
    problems = [] if cases and not names else select(names, choice.suite, seed, choice.limit)
    options = replace(_grid_options(flags, settings), jobs=jobs, scheduler=scheduler)
    options = replace(options, cell_tokens=cell_tokens or options.cell_tokens)
    default_prompts = Store.of(settings).folder / "prompts" if settings.by_file else None
    with open_resources(settings, scoring.schedule, scoring.as_of) as resources:
        builder = CaseBuilder(resources.sandbox, settings.offline, note)
        grid = Grid(
            problems=problems + builder.problems(cases, choice.limit),
            arms=arms,
            runs=choice.runs,
            seed=seed,
            platform=scoring.platform or platform_of(settings),
            grader=scoring.grader,
            rigor=flags.rigor,
            prompt_folder=prompt_dir or default_prompts,
            notes=[f"{case} is left out. {why}" for case, why in builder.left_out.items()],
        )
        if not grid.problems:
            raise InputError(" ".join(grid.notes), "Name other cases.")
        grid_run = run_grid(grid, settings, resources, options)
    result = _without_local_paths(grid_run.result, settings)
    out = scoring.out or Store.of(settings).reports
    written = [] if grid_run.pending else publish(result, out)
    if flags.json:
        ending = {"status": grid_run.status, "pending": grid_run.pending}
        emit_json({**as_json(result), **ending, "files": list(map(str, written))})
    elif not grid_run.pending:
        _show(of_result(result))
    return _finish(grid_run, written, is_json=flags.json)


@app.command
def score(
    file: Path,
    /,
    *,
    suite: Paths = (),
    scoring: ScoringFlags = _SCORING,
    flags: BoardFlags = NO_BOARD_FLAGS,
) -> int:
    """Score an answer sheet: CSV or JSON Lines with task, arm, run and text.

    Args:
        file: The answer sheet.
        suite: Your own tasks that the sheet answers. Repeatable.
    """
    from coalboard.bench import answer_sheets
    from coalboard.bench.grid import GridRun
    from coalboard.bench.publish import publish
    from coalboard.bench.report import of_result
    from coalboard.bench.resources import open_resources
    from coalboard.bench.suites import select

    settings = flags.settings()
    own = select((), suite, settings.seed or 0) if suite else []
    with open_resources(settings, scoring.schedule, scoring.as_of) as resources:
        options = _grid_options(flags, settings)
        answers = list(answer_sheets.score_sheet(file, own, resources))
        answers, grades = answer_sheets.grade_rows(
            answers, scoring.grader, resources, settings, options
        )
        result = answer_sheets.result_of(
            answers, scoring.platform or file.stem, resources, scoring.grader
        )
    result = _without_local_paths(result, settings)
    for answer in answers:
        if flags.json:
            emit_json(answer.as_json())
        elif entry := answer.entry:
            verdict = {True: "pass", False: "fail", None: "not scored"}[entry.passed]
            emit(f"{entry.task} {entry.arm} {entry.run}: {verdict}. {entry.reason}")
    if result.cells and not flags.json:
        _show(of_result(result))
    written = publish(result, scoring.out) if scoring.out and result.cells else []
    exit_code = _finish(GridRun(result, grades), written, is_json=False, to_stderr=flags.json)
    faulty = [answer.row for answer in answers if answer.row.fault]
    for row in faulty:
        note(f"error: {file}, line {row.line}: {row.fault}")
    return 2 if faulty else exit_code


@app.command
def report(*results: Path, out: Path | None = None, flags: Flags = NO_FLAGS) -> int:
    """Set the results of several platforms side by side.

    Args:
        results: Results in JSON, or folders of them. Default: .coalboard/reports.
        out: A folder to write platforms.md and platforms.html in.
    """
    from coalboard.api.store import Store
    from coalboard.bench.publish import as_json, write_report
    from coalboard.bench.report import side_by_side
    from coalboard.bench.results import read_results

    found = read_results(results or [Store.of(flags.settings()).reports])
    parts = list(side_by_side(found))
    written = write_report(out, "platforms", parts) if out else []
    if flags.json:
        emit_json({"format": max(r.format for r in found), "results": list(map(as_json, found))})
    else:
        _show(parts)
    _note_written(written)
    return 0


@app.command
def export(
    out: Path = Path("coalboard-bench"),
    *,
    choice: TaskFlags = _CHOICE,
    seed: int = 0,
    json: bool = False,
) -> int:
    """Write the prompts, a protocol and an answer sheet, for a platform that cannot be driven.

    Args:
        out: The folder to write them in.
        seed: Seeds the generated tasks.
        json: Print JSON.
    """
    from coalboard.bench import answer_sheets
    from coalboard.bench.grid import arms_named
    from coalboard.bench.rows import ROW_FORMAT
    from coalboard.bench.suites import select

    arms = arms_named(_split_names(choice.arms))
    problems = select(_split_names(choice.tasks), choice.suite, seed, choice.limit)
    written = answer_sheets.export(problems, arms, choice.runs, out)
    if json:
        emit_json({"format": ROW_FORMAT, "files": list(map(str, written))})
    else:
        emit("\n".join(map(str, written)))
    return 0


def _split_names(values: Sequence[str]) -> list[str]:
    """Splits the values at commas, except those that name a file."""
    is_path = os.path.exists  # Unlike Path.exists, it does not raise for a long list.
    parts = (part for v in values for part in ([v] if is_path(v) else v.split(",")))
    names = [part.strip() for part in parts if part.strip()]
    if values and not names:
        raise InputError("A list of tasks or arms is empty.", "Name one, or drop the flag.")
    return names


def _grid_options(flags: BoardFlags, settings: "Settings") -> "GridOptions":
    """Returns the options of a grid, with the caps that the user left at their defaults."""
    from coalboard.bench.dispatch import GridOptions
    from coalboard.cli.progress import ProgressDisplay

    unset = {
        cap
        for cap in ("max_tokens", "max_time")
        if getattr(flags, cap) is None
        and getattr(settings, cap) == type(settings).model_fields[cap].default
    }
    return GridOptions(unset_caps=frozenset(unset), observer=ProgressDisplay())


def _without_local_paths(result: "BenchResult", settings: "Settings") -> "BenchResult":
    from coalboard.api.store import Store
    from coalboard.bench.publish import without_paths

    specs = (settings.model, result.grader, *settings.seats.values())
    weights = (Path(spec.partition(":")[2]).parent for spec in specs)
    folders = (settings.root, Store.of(settings).folder, *weights)
    return without_paths(result, filter(Path.is_absolute, folders))


def _finish(
    grid_run: "GridRun", written: Sequence[Path], *, is_json: bool, to_stderr: bool = False
) -> int:
    """Says what was written and what remains to do, and returns the exit code."""
    _note_written(written)
    show = note if to_stderr else emit
    requests = () if is_json else grid_run.pending
    for request in (each for each in requests if "prompt" in each):
        show(f"--- run {request['run']}, request {request['request']}\n{request['prompt']}\n")
    folders = Counter(Path(r["prompt_file"]).parent for r in requests if "prompt_file" in r)
    for folder, count in sorted(folders.items()):
        show(f"{folder}: {counted(count, 'prompt')}")
    if pending := grid_run.pending:
        step = "Hand each in with `coalboard reply RUN REQUEST FILE`"
        if "reply_file" in pending[0]:
            prefix = "NAME." if pending[0]["reply_file"].endswith(".reply.md") else ""
            step = f"Write {prefix}reply.md beside each {prefix}prompt.md"
        waiting = counted(len(pending), "reply", "replies")
        note(f"Waiting for {waiting}. {step}, then run this command again.")
        return 4
    for why in grid_run.why_not_done:
        note(f"Not run: {why}")
    if grid_run.why_not_done:
        note("Mend that, or raise the cap, and run this command again to go on.")
    return 3 if grid_run.why_not_done else 0


def _note_written(written: Sequence[Path]) -> None:
    for path in written:
        note(f"Wrote {path}")


def _show(parts: Iterable["ReportPart"]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table as RichTable

    from coalboard.bench.report import ReportTable, ReportText

    console = Console(markup=False, highlight=False, emoji=False)
    console.width = console.width if console.is_terminal else 160
    for part in parts:
        if isinstance(part, ReportText):
            style = "" if part.kind == "paragraph" else "bold"
            console.print(f"\n{inert(part.text)}", style=style, soft_wrap=True)
        elif isinstance(part, ReportTable):
            table = RichTable(box=box.SIMPLE_HEAD, pad_edge=False)
            for name in part.header:
                table.add_column(inert(name), overflow="fold")
            for row in part.rows:
                table.add_row(*map(inert, row))
            console.print(table)
