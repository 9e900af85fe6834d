"""The JSON manifests that are stored with a snapshot or a proposal."""

import json
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict

from coalboard.errors import InputError
from coalboard.storage import load_versioned, read_regular, write_atomically
from coalboard.workspace.paths import path_fault

COPIES = "node_modules"
"""The folder for stored copies of a project's files. Jest and Vitest look into every other folder,
hidden or ignored, and would run the copied tests."""


def _checked(path: str) -> str:
    if fault := path_fault(path):
        raise ValueError(f"the path {path!r} {fault}")
    return path


ProjectPath = Annotated[str, AfterValidator(_checked)]


class Record(BaseModel):
    """Stored inside the project, so a repository can ship a forged one: validate every field."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    format: int = 1


def copies_of(record: Record) -> str:
    """The prefix of the record's stored copies within its folder. Format 1 has none."""
    return f"{COPIES}/" if record.format > 1 else ""


RecordT = TypeVar("RecordT", bound=Record)


def read_record(path: Path, shape: type[RecordT], what: str) -> RecordT:
    """Reads and validates a record. `what` names the contents of its folder in errors."""
    newest, subject = shape.model_fields["format"].default, f"The {what} in {path.parent}"
    try:
        return shape.model_validate(load_versioned(read_regular(path).data, newest, subject))
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"There is no {what} in {path.parent}.", "Check the run's name.") from None
    except (OSError, ValueError, RecursionError) as error:
        detail = error.errors()[0]["msg"] if hasattr(error, "errors") else error
        raise damaged(what, path.parent, str(detail).removeprefix("Value error, ")) from None


def write_record(path: Path, record: Record) -> None:
    write_atomically(path, (json.dumps(record.model_dump(mode="json"), indent=2) + "\n").encode())


def damaged(what: str, folder: Path, detail: str) -> InputError:
    """Returns the error for a stored folder that cannot be trusted."""
    return InputError(f"The {what} in {folder} is damaged: {detail}.", "Start a new run.")
