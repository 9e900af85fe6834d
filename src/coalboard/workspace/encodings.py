"""Converts between a file's own encoding and line ends, and plain UTF-8 with line feeds."""

import codecs
import re
from contextlib import suppress

from coalboard.errors import InputError
from coalboard.languages.files import SCRIPT_LANGUAGES, language_of
from coalboard.text import CODING_COMMENT, Saved, declared_as_utf8, decode
from coalboard.workspace.lines import shared_lines, split_lines
from coalboard.workspace.paths import name_of

_MANIFESTS = frozenset({"package.json", "tsconfig.json", "pyproject.toml"})


def text_in(data: bytes | None) -> str | None:
    """Returns a file's text with line feeds, or None if it is binary or there is no file."""
    if data is None:
        return None
    # Most files need no conversion. An escape may start a seven-bit encoding.
    if data.isascii() and not any(byte in data for byte in b"\r\0\x1b"):
        return data.decode()
    decoded = decode(data)
    return decoded[0] if decoded else None


def runnable(path: str, data: bytes) -> bytes:
    """Returns source as plain UTF-8. Other files stay as they are: code may depend on that."""
    if data.isascii() and b"\r" not in data and b"\0" not in data:
        return data
    is_source = language_of(path) in SCRIPT_LANGUAGES or name_of(path) in _MANIFESTS
    decoded = decode(data) if is_source else None
    if decoded is None:
        return data
    text, saved = decoded
    if declared := _declared_encoding(path, text):
        with suppress(UnicodeError, LookupError):
            if not saved.mark and b"\0" not in data and data.decode(declared):
                return data
        text = declared_as_utf8(path, text)
    return text.encode()


def saved_like(path: str, original: bytes | None, text: str) -> bytes:
    """Returns the text in the original's encoding. Lines that stay keep their own ends."""
    decoded = ("", Saved()) if original is None else decode(original)
    if decoded is None:
        raise InputError(f"{path} is a binary file.", "Change text files only.")
    old_text, saved = decoded
    raw = (original or b"")[len(saved.mark) :].decode(saved.encoding)
    old_ends = re.findall("\r\n|\r|\n", raw)
    lines = split_lines(text)
    kept = {new: old for old, new in shared_lines(split_lines(old_text), lines)}
    pieces = [""]
    for number, line in enumerate(lines):
        if line.endswith("\n"):
            line = line[:-1] + (old_ends[kept[number]] if number in kept else saved.newline)
        # A carriage return and then a line feed would read as one line end.
        pieces.append("\r\n" if line == "\n" and pieces[-1].endswith("\r") else line)
    undecided = saved.encoding == "utf-8" and not saved.mark and raw.isascii()
    encoding = (undecided and _declared_encoding(path, text)) or saved.encoding
    with suppress(UnicodeError, LookupError):
        data = saved.mark + "".join(pieces).encode(encoding)
        if text_in(data) == text:
            return data
    raise InputError(
        f"The new text of {path} cannot be saved in the file's encoding, {encoding}.",
        "Convert the file to UTF-8, or do without the characters that it cannot hold.",
    )


def _declared_encoding(path: str, text: str) -> str | None:
    """Returns what a Python file's `coding` comment names, unless that is UTF-8."""
    if language_of(path) == "python" and (comment := CODING_COMMENT.match(text[:1024])):
        with suppress(LookupError):
            name = codecs.lookup(comment[2]).name
            return None if name == "utf-8" else name
    return None
