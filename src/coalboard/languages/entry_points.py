"""Finds the language and the function that a task asks for, from its words and its replies."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from coalboard.domain.replies import Code
from coalboard.languages.solutions import RUN_AS, SolutionLanguage

_DEFINITION = re.compile(
    r"^(?:export (?:default )?)?(?:async )?(?:(?:def|class|function\*?) +([\w$]+) *[(:{]"
    r"|(?:const|let|var) +([\w$]+) *= *(?:async *)?(?:function|\([^()\n]*\) *=>|\w+ *=>))",
    re.MULTILINE,
)
_NAMINGS = (
    r"\b(?:function|method|class)\b,? (?:(?:called|named) [`'\"]?|`)([A-Za-z_$][\w$]*)",
    r"\b(?:function|method|class|def|[Ii]mplement|[Ww]rite|[Ff]ix|[Cc]omplete)"
    r" `?([A-Za-z_$][\w$]*)[(`]",
    r"`([A-Za-z_$][\w$]*)\(",
    r"(?<![\w.])(?!O\(|print\(|assert\(|log\(|\w+\(s\))([A-Za-z_$][\w$]*)\(",
    r"\b(?:function|method|class) ([a-z]+(?:_\w+|[A-Z]\w*))",
)
_LANGUAGE_SIGNS: tuple[tuple[SolutionLanguage, str], ...] = (
    ("javascript", r"(?i)\b(?:in|to|into) (?:javascript|typescript|js|node)\b"),
    ("python", r"(?i)\b(?:in|to|into) python\b"),
    ("python", r"(?i)\bpython3?\b|```py\b"),
    ("javascript", r"(?i)\b(?:javascript|typescript|js|ts|node\.?js|express)\b|\bNode\b"),
    ("python", r"\bdef \w+\(|>>> "),
    ("javascript", r"\bconst \w+ =|===|\bfunction \w+\([^()]*\) *\{"),
)


def language_asked_for(text: str, programs: Sequence[Code]) -> SolutionLanguage | Literal[""]:
    """The language that the task names or quotes, else the commonest among the programs."""
    if named := next((name for name, sign in _LANGUAGE_SIGNS if re.search(sign, text)), None):
        return named
    written = Counter(RUN_AS[code.language] for code in programs)
    if written["javascript"] > written["python"]:
        return "javascript"
    return "python" if written else ""


def defined_names(source: str) -> list[str]:
    """The functions and classes that start a line of the text, which need not parse."""
    return ["".join(groups) for groups in _DEFINITION.findall(source)]


def entry_point_of(words: str, text: str, programs: Sequence[Code]) -> str:
    """The function that the words name, else the last one quoted, else the replies' commonest."""
    quoted = defined_names(text)
    written = Counter(name for code in programs for name in set(defined_names(code.source)))
    request = _DEFINITION.split(words)[0]
    for rank, naming in enumerate(_NAMINGS):
        for name in re.findall(naming, request):
            is_known = name in quoted if quoted else name in written or not written
            if rank == 0 or is_known:
                return str(name)
    if quoted:
        return next((name for name in quoted if f"`{name}`" in request), quoted[-1])
    sources = "\n".join(code.source for code in programs)
    solutions = sorted(name for name in written if not name.startswith(("test", "_", "main")))
    return max(solutions, key=lambda name: (written[name], sources.count(f"{name}(")), default="")
