"""Reads a value as people write it: in Python's spelling, JavaScript's, or a mix of both."""

import codecs
import re

from coalboard.languages.values import UNDEFINED, Box, Value, box

_MAX_DEPTH = 20
_SPACE = re.compile(r"\s*")
_NUMBER = re.compile(
    r"[-+\u2212]?(?:\d{1,400}(?:_\d+)*(?:\.\d+|\.(?=[,\])]))?|\.\d+)(?:[eE][-+]?\d+)?(n)?(?!\w)"
)
_STRING = re.compile(
    r"""'((?:[^'\\\n]|\\.)*)'|"((?:[^"\\\n]|\\.)*)"|"""
    r"\u201c([^\u201d\n]*)\u201d|\u2018([^\u2019\n]*)\u2019"
)
_ESCAPE = re.compile(
    r"\\(?:(?P<common>x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|[0-3][0-7]{2}|[0-7]{1,2}|[bfnrtv\\'\"])"
    r"|(?P<python>a|U[0-9a-fA-F]{8}|N\{[\w -]+\})|u\{(?P<braced>[0-9a-fA-F]{1,5})\}|.)"
)
_WORD = re.compile(r"-?[A-Za-z_]\w*")
_KEY = re.compile(r"\s*([A-Za-z_]\w*)(?=\s*:)")
_CONSTANTS: dict[str, Value] = {
    "true": True,
    "false": False,
    "none": None,
    "null": None,
    "undefined": UNDEFINED,
    "nan": float("nan"),
    "infinity": float("inf"),
    "-infinity": float("-inf"),
}
_CLOSERS = {"[": "]", "(": ")", "{": "}"}

Read = tuple[Value, int]
"""A value, and the position after it."""


def read_value(text: str, start: int, language: str, depth: int = 0) -> Read | None:
    """The literal that starts at this position or after spaces, if there is one."""
    start = skip_space(text, start)
    if match := _NUMBER.match(text, start):
        return _number(match), match.end()
    if match := _STRING.match(text, start):
        return _unescaped(match[match.lastindex or 0], language), match.end()
    if (match := _WORD.match(text, start)) and match[0].lower() in _CONSTANTS:
        return _CONSTANTS[match[0].lower()], match.end()
    if text[start : start + 1] in _CLOSERS and depth < _MAX_DEPTH:
        return _read_container(text, start, language, depth + 1)
    return None


def read_whole(text: str, language: str) -> Read | None:
    """The value, if the text is one literal and nothing else."""
    read = read_value(text, 0, language)
    return read if read and not text[read[1] :].strip() else None


def skip_space(text: str, start: int) -> int:
    match = _SPACE.match(text, start)
    return match.end() if match else start


def _number(match: re.Match[str]) -> Value:
    digits = match[0].replace("\u2212", "-")
    if match[1]:
        return Box("bigint", (digits[:-1],))
    return float(digits) if re.search("[.eE]", digits) else int(digits)


def _unescaped(body: str, language: str) -> str:
    def character(escape: re.Match[str]) -> str:
        if escape["common"] or (escape["python"] and language == "python"):
            return codecs.decode(escape[0], "unicode_escape", "replace")
        if escape["braced"]:
            return chr(int(escape["braced"], 16))
        return escape[0] if language == "python" else escape[0][1:]

    text = _ESCAPE.sub(character, body)
    if language == "python":
        return text
    # JavaScript spells a character such as an emoji as a pair of surrogates.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def _read_container(text: str, start: int, language: str, depth: int) -> Read | None:
    opener, items, commas = text[start], list[Value](), 0
    at = skip_space(text, start + 1)
    while not text.startswith(_CLOSERS[opener], at):
        reader = _read_entry if opener == "{" else read_value
        read = reader(text, at, language, depth) if len(items) == commas else None
        if read is None:
            return None
        items.append(read[0])
        at = skip_space(text, read[1])
        if text.startswith(",", at):
            commas, at = commas + 1, skip_space(text, at + 1)
    if opener == "(" and len(items) == 1 and not commas:
        return items[0], at + 1
    if opener == "{":
        paired = all(isinstance(item, Box) and item.kind == "pair" for item in items)
        return box("dict" if paired else "set", items), at + 1
    return box("tuple" if opener == "(" and language == "python" else "list", items), at + 1


def _read_entry(text: str, start: int, language: str, depth: int) -> Read | None:
    bare = _KEY.match(text, start)
    key = read_value(text, start, language, depth) or (bare and (bare[1], bare.end()))
    if not key:
        return None
    colon = skip_space(text, key[1])
    if not text.startswith(":", colon):
        return key
    value = read_value(text, colon + 1, language, depth)
    name = key[0] if language == "python" else bare[1] if bare else str(key[0])
    return value and (Box("pair", (name, value[0])), value[1])
