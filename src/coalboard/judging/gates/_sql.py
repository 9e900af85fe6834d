"""Finds the mistakes in SQL that no dialect allows, without a database."""

import re

# Strings, names and comments as standard SQL has them, and as MySQL has.
_TEXT = r"""--.*|/\*(?s:.*?)\*/|`[^`]*`|(\$\w*\$)(?s:.*?)\1|^\s*(?:\\|(?i:prompt|rem) ).*"""
_LEXERS = (
    rf"""{_TEXT}|\b[Ee]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|\[[^\]\n(]*\]|(?P<mark>[()'])""",
    rf"""{_TEXT}|#.*|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|(?P<mark>[()'])""",
)
_FOREIGN_SYNTAX = re.compile(r"\bfrom stdin\b|\bq'|\{[{%#]|\blanguage pl(?!pgsql)", re.IGNORECASE)
_MISTYPED_KEYWORD = re.compile(
    r"(?:\A|;)\s*(sel[ect]{1,4}|sl[ec]+t|ins[ert]{1,4}|up[date]{2,5}|del[et]{1,4}|cr[eat]{2,5})\s",
    re.IGNORECASE,
)


def find_sql_error(text: str) -> tuple[int, str] | None:
    """The line and the description of the first mistake, if every lexer finds one."""
    if _FOREIGN_SYNTAX.search(text):
        return None
    errors = [_first_error(text, lexer) for lexer in _LEXERS]
    error = errors[0] if all(errors) else None
    return error and (text.count("\n", 0, error[0]) + 1, error[1])


def _first_error(text: str, lexer: str) -> tuple[int, str] | None:
    """The offset and description of an unpaired bracket or quote, or of a mistyped keyword."""
    opened: list[int] = []
    for token in re.finditer(lexer, text, re.MULTILINE):
        if token["mark"] == "(":
            opened.append(token.start())
        elif token["mark"] == ")" and opened:
            opened.pop()
        elif token["mark"]:
            return token.start(), f"`{token[0]}` has no partner"
    if opened:
        return opened[0], "`(` has no partner"
    code = re.sub(lexer, lambda token: " " * len(token[0]), text, flags=re.MULTILINE)
    for word in _MISTYPED_KEYWORD.finditer(code):
        if word[1].lower() not in ("select", "insert", "update", "delete", "create"):
            return word.start(1), f"no statement starts with `{word[1]}`"
    return None
