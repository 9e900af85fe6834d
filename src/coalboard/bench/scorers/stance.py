"""Reads whether an answer asserts a thing, denies it, or only wonders about it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from coalboard.bench.scorers.layout import with_next

Stance = Literal["asserted", "recited", "hedged", "denied"]
"""`recited` states a rule or an aim ("never skip a level") without saying that it is broken."""

CONTRAST = r"\b(?:but|however|though|although|yet|except|still|whereas)\b"
HEDGE = re.compile(
    r"\b(?:not (?:\w+ )?(?:sure|certain)|unsure|uncertain|unclear|maybe|perhaps|possibly|whether"
    r"|(?:can't|cannot|can not|hard to|difficult to|impossible to) (?:tell|say)|i guess"
    r"|(?:don't|do not) know|or (?:may|might) not|i doubt|unlikely|who knows)\b"
)
NEGATION = re.compile(
    r"n't\b|\b(?:no(?! (?:it|there|this)\b)|not(?! only| just)|never|none|neither|nor|cannot"
    r"|nothing|without|zero|free (?:of|from)|immune|safe from|impossible)\b"
)
_CLAUSE_END = re.compile(
    r"[,;:()|\u2014\u2013]| - |\b(?:but|so|because|since|and|which|however|though|due to|as|while"
    r"|hence|thus|therefore|causing|leading|resulting)\b"
)
_NEGATED_LIST = re.compile(
    r"\bno(?: [\w-]+){1,3}(?:,(?: [\w-]+){1,2})*,(?: [\w-]+ [\w-]+ n?or| n?or)? $"
)
_MIGHT_BE = re.compile(
    r"\b(?:might|may|could) (?:\w+ )?(?:be|have|contain) (?:an?|some)(?: \w+){0,2} $"
)
_UNGUARDED = re.compile(
    r"\b(?:prevent|protect|guard|stop|avoid|handle|immune|free|safe|account|mean .*\bno\b)\w*"
)
_RULE = re.compile(
    r"\b(?:should|must|shall|ought|supposed|allowed to|you can|avoid|prevent|eliminat|ensur|rule)"
    r"|^\W*(?:\d\W+)?(?:do not|don't|never)\b"
)
_NONE_FOUND = re.compile(r"\b(?:found|find|saw|see) (?:none|neither)\W*$")
_DENIED_AFTER = re.compile(
    r"(?:\w*(?: \w+){0,2}? (?:(?:is|are)(?: not|n't) (?:possible|present|an? (?:issue|concern))"
    r"|(?:is|are) impossible|(?:can|do|does|will|wo|ca) ?(?:not|n't|never) "
    r"(?:\w+ )?(?:happen|occur|exist|arise|apply))|\w*(?: \w+)?[ :|-]+(?:none|no\W*$|not found)"
    r"|[- ]free\b|[^;]{0,20}, but (?:it|there) (?:is not|isn't)(?: one)?\W*$)"
)


@dataclass(frozen=True)
class Mention:
    """One match of a topic in a sentence."""

    stance: Stance
    before: str
    after: str
    group: str | None
    """The named group of the topic that matched."""


def mentions(sentence: str, following: str, topic: re.Pattern[str]) -> Iterator[Mention]:
    """Yields the topic's mentions in a sentence. If that is a question, the next may answer it."""
    for match in topic.finditer(sentence):
        before, after = sentence[: match.start()], sentence[match.end() :]
        yield Mention(_stance(sentence, match, following), before, after, match.lastgroup)


def clause_before(sentence: str, position: int) -> str:
    """Returns the clause up to here. A list ("no race, stampede or leak") is one clause."""
    listed = _NEGATED_LIST.search(sentence, max(0, position - 100), position)
    if listed and re.search(r"\bn?or\b", sentence[listed.start() : position + 40]):
        return listed[0]
    return _CLAUSE_END.split(sentence[max(0, position - 200) : position])[-1]


def _stance(sentence: str, match: re.Match[str], following: str) -> Stance:
    before, rest = clause_before(sentence, match.start()), sentence[match.end() :]
    if re.match(r"[^.:;]*\?", rest):
        reply = re.match(r"\W*(yes|no)\b", rest.partition("?")[2].strip() or following)
        return "hedged" if not reply else "asserted" if reply[1] == "yes" else "denied"
    surroundings = re.split(rf"[:;]|{CONTRAST}", sentence[: match.start()])[-1] + match[0]
    if HEDGE.search(surroundings + _CLAUSE_END.split(rest)[0]) or _MIGHT_BE.search(before):
        return "hedged"
    negation = NEGATION.search(before)
    if negation and _UNGUARDED.search(before, negation.end()):
        return "asserted"  # "nothing prevents a second fetch"
    if re.search(r"\b(?:check|look)\w* for\b", surroundings):
        return "denied" if _NONE_FOUND.search(rest) else "recited"
    if _RULE.search(before):
        return "recited"
    denied_after = _DENIED_AFTER.match(rest)
    if negation and rest.startswith(("-free", " free")):
        return "asserted"
    # A topic's own pattern may span a negation ("calls never fetch twice"), or name it `lack`.
    inside = NEGATION.search(match[0]) and match.lastgroup != "lack"
    return "denied" if negation or denied_after or inside else "asserted"


_SOUND = re.compile(
    r"\b(?:correct(?:ly)?|right|safe(?:ly)?|fine|sound|secure|good|ok|okay|valid|fit to ship"
    r"|well[- ](?:formed|structured))\b(?! (?:version|fix|way|approach|outline|code|one))"
)
_FAULTY = re.compile(
    r"\b(?:incorrect|wrong|unsafe|insecure|broken|buggy|bugs?|flaw(?:s|ed)?|vulnerab\w+|errors?"
    r"(?! handling)|problems?|issues?|defects?)\b"
)


def calls_it_sound(lines: Sequence[str], fault: re.Pattern[str]) -> bool:
    """True if the first sentence that gives a verdict says that nothing is wrong."""
    for sentence, following in with_next(lines):
        if opening := re.match(r"\W*(?:answer\W+)?(yes|no)\s*(?:[,.!:;\u2014-]|$)", sentence):
            return opening[1] == "yes"
        if sentence.startswith("#"):
            continue
        good = _firm(sentence, following, _SOUND)
        bad = _firm(sentence, following, fault) | _firm(sentence, following, _FAULTY)
        if good or bad:
            return "denied" not in good and "asserted" not in bad
    return False


def _firm(sentence: str, following: str, topic: re.Pattern[str]) -> set[str]:
    stances: set[str] = {mention.stance for mention in mentions(sentence, following, topic)}
    return stances & {"asserted", "denied"}
