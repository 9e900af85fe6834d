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
    r"\b(?:no|not|none|nothing|never|neither|nor|without|zero|free|cannot|safe|impossible|correct(?:ly)?"
    r"|(?:fix|mend|prevent|avoid|guard|handl|reject|check|look|search|review|examin|rul)"
    r"(?:e?s|ed|ing))\b|n['\u2019]t\b|: 0\b|\bbug ?fix"
)


def alleged_defect(prose: str) -> str | None:
    """Returns the first clause that names a defect and does not deny it, or None."""
    for clause in _CLAUSE_END.split(prose):
        is_heading = clause.lstrip().startswith("#") or clause.rstrip("* ").endswith(":")
        if _DEFECT.search(clause.lower()) and not _DENIAL.search(clause.lower()) and not is_heading:
            return clause.strip()
    return None
