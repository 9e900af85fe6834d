"""Java."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from coalboard.languages.base import needed
from coalboard.languages.conventions import Conventions
from coalboard.languages.edits import insertion, splice
from coalboard.languages.queries import QueryLanguage
from coalboard.languages.syntax import text_of

_VALUES = (
    ("void|", [""]),
    ("boolean", ["false", "true"]),
    ("byte|short|int|long|char|float|double", ["0", "79"]),
    ("String", ['""', '"?"']),
    (".*", ["null"]),
)


class Java(QueryLanguage):
    name = "java"
    suffixes = (".java",)
    test_paths = r"(Tests?|[a-z]IT)\.java$|(^|/)Test[A-Z]\w*\.java$"
    conventions = Conventions(
        settings_files=r"pom\.xml",
        settings=r"<(?:maven\.test\.)?skip\w*>.*",
        skips="@Disabled|@Ignore",
        file_reads=r"readString\(",
    )
    query = r"""
    (method_declaration name: (_) @name @binding parameters: (_) @parameters body: (_) @body)
      @function
    (constructor_declaration name: (_) @name parameters: (_) @parameters body: (_) @body) @function
    (compact_constructor_declaration name: (_) @name body: (_) @body) @function
    (class_declaration name: (_) @name @binding) @class
    (enum_declaration name: (_) @name @binding) @class
    (interface_declaration name: (_) @name @binding) @class
    (record_declaration name: (_) @name @binding) @class
    (formal_parameter name: (_) @binding)
    (variable_declarator name: (_) @binding)
    (enhanced_for_statement name: (_) @binding)
    (field_declaration declarator: (_ name: (_) @field))
    (package_declaration) @header
    (import_declaration) @import
    [(throw_statement) (assert_statement)] @raise @assertion
    (method_invocation name: (_) @assertion (#match? @assertion "^(assert.*|fail|exit)$"))
    (catch_clause) @handler @swallower
    ((identifier) @handler (#match? @handler "^assert(Throws.*|ThatThrownBy|ThatException.*)$"))
    (element_value_pair key: (_) @handler @assertion (#eq? @handler "expected"))
    ([(identifier) (type_identifier)] @thread
      (#match? @thread "^(Thread|Executors|ForkJoinPool|parallel(Stream)?|(run|supply)Async)$"))
    ((string_literal) @introspection (#match? @introspection "[.](java|class)\"$"))
    (class_declaration superclass: (_)
      body: (_ (method_declaration name: (_) @replaced)))
    (object_creation_expression (class_body (method_declaration name: (_) @replaced)))
    (method_invocation name: (_) @_f arguments: (_ (method_invocation name: (_) @replaced))
      (#match? @_f "^(when|given)$"))
    """

    def bodies_for(self, function: Node) -> Sequence[str]:
        """Bodies that return at once. A constructor has none, since it must set its fields."""
        if function.type != "method_declaration":
            return ()
        kind, body = (text_of(function.child_by_field_name(part)) for part in ("type", "body"))
        values = next(values for kinds, values in _VALUES if re.fullmatch(kinds, kind, re.DOTALL))
        return [f"{{ if (true) return {value}; {body[1:]}" for value in values]

    def declarations(self, source: str) -> dict[str, str]:
        """Nothing, since every method and field belongs to a class."""
        return {}

    def with_rewrite(self, source: str, rewrite: str, names: Sequence[str]) -> str | None:
        """Also takes bare methods, and adds the new fields that the rewrite uses."""
        if names and not any("." in each.name for each in self.functions(rewrite)):
            start = max((node.end_byte for node in self.captured(rewrite, "import")), default=0)
            owners = names[0].split(".")[:-1]
            opening = "".join(f"\nclass {owner} {{" for owner in owners)
            rewrite = splice(rewrite, [insertion(start, opening)]) + "\n}" * len(owners)
        if (text := super().with_rewrite(source, rewrite, names)) is None:
            return None
        taken = set(map(text_of, self.captured(source, "field")))
        fields = {
            text_of(name): text_of(name.parent and name.parent.parent)
            for name in self.captured(rewrite, "field")
            if text_of(name) not in taken
        }
        changed = [each for each in self.functions(text) if each.text_in(text) not in source]
        used = needed(fields, "\n".join(each.text_in(text) for each in changed))
        return splice(text, [insertion(changed[0].span[1], f"\n{field}") for field in used])


(JAVA,) = LANGUAGES = (Java(),)
