"""Reads Python tests (bare asserts, pytest, unittest) as steps that report what they see."""

import ast
import itertools
import re
from collections.abc import Iterable, Iterator

from coalboard.languages.python_syntax import Def, blocks, bound, free, parse
from coalboard.languages.solutions.parts import Expectation, Relation, Step
from coalboard.languages.values import Value, from_python

_MAX_LITERAL = 10_000
_ASSERTS = re.compile(r"\bassert(?:\b|[A-Z_])|\braises\(|\bAssertionError\b")
_EQUALITIES = re.compile(r"assert(?:List|Dict|Tuple|Set)?Equals?")

# The names that tests use without defining them. The harness supplies a stand-in for pytest.
_FIXTURES = {
    "self": "import unittest\nself = unittest.TestCase()",
    "pytest": "import pytest",
    "raises": "from pytest import raises",
    "approx": "from pytest import approx",
    "given": """import hypothesis
def given(*args, **kwargs):
    steady = hypothesis.settings(
        max_examples=25, derandomize=True, database=None, deadline=None,
        phases=["generate"], suppress_health_check=list(hypothesis.HealthCheck))
    return lambda test: steady(hypothesis.given(*args, **kwargs)(test))""",
}
_FIXTURE_STEPS = tuple(
    Step("variable" if name == "self" else "definition", code=code, defines=frozenset({name}))
    for name, code in _FIXTURES.items()
)


def steps(source: str) -> list[Step]:
    nodes: list[ast.stmt] = []
    for block in blocks(source):
        if block.node:
            nodes.append(block.node)
            continue
        # One bad line does not cost a suite the good assertions around it.
        lines = re.findall(r"^\s*((?:assert\b|self\.assert).*)", block.text, re.MULTILINE)
        nodes += [node for tree in map(parse, lines) if tree for node in tree.body]
    return [*_FIXTURE_STEPS, *_PythonTestReader().steps(nodes)]


class _PythonTestReader(ast.NodeTransformer):
    def __init__(self) -> None:
        self._checks = itertools.count()
        self._expectations: list[Expectation] = []
        self._test_locals: frozenset[str] = frozenset()

    def steps(self, nodes: Iterable[ast.stmt]) -> Iterator[Step]:
        for node in nodes:
            match node:
                case ast.If() if "__name__" in free(node.test):
                    yield from self.steps(node.body)
                case ast.ClassDef() if "Test" in node.name + "".join(map(ast.unparse, node.bases)):
                    yield Step("group", children=tuple(self.steps(_unwrap_class(node))))
                case ast.FunctionDef() if _is_property(node):
                    yield from map(self._step, _called(node))
                case ast.FunctionDef() | ast.AsyncFunctionDef() if bodies := _test_bodies(node):
                    for body in bodies:
                        self._test_locals = frozenset().union(*map(bound, body))
                        yield Step("group", defines=bound(node), children=tuple(self.steps(body)))
                case ast.Import() | ast.ImportFrom():
                    yield from map(self._step, _single_imports(node))
                case ast.Return() | ast.Global():
                    continue
                case _:
                    yield self._step(node)

    def _step(self, node: ast.stmt) -> Step:
        text, defines, uses = ast.unparse(node), bound(node), free(node)
        asserts, self._expectations = bool(_ASSERTS.search(text)), []
        code = ast.unparse(ast.fix_missing_locations(self.visit(node)))
        details = text, code, defines, uses, tuple(self._expectations), asserts
        if isinstance(node, Def | ast.ClassDef | ast.Import | ast.ImportFrom):
            return Step("definition", *details)
        if asserts:
            return Step("assertion", *details)
        if isinstance(node, ast.Expr) and re.match(r"(?:await )?\w+\(", text):
            return Step("input", *details)
        return Step("variable" if defines else "action", *details)

    def visit_Nonlocal(self, node: ast.Nonlocal) -> ast.AST:
        """A test's body runs at the top level, where its local variables are global."""
        return ast.Global(node.names) if self._test_locals.issuperset(node.names) else node

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        match node.test:
            case ast.Compare(left, [ast.Eq() | ast.NotEq() as sign], [right]):
                if "approx(" not in ast.unparse(node.test):
                    return self._compare(left, right, equal=isinstance(sign, ast.Eq))
            case ast.Compare(left, [ast.Is()], [ast.Constant(bool(expected))]):
                return self._see("identical", [left], (expected,))
            case ast.Compare(left, [ast.Is()], [ast.Constant() as right]):
                return self._compare(left, right)
        return self._see("true", [ast.Call(ast.Name("bool"), [node.test], [])])

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        match node.value:
            case ast.Call(ast.Attribute(ast.Name("self"), method), [left, right, *_]):
                if _EQUALITIES.fullmatch(method):
                    return self._compare(left, right)
        return node

    def _compare(self, left: ast.expr, right: ast.expr, *, equal: bool = True) -> ast.AST:
        for actual, expected in ((left, right), (right, left)):
            if literal := _literal(ast.unparse(expected)):
                return self._see("equal" if equal else "unequal", [actual], literal)
        return self._see("equal" if equal else "unequal", [left, right])

    def _see(
        self, relation: Relation, values: list[ast.expr], literal: tuple[Value, ...] = ()
    ) -> ast.AST:
        check = next(self._checks)
        self._expectations.append(Expectation(check, relation, literal))
        return ast.Expr(ast.Call(ast.Name("_see_"), [ast.Constant(check), *values], []))


def _single_imports(node: ast.Import | ast.ImportFrom) -> Iterator[ast.stmt]:
    for alias in node.names:
        if (alias.asname or alias.name) in (*_FIXTURES, "*"):
            continue
        if isinstance(node, ast.Import):
            yield ast.Import([alias])
        else:
            yield ast.ImportFrom(node.module, [alias], node.level)


def _unwrap_class(node: ast.ClassDef) -> Iterator[ast.stmt]:
    for member in node.body:
        if isinstance(member, Def) and re.match("(?:async)?set_?up", member.name, re.I):
            yield from member.body
        else:
            yield member


def _is_property(node: Def) -> bool:
    return any(ast.unparse(decorator).startswith("given(") for decorator in node.decorator_list)


def _called(node: Def) -> list[ast.stmt]:
    """A hypothesis test and a call of it."""
    node.decorator_list = [d for d in node.decorator_list if "given" in free(d)]
    node.args.args = [arg for arg in node.args.args if arg.arg != "self"]
    return [node, *ast.parse(f"{node.name}()").body]


def _test_bodies(node: Def) -> list[list[ast.stmt]]:
    """The function's body once for each case, if it is a test and not a helper."""
    if not _ASSERTS.search(ast.unparse(node)):
        return []
    for decorator in node.decorator_list:
        match decorator:
            case ast.Call(
                ast.Attribute(attr="parametrize"),
                [names, ast.List(cases) | ast.Tuple(cases), *_],
            ):
                targets = ", ".join(re.findall(r"\w+", ast.unparse(names)))
                body = "\n".join(map(ast.unparse, node.body))
                trees = (parse(f"{targets} = {ast.unparse(case)}\n{body}") for case in cases)
                return [tree.body for tree in trees if tree]
    return [node.body] if all(arg.arg == "self" for arg in node.args.args) else []


def _literal(source: str) -> tuple[Value, ...]:
    """The value that an expression spells out, in a tuple. Empty if it has to be computed."""
    try:
        return (from_python(ast.literal_eval(source)),) if len(source) < _MAX_LITERAL else ()
    except (ValueError, TypeError, SyntaxError):
        return ()
