"""The SolutionReader for Python."""

import ast
import copy
import re
from collections.abc import Iterator

from coalboard.languages.python_syntax import Def, blocks, bound, free, is_hollow, parse
from coalboard.languages.solutions.parts import Kind, Parameter, Signature, Statement
from coalboard.languages.solutions.python_tests import steps

__all__ = ["loadable", "mutants", "statements", "steps"]

SUFFIX = ".py"
AWAITED = "_settled_({})"
CONSTRUCT = "{}"
ASSIGN = "{} = {}"
THUNK = "lambda: {}"
RETURNS_FUNCTION = r"(?s)async def.*\n +return \w+\s*$"

_DEMO = re.compile(r"\b(?:print|input|exit|_exit|quit|main|testmod)\(|^\s*assert\b|__main__", re.M)
_SWAPS: dict[type, type] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
    ast.Div: ast.Mult,
    ast.FloorDiv: ast.Mult,
    ast.Mod: ast.FloorDiv,
    ast.And: ast.Or,
    ast.Or: ast.And,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Lt: ast.GtE,
    ast.GtE: ast.Lt,
    ast.Gt: ast.LtE,
    ast.LtE: ast.Gt,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
}


def loadable(source: str) -> str:
    return source


def statements(source: str) -> list[Statement]:
    found = []
    for block in blocks(source):
        if block.node is None:
            names = re.findall(r"^(?:async def|def|class) +(\w+)", block.text, re.MULTILINE)
            found.append(Statement("broken", block.text, frozenset(names), fault=block.fault))
        else:
            found.append(_statement(block.node, block.text))
    return found


def _statement(node: ast.stmt, text: str) -> Statement:
    if not isinstance(node, Def | ast.ClassDef):
        return Statement(_kind(node, text), text, bound(node), free(node))
    return Statement(
        "class" if isinstance(node, ast.ClassDef) else "function",
        text,
        bound(node),
        free(node),
        tuple(_signatures(node)),
        is_hollow(node),
    )


def _kind(node: ast.stmt, text: str) -> Kind:
    if isinstance(node, ast.Import | ast.ImportFrom):
        return "import"
    if _DEMO.search(text) or isinstance(node, ast.Raise):
        return "demo"
    if isinstance(node, ast.Assign | ast.AnnAssign) and bound(node):
        return "function" if isinstance(node.value, ast.Lambda) else "variable"
    return "other"


def _signatures(node: Def | ast.ClassDef, owner: str = "") -> Iterator[Signature]:
    if isinstance(node, ast.ClassDef):
        for method in node.body:
            if isinstance(method, Def):
                yield from _signatures(method, node.name)
        return
    positional = [*node.args.posonlyargs, *node.args.args]
    required = len(positional) - len(node.args.defaults)
    parameters = tuple(
        Parameter(arg.arg, ast.unparse(arg.annotation) if arg.annotation else "", at >= required)
        for at, arg in enumerate(positional)
    )
    name = f"{owner}.{node.name}".removesuffix(".__init__") if owner else node.name
    yield Signature(name, parameters[bool(owner) :], isinstance(node, ast.AsyncFunctionDef))


def mutants(source: str) -> Iterator[str]:
    tree = parse(source) or ast.Module([], [])
    for node in list(ast.walk(tree)):
        before = copy.copy(vars(node))
        if _mutate(node):
            yield ast.unparse(tree)
            vars(node).update(before)


def _mutate(node: ast.AST) -> bool:
    """Plants a mistake in the node itself. False if it has no place for one."""
    match node:
        case ast.BinOp() | ast.BoolOp() | ast.AugAssign() if type(node.op) in _SWAPS:
            node.op = _SWAPS[type(node.op)]()
        case ast.Compare(ops=[first, *rest]) if type(first) in _SWAPS:
            node.ops = [_SWAPS[type(first)](), *rest]
        case ast.Constant(value=int(number)):
            node.value = not number if isinstance(number, bool) else number + 1
        case ast.Return(value=ast.expr()):
            node.value = None
        case _:
            return False
    return True
