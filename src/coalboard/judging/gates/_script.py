"""Reads the calls, names and parameters in JavaScript and TypeScript syntax trees."""

from tree_sitter import Node

from coalboard.languages.javascript_syntax import parts
from coalboard.languages.syntax import text_of, walk

WRAPPERS = ("parenthesized_expression", "non_null_expression", "as_expression")
"""Nodes whose value is that of their first child."""

_NAMES = ("identifier", "shorthand_property_identifier_pattern")


def part(node: Node, field: str) -> Node:
    """The child in that field, or the node itself where it has none."""
    return node.child_by_field_name(field) or node


def arguments(call: Node) -> list[Node]:
    return parts(call.child_by_field_name("arguments"))


def callee(call: Node) -> tuple[Node | None, str]:
    """The receiver, if any, and the name of what is called."""
    function = call.child_by_field_name("function") or part(call, "constructor")
    if function.type == "member_expression":
        return part(function, "object"), text_of(part(function, "property"))
    return None, text_of(function) if function.type == "identifier" else ""


def name_of(function: Node) -> str:
    """A function's own name, or that of what it is assigned to."""
    if name := function.child_by_field_name("name"):
        return text_of(name)
    holder = function.parent
    for field in ("name", "left", "key", "property"):
        if holder and (name := holder.child_by_field_name(field)):
            return text_of(name)
    return ""


def declared_names(pattern: Node) -> list[str]:
    """Every identifier in a binding pattern, outside its type annotations."""
    return [
        text_of(node) for node in walk(pattern, prune=("type_annotation",)) if node.type in _NAMES
    ]


def parameters(function: Node) -> list[str]:
    listed = function.child_by_field_name("parameters") or function.child_by_field_name("parameter")
    return declared_names(listed) if listed else []
