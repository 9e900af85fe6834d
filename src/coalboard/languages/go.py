"""Go."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from coalboard.languages.conventions import Conventions
from coalboard.languages.edits import SourceEdit, splice
from coalboard.languages.queries import Captures, QueryLanguage
from coalboard.languages.syntax import text_of, walk

_QUALIFIED = ("selector_expression", "qualified_type")
_ODD_VALUES = (("u?int.*|float.*|byte|rune", "79"), ("bool", "true"), ("string", '"?"'))


class Go(QueryLanguage):
    name = "go"
    suffixes = (".go",)
    tags = ("golang",)
    layout = (";", ",", "\n")
    conventions = Conventions(test_detection=r"testing\.Testing\(", file_reads=r"ReadFile\(")
    query = r"""
    (function_declaration name: (_) @name @binding parameters: (_) @parameters body: (_) @body)
      @function
    (method_declaration
      receiver: (parameter_list (parameter_declaration type: [
        (type_identifier) @owner (generic_type type: (_) @owner)
        (pointer_type [(type_identifier) @owner (generic_type type: (_) @owner)])]))
      name: (_) @name parameters: (_) @parameters body: (_) @body) @function
    (method_declaration receiver: (_) @receiver) @function
    (function_declaration result: (_) @result) @function
    (method_declaration result: (_) @result) @function
    (parameter_declaration (identifier) @binding)
    (short_var_declaration left: (_ (identifier) @binding))
    (range_clause left: (_ (identifier) @binding))
    (var_spec (identifier) @binding)
    (const_spec (identifier) @binding)
    (type_spec name: (_) @binding)
    (package_clause) @header
    (import_spec) @import
    (go_statement) @thread
    ((field_identifier) @thread (#match? @thread "^(Go|Parallel|AfterFunc)$"))
    (call_expression function: (_) @_f (#eq? @_f "panic")) @raise @assertion
    (call_expression function: (_) @assertion
      (#match? @assertion "^(assert|require)[.]|[.](Errorf|Fatalf?|Fail|FailNow)$")
      (#not-eq? @assertion "fmt.Errorf"))
    (call_expression function: (_) @_f arguments: (_ (_)) (#match? @_f "[.]Error$")) @assertion
    ((comment) @assertion (#match? @assertion "^// ?(Unordered o|O)utput:"))
    ((identifier) @handler @swallower (#eq? @handler "recover"))
    ((import_spec) @introspection (#match? @introspection "\"go/(ast|parser|scanner)\""))
    ((interpreted_string_literal) @introspection (#match? @introspection "[.]go\"$"))
    ((comment) @introspection (#match? @introspection "^//go:(embed .*[.]go|linkname)"))
    """

    def is_test_file(self, path: str) -> bool:
        return path.endswith("_test.go") or "testdata" in path.split("/")

    def bodies_for(self, function: Node) -> Sequence[str]:
        """Bodies that return at once. The old body stays, since Go refuses an unused import."""
        result, body = map(function.child_by_field_name, ("result", "body"))
        types = [text_of(result)] if result else []
        if result and result.type == "parameter_list":
            types = [
                text_of(each.child_by_field_name("type"))
                for each in result.named_children
                for _ in each.children_by_field_name("name") or [each]
                if each.type != "comment"
            ]
        zeros = [f"*new({kind})" for kind in types]
        odd = [
            next((value for kinds, value in _ODD_VALUES if re.fullmatch(kinds, kind)), zero)
            for kind, zero in zip(types, zeros, strict=True)
        ]
        returns = dict.fromkeys(", ".join(values) for values in (zeros, odd))
        return [f"{{ return {values}; {text_of(body)} }}" for values in returns]

    def swap(self, old: Captures, new: Captures) -> list[SourceEdit]:
        """The edits, which also take over the new names of the receiver and the results."""
        parts = [part for part in ("receiver", "result") if part in old and part in new]
        names = (SourceEdit(*old[part][0].byte_range, text_of(new[part][0])) for part in parts)
        return [*super().swap(old, new), *names]

    def imports(self, source: str) -> dict[str, str]:
        specs = map(text_of, self.captured(source, "import"))
        return {_imported_name(spec): f"import {spec}" for spec in specs}

    def with_rewrite(self, source: str, rewrite: str, names: Sequence[str]) -> str | None:
        """Also blanks the imports that only the old bodies used."""
        if (text := super().with_rewrite(source, rewrite, names)) is None:
            return None
        unused = self._qualifiers(source) - self._qualifiers(text)
        edits = [
            SourceEdit(*spec.byte_range, f"_ {text_of(spec).split()[-1]}")
            for spec in self.captured(text, "import")
            if _imported_name(text_of(spec)) in unused
        ]
        return splice(text, edits)

    def _qualifiers(self, source: str) -> set[str]:
        nodes = walk(self.tree(source).root_node)
        selectors = (each for each in nodes if each.type in _QUALIFIED)
        return {text_of(each.children[0]) for each in selectors}


def _imported_name(spec: str) -> str:
    """The name that an import binds, by convention: its alias, or its path's last word."""
    name = re.sub(r"[/.]v\d+$", "", spec.split()[0].strip('"`'))
    return re.split(r"[/-]", name)[-1]


(GO,) = LANGUAGES = (Go(),)
