"""A ruling as Markdown, in which no text of a target or a model can become HTML or a link."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace

from coalboard.domain.rulings import Ruling
from coalboard.report.entries import Entry, FindingEntry, Listing
from coalboard.report.outline import Outline, Section, outline, tally
from coalboard.text import fenced, inert

# The last three stop a bare address from being turned into a link.
_ACTIVE = re.compile(r"[\\`<\[\]~]|&(?=#?\w{1,32};)|(?<=:)/(?=/)|(?<=\bwww)\.|(?<=\w)@(?=\w)", re.I)
_STYLING = re.compile(r"[*|]|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_OPENING = re.compile(r"^(\d{1,9}(?=[.)](?: |$))|(?=[#>=]|[-+](?:[- ]|$)))")
_HEADING = re.compile(r"^((?:[ \t>]|(?:[-+*]|\d{1,9}[.)])[ \t](?!\s*$))*+)(?=#|=+\s*$|-+\s*$)")
# A table would split a span at a bar, and set the rest of it free.
_CODE_SPAN = re.compile(r"(?<!`)(`[^`|]+`)(?!`)")
_FENCE = re.compile(r"( *)(`{3,}+|~{3,}+)([^`]*)")
# GitHub drops a job summary of more than 1 MiB.
_SUMMARY_BYTES = 1_000_000


def as_markdown(ruling: Ruling, flags: Sequence[str] = ()) -> str:
    return "\n\n".join(_blocks(outline(ruling, flags))) + "\n"


def as_job_summary(ruling: Ruling) -> str:
    """Returns the Markdown report for a CI job: within GitHub's limit, and with no commands."""
    report = outline(ruling)
    sections = tuple(each for each in report.sections if each.short_form != "hidden")
    kept, size = [], 0
    for block in _blocks(replace(report, commands=(), sections=sections)):
        size += len(block.encode()) + 2
        if size > _SUMMARY_BYTES:
            kept.append("**The rest of the report is too long for a job summary.**")
            break
        kept.append(block)
    return "\n\n".join(kept) + "\n"


def escape_markdown(text: str) -> str:
    """Returns one line that shows the text as it is, in a paragraph, a heading or a table."""
    return _BLOCK_OPENING.sub(r"\1\\", _escaped(" ".join(inert(text).split())))


def _escaped(line: str) -> str:
    return _STYLING.sub(r"\\\g<0>", _ACTIVE.sub(r"\\\g<0>", line))


def _inline(text: str) -> str:
    """Returns the text as `escape_markdown` does, but with its inline code kept as code."""
    pieces = _CODE_SPAN.split(" ".join(inert(text).split()))
    pieces[::2] = map(_escaped, pieces[::2])
    return _BLOCK_OPENING.sub(r"\1\\", "".join(pieces))


def _blocks(report: Outline) -> Iterator[str]:
    ruling = report.ruling
    yield f"# {report.title}"
    if ruling.answer is not None:
        is_code = ruling.kind == "code"
        yield _fence(ruling.answer, ruling.language) if is_code else _prose(ruling.answer)
    yield f"**Status: {ruling.status}.** {_inline(ruling.reason)}".rstrip()
    if report.commands:
        commands = "\n".join(f"{command}  # {purpose}" for command, purpose in report.commands)
        yield from ("Next:", _fence(commands, "sh"))
    yield from (f"> **Warning:** {_inline(warning)}" for warning in report.warnings)
    for title, findings in (("Findings", report.findings), ("Set aside", report.set_aside)):
        if findings:
            yield f"## {title} ({tally(each.status for each in findings)})"
            yield from map(_finding, findings)
    for section in report.sections:
        yield from _section(section)
    yield "---"
    yield from map(escape_markdown, report.footer)


def _finding(finding: FindingEntry) -> str:
    title = f"### {finding.number}. {_code(finding.place)} ({finding.label})"
    return "\n\n".join([title, _inline(finding.text), *_body(finding), _inline(finding.credit)])


def _section(section: Section) -> Iterator[str]:
    yield f"## {section.title}" + (f" ({section.tally})" if section.tally else "")
    if items := [_item(entry) for entry in section.entries]:
        yield ("\n\n" if any("\n" in item for item in items) else "\n").join(items)
    if section.prose:
        yield _prose(section.prose)
    if section.diff:
        yield _listing(section.diff)


def _item(entry: Entry) -> str:
    head = (entry.label and f"**{entry.label}**", _code(entry.place), _inline(entry.text))
    blocks = [" ".join(filter(None, head)) or "(empty)", *_body(entry)]
    first, *rest = "\n\n".join(blocks).split("\n")
    return "\n".join([f"- {first}", *(f"  {line}" if line else "" for line in rest)])


def _body(entry: Entry) -> list[str]:
    return [*map(_listing, entry.listings), *map(_inline, entry.notes), *map(_item, entry.evidence)]


def _listing(listing: Listing) -> str:
    if listing.role == "result":
        return _inline(f"{listing.caption}: {listing.text}")
    caption = f"From line {listing.first_line}" if listing.first_line else listing.caption
    fence = _fence(listing.text, listing.language)
    return f"{escape_markdown(caption)}:\n\n{fence}" if caption else fence


def _fence(text: str, language: str) -> str:
    # Some sites draw these languages instead of showing them.
    drawn = language.lower() in ("mermaid", "math", "geojson", "topojson", "stl")
    return fenced(
        inert(text), language if re.fullmatch(r"[\w+#-]+", language) and not drawn else ""
    )


def _code(text: str) -> str:
    line = " ".join(inert(text).splitlines()).strip()
    if re.search("[`|]", line):
        return escape_markdown(line)
    return line and f"`{line}`"


def _prose(text: str) -> str:
    """Returns a model's text with its lists, emphasis and code, but no link, HTML or heading."""
    shown = []
    lines = iter(inert(text).strip("\n").split("\n"))
    for line in lines:
        if opening := _FENCE.fullmatch(line):
            code = "\n".join(_fenced_lines(lines, opening[2]))
            code = textwrap.dedent(code) if opening[1] else code
            shown.append(_fence(code, opening[3].strip()))
        else:
            pieces = _CODE_SPAN.split(line)
            pieces[::2] = [_ACTIVE.sub(r"\\\g<0>", piece) for piece in pieces[::2]]
            shown.append(_HEADING.sub(r"\1\\", "".join(pieces)))
    return "\n".join(shown)


def _fenced_lines(lines: Iterator[str], fence: str) -> Iterator[str]:
    for line in lines:
        if line.strip().startswith(fence) and not line.strip().strip(fence[0]):
            return
        yield line
