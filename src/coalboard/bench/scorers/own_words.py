"""Extracts an answer's own words, without its thinking or its quotes of the task."""

import re
from collections import defaultdict

from coalboard.bench.scorers.layout import blocks
from coalboard.text import unify_newlines

_THINKING = re.compile(r"<(think|thinking|reasoning)>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_SHORTEST_ECHO = 30
_STATUS = re.compile(r"\*\*Status: \w+\.\*\*")
_FOOTER = re.compile(r"Run \S+: [\d,]+ tokens? in ")
_ENTRY = re.compile(r"^- \*\*[^*]+\*\* `([^`]+)`(.*)", re.MULTILINE)
_FINDING = re.compile(r"^### \d+\. `([^`]+)` .*\n\n(.*)", re.MULTILINE)
_CODE_OR_ESCAPE = re.compile(r"(?ms)^(`{3,}+)[^`\n]*+\n.*?(?:^\1$|\Z)|`[^`|\n]+`|\\([^\w\s]|_)")


def own_words(text: str, prompt: str) -> str:
    """Leaves out hidden thinking, echoes of the task, and what the board's report overruled."""
    text = _THINKING.sub("", _COLOURS.sub("", unify_newlines(text))).rpartition("</think>")[2]
    if text.lstrip().startswith("# Answer\n") and _STATUS.search(text):
        text = _scored_parts(text.lstrip().partition("\n")[2])
        # The report escapes a model's Markdown. Undo that, so that all arms are read alike.
        text = _CODE_OR_ESCAPE.sub(lambda match: match[2] or match[0], text)
    for echo in (prompt, *prompt.partition("```")[0].split("\n")):
        if len(echo) >= _SHORTEST_ECHO:
            text = text.replace(echo, "")
    return text


def _scored_parts(report: str) -> str:
    """Returns the board's answer, its findings on the task, its sources and its explanation.

    The rest quotes the answers that lost, and their programs' output, which must not be scored.
    """
    sections = _sections(report)
    answer = sections[""].strip()
    # Stored results of the first release list findings as entries.
    findings = _FINDING.findall(sections["Findings"]) or _ENTRY.findall(sections["Findings"])
    claims = [claim for place, claim in findings if place.partition(":")[0] == "task"]
    addresses = [place for place, _ in _ENTRY.findall(sections["Sources"])]
    explanation = [block.text for block in blocks(sections["Explanation"]) if block.tag is None]
    if re.fullmatch(r"[-\\]*[\d.,/e+]+", answer):
        return "\n\n".join([*explanation, f"Answer: {answer}"])
    return "\n\n".join([answer, *claims, *(explanation if answer else ()), *addresses])


def _sections(report: str) -> dict[str, str]:
    """Returns the report's sections by title. The answer has the empty title."""
    lines: dict[str, list[str]] = defaultdict(list)
    title = fence = ""
    for line in report.split("\n"):
        if fence:
            fence = "" if line == fence else fence
        elif opening := re.match("`{3,}", line):
            fence = opening[0]
        elif line.startswith("## "):
            title = line[3:].partition(" (")[0]
            continue
        elif (not title and _STATUS.match(line)) or _FOOTER.match(line) or line == "---":
            title = "Status"
        lines[title].append(line)
    return defaultdict(str, {title: "\n".join(body) for title, body in lines.items()})
