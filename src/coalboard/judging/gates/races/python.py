"""The async functions of a Python file, as steps."""

import ast
from collections.abc import Iterable, Iterator

from coalboard.judging.gates._gate import File
from coalboard.judging.gates.races import flow
from coalboard.judging.gates.races.flow import (
    AsyncFunction,
    Bind,
    Fork,
    Leave,
    Pause,
    Step,
    Test,
    Write,
)

_NESTED = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)


def functions(file: File) -> Iterator[AsyncFunction]:
    for function in ast.walk(file.module):
        if isinstance(function, ast.AsyncFunctionDef) and not _holds_lock(function):
            nodes = list(ast.walk(function))
            stored = {
                n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
            }
            outer = (node.names for node in nodes if isinstance(node, ast.Global | ast.Nonlocal))
            yield AsyncFunction(list(_all(function.body)), frozenset(stored.difference(*outer)))


def _holds_lock(function: ast.AsyncFunctionDef) -> bool:
    acquires = any(isinstance(n, ast.Attribute) and n.attr == "acquire" for n in ast.walk(function))
    return acquires or any(flow.LOCK.search(ast.unparse(each)) for each in function.decorator_list)


def _all(nodes: Iterable[ast.AST]) -> Iterator[Step]:
    for node in nodes:
        yield from _steps(node)


def _steps(node: ast.AST) -> Iterator[Step]:
    match node:
        case ast.If(test, body, orelse):
            yield from _reading(test, Test(_reads(test), node.lineno))
            yield Fork([list(_all(body)), list(_all(orelse))])
        case ast.While(head, body) | ast.For(_, head, body) | ast.AsyncFor(_, head, body):
            yield from _steps(head)
            yield Fork([list(_all(body)), []])
        case ast.Try(body, handlers, orelse, final):
            yield Fork([list(_all(body + orelse)), *(list(_steps(each)) for each in handlers)])
            yield from _all(final)
        case ast.Match(_, cases):
            yield Fork([*(list(_all(case.body)) for case in cases), []])
        case ast.AsyncWith(items, body) | ast.With(items, body):
            if not any(flow.LOCK.search(ast.unparse(item.context_expr)) for item in items):
                yield from [Pause()] if isinstance(node, ast.AsyncWith) else []
                yield from _all(body)
        case ast.Return() | ast.Raise() | ast.Break() | ast.Continue():
            yield from _all(ast.iter_child_nodes(node))
            yield Leave()
        case _ if not isinstance(node, _NESTED):
            yield from _effects(node)


def _effects(node: ast.AST) -> Iterator[Step]:
    match node:
        case ast.Assign(targets, value):
            yield from _assignment(targets, value)
        case ast.AnnAssign(target, _, ast.expr() as value) | ast.NamedExpr(target, value):
            yield from _assignment([target], value)
        case ast.AugAssign(target, _, value):
            yield from _assignment([target], value, also_reads=target)
        case ast.Await(value):
            yield from _steps(value)
            yield Pause()
        case ast.Call(ast.Attribute(receiver, method), given) if flow.WRITES.match(method):
            yield from _all(ast.iter_child_nodes(node))
            yield Write(_place(receiver), frozenset().union(*map(_reads, given)), node.lineno)
        case _:
            yield from _all(ast.iter_child_nodes(node))


def _assignment(
    targets: list[ast.expr], value: ast.expr, also_reads: ast.expr | None = None
) -> Iterator[Step]:
    reads = _reads(value) | (_reads(also_reads) if also_reads else frozenset())
    yield from _reading(value, Bind(flow.VALUE, reads))
    resets = isinstance(value, ast.Constant) and not value.value
    for target in targets:
        if isinstance(target, ast.Name):
            yield Bind(target.id, frozenset([flow.VALUE]))
        yield Write(_place(target), frozenset([flow.VALUE]), target.lineno, resets)


def _reading(expression: ast.expr, read: Bind | Test) -> list[Step]:
    return flow.with_read(list(_steps(expression)), read)


def _place(node: ast.expr) -> str:
    """`self.cache[key]` is the place `self.cache`."""
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(owner, name) if base := _place(owner):
            return f"{base}.{name}"
        case ast.Subscript(owner):
            return _place(owner)
    return ""


def _reads(node: ast.AST) -> frozenset[str]:
    match node:
        case ast.Call(ast.Attribute(receiver, method), given, named):
            parts = [*([receiver] if flow.READS.match(method) else []), *given, *named]
        case ast.Call(_, given, named):
            parts = [*given, *named]
        case ast.Name() | ast.Attribute() | ast.Subscript() if place := _place(node):
            return frozenset([place])
        case _:
            parts = [] if isinstance(node, _NESTED) else list(ast.iter_child_nodes(node))
    return frozenset().union(*map(_reads, parts))
