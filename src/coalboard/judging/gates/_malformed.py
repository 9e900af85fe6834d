"""What the syntax gates share: where a parse error is, and whether it is a defect."""

import re
from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node

from coalboard.domain.rulings import Finding
from coalboard.judging.gates._gate import File, Gate, Rule
from coalboard.languages.syntax import last_line_of, line_of, walk

_RULE = Rule("syntax-error", "verified", "high", "correctness", "A parser refuses the file.")
_ERROR_LINES = 5
_TEMPLATE = re.compile(
    r"\{%-?\s*\w+.*%\}|<%[=-]?\s.*%>|(?<![$=])\{\{-?\s*[.$]?[a-zA-Z_][^{}:\n]*\}\}|\{\{/\*"
)
_EXCERPT = re.compile(r"\.\.\.|…|>>>|^ *[%!$]|<[\w -]+>|:\s*\Z", re.MULTILINE)


def malformed(
    gate: Gate, file: File, language: str, line: int, why: str, doubt: str | None = None
) -> Iterator[Finding]:
    """The finding for a parse error, unless the file is an excerpt or a template.

    `doubt` says why another parser may accept the file, and makes the finding suspected.
    """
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


def first_error(root: Node) -> Node:
    """The first error that is short enough to point at. An outer one may span the file."""
    node = error = root
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
        if node.is_error or node.is_missing:
            error = node
            if last_line_of(node) - line_of(node) < _ERROR_LINES:
                break
    return error


def has_unpaired_brackets(file: File) -> bool:
    """True if the counts of tokens and of characters both show an unpaired bracket."""
    tokens = Counter(node.type for node in walk(file.tree) if not node.is_missing)
    tokens["{"] += tokens["${"]
    return any(
        0 != tokens[left] - tokens[right] == file.text.count(left) - file.text.count(right)
        for left, right in (("(", ")"), ("[", "]"), ("{", "}"))
    )
