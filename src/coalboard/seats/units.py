"""Groups a target's parts into units that fit a model's context, riskiest first."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from coalboard.documents import is_document
from coalboard.domain.models import ModelInfo
from coalboard.domain.rulings import Finding
from coalboard.domain.target import Target
from coalboard.languages import is_test_file
from coalboard.languages.files import is_code
from coalboard.seats import first_format
from coalboard.seats.parts import Part, changed_parts, deleted_part, file_parts

# Reviews grow shallow when more than this is put together from several files.
_LARGEST_GROUP = 24_000
# The default cap on tokens could not hold a larger prompt at its worst case.
_LARGEST_UNIT = 400_000
_LONGEST_UNNAMED_DOCUMENT = 2 * 2**20
_SMALLEST_UNIT = 500
_MOST_FILES = 12
_INSTRUCTION_TOKENS = 1_400
_BYTES_PER_TOKEN = 2.5
_RISKY = re.compile(
    r"auth|passw|secret|token|crypt|hmac|permission|session|price|amount|money|balance|tax|pay"
    r"|lock|thread|async|await|sql|subprocess|exec|eval|pickle|delete",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Unit:
    """The parts of a target that the seats review in one prompt."""

    parts: tuple[Part, ...]
    room: int = _LARGEST_GROUP
    """The bytes of target that the seats' models can take at once."""

    @cached_property
    def name(self) -> str:
        """A hash of the content, so that a reply in the journal never serves another unit."""
        content = repr([(part.label, part.listing or part.text) for part in self.parts])
        return hashlib.sha256(content.encode()).hexdigest()[:10]

    @cached_property
    def paths(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(part.path for part in self.parts))

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)

    def covers(self, path: str, line: int) -> bool:
        return any(part.path == path and part.has(line) for part in self.parts)


def room_for_target(models: Sequence[ModelInfo]) -> int:
    """Returns how many bytes of target all these models can take, beside excerpts and replies."""
    inputs = (model.context_tokens - model.max_output for model in models)
    tokens = min(inputs, default=_LARGEST_GROUP) - _INSTRUCTION_TOKENS
    return max(_SMALLEST_UNIT, min(_LARGEST_UNIT, int(tokens * _BYTES_PER_TOKEN * 0.7)))


def split(target: Target, room: int, known: Sequence[Finding] = ()) -> list[Unit]:
    """The units that together show everything that is under review."""
    flagged = Counter(finding.path for finding in known if finding.counts)
    is_first_format = target.selection.first_format
    if is_first_format:
        files = [[part] for part in first_format.parts_of(target, min(room, _LARGEST_GROUP))]
    else:
        files = list(_groups(target, room))
    units: list[Unit] = []
    for parts in sorted(
        files, key=lambda each: _risk_rank(each, flagged[each[0].path], is_first_format)
    ):
        grown = Unit((*units[-1].parts, *parts), room) if units else None
        if (
            grown
            and grown.size <= min(room, _LARGEST_GROUP)
            and len(units[-1].paths) < len(grown.paths) <= _MOST_FILES
        ):
            units[-1] = grown
        else:
            units.append(Unit(tuple(parts), room))
    return units


def is_too_long_for_seats(target: Target, path: str) -> bool:
    """Whether the file is a long document that the user did not name, and would use up the caps."""
    is_unnamed = is_document(path) and path not in target.selection.named_files
    return is_unnamed and len(target.read(path)) > _LONGEST_UNNAMED_DOCUMENT


def _groups(target: Target, room: int) -> Iterator[list[Part]]:
    """The parts of each file, together where they fit."""
    for path in target.scope:
        if is_too_long_for_seats(target, path):
            continue
        group: list[Part] = []
        size = 0
        for part in _parts(target, path, room):
            if group and size + part.size > room:
                yield group
                group, size = [], 0
            group.append(part)
            size += part.size
        if group:
            yield group
    for path in target.selection.deleted:
        yield [deleted_part(path, target.read_before(path) or "", room)]


def _parts(target: Target, path: str, room: int) -> list[Part]:
    text, before = target.read(path), target.read_before(path)
    if before is not None:
        earlier = target.selection.renamed.get(path)
        return changed_parts(path, before, text, room, f"renamed from {earlier}" if earlier else "")
    note = "" if target.changed is None else "new"
    return [replace(each, note=note) for each in file_parts(path, text, room) if each.text.strip()]


def _risk_rank(parts: Sequence[Part], findings: int, is_first_format: bool) -> tuple[int, str, int]:
    """Returns a sort key that puts risky code first and tests last."""
    path = parts[0].path
    words = {word.lower() for part in parts for word in _RISKY.findall(part.text)}
    code = first_format.is_code(path) if is_first_format else is_code(path)
    risk = 3 * min(findings, 3) + 5 * len(_RISKY.findall(path)) + 2 * len(words) + 6 * code
    is_test = first_format.is_test_file(path) if is_first_format else is_test_file(path)
    return 12 * is_test - risk, path, parts[0].first
