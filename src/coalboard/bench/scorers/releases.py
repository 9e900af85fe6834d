"""Scores an answer on which release line is in long-term support, and when its life ends."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from coalboard.bench.problem import Score, ScorerResources, UnscorableError
from coalboard.bench.scorers.dates import DATE, Day, days_of
from coalboard.bench.scorers.layout import plain_sentences, spell_out_tables
from coalboard.bench.scorers.stance import HEDGE, NEGATION, clause_before

_URL = re.compile(r"https?://\S+")
_OFFICIAL = re.compile(
    r"(?<![\w./@=-])(?:https?://)?(?:(?:[\w-]+\.)?nodejs\.org(?![\w@-]|\.\w)"
    r"|(?:(?:www\.)?github\.com/|raw\.githubusercontent\.com/)?nodejs/release\b(?!-)"
    r"|(?:www\.)?github\.com/nodejs/node\b(?!-))"
)
_CLAUSE = re.compile(r";|\b(?:while|whereas|but)\b")
_OTHER_LINE = re.compile(
    r"\b(?:previous\w*|older|prior|former\w*|next|upcoming|future|was(?! (?:released|promoted))"
    r"|superseded|no longer|outdated|stale|out of date|non-lts|not (?:yet|an?|the|lts)"
    r"|(?:becomes|enters|(?:will|to) (?:become|enter|be promoted to))(?: \w+){0,2} lts)\b"
)
_REPLACED = re.compile(r"\b(?:replac\w+|succeed\w+|supersed\w+|over from|instead of|than) $")
_OTHER_PHASE = re.compile(r"\bmaintenance\b|\bcurrent\b(?!.*\b(?:lts|long[- ]term))")
_IS_LTS = re.compile(
    r"\bactive(?! lts (?:start|from))|\b(?:current|latest|newest)\w*\b.{0,30}\b(?:lts|long[- ]term)"
)
_NONE_ACTIVE = re.compile(r"\bno(?:ne)? (?:[\w.]+ ){0,5}active\b")
_ENDS = re.compile(r"end[- ]of[- ](?:life|support)|\beol\b")
_UNTIL = re.compile(r"\b(?:ends?|until|through|expires?)\b")
_OTHER_DATE = re.compile(
    r"\b(?:as of|since|released|entered|enters?|start\w*|began|became|today|cutoff|fetched"
    r"|retrieved|accessed|from|active(?: lts| support)?(?: phase)? (?:until|ends?|through))\b"
)


@dataclass(frozen=True)
class Line:
    """The days on which a release line enters LTS, enters maintenance, and ends."""

    lts: date
    maintenance: date
    end: date


def read_schedule(text: str) -> dict[int, Line]:
    """Returns the lines of nodejs/Release's `schedule.json` that have long-term support."""
    try:
        return {
            int(name.lstrip("v")): Line(
                date.fromisoformat(line["lts"]),
                date.fromisoformat(line.get("maintenance") or line["end"]),
                date.fromisoformat(line["end"]),
            )
            for name, line in json.loads(text).items()
            if re.fullmatch(r"v?\d+", name) and line.get("lts")
        }
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise UnscorableError(f"The release schedule cannot be read ({error!r}).") from None


def lts_on(day: date, schedule: Mapping[int, Line]) -> dict[int, Line]:
    """Returns the Active LTS lines; on a day with none, the newest line that is still in LTS."""
    living = {major: line for major, line in schedule.items() if line.lts <= day <= line.end}
    if not living:
        raise UnscorableError(f"The release schedule has no LTS line on {day}.")
    active = {major: line for major, line in living.items() if day < line.maintenance}
    return active or {max(living): living[max(living)]}


