"""Exports prompts for a platform that CoalBoard cannot call, and scores its answer sheet."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from coalboard.bench import suites
from coalboard.bench.dispatch import GridOptions, open_dispatcher
from coalboard.bench.grader import grade, grader_trial
from coalboard.bench.problem import Problem, Score, ScorerResources
from coalboard.bench.resources import today
from coalboard.bench.results import BenchResult, ScoredTrial, TaskRecord
from coalboard.bench.rows import ROW_FORMAT, InputRow, RowFormat, as_csv, read_rows
from coalboard.bench.scorers import score
from coalboard.bench.trials import TrialResult
from coalboard.config import Settings
from coalboard.errors import InputError
from coalboard.storage import writing

_SHEET = RowFormat(
    "answer sheet",
    required=("task", "text"),
    aliases={
        **dict.fromkeys(("id", "task_id"), "task"),
        **dict.fromkeys(("answer", "response", "reply", "output"), "text"),
    },
)
_COLUMNS = ("task", "arm", "run", "text", "sha256", "format")


@dataclass(frozen=True)
class AnswerRow:
    """A row of an answer sheet, with its task and its score."""

    row: InputRow
    problem: Problem | None = None
    entry: ScoredTrial | None = None
    """Both are None for a row with a fault."""

    def as_json(self) -> dict[str, object]:
        """Returns the row's own fields together with its score."""
        if self.entry is None:
            fault = {"line": self.row.line, "error": self.row.fault}
            return {**self.row.cells, "passed": None, "strict": None, **fault}
        fields = ["task", "arm", "run", "passed", "strict", "reason"]
        if self.entry.graded is not None:
            fields.append("graded")
        return {**self.row.cells, **{name: getattr(self.entry, name) for name in fields}}


def score_sheet(
    path: Path, own: Sequence[Problem], resources: ScorerResources
) -> Iterator[AnswerRow]:
    """Yields each row with its score, in order. A bad row does not stop the rest."""
    known = {unicodedata.normalize("NFKC", problem.id).lower(): problem for problem in own}
    for row in read_rows(path, _SHEET):
        task = row.keyword("task")
        problem = known.get(task) or suites.find(task)
        fault = row.fault or _fault(row, problem)
        if fault or problem is None:
            yield AnswerRow(replace(row, fault=fault))
            continue
        text = row.text("text")
        scored = (
            score(problem, text, resources) if text else Score.withheld("The sheet has no answer.")
        )
        arm, run = row.keyword("arm").rstrip(".") or "solo", int(float(row.keyword("run") or 1))
        status = row.keyword("status")
        entry = ScoredTrial(
            problem.id, arm, run, scored.passed, scored.strict, scored.reason, status, text
        )
        yield AnswerRow(row, problem, entry)


def _fault(row: InputRow, problem: Problem | None) -> str | None:
    if not row.text("task"):
        return "It names no task."
    if problem is None:
        return f"There is no task {row.text('task')[:60]!r}. For your own tasks, give --suite."
    if "text" not in row.cells and not row.delimiter:
        return "It has no `text`."
    if isinstance(row.cells.get("text"), dict | list | bool):
        return "Its `text` is not text."
    if not re.fullmatch(r"(?:\d{1,9}(?:\.0*)?(?:e\+?0?\d)?)?", row.keyword("run")):
        return f"Its run {row.text('run')[:60]!r} is not a whole number."
    if row.text("sha256").lower() not in ("", problem.sha256):
        return f"It answers another prompt than {problem.id}'s: the hashes differ. Export it again."
    return None


def grade_rows(
    answers: list[AnswerRow],
    grader: str,
    resources: ScorerResources,
    settings: Settings,
    options: GridOptions,
) -> tuple[list[AnswerRow], Mapping[str, TrialResult]]:
    """Returns the rows with the grader's opinions, if there is one, and its trials' results."""
    if not grader:
        return answers, {}
    asked = [
        (each.problem, each.entry, grader_trial(each.problem, each.entry.text, grader, settings))
        for each in answers
        if each.problem and each.entry
    ]
    with open_dispatcher([trial for _, _, trial in asked], settings, options) as dispatcher:
        entries, outcomes = grade(asked, resources, dispatcher)
    regraded = iter(entries)
    rows = [replace(each, entry=next(regraded)) if each.entry else each for each in answers]
    return rows, outcomes


def result_of(
    answers: Sequence[AnswerRow], platform: str, resources: ScorerResources, grader: str = ""
) -> BenchResult:
    """Returns the benchmark result for a sheet of answers."""
    tasks = dict.fromkeys(TaskRecord.of(each.problem) for each in answers if each.problem)
    return BenchResult(
        platform=platform,
        date=str(today()),
        coalboard=version("coalboard"),
        tasks=tuple(tasks),
        cells=tuple(answer.entry for answer in answers if answer.entry),
        as_of=str(resources.as_of),
        sandbox=resources.sandbox.name,
        grader=grader,
        notes=("These answers came from a sheet: CoalBoard did not see how they were made.",),
    )


def export(problems: Sequence[Problem], arms: Sequence[str], runs: int, out: Path) -> list[Path]:
    """Writes the prompts, the protocol and an empty sheet. It holds no gold."""
    sheet = out / "answers.csv"
    if sheet.exists() and any(row.text("text") for row in read_rows(sheet, _SHEET)):
        raise InputError(f"{sheet} already holds answers.", "Move it, or choose another --out.")
    listed = [
        {"task": p.id, "prompt": p.prompt, "sha256": p.sha256, "format": ROW_FORMAT}
        for p in problems
    ]
    rows = (
        {**task, "arm": arm, "run": run}
        for task in listed
        for arm in arms
        for run in range(1, runs + 1)
    )
    contents = {
        out / "protocol.md": (files(__package__) / "templates/protocol.md").read_text("utf-8"),
        out / "prompts.jsonl": "".join(f"{json.dumps(task)}\n" for task in listed),
        sheet: as_csv(_COLUMNS, rows),
    }
    for problem in problems:
        name = re.sub(r"[^\w-]+", "-", problem.id)[:60]
        if name != problem.id:
            name += f"-{problem.sha256[:8]}"
        contents[out / "prompts" / f"{name}.txt"] = problem.prompt
    with writing(out):
        (out / "prompts").mkdir(parents=True, exist_ok=True)
        for path, text in contents.items():
            path.write_bytes(text.encode(errors="replace"))
    return [*list(contents)[:3], out / "prompts"]
