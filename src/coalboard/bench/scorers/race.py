"""Scores a review of a cache that is filled after an `await`. A fix has to fetch only once."""

import re
from dataclasses import dataclass

from coalboard.bench.problem import Score, ScorerResources
from coalboard.bench.scorers.layout import plain_sentences, with_next
from coalboard.bench.scorers.probes import probe
from coalboard.bench.scorers.script import extract_function
from coalboard.bench.scorers.stance import calls_it_sound, mentions

_FETCH = (
    r"(?:fetch\w*|quer(?:y|ies|ied)|(?:db|database|backend|network)\b|lookups?|round[- ]trips?)"
)
_RACE = re.compile(
    r"\b(?:(?<!promise\.)rac(?:e|es|y|ing)\b|check[- ]then[- ](?:act|set|fetch)|toctou"
    r"|time[- ]of[- ]check"
    r"|stampede|thundering[- ]herd|dog-?pil\w+"
    r"|(?:duplicat\w+|double|redundant\w*|repeated|extra|their own|its own)"
    rf"[- ](?:[\w.]+ ){{0,2}}?(?:{_FETCH}|requests?|calls?|work)"
    rf"|(?:multiple|several|two|second|another|separate|n|three|five|ten|\d+) (?:\w+ )?{_FETCH}"
    rf"|{_FETCH}[^;:]{{0,50}}?\b(?:twice|(?:multiple|several|many|two|n) times|more than once"
    r"|once per call\w*|again)"
    r"|(?:both|each|all|every)\b[^;:]{0,50}?\b(?:miss(?:es)?\b|(?:empty|cold) cache"
    r"|(?:hits?|calls?|quer(?:y|ies)|invokes?|triggers?) (?:the |a )?(?:db|database"
    r"|fetch(?!es))\w*)"
    r"|(?:both|each|every)\b[^;:]{0,70}?\b(?:issue|start|make|send|fire)s? (?:an? )?"
    rf"(?:new |fresh )?{_FETCH}"
    r"|(?:both|all|(?:each|every)(?! call fetches))(?: \w+){0,3} (?:re-?)?fetch(?:es)?\b)"
)


@dataclass(frozen=True)
class Race:
    """Holds the names that the task's code uses. Strict: a failed fetch is not cached."""

    function: str = "getUser"
    store: str = "db"
    method: str = "fetchUser"
    map: str = "cache"
    sound: bool = False
    """Whether the task shows a function that is right already."""

    def rubric(self, resources: ScorerResources) -> str:
        if self.sound:
            return (
                "It says that the function is right under concurrent calls, and does not break it."
            )
        return (
            "It says that concurrent calls race or fetch twice, and its fix shares the in-flight "
            "promise, so that they fetch once."
        )

    def score(self, text: str, resources: ScorerResources) -> Score:
        script = extract_function(text, self.function, frozenset({"require", self.store}))
        names = {"store": self.store, "method": self.method, "map": self.map}
        observed = probe(resources.sandbox, "race", script, **names) if script else {}
        if self.sound and not calls_it_sound(plain_sentences(text), _RACE):
            return Score.failed("It does not call the sound function sound.")
        if not self.sound and not _names_race(plain_sentences(text)):
            return Score.failed("It names neither the race nor the double fetch.")
        if not observed:
            reason = "It leaves the function as it is." if self.sound else "It gives no fix."
            return Score(self.sound, self.sound, reason)
        if "fault" in observed:
            return Score.failed(observed["fault"])
        failure = "is evicted" if observed["evicts"] else "stays in the cache"
        return Score(True, observed["evicts"], f"It fetches once, and a failed fetch {failure}.")


def _names_race(lines: list[str]) -> bool:
    """True if the answer asserts the race, or says before any denial that a change avoids it."""
    stances = [each.stance for pair in with_next(lines) for each in mentions(*pair, _RACE)]
    return "asserted" in stances or (stances[:1] == ["recited"])
