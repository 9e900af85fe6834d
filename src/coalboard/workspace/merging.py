"""Joins two changes to the same files."""

from collections.abc import Iterator, Mapping

from coalboard.workspace.lines import edits_between, split_lines
from coalboard.workspace.patches import Reader

_Replacement = tuple[int, int, tuple[str, ...]]


def merge_changes(
    ours: Mapping[str, str | None], theirs: Mapping[str, str | None], read: Reader
) -> dict[str, str | None] | None:
    """Both changes at once, or None if they alter the same lines in different ways."""
    files = {**ours, **theirs}
    for path in ours.keys() & theirs.keys():
        base, one, other = read(path), ours[path], theirs[path]
        if one == other:
            continue
        if base is None or one is None or other is None:
            return None
        if (merged := _merge_texts(base, one, other)) is None:
            return None
        files[path] = merged
    return files


def _merge_texts(base: str, ours: str, theirs: str) -> str | None:
    lines = split_lines(base)
    result: list[str] = []
    position = 0
    for start, stop, new in sorted({*_replacements(lines, ours), *_replacements(lines, theirs)}):
        if start < position:
            return None
        result += [*lines[position:start], *new]
        position = stop
    result += lines[position:]
    # One side may have dropped the final newline, where the other adds lines after it.
    return "".join([*(line.removesuffix("\n") + "\n" for line in result[:-1]), *result[-1:]])


def _replacements(lines: list[str], text: str) -> Iterator[_Replacement]:
    new = split_lines(text)
    for edit in edits_between(lines, new):
        yield edit.old.start, edit.old.stop, tuple(new[number] for number in edit.new)
