"""Rewrites a syntax tree as plain script: no imports or types, and `^` as a call to `__xor`."""

from collections.abc import Iterator

from tree_sitter import Node

_TYPES = frozenset({"type_arguments", "type_parameters", "accessibility_modifier", "readonly"})
_CASTS = frozenset({"as_expression", "non_null_expression", "satisfies_expression"})


def walk(node: Node) -> Iterator[Node]:
    stack = [node]
    while stack:
        yield (node := stack.pop())
        stack += reversed(node.named_children)


def text_of(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""


def plain_script(node: Node) -> str:
    """Returns the node's source as JavaScript that `harness.js` can run."""
    if node.type in _TYPES or node.type.endswith("_annotation"):
        return ""
    if node.type in _CASTS:
        return plain_script(node.children[0])
    if node.type == "import_statement":
        return _as_require(node)
    if node.type == "import":
        return "__import"
    if node.type == "optional_parameter":
        return _joined(node).replace("?", "", 1)
    if node.type == "binary_expression" and text_of(node.child_by_field_name("operator")) == "^":
        return f"__xor({plain_script(node.children[0])}, {plain_script(node.children[-1])})"
    return _joined(node)


def _joined(node: Node) -> str:
    source, parts, position = node.text or b"", [], 0
    for child in node.children:
        gap = source[position : child.start_byte - node.start_byte]
        parts += [gap.decode(errors="replace"), plain_script(child)]
        position = child.end_byte - node.start_byte
    return "".join(parts) + source[position:].decode(errors="replace")


def _as_require(statement: Node) -> str:
    module = f"require({text_of(statement.child_by_field_name('source'))})"
    bindings = []
    for node in walk(statement):
        if node.type == "import_specifier":
            name, alias = node.named_children[0], node.named_children[-1]
            bindings.append(f"{text_of(alias)} = {module}.{text_of(name)}")
        elif node.type in ("import_clause", "namespace_import"):
            whole = (child for child in node.named_children if child.type == "identifier")
            bindings += [f"{text_of(child)} = {module}" for child in whole]
    return f"var {', '.join(bindings)}"
