"""A ruling on a terminal. No text passes through rich's markup, or keeps a control character."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.segment import Segment
from rich.text import Text

from coalboard.domain.rulings import Ruling
from coalboard.report.entries import Entry, FindingEntry, Listing, Tone
from coalboard.report.outline import Outline, Section, outline, tally
from coalboard.text import counted, inert

DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_COLOURS: dict[Tone, str] = {"good": "green", "bad": "red", "unsure": "yellow", "quiet": "dim"}
_DIFF_HEADER = re.compile(r"^(?:diff --git .*\n(?:\w.*\n)*)?--- .*\n\+\+\+ (?:b/)?(.*)\n", re.M)
_WIDEST = 110

# The limits of the short form.
_CHARACTERS = 400
_PROSE_CHARACTERS = 600
_ENTRIES = 8
_DIFF_LINES = 40
_FINDINGS = 25
_FINDINGS_WITH_CODE = 10
_FEW_FINDINGS = 3
_LINES_AMONG_FEW = {"source": 7, "test": 16, "fix": 20}
_LINES_AMONG_MANY = {"source": 3, "test": 6, "fix": 8}


def for_terminal(
    ruling: Ruling, flags: Sequence[str] = (), *, full: bool = False
) -> RenderableType:
    """Returns the short form, which cuts long lists but never the answer. `full` shows all."""
    return _Renderable(outline(ruling, flags), full)


class _Uncropped(Segment):
    """A segment that claims no width, so that `Console.print` does not crop its line."""

    @property
    def cell_length(self) -> int:
        return 0


@dataclass(frozen=True)
class _Renderable:
    """Lays the report out when rich prints it, since only then is the width known."""

    report: Outline
    full: bool

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        width = min(options.max_width, _WIDEST) if console.is_terminal else None
        for line in _Layout(self.report, console, width, self.full).lines():
            yield from (_Uncropped(*segment) for segment in line.render(console))
            yield Segment.line()


@dataclass(frozen=True)
class _Layout:
    report: Outline
    console: Console
    width: int | None
    """None where the output is piped, so that nothing is wrapped."""
    full: bool

    def lines(self) -> Iterator[Text]:
        report = self.report
        # A result with nothing wrong has no next step, so its commands all go at the end.
        urgent = 1 if report.ruling.exit_code or report.findings or report.ruling.staged else 0
        yield from self._head(report.commands[:urgent])
        findings = report.findings if self.full else report.findings[:_FINDINGS]
        for finding in findings:
            yield from self._finding(finding)
        yield from _and_more(len(report.findings) - len(findings), "finding", 0)
        if report.set_aside:
            yield from _heading("Set aside", tally(each.status for each in report.set_aside))
        for finding in report.set_aside if self.full else ():
            yield from self._finding(finding)
        for section in report.sections:
            yield from self._section(section)
        yield Text()
        yield from (_command(*command) for command in report.commands[urgent:])
        for line in report.footer:
            yield from self._paragraph(line, 0, "dim")

    def _head(self, commands: tuple[tuple[str, str], ...]) -> Iterator[Text]:
        report, ruling = self.report, self.report.ruling
        style = f"bold {_COLOURS[report.tone]}"
        status = Text.assemble((ruling.status.upper(), style), "  ", self._one_line(ruling.reason))
        yield from self._wrapped(status, 0, 2)
        for command in commands:
            yield Text("Next: ") + _command(*command)
        for warning in report.warnings:
            loud = Text.assemble(("WARNING:", "bold yellow"), (f" {inert(warning)}", "yellow"))
            yield from self._wrapped(loud, 0, 2)
        if ruling.answer is not None and ruling.kind not in ("code", "text", "change"):
            yield from (Text(), Text.assemble(("Answer: ", "bold"), (inert(ruling.answer), style)))
        elif ruling.answer is not None:
            yield from _heading("Answer")
            yield from map(Text, inert(ruling.answer).rstrip("\n").split("\n"))

    def _finding(self, finding: FindingEntry) -> Iterator[Text]:
        title = Text.assemble((f"{finding.number}. ", "bold"), self._title(finding))
        if not self.full and finding.number > _FINDINGS_WITH_CODE:
            yield from [Text()] if finding.number == _FINDINGS_WITH_CODE + 1 else []
            yield from self._wrapped(title + Text(f"  {self._one_line(finding.text)}"), 0, 4)
            return
        yield Text()
        yield from self._wrapped(title, 0, 3)
        yield from self._paragraph(finding.text, 3, "bold")
        yield from self._body(finding, 3)
        if self.full:
            yield from self._paragraph(finding.credit, 3, "dim")

    def _section(self, section: Section) -> Iterator[Text]:
        form = "whole" if self.full else section.short_form
        if form == "hidden":
            return
        yield from _heading(section.title, section.tally)
        if form == "tally":
            return
        entries = section.entries if form == "whole" else section.entries[:_ENTRIES]
        for entry in entries:
            yield from self._entry(entry, 2)
        yield from _and_more(len(section.entries) - len(entries), "", 2)
        if section.prose.strip():
            prose = inert(section.prose) if self.full else self._one_line(section.prose, long=True)
            for line in prose.split("\n"):
                yield from self._wrapped(Text(line), 2, 2)
        if section.diff:
            lines = _code_lines(section.diff)
            shown = lines if form == "whole" else lines[:_DIFF_LINES]
            yield from shown
            yield from _and_more(len(lines) - len(shown), "line", 0)

    def _title(self, entry: Entry) -> Text:
        place = self._cut(" ".join(inert(entry.place).splitlines()), _CHARACTERS)
        parts = ((entry.label, _COLOURS[entry.tone]), (place, "cyan"))
        return Text("  ").join(Text.assemble(part) for part in parts if part[0])

    def _entry(self, entry: Entry, indent: int) -> Iterator[Text]:
        head = Text("  ").join(filter(None, (self._title(entry), Text(self._one_line(entry.text)))))
        yield from self._wrapped(head, indent, indent + 2)
        yield from self._body(entry, indent + 2)

    def _body(self, entry: Entry, indent: int) -> Iterator[Text]:
        for listing in entry.listings:
            if self.full or listing.role != "detail":
                yield from self._listing(listing, indent)
        for note in entry.notes:
            yield from self._paragraph(note, indent, "dim")
        for check in entry.evidence if self.full else ():
            yield from self._entry(check, indent)

    def _listing(self, listing: Listing, indent: int) -> Iterator[Text]:
        if listing.role == "result":
            yield from self._paragraph(f"{listing.caption}: {listing.text}", indent)
            return
        if listing.caption:
            yield from self._paragraph(f"{listing.caption}:", indent)
        lines = _code_lines(listing)
        if not self.full:
            few = len(self.report.findings) <= _FEW_FINDINGS
            lines = _shortened(listing, (_LINES_AMONG_FEW if few else _LINES_AMONG_MANY))
        for line in lines:
            if not self.full and len(line) > _CHARACTERS:
                line = line[:_CHARACTERS] + Text(" [cut]", "dim")
            yield Text(" " * (indent + 2 * bool(listing.caption)) if line else "") + line

    def _paragraph(self, text: str, indent: int, style: str = "") -> Iterator[Text]:
        return self._wrapped(Text.assemble((self._one_line(text), style)), indent, indent or 2)

    def _one_line(self, text: str, *, long: bool = False) -> str:
        """Returns the text as one line, so that a claim cannot pose as a line of the report."""
        return self._cut(" ".join(inert(text).split()), _PROSE_CHARACTERS if long else _CHARACTERS)

    def _cut(self, text: str, limit: int) -> str:
        return text if self.full or len(text) <= limit else f"{text[:limit]} [cut]"

    def _wrapped(self, text: Text, first: int, later: int) -> Iterator[Text]:
        """Yields the wrapped lines. `first` and `later` are their indents."""
        lines = [text]
        if self.width and first + text.cell_len > self.width:
            lines = list(text.wrap(self.console, max(self.width - later, 20), overflow="fold"))
        for number, line in enumerate(lines):
            indented = Text(" " * (later if number else first)) + line
            indented.rstrip()
            yield indented


def _heading(title: str, count: str = "") -> tuple[Text, Text]:
    return Text(), Text.assemble((title, "bold"), f" ({count})" if count else "")


def _command(command: str, purpose: str) -> Text:
    line = " ".join(inert(command).splitlines())
    return Text.assemble((line, "bold cyan"), (f"  # {purpose}", "dim"))


def _and_more(number: int, noun: str, indent: int) -> Iterator[Text]:
    if number:
        more = counted(number, f"more {noun}") if noun else f"{number:,} more"
        yield Text.assemble(" " * indent, (f"... and {more}", "dim"))


def _code_lines(listing: Listing) -> list[Text]:
    """Returns the listing's lines: a diff in colour, and source beside its line numbers."""
    text = inert(listing.text).rstrip("\n")
    if listing.role != "source":
        colours = DIFF_COLOURS if listing.language == "diff" else {}
        return [Text.assemble((line, colours.get(line[:1], ""))) for line in text.split("\n")]
    lines = textwrap.dedent(text).split("\n")
    if not listing.first_line:
        return [Text.assemble(("| ", "dim"), line) for line in lines]
    digits = len(str(listing.first_line + len(lines) - 1))
    return [
        Text.assemble((f"> {number:{digits}} |", "bold red"), (line and f" {line}", "bold"))
        if number == listing.marked_line
        else Text.assemble((f"  {number:{digits}} |", "dim"), line and f" {line}")
        for number, line in enumerate(lines, listing.first_line)
    ]


def _shortened(listing: Listing, limits: dict[str, int]) -> list[Text]:
    """Returns the lines around the accused one, the end of a test, or what a fix changes."""
    most = limits[listing.role]
    lines = _code_lines(listing)
    if listing.role == "source" and listing.first_line:
        start = min(listing.marked_line - listing.first_line - most // 2, len(lines) - most)
        return lines[max(start, 0) :][:most]
    if listing.role == "fix":
        several = len(_DIFF_HEADER.findall(listing.text)) > 1
        text = _DIFF_HEADER.sub(r"@ \1\n" if several else "", listing.text)
        lines = _code_lines(Listing("", "diff", text))
        lines = [line for line in lines if re.match(r"[-+]|@ ", line.plain)] or lines
    lines = [line for line in lines if line.plain.strip()]
    if len(lines) <= most + 1:
        return lines
    if listing.role == "test":
        return [Text(f"... {len(lines) - most:,} earlier lines", "dim"), *lines[-most:]]
    return [*lines[:most], *_and_more(len(lines) - most, "line", 0)]
