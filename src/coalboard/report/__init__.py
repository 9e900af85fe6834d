"""A ruling as JSON, Markdown, SARIF or HTML. `terminal.for_terminal` shows one on a screen."""

from coalboard.report.html import as_html
from coalboard.report.json import as_json
from coalboard.report.markdown import as_markdown
from coalboard.report.sarif import as_sarif

__all__ = ["as_html", "as_json", "as_markdown", "as_sarif"]
