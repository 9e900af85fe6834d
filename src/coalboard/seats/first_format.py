"""Splits and ranks files as the first release did, so that its runs can still be resumed.

Its journals find a reply by the hash of these parts, in this order. Change nothing here.
"""

import re
from collections.abc import Iterator

from coalboard.domain.target import Target
from coalboard.languages.files import language_of
from coalboard.seats.parts import Part, listed_size


def is_code(path: str) -> bool:
    return language_of(path) in ("python", "javascript", "typescript")


def is_test_file(path: str) -> bool:
    return bool(re.search(r"(?:^|[/_.])(?:tests?|spec|fixtures?)[/_.]", path))


def parts_of(target: Target, room: int) -> Iterator[Part]:
    for path in target.scope:
        changed = (target.changed or {}).get(path)
        for part in _file_parts(path, target.read(path), room):
            if part.text.strip() and (part.whole or not changed or any(map(part.has, changed))):
                yield part


def _file_parts(path: str, text: str, room: int) -> Iterator[Part]:
    if listed_size(text) <= room:
        yield Part(path, text)
        return
    first, held, size = 1, "", 0
    for piece in _pieces(text, room):
        if held and size + listed_size(piece) > room:
            yield Part(path, held, first, whole=False)
            first, held, size = first + held.count("\n"), "", 0
        held, size = held + piece, size + listed_size(piece)
    yield Part(path, held, first, whole=False)


def _pieces(text: str, room: int) -> Iterator[str]:
    for block in re.split(r"(?<=\n\n)(?=\S)", text):
        if listed_size(block) <= room:
            yield block
            continue
        for line in re.split(r"(?<=\n)", block):
            step = room if listed_size(line) <= room else room // 4
            yield from (line[start : start + step] for start in range(0, len(line), step))
