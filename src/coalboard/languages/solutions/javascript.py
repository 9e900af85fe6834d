"""The SolutionReader for JavaScript."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from coalboard.languages import syntax
from coalboard.languages.javascript_syntax import (
    CLASSES,
    DECLARATIONS,
    bound,
    field,
    free,
    loadable,
    parts,
    pattern_names,
    root_of,
    spliced,
)
from coalboard.languages.solutions.javascript_tests import steps
from coalboard.languages.solutions.parts import ANONYMOUS, Kind, Parameter, Signature, Statement
from coalboard.languages.syntax import line_of, text_of

__all__ = ["loadable", "mutants", "statements", "steps"]

SUFFIX = ".js"
AWAITED = "await {}"
CONSTRUCT = "new {}"
ASSIGN = "const {} = {};"
THUNK = "() => {}"
RETURNS_FUNCTION = r"return (?:async|func|\()"

_DEMO = re.compile(r"\b(?:console\.|assert\b|expect\(|process\.exit|require\.main)")
_EXPORTED = re.compile(r"(?:module\.)?exports(?:\.(\w+))?")
_STUB_BODY = re.compile(r"\{(?:\s|//.*\n|/\*[^*]*\*/|\.\.\.|throw .*(?i:implement|todo).*\n?)*\}")
_NAMED = re.compile(r"^(?:export |default |async )*(?:function\*?|class|const|let) +([\w$]+)", re.M)
_OPPOSITES = [("+", "-"), ("+=", "-="), ("&&", "||"), ("===", "!=="), ("==", "!=")]
_OPPOSITES += [("<", ">="), (">", "<="), ("*", "/"), ("true", "false")]
_SWAPS = {**dict(_OPPOSITES), **{new: old for old, new in _OPPOSITES}, "%": "/"}


def statements(source: str) -> list[Statement]:
    return [_statement(node) for node in parts(root_of(source))]


def _statement(node: Node) -> Statement:
    text = text_of(node)
    if node.has_error:
        bad = next((p for p in syntax.walk(node) if p.is_error or p.is_missing), node)
        fault = f"invalid syntax on line {line_of(bad)}"
        return Statement("broken", text, frozenset(_NAMED.findall(text)), fault=fault)
    inner = field(node, "declaration") or node
    name, definition = _definition(inner)
    if definition is None:
        return Statement(_kind(inner, text), text, bound(inner), free(node))
    return Statement(
        "class" if definition.type in CLASSES else "function",
        text,
        bound(inner) | {name},
        free(node),
        tuple(_signatures(name, definition)),
        bool(_STUB_BODY.fullmatch(text_of(field(definition, "body")))),
    )


def _definition(node: Node) -> tuple[str, Node | None]:
    """The name and node of the function or class that a statement defines, if any."""
    name, value = text_of(field(node, "name")), field(node, "value") or node
    first = next(iter(parts(node)), None)
    if node.type in DECLARATIONS:
        name, value = text_of(field(first, "name")), field(first, "value") or node
    elif exported := _EXPORTED.fullmatch(text_of(field(first, "left"))):
        value = field(first, "right") or node
        name = exported[1] or text_of(field(value, "name"))
    if name and value.type == "call_expression" and (inner := _wrapped(value)):
        value = inner
    return (name or ANONYMOUS, value) if value.type in syntax.FUNCTIONS | CLASSES else ("", None)


def _wrapped(call: Node) -> Node | None:
    """The function in `memoize(async (x) => …)`, or the one that `(() => { … })()` returns."""
    callee = field(call, "function")
    if callee and callee.type == "identifier":
        inner = parts(field(call, "arguments"))[:1]
    else:
        body = field(next(iter(parts(callee)), None), "body")
        inner = [
            p for last in parts(body)[-1:] if last.type == "return_statement" for p in parts(last)
        ]
    plain = text_of(callee) not in ("setTimeout", "setInterval")
    return next((node for node in inner if plain and node.type in syntax.FUNCTIONS), None)


def _kind(node: Node, text: str) -> Kind:
    if node.type == "import_statement" or re.search(r"^[^=]*=\s*require\(", text):
        return "import"
    if node.type in DECLARATIONS:
        return "variable"
    if node.type == "export_statement" or _EXPORTED.match(text):
        return "export"
    assigns = any(part.type == "assignment_expression" for part in parts(node)[:1])
    return "demo" if _DEMO.search(text) and not assigns else "other"


def _signatures(name: str, node: Node) -> Iterator[Signature]:
    if node.type in CLASSES:
        for method in parts(field(node, "body")):
            if method.type == "method_definition":
                full = f"{name}.{text_of(field(method, 'name'))}"
                yield from _signatures(full.removesuffix(".constructor"), method)
        return
    single = field(node, "parameter")
    parameters = tuple(
        Parameter(next(pattern_names(part), ""), optional=part.type != "identifier")
        for part in ([single] if single else parts(field(node, "parameters")))
    )
    promises = re.search(r"\basync\b|\.then\(|\bPromise\b|\.finally\(", text_of(node))
    yield Signature(name, parameters, bool(promises))


def mutants(source: str) -> Iterator[str]:
    root = root_of(source)
    for node in syntax.walk(root):
        if mistake := _mistake(node):
            mutant = spliced(root, [(node, mistake)])
            # Every test would catch a syntax error, such as `function/` for `function*`.
            if not root_of(mutant).has_error:
                yield mutant


def _mistake(node: Node) -> str | None:
    """A wrong text to put in the node's place, if there is a simple one."""
    if node.type in _SWAPS and not node.child_count:
        return _SWAPS[node.type]
    if node.type == "number":
        return f"({text_of(node)} + 1)"
    if node.type == "return_statement" and parts(node):
        return "return null;"
    is_block = node.type in ("statement_block", "class_body")
    return "null" if node == field(node.parent, "body") and not is_block else None
