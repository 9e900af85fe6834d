"""Cuts results into pages that are small enough for every host."""

import json
from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import Any

from coalboard.domain.rulings import Finding, Ruling
from coalboard.errors import InputError
from coalboard.text import clip

Result = dict[str, Any]

# Antigravity moves a result of over 10 KB to a file, which a restricted seat could not read.
_LARGEST_RESULT_BYTES = 9_500
_LONGEST_ENTRY = 300
_LONGEST_ANSWER_BYTES = 1_500
_PAGED_FIELDS = ("tickets", "pending", "findings", "not_checked", "warnings", "staged")


def page_of(text: str, offset: int, wrap: Callable[[str, int | None], Any]) -> tuple[Any, int]:
    """Returns the longest page from `offset` that fits, and the offset of its end.

    `wrap` makes a page from its text and the next offset, which is None on the last page.
    """

    def page(end: int) -> Any:
        return wrap(text[offset:end], end if end < len(text) else None)

    end = _end_of_page(offset, len(text), page)
    if end < len(text) and (line_end := text.rfind("\n", offset, end) + 1) > (offset + end) // 2:
        end = line_end
    return page(end), end


def summary_of(ruling: Ruling, offset: int = 0, tickets: Sequence[str] | None = None) -> Result:
    """Returns a page of a ruling without its evidence, with `tickets` in place of requests."""
    head: Result = {"run": ruling.run, "status": ruling.status}
    if ruling.status == "pending" and tickets is not None:
        entries: list[tuple[str, Any]] = [("tickets", ticket) for ticket in tickets]
    elif ruling.status == "pending":
        entries = [("pending", pending.as_data()) for pending in ruling.pending]
    else:
        head |= {"exit_code": ruling.exit_code, "reason": _short(ruling.reason)}
        if ruling.answer is not None and not offset:
            fits = len(json.dumps(ruling.answer)) <= _LONGEST_ANSWER_BYTES
            head |= {"answer": ruling.answer} if fits else {"answer_in": "the `report` tool"}
        notes = {
            "not_checked": ruling.not_checked,
            "warnings": (*ruling.warnings, ruling.post_mortem),
            "staged": ruling.staged,
        }
        entries = [("findings", _finding(*each)) for each in enumerate(ruling.ranked, 1)]
        entries += [(name, _short(text)) for name in notes for text in notes[name] if text]

    def page(end: int) -> Result:
        shown = entries[offset:end]
        lists = {name: [item for key, item in shown if key == name] for name in _PAGED_FIELDS}
        more = {"next_offset": end} if end < len(entries) else {}
        return head | {name: items for name, items in lists.items() if items} | more

    return page(_end_of_page(offset, len(entries), page))


def _finding(number: int, finding: Finding) -> Result:
    place = {"path": _short(finding.path), "line": finding.line}
    extras = {"place": _short(finding.place), "waived": finding.waived}
    return (
        {"number": number, "status": finding.status, "severity": finding.severity}
        | place
        | {"claim": _short(finding.claim)}
        | {name: value for name, value in extras.items() if value}
    )


def _short(text: str) -> str:
    # JSON spends up to twelve bytes on a character outside ASCII.
    return clip(text, _LONGEST_ENTRY * 3 * len(text) // max(len(json.dumps(text)), 3 * len(text)))


def _end_of_page(start: int, total: int, page: Callable[[int], Any]) -> int:
    """Returns the furthest end at which a page fits. It holds one item at least, if any is left."""
    if not 0 <= start <= total:
        raise InputError(f"There is no offset {start}.", f"Give one from 0 to {total}.")
    ends = range(start + 1, min(total, start + _LARGEST_RESULT_BYTES) + 1)
    fitting = bisect_right(ends, _LARGEST_RESULT_BYTES, key=lambda end: _size(page(end)))
    return min(total, start + max(1, fitting))


def _size(result: Any) -> int:
    """Returns the size in bytes on the wire, where structured data is also sent as text."""
    copies = [result] if isinstance(result, str) else [result, json.dumps(result, indent=2)]
    return len(json.dumps(copies))
