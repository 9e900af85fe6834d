"""Stores and reads a recorded audit.

recording.json        the model, the date, and the text of the audited files
SEAT/STEP.reply.md    each reply, word for word
"""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from coalboard.errors import InputError
from coalboard.workspace.records import ProjectPath, Record, read_record, write_record

PACKAGED = Path(__file__).with_name("recorded")
_MANIFEST = "recording.json"


class Recording(Record):
    model: str
    date: str
    targets: tuple[ProjectPath, ...]
    """The files and folders that were audited."""
    files: dict[ProjectPath, str]
    """The project's text by path. A reply is only valid for the text that it was written about."""

    def write_files(self, root: Path) -> None:
        for path, text in self.files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(text.encode())


def read_recording(folder: Path) -> Recording:
    if not (folder / _MANIFEST).is_file():
        raise InputError(
            "This copy of CoalBoard holds no recorded audit, so there is no demo to run.",
            "Try `coalboard audit PATH --gates-only`, which needs no model either.",
        )
    return read_record(folder / _MANIFEST, Recording, "recorded audit")


def write_recording(
    folder: Path, recording: Recording, replies: Mapping[tuple[str, str], str]
) -> None:
    """Replaces the folder with the recording, and with its replies by seat and step."""
    shutil.rmtree(folder, ignore_errors=True)
    for (seat, step), text in replies.items():
        path = step_file(folder, seat, step, "reply")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    write_record(folder / _MANIFEST, recording)


def step_file(folder: Path, seat: str, step: str, kind: str) -> Path:
    """Returns the path of the `prompt` or the `reply` of one seat's step."""
    return folder / seat / f"{re.sub(r'[^A-Za-z0-9]+', '-', step).strip('-')}.{kind}.md"
