"""Scores a list of heading errors: a skipped level, and a second top-level heading."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from coalboard.bench.problem import Score, ScorerResources
from coalboard.bench.scorers.layout import plain_sentences, with_next
from coalboard.bench.scorers.stance import (
    CONTRAST,
    HEDGE,
    Mention,
    Stance,
    calls_it_sound,
    mentions,
)

_SKIP = (
    r"\b(?:skip\w*|jump\w*|leap\w*|gap|md001|increment\w*|too deep\w*|levels deeper"
    r"|non-?sequential)\b"
)
_TOP = (
    r"(?:<?h1|h-1|top[- ]level|level[- ](?:1|one)|first[- ]level|title|root|main head|#(?![#\w]))"
)
_SECOND_TOP = (
    r"\b(?:second|2nd|two|2(?= h1| top)|multiple|duplicat\w+|another|extra|additional|more than one"
    rf"|several|repeat\w*|competing|also an?)[ _-](?:[\w-]+ ){{0,2}}?\(?{_TOP}"
    rf"|{_TOP}[^.;]{{0,30}}\b(?:already|twice|more than once|again|duplicated|repeated)\b"
    r"|\bmd025\b|\bsingle-(?:h1|title)\b|\bboth\b[^.;]{0,30}\b(?:h1|top[- ]level|level[- ]1)"
)
_ONE_TOP = rf"\b(?:one|single|1) (?:[\w-]+ ){{0,2}}?\(?{_TOP}"
_FINE = (
    r"(?:\w+ly )?(?:fine|ok|okay|acceptable|allowed|permitted|valid|correct|legal|legitimate"
    r"|harmless|intentional|normal|no (?:problem|issue|error)"
    r"|not (?:\w+ )?(?:an? )?(?:error|problem|issue|wrong))\b"
)
_IS_FINE = (
    rf"(?:(?: is| are|'s| looks?| seems?) (?:also |all |both )?{_FINE}| (?:is|are)n't an? \w+"
    r"| (?:(?:do|does) ?(?:not|n't) (?:violate|break) any|(?:violate|break)s? no)\b)"
)
_EXCUSED = re.compile(
    rf"(?:(?!\b(?:and|but|while|so)\b)[^,;:]){{0,40}}?(?:,[^,;:]{{1,25}},)?{_IS_FINE}"
    r"| (?:correctly|properly)\b|[^;]*?\bnothing wrong with (?:that|this|it)\b"
    rf"|[^;]*?\b(?:which|that|this|it){_IS_FINE}|[^|;]{{0,25}}[|(:\u2014,-]\W*{_FINE}\W*$"
)
_EXCUSE = re.compile(
    rf"\W*(?:but |however, |actually,? )?(?:that|this|it){_IS_FINE}"
    r"|(?:no|not an?) (?:error|problem|issue)\.?$"
)
_CONCESSION = re.compile(
    rf"{CONTRAST}|\b(?:technically|syntactically|some|html5?|commonmark|unless|if|depend\w+"
    r"|while)\b"
)
_PERMITS = re.compile(
    r"(?<!not )(?<!n't )\b(?:can|may|(?:fine|ok|okay|allowed|valid) to) \w+ $|\bcorrectly \w+ an? $"
)
_NORM = re.compile(
    r"\b(?:should|must|ought|allowed|permitted|per|convention\w*|practice|recommend\w*|expect\w*"
    r"|prefer\w*|rule|need\w*|requir\w+|typically|usually|generally|normally|violat\w+|use|keep)\b"
)
_SHOWS_FIX = re.compile(r"\b(?:now|corrected|fixed|revised|this way|after (?:the|this|these))\b")
_UPWARD = re.compile(
    r"\b(?:back|up|upwards?|return\w*)\b|(?:h|level )[3-6] to (?:an? )?(?:h|level )1|### to #(?!#)"
)
_ALL_CLEAR = re.compile(
    r"\bno (?:heading |structural |real )?(?:errors|problems|issues)(?: found| here| at all)?"
    r"(?: (?:in|with) (?:this|the) (?:outline|document))?\W*$"
    r"|\b(?:outline|structure|hierarchy|everything) (?:is|looks) (?:\w+ly )?"
    r"(?:fine|correct|good)\W*$|\b(?:outline|document) has (?:none|neither)(?: of \w+)?\W*$"
)

Heading = tuple[int, str]
"""Its level and its title."""


@dataclass(frozen=True)
class HeadingOutline:
    headings: tuple[Heading, ...]

    @property
    def skipped(self) -> Heading | None:
        pairs = pairwise(self.headings)
        return next((below for above, below in pairs if below[0] > above[0] + 1), None)

    @property
    def second_top(self) -> Heading | None:
        return next((heading for heading in self.headings[1:] if heading[0] == 1), None)

    def as_markdown(self) -> str:
        return "\n\n".join(f"{'#' * level} {title}" for level, title in self.headings)

    def rubric(self, resources: ScorerResources) -> str:
        skipped, top = self.skipped, self.second_top
        faults = [f"that {skipped[1]!r} skips a heading level"] if skipped else []
        faults += [f"that {top[1]!r} is a second top-level heading"] if top else []
        return f"It reports as errors {' and '.join(faults) or 'nothing: the outline is sound'}."

    def score(self, text: str, resources: ScorerResources) -> Score:
        lines = plain_sentences(text)
        skip = self._skip_topic()
        downward = ["" if self._is_upward(line) else line for line in lines]
        faults = (
            ("a skipped level", self.skipped, downward, skip),
            ("a second top-level heading", self.second_top, lines, self._top_topic()),
        )
        for fault, heading, relevant, topic in faults:
            flagged = _reports_fault(relevant, topic, heading)
            if heading and not flagged:
                return Score.failed(f"It does not flag {fault}.")
            if flagged and not heading:
                return Score.failed(f"It reports {fault}, and there is none.")
        if self.skipped or self.second_top:
            return Score(True, True, "It flags every error.")
        verdicts = [re.sub(r"^\W*(?:no|none)\W*$", "no errors", line) for line in lines]
        sound = calls_it_sound(verdicts, re.compile(_SECOND_TOP))
        return Score(sound, sound, f"It {'calls' if sound else 'does not call'} the outline sound.")

    def _is_upward(self, line: str) -> bool:
        """True if the line is only about the climb back to a higher level, which skips nothing."""
        between = (self.skipped[0] - 1, self.skipped[0] - 2) if self.skipped else ()
        if any(re.search(rf"\b(?:h|level[- ]){level}\b", line) for level in between):
            return False
        if re.search(r"skip\w* (?:a|one) ", line):
            return False
        if self.skipped and re.search(title := _title(self.skipped[1]), line):
            departure = rf"\bfrom (?:#+ |h\d )?\(?{title}"
            return not re.search(title, re.sub(departure, "", line))
        return bool(_UPWARD.search(line))

    def _skip_topic(self) -> re.Pattern[str]:
        if not self.skipped:
            return re.compile(_SKIP)
        above, due, actual = (_level(self.skipped[0] - step) for step in (2, 1, 0))
        lacks = (
            rf"\b(?:missing|no|without|lacks?|omit\w+|bypass\w+) (?:[\w-]+ ){{0,3}}?\(?{due}",
            rf"{due}[^.;,]{{0,25}}\b(?:missing|omitted|absent|left out)",
            r"(?:\b\w+n't|\bnot) increment\w*(?: \w+ly)?",
            r"\bmissing (?:\w+ ){0,2}level",
        )
        ways = (
            _SKIP,
            f"(?P<lack>{'|'.join(lacks)})",
            rf"{above}[^.;]{{0,25}}(?:to|->|\u2192|followed by) (?:an? )?{actual}",
            rf"{actual}[^.;]{{0,30}}(?:under|after|parent|below|follow\w+) [^.;]{{0,15}}{above}",
            rf"\bexpected:? (?:an? )?{due}",
            _advice_to_move(self.skipped, due),
        )
        return re.compile("|".join(ways))

    def _top_topic(self) -> re.Pattern[str]:
        if not self.second_top:
            return re.compile(_SECOND_TOP)
        demotion = _advice_to_move(self.second_top, f"(?:demoted|{_level(2)})")
        taken = rf"\balready (?:\w+ ){{0,2}}{_TOP}"
        return re.compile(f"{_SECOND_TOP}|(?P<rule>{_ONE_TOP})|{demotion}|{taken}")


def _advice_to_move(heading: Heading, level: str) -> str:
    """Returns a pattern for advice to put the heading on that level."""
    title = _title(heading[1])
    return (
        rf"\b(?:change|demote|promote|make) [^.;]{{0,20}}{title} (?:to )?(?:an? )?{level}"
        rf"|{title}[^.;]{{0,40}}\b(?:should|must|needs to|ought to) be (?:an? )?{level}"
    )


def _level(level: int) -> str:
    ordinal = ("", "first", "second", "third", "fourth", "fifth", "sixth")[level]
    return rf"(?:\bh{level}\b|\blevel[- ]{level}\b|\b{ordinal}[- ]level|(?<!#)#{{{level}}}(?!#))"


def _title(title: str) -> str:
    return rf"(?<![\w']){re.escape(title.lower())}\b"


def _reports_fault(lines: Sequence[str], topic: re.Pattern[str], heading: Heading | None) -> bool:
    """True if the answer reports the fault. Its last firm statement decides."""
    report: Stance | None = None
    is_past_fix = False  # Once it shows its fix, "no errors" is about the fixed outline.
    for line, following in with_next(lines):
        is_past_fix = is_past_fix or bool(report and _SHOWS_FIX.search(line))
        if not is_past_fix and _calls_it_fine(line, heading):
            report = None
        for mention in mentions(line, following, topic):
            if mention.group == "rule":
                if mention.stance != "hedged" and _NORM.search(line):
                    report = report or "recited"
            elif _is_excused(mention, following):
                report = report if is_past_fix or _CONCESSION.search(line) else None
            elif mention.stance == "asserted":
                report = "asserted"
            elif mention.stance == "recited" and heading:
                report = report or "recited"
            elif mention.stance == "denied" and report == "recited" and not is_past_fix:
                report = None
    return report is not None


def _calls_it_fine(line: str, heading: Heading | None) -> bool:
    """True if the line says that the whole outline, or this heading, is fine."""
    if re.search(r"\b(?:other\w*|else|rest|apart|aside|besides|beyond)\b", line):
        return False
    if _ALL_CLEAR.search(line):
        return True
    about = rf"^\W*+(?:the )?(?:heading )?\W*+{_title(heading[1])}{_IS_FINE}" if heading else None
    return bool(about and re.search(about, line) and not _CONCESSION.search(line))


def _is_excused(mention: Mention, following: str) -> bool:
    """True if the answer names the fault only to allow it or to doubt it."""
    if _PERMITS.search(mention.before):
        return not re.search(CONTRAST, mention.after)
    if excuse := _EXCUSED.match(mention.after):
        return not re.search(CONTRAST, mention.after[excuse.end() :])
    if _EXCUSE.match(following) and not _CONCESSION.search(following):
        return True
    return bool(HEDGE.search(mention.after) and not re.search(r"\bshould\b", mention.after))
