"""Reads panels from a file, and says what is wrong with each bad one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self

from coalboard.domain.replies import Voice
from coalboard.errors import InputError
from coalboard.judging.answers import check_kind
from coalboard.judging.panels.records import PanelRecord, read_records
from coalboard.replies import parse_reply
from coalboard.text import unify_newlines

PANEL_FORMAT = 1
MAX_PANELS = 1_000_000
MAX_REPLIES = 100


@dataclass(frozen=True)
class Panel:
    """One task and the replies to it, as `coalboard judge` reads them."""

    task: str
    voices: tuple[Voice, ...]
    id: str | int | None = None
    line: int = 1
    kind: str | None = None
    """None leaves it to the form of the replies."""
    entry_point: str = ""
    target: str = ""
    """The source that an `audit` panel is about."""
    sources: tuple[str, ...] = ()
    """The sources that the user named. A panel file may come from anyone, so it names none."""

    @classmethod
    def of(
        cls,
        task: str,
        replies: Sequence[str],
        *,
        seats: Sequence[str] = (),
        kind: str | None = None,
        entry_point: str = "",
        sources: Sequence[str] = (),
    ) -> Self:
        """A panel of pasted replies. `seats` names them in order; the default is s1, s2…"""
        names = [*seats, *[""] * len(replies)]
        voices = _voices([{"seat": n, "text": t} for n, t in zip(names, replies, strict=False)])
        return cls(task, voices, kind=kind, entry_point=entry_point, sources=tuple(sources))


@dataclass(frozen=True)
class BadPanel:
    """A panel that could not be read, and why."""

    line: int
    id: str | int | None
    message: str


def read_panels(path: Path) -> Iterator[Panel | BadPanel]:
    """The file's panels, one at a time. Raises InputError only for a fault of the whole file."""
    return map(_panel, _records(path))


def count_panels(path: Path) -> int:
    """How many items `read_panels` gives, bad ones included. No reply is parsed."""
    return sum(1 for _ in _records(path))


def _records(path: Path) -> Iterator[PanelRecord]:
    records = read_records(path)
    first = next(records, None)
    if first is None:
        raise InputError(
            f"The panel file {path} holds no panel.", "Give it objects with `task` and `replies`."
        )
    yield first
    yield from islice(records, MAX_PANELS - 1)
    if next(records, None):
        raise InputError(f"The panel file {path} has over {MAX_PANELS:,} panels.", "Split it.")


def _panel(record: PanelRecord) -> Panel | BadPanel:
    if not isinstance(record.value, dict):
        message = record.error or "A panel is a JSON object with `task` and `replies`."
        return BadPanel(record.line, None, message)
    fields = _fields(record.value)
    given = fields.get("id")
    name = given if given is None or isinstance(given, int) else _clean(str(given))
    try:
        if fields.get("format") not in (None, PANEL_FORMAT, str(PANEL_FORMAT)):
            raise InputError(f"Its `format` is not {PANEL_FORMAT}.", "Upgrade CoalBoard.")
        task, target = _text(fields, "task"), _text(fields, "target")
        if not task.strip():
            raise InputError("It has no `task`.", "Give the text that the replies answer.")
        kind = _kind(_text(fields, "kind").strip().lower(), target)
        voices = _voices(fields.get("replies"))
        entry_point = _text(fields, "entrypoint").strip()
    except InputError as error:
        return BadPanel(record.line, name, str(error))
    return Panel(task, voices, name, record.line, kind, entry_point, target)


def _fields(value: dict[str, object]) -> dict[str, object]:
    """The object with plain keys: `entry_point` and `Entry Point` both become `entrypoint`."""
    return {"".join(filter(str.isalnum, key)).lower(): item for key, item in value.items()}


def _text(fields: dict[str, object], key: str) -> str:
    value = fields.get(key)
    if isinstance(value, dict | list):
        raise InputError(f"Its `{key}` is not text.", "Give a string.")
    return "" if value is None else _clean(str(value))


def _clean(text: str) -> str:
    """The text with line feeds, and without lone surrogates, which no file or pipe accepts."""
    return unify_newlines(text).encode(errors="replace").decode()


def _kind(named: str, target: str) -> str | None:
    check_kind(named, "audit")
    if named == "audit" and not target.strip():
        raise InputError("It is an audit with no `target`.", "Give the source to audit.")
    return named or ("audit" if target.strip() else None)


def _voices(replies: object) -> tuple[Voice, ...]:
    if not isinstance(replies, list) or not replies:
        raise InputError("It has no list of `replies`.", "Give at least one reply.")
    if len(replies) > MAX_REPLIES:
        raise InputError(f"It has over {MAX_REPLIES} replies.", "Give fewer.")
    voices: dict[str, Voice] = {}
    for number, reply in enumerate(replies, 1):
        fields = _fields(reply) if isinstance(reply, dict) else {"text": reply}
        if "text" not in fields:
            raise InputError(f"Its reply {number} has no `text`.", "Give a string or {seat, text}.")
        seat = _text(fields, "seat").strip() or f"s{number}"
        while seat in voices:
            seat += f"#{number}"
        voices[seat] = Voice(seat, parse_reply(_text(fields, "text")), _text(fields, "model"))
    return tuple(voices.values())
