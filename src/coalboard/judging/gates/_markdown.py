"""A Markdown document's headings, links and tables, each with its true line."""

from __future__ import annotations

import html
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from coalboard.domain.documents import DocumentTable, Row

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_core import StateCore
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

_FRONT_MATTER = re.compile(
    r"\A(?:\s*+(?><!--(?s:.*?)-->|\[(?://|comment)\]:.*))*+\s*+"
    r"(?:---[ \t]*\n(?=(?:#.*\n|\n)*[\w\"'-][^\n:]*:)(?s:.*?)^(?:---|\.\.\.)"
    r"|\+\+\+[ \t]*\n(?s:.*?)^\+\+\+)[ \t]*$",
    re.MULTILINE,
)
_TITLE = re.compile(r"""^["']?title["']? *[:=][ \t]*(.*)""", re.MULTILINE | re.IGNORECASE)
_TEMPLATE_CODE = re.compile(r"^\{[%{][-< ]*(highlight|comment)\b")
_HTML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_HTML_HEADING = re.compile(r"<h([1-6])\b[^<>]*>((?:[^<]|<(?!/?h[1-6]))*)", re.IGNORECASE)
_HTML_LINK = re.compile(r"""<(?:a|img)\b[^<>]*?\s(?:href|src)=["']([^"'<>]*)""", re.IGNORECASE)


@dataclass(frozen=True)
class Heading:
    level: int
    text: str
    line: int
    structural: bool
    """False in raw HTML, a list or a quotation, and for a DocFX tab: these get no findings."""


@dataclass(frozen=True)
class Link:
    destination: str
    line: int
    raw_html: bool = False


class Markdown:
    """A parsed document. Its front matter and its blocks of template code are blanked first."""

    def __init__(self, text: str) -> None:
        self._environment: dict[str, Any] = {}
        front_matter = _FRONT_MATTER.match(text)
        title = _TITLE.search(front_matter[0]) if front_matter else None
        self.title = title[1].strip("\"' ") if title else ""
        """The title that the front matter gives."""
        self.text = _without_template_code(_FRONT_MATTER.sub(_line_breaks_of, text))
        self.tokens = _parser().parse(self.text, self._environment)

    def headings(self) -> Iterator[Heading]:
        for index, token in enumerate(self.tokens):
            if token.type == "heading_open":
                parts = self.tokens[index + 1].children or ()
                text = "".join(p.content for p in parts if p.type in ("text", "code_inline"))
                is_tab = any(str(part.attrs.get("href")).startswith("#tab/") for part in parts)
                is_structural = token.level == 0 and not is_tab
                yield Heading(int(token.tag[1]), text.strip(), first_line(token), is_structural)
            elif token.type == "html_block":
                for match, line in _in_html(_HTML_HEADING, token.content, first_line(token)):
                    text = re.sub(r"<[^<>]*>", "", match[2]).strip()
                    yield Heading(int(match[1]), text, line, structural=False)

    def links(self) -> Iterator[Link]:
        """Links and images. A reference link stands where it is defined."""
        for token, line in self._tokens_with_lines():
            if token.type in ("link_open", "image"):
                if label := token.meta.get("label"):
                    line = self._environment["references"][label]["map"][0] + 1
                yield Link(str(token.attrs.get("href", token.attrs.get("src"))), line)
            elif token.type in ("html_block", "html_inline"):
                for match, at in _in_html(_HTML_LINK, token.content, line):
                    yield Link(html.unescape(match[1]), at, raw_html=True)

    def tables(self) -> Iterator[DocumentTable]:
        rows: list[Row] = []
        cells: list[str] = []
        for before, token in pairwise(self.tokens):
            if token.type == "tr_open":
                rows.append(Row(first_line(token), cells := []))
            elif before.type in ("th_open", "td_open"):
                cells.append(token.content)
            elif token.type == "table_close":
                yield DocumentTable(rows)
                rows = []

    def _tokens_with_lines(self) -> Iterator[tuple[Token, int]]:
        """Each token with its line. A block's inline tokens stand in place of the block."""
        for block in self.tokens:
            line, counted_to = first_line(block), 0
            for token in block.children or (block,):
                if (offset := token.meta.get("offset", 0)) > counted_to:
                    line += block.content.count("\n", counted_to, offset)
                    counted_to = offset
                yield token, line

    def prose(self) -> str:
        """The text with its code blocks and comments blanked, line for line."""
        lines = self.text.split("\n")
        for token in self.tokens:
            if token.map and token.type in ("fence", "code_block"):
                start, end = token.map
                lines[start:end] = [""] * (end - start)
        return _HTML_COMMENT.sub(_line_breaks_of, "\n".join(lines))


def first_line(token: Token) -> int:
    return token.map[0] + 1 if token.map else 0


def _line_breaks_of(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def _in_html(pattern: re.Pattern[str], text: str, line: int) -> Iterator[tuple[re.Match[str], int]]:
    return matches_with_lines(pattern, _HTML_COMMENT.sub(_line_breaks_of, text), line)


def matches_with_lines(
    pattern: re.Pattern[str], text: str, line: int = 1
) -> Iterator[tuple[re.Match[str], int]]:
    """Each match with the line on which it starts. `line` is the number of the text's first."""
    counted_to = 0
    for match in pattern.finditer(text):
        line += text.count("\n", counted_to, match.start())
        counted_to = match.start()
        yield match, line


def _without_template_code(text: str) -> str:
    """Blanks Jekyll's and Hugo's code blocks, whose comments would read as headings."""
    lines, start, closer = text.split("\n"), 0, None
    for number, line in enumerate(lines):
        if closer and closer.search(line):
            lines[start : number + 1] = [""] * (number + 1 - start)
            closer = None
        elif not closer and (opener := _TEMPLATE_CODE.match(line)):
            start, closer = number, re.compile(f"(end|/ ?){opener[1]}")
    return "\n".join(lines)


def _with_offsets(rule: Callable[[StateInline, bool], bool]) -> Callable[[StateInline, bool], bool]:
    """Makes an inline rule note where its tokens start, which the parser does not keep."""

    def with_offsets(state: StateInline, silent: bool) -> bool:
        offset, known = state.pos, len(state.tokens)
        matched = rule(state, silent)
        for token in state.tokens[known:]:
            token.meta.setdefault("offset", offset)
        return matched

    return with_offsets


def _parse_needed_inlines(state: StateCore) -> None:
    """Parses inline text only where it may hold a heading, a link or HTML, since that is slow."""
    for opening, token in pairwise(state.tokens):
        is_needed = opening.type == "heading_open" or "[" in token.content or "<" in token.content
        if token.type == "inline" and is_needed:
            token.children = state.md.inline.parse(token.content, state.md, state.env, [])


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt, rules_inline
    from mdit_py_plugins.dollarmath import dollarmath_plugin
    from mdit_py_plugins.footnote import footnote_plugin

    parser = MarkdownIt("commonmark", {"store_labels": True}).enable("table")
    parser.use(footnote_plugin, inline=False, move_to_end=False)
    parser.use(dollarmath_plugin, allow_blank_lines=False).disable("math_inline")
    for name in ("link", "image", "html_inline"):
        parser.inline.ruler.at(name, _with_offsets(getattr(rules_inline, name)))
    parser.core.ruler.at("inline", _parse_needed_inlines)
    parser.parse("# Compiles the rules before threads share them.")
    return parser
