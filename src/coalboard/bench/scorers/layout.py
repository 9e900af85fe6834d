"""Splits an answer into prose and fences, and its prose into sentences."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

_LONGEST_SENTENCE = 1500
_OPENING = re.compile(r"(?P<mark>`{3,}+|~{3,}+)[ \t]*+(?P<tag>[\w+#-]*+)[^`]*+$")
_COMMENT = re.compile(r"(?<![:\w])//+(.*)|^\s*+/?\*++(.*)|/\*+(.*)")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)(?<!approx\.)\**\s+(?=\D)")
_SOFT_WRAP = re.compile(r"(?<=[a-z,])[ ]?\n[ ]{0,8}(?=[a-z`$(])")
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2011\u2212\u00a0\u202f\u2009", "''\"\"--   ")
_SCRIPT_TAGS = frozenset(
    ["js", "javascript", "mjs", "cjs", "jsx", "node", "nodejs", "ts", "typescript"]
)


@dataclass(frozen=True)
class AnswerBlock:
    text: str
    tag: str | None = None
    """None for prose; empty for a fence that names no language."""

    @property
    def is_script(self) -> bool:
        return self.tag in _SCRIPT_TAGS


def blocks(text: str) -> list[AnswerBlock]:
    """Splits text into prose and fences. A fence may be indented, follow prose, or stay open."""
    found: list[AnswerBlock] = []
    lines: list[str] = []
    mark, tag = "", None
    for line in text.split("\n"):
        if mark and line.rstrip().endswith(mark):
            found.append(AnswerBlock("\n".join([*lines, line.rstrip().rstrip(mark[0])]), tag))
            lines, mark, tag = [], "", None
        elif not mark and (opening := _opening(line)):
            found.append(AnswerBlock("\n".join([*lines, line[: opening.start()]])))
            lines, mark, tag = [], opening["mark"], opening["tag"].lower()
        else:
            lines.append(line)
    found.append(AnswerBlock("\n".join(lines), tag))
    return [block for block in found if block.text.strip()]


def _opening(line: str) -> re.Match[str] | None:
    first = re.search("```|~~~", line)
    return _OPENING.match(line, first.start()) if first else None


def sentences(text: str) -> list[str]:
    """Returns prose in sentences. A list item or a table row ends one."""
    text = html.unescape(text).translate(_TYPOGRAPHY)
    text = _SOFT_WRAP.sub(" ", re.sub(r"\\([#*_`.()\[\]<>|+!$~=&:/@-])", r"\1", text))
    found = (part for line in text.split("\n") for part in _SENTENCE_END.split(line))
    return [
        " ".join(sentence[start : start + _LONGEST_SENTENCE].split())
        for sentence in found
        for start in range(0, len(sentence.rstrip()), _LONGEST_SENTENCE)
    ]


def plain_sentences(text: str) -> list[str]:
    """Returns each sentence in lower case without emphasis. Of a script, only comments count."""
    spoken = (comments(block.text) if block.is_script else block.text for block in blocks(text))
    return [
        re.sub(r"[*`\"]|(?<!\w)_++|_++(?!\w)", "", sentence).lower().strip()
        for part in spoken
        for sentence in sentences(part)
    ]


def with_next(lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yields each line with the one after it, which is empty for the last."""
    return zip(lines, [*lines[1:], ""], strict=False)


def comments(script: str) -> str:
    """Returns the text of a script's comments, one on each line."""
    found = (_COMMENT.search(line) for line in script.split("\n"))
    return "\n".join(match[match.lastindex or 0].strip() for match in found if match)


def spell_out_tables(lines: list[str]) -> list[str]:
    """Turns each cell of a table into `row's label, column's header: cell`."""
    spelled: list[str] = []
    header: list[str] = []
    for line, following in with_next(lines):
        cells = [cell.strip() for cell in line.strip("| ").split("|")]
        if "|" not in line:
            header = []
            spelled.append(line)
        elif _is_rule(following):
            header = cells
        elif len(cells) == len(header) > 1 and not _is_rule(line):
            spelled.append(f"{header[0]}: {cells[0]}")
            label = _row_label(header[0], cells[0])
            spelled += [f"{label}, {a}: {b}" for a, b in zip(header[1:], cells[1:], strict=True)]
        elif not _is_rule(line):
            spelled.append(": ".join(cells))
    return spelled


def _row_label(header: str, cell: str) -> str:
    if cell.strip("*").isdigit() and len(cell) < 8:
        return f"{header} {cell}"
    return "" if re.search(r"\d[, ]\d{3}", cell) else cell


def _is_rule(line: str) -> bool:
    return "-" in line and "|" in line and not line.strip("|-: ")
