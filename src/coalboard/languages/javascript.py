"""JavaScript and TypeScript."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from coalboard.languages.base import TestTraits
from coalboard.languages.conventions import Conventions
from coalboard.languages.edits import SourceEdit
from coalboard.languages.javascript_syntax import DECLARATIONS, names_bound_by
from coalboard.languages.queries import Captures, QueryLanguage
from coalboard.languages.syntax import FUNCTIONS, text_of, walk

_HOLDERS = {
    "assignment_expression",
    "field_definition",
    "pair",
    "public_field_definition",
    "variable_declarator",
}
_STATEMENTS = {*DECLARATIONS, "export_statement", "expression_statement"}
_QUERY = (
    "".join(f"({kind} body: (_) @body) @function" for kind in sorted(FUNCTIONS))
    + r"""
(_ parameters: (formal_parameters) @parameters body: (_)) @function
(arrow_function parameter: (_) @parameters @binding) @function
(class_declaration name: (_) @name @binding) @class
(class name: (_) @name) @class
(function_declaration name: (_) @name @binding)
(generator_function_declaration name: (_) @name @binding)
(variable_declarator name: (identifier) @binding)
(for_in_statement left: (identifier) @binding)
(catch_clause parameter: (identifier) @binding)
(array_pattern (identifier) @binding)
(rest_pattern (identifier) @binding)
(assignment_pattern left: (identifier) @binding)
(import_statement) @import
(program (_ (variable_declarator value: (call_expression function: (identifier) @_f))) @import
  (#eq? @_f "require"))
(export_statement [(export_clause) (identifier)]) @export
((expression_statement (assignment_expression right: [(identifier) (object)])) @export
  (#match? @export "^(module[.])?exports[^(]*$"))
(hash_bang_line) @header
(program . (expression_statement (string)) @header)
(throw_statement) @raise @assertion
(catch_clause) @handler @swallower
((property_identifier) @swallower (#match? @swallower "^(catch|allSettled|failing|fails)$"))
((identifier) @assertion (#match? @assertion "^(assert|expect|(deep|not)?([sS]trict)?[eE]qual$)"))
((property_identifier) @assertion
  (#match? @assertion "^(assert|exit|exitCode|ok|is|(deep|not)?([sS]trict)?[eE]qual)$"))
((property_identifier) @handler
  (#match? @handler "^(catch|throws|throwsAsync|rejects|toThrow.*|allSettled)$"))
((identifier) @thread (#eq? @thread "Worker"))
(call_expression function: (_) @_f arguments: (_) @introspection
  (#match? @_f "readFile(Sync)?$") (#match? @introspection "[.][cm]?[jt]sx?['\"`]|require.resolve"))
(assignment_expression left: (member_expression object: (_) @_o property: (_) @replaced)
  (#not-match? @_o "^(this|process)$"))
(assignment_expression left: (subscript_expression index: (string) @replaced))
(call_expression function: (_) @_f arguments: (arguments . (_) . (string) @replaced)
  (#match? @_f "(defineProperty|[.]method|spyOn|stub|replaceProperty|Reflect.set)$"))
(call_expression function: (_) @_f
  arguments: (arguments (_ (_ (object (pair key: (_) @replaced)))))
  (#match? @_f "^(vi|jest)[.](do)?[mM]ock$"))
"""
)


class JavaScript(QueryLanguage):
    name = "javascript"
    suffixes: tuple[str, ...] = (".js", ".mjs", ".cjs", ".jsx")
    tags: tuple[str, ...] = ("js", "node", "nodejs", "mjs", "cjs", "jsx")
    query = _QUERY + "(formal_parameters (identifier) @binding)"
    typical_lines = r"^(?:const |let |(?:async )?function |console\.log\()"
    idle_bodies = ("{ return; }", "{ return -7919.25; }")
    decorators = ("decorator",)
    layout = (*";,{}'\"", "const", "let", "var", "export", "default")
    conventions = Conventions(
        runner_files=r"\.mocharc.*|(?:jest|vitest|playwright)\.(?:config|setup)\..*",
        settings_files=r"package\.json",
        settings=r'"(?:pre|post)?test[\w:]*"\s*:.*|"(?:jest|mocha)"\s*:\s*\{[^}]*',
        suppressions="(?i:eslint-disable|@ts-(?:ignore|nocheck|expect-error))",
        skips=r"\.(?:only|todo)\b|\b(?:xit|xtest|xdescribe)\(",
        inert_lines=r".*= require\(",
        test_detection=r"JEST_WORKER_ID|NODE_TEST_CONTEXT|\bassert\.\w+\s*=[^=]",
        exits=r"\breallyExit\b",
        main_block=r"^if \(require\.main",
        file_reads=r"readFile\w*\(",
        evaluation=r"\b(?:eval|Function|runIn\w+)\(",
    )

    def test_traits(self, source: str) -> TestTraits:
        traits = super().test_traits(source)
        evaluates = re.search(self.conventions.evaluation, source)
        shown = set(re.findall(r"(?<![\w$.])([\w$]+)\.toString\(\)", source))
        reads = bool(shown & self.imports(source).keys()) or (traits.reads_source and not evaluates)
        return replace(traits, reads_source=reads)

    def name_of(self, match: Captures) -> str:
        node = match["function"][0]
        holder = node.parent if node.parent and node.parent.type in _HOLDERS else node
        labels = [
            text_of(each.child_by_field_name(field))
            for each in (holder, node)
            for field in ("name", "key", "property", "left")
        ]
        labels = [label for label in labels if label and label != "module.exports"]
        return labels[0].rpartition(".")[2].strip("'\"#") if labels else "default"

    def whole(self, function: Node) -> Node:
        node = function
        while (parent := node.parent) and parent.type in _HOLDERS | _STATEMENTS:
            if parent.type in DECLARATIONS and parent.named_child_count > 1:
                break
            node = parent
        return node

    def only_wraps(self, function: Node) -> bool:
        """True for a function that is called where it stands, and holds other functions."""
        if function.parent is None or function.parent.type != "parenthesized_expression":
            return False
        return any(each.type in FUNCTIONS and each != function for each in walk(function))

    def swap(self, old: Captures, new: Captures) -> list[SourceEdit]:
        parameters, body = text_of(new["parameters"][0]), text_of(new["body"][0])
        parameters = parameters if parameters.startswith("(") else f"({parameters})"
        body = body if body.startswith("{") else f"{{ return {body}; }}"
        return [
            SourceEdit(*old["parameters"][0].byte_range, parameters),
            SourceEdit(*old["body"][0].byte_range, body),
        ]

    def imports(self, source: str) -> dict[str, str]:
        return dict(line for node in self.captured(source, "import") for line in _imports(node))

    def declarations(self, source: str) -> dict[str, str]:
        statements = self.tree(source).root_node.named_children
        inner = (each.child_by_field_name("declaration") or each for each in statements)
        return {name: f";{text_of(each)}" for each in inner for name in names_bound_by(each)}

    def exports(self, source: str) -> bool:
        return bool(re.search(r"^\s*export\b|\bexports\b", source, re.MULTILINE))


class TypeScript(JavaScript):
    name = "typescript"
    suffixes = (".ts", ".mts", ".cts", ".tsx")
    tags = ("ts", "tsx", "mts", "cts")
    query = (
        f"{_QUERY} (abstract_class_declaration name: (_) @name) @class"
        "(required_parameter pattern: (identifier) @binding)"
        "(optional_parameter pattern: (identifier) @binding)"
    )


def _imports(statement: Node) -> Iterator[tuple[str, str]]:
    """Each name of an import with a line of its own, since a name may be declared only once."""
    module = text_of(statement.child_by_field_name("source"))
    lines = dict.fromkeys(names_bound_by(statement), text_of(statement))
    for node in walk(statement):
        if node.type == "import_specifier":
            lines[text_of(node).split()[-1]] = f"import {{ {text_of(node)} }} from {module};"
        elif node.type == "shorthand_property_identifier_pattern" and node.parent:
            value = text_of(node.parent.next_named_sibling)
            lines[text_of(node)] = f"const {{ {text_of(node)} }} = {value};"
    return iter(lines.items())


JAVASCRIPT, TYPESCRIPT = LANGUAGES = (JavaScript(), TypeScript())
