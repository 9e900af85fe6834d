"""Removes the strings and comments from a module, so that it loads but holds nothing private."""

import re
from posixpath import splitext

WITHHELD = "[withheld]"
"""Stands for a value that was removed."""

_SHORTEST_PRIVATE = 6  # Values such as `UTC` and `utf-8` are needed for the module to load.
_SECRET_NAME = (
    r"(?i:secret|passw(?:or)?d|passphrase|pwd|token|credentials?|[_-]pin|(?<!\w)pin|key)\W{1,8}"
)
_STRING = r"""(?P<quote>\"\"\"|'''|["'`])(?P<value>(?:\\.|(?!(?P=quote))[^\\])*+)(?P=quote)"""
_SECRET_NUMBER = rf"(?P<setting>{_SECRET_NAME})\d{{4,}}"
_SLASHES, _HASH = r"//[^\n]*|/\*.*?\*/", r"#[^\n]*"
_COMMENTS = {
    **dict.fromkeys(
        (".py", ".pyi", ".pyw", ".pyx", ".rb", ".pl", ".r", ".jl", ".ex", ".exs"), _HASH
    ),
    **dict.fromkeys((".php", ".tf"), f"{_HASH}|{_SLASHES}"),
    **dict.fromkeys((".lua", ".hs"), r"--[^\n]*"),
}
_UNQUOTED_VALUES = (".sh", ".bash", ".zsh", ".ps1", ".bat", ".sql")
_AFTER_SECRET_NAME = re.compile(f"{_SECRET_NAME}$")
_BEFORE_NAME = re.compile(r"(\b(from|import|require|getenv|get)\s*\(?|[\w\]]\[)\s*$")


def without_literals(path: str, source: str) -> str | None:
    """Returns the source without its comments, long strings and secret numbers.

    None is for a shell script or SQL, where any bare word can be a private value.
    """
    suffix = splitext(path)[1].lower()
    if suffix in _UNQUOTED_VALUES:
        return None
    tokens = f"{_COMMENTS.get(suffix, _SLASHES)}|{_SECRET_NUMBER}|{_STRING}"
    return re.sub(tokens, _withheld, source, flags=re.DOTALL)


def _withheld(token: re.Match[str]) -> str:
    if token["setting"]:
        return f"{token['setting']}0"
    if not token["quote"]:
        return "\n" * token[0].count("\n")
    before = token.string[max(0, token.start() - 60) : token.start()]
    is_key = token.string.startswith(":", token.end()) and before.rstrip().endswith(("{", ","))
    is_name = re.fullmatch(r"[\w@./-]+|node:\w+", token["value"]) and _BEFORE_NAME.search(before)
    is_short = len(token["value"]) < _SHORTEST_PRIVATE and not _AFTER_SECRET_NAME.search(before)
    if is_key or is_name or is_short or not token["value"]:
        return token[0]
    return token["quote"] + WITHHELD + token["quote"]
