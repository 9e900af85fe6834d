"""Writes results as JSON, Markdown and one self-contained page, without this machine's paths."""

import json
import re
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from coalboard.bench.report import ReportPart, ReportTable, ReportText, of_result
from coalboard.bench.results import BenchResult
from coalboard.bench.summary import headline, summarise
from coalboard.bench.trials import digest
from coalboard.report.html import render_page
from coalboard.report.markdown import escape_markdown
from coalboard.storage import write_atomically, writing
from coalboard.text import map_strings

_TEMPLATES = Path(__file__).with_name("templates")
_FORMS = {"title": "# {}", "heading": "## {}", "headline": "**{}**", "paragraph": "{}"}
_TONES = {"pass": "good", "pass, strict": "good", "fail": "bad", "not scored": "quiet"}


def without_paths(result: BenchResult, folders: Iterable[Path]) -> BenchResult:
    """Returns the result with each path in these folders, or a private one, cut to its name."""
    private = {*folders, Path.home(), Path(sys.prefix), Path(tempfile.gettempdir())}
    private.add(Path(__file__).parents[2])
    names = sorted((str(folder) for folder in private if folder.name), key=len, reverse=True)
    pattern = re.compile(rf"(?<![\w.])(?:{'|'.join(map(re.escape, names))})\b(?:[^\s'\"`]*/)?")

    def clean(text: str) -> str:
        return pattern.sub("\u2026/", text.encode(errors="replace").decode())

    return TypeAdapter(BenchResult).validate_python(map_strings(clean, asdict(result)))


def as_json(result: BenchResult) -> dict[str, Any]:
    summaries = summarise(result)
    derived = {"headline": headline(summaries), "summary": [asdict(each) for each in summaries]}
    return {"format": result.format, **derived, **asdict(result)}


def as_markdown(parts: Iterable[ReportPart]) -> str:
    shown = []
    for part in parts:
        if isinstance(part, ReportText):
            shown.append(_FORMS[part.kind].format(escape_markdown(part.text)))
        elif isinstance(part, ReportTable):
            header, *rows = (
                f"| {' | '.join(map(escape_markdown, row))} |" for row in (part.header, *part.rows)
            )
            rule = "|" + " --- |" * len(part.header)
            shown += [f"### {part.caption}", "\n".join([header, rule, *rows])]
    return "\n\n".join(shown) + "\n"


def as_html(parts: Iterable[ReportPart]) -> str:
    return render_page(_TEMPLATES / "page.html", parts=list(parts), tones=_TONES)


def publish(result: BenchResult, out: Path) -> list[Path]:
    """Writes the result's three files and returns them. Only the same grid overwrites them."""
    platform = re.sub(r"[^a-z0-9]+", "-", result.platform.lower()).strip("-")[:60]
    grid = digest(
        [(trial.task, trial.arm, trial.seed or trial.text) for trial in result.cells],
        result.platform,
        result.rigor,
        result.tasks,
    )
    return write_report(out, f"{result.date}-{platform}-{grid[:6]}", [*of_result(result)], result)


def write_report(
    out: Path, stem: str, parts: Sequence[ReportPart], result: BenchResult | None = None
) -> list[Path]:
    """Writes STEM.md and STEM.html, with STEM.json if a result is given, and returns the files."""
    contents = {"json": json.dumps(as_json(result), indent=1) + "\n"} if result else {}
    contents |= {"md": as_markdown(parts), "html": as_html(parts)}
    with writing(out):
        for suffix, text in contents.items():
            write_atomically(out / f"{stem}.{suffix}", text.encode())
    return [out / f"{stem}.{suffix}" for suffix in contents]
