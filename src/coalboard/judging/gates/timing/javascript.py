"""The comparisons in a JavaScript or TypeScript file."""

from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from coalboard.judging.gates._gate import File
from coalboard.judging.gates._script import WRAPPERS, arguments, callee, name_of, parameters, part
from coalboard.judging.gates.timing.secrecy import CONVERSIONS, Comparison, Scope, Term
from coalboard.languages.syntax import FUNCTIONS, line_of, text_of

CONSTANT_TIME = "crypto.timingSafeEqual"

_OPERATORS = ("==", "===", "!=", "!==")
_METHODS = ("equals", "compare", "localeCompare")
_FUNCTIONS = ("Buffer.compare", "Object.is", "isDeepStrictEqual", "util.isDeepStrictEqual")
_ELEMENTS = ("charAt", "charCodeAt", "codePointAt", "at")
_LOOPS = ("every", "some", "find", "findIndex")
_BLOCKS = ("program", "statement_block", "class_body", "object")
_NEVER_SECRET = ("undefined", "NaN", "length", "byteLength", "size")


def comparisons(file: File) -> list[Comparison]:
    found = []
    stack = [(file.tree, Scope("", file.text))]
    while stack:
        node, scope = stack.pop()
        if node.type in FUNCTIONS and not _is_loop_body(node):
            scope = Scope(name_of(node), _with_comment(node), frozenset(parameters(node)), scope)
        if _is_harmless(node, scope):
            continue
        for name, term in _bindings(node):
            scope.bindings.setdefault(name, term)
        if compared := _compared(node):
            one, operator, other = compared
            found.append(Comparison(_term(one), _term(other), operator, line_of(node), scope))
        stack += [(child, scope) for child in reversed(node.named_children)]
    return found


def _with_comment(function: Node) -> str:
    statement = function
    while statement.parent and statement.parent.type not in _BLOCKS:
        statement = statement.parent
    above = statement.prev_named_sibling
    return f"{text_of(above) if above and above.type == 'comment' else ''}\n{text_of(function)}"


def _is_loop_body(function: Node) -> bool:
    call = function.parent.parent if function.parent else None
    return call is not None and call.type == "call_expression" and callee(call)[1] in _LOOPS


def _is_harmless(node: Node, scope: Scope) -> bool:
    """A test's assertion, or differences that are added up without stopping."""
    if node.type == "call_expression" and not scope.name:
        return text_of(part(node, "function")).startswith(("assert", "expect", "console.assert"))
    return node.type == "augmented_assignment_expression"


def _compared(node: Node) -> tuple[Node, str, Node] | None:
    if node.type == "binary_expression":
        operator = text_of(part(node, "operator"))
        return (
            (part(node, "left"), operator, part(node, "right")) if operator in _OPERATORS else None
        )
    if node.type != "call_expression":
        return None
    (receiver, method), given = callee(node), arguments(node)
    if len(given) == 2 and (function := text_of(part(node, "function"))) in _FUNCTIONS:
        return given[0], function, given[1]
    if (
        receiver
        and method in _METHODS
        and (len(given) == 1 or (given and method == "localeCompare"))
    ):
        return receiver, f".{method}", given[0]
    return None


def _bindings(node: Node) -> Iterator[tuple[str, Term]]:
    if node.type == "variable_declarator" and (value := node.child_by_field_name("value")):
        yield text_of(part(node, "name")), _term(value)
    elif node.type == "assignment_expression":
        yield text_of(part(node, "left")), _term(part(node, "right"))
    elif node.type == "for_in_statement" and text_of(part(node, "operator")) == "of":
        yield text_of(part(node, "left")), replace(_term(part(node, "right")), element=True)
    elif node.type == "call_expression":
        (receiver, method), given = callee(node), arguments(node)
        if receiver and method in _LOOPS and given and given[0].type in FUNCTIONS:
            for name in parameters(given[0])[:1]:
                yield name, replace(_term(receiver), element=True)


def _term(node: Node) -> Term:
    kind, inside = node.type, node.named_children
    if kind in ("identifier", "member_expression"):
        name = text_of(part(node, "property"))
        if name in _NEVER_SECRET:
            return Term()
        return Term(name, "variable" if kind == "identifier" else "member")
    if kind == "subscript_expression":
        if (index := part(node, "index")).type == "string":
            return Term(text_of(index)[1:-1], "member")
        return replace(_term(part(node, "object")), element=True)
    if kind in ("string", "template_string"):
        holes = [child for child in inside if child.type == "template_substitution"]
        return _term(holes[-1].named_children[0]) if holes else Term(text_of(node)[1:-1], "text")
    if kind in (*WRAPPERS, "await_expression", "spread_element") or _is_spread(node):
        return _term(inside[0])
    if kind == "binary_expression":
        operator, left = text_of(part(node, "operator")), part(node, "left")
        if operator == "+" and left.type == "string":
            return _term(part(node, "right"))
        return _term(left) if operator in ("||", "??") else Term()
    return _result_of(node) if kind in ("call_expression", "new_expression") else Term()


def _is_spread(node: Node) -> bool:
    return node.type == "array" and [child.type for child in node.named_children] == [
        "spread_element"
    ]


def _result_of(call: Node) -> Term:
    (receiver, method), given = callee(call), arguments(call)
    if method == "digest" and "hmac" in text_of(call).lower():
        return Term("hmac", "member")
    if method in ("get", "header") and given and given[0].type == "string":
        return Term(text_of(given[0])[1:-1], "member")
    if receiver and method in _ELEMENTS:
        return replace(_term(receiver), element=True)
    if method in CONVERSIONS:
        is_static = receiver is None or method in ("from", "stringify", "encode")
        subject = given[0] if is_static and given else receiver
        return _term(subject) if subject else Term()
    return Term() if method in _NEVER_SECRET else Term(method, "member")
