"""Says each cause of a gap once, however many seats or files it affects."""

import re
from collections.abc import Iterable, Sequence

from coalboard.report.entries import Entry

_CLAUSE_END = re.compile(r"(?<=[.!?:]) (?=[A-Z`])")
# A gap is often written as "path: cause", "path (lines 1-80): cause" or "Not fixed: path:3: cause".
_SUBJECT = re.compile(r"(Not \w+: )?(\S+?(?:,? \(?lines [\d-]+\)?)?): (.+)", re.S)
_SHORTEST_CAUSE = 20


class SaidCauses:
    """The sentences that a report has said so far."""

    def __init__(self) -> None:
        self._said: set[str] = set()

    def without_repeats(self, text: str) -> str:
        """Returns the text without the sentences that were said before, and remembers the rest."""
        kept, dropped = [], False
        for clause in _CLAUSE_END.split(" ".join(text.split())):
            # A short clause, such as "Try again.", goes only with the cause before it.
            dropped = clause in self._said and (dropped or len(clause) >= _SHORTEST_CAUSE)
            kept += [] if dropped else [clause]
            self._said.add(clause)
        text = " ".join(kept)
        if dropped and text.endswith("`:"):  # A command alone is not a sentence.
            return f"{text} the cause is given above."
        return re.sub(":$", ".", text) if dropped else text

    def grouped(self, pairs: Iterable[tuple[str, str]]) -> tuple[Entry, ...]:
        """Returns one entry for each cause, from pairs of a subject and its cause."""
        subjects: dict[str, dict[str, None]] = {}
        for subject, cause in pairs:
            subjects.setdefault(cause, {})[subject] = None
        entries = []
        for cause, names in subjects.items():
            text, place = self.without_repeats(cause), ", ".join(filter(None, names))
            if text or place:
                entries.append(Entry(text or "The cause is given above.", place=place))
        return tuple(entries)


def subject_and_cause(gap: str, seats: Sequence[str]) -> tuple[str, str]:
    """Splits a gap into the file or the seat that it names, if any, and the rest."""
    for seat in seats:
        if named := re.match(rf"(The \w+) of {re.escape(seat)}( .+)", gap, re.S):
            return seat, named[1] + named[2]
    match = _SUBJECT.fullmatch(gap)
    return (match[2], (match[1] or "") + match[3]) if match else ("", gap)
