"""The imports of JavaScript and TypeScript, and the names that such a module offers."""

import re
from collections.abc import Collection, Iterator

from tree_sitter import Node

from coalboard.judging.gates._gate import File
from coalboard.judging.gates._removals.imports import CONDITIONAL, Import, Modules
from coalboard.judging.gates._script import part
from coalboard.languages.javascript_syntax import field, names_bound_by, parts
from coalboard.languages.syntax import ancestors, line_of, text_of, walk
from coalboard.runners.node_imports import SUFFIX, resolve

_EXPORTS = re.compile(r"(?:module\.)?exports")
_DECLARED = "A declaration file has the module's name, and serves an import of types."


class ScriptModules(Modules):
    languages = ("javascript", "typescript")
    suffixes = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".json", ".css")

    def imports(self, file: File) -> Iterator[Import]:
        for node in walk(file.tree):
            source = field(node, "source")
            if source and node.type in ("import_statement", "export_statement"):
                module = text_of(source)[1:-1]
                doubt = _DECLARED if self._has_declarations(module, file) else ""
                yield Import(line_of(node), module, doubt=doubt)
                yield from (Import(line, module, name) for line, name in _named_imports(node))
            elif module := _required_module(node):
                around = {each.type for each in ancestors(node)}
                is_caught = node.next_named_sibling and text_of(node.next_named_sibling) == "catch"
                if "try_statement" not in around and not is_caught:
                    is_rare = around & {"if_statement", "ternary_expression", "binary_expression"}
                    for name in ("", *_destructured(node)):
                        yield Import(line_of(node), module, name, CONDITIONAL if is_rare else "")

    def resolve(self, module: str, importer: str) -> str:
        return resolve(self.project.files, module, importer)

    def read_exports(self, file: File) -> frozenset[str] | None:
        if file.language not in self.languages or file.tree.has_error:
            return None
        names: set[str] = set()
        for node in walk(file.tree):
            found: Collection[str] | None = []
            if node.type == "export_statement":
                found = self._exported(node, file.path)
            elif node.type in ("identifier", "member_expression") and _is_exports(node):
                found = _names_assigned(node)
            if found is None:
                return None
            names.update(found)
        return frozenset(names) if names or "export" in file.text else None

    def _has_declarations(self, module: str, importer: File) -> bool:
        stem = SUFFIX.sub("", module)
        return importer.language == "typescript" and any(
            self.resolve(stem + ending, importer.path) for ending in (".d.ts", "/index.d.ts")
        )

    def _exported(self, statement: Node, path: str) -> Collection[str] | None:
        kinds = {child.type: child for child in statement.children}
        if "*" in kinds:
            source = text_of(field(statement, "source"))[1:-1]
            return self.exports(self.resolve(source, path))
        if "default" in kinds:
            return ["default"]
        if clause := kinds.get("export_clause"):
            return [text_of(each).split()[-1].strip("'\"") for each in clause.named_children]
        if namespace := kinds.get("namespace_export"):
            return [text_of(namespace).split()[-1]]
        return names_bound_by(statement) or None


def _named_imports(statement: Node) -> Iterator[tuple[int, str]]:
    for node in walk(statement):
        if node.type in ("import_specifier", "export_specifier"):
            yield line_of(node), text_of(field(node, "name"))
        elif node.type == "identifier" and node.parent and node.parent.type == "import_clause":
            yield line_of(node), "default"


def _required_module(node: Node) -> str:
    """The module of a call such as `require("./a")` or `import("./a")`, or the empty string."""
    if node.type != "call_expression":
        return ""
    arguments = field(node, "arguments")
    first = arguments.named_children[0] if arguments and arguments.named_children else None
    is_import = text_of(field(node, "function")) in ("require", "import")
    return text_of(first)[1:-1] if is_import and first and first.type == "string" else ""


def _destructured(call: Node) -> Iterator[str]:
    """The names in `const {a, b: c} = require(…)`. One with a default value may be absent."""
    holder = next((each for each in ancestors(call) if each.type != "await_expression"), None)
    pattern = field(holder, "name")
    for each in pattern.named_children if pattern and pattern.type == "object_pattern" else ():
        if "=" not in text_of(each):
            yield text_of(part(each, "key"))


def _is_exports(node: Node) -> bool:
    """Whether the node is `exports` or `module.exports`, or a `module` that is passed around."""
    holder = node.parent.type if node.parent else ""
    is_passed = holder not in ("member_expression", "binary_expression")
    return bool(_EXPORTS.fullmatch(text_of(node))) or (text_of(node) == "module" and is_passed)


def _names_assigned(exports: Node) -> list[str] | None:
    """The names that one mention of `exports` adds, with `default`. None if it may add any."""
    parent = exports.parent or exports
    if parent.type == "member_expression":
        return [text_of(field(parent, "property")), "default"]
    value = field(parent, "right")
    if parent.type != "assignment_expression" or not value or value.type != "object":
        return None
    keys = (field(each, "key") or part(each, "name") for each in parts(value))
    names = [text_of(key).strip("'\"") for key in keys]
    return [*names, "default"] if all(re.fullmatch(r"[\w$]+", name) for name in names) else None
