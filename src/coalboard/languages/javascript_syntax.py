"""Finds the names in JavaScript, and rewrites its module syntax as CommonJS."""

from collections.abc import Iterable, Iterator

from tree_sitter import Node

from coalboard.languages import syntax
from coalboard.languages.edits import SourceEdit, splice
from coalboard.languages.syntax import text_of

DECLARATIONS = frozenset({"lexical_declaration", "variable_declaration"})
CLASSES = frozenset({"class", "class_declaration"})
_PATTERN_FIELDS = ("pattern", "left", "value", "alias")
_BINDERS = {
    "variable_declarator": "name",
    "arrow_function": "parameter",
    "catch_clause": "parameter",
    "for_in_statement": "left",
    **dict.fromkeys((syntax.FUNCTIONS | CLASSES) - {"arrow_function", "method_definition"}, "name"),
}


def root_of(source: str) -> Node:
    return syntax.parse(source, "javascript").root_node


def parts(node: Node | None) -> list[Node]:
    """The node's named children, without comments."""
    return [child for child in node.named_children if child.type != "comment"] if node else []


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def spliced(node: Node, edits: Iterable[tuple[Node, str]]) -> str:
    """The node's text with parts replaced. An edit inside an earlier one is dropped."""
    start = node.start_byte
    shifted = (
        SourceEdit(part.start_byte - start, part.end_byte - start, new) for part, new in edits
    )
    return splice(text_of(node), shifted)


def pattern_names(node: Node | None) -> Iterator[str]:
    """The names that a parameter list, a destructuring pattern or an import binds."""
    if node is None:
        return
    if node.type in ("identifier", "shorthand_property_identifier_pattern"):
        yield text_of(node)
    elif inner := [part for name in _PATTERN_FIELDS if (part := field(node, name))]:
        yield from pattern_names(inner[0])
    else:
        for child in parts(node):
            yield from pattern_names(child)


def names_bound_by(statement: Node) -> list[str]:
    """The names that a statement declares or imports, in the scope where it stands."""
    node = field(statement, "declaration") or statement
    if node.type in DECLARATIONS:
        return [name for part in parts(node) for name in pattern_names(field(part, "name"))]
    if node.type == "import_statement":
        return list(pattern_names(node))
    return [text_of(name)] if (name := field(node, "name")) else []


def bound(statement: Node) -> frozenset[str]:
    return frozenset(names_bound_by(statement))


def declared(node: Node) -> set[str]:
    """The names that are bound anywhere within the node."""
    names: set[str] = set()
    for part in syntax.walk(node):
        if part.type in ("formal_parameters", "import_clause"):
            names.update(pattern_names(part))
        elif part.type in _BINDERS:
            names.update(pattern_names(field(part, _BINDERS[part.type])))
    return names


def free(node: Node) -> frozenset[str]:
    """The names that the node uses and declares nowhere."""
    kinds = ("identifier", "shorthand_property_identifier")
    names = {text_of(part) for part in syntax.walk(node) if part.type in kinds}
    return frozenset(names - declared(node))


def requires(node: Node) -> dict[str, str]:
    """By the name that an `import` binds, an expression for its value."""
    module = f"require({text_of(field(node, 'source'))})"
    found = {}
    for part in syntax.walk(node):
        if part.type == "import_specifier":
            name = text_of(field(part, "name"))
            found[text_of(field(part, "alias")) or name] = f"{module}.{name}"
        elif part.type == "namespace_import":
            found[text_of(parts(part)[0])] = module
        elif part.type == "identifier" and part.parent and part.parent.type == "import_clause":
            found[text_of(part)] = f"{module}.default ?? {module}"
    return found


def loadable(source: str) -> str:
    """The source as CommonJS, with every statement on its original line."""
    root = root_of(source)
    edits = [(node, _as_commonjs(node)) for node in root.named_children]
    # Line numbers have to survive, since findings cite them.
    padded = (
        (node, text + "\n" * (text_of(node).count("\n") - text.count("\n"))) for node, text in edits
    )
    return "\n" * root.start_point[0] + spliced(root, padded).replace("import.meta", "({})")


def _as_commonjs(node: Node) -> str:
    if node.type == "hash_bang_line":
        return ""
    if node.type == "import_statement":
        if len(node.named_children) == 1:  # It binds no name, and is there for its effect.
            return f"require({text_of(field(node, 'source'))});"
        return "".join(f"const {name} = {value};" for name, value in requires(node).items())
    if node.type != "export_statement":
        return text_of(node)
    if declaration := field(node, "declaration"):
        exports = "".join(f"exports.{name} = {name};" for name in sorted(bound(declaration)))
        return f"{text_of(declaration)};{exports}"
    value = field(node, "value")
    return f"exports.default = {text_of(value)};" if value else ""
