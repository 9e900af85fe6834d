"""SQL. Its views and stored functions count as functions."""

from coalboard.languages.queries import QueryLanguage


class Sql(QueryLanguage):
    name = "sql"
    suffixes = (".sql",)
    tags = ("sqlite",)
    comment = "--"
    hidden_body = "..."
    idle_bodies = ("SELECT NULL WHERE 0",)
    query = r"""
    (create_view (object_reference name: (_) @name) (create_query) @body) @function
    (create_function (object_reference name: (_) @name) (function_body (statement) @body)) @function
    (term alias: (_) @assertion (#eq? @assertion "ok"))
    (create_view (object_reference name: (_) @replaced))
    ((identifier) @introspection (#match? @introspection "^sqlite_(master|schema)$"))
    """

    def fingerprint(self, source: str) -> str:
        parts = super().fingerprint(source).split("'")
        return "'".join(part if at % 2 else part.lower() for at, part in enumerate(parts))


LANGUAGES = (Sql(),)
