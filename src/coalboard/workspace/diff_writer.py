"""Writes a change as a diff that git accepts."""

import re
from collections.abc import Iterator, Mapping

from coalboard.workspace.diff_reader import NO_FILE
from coalboard.workspace.lines import Edit, edits_between, split_lines
from coalboard.workspace.patches import Reader
from coalboard.workspace.paths import path_from

_GIT_HEADER = re.compile(r"^diff --git .*(?:\n(?:new|deleted|---|\+\+\+) .*)*", re.MULTILINE)
_HEADER_NAME = re.compile(r'( "?[ab]/)(.+?)(?= "?b/|$)', re.MULTILINE)
_CONTEXT = 3


def render_diff(files: Mapping[str, str | None], read: Reader) -> str:
    """Returns the diff from what `read` gives to `files`, where None is no file."""
    return "".join(
        line for path in sorted(files) for line in _file_diff(path, read(path), files[path])
    )


def diff_from(folder: str, diff: str) -> str:
    """Returns a diff that `render_diff` wrote, with its paths as seen from within the folder."""

    def moved(name: re.Match[str]) -> str:
        return name[1] + path_from(folder, name[2])

    return _GIT_HEADER.sub(lambda header: _HEADER_NAME.sub(moved, header[0]), diff)


def _file_diff(path: str, before: str | None, after: str | None) -> Iterator[str]:
    if before == after:
        return
    old_name, new_name = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    yield f"diff --git {old_name} {new_name}\n"
    if before is None or after is None:
        yield f"{'new' if before is None else 'deleted'} file mode 100644\n"
    old, new = split_lines(before or ""), split_lines(after or "")
    if old or new:
        end = "\t\n" if " " in path else "\n"
        yield f"--- {NO_FILE}\n" if before is None else f"--- {old_name}{end}"
        yield f"+++ {NO_FILE}\n" if after is None else f"+++ {new_name}{end}"
    groups: list[list[Edit]] = []
    for edit in edits_between(old, new):
        if not groups or edit.old.start - groups[-1][-1].old.stop > 2 * _CONTEXT:
            groups.append([])
        groups[-1].append(edit)
    for group in groups:
        for line in _hunk(group, old, new):
            yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _hunk(edits: list[Edit], old: list[str], new: list[str]) -> Iterator[str]:
    first, last = edits[0], edits[-1]
    lead, trail = min(_CONTEXT, first.old.start), min(_CONTEXT, len(old) - last.old.stop)
    old_span = _span(first.old.start - lead, last.old.stop + trail)
    yield f"@@ -{old_span} +{_span(first.new.start - lead, last.new.stop + trail)} @@\n"
    at = first.old.start - lead
    for edit in edits:
        yield from (" " + line for line in old[at : edit.old.start])
        yield from ("-" + old[number] for number in edit.old)
        yield from ("+" + new[number] for number in edit.new)
        at = edit.old.stop
    yield from (" " + line for line in old[at : at + trail])


def _span(start: int, stop: int) -> str:
    return f"{start + 1 if stop > start else start},{stop - start}"


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '\\"') + '"' if '"' in name else name
