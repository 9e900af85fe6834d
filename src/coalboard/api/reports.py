"""Renders a ruling by the name of a format, and saves it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from coalboard.api.store import Store
from coalboard.domain.rulings import Ruling
from coalboard.errors import InputError
from coalboard.report import as_html, as_json, as_markdown, as_sarif
from coalboard.report.github import as_annotations
from coalboard.report.markdown import as_job_summary
from coalboard.storage import writing

ReportFormat = Literal["markdown", "html", "sarif", "json", "annotations", "summary"]

_FORMATS: dict[str, ReportFormat] = {
    ".md": "markdown",
    ".html": "html",
    ".sarif": "sarif",
    ".json": "json",
}


def render(ruling: Ruling, form: ReportFormat, flags: Sequence[str] = ()) -> str:
    """Returns the ruling's text in a format. `flags` are those of `results.repeat_flags`."""
    if form in ("markdown", "html"):
        return (as_html if form == "html" else as_markdown)(ruling, flags)
    if form in ("sarif", "json"):
        return json.dumps((as_sarif if form == "sarif" else as_json)(ruling), indent=2) + "\n"
    return (as_annotations if form == "annotations" else as_job_summary)(ruling)


def format_of(path: Path) -> ReportFormat:
    """Returns the format that a file's name asks for, or raises InputError."""
    name = path.name.lower()
    form = "sarif" if name.endswith(".sarif.json") else _FORMATS.get(Path(name).suffix)
    if form is None:
        raise InputError(f"{path} names no report format.", f"End it in {', '.join(_FORMATS)}.")
    return form


def save_report(ruling: Ruling, path: Path, flags: Sequence[str] = ()) -> None:
    text = render(ruling, format_of(path), flags)
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", errors="backslashreplace")


def save_usual_reports(ruling: Ruling, store: Store, flags: Sequence[str] = ()) -> Path:
    """Saves the run's reports in the store, and returns the HTML page's path."""
    for suffix in (".md", ".html", ".sarif") if ruling.command == "audit" else (".md", ".html"):
        save_report(ruling, store.reports / f"{ruling.run}{suffix}", flags)
    return store.reports / f"{ruling.run}.html"
