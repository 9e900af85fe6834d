"""Notices prose that reports a defect, so that such a review is not taken for a clean one.

This is a guess from words. It only ever asks the seat again, or leaves an audit incomplete.
"""

import re

_CLAUSE_END = re.compile(r"[.;!?](?:\s|$)|\n|,? (?:but|however|except|yet)\b|, which\b")
_DEFECT = re.compile(
    r"\b(?:bug(?:s|gy)?|defect(?:s|ive)?|vulnerab\w+|off[- ]by[- ]one|race condition|injection"
    r"|incorrect(?:ly)?|wrong(?:ly)?|is broken|fails to|crashes)\b"
)
_DENIAL = re.compile(
    r"\b(?:no|not|none|nothing|never|neither|nor|without|cannot|safe|impossible|correct(?:ly)?"
    r"|(?:fix|mend|prevent|avoid|guard|handl|reject|check|look|search|review|examin|rul)"
    r"(?:e?s|ed|ing))\b|n['\u2019]t\b|: 0\b|\bbug ?fix"
    r"|-free\b|\bfree (?:of|from)\b|\bzero (?:bug|defect|vulnerab)"
)
# What follows a defect's name to explain it, as in "a bug: it does not round", denies nothing.
_EXPLANATION = re.compile(r"(?::(?!\W*(?:no|none|nothing|0)\b)| (?:when|if|because|where)\b).*")


def alleged_defect(prose: str) -> str | None:
    """Returns the first clause that names a defect and does not deny it, or None."""
    for clause in _CLAUSE_END.split(prose):
        words = clause.lower()
        is_heading = words.lstrip().startswith("#") or words.rstrip("* ").endswith(":")
        if is_heading or not (defect := _DEFECT.search(words)):
            continue
        statement = words[: defect.end()] + _EXPLANATION.sub("", words[defect.end() :])
        if not _DENIAL.search(statement):
            return clause.strip()
    return None
