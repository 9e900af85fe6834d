"""Host mode by files, for a whole grid: BATCH/LENS/NAME.prompt.md, answered in NAME.reply.md."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from coalboard.api.host_mode import MAX_REPLY_BYTES, record_reply
from coalboard.api.store import Store
from coalboard.bench.spending import SpendingLog
from coalboard.bench.trials import BenchTrial, TrialResult, digest
from coalboard.domain.rulings import Pending
from coalboard.journal import read_history
from coalboard.storage import writing
from coalboard.text import read_text

# A prompt with any other purpose must go to a reader who has not seen the seat's review.
_SEAT_PURPOSES = ("", "review", "repair")


class PromptFolder:
    """Holds the pending prompts of a grid. No name in it tells which task a prompt belongs to."""

    def __init__(self, folder: Path, trials: list[BenchTrial]) -> None:
        self._folder = folder.absolute()
        self._trials = trials
        self._batches = _batches(trials)

    def take_replies(self, spending: SpendingLog) -> None:
        """Records each reply file that has text, and moves it with its prompt to `answered`."""
        found = {path.name: path for path in self._folder.glob("batch-*/*/*.reply.md")}
        for trial in self._trials:
            run = Store.of(trial.settings).runs / spending.current_run(trial.run_id)
            for request in read_history(run).pending if (run / "journal.jsonl").exists() else ():
                name = _name(run.name, request)
                if (file := found.get(f"{name}.reply.md")) and (text := _text(file)):
                    record_reply(run, request.request, text)
                    self._move_to_answered(file.parent, name)

    def write_prompts(self, planned_id: str, result: TrialResult) -> TrialResult:
        """Returns the result with two file names in place of each pending prompt's text."""
        batch = self._folder / f"batch-{self._batches[planned_id]}"
        pending = (_write(batch, result.run_id, request) for request in result.pending)
        return replace(result, pending=tuple(pending))

    def _move_to_answered(self, folder: Path, name: str) -> None:
        answered = self._folder / "answered"
        with writing(answered):
            answered.mkdir(exist_ok=True)
            for file in list(folder.glob(f"{name}.*.md")):
                file.replace(answered / file.name)


def _write(batch: Path, run_id: str, request: Pending) -> Pending:
    reader = request.seat if request.purpose in _SEAT_PURPOSES else "second-opinions"
    stem = batch / reader / _name(run_id, request)
    with writing(stem.parent):
        stem.parent.mkdir(parents=True, exist_ok=True)
        stem.with_suffix(".prompt.md").write_text(request.prompt, "utf-8", "replace")
    names = {"prompt_file": f"{stem}.prompt.md", "reply_file": f"{stem}.reply.md"}
    return replace(request, prompt="", **names)


def _name(run_id: str, request: Pending) -> str:
    return digest(run_id, request.request)[:10]


def _text(file: Path) -> str:
    """Returns a reply file's text. An empty file may be unfinished, so it counts as no reply."""
    return read_text(file, limit=MAX_REPLY_BYTES, what=f"reply file {file.name}").strip()


def _batches(trials: list[BenchTrial]) -> Mapping[str, int]:
    """Numbers each run's batch, so that no reader meets one package, or one task, twice.

    A reader who saw one release of a package would know the fix for a bug in another.
    """
    related = defaultdict(list)
    for trial in sorted(trials, key=lambda trial: digest(trial.run_id)):
        subject = trial.target.package if trial.target else trial.prompt
        related[subject, trial.arm].append(trial)
    numbers = range(1, max(map(len, related.values())) + 1)
    sizes: Counter[tuple[str, int]] = Counter()
    batches = {}
    for (_, arm), own in related.items():
        emptiest = sorted((sizes[arm, number], number) for number in numbers)
        for trial, (_, number) in zip(own, emptiest, strict=False):
            batches[trial.run_id] = number
            sizes[arm, number] += 1
    return batches
