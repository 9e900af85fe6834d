"""Checks that a page holds a claim's quote, and that the quote bears the claim out."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import islice, pairwise

from coalboard.domain.execution import Page
from coalboard.domain.replies import SourcedClaim
from coalboard.judging.answers.citations import words
from coalboard.judging.answers.citations.subject import Subject
from coalboard.judging.figures import SCALES
from coalboard.languages import language_for
from coalboard.languages.files import SCRIPT_LANGUAGES, language_of

MAX_QUOTE = 2000
_OCCURRENCES = 10
_CONTEXT = 300
_TITLE = 80
_CODE = SCRIPT_LANGUAGES | {"toml", "yaml"}
_SCALE = re.compile(rf"(?<=\d) (?:{'|'.join(SCALES)})\b")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)\s+(?=[A-Z\"“])|\n(?![a-z]+ [a-z])")


class SourceText:
    """A fetched page, cut into passages: sentences, rows, or the objects of JSON."""

    def __init__(self, page: Page, subject: Subject) -> None:
        self.page = page
        self._subject = subject
        self._is_code = bool(language_for(page.url)) or language_of(page.url) in _CODE
        text = words.plain(page.text)
        self._is_json = bool(re.match(r'\s*(?:\{|\[\s*[{"\d])', text))
        self._text = " ".join(text.split()) if self._is_json else text
        ends = re.finditer("}", self._text) if self._is_json else _SENTENCE_END.finditer(text)
        self._cuts = [0, *(end.end() for end in ends), len(self._text)]

    def objection(self, claim: SourcedClaim) -> str | None:
        """Why the page does not support the claim, or None if it does."""
        if len(claim.quote) > MAX_QUOTE:
            return f"the quote is over {MAX_QUOTE:,} characters"
        quoted = words.tokens(words.plain(claim.quote))
        spans = list(islice(self._spans(quoted), _OCCURRENCES))
        if not spans:
            return "the quote is not on the page"
        if len(quoted) < 2 <= len(self._tokens[1]):
            return "the quote is too short to show anything"
        objections = [self._objection_at(start, end, claim.claim) for start, end in spans]
        return objections[0] if all(objections) else None

    def rival(self, values: Collection[str], closeness: int) -> str | None:
        """A passage at least so close to the question, with another number of the same shape."""
        subject, shapes = self._subject, {words.shape(value) for value in values} - {"name"}
        known = subject.numbers(subject.text)
        for near, passage in self._passages:
            if near < closeness:
                break
            held = subject.numbers(passage) - known
            if words.with_periods(held).isdisjoint(values) and any(
                words.shape(each) in shapes and not subject.denies(passage, each) for each in held
            ):
                return passage
        return None

    @cached_property
    def held(self) -> set[str]:
        """Every value and word stem on the page."""
        return self._subject.held_by(self._text)

    @cached_property
    def _passages(self) -> list[tuple[int, str]]:
        """The passages that address the question with a number, the closest first."""
        passages = (self._text[start:end].strip() for start, end in pairwise(self._cuts))
        scored = [
            (self._subject.closeness(passage), passage)
            for passage in passages
            if re.search(r"\d", passage) and self._subject.is_addressed_by(passage)
        ]
        return sorted(scored, key=lambda pair: -pair[0])

    @cached_property
    def _tokens(self) -> tuple[str, list[tuple[int, int]]]:
        """The page's tokens, joined by spaces, and the offsets of each in the page."""
        spans = [token.span() for token in words.TOKEN.finditer(self._text)]
        return f" {' '.join(words.tokens(self._text))} ", spans

    def _spans(self, quoted: list[str]) -> Iterator[tuple[int, int]]:
        """The offsets of each match of whole tokens, so that `4.2` is not found in `4.2.1`."""
        line, spans = self._tokens
        if quoted:
            for match in re.finditer(f" {re.escape(' '.join(quoted))}(?= )", line):
                first = line.count(" ", 0, match.start())
                yield spans[first][0], spans[first + len(quoted) - 1][1]

    def _objection_at(self, start: int, end: int, claim: str) -> str | None:
        """Why the quote at these offsets does not support the claim, or None if it does."""
        if scale := _SCALE.match(self._text, end):  # The quote stops short of its "million".
            end = scale.end()
        subject, quote = self._subject, self._text[start:end]
        opens = max(self._cuts[bisect_right(self._cuts, start) - 1], start - _CONTEXT)
        closes = min(self._cuts[bisect_right(self._cuts, end - 1)], end + _CONTEXT)
        passage = self._text[opens:closes]
        values = subject.values(claim)
        title = "" if self._is_json else self._text[: min(self._cuts[1], _TITLE)]
        has_number = any(words.shape(value) != "name" for value in values)
        context = f"{passage} {self.page.url} {title}" if has_number else passage
        held = subject.held_by(quote) | set(words.content_words(context))
        if not values:
            return "the claim states no value to look for"
        if missing := sorted(values - held):
            return f"the quote does not hold {', '.join(missing)}"
        if words.figures_differ(claim, passage):
            return "the page gives the value in another unit or order"
        if any(subject.denies(passage, value) != subject.denies(claim, value) for value in values):
            return "the page and the claim differ by a negation"
        if self._is_code and self.page.named:
            # A line of code takes its subject from the lines above it, and from the file's name.
            passage = f"{self.page.url} {self._text[max(0, opens - _CONTEXT) : closes]}"
        return self._irrelevance(passage, values)

    def _irrelevance(self, passage: str, values: frozenset[str]) -> str | None:
        """Why the passage does not answer the question, or None if it does."""
        subject = self._subject
        # A field of JSON, or a page of one value, takes its subject from its address.
        is_bare = self._is_json or len(self._tokens[1]) == 1
        if not subject.is_addressed_by(f"{passage} {self.page.url if is_bare else ''}"):
            return "the quote does not speak of what was asked"
        is_named = subject.names & (self.held | words.topics(self.page.url))
        if subject.names and not is_named and not self.page.named:
            return "the page does not name the subject of the question"
        if self.rival(values, subject.closeness(passage) + 1):
            return "a passage closer to the question gives another value"
        return "the page lists a later version" if self._is_superseded(passage, values) else None

    def _is_superseded(self, passage: str, values: frozenset[str]) -> bool:
        """True if the task asks for the current version, and the page lists a later one."""
        subject = self._subject
        if not {"current", "version"} <= subject.topics or "current" in words.topics(passage):
            return False
        closeness = subject.closeness(passage)
        return any(
            other > own and len(other) == len(own) and (near >= closeness or other[0] == own[0])
            for own in _versions(values)
            for near, line in self._passages
            for other in _versions(subject.numbers(line))
        )


def _versions(values: Collection[str]) -> list[tuple[int, ...]]:
    plain = (value for value in values if re.fullmatch(r"\d{1,9}(?:\.\d{1,9})+", value))
    return [tuple(map(int, value.split("."))) for value in plain]
