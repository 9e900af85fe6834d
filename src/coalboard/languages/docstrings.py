"""Reads the docstrings of a Python file, and the `>>>` sessions in them, without running it."""

import ast
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

from coalboard.languages.python_syntax import Def, first_line_of, is_hollow, parse


@dataclass(frozen=True)
class RunnableExample:
    """One example, ready to run."""

    line: int
    source: str
    want: str
    """The output that it states, as text."""
    raises: str = ""
    """The last line of the traceback that it states."""
    skipped: bool = False
    informal: bool = False
    """True for the likes of `f(2) => 4`, and False for a `>>>` session."""
    doubt: str | None = None
    """Why the example may have been misread, so that its failure proves nothing."""


@dataclass(frozen=True)
class Docstring:
    line: int
    written: str
    """As the file has it, with its quotes."""
    sessions: list[RunnableExample] | None
    """Its `>>>` examples, or None if doctest cannot parse them."""
    is_stub: bool
    function: str = ""
    parameters: str = ""
    """Both are empty unless it documents a top-level function."""

    @property
    def is_raw(self) -> bool:
        return self.written.lstrip().startswith(("r", "R"))


class PythonFile:
    """A parsed file. Without a ready `tree`, it raises SyntaxError if the text does not parse."""

    def __init__(self, path: str, text: str, tree: ast.Module | None = None) -> None:
        self.path, self._lines = path, text.split("\n")
        self._tree = tree or ast.parse(text, "<reply>")

    def stubs(self) -> tuple[int, ...]:
        """The first lines of the functions that have no body yet."""
        functions = (each for each in _documentable(self._tree) if isinstance(each, Def))
        return tuple(map(first_line_of, filter(is_hollow, functions)))

    def docstrings(self) -> Iterator[Docstring]:
        for owner in _documentable(self._tree):
            if text := ast.get_docstring(owner, clean=False):
                first = owner.body[0].lineno
                written = "\n".join(self._lines[first - 1 : owner.body[0].end_lineno])
                sessions = _sessions(text, written, first) if ">>>" in text else []
                details = first, written, sessions, isinstance(owner, Def) and is_hollow(owner)
                if isinstance(owner, Def) and owner.col_offset == 0:
                    yield Docstring(*details, owner.name, ast.unparse(owner.args))
                else:
                    yield Docstring(*details)

    def import_path(self, paths: Collection[str]) -> tuple[str, str]:
        """The folder from which the file is imported, and its dotted name there."""
        path = PurePosixPath(self.path)
        packages = [str(p) for p in path.parents if p.name and f"{p}/__init__.py" in paths]
        relative = any(isinstance(n, ast.ImportFrom) and n.level for n in self._tree.body)
        if packages:
            folder = PurePosixPath(packages[-1]).parent
        elif relative:
            folder = PurePosixPath("src" if path.parts[0] == "src" and len(path.parts) > 2 else ".")
        else:
            folder = path.parent
        parts = path.with_suffix("").relative_to(folder).parts
        return str(folder), ".".join(parts[:-1] if parts[1:] and parts[-1] == "__init__" else parts)


def read_prompt(source: str) -> tuple[Literal["expression", "assertion", "other"], str] | None:
    """The kind and text of the first statement after a `>>>`, or None if it does not parse."""
    match parse(source):
        case ast.Module([ast.Expr() as statement, *_]):
            return "expression", ast.unparse(statement)
        case ast.Module([statement, *_]):
            return "assertion" if isinstance(statement, ast.Assert) else "other", source
    return None


def _documentable(node: ast.AST) -> Iterator[ast.Module | ast.ClassDef | Def]:
    """The module, its classes and its functions, but no inner function, as for doctest."""
    if isinstance(node, ast.Module | ast.ClassDef | Def):
        yield node
    if not isinstance(node, Def):
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.stmt):
                yield from _documentable(child)


def _sessions(docstring: str, written: str, first_line: int) -> list[RunnableExample] | None:
    import doctest

    # An author who forgot the `r` prefix meant the backslashes as they are written.
    for text in (docstring, written.strip().strip("\"'")):
        try:
            parsed = doctest.DocTestParser().get_examples(text)
        except ValueError:
            continue
        # Escapes shift a docstring's lines against the file's, so prompts are matched by count.
        prompts = [n for n, line in enumerate(written.split("\n"), first_line) if ">>>" in line]
        seen = [n for n, line in enumerate(text.split("\n")) if ">>>" in line]
        lines = dict(zip(seen, prompts, strict=False))
        return [
            RunnableExample(
                lines.get(each.lineno, first_line),
                each.source,
                each.want,
                each.exc_msg or "",
                each.options.get(doctest.SKIP, False),
            )
            for each in parsed
        ]
    return None
