"""One platform's result on one day. This is a stored format: add fields, never rename."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from coalboard.bench.problem import Group, Problem, ReviewCounts
from coalboard.domain.execution import MEBIBYTE
from coalboard.domain.rulings import Usage
from coalboard.errors import InputError
from coalboard.storage import load_versioned
from coalboard.text import read_text

RESULT_FORMAT = 2
"""Format 2 adds the groups of real bugs. A result without them is still written as format 1."""
_LARGEST_FILE = 256 * MEBIBYTE


@dataclass(frozen=True)
class TaskRecord:
    id: str
    group: Group
    family: str
    control: bool
    sha256: str
    """The hash of the prompt."""

    @classmethod
    def of(cls, problem: Problem) -> "TaskRecord":
        return cls(problem.id, problem.group, problem.family, problem.control, problem.sha256)


@dataclass(frozen=True)
class ScoredTrial:
    """One arm's answer to one task, with its score. A result calls these `cells`."""

    task: str
    arm: str
    run: int
    passed: bool | None
    strict: bool | None
    reason: str
    status: str = ""
    """What the arm claimed of its answer, such as `verified`."""
    text: str = ""
    usage: Usage | None = None
    """None where nobody measured it, as on an answer sheet."""
    run_id: str = ""
    seed: int | None = None
    graded: bool | None = None
    """The grader's opinion, which never changes `passed`."""
    review: ReviewCounts | None = None


@dataclass(frozen=True)
class BenchResult:
    platform: str
    date: str
    coalboard: str
    tasks: tuple[TaskRecord, ...]
    cells: tuple[ScoredTrial, ...]
    as_of: str
    sandbox: str
    models: tuple[str, ...] = ()
    """The models as their services named them, with their versions."""
    seed: int | None = None
    rigor: str = ""
    grader: str = ""
    usage: Usage | None = None
    """All that counts against the cap, the grader and lost work included."""
    notes: tuple[str, ...] = ()
    format: int = 1

    @property
    def arms(self) -> list[str]:
        return list(dict.fromkeys(trial.arm for trial in self.cells))


def read_results(paths: Sequence[Path]) -> list[BenchResult]:
    """Reads the named result files, and the dated JSON files in the named folders."""
    found = [
        file
        for path in paths
        for file in (sorted(path.glob("????-??-??-*.json")) if path.is_dir() else [path])
    ]
    if not found:
        cause = f"There is no benchmark result in {', '.join(map(str, paths))}."
        raise InputError(cause, "Make one with `coalboard bench run`.")
    return [_read(file) for file in found]


def _read(path: Path) -> BenchResult:
    mend = "Name a .json file that `coalboard bench` wrote."
    try:
        text = read_text(path, limit=_LARGEST_FILE, what="result")
        return TypeAdapter(BenchResult).validate_python(load_versioned(text, RESULT_FORMAT, path))
    except (ValueError, RecursionError):
        raise InputError(f"{path} is not a benchmark result.", mend) from None
