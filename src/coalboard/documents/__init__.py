"""Documents as text with places. Each module that sets `READER` reads one format."""

import base64
import importlib
import pkgutil
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path, PurePosixPath

from coalboard.documents.base import MAX_BYTES, DocumentReader
from coalboard.documents.worker import read_or_refuse
from coalboard.domain.documents import Document
from coalboard.domain.execution import MEBIBYTE, Execution, Job, Limits
from coalboard.errors import InputError
from coalboard.languages.files import language_of
from coalboard.text import read_bytes

__all__ = [
    "MAX_BYTES",
    "is_document",
    "is_extracted",
    "read_document",
    "read_document_text",
    "read_plain_document",
    "reader_for",
]

_LIMITS = Limits(cpu_seconds=240, wall_seconds=480, output_bytes=160 * MEBIBYTE)
_SENT = ("errors", "text", "domain/documents", "documents/base", "documents/worker")
_BUILD_FILE = re.compile(r"(?:^|/)(?:CMakeLists|[\w-]*(?:requirements|constraints)[\w/-]*)\.txt$")
_PACKAGES = ("coalboard", "coalboard/domain", "coalboard/documents")


@cache
def all_readers() -> tuple[DocumentReader, ...]:
    names = sorted(module.name for module in pkgutil.iter_modules(__path__))
    modules = (importlib.import_module(f"{__name__}.{name}") for name in names)
    return tuple(module.READER for module in modules if hasattr(module, "READER"))


def reader_for(path: str) -> DocumentReader | None:
    """Returns the reader of a file, by its suffix."""
    suffix = PurePosixPath(path).suffix.lower()
    return next((each for each in all_readers() if suffix in each.suffixes), None)


def is_document(path: str) -> bool:
    """True if the file is prose or a table, and not code or settings."""
    is_prose = language_of(path) in ("markdown", "text") and not _BUILD_FILE.search(path)
    return is_prose or reader_for(path) is not None


def is_extracted(path: str) -> bool:
    """True if the file's text is only an extract, which must never be written over it."""
    reader = reader_for(path)
    return reader is not None and not reader.is_plain_text


def read_plain_document(path: str, text: str) -> Document | None:
    """Returns the tables and places of a format that is its own text. None for any other file."""
    reader = reader_for(path)
    if reader is None or not reader.is_plain_text:
        return None
    return read_or_refuse(reader, text.encode(errors="replace"))


def read_document(path: str, data: bytes, execute: Callable[[Job], Execution]) -> Document:
    """Reads a document in the sandbox. What cannot be read is in `gaps`; nothing is raised."""
    reader = reader_for(path)
    if reader is None:
        return Document(gaps=["no reader knows this kind of file."])
    if len(data) > MAX_BYTES or not data or reader.is_plain_text:
        return read_or_refuse(reader, data)
    module = type(reader).__module__
    source = f"from {module} import READER\nfrom {__name__}.worker import serve\nserve(READER)"
    sent = _sources(module.rpartition(".")[2])
    run = execute(Job("python", source, sent, base64.b64encode(data).decode(), limits=_LIMITS))
    if run.succeeded:
        with suppress(ValueError, TypeError):
            return Document.from_json(run.report)
    if run.end == "unavailable":
        return Document(gaps=[f"its reader needs the sandbox. {run.stderr.strip()}"])
    if run.end == "exited":
        return Document(gaps=["it is damaged: its reader crashed. Save it again."])
    return Document(gaps=[f"reading it reached the sandbox's limit ({run.end}). Split it."])


def read_document_text(path: Path, execute: Callable[[Job], Execution], *, what: str) -> str:
    """Returns a document's text, with notes on missing parts. Raises InputError if it has none."""
    document = read_document(path.name, read_bytes(path, limit=MAX_BYTES, what=what), execute)
    if not document.text.strip():
        why = " ".join(document.gaps) or "it has no text."
        cause, _, mend = why.partition(". ")
        raise InputError(
            f"The {what} {path} cannot be read: {cause.rstrip('.')}.", mend or "Name another file."
        )
    return document.text + "".join(f"[Not read: {gap}]\n" for gap in document.gaps)


@cache
def _sources(format_module: str) -> dict[str, str]:
    """Returns the reader and what it imports, since the sandbox cannot see CoalBoard itself."""
    names = (f"{name}.py" for name in (*_SENT, f"documents/{format_module}"))
    sent = {f"coalboard/{n}": files("coalboard").joinpath(n).read_text("utf-8") for n in names}
    return sent | {f"{package}/__init__.py": "" for package in _PACKAGES}
