"""Shell scripts."""

from coalboard.languages.queries import QueryLanguage


class Shell(QueryLanguage):
    name = "shell"
    grammar = "bash"
    suffixes = (".sh", ".bash")
    tags = ("sh", "bash")
    comment = "#"
    hidden_body = "{ :; }"
    idle_bodies = ("{ :; }", "{ echo -7919; return 79; }")
    query = r"""
    (function_definition name: (_) @name @binding body: (_) @body) @function
    (variable_assignment name: (variable_name) @binding)
    (for_statement variable: (_) @binding)
    (test_command) @assertion
    ((command_name) @assertion (#match? @assertion "^(test|exit|grep|diff|cmp|false)$"))
    ((command_name) @handler (#eq? @handler "trap"))
    (negated_command) @handler
    (list "||" (command) @handler @swallower (#match? @handler "^(true|:|echo)"))
    "&" @thread
    (function_definition name: (_) @replaced)
    ((command) @introspection (#match? @introspection "^(declare -f|(grep|cat) .*[.]sh\\b)"))
    ((command) @raise (#match? @raise "^(exit|return) [1-9]"))
    """


SHELL = Shell()
LANGUAGES = (SHELL,)
