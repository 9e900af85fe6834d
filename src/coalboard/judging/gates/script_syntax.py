"""The syntax of JavaScript and TypeScript.

Tree-sitter's grammars lag behind the languages, so an error of theirs is only suspected. It is
verified where brackets do not pair up, or where Node refuses the file as well.
"""

import re
from collections.abc import Iterator

from tree_sitter import Node

from coalboard.domain.execution import Job
from coalboard.domain.rulings import Finding
from coalboard.judging.gates._gate import File, Gate, NotCheckedError
from coalboard.judging.gates._malformed import first_error, has_unpaired_brackets, malformed
from coalboard.languages.syntax import line_of, parse, text_of, walk

_DOUBT = "One parser refuses it, but the syntax may be newer than that parser."
_BEYOND_NODE = ("jsx_opening_element", "jsx_self_closing_element", "decorator")
# Syntax that is newer than the grammar, and an older form that stands in the same places.
_NEWER_SYNTAX = (
    (r"\bexport +type +(?=\*)", "export "),
    (r"\bimport +(?:defer|source) +(?!from\b)(?=[*\w])", "import "),
    (r"\bexport +import +(?:type +)?(?=\w+ *= *require\b)", "import "),
    (r"(?<=[<,])(\s*)(?:in +out|in|out) +(?=[\w$]+\s*(?:[,>=]|extends\b))", r"\1"),
    (r"\b(?:accessor|override) +(?=[#\w$])", ""),
    (r"\bfor( +await)? *\((?:await +)?using +(?!of\b)", r"for\1 (const "),
    (r"""(\bfrom *(["'])[^"'\n]*\2) *(?:with|assert) *\{[^{}\n]*\}""", r"\1"),
    (r"""\bimport\( *(["'])[^"'\n]*\1 *\)""", "imported"),
    (r"(?<!declare )\bglobal *\{", "namespace g {"),
    (r"\bexport +default +function *(?=[(<])", "export default function f"),
    (r"(?<=[\w$])<[^<>`\n]*(?:<[^<>`\n]*>[^<>`\n]*)?>(?=`)", ""),
    (r"(?m)^([ \t]*)(?:in|instanceof)(?=\??:)", r"\1name"),
    (r"(?m)^([ \t]*)(?=<[\w$][^\n]*>\(.*\): )", r"\1call"),
)
# The import that cannot be found keeps a module from running once it has been parsed.
_ASK_NODE = """
const source = require("node:fs").readFileSync(0, "utf8").replace(/^#!.*/, "");
try {
  require("node:vm").compileFunction(source);
  console.log("false");
} catch {
  const module = Buffer.from(source + '\\n;import "node:absent";').toString("base64");
  import("data:text/javascript;base64," + module).catch((error) =>
    console.log(error instanceof SyntaxError));
}
"""


class ScriptSyntax(Gate):
    name = "JavaScript and TypeScript syntax"
    languages = ("javascript", "typescript")

    def inspect(self, file: File) -> Iterator[Finding]:
        if not file.tree.has_error:
            return
        root = parse(_in_older_syntax(file.text), file.language).root_node
        if not root.has_error:
            return
        if "@flow" in file.text[:2000] or "@noflow" in file.text[:2000]:
            raise NotCheckedError("it uses Flow")
        error = first_error(root)
        is_invalid = has_unpaired_brackets(file) or self._node_refuses(file)
        if is_invalid is False:
            return
        language = "JavaScript" if file.language == "javascript" else "TypeScript"
        doubt = None if is_invalid else _DOUBT
        yield from malformed(self, file, language, line_of(error), _describe(error), doubt)

    def _node_refuses(self, file: File) -> bool | None:
        """Whether Node refuses the file, or None if Node cannot tell."""
        is_plain = (
            file.language == "javascript"
            and not any(node.type in _BEYOND_NODE for node in walk(file.tree))
            and parse(file.text, "typescript").root_node.has_error
        )
        if self.project.lab is None or not is_plain:
            return None
        run = self.project.lab.execute(Job("javascript", _ASK_NODE, stdin=file.text))
        return {"true": True, "false": False}.get(run.stdout.strip())


def _in_older_syntax(source: str) -> str:
    """The source, line for line, with what the grammar does not know yet put in older words."""
    for pattern, older in _NEWER_SYNTAX:
        source = re.sub(pattern, older, source)
    return source


def _describe(error: Node) -> str:
    if error.is_missing:
        return f"`{error.type}` is missing"
    opening = text_of(error).strip().partition("\n")[0][:40]
    return f"it cannot be parsed at `{opening}`"


GATE = ScriptSyntax
