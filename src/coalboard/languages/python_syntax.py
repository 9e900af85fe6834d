"""Parses as much of a Python source as will parse, and finds the names in it."""

import ast
import re
import textwrap
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

Def = ast.FunctionDef | ast.AsyncFunctionDef

# What the compiler thinks of a reply's escapes is not for our user's terminal.
warnings.filterwarnings("ignore", module="<reply>")

_MAX_DEPTH = 120
_HUGE_NUMBER = re.compile(r"\b0[xX]\w{1000}")
_MAX_JOINED = 6
_BLOCK_START = re.compile(r"(?!(?:else|elif|except|finally)\b)[^\s#)\]}]")
_SCOPES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


@dataclass(frozen=True)
class Block:
    """One top-level statement. It has no node if it does not parse."""

    text: str
    node: ast.stmt | None = None
    fault: str = ""


def parse(source: str) -> ast.Module | None:
    """The syntax tree, or None if the source does not parse or is past a limit of size."""
    parsed = _parse(source)
    return None if isinstance(parsed, str) else parsed


@lru_cache(maxsize=64)
def tree_of(source: str) -> ast.Module:
    """The syntax tree, which is empty if the source does not parse. Callers must not edit it."""
    return parse(source) or ast.Module([], [])


def first_line_of(node: ast.stmt) -> int:
    """The line of a statement, or of its first decorator."""
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))


def _parse(source: str) -> ast.Module | str:
    if _HUGE_NUMBER.search(source):
        return "it holds a number too long to read"
    try:
        tree = ast.parse(source.removeprefix("\ufeff"), "<reply>")
    except SyntaxError as error:
        return f"{error.msg}: {(error.text or '').strip()[:120]}"
    except (ValueError, RecursionError, MemoryError):
        return "it cannot be parsed"
    level: list[ast.AST] = [tree]
    for _ in range(_MAX_DEPTH):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    return "it is nested too deeply" if level else tree


def blocks(source: str) -> list[Block]:
    """The top-level statements, each parsed alone if the whole does not parse."""
    source = source if not source[:1].isspace() or parse(source) else textwrap.dedent(source)
    lines = source.split("\n")
    if tree := parse(source):
        return list(_blocks_of(tree, lines))
    starts = sorted({0, *(at for at, line in enumerate(lines) if _BLOCK_START.match(line))})
    found: list[Block] = []
    while starts:
        start, *ends = [*starts[: _MAX_JOINED + 1], len(lines)][: _MAX_JOINED + 1]
        end, parsed = _shortest_block(lines, start, ends)
        if isinstance(parsed, str):
            found.append(Block("\n".join(lines[start:end]), fault=parsed))
        else:
            found += _blocks_of(ast.increment_lineno(parsed, start), lines)
        starts = [at for at in starts if at >= end]
    return found


def _shortest_block(lines: list[str], start: int, ends: list[int]) -> tuple[int, ast.Module | str]:
    """The first of the `ends` at which the lines parse, with their tree or their error."""
    for end in ends:
        if tree := parse("\n".join(lines[start:end])):
            return end, tree
    return ends[0], _parse("\n".join(lines[start : ends[0]]))


def _blocks_of(tree: ast.Module, lines: list[str]) -> Iterator[Block]:
    for node in tree.body:
        first = first_line_of(node)
        last = node.end_lineno or first
        rest = lines[last - 1].encode(errors="replace")[node.end_col_offset :]
        shares_line = node.col_offset or rest.lstrip().startswith(b";")
        text = ast.unparse(node) if shares_line else "\n".join(lines[first - 1 : last])
        yield Block(text, node)


def bound(node: ast.AST) -> frozenset[str]:
    """The names that a statement binds in the scope where it stands."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return frozenset({node.name})
        case ast.alias():
            return frozenset({node.asname or node.name.partition(".")[0]})
        case ast.Name(ctx=ast.Store()):
            return frozenset({node.id})
    if isinstance(node, _SCOPES):
        return frozenset()
    return frozenset().union(*map(bound, ast.iter_child_nodes(node)))


def free(node: ast.AST) -> frozenset[str]:
    """The names that a statement takes from around it."""
    if isinstance(node, ast.Name):
        return frozenset({node.id} if isinstance(node.ctx, ast.Load) else ())
    names = frozenset[str]().union(*map(free, ast.iter_child_nodes(node)))
    if isinstance(node, ast.AugAssign):
        return names | bound(node.target)
    if isinstance(node, Def | ast.Lambda):
        inner = list(ast.walk(node))
        local = {part.arg for part in inner if isinstance(part, ast.arg)}
        local |= {part.name or "" for part in inner if isinstance(part, ast.ExceptHandler)}
        local = local.union(*map(bound, ast.iter_child_nodes(node)))
        shared = [part.names for part in inner if isinstance(part, ast.Global)]
        return names - local.difference(*shared)
    if isinstance(node, ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp):
        return names.difference(*(bound(loop.target) for loop in node.generators))
    return names


def is_hollow(node: ast.stmt) -> bool:
    """Whether a definition's body is still to be written."""
    if isinstance(node, Def | ast.ClassDef):
        fields_only = isinstance(node, ast.ClassDef) and bool(node.bases)
        return not fields_only and all(map(is_hollow, node.body))
    if isinstance(node, ast.Raise):
        return "NotImplemented" in ast.unparse(node)
    is_remark = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_remark or isinstance(node, ast.Pass)
