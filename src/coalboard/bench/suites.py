"""Chooses tasks from the built-in sets, and reads a user's own from folders and files."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cache
from pathlib import Path

from coalboard.bench import families
from coalboard.bench.problem import Problem, Scorer
from coalboard.bench.rows import InputRow, RowFormat, check_row_format, read_rows
from coalboard.bench.scorers.figures import FIGURE, value_of
from coalboard.bench.scorers.number import Number
from coalboard.bench.scorers.user_tasks import Matches, Tests, Words, python_test_calls
from coalboard.domain.execution import MEBIBYTE
from coalboard.errors import InputError
from coalboard.text import read_text

_SUITE = RowFormat(
    "suite",
    required=("prompt",),
    aliases={
        **dict.fromkeys(("question", "input"), "prompt"),
        **dict.fromkeys(("gold", "expected", "target"), "answer"),
        **dict.fromkeys(("task", "task_id", "name"), "id"),
        "regex": "pattern",
        "test": "tests",
    },
)
_FOLDER_FILES = {
    "prompt.md": "prompt",
    "prompt.txt": "prompt",
    "answer.txt": "answer",
    "test.py": "tests",
    "test.js": "tests",
}
_POWER = re.compile(r"(?<=\d)(?=[\u00b2\u00b3\u00b9\u2070-\u207b])")  # NFKC alone makes 10² 102.
_GENERATED_ID = re.compile(r"[a-z]+-s(-?\d{1,18})-\d\d")

_Entry = tuple[str, str, InputRow]
"""A task of a suite: its place for error messages, its default id, and its fields."""


def select(
    names: Sequence[str], suites: Sequence[Path], seed: int, limit: int | None = None
) -> list[Problem]:
    """Returns the tasks that the names choose. The default is the suites, or else the traps."""
    own = [
        problem
        for path in suites
        for problem in (read_suite(path) if path.exists() else select([str(path)], (), seed))
    ]
    chosen: list[Problem] = [] if names else own or families.traps()
    for name in names:
        key = name.lower()
        known = [*own, *_built_in(_seed_of(key, seed))]
        found = [p for p in known if key in ("all", p.id.lower(), p.group, p.family)]
        if not found and not Path(name).exists():
            kinds = sorted({problem.family for problem in known} - {""})
            raise InputError(
                f"There is no task, family or suite named {name!r}.",
                f"Choose T1 to T5, traps, variants, ungated, all, a path, or {', '.join(kinds)}. "
                "`bench run` also takes real-bugs and pull-requests.",
            )
        chosen += found or read_suite(Path(name))
    by_id: dict[str, Problem] = {}
    for problem in chosen:
        if by_id.setdefault(problem.id.lower(), problem) != problem:
            raise InputError(f"Two tasks have the id {problem.id!r}.", "Rename one.")
    by_group = defaultdict(list)
    for problem in by_id.values():
        by_group[problem.group].append(problem)
    return [problem for group in by_group.values() for problem in group[:limit]]


def find(identifier: str) -> Problem | None:
    """Returns the built-in task with this id. A generated one is made from the id's seed."""
    key = identifier.lower()
    return next((p for p in _built_in(_seed_of(key, 0)) if p.id.lower() == key), None)


def _seed_of(identifier: str, default: int) -> int:
    match = _GENERATED_ID.fullmatch(identifier)
    return int(match[1]) if match else default


@cache
def _built_in(seed: int) -> tuple[Problem, ...]:
    return (*families.traps(), *families.generated(seed))


def read_suite(path: Path) -> list[Problem]:
    """Reads the tasks in a task's folder, a folder of those, or a JSON Lines or CSV file."""
    problems: dict[str, Problem] = {}
    faults = []
    for where, default_id, row in _folders(path) if path.is_dir() else _rows(path):
        try:
            problem = _problem(row, default_id)
            if problems.setdefault(problem.id.lower(), problem) is not problem:
                raise ValueError(f"The id {problem.id!r} is taken.")
        except ValueError as error:
            faults.append(f"{where}: {error}")
    if faults or not problems:
        cause = "\n".join(faults[:20]) or f"The folder {path} holds no task."
        raise InputError(cause, "A task needs a prompt, and an answer, a pattern or tests.")
    return list(problems.values())


