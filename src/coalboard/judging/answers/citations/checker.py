"""Fetches the sources that replies cite, and checks each claim against its source."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from urllib.parse import urlsplit

from coalboard.domain.execution import Fetcher, Page
from coalboard.domain.replies import SourcedClaim, Task, Voice
from coalboard.domain.rulings import Check, Citation, Evidence
from coalboard.judging.answers.citations import words
from coalboard.judging.answers.citations.quotes import SourceText
from coalboard.judging.answers.citations.subject import Subject
from coalboard.judging.thresholds import FactMinimum
from coalboard.replies import parse_reply
from coalboard.text import clip, counted

MAX_CLAIMS = 12
CONFLICT = "The sources conflict."
_SHOWN = 300
_REGISTRY_LABELS = frozenset({"ac", "co", "com", "edu", "go", "gov", "ne", "net", "or", "org"})


@dataclass(frozen=True)
class Backing:
    """What the sources say of one statement."""

    citations: tuple[Citation, ...] = ()
    """The confirmed claims that cover its every value; empty if they do not."""
    rivals: tuple[Citation, ...] = ()
    """Sources that give another value."""
    shortfall: str | None = None
    """Why the citations are too few to verify it."""

    @property
    def verifies(self) -> bool:
        return bool(self.citations) and not self.rivals and not self.shortfall

    @property
    def reason(self) -> str:
        if self.rivals:
            return CONFLICT
        urls = ", ".join(sorted({citation.url for citation in self.citations}))
        found = f"The judge found the quoted value at {urls}"
        return f"{found}, but {self.shortfall}." if self.shortfall else f"{found}."


class CitationChecker:
    """Confirms each cited claim, and tells what the confirmed ones say of a statement."""

    def __init__(self, task: Task, voices: Sequence[Voice], fetcher: Fetcher) -> None:
        self.subject = Subject(parse_reply(task.text).prose or task.text)
        names = list(dict.fromkeys((*task.sources, *task.files)))
        claims = [
            (voice.seat, replace(claim, url=_resolve(claim.url, names)))
            for voice in sorted(voices, key=lambda voice: voice.seat)
            for claim in voice.reply.sources[:MAX_CLAIMS]
        ]
        urls = sorted({*task.sources, *(claim.url for _, claim in claims)}) if claims else []
        in_folders = {url for url in urls if url in task.files and url not in task.sources}
        pages = (
            Page(url, task.files[url], named=True) if url in in_folders else fetcher.fetch(url)
            for url in urls
        )
        self._sources = {page.url: SourceText(page, self.subject) for page in pages}
        self.citations = tuple(self._cite(seat, claim) for seat, claim in claims)
        self.confirmed = [citation for citation in self.citations if citation.confirmed]

    @property
    def evidence(self) -> Evidence:
        pages = (source.page for source in self._sources.values())
        unread = (f"{page.url} was not read: {page.error}" for page in pages if page.error)
        return Evidence(checks=tuple(map(self._check, self.citations)), not_checked=tuple(unread))

    def backing(self, statement: str, minimum: FactMinimum, *, time_sensitive: bool) -> Backing:
        """What the confirmed claims say of the statement. They must cover its every value."""
        values = self.subject.values(statement)
        by_value = [[c for c in self.confirmed if self._supports(c, statement, v)] for v in values]
        if not by_value or not all(by_value):
            return Backing()
        citations = tuple(c for c in self.confirmed if any(c in some for some in by_value))
        pages = ([self._sources[citation.url].page for citation in some] for some in by_value)
        shortfalls = (_shortfall(some, minimum, time_sensitive) for some in pages)
        rivals = (rival for citation in citations for rival in self._rivals(citation))
        return Backing(
            citations, tuple(dict.fromkeys(rivals)), next(filter(None, shortfalls), None)
        )

    def _cite(self, seat: str, claim: SourcedClaim) -> Citation:
        source = self._sources[claim.url]
        note = source.page.error or source.objection(claim) or ""
        fetched_at = source.page.fetched_at
        return Citation(claim.url, claim.quote, claim.claim, not note, fetched_at, seat, note)

    def _check(self, citation: Citation) -> Check:
        summary = f"{citation.url}: {citation.note or 'the quote is there and holds the claim'}"
        if self._sources[citation.url].page.error:
            return Check("source", "inconclusive", summary, citation.seat)
        return Check("source", "passed" if citation.confirmed else "failed", summary, citation.seat)

    def _supports(self, citation: Citation, statement: str, value: str) -> bool:
        """Whether the citation gives the value as the statement does: in its unit and sense."""
        subject = self.subject
        claimed = words.with_periods(subject.values(citation.claim))
        if words.shape(value) == "name":
            claimed |= subject.held_by(citation.claim) & subject.held_by(citation.quote)
        return (
            value in claimed
            and subject.denies(statement, value) == subject.denies(citation.claim, value)
            and not words.figures_differ(statement, citation.claim)
            and not words.figures_differ(statement, citation.quote)
        )

    def _rivals(self, citation: Citation) -> Iterator[Citation]:
        """Claims on the same point with another value, and named sources that give one."""
        subject = self.subject
        values = subject.values(citation.claim)
        for other in self.confirmed:
            is_elsewhere = (other.url, other.seat) != (citation.url, citation.seat)
            is_comparable = is_elsewhere and self._on_one_point(citation, other)
            if is_comparable and _clash(values, subject.values(other.claim)):
                yield other
        cited = {other.url for other in self.confirmed}
        for url, source in self._sources.items():
            if url in cited or not source.page.named or values <= source.held:
                continue
            if passage := source.rival(values, subject.closeness(citation.quote)):
                quote, note = clip(passage, _SHOWN), "no seat cited this passage"
                yield Citation(url, quote, quote, True, source.page.fetched_at, note=note)

    def _on_one_point(self, first: Citation, second: Citation) -> bool:
        """False only where each claim speaks of a part of the question that the other does not."""
        asked = self.subject.topics - {"current"}
        one, other = (asked & words.topics(citation.claim) for citation in (first, second))
        return one <= other or other <= one


def _resolve(cited: str, names: Sequence[str]) -> str:
    """The one named file that a citation such as `./api.py:12` means, or else the citation."""
    path = re.sub(r"(?::|#L)\d+(?:-L?\d+)?$", "", cited).removeprefix("./")
    exact = [name for name in names if name in (cited, path, f"./{path}")]
    found = exact[:1] or [name for name in names if name.endswith(f"/{path}") and "://" not in name]
    return found[0] if len(found) == 1 else cited


def _clash(first: frozenset[str], second: frozenset[str]) -> bool:
    """Whether each has a value that the other lacks, of one shape."""
    pairs = ((first, second), (second, first))
    one, other = ({words.shape(v) for v in own - words.with_periods(rest)} for own, rest in pairs)
    share_a_number = any(words.shape(value) != "name" for value in first & second)
    return bool(one & other - ({"name"} if share_a_number else set()))


def _shortfall(pages: Sequence[Page], minimum: FactMinimum, time_sensitive: bool) -> str | None:
    """Why the pages are too few to verify a value, or None if they are enough."""
    if any(page.named for page in pages):
        return None
    if time_sensitive:
        recent = {_domain(page) for page in pages if _is_recent(page, minimum.max_age_days)}
        wanted = f"{counted(minimum.dated_domains, 'independent domain')} with recent dates"
        if len(recent) < minimum.dated_domains:
            return f"a time-sensitive claim needs a source that you name, or {wanted}"
    elif len({_domain(page) for page in pages}) < minimum.domains:
        wanted = counted(minimum.domains, "independent domain")
        return f"this rigor needs a source that you name, or {wanted}"
    return None


def _domain(page: Page) -> str:
    """The page's registered domain. In doubt it takes the wider one: all of github.io is one."""
    labels = (urlsplit(page.final_url or page.url).hostname or "").rstrip(".").split(".")
    under_country = len(labels) > 2 and len(labels[-1]) == 2 and labels[-2] in _REGISTRY_LABELS
    return ".".join(labels[-3 if under_country else -2 :])


def _is_recent(page: Page, max_age_days: int) -> bool:
    try:
        age = date.fromisoformat(page.fetched_at[:10]) - date.fromisoformat(page.dated[:10])
    except ValueError:
        return False
    return -1 <= age.days <= max_age_days
