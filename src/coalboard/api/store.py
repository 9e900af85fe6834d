"""The `.coalboard` folder: runs, staged changes and reports."""

import contextlib
import re
import secrets
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from coalboard.config import Settings
from coalboard.errors import InputError
from coalboard.storage import writing

_RUN_ID = re.compile(r"\w[\w.-]{0,150}")


@dataclass(frozen=True)
class Store:
    """The paths of what CoalBoard keeps for one project."""

    folder: Path

    @classmethod
    def of(cls, settings: Settings) -> "Store":
        return cls(settings.root / (settings.state_dir or Path(".coalboard")))

    @property
    def runs(self) -> Path:
        return self._subfolder("runs")

    @property
    def proposed(self) -> Path:
        return self._subfolder("proposed")

    @property
    def reports(self) -> Path:
        return self._subfolder("reports")

    def create_run(self, run_id: str | None = None) -> Path:
        """Returns a run's folder, which it makes if need be. By default the id is a new one."""
        run_id = run_id or f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
        if not _RUN_ID.fullmatch(run_id):
            raise InputError(f"{run_id!r} cannot name a run.", "Use letters, digits and hyphens.")
        mend = "Mend the permissions, free some space, or name another folder with --state-dir."
        with writing(self.folder, mend):
            (self.runs / run_id).mkdir(parents=True, exist_ok=True)
            with contextlib.suppress(FileExistsError), (self.folder / ".gitignore").open("x") as f:
                f.write("*\n")
        return self.runs / run_id

    def run_folders(self) -> list[Path]:
        """Returns the folder of each run, the least recently active first."""
        journals = self.runs.glob("*/journal.jsonl")
        own = [path for path in journals if not (path.is_symlink() or path.parent.is_symlink())]
        return [path.parent for path in sorted(own, key=_last_active)]

    def find_run(self, name: str) -> Path:
        """Returns a run's folder, given its id, a unique start or end of that, or `last`."""
        folders = self.run_folders()
        found = [each for each in folders if each.name == name] or [
            each
            for each in folders
            if name and name in (each.name[: len(name)], each.name[-len(name) :])
        ]
        if name == "last":
            found = folders[-1:]
        if len(found) != 1:
            cause = f"{len(found)} runs match" if found else "No run matches"
            raise InputError(f"{cause} {name!r} in {self.runs}.", "`coalboard runs` lists them.")
        return found[0]

    def _subfolder(self, name: str) -> Path:
        """Returns a subfolder. A link is refused, as a repository could redirect writes by it."""
        path = self.folder / name
        for each in (self.folder, path):
            if each.is_symlink():
                raise InputError(f"{each} is a symbolic link.", "Remove it, or use --state-dir.")
        return path


def _last_active(journal: Path) -> tuple[float, str]:
    try:
        return journal.stat().st_mtime, journal.parent.name
    except FileNotFoundError:
        return 0.0, journal.parent.name
