"""The command that a run was started with. Journals store it, so a new field needs a default."""

from dataclasses import dataclass
from typing import Literal

from pydantic import TypeAdapter

from coalboard.baselines import SOLO
from coalboard.config import Settings
from coalboard.errors import InputError
from coalboard.journal.records import Opened
from coalboard.seats.group import SUMMARY
from coalboard.seats.lens import lenses, reserves_at, seated_at

MAX_TASK_BYTES = 1_000_000

Arm = Literal["board", "solo", "solo-tools", "vote", "gates"]


@dataclass(frozen=True)
class Invocation:
    """What the user asked for, apart from the settings."""

    command: Literal["ask", "audit", "generate"]
    task: str = ""
    paths: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    diff: str | None = None
    staged: bool = False
    fix: bool = False
    gates_only: bool = False
    arm: Arm = "board"
    """Who answers a question: the board, or one of the benchmark's baselines."""
    about: str = ""
    """What the audited diff is meant to do, in the user's words."""
    kind: str = ""
    find_root: bool = False
    """Whether the working folder may be a subfolder of the project, and not its root."""

    def check(self) -> None:
        """Raises InputError if the invocation is empty, too large or contradicts itself."""
        if self.kind:
            from coalboard.judging.answers import check_kind

            check_kind(self.kind)
        if self.command != "audit" and not self.task.strip():
            raise InputError("The task is empty.", "Give it as an argument, a file or on stdin.")
        if len(self.task.encode(errors="replace")) > MAX_TASK_BYTES:
            raise InputError(f"The task is over {MAX_TASK_BYTES:,} bytes.", "Shorten it.")
        if self.command != "ask" and not self.paths:
            raise InputError("No path was given.", "Name a file or a folder, such as `.`.")
        if self.fix and self.gates_only:
            raise InputError("--fix needs a model, and --gates-only calls none.", "Drop one.")
        if self.diff and self.staged:
            raise InputError("--diff and --staged name different changes.", "Drop one.")
        if self.about and self.diff is None and not self.staged:
            raise InputError("--about describes a change.", "Add --diff REV or --staged.")
        if len(self.about.encode(errors="replace")) > MAX_TASK_BYTES:
            raise InputError(f"The description is over {MAX_TASK_BYTES:,} bytes.", "Shorten it.")

    def model_specs(self, settings: Settings) -> dict[str, str]:
        """Returns the model's spec for each seat that this invocation may call."""
        names = [*(lens.name for lens in lenses()), SUMMARY]
        if unknown := sorted(set(settings.seats) - set(names)):
            raise InputError(f"No seat is named {unknown[0]!r}.", f"Use {', '.join(names)}.")
        if self.gates_only or self.arm == "gates":
            return {}
        if self.arm != "board":
            return {SOLO: settings.main_model}
        seated = [lens.name for lens in seated_at(settings.rigor)]
        others = [*(lens.name for lens in reserves_at(settings.rigor)), SUMMARY]
        # If each seated lens has a model, the others use the first one's rather than download one.
        named_all = settings.main_model == "local" and set(seated) <= set(settings.seats)
        fallback = settings.seats[seated[0]] if named_all else settings.main_model
        return {seat: settings.seats.get(seat, fallback) for seat in (*seated, *others)}


def invocation_of(opened: Opened) -> Invocation:
    """Returns the invocation that a journal's first record holds."""
    return TypeAdapter(Invocation).validate_python(opened.order)
