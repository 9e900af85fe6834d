"""Finds the code and the Markdown that a task or an answer quotes."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from coalboard.judging.gates._markdown import Markdown, first_line
from coalboard.languages import python_syntax
from coalboard.languages.syntax import parse

_TAGS = {
    ".md": "markdown md gfm commonmark",
    ".py": "python py python3",
    ".js": "javascript js jsx mjs cjs node",
    ".ts": "typescript ts tsx",
    ".json": "json",
    ".toml": "toml",
    ".yaml": "yaml yml",
}
_SUFFIXES = {tag: suffix for suffix, tags in _TAGS.items() for tag in tags.split()}
_UNTAGGED = ("", "text", "txt", "plain", "plaintext")

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+\S")
_QUOTED_HEADING = re.compile(r"""([`"'])(#{1,6} (?:(?!\1).){1,200})\1""")
_INLINE_HEADING = re.compile(r"(?<=[:,;/|→>]) ()(#{1,6} \w[^#,;/|→?.\n]{0,80})")
_BETWEEN_HEADINGS = re.compile(
    r"(?:\([^()]{1,40}\)|[\W\d]|\b(?:and|then|next|finally|lastly|followed|by|an?|the|H[1-6]|comes"
    r"|has|with|under|it|after that|(?:sub)?(?:section|heading)s?)\b){0,60}+",
    re.IGNORECASE,
)
_LOOKS_LIKE_CODE = re.compile(
    r"^#!|^ *(?:[\w.\[\]]+ ?[+:]?= ?\S|[a-z_][\w.]*\(.*\);?$|[a-z_-]+:(?: \S+)?$|[$}] |[{}]$"
    r"|(?:def|import|return|export|echo|cd|sudo|pip|npm|git|RUN|FROM) )",
    re.MULTILINE,
)
_PYTHON_START = re.compile(r"(?:async )?def \w+\(|class \w+[:(]|import \w|from [\w.]+ import |@\w")
_PYTHON_TOP_LEVEL = re.compile(rf"{_PYTHON_START.pattern}|[\s#)\]}}]|$|\w+(?:: \S+)? = ")
_SCRIPT_START = re.compile(
    r"(?:export )?(?:(?:async )?function\b.*\(|(?:const|let|var) .*=|class \w+.*\{)|/\*\*"
)

_OUTLINE = r"headings?|headers|outline|hierarchy|h[1-6]|table of contents"
_NAMES_A_DOCUMENT = re.compile(
    rf"\b(?:{_OUTLINE}|markdown|md|doc(?:ument(?:ation)?)?s?|readme|structure|page|article|draft"
    r"|guide|sections|post)\b",
    re.IGNORECASE,
)
_REVIEW = re.compile(
    r"\b(?:review|check|audit|proofread|lint|inspect|verify|assess|evaluate|identify|find|spot|fix"
    r"|wrong|problem|error|issue|defect|mistake|flaw|valid|correct|proper|well.formed|skip|ok)",
    re.IGNORECASE,
)
_POINTS_AT_TEXT = re.compile(r"\b(?:this|these|following|below|above|here)\b|:\s*$", re.IGNORECASE)
_REVIEW_THIS = re.compile(
    r"\b(?:review|audit|proofread|lint) (?:this|the following)(?:[.:]|\s*$| for\b)", re.IGNORECASE
)
_NAMES_MARKDOWN = re.compile(r"\b(?:markdown|readme|headings|outline)\b", re.IGNORECASE)
_ASKS_FOR_CODE = re.compile(
    r"\b(?:write|implement|create|build)\b[^.\n]{0,40}\b(?:function|program|script|class|parser)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Quotation:
    """A quoted text, with the file suffix that tells the gates its language."""

    suffix: str
    text: str
    lines: Sequence[int]
    """For each of its lines, the line of the quoting text."""


def find_quotations(text: str) -> list[Quotation]:
    """The fenced, pasted and indented code in the text, and the outlines that it quotes."""
    document = Markdown(text)
    lines = text.split("\n")
    prose = document.prose()
    found = []
    for token in document.tokens:
        if token.type == "fence" and token.map:
            tag = re.split(r"[\s:{,]", token.info.strip().lower())[0]
            suffix = _suffix_for(token.content, prose) if tag in _UNTAGGED else _SUFFIXES.get(tag)
            found += _quoted(suffix, token.content, first_line(token) + 1)
            _erase(lines, *token.map)
    found += _take_unfenced_code(lines)
    for token in Markdown("\n".join(lines)).tokens:
        if token.type == "code_block" and token.map:
            found += _quoted(_suffix_for(token.content, prose), token.content, first_line(token))
            _erase(lines, *token.map)
    found += _inline_outlines("\n".join(lines), prose)
    if not any(quotation.suffix == ".md" for quotation in found):
        found += _unfenced_outline(
            [re.sub(r"^ {0,3}> ?|^ *(?:[-*]|\d+\.) +(?=#)", "", line) for line in lines]
        )
    return found


def _quoted(suffix: str | None, text: str, first: int) -> list[Quotation]:
    lines = range(first, first + text.count("\n") + 1)
    return [Quotation(suffix, textwrap.dedent(text), lines)] if suffix and text.strip() else []


def _erase(lines: list[str], start: int, end: int) -> None:
    lines[start:end] = [""] * (end - start)


def _suffix_for(text: str, prose: str) -> str | None:
    """The suffix for an untagged block, or None. `prose` is the text around the block."""
    text = textwrap.dedent(text)
    lines = text.split("\n")
    if any(map(_PYTHON_START.match, lines)) and python_syntax.parse(text):
        return ".py"
    if any(map(_SCRIPT_START.match, lines)):
        for suffix, language in ((".js", "javascript"), (".ts", "typescript")):
            if not parse(text, language).root_node.has_error:
                return suffix
    document = Markdown(text)
    levels = [heading.level for heading in document.headings()]
    has_sections = max(levels, default=0) > 1
    if has_sections and _NAMES_MARKDOWN.search(prose) and not text.startswith("#!"):
        return ".md"
    is_outline = has_sections or (levels and _NAMES_A_DOCUMENT.search(prose))
    return ".md" if is_outline and not _LOOKS_LIKE_CODE.search(document.prose()) else None


def _take_unfenced_code(lines: list[str]) -> Iterator[Quotation]:
    """Yields code that has no fence, and erases it so that its comments are not headings."""
    start = 0
    while start < len(lines):
        end = start + 1
        if _PYTHON_START.match(lines[start]) or _SCRIPT_START.match(lines[start]):
            while end < len(lines) and (
                _PYTHON_TOP_LEVEL.match(lines[end]) or _SCRIPT_START.match(lines[end])
            ):
                end += 1
            text = "\n".join(lines[start:end])
            if (suffix := _suffix_for(text, prose="")) not in (None, ".md"):
                yield from _quoted(suffix, text, start + 1)
                _erase(lines, start, end)
        start = end


def _inline_outlines(text: str, prose: str) -> Iterator[Quotation]:
    """The outlines within sentences, such as: `# Guide`, `## Install`, then `#### Linux`."""
    series: list[list[re.Match[str]]] = []
    about_document = _NAMES_A_DOCUMENT.search(prose)
    bare = _INLINE_HEADING.finditer(text) if _asks_for_review(prose) else ()
    for span in list(_QUOTED_HEADING.finditer(text)) or bare:
        if not (series and _BETWEEN_HEADINGS.fullmatch(text, series[-1][-1].end(), span.start())):
            series.append([])
        series[-1].append(span)
    for spans in series:
        headings = [span[2].rstrip(" ->") for span in spans]
        if len(spans) > 1 and (about_document or any(h.startswith("##") for h in headings)):
            lines = [text.count("\n", 0, span.start()) + 1 for span in spans]
            yield Quotation(".md", "\n".join(headings), lines)


def _unfenced_outline(lines: list[str]) -> list[Quotation]:
    """The unfenced headings as a quotation, if the text around them asks for their review."""
    headings = [heading.line - 1 for heading in Markdown("\n".join(lines)).headings()]
    if len(headings) < 2:
        return []
    taken = set(headings)
    prose = [number for number, line in enumerate(lines) if line.strip() and number not in taken]
    if any(_ASKS_FOR_CODE.search(lines[number]) for number in prose):
        return []
    start, end = _lines_to_review(lines, headings, prose)
    text = "\n".join(lines[start:end])
    return [] if _is_commented_code(text) else _quoted(".md", text, start + 1)


def _lines_to_review(lines: list[str], headings: list[int], prose: list[int]) -> tuple[int, int]:
    """The range of lines that the prose puts up for review; an empty one if there is none."""
    if not prose:
        return 0, len(lines)
    opening = " ".join(lines[: headings[0]])
    if _asks_for_review(opening):
        return headings[0], len(lines)
    # Among the text's own headings, only a bare run of them can be told from the rest.
    for above, below in pairwise([-1, *prose, len(lines)]):
        run = [number for number in range(above + 1, below) if _HEADING.match(lines[number])]
        beside = [lines[number] for number in (above, below) if 0 <= number < len(lines)]
        if len(run) > 1 and any(map(_asks_for_review, beside)):
            return run[0], run[-1] + 1
    closing = list(takewhile(str.strip, reversed(lines[: prose[-1] + 1])))
    if re.search(r"\babove\b", " ".join(closing)) and _asks_for_review(" ".join(closing)):
        return 0, prose[-1] + 1 - len(closing)
    return 0, 0


def _asks_for_review(words: str) -> bool:
    names_outline = re.search(rf"\b(?:{_OUTLINE})\b", words, re.IGNORECASE)
    reviews_document = _NAMES_A_DOCUMENT.search(words) and _REVIEW.search(words)
    return bool(
        (_POINTS_AT_TEXT.search(words) and (names_outline or reviews_document))
        or (names_outline and _REVIEW.search(words))
        or _REVIEW_THIS.search(words)
    )


def _is_commented_code(text: str) -> bool:
    only_single_marks = not re.search(r"^ {0,3}##", text, re.MULTILINE)
    return only_single_marks and bool(_LOOKS_LIKE_CODE.search(text))
