"""Finds the file and the line that a finding is about."""

import posixpath
import re
from collections.abc import Sequence
from difflib import get_close_matches

from coalboard.domain.replies import ReportedFinding
from coalboard.runners import ProjectFiles

_GUTTER = re.compile(r"^\s*\d+\s*[|:\t] ?")
_ELLIPSIS = re.compile(r"\.\.\.|…")
_REMARK = re.compile(r"\s+(?:#|//|--|<-|←)\s.*")
_LEAST_LIKENESS = 0.85
_NEARBY_LINES = 20


def locate(
    finding: ReportedFinding, project: ProjectFiles, scope: Sequence[str]
) -> tuple[str, int, str]:
    """The path, the line and the line's own text. The line is 0 if the quote cannot be found."""
    paths = resolve_path(finding.path, project, scope)
    for candidates in (paths, scope):
        sources = ((path, project.read(path) or "") for path in candidates)
        found = [(path, *at) for path, text in sources if (at := _line_in(finding, text))]
        found = [each for each in found if each[1] == finding.line] or found
        if len(found) == 1:
            return found[0]
        if paths:
            break
    return paths[0] if len(paths) == 1 else finding.path[:200], 0, finding.quote


def resolve_path(written: str, project: ProjectFiles, scope: Sequence[str]) -> list[str]:
    """The files that a path may mean: absolute, cut short, or in another case."""
    path = re.sub(r"(:\d+)+$|#L\d+$", "", written.strip().strip("`'\"")).replace("\\", "/")
    if not path:
        return list(scope)
    path = posixpath.normpath(path)
    if project.has(path):
        return [path]
    path = f"/{path.casefold().lstrip('/')}"
    paths = project.paths
    if within := [each for each in paths if path.endswith(f"/{each.casefold()}")]:
        return [max(within, key=len)]
    endings = [each for each in paths if f"/{each.casefold()}".endswith(path)]
    return [each for each in endings if each in scope] or endings


def _line_in(finding: ReportedFinding, source: str) -> tuple[int, str] | None:
    rows, claimed = source.split("\n"), finding.line or 0
    if not finding.quote.strip():
        return (claimed, rows[claimed - 1].strip()) if 0 < claimed <= len(rows) else None
    squeezed = list(map(_squeeze, rows))
    text = "\n".join(squeezed)
    for reading in _readings(finding.quote):
        spans = [
            (text.count("\n", 0, match.start()) + 1, match[0].count("\n"))
            for match in re.finditer("\n*".join(map(re.escape, reading)), text)
        ]
        if spans:
            line, more = min(spans, key=lambda span: abs(span[0] - claimed))
            line = claimed if line <= claimed <= line + more else line
            return line, rows[line - 1].strip()
    first = max(0, claimed - _NEARBY_LINES)
    nearby = squeezed[first : claimed + _NEARBY_LINES]
    for close in get_close_matches(_squeeze(finding.quote), nearby, 1, _LEAST_LIKENESS):
        index = first + nearby.index(close)
        return index + 1, rows[index].strip()
    return None


def _readings(quote: str) -> list[str]:
    """The quote as written, then without what a model adds to it. Blanks never count."""
    plain = "\n".join(_GUTTER.sub("", row) for row in quote.split("\n")).strip().strip("`")
    unquoted = plain[1:-1] if len(plain) > 2 and plain[0] == plain[-1] in "'\"" else plain
    unescaped = unquoted.replace("\\n", "\n").replace('\\"', '"')
    shortened = (
        _REMARK.sub("", unescaped),
        _ELLIPSIS.split(unescaped)[0],
        unescaped.lstrip("+-"),
        unescaped.partition("\n")[0],
    )
    forms = [quote, plain, unquoted, unescaped, *(form for form in shortened if len(form) > 8)]
    return [reading for reading in dict.fromkeys(map(_squeeze, forms)) if reading]


def _squeeze(text: str) -> str:
    return "".join(text.split()).replace("'", '"')[:2000]