def _rows(path: Path) -> Iterator[_Entry]:
    for number, row in enumerate(read_rows(path, _SUITE), 1):
        yield f"{path}, line {row.line}", f"task-{number}", row


def _folders(path: Path) -> Iterator[_Entry]:
    for folder in (path, *sorted(child for child in path.iterdir() if child.is_dir())):
        files = {file.name.lower(): file for file in folder.iterdir()}
        if not files.keys() & {"prompt.md", "prompt.txt", "task.toml"}:
            continue
        cells: dict[str, object] = {
            column: read_text(files[name], limit=MEBIBYTE, what="task file")
            for name, column in _FOLDER_FILES.items()
            if name in files
        }
        if "test.js" in files:
            cells["language"] = "javascript"
        if "task.toml" in files:
            cells |= _settings(files["task.toml"])
        yield str(folder), folder.resolve().name, InputRow(1, cells)


def _settings(path: Path) -> dict[str, object]:
    try:
        stated = tomllib.loads(read_text(path, limit=MEBIBYTE, what="task file"))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not TOML: {error}.", "Mend that line.") from None
    check_row_format(stated.get("format"), str(path))
    return dict(zip(_SUITE.columns(stated), stated.values(), strict=True))


def _problem(row: InputRow, default_id: str) -> Problem:
    if row.fault or not row.text("prompt"):
        raise ValueError(row.fault or "It has no prompt.")
    listed = row.cells.get("sources")
    sources = map(str, listed) if isinstance(listed, list) else row.text("sources").split()
    identifier = " ".join(row.text("id").split()) or default_id
    return Problem(row.text("prompt"), _scorer(row), id=identifier, sources=tuple(sources))


def _scorer(row: InputRow) -> Scorer:
    if row.text("tests"):
        language = row.text("language").lower() or "python"
        if language not in ("python", "py", "javascript", "js"):
            raise ValueError(f"The language {language!r} is neither python nor javascript.")
        if language in ("javascript", "js"):
            return Tests("javascript", row.text("tests"))
        python_test_calls(row.text("tests"))  # It refuses tests that would never run.
        return Tests("python", row.text("tests"))
    if row.text("pattern"):
        try:
            return Matches(re.compile(row.text("pattern"), re.IGNORECASE | re.MULTILINE))
        except re.error as error:
            raise ValueError(f"The pattern is not a regular expression: {error}.") from None
    if not row.text("answer"):
        raise ValueError("It has no answer, pattern or tests.")
    gold = _number(row, "answer")
    if gold is None:
        return Words(row.text("answer"))
    tolerance = _number(row, "tolerance")
    if row.text("tolerance") and (tolerance is None or tolerance < 0):
        raise ValueError(f"The tolerance {row.text('tolerance')!r} is not like 0.005 or 0.5%.")
    return Number(gold, (tolerance or Decimal(0)) / (100 if "%" in row.keyword("tolerance") else 1))


def _number(row: InputRow, column: str) -> Decimal | None:
    """Returns the cell as a number, in any way that a spreadsheet writes one, or else None."""
    text = unicodedata.normalize("NFKC", _POWER.sub("^", row.text(column))).replace("\u2212", "-")
    text = text.strip("\u20ac\u00a3 ").removesuffix("%" if column == "tolerance" else "").strip()
    if row.delimiter == ";" and re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
        raise ValueError(f"The {column} {text} could be thousands or a fraction. Drop the comma.")
    if re.fullmatch(r"-?(?:0,\d+|\d+,\d{4,}|\d{4,},\d+)", text):
        text = text.replace(",", ".")
    match = FIGURE.fullmatch(text)
    return value_of(match) if match else None
