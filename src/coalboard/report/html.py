"""A ruling as one HTML page, which runs no script and loads nothing."""

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from coalboard.domain.rulings import FINDING_STATUSES, SEVERITIES, Ruling
from coalboard.report.entries import Listing
from coalboard.report.highlighting import highlighted
from coalboard.report.outline import outline
from coalboard.text import inert

_TEMPLATES = Path(__file__).with_name("templates")
_CODE_SPAN = re.compile(r"(?<!`)`([^`\n]+)`(?!`)")


def as_html(ruling: Ruling, flags: Sequence[str] = ()) -> str:
    report = outline(ruling, flags)
    findings = report.findings + report.set_aside
    counts = Counter(name for each in findings for name in (each.status, each.severity))
    choices = {"status": (*FINDING_STATUSES, "waived"), "severity": SEVERITIES}
    return render_page(
        _TEMPLATES / "ruling.html",
        report=report,
        ruling=ruling,
        answer=Listing("", ruling.language, ruling.answer or ""),
        findings=findings,
        filters={key: {n: counts[n] for n in names if counts[n]} for key, names in choices.items()},
        highlighted=highlighted,
        split_code=_CODE_SPAN.split,
    )


def render_page(template: Path, **values: object) -> str:
    """Returns the template filled in, with every value escaped and the stylesheets inlined."""
    from jinja2 import Environment, FileSystemLoader, StrictUndefined
    from markupsafe import Markup

    environment = Environment(
        loader=FileSystemLoader(template.parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else inert(str(value)),
    )
    sheets = (_TEMPLATES / "base.css", template.with_suffix(".css"))
    style = "".join(sheet.read_text("utf-8") for sheet in sheets)
    return environment.get_template(template.name).render(
        **values,
        style=Markup(style),
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
    )
