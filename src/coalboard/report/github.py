"""A ruling as the annotations of a GitHub Actions step."""

from coalboard.domain.rulings import Ruling
from coalboard.report.sarif import level_of, repository_path
from coalboard.text import clip, inert

_LONGEST_MESSAGE = 4000
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\n": "%0A"})
_PROPERTY_ESCAPES = str.maketrans({"%": "%25", "\n": "%0A", ":": "%3A", ",": "%2C"})


def as_annotations(ruling: Ruling) -> str:
    """Returns a line with a workflow command for each finding that counts, in rank order."""
    lines = []
    if ruling.status in ("incomplete", "pending"):
        message = "\n".join([ruling.reason, *ruling.not_checked])
        lines.append(_command("error", message, title=f"CoalBoard: the audit is {ruling.status}"))
    for finding in ruling.ranked:
        if finding.counts:
            lines.append(
                _command(
                    level_of(finding).replace("note", "notice"),
                    "\n".join(filter(None, (finding.place, finding.claim, finding.reason))),
                    file=repository_path(ruling, finding),
                    line=str(1 if finding.place else max(finding.line, 1)),
                    title=f"CoalBoard: {finding.status} ({finding.severity})",
                )
            )
    return "".join(lines)


def _command(level: str, message: str, **properties: str) -> str:
    pairs = (f"{key}={inert(v).translate(_PROPERTY_ESCAPES)}" for key, v in properties.items())
    text = inert(clip(message, _LONGEST_MESSAGE)).translate(_MESSAGE_ESCAPES)
    return f"::{level} {','.join(pairs)}::{text}\n"
