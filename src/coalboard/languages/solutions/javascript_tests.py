"""Reads JavaScript tests (node:assert, node:test, `expect`) as steps that report what they see."""

import itertools
import re
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from coalboard.languages import syntax
from coalboard.languages.javascript_syntax import (
    CLASSES,
    DECLARATIONS,
    bound,
    field,
    free,
    parts,
    requires,
    root_of,
    spliced,
)
from coalboard.languages.literals import read_whole
from coalboard.languages.solutions.parts import Expectation, Relation, Step
from coalboard.languages.syntax import text_of

_ASSERTS = re.compile(r"\bassert\b\s*[.(]|\bexpect\(|[a-z]Equal\(")
_EQUALITY = re.compile(
    r"(?:(?:\w+\.)*(?:strictEqual|deepStrictEqual|deepEqual)|assert\.\w*\.?equal)"
)
_TRUTH = frozenset({"assert", "assert.ok", "console.assert"})
_MATCHER = re.compile(r"expect\((?s:.*)\)\.to(?:Be|Equal|StrictEqual)")
_GROUPS = re.compile(r"(?:\w+\.)?(?:test|it|describe|suite)")
_HOOKS = frozenset({"before", "beforeAll", "beforeEach"})
_MAX_DEPTH = 8


def steps(source: str) -> list[Step]:
    return list(_ScriptTestReader().steps(parts(root_of(source))))


class _ScriptTestReader:
    def __init__(self) -> None:
        self._checks = itertools.count()

    def steps(self, nodes: Iterable[Node], depth: int = 0) -> Iterator[Step]:
        for node in (field(node, "declaration") or node for node in nodes):
            callee, body = _test_body(node) if depth < _MAX_DEPTH else ("", None)
            if body is not None:
                group = Step("group", defines=bound(node), children=(*self.steps(body, depth + 1),))
                yield from group.children if callee in _HOOKS else [group]
            elif node.has_error:
                yield from self._salvage(node)
            elif node.type == "import_statement":
                for name, value in requires(node).items():
                    code = f"var {name} = {value};"
                    yield Step("definition", text_of(node), code, frozenset({name}))
            elif node.type == "return_statement":
                # A test may return a promise that asserts.
                yield from (self._step(p) for p in parts(node) if _ASSERTS.search(text_of(p)))
            elif node.type not in ("export_statement", "hash_bang_line"):
                yield from self._declarations(node) or [self._step(node)]

    def _salvage(self, node: Node) -> Iterator[Step]:
        """The assertions that parse on their own, from a statement that does not."""
        for line in text_of(node).split("\n"):
            root = root_of(line)
            if _ASSERTS.search(line) and not root.has_error:
                yield from map(self._step, parts(root))

    @staticmethod
    def _declarations(node: Node) -> list[Step]:
        """`const { a, b } = require(…)` name by name, so that one can be left out."""
        declarator = parts(node)[0] if node.type in DECLARATIONS else None
        value, found = text_of(field(declarator, "value")), []
        if value.startswith("require(") and text_of(declarator).startswith("{"):
            for part in parts(field(declarator, "name")):
                name = frozenset({text_of(field(part, "value") or part)})
                found.append(Step("definition", "", f"var {{{text_of(part)}}} = {value};", name))
        return found

    def _step(self, node: Node) -> Step:
        text, defines = text_of(node), bound(node)
        expectations: list[Expectation] = []
        edits = (
            (call, seen)
            for call in syntax.walk(node)
            if call.type == "call_expression" and (seen := self._observed(call, expectations))
        )
        # Steps from several scopes share one, where only `var` may be declared twice.
        code = re.sub(r"^(?:const|let)\b", "var", spliced(node, edits))
        if node.type.endswith("expression") or node.type == "expression_statement":
            code = f"await ({code.rstrip().removesuffix(';')}\n)"
        # A test may define the collaborators that the program leaves undefined.
        code += ";" + "".join(f"globalThis.{name} = {name};" for name in sorted(defines))
        asserts = bool(_ASSERTS.search(text))
        details = text, code, defines, free(node), tuple(expectations), asserts
        value = field(parts(node)[0], "value") if node.type in DECLARATIONS else node
        if value and (value.type in syntax.FUNCTIONS | CLASSES or "= require(" in text):
            return Step("definition", *details)
        if asserts:
            return Step("assertion", *details)
        if re.match(r"(?:await )?(?:console\.log|\w+)\(", text):
            return Step("input", *details)
        return Step("variable" if defines else "action", *details)

    def _observed(self, call: Node, expectations: list[Expectation]) -> str | None:
        """The call of `_see_` that replaces an assertion, whose expectation it appends."""
        callee, operands = field(call, "function"), parts(field(call, "arguments"))
        relation: Relation = "equal"
        if _MATCHER.fullmatch(text_of(callee)):
            operands = [*parts(field(field(callee, "object"), "arguments")), *operands]
        elif text_of(callee) in _TRUTH and operands:
            sides = parts(operands[0])
            compares = text_of(field(operands[0], "operator")) == "==="
            relation, operands = ("equal", sides) if compares else ("true", operands[:1])
        elif not _EQUALITY.fullmatch(text_of(callee)):
            return None
        values = [text_of(operand) for operand in operands[:2]]
        if relation == "equal" and len(values) < 2:
            return None
        check = next(self._checks)
        if relation == "true":
            expectations.append(Expectation(check, "true"))
            return f"_see_({check}, !!({values[0]}))"
        for actual, expected in (values, values[::-1]):
            if literal := read_whole(expected, "javascript"):
                expectations.append(Expectation(check, "equal", literal[:1]))
                return f"_see_({check}, {actual})"
        expectations.append(Expectation(check, "equal"))
        return f"_see_({check}, {', '.join(values)})"


def _test_body(node: Node) -> tuple[str, list[Node] | None]:
    """The statements inside `test(…)`, a hook, a block, or a function that runs tests."""
    if node.type == "statement_block":
        return "", parts(node)
    if node.type == "if_statement" and "require.main" in text_of(field(node, "condition")):
        return "", parts(field(node, "consequence"))
    function = next((p for p in syntax.walk(node) if p.type in syntax.FUNCTIONS), None)
    body = field(function, "body")
    if function is None or body is None:
        return "", None
    opening = (node.text or b"")[: function.start_byte - node.start_byte].decode(errors="replace")
    callee = opening.removeprefix("await ").partition("(")[0]
    takes_nothing = not parts(field(function, "parameters")) and not field(function, "parameter")
    standalone = re.fullmatch(r"(?:await )?\(?\s*|(?:const|let) \w+ = ", opening)
    runs_tests = standalone and takes_nothing and _ASSERTS.search(text_of(body))
    if _GROUPS.fullmatch(callee) or callee in _HOOKS or runs_tests:
        return callee, parts(body) if body.type == "statement_block" else [body]
    return "", None
