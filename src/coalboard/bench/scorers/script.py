"""Extracts the JavaScript function that an answer offers, with just what it needs to run.

Answers quote the buggy original, add demos and mock their own database. Taking one definition
and the declarations that it reaches leaves all that behind. Nothing is executed here.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from coalboard.bench.scorers.layout import AnswerBlock, blocks, comments, sentences
from coalboard.bench.scorers.transpile import plain_script, text_of, walk

_FUNCTIONS = ("function_expression", "arrow_function")
_NAMES = ("identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern")
_IMPROVED = r"(?:_?(?:fixed|safe|secure|correct|good|new|v?\d))?"
_REJECTS = re.compile(
    r"\b(?:insecure|unsafe|vulnerable|naive|wrong|incorrect|buggy|broken|bad|flawed|original|racy"
    r"|overkill|tempting|problematic|mistake|anti-?pattern|your code|not (?:safe|secure|enough"
    r"|work))\b"
    r"|^\W*before\b|\u274c|\bfor (?:comparison|contrast|reference)\b|\bwhy not\b|\bwhat not\b"
    r"|(?:\bnot|n't|\bnever) (?:\w+ )?(?:do|use|write|ship)\b|\bavoid(?: this| writing| doing|\W*$)"
    r"|\b(?:instead of|rather than)(?: this)?\W*$"
)
_REJECTS_AFTER = re.compile(
    r"\W*(?:this|that|the above)(?: \w+){0,2} (?:leaks|is (?:\w+ly )?"
    r"(?:vulnerable|insecure|unsafe|wrong|broken|racy|not (?:safe|secure|constant)))"
)
_ELIDED = re.compile(r"(?m)^[ \t]*(?://|/\*)? ?(?:\.\.\.(?!\w)|\u2026)")
_OWN_MODULE = re.compile(r"""(?:require\(|from )['"]\.\.?/""")
_ENDORSES = re.compile(
    r"(?<!not )\b(?:fix|fixed|fixes|corrected|correct|secure|safe|better|solution|recommended|good"
    r"|instead(?! of))\b|, use\b|\u2705"
)


@dataclass(frozen=True)
class _Definition:
    name: str
    node: Node
    rejected: bool
    """Whether the answer shows it as a wrong version, or only as a sketch."""


@cache
def _language() -> Language:
    return Language(tree_sitter_typescript.language_typescript())


def extract_function(text: str, name: str, supplied: frozenset[str]) -> str | None:
    """Returns the body of an async function that returns the answer's `name`; None if it has none.

    Of several definitions this is the last that the answer does not reject. Declarations of
    `supplied` names are left out, since the harness brings its own.
    """
    roots = [
        (Parser(_language()).parse(code.encode(errors="replace")).root_node, rejected)
        for code, rejected in _scripts(text)
    ]
    every = [found for root, rejected in roots for found in _definitions(root, rejected)]
    named = [found for found in every if re.fullmatch(name + _IMPROVED, found.name, re.IGNORECASE)]
    pool = named or [found for found in every if _is_top_level_function(found.node)]
    if not pool:
        return None
    chosen = ([found for found in pool if not found.rejected] or pool)[-1]
    return _script_for(chosen, [root for root, _ in roots], supplied)


def _scripts(text: str) -> Iterator[tuple[str, bool]]:
    """Yields each piece of code, and whether the words around it reject it."""
    parts = [AnswerBlock(""), *blocks(text), AnswerBlock("")]
    fences = [n for n, b in enumerate(parts) if b.is_script or b.tag in ("", "diff", "text")]
    for index in fences:
        before, block, after = parts[index - 1 : index + 2]
        lead = "".join(sentences(before.text)[-1:]) if before.tag is None else ""
        trail = "".join(sentences(after.text)[:1]) if after.tag is None else ""
        code = block.text
        if block.tag == "diff":
            code = re.sub(r"(?m)^(?:-|\+\+\+|@@).*\n?|^\+", "", code)
        yield code, bool(_rejects(lead) or _REJECTS_AFTER.match(trail.lower()))
    if not fences:
        yield _unfenced(text), False


def _unfenced(text: str) -> str:
    """Blanks the lines of prose around bare code."""
    code = re.compile(
        r"\s|[})\]]|//|/\*|(?:const|let|var|function|async|import|export|class|return|if|for|try)\b"
        r"|[\w.]+ ?[=(]"
    )
    lines = (
        line.strip("`") if line.count("`") == 2 and line[0] == "`" else line
        for line in text.split("\n")
    )
    return "\n".join(line if code.match(line) else "" for line in lines)


def _definitions(root: Node, is_rejected: bool) -> Iterator[_Definition]:
    for node in walk(root):
        if name := _defined_name(node):
            above = _statement(node).prev_named_sibling
            remark = comments(text_of(above)) if above and above.type == "comment" else ""
            verdict = bool(_ELIDED.search(text_of(node))) or _rejects(remark.partition("\n")[0])
            yield _Definition(name, node, is_rejected if verdict is None else verdict)


def _rejects(words: str) -> bool | None:
    """True if the words call the code wrong, False if they recommend it, and None if neither."""
    words = re.sub(r"\b(?:unlike|compared to) [^,]*,|\*", "", words.lower())
    clause = re.split(r"[;\u2014]|\bbut\b|\bso\b", words)[-1]
    if _ENDORSES.search(clause):
        return False
    return True if _REJECTS.search(clause) else None


def _defined_name(node: Node) -> str:
    if node.type in ("function_declaration", "method_definition", "function_expression"):
        return text_of(node.child_by_field_name("name"))
    value = node.child_by_field_name("value") or node.child_by_field_name("right")
    if value is None:
        return ""
    if node.type == "variable_declarator":
        is_made = value.type == "call_expression" and not text_of(value).startswith("require")
        return text_of(node.named_children[0]) if is_made or value.type in _FUNCTIONS else ""
    if node.type in ("assignment_expression", "pair") and value.type in _FUNCTIONS:
        return text_of(node.named_children[0]).rpartition(".")[2]
    return ""


def _ancestors(node: Node) -> list[Node]:
    chain = [node]
    while parent := chain[-1].parent:
        chain.append(parent)
    return chain


def _statement(node: Node) -> Node:
    scopes = ("program", "statement_block", "class_body")
    return next(n for n in _ancestors(node) if not n.parent or n.parent.type in scopes)


def _is_top_level_function(node: Node) -> bool:
    function = node.child_by_field_name("value") or node.child_by_field_name("right") or node
    parameters = function.child_by_field_name("parameters")
    return bool(
        function.type in (*_FUNCTIONS, "function_declaration")
        and (parameters is None or parameters.named_children)
        and len(_ancestors(_statement(node))) == 2
    )


def _script_for(chosen: _Definition, roots: list[Node], supplied: frozenset[str]) -> str:
    """Returns a script of the declarations that the function reaches, ending in its `return`."""
    chain = _ancestors(chosen.node)
    # Later entries win: other fences, then the function's own, then the scopes around it.
    own = roots.index(chain[-1])
    scopes = [*roots[:own:-1], *roots[: own + 1]]
    scopes += [node for node in reversed(chain) if node.type == "statement_block"]
    declared: dict[str, Node] = {}
    for scope in scopes:
        declared |= {name: node for node in _declarations(scope) for name in _declared_names(node)}
    entry, anchor = _entry(chosen, chain)
    if anchor.type in ("function_declaration", "variable_declarator"):
        declared[chosen.name] = anchor
    needed: list[Node] = []
    queue = [anchor]
    while queue:
        for name in _names_in(queue.pop()) - supplied:
            if name in declared and declared[name] not in needed:
                needed.append(declared[name])
                queue.append(declared[name])
    needed.sort(key=lambda node: (_script_order(node, roots), node.start_byte))
    statements = [
        f"let {plain_script(n)}" if n.type == "variable_declarator" else plain_script(n)
        for n in needed
    ]
    return ";\n".join([*statements, f"return {entry};"])


def _script_order(node: Node, roots: list[Node]) -> tuple[bool, int]:
    """Returns a sort key that puts imports first, and the rest in the order of the fences."""
    is_import = node.type == "import_statement" or "= require(" in text_of(node)[:200]
    return not is_import, roots.index(_ancestors(node)[-1])


def _entry(chosen: _Definition, chain: list[Node]) -> tuple[str, Node]:
    """Returns an expression for the function, and the node from which its needs are traced."""
    node = chosen.node
    if node.type in ("function_declaration", "variable_declarator"):
        return chosen.name, node
    if node.type in ("method_definition", "pair"):
        owner = chain[2] if chain[1].type == "class_body" else chain[1]
        return f"__method({plain_script(owner)}, {chosen.name!r})", owner
    function = node.child_by_field_name("right") or node
    return f"({plain_script(function)})", function


def _declarations(scope: Node) -> Iterator[Node]:
    for statement in scope.named_children:
        node = statement.child_by_field_name("declaration") or statement
        if _OWN_MODULE.search(text_of(node).partition("\n")[0]):
            continue  # The answer's own files are not here. The harness supplies what they hold.
        if node.type in ("lexical_declaration", "variable_declaration"):
            yield from (part for part in node.named_children if part.type == "variable_declarator")
        elif node.type in ("function_declaration", "class_declaration", "import_statement"):
            yield node


def _declared_names(declaration: Node) -> set[str]:
    name = declaration.child_by_field_name("name")
    return _names_in(declaration) if name is None else _names_in(name) or {text_of(name)}


def _names_in(node: Node) -> set[str]:
    return {text_of(part) for part in walk(node) if part.type in _NAMES}
