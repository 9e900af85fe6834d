"""The formula that a straight-line program prints, without its variables and functions."""

import ast
import copy
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from coalboard.domain.execution import Job
from coalboard.languages.python_syntax import parse

_MAX_NODES = 5000
_PRESENTATION = frozenset({"round", "float", "str", "format"})
_LABEL = re.compile(r"[\s:=$%{]")
_JAVASCRIPT_AS_PYTHON = (
    (r"//.*|\b(?:const|let|var) ", ""),
    (r"function (\w+) ?\(([^()]*)\)\s*\{\s*return ([^;{}]*);?\s*\}", r"\1 = lambda \2: \3;"),
    (r"\(([^()]*)\) ?=>", r"lambda \1:"),
    (r"console\.log", "print"),
    (r"\$\{", "{"),
    (r"`([^`\n]*)`", r"f'''\1'''"),
    (r"[;\n][;\s]*", "\n"),
)

_Scope = Mapping[str, ast.AST]


@dataclass(frozen=True)
class _Formula:
    text: str
    """Equal for programs that print the same expression."""
    steps: int
    """How many of the program's statements compute something."""
    names_inputs: bool
    """Whether it puts plain numbers in variables."""


def wrapped_formulas(jobs: Sequence[Job | None]) -> list[str | None]:
    """For each job, the formula that it merely wraps in variables, functions or labels, if any.

    A derivation in several steps is more than a wrapper, unless another job has it as one line.
    """
    formulas = [job and _formula_of(job.source, job.language) for job in jobs]
    bare = {each.text for each in formulas if each and each.steps <= 1 and not each.names_inputs}
    return [f.text if f and (f.steps <= 1 or f.text in bare) else None for f in formulas]


@lru_cache(maxsize=256)
def _formula_of(source: str, language: str) -> _Formula | None:
    """The formula that the program prints, or None if it has a loop, a branch or the like."""
    for pattern, python in _JAVASCRIPT_AS_PYTHON if language == "javascript" else ():
        source = re.sub(pattern, python, source)
    tree, inliner = parse(source.strip()), _Inliner()
    try:
        inliner.run(tree.body if tree else [], {})
        text = "\n".join(map(ast.unparse, inliner.printed))
        return _Formula(text, inliner.steps, inliner.names_inputs) if text else None
    except (ValueError, RecursionError, MemoryError):
        return None


class _Inliner:
    def __init__(self) -> None:
        self.printed: list[ast.AST] = []
        self.steps = 0
        self.names_inputs = False
        self._room = _MAX_NODES

    def run(self, body: Sequence[ast.stmt], outer: _Scope) -> ast.AST:
        """What the statements return. Raises ValueError unless they are straight-line code."""
        scope = dict(outer)
        for statement in body:
            match statement:
                case ast.FunctionDef(name):
                    scope[name] = statement
                case ast.Assign([ast.Name(name)], ast.Lambda(arguments, value)):
                    scope[name] = ast.FunctionDef(name, arguments, [ast.Return(value)], [])
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                    ast.Name(name), _, ast.expr() as value
                ):
                    scope[name] = self._step(value, scope)
                    self.names_inputs |= isinstance(value, ast.Constant)
                case ast.Assign([ast.Tuple(names)], ast.Tuple(values)):
                    steps = [self._step(value, scope) for value in values]
                    scope.update(zip(map(ast.unparse, names), steps, strict=True))
                case ast.Return(ast.expr() as value):
                    return self._step(value, scope)
                case ast.Expr(ast.Call(ast.Name("print"), values)):
                    shown = (self._step(value, scope) for value in values)
                    self.printed += [each for each in shown if not isinstance(each, ast.Constant)]
                case ast.Expr(ast.Call(ast.Name(name)) as call) if name in scope:
                    self._step(call, scope)
                case ast.If(ast.Compare(ast.Name("__name__")), main):
                    self.run(main, scope)
                case ast.Import() | ast.ImportFrom() | ast.Assert() | ast.Expr(ast.Constant()):
                    pass
                case _:
                    raise ValueError("not straight-line code")
        return ast.Constant(None)

    def _step(self, value: ast.expr, scope: _Scope) -> ast.AST:
        self.steps += any(isinstance(node, ast.BinOp | ast.Compare) for node in ast.walk(value))
        return self._inlined(value, scope)

    def _inlined(self, node: ast.AST, scope: _Scope) -> ast.AST:
        match node:
            case ast.Name(name) if name in scope:
                self._room -= sum(1 for _ in ast.walk(scope[name]))
                return scope[name]
            case ast.Constant(float(number)) if number.is_integer():
                return ast.Constant(int(number))
            case ast.Call(ast.Name(name), values, named) if name in scope:
                return self._called(scope[name], values, named, scope)
            case ast.Call(ast.Name(name), [value, *_]) if name in _PRESENTATION:
                return self._inlined(value, scope)
            case ast.Call(ast.Attribute(value, "toFixed")):
                return self._inlined(value, scope)
            case (
                ast.BinOp(ast.Constant(str(text)), ast.Add() | ast.Mod(), value)
                | ast.BinOp(value, ast.Add(), ast.Constant(str(text)))
                | ast.Call(ast.Attribute(ast.Constant(str(text)), "format"), [value])
            ) if _LABEL.search(text):
                return self._inlined(value, scope)
            case ast.JoinedStr(parts):
                shown = [part.value for part in parts if isinstance(part, ast.FormattedValue)]
                return self._inlined(shown[0] if len(shown) == 1 else ast.Tuple(shown), scope)
        self._room -= 1
        if self._room < 0:
            raise ValueError("too large")
        node = copy.copy(node)
        for field, child in ast.iter_fields(node):
            if isinstance(child, ast.AST):
                setattr(node, field, self._inlined(child, scope))
            elif isinstance(child, list):
                setattr(node, field, [each and self._inlined(each, scope) for each in child])
        return node

    def _called(
        self, function: ast.AST, values: list[ast.expr], named: list[ast.keyword], scope: _Scope
    ) -> ast.AST:
        if not isinstance(function, ast.FunctionDef):
            raise ValueError("not a function")
        names = [each.arg for each in function.args.args]
        given = dict(zip(reversed(names), reversed(function.args.defaults), strict=False))
        given |= zip(names, values, strict=False)
        given |= {each.arg or "": each.value for each in named}
        arguments = {name: self._inlined(value, scope) for name, value in given.items()}
        return self.run(function.body, {**scope, **arguments})
