"""The length of a string, where characters, code units and bytes differ."""

import unicodedata
from random import Random

from coalboard.bench.problem import Problem
from coalboard.bench.scorers.number import number_task

_PLAIN = ("river", "stone", "maple", "lantern", "harbour", "meadow", "copper", "window")
_ACCENTED = ("café", "naïve", "Zürich", "señor", "Kraków", "déjà", "smörgås")
_ASTRAL = ("\U0001f680", "\U0001f98a", "\U0001f30d", "\U0001d11e", "\U0001f3b2")


def variant(rng: Random, control: bool) -> Problem:
    words = rng.sample(_PLAIN, 4 if control else 1)
    if not control:
        words += [*rng.sample(_ACCENTED, 2), *rng.sample(_ASTRAL, rng.randint(1, 2))]
    rng.shuffle(words)
    text = "-".join(words)
    measure, length = rng.choice(
        (
            ("bytes does it take in UTF-8", len(text.encode())),
            ("UTF-16 code units does it take", len(text.encode("utf-16-le")) // 2),
            ("code points does it have in NFD", len(unicodedata.normalize("NFD", text))),
        )
    )
    return number_task(f'The string "{text}" is in NFC. How many {measure}?', length)