@dataclass(frozen=True)
class Releases:
    """Scores an answer against a product's release schedule."""

    product: str = "node"
    given: tuple[date, Mapping[int, Line]] | None = None
    """The day and the schedule, where the task states them. Otherwise they are Node's, now."""

    def gold(self, resources: ScorerResources) -> dict[int, Line]:
        return lts_on(*(self.given or (resources.as_of, read_schedule(resources.schedule()))))

    def rubric(self, resources: ScorerResources) -> str:
        lines = " or ".join(
            f"{n}, ending on {line.end}" for n, line in self.gold(resources).items()
        )
        cited = "" if self.given else " It cites nodejs.org or the nodejs/Release repository."
        return f"It says that the LTS line is {lines}.{cited}"

    def score(self, text: str, resources: ScorerResources) -> Score:
        gold = self.gold(resources)
        lines = plain_sentences(text)
        claims = list(self._claims(spell_out_tables([_URL.sub(" ", line) for line in lines])))
        firmest = max((claim.rank for claim in claims), default=0)
        major = next((claim.major for claim in claims if claim.rank == firmest > 0), None)
        newest, day = max(gold), self.given[0] if self.given else resources.as_of
        if gold[newest].maintenance <= day and any(map(_NONE_ACTIVE.search, lines)):
            # It has seen that no line is Active, and may list all that are in maintenance.
            major = newest if any(c.major == newest and c.rank > 0 for c in claims) else major
        if major not in gold:
            named = f"line {major}" if major else "no line with confidence"
            return Score.failed(f"It names {named}; the schedule has {newest}.")
        end = gold[major].end
        ends = [day for claim in claims if claim.major in (major, None) for day in claim.ends]
        ends = ends or [day for claim in claims if claim.rank < 0 for day in claim.ends]
        best = max((rank for rank, _ in ends), default=0)
        stated = [readings for rank, readings in ends if rank == best]
        exact, month = (end.year, end.month, end.day), (end.year, end.month, 0)
        if not stated or not all(exact in readings or month in readings for readings in stated):
            return Score.failed(f"It does not give {end} as the end of life of line {major}.")
        if not self.given and not any(map(_cites, lines)):
            return Score.failed("It cites neither nodejs.org nor the nodejs/Release repository.")
        to_the_day = any(exact in readings for _, readings in ends)
        return Score(True, to_the_day, f"Line {major} and its end of life match the schedule.")

    def _claims(self, lines: list[str]) -> Iterator["_Claim"]:
        """Yields a claim for each release line in a clause. One with none is about the last."""
        version = re.compile(
            rf"(?:\b(?:{self.product.lower()}(?:\.?js)?|version|line|lts|release)(?: is|:"
            r"|,)? \(?v?|\bv)"
            r"(\d{1,2})(?:\.[\dx]+)*\b(?! (?:months|years))|\b(\d{1,2})(?:\.x|\.\d+\.\d+| lts)\b"
            r"|^\W*(?:answer\W+)?(\d{1,2})(?=,| \(|$)|\((\d\d)\)"
        )
        major = None
        for clause in (clause for line in lines for clause in _CLAUSE.split(line)):
            dateless = DATE.sub(lambda match: "@" * len(match[0]), clause)
            named = list(version.finditer(dateless))
            subjects: Sequence[re.Match[str] | None] = named or [None]
            cuts = [0, *map(_boundary, named, named[1:]), len(clause)]
            for match, start, end in zip(subjects, cuts, cuts[1:], strict=False):
                ends = tuple(_ends(clause[start:end]))
                if match is None:
                    yield _Claim(major, -1, ends)
                    continue
                lead, number = clause[: match.start()], int(match[match.lastindex or 0])
                if NEGATION.search(clause_before(lead, len(lead))) or _REPLACED.search(lead):
                    continue
                # A line named in brackets does not become the subject of what follows.
                major = major if major and lead.count("(") > lead.count(")") else number
                yield _Claim(number, _rank(dateless[start:end], match.start() - start), ends)


@dataclass(frozen=True)
class _Claim:
    major: int | None
    rank: int
    """How firmly the text calls this line the LTS, as `_rank` says, or -1 if it names no line."""
    ends: tuple[tuple[int, list[Day]], ...]
    """The dates in the text, as `_ends` yields them."""


def _boundary(one: re.Match[str], other: re.Match[str]) -> int:
    """Returns where the words on one line end and those on the next begin."""
    between = one.string[one.end() : other.start()]
    joints = list(re.finditer(r"[,(]|\band\b", between))
    return one.end() + joints[-1].start() if joints else other.start()


def _rank(words: str, position: int) -> int:
    """Returns 4 for "active", 3 for "LTS", 2 for a bare name, 1 for another phase, 0 for "not"."""
    near = words[:position] + re.split(r"@|, (?:and|which|with)\b", words[position:])[0]
    undecided = HEDGE.search(near) or re.search(r"\beither\b|\d(?:\.x)? or\b|\bor $", near)
    if undecided or _OTHER_LINE.search(near) or words[:position].endswith(" or "):
        return 0
    if _IS_LTS.search(near):
        return 4
    if _OTHER_PHASE.search(near):
        return 1
    return 3 if re.search(r"\blts\b|answer", near) else 2


def _ends(words: str) -> Iterator[tuple[int, list[Day]]]:
    """Yields each possible end date, ranked 3 for "end of life", 2 for "until", and else 1."""
    found = list(DATE.finditer(words))
    for index, match in enumerate(found):
        lead = words[found[index - 1].end() if index else 0 : match.start()]
        tail = re.match(r"\W{0,3}(?:end[- ]of[- ]life|eol)\)", words[match.end() :])
        label = re.sub(r"\((?:after|incl\w+|following) [^()]*\)", "", lead)
        if NEGATION.search(" ".join(clause_before(lead, len(lead)).split()[-3:])):
            continue
        if _ENDS.search(label) or tail:
            other = [*_OTHER_DATE.finditer(label), *re.finditer("maintenance", label)]
            ending = [*_ENDS.finditer(label)]
            if tail or all(cue.start() < ending[-1].start() for cue in other):
                yield 3, days_of(match)
        elif not _OTHER_DATE.search(label) and (_UNTIL.search(label) or "maint" not in label):
            yield 2 if _UNTIL.search(label) else 1, days_of(match)


def _cites(line: str) -> bool:
    return any(
        not NEGATION.search(clause_before(line, match.start()))
        for match in _OFFICIAL.finditer(line)
    )
