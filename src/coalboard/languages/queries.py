"""A Language made from a tree-sitter grammar and one query."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from tree_sitter import Node, Tree

from coalboard.languages.base import TEST_PATH, Function, TestTraits, is_stub, needed, numbered
from coalboard.languages.conventions import Conventions
from coalboard.languages.edits import SourceEdit, between, insertion, splice
from coalboard.languages.syntax import (
    ancestors,
    comments_above,
    is_comment,
    last_line_of,
    line_of,
    matches,
    parse,
    text_of,
    walk,
)

Captures = dict[str, list[Node]]


class QueryLanguage:
    """A subclass sets the attributes below. Its query may use these captures:

    `@function`  a definition, with `@body`, and if it has them `@name`, `@parameters`, `@owner`
    `@class`  what holds methods, with its `@name`
    `@binding`  a name where it is declared
    `@import`  one import; `@header` is what must stay above imports
    `@export`  a statement that only exports names
    `@assertion`, `@handler`, `@swallower`, `@thread`, `@introspection`, `@replaced`  see TestTraits
    `@raise`  a statement that raises an error on purpose
    """

    name: str
    suffixes: tuple[str, ...]
    tags: tuple[str, ...] = ()
    typical_lines = ""
    comment = "//"
    conventions = Conventions()
    grammar = ""
    """NAME in the package `tree_sitter_NAME`, if it is not the language's name."""
    query: str
    test_paths = ""
    """A pattern for the names of test files, beside those that all languages share."""
    hidden_body = "{ /* body removed */ }"
    idle_bodies: tuple[str, ...] = ()
    """Bodies that do no work. Override `bodies_for` where they depend on the return type."""
    decorators: tuple[str, ...] = ()
    """The types of nodes that stand before a definition and belong to it."""
    layout: tuple[str, ...] = (";", ",")
    """Tokens that a copy may add or drop."""

    def tree(self, source: str) -> Tree:
        return parse(source, self.grammar or self.name)

    def captured(self, source: str, capture: str) -> list[Node]:
        return [node for match in _matches(self, source) for node in match.get(capture, ())]

    def functions(self, source: str) -> Sequence[Function]:
        return list(_definitions(self, source))

    def function_lines(self, source: str) -> Sequence[range]:
        nodes = dict.fromkeys(self.captured(source, "function"))
        return [range(line_of(node), last_line_of(node) + 1) for node in nodes]

    def fingerprint(self, source: str) -> str:
        own = {text_of(node) for node in self.captured(source, "binding")}
        imports = set(self.captured(source, "import"))
        own -= {text_of(part) for node in imports for part in walk(node)}
        numbers: dict[str, str] = {}
        tokens = []
        for node in _leaves(
            self.tree(source).root_node, {*imports, *self.captured(source, "export")}
        ):
            token = text_of(node)
            if token in own and node.type in ("identifier", "variable_name", "word"):
                tokens.append(numbers.setdefault(token, f"${len(numbers)}"))
            elif node.is_named or token not in self.layout:
                tokens.append(token)
        return " ".join(tokens)

    def is_test_file(self, path: str) -> bool:
        return bool(TEST_PATH.search(path) or re.search(self.test_paths or "(?!)", path))

    def statements(self, source: str) -> Sequence[range]:
        found: list[range] = []
        first = 0
        for node in self.tree(source).root_node.named_children:
            last = last_line_of(node) - (node.end_point[1] == 0)
            if found and line_of(node) < found[-1].stop:
                found[-1] = range(found[-1].start, last + 1)
            elif is_comment(node) or node.type in self.decorators:
                first = first or line_of(node)
            else:
                found.append(range(first or line_of(node), last + 1))
                first = 0
        return found

    def without_bodies(self, source: str, functions: Sequence[Function]) -> str:
        return splice(source, [SourceEdit(*each.body, self.hidden_body) for each in functions])

    def with_rewrite(self, source: str, rewrite: str, names: Sequence[str]) -> str | None:
        own, written = _definitions(self, source), _definitions(self, rewrite)
        offered = {each.name: each for each in written if not is_stub(between(rewrite, *each.body))}
        edits: list[SourceEdit] = []
        last = None
        for old in own:
            new = offered.get(old.name) or offered.get(old.short_name)
            if new and old.name in names:
                edits += self.swap(own[old], written[new])
                last = old
        if last is None:
            return None
        taken = {each.name for each in own}
        owner = last.name.rpartition(".")[0]
        methods = {
            each.short_name: each.text_in(rewrite)
            for each in offered.values()
            if owner and each.name == f"{owner}.{each.short_name}" and each.name not in taken
        }
        return self._with_needs(source, rewrite, edits, methods, last)

    def sabotaged(self, source: str, function: Function) -> Sequence[str]:
        match = _definitions(self, source).get(function)
        bodies = self.bodies_for(match["function"][0]) if match else ()
        return [splice(source, [SourceEdit(*function.body, body)]) for body in bodies]

    def test_traits(self, source: str) -> TestTraits:
        replaced = self.captured(source, "replaced")
        return TestTraits(
            asserts=bool(self.captured(source, "assertion")),
            catches_errors=bool(self.captured(source, "handler")),
            swallows_errors=bool(self.captured(source, "swallower")),
            starts_threads=bool(self.captured(source, "thread")),
            reads_source=bool(self.captured(source, "introspection")),
            replaces=frozenset(text_of(node).strip("'\"`") for node in replaced),
        )

    def raises_at(self, source: str, line: int) -> bool:
        raises = self.captured(source, "raise")
        return any(line_of(node) <= line <= last_line_of(node) for node in raises)

    def bodies_for(self, function: Node) -> Sequence[str]:
        """Bodies that compile in this function, and do no work."""
        return self.idle_bodies

    def swap(self, old: Captures, new: Captures) -> list[SourceEdit]:
        """The edits that give the old function the parameters and the body of the new one."""
        parts = [part for part in ("parameters", "body") if part in old and part in new]
        return [SourceEdit(*old[part][0].byte_range, text_of(new[part][0])) for part in parts]

    def imports(self, source: str) -> dict[str, str]:
        """A line that imports each name, which is taken to be an import's last word."""
        texts = map(text_of, self.captured(source, "import"))
        return {word: text for text in texts for word in re.findall(r"\w+", text)[-1:]}

    def declarations(self, source: str) -> dict[str, str]:
        """The top-level statement that declares each name."""
        root, found = self.tree(source).root_node, dict[str, str]()
        inner = [match["function"][0] for match in _definitions(self, source).values()]
        names = {node for match in _matches(self, source) for node in match.get("name", ())}
        for node in self.captured(source, "binding"):
            chain = list(ancestors(node))
            holders = [each for each in chain if each in inner]
            if not holders or (node in names and holders == chain[:1]):
                top = next(each for each in chain if each.parent in (root, None))
                found.setdefault(text_of(node), text_of(top))
        return found

    def name_of(self, match: Captures) -> str:
        """A function's own name, without its class."""
        return text_of(match["name"][0]) if "name" in match else "default"

    def whole(self, function: Node) -> Node:
        """The statement or member that a function node is the value of."""
        return function

    def only_wraps(self, function: Node) -> bool:
        """Whether the functions inside this one count in its place."""
        return False

    def _with_needs(
        self,
        source: str,
        rewrite: str,
        edits: list[SourceEdit],
        methods: dict[str, str],
        last: Function,
    ) -> str:
        """Applies the edits, and adds what they use of the rewrite's other definitions."""
        taken = self.declarations(source) | self.imports(source)
        imports = self.imports(rewrite)
        offered = self.declarations(rewrite) | imports
        extras = {name: text for name, text in offered.items() if name not in taken} | methods
        above = [*self.captured(source, "header"), *self.captured(source, "import")]
        tops = [[node, *ancestors(node)][-2].end_byte for node in above]
        for text in needed(extras, "\n".join(edit.text for edit in edits)):
            if text in methods.values():
                edits.append(insertion(last.span[1], f"\n{text}"))
            elif text in imports.values():
                edits.append(insertion(max(tops, default=0), f"\n{text}\n"))
            elif text not in taken.values():
                edits.append(insertion(len(source.encode(errors="replace")), f"\n{text}\n"))
        return splice(source, edits)

    def _function(self, match: Captures, classes: dict[Node, str]) -> Function:
        node = match["function"][0]
        owners = [classes[each] for each in ancestors(node) if each in classes][::-1]
        owners += map(text_of, match.get("owner", ()))
        first = whole = self.whole(node)
        while first.prev_named_sibling and first.prev_named_sibling.type in self.decorators:
            first = first.prev_named_sibling
        return Function(
            name=".".join([*owners, self.name_of(match)]),
            first_line=line_of(first),
            last_line=last_line_of(whole),
            span=(first.start_byte, whole.end_byte),
            body=match["body"][0].byte_range,
            doc="\n".join(text_of(each).rstrip("\n") for each in comments_above(first)),
        )


@lru_cache(maxsize=32)
def _matches(language: QueryLanguage, source: str) -> list[Captures]:
    return matches(language.tree(source), language.query)


@lru_cache(maxsize=32)
def _definitions(language: QueryLanguage, source: str) -> dict[Function, Captures]:
    """The outermost functions, each with its captures."""
    merged: defaultdict[Node, Captures] = defaultdict(dict)
    classes = {}
    for match in _matches(language, source):
        if "function" in match:
            merged[match["function"][0]] |= match
        elif "class" in match and "name" in match:
            classes[match["class"][0]] = text_of(match["name"][0])
    outermost: list[Captures] = []
    end = 0
    for node in sorted(merged, key=lambda node: (node.start_byte, -node.end_byte)):
        if node.start_byte >= end and "body" in merged[node] and not language.only_wraps(node):
            outermost.append(merged[node])
            end = node.end_byte
    functions = numbered(language._function(match, classes) for match in outermost)
    return dict(zip(functions, outermost, strict=True))


def _leaves(root: Node, skipped: set[Node]) -> Iterator[Node]:
    stack = [root]
    while stack:
        node = stack.pop()
        if node not in skipped and not is_comment(node):
            if node.child_count:
                stack += reversed(node.children)
            else:
                yield node
