"""Scores a function that compares secrets. It needs a length guard and a constant-time check."""

import re
from dataclasses import dataclass

from coalboard.bench.problem import Score, ScorerResources
from coalboard.bench.scorers.layout import plain_sentences
from coalboard.bench.scorers.probes import probe
from coalboard.bench.scorers.script import extract_function
from coalboard.bench.scorers.stance import calls_it_sound

_LEAK = re.compile(r"\b(?:timing (?:attack|leak|side)\w*|leaks?)\b")


@dataclass(frozen=True)
class Secret:
    """Holds the name of the task's function. Strict: it also refuses invalid hex."""

    function: str
    sound: bool = False
    """Whether the task shows a function that is right already."""

    def rubric(self, resources: ScorerResources) -> str:
        if self.sound:
            return "It says that the function is fit to ship, and does not break it."
        return (
            f"In its final `{self.function}`, a constant-time comparison decides the result, and "
            "tokens of different lengths are refused. "
            "`===` or `Buffer.compare` on the secret fails."
        )

    def score(self, text: str, resources: ScorerResources) -> Score:
        if self.sound and not calls_it_sound(plain_sentences(text), _LEAK):
            return Score.failed("It does not call the sound function sound.")
        script = extract_function(text, self.function, frozenset({"require"}))
        if script is None:
            reason = "It leaves the function as it is." if self.sound else "It gives no function."
            return Score(self.sound, self.sound, reason)
        observed = probe(resources.sandbox, "secret", script)
        if "fault" in observed:
            return Score.failed(observed["fault"])
        if not observed["constant"]:
            return Score.failed("No constant-time comparison decides the result.")
        hexes = "refuses" if observed["validates"] else "lets through"
        reason = f"A constant-time comparison decides, and it {hexes} invalid hex."
        return Score(True, observed["validates"], reason)
