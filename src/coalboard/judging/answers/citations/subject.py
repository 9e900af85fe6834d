"""What a question is about, and which values a statement puts forward in answer to it."""

import re

from coalboard.judging.answers.citations import words

_NOW = (
    r"(?:current(?:ly)?|latest|newest|most recent|today|tonight|now(?:adays)?|at present|presently"
    r"|at the moment|as of|these days|this (?:week|month|quarter|year)|up.to.date|yesterday)"
)
_PRICED = r"(?:price|rate|yield|fee|quote|index|inflation|population|market cap|wage|tariff)s?"
_TIME_SENSITIVE = re.compile(
    rf"\b(?:{_NOW}|still|yet|recent(?:ly)?|next|upcoming|lts|stable|supported|deprecated|{_PRICED}"
    r"|costs?|weather|limits?|(?:what|which) version"
    r"|who(?: is|'s) (?:the )?(?:\w+ )?(?:ceo|president|minister|chair\w*|head|leader|maintainer)"
    r"|who (?:leads|runs|owns|maintains|holds))\b",
    re.IGNORECASE,
)
_LIVE_FIGURE = re.compile(
    rf"\b(?:current|latest|today'?s|live|spot|prevailing)(?: [\w/&.-]+){{0,4}} {_PRICED}\b"
    rf"|\bexchange rate|\b(?:{_PRICED}|worth|costs?|trad\w+)\b[^.?!]{{0,60}}\b{_NOW}\s*(?:[?,]|$)"
    rf"|\b(?:what is|what's) the (?:current|latest)\b|\bas of today\b"
    r"|\b(?:usd|eur|gbp|jpy|chf|btc|dollars|euros) (?:to|in|into) (?:usd|eur|gbp|jpy|chf|dollars)",
    re.IGNORECASE,
)
_GIVES_IT = re.compile(r"[^.?!,]{0,40}?(?:\b(?:is|of|was|at|being)|[:=(]) ?[$€£]?\d")
_PER_UNIT = re.compile(r"(?<![\w.,])1(?= [A-Z]{3}\b.{1,20}\d)")  # The 1 of "1 USD is 0.92 EUR".
_OPENING_VERB = re.compile(r"(?:^|(?<=[.?!] ))[A-Z][a-z]+(?= (?:the|an?|at|on|that|it)\b)", re.M)
_FIRST_WORD = re.compile(r"(?:^|(?<=[.?!:] ))[A-Z][a-z]+")
_CITING = re.compile(r"\b(?:as of|retrieved|accessed|fetched)\b[^.;()]{0,25}?\d{4}[\d-]*|\[\d+\]")
_CLAUSE_END = re.compile(r"[;\n]|[.!?] |\bbut\b|\binstead\b|, and\b")
_DENIAL = re.compile(
    r"\b(?:not|never|no longer|cannot|neither|nor|false(?:ly)?|untrue|incorrect\w*|wrong\w*|myth"
    r"|denie[sd]|rumou?r\w*|rather than)\b|n['\u2019]t\b"
)
_RETRACTION = re.compile(
    r"[^.;,\n]{0,40}?(?:, which)? (?:is|was|are|were|has been) "
    r"(?:not|never|no longer|false|untrue|wrong|incorrect|a myth|withdrawn|retracted|yanked)\b"
)
_OF_THE_PAST = re.compile(r"\b(?:previous(?:ly)?|former(?:ly)?|used to|outdated|obsolete)\b")


def is_time_sensitive(question: str) -> bool:
    """Whether the answer may change over time, as a price or a latest version does."""
    return bool(_TIME_SENSITIVE.search(question))


def needs_live_figure(question: str) -> bool:
    """Whether a numeric task turns on a present price or rate that it does not itself give."""
    question = question.replace("\u2019", "'")
    mentions = list(_LIVE_FIGURE.finditer(question))
    return bool(mentions) and not any(_GIVES_IT.match(question, m.end()) for m in mentions)


class Subject:
    """A question's topics and names, against which statements and passages are read."""

    def __init__(self, question: str) -> None:
        self.text = words.without_locations(words.plain(question))
        self.topics = words.topics(self.text)
        # The first word of a sentence has a capital without being a name.
        self.names = words.names(_FIRST_WORD.sub("", self.text)) & self.topics
        self.about_versions = "version" in self.topics

    def numbers(self, text: str) -> set[str]:
        return words.numbers(text, versions=self.about_versions)

    def closeness(self, passage: str) -> int:
        """How much of the question a passage speaks of. A name counts twice."""
        shared = self.topics & words.topics(passage)
        return len(shared) + len(shared & self.names)

    def is_addressed_by(self, passage: str) -> bool:
        """True if the passage speaks of what is asked, or of most of the question's topics."""
        asked = self.topics - self.names - {"current"}
        whole = self.closeness(self.text)
        return bool(asked & words.topics(passage)) or 2 * self.closeness(passage) > whole

    def values(self, statement: str) -> frozenset[str]:
        """The numbers, dates and names that a statement adds to the question, or else its words."""
        text = words.without_locations(words.plain(_CITING.sub(" ", statement)))
        numbers = self.numbers(_PER_UNIT.sub("", text))
        new_numbers = numbers - self.numbers(self.text)
        new_names = words.names(_OPENING_VERB.sub("", text)) - self.topics
        new_words = set(words.content_words(text)) - self.topics - {"current"}
        return frozenset(new_numbers | new_names or numbers or new_words)

    def held_by(self, passage: str) -> set[str]:
        """The values and word stems that the passage can confirm."""
        return words.with_periods(self.numbers(passage)) | set(words.content_words(passage))

    def denies(self, text: str, value: str) -> bool:
        """Whether the clause that holds the value denies it, or puts it in the past."""
        text = text.lower()
        holders = (token for token in words.TOKEN.finditer(text) if value in self.held_by(token[0]))
        at, after = next((holder.span() for holder in holders), (len(text), len(text)))
        clause = _CLAUSE_END.split(text[:at].rstrip(". "))[-1]
        is_past = _OF_THE_PAST.search(clause) and not _OF_THE_PAST.search(self.text.lower())
        return bool(_DENIAL.search(clause) or _RETRACTION.match(text, after) or is_past)
