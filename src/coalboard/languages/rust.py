"""Rust."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from coalboard.languages.conventions import Conventions
from coalboard.languages.queries import QueryLanguage
from coalboard.languages.syntax import text_of

_VALUES = (
    (r"|\(\)", ["()"]),
    (r"bool", ["false", "true"]),
    (r"[iu](\d+|size)", ["0", "79"]),
    (r"f\d+", ["0.0", "-7919.25"]),
    (r"String|&('\w+ )?str", ['"".into()', '"?".into()']),
    (r"(Option|Vec|VecDeque|(Hash|BTree)(Map|Set))<.*", ["Default::default()"]),
)


class Rust(QueryLanguage):
    name = "rust"
    suffixes = (".rs",)
    tags = ("rs",)
    test_paths = r"(^|/)(benches/|tests?\.rs$)|_tests\.rs$"
    decorators = ("attribute_item",)
    conventions = Conventions(
        settings_files=r"Cargo\.toml",
        settings="^(?:autotests|test|harness) *=.*",
        skips=r"#\[ignore",
        inert_lines="use ",
        inline_tests=r"#\[cfg\(test\)\]",
        test_detection=r"cfg!\(test\)",
        file_reads=r"include_str!\(",
    )
    query = r"""
    (function_item name: (_) @name @binding parameters: (_) @parameters body: (_) @body) @function
    (impl_item type: [(type_identifier) @name (generic_type type: (_) @name)]) @class
    (trait_item name: (_) @name @binding) @class
    (mod_item name: (_) @name) @class
    (parameter pattern: (identifier) @binding)
    (closure_parameters (identifier) @binding)
    (let_declaration pattern: [(identifier) @binding (tuple_pattern (identifier) @binding)])
    (for_expression pattern: (identifier) @binding)
    (const_item name: (_) @binding)
    (static_item name: (_) @binding)
    (struct_item name: (_) @binding)
    (enum_item name: (_) @binding)
    (source_file (use_declaration) @import)
    (source_file [(inner_attribute_item) (line_comment (inner_doc_comment_marker))] @header)
    (macro_invocation macro: (_) @_m (#match? @_m "assert|panic$|^unreachable$")) @raise @assertion
    (call_expression function: (field_expression field: (_) @_f) (#eq? @_f "expect")) @assertion
    ((identifier) @handler @assertion (#eq? @handler "should_panic"))
    ((identifier) @handler @swallower (#eq? @handler "catch_unwind"))
    ([(identifier) (field_identifier)] @thread (#match? @thread "^(spawn.*|par_iter|thread)$"))
    ((string_literal) @introspection (#match? @introspection "[.]rs\"$"))
    """

    def bodies_for(self, function: Node) -> Sequence[str]:
        """Bodies that return at once. The old body stays, for a crate that denies warnings."""
        returned, body = map(function.child_by_field_name, ("return_type", "body"))
        values = _values_of(text_of(returned))
        return [f"{{ if true {{ return {value}; }} {text_of(body)[1:]}" for value in values]

    def imports(self, source: str) -> dict[str, str]:
        """Each name of a `use` with a line of its own, since a name may be imported only once."""
        uses = (node.child_by_field_name("argument") for node in self.captured(source, "import"))
        paths = (path.removesuffix("::self") for use in filter(None, uses) for path in _paths(use))
        return {re.split(r"[:\s]", path)[-1]: f"use {path};" for path in paths}


def _values_of(kind: str) -> list[str]:
    """Expressions of a type. There are none for a type of the project's own."""
    if inner := re.fullmatch(r"(?:\w+::)*Result<([^,]*?)(?:,.*)?>", kind, re.DOTALL):
        return [f"Ok({value})" for value in _values_of(inner[1].strip())]
    return next((values for kinds, values in _VALUES if re.fullmatch(kinds, kind, re.DOTALL)), [])


def _paths(use: Node) -> Iterator[str]:
    if use.type == "use_list":
        parts = (part for part in use.named_children if not part.type.endswith("comment"))
        yield from (path for part in parts for path in _paths(part))
    elif use.type == "scoped_use_list":
        prefix = text_of(use.child_by_field_name("path"))
        yield from (f"{prefix}::{path}" for path in _paths(use.named_children[-1]))
    else:
        yield text_of(use)


(RUST,) = LANGUAGES = (Rust(),)
