"""Decodes text files in any common encoding, and makes untrusted text safe to show."""

import codecs
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coalboard.errors import InputError

# UTF-32's marks come first, since one of them starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_SNIFFED_BYTES = 8192
CODING_COMMENT = re.compile(r"\A((?:[ \t\f]*+(?:#.*)?\n)??[ \t\f]*+#.*?coding[:=][ \t]*+)([-\w.]+)")
_DECLARATION = re.compile(
    rb"(?:(?:[^\r\n]*+(?:\r\n?|\n))??[ \t\f]*+#[^\r\n]*?coding[:=]|<\?xml[^>]*?encoding=|@charset"
    rb"""|\s*+<(?s:.*?)(?i:<meta[^>]*?charset=))[ \t"']*+([-\w.]+)"""
)
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Saved:
    """A file's encoding, byte-order mark and line ends, so that it can be saved alike."""

    encoding: str = "utf-8"
    mark: bytes = b""
    newline: str = "\n"

    def encode(self, text: str) -> bytes:
        return self.mark + text.replace("\n", self.newline).encode(self.encoding)


def sniff(head: bytes) -> tuple[str, bytes] | None:
    """Returns the encoding and byte-order mark of a file's first bytes, or None if it is binary.

    `utf-8` without a mark is a presumption, which `decode` drops for Windows-1252 if it fails.
    """
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding, mark
    head = head[:_SNIFFED_BYTES]
    if b"\0" not in head:
        return "utf-8", b""
    for zeros, letters, encoding in (
        (head[1::2], head[0::2], "utf-16-le"),
        (head[0::2], head[1::2], "utf-16-be"),
    ):
        mostly_ascii = zeros.count(0) > 0.8 * len(zeros)
        if mostly_ascii and sum(byte < 9 for byte in letters) <= 0.01 * len(letters):
            return encoding, b""
    return None


def decode(data: bytes) -> tuple[str, Saved] | None:
    """Returns the text with line feeds, and how it was saved, or None if the data is binary."""
    sniffed = sniff(data)
    if sniffed is None:
        return None
    encoding, mark = sniffed
    attempts = [encoding, "cp1252", "latin-1"] if encoding == "utf-8" else [encoding]
    if encoding == "utf-8" and not mark and (declared := _declared_encoding(data)):
        # Valid UTF-8 wins over a stale declaration. Seven-bit encodings look like plain ASCII.
        attempts.insert(0 if declared.startswith("iso2022") else 1, declared)
    for attempt in attempts:
        try:
            text = data[len(mark) :].decode(attempt)
        except (UnicodeError, LookupError):
            continue
        crlf = text.count("\r\n")
        counts = {"\n": text.count("\n") - crlf, "\r\n": crlf, "\r": text.count("\r") - crlf}
        return unify_newlines(text), Saved(attempt, mark, max(counts, key=counts.__getitem__))
    return None


def _declared_encoding(data: bytes) -> str | None:
    """Returns the encoding that a `coding` comment, or the opening of XML, HTML or CSS, names."""
    try:
        declaration = _DECLARATION.match(data[:1024])
        name = codecs.lookup(declaration[1].decode()).name if declaration else None
        return name if name and b"#coding".decode(name) == "#coding" else None
    except (UnicodeError, LookupError):
        return None


def declared_as_utf8(path: str, text: str) -> str:
    """Returns the text with a Python file's `coding` comment changed to UTF-8."""
    is_python = path.lower().endswith((".py", ".pyi", ".pyw"))
    return CODING_COMMENT.sub(r"\1utf-8", text) if is_python else text


def unify_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, *, limit: int, what: str) -> str:
    """Returns a user's file as text, in any encoding. `what` names the file in errors."""
    return text_of(read_bytes(path, limit=limit, what=what), limit=limit, what=f"{what} {path}")


def read_bytes(path: Path, *, limit: int, what: str) -> bytes:
    """Returns a user's file, or its first `limit + 1` bytes if it is longer."""
    try:
        with path.open("rb") as stream:
            return stream.read(limit + 1)
    except FileNotFoundError:
        raise InputError(f"The {what} {path} does not exist.", "Check the path.") from None
    except OSError as error:
        raise InputError(
            f"The {what} {path} cannot be read: {error.strerror}.", "Name a readable file."
        ) from None


def text_of(data: bytes, *, limit: int, what: str) -> str:
    """Returns the data as text. Raises InputError if it is binary, or longer than `limit`."""
    if len(data) > limit:
        raise InputError(f"The {what} is over the limit of {limit:,} bytes.", "Split it.")
    decoded = decode(data)
    if decoded is None:
        raise InputError(f"The {what} is not text.", "Save it as plain text, in UTF-8.")
    return decoded[0]


def inert(text: str) -> str:
    """Returns the text with control characters escaped, so that it cannot drive a terminal."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], unify_newlines(text))


def clip(text: str, limit: int) -> str:
    """Returns both ends of a long text, with a note of how much is left out between them."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[… {len(text) - 2 * half:,} characters left out …]\n{text[-half:]}"


def fenced(text: str, tag: str = "") -> str:
    """Returns the text in a Markdown fence that nothing in the text can close."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{tag}\n{text.rstrip(chr(10))}\n{fence}"


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def map_strings(change: Callable[[str], str], value: Any) -> Any:
    """Returns nested dictionaries and tuples with `change` applied to each string value."""
    if isinstance(value, dict):
        return {key: map_strings(change, item) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(map_strings(change, item) for item in value)
    return change(value) if isinstance(value, str) else value


def as_clause(sentence: str) -> str:
    """Returns a sentence in the form that can follow "but" or "because"."""
    return sentence[:1].lower() + sentence[1:].removesuffix(".")


def line_at(text: str, number: int) -> str:
    """Returns the line with this number, counted from 1 and stripped, or "" past the end."""
    return "".join(text.split("\n")[number - 1 : number]).strip()


def counted(number: int, noun: str, plural: str = "") -> str:
    """Returns a phrase such as "1 file" or "1,200 files"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
