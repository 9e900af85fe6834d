"""Decides whether a file that does not parse is a defect."""

import re
from collections.abc import Iterator

from coalboard.domain.rulings import Finding
from coalboard.judging.gates._gate import File, Gate, Rule

_RULE = Rule("syntax-error", "verified", "high", "correctness", "A parser refuses the file.")
_TEMPLATE = re.compile(
    r"\{%-?\s*\w+.*%\}|<%[=-]?\s.*%>|(?<![$=])\{\{-?\s*[.$]?[a-zA-Z_][^{}:\n]*\}\}|\{\{/\*"
)
_EXCERPT = re.compile(r"\.\.\.|…|>>>|^ *[%!$]|<[\w -]+>|:\s*\Z", re.MULTILINE)


def malformed(
    gate: Gate, file: File, language: str, line: int, why: str, *, doubt: str = ""
) -> Iterator[Finding]:
    """A finding, unless the file is not meant to parse. `doubt` says why it may parse elsewhere."""
    if gate.project.fragments:
        if _EXCERPT.search(file.text):
            return
        doubt = "A quotation may be only a part of its file."
    elif _is_template(file, line):
        gate.skip(file.path, f"it is a template, and not yet {language}")
        return
    why = re.sub(r" ?\((?:detected )?at [^()]*\)| on line \d+", "", why)
    yield file.finding(
        _RULE.doubted(doubt), line, f"This is not valid {language}: {why.rstrip('.')}."
    )


def _is_template(file: File, line: int) -> bool:
    """Whether a template's tag stands where the parser stopped, outside quotes."""
    nearby = "\n".join(text[:500] for text in file.lines[max(0, line - 3) : line + 1])
    return bool(_TEMPLATE.search(re.sub(r"""(?<!\w)(["']).*?\1""", "", nearby)))
