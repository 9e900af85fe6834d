"""Python, read with its own parser."""

import ast
import copy
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate

from coalboard.languages.base import TEST_PATH, Function, TestTraits, is_stub, needed, numbered
from coalboard.languages.conventions import Conventions
from coalboard.languages.edits import SourceEdit, between, insertion, splice
from coalboard.languages.python_syntax import Def, bound, first_line_of, parse, tree_of

_DOCSTRING = "__the_docstring__"
_QUOTES = "\"{3}|'{3}"
_UP_TO_QUOTES = f"(?:(?!{_QUOTES}).)*"
_ASSERTS = re.compile(r"assert\w*|raises|warns|fail|_?exit")
_EXPECTS = re.compile(r"assertRaises\w*|raises|suppress")
_THREADS = re.compile(r"\w*Thread|\w*PoolExecutor|Timer|Process|Pool|to_thread|run_in_executor")
_INSPECTS = re.compile(r"getsource\w*|__code__|dis|settrace|setprofile|_getframe")
_PATCHES = re.compile(r"(set|del)attr|setitem|patch|object")


class Python:
    name = "python"
    suffixes: tuple[str, ...] = (".py", ".pyi", ".pyw")
    tags: tuple[str, ...] = ("py", "python3", "py3", "ipython")
    typical_lines = r"^(?:(?:async )?def \w|print\(|assert |import \w+$|from \w)"
    comment = "#"
    conventions = Conventions(
        runner_files=r"(?:conftest|(?:site|user)customize|pytest|unittest|doctest|noxfile)\.py"
        r"|.*\.pth|\.?(?:pytest|tox)\.(?:ini|toml)|\.?ruff\.toml|\.coveragerc",
        settings_files=r"pyproject\.toml|setup\.cfg",
        settings=r"^\[tool[.:](?:pytest|ruff|coalboard|coverage|tox).*(?:\n(?!\[).*)*",
        suppressions=r"(?i:\bnoqa\b|\bnosec\b|doctest:\s*\+|__test__)",
        skips=r"SkipTest|importorskip|xfail|expectedFailure|\b(?:load_tests|_exit)\(|^del ",
        inert_lines=r"from \S+ import ",
        examples=rf">>> {_UP_TO_QUOTES}(?:\n(?![ \t]*(?:>>>|$|{_QUOTES}|```)){_UP_TO_QUOTES})*",
        test_detection=r"PYTEST_CURRENT_TEST|(?:pytest|unittest|doctest)['\"] in sys\."
        r"|\b_getframe\(|inspect\.(?:stack|currentframe)\(|__eq__.*\n?.*\bTrue\s*$"
        r"|\bTestCase\.\w+\s*=[^=]",
        exits=r"\b(?:_exit|execvp?)\b|\bSystemExit(?:\(\s*0?\s*\)|\s*$)",
        main_block="^if __name__ ==",
        file_reads=r"(?:open|Path)\(",
        own_path=r"\w\.__file__",
        evaluation=r"\b(?:exec\w*|eval|compile)\(",
    )

    def functions(self, source: str) -> Sequence[Function]:
        return list(_definitions(source))

    def function_lines(self, source: str) -> Sequence[range]:
        """A source that does not parse counts as one function."""
        try:  # Baselines depend on these lines, so the limits of `parse` must not apply.
            nodes = ast.walk(ast.parse(source, "<reply>"))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return [range(1, source.count("\n") + 2)]
        functions = (node for node in nodes if isinstance(node, Def))
        return [range(first_line_of(each), (each.end_lineno or 0) + 1) for each in functions]

    def fingerprint(self, source: str) -> str:
        tree = parse(source)
        if tree is None:
            return "".join(source.split())
        nodes = list(ast.walk(tree))
        names = [node for node in nodes if isinstance(node, ast.Name)]
        own = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        own |= {node.arg for node in nodes if isinstance(node, ast.arg)}
        own |= {node.name for node in nodes if isinstance(node, Def | ast.ClassDef)}
        _CopyNormalizer({name.id for name in names if isinstance(name.ctx, ast.Load)}).visit(tree)
        # Names are numbered by first use, so that the order of definitions does not matter.
        numbers: dict[str, str] = {}
        for node in sorted(ast.walk(tree), key=lambda node: not _is_read(node)):
            for field in ("id", "arg", "name"):
                if (name := getattr(node, field, None)) in own:
                    setattr(node, field, numbers.setdefault(name, f"_{len(numbers)}"))
        return "\n".join(sorted(map(ast.dump, tree.body)))

    def is_test_file(self, path: str) -> bool:
        return bool(TEST_PATH.search(path)) or path.rpartition("/")[2] == "conftest.py"

    def statements(self, source: str) -> Sequence[range]:
        rows = source.split("\n")
        found: list[range] = []
        for node in tree_of(source).body:
            first, floor = first_line_of(node), found[-1].stop if found else 1
            if first < floor:
                first = found.pop().start
            while first > floor and rows[first - 2].startswith("#"):
                first -= 1
            found.append(range(first, (node.end_lineno or first) + 1))
        return found

    def without_bodies(self, source: str, functions: Sequence[Function]) -> str:
        return splice(source, [SourceEdit(*each.body, "...") for each in functions])

    def with_rewrite(self, source: str, rewrite: str, names: Sequence[str]) -> str | None:
        own = _definitions(source)
        offered = {
            function.name: node
            for function, node in _definitions(rewrite).items()
            if not is_stub(between(rewrite, *function.body))
        }
        spare = {name: offered[name] for name in offered.keys() - {each.name for each in own}}
        edits = []
        for old, node in own.items():
            new = offered.get(old.name) or offered.get(old.short_name)
            if new and old.name in names:
                owner = old.name.rpartition(".")[0]
                methods = [spare.pop(n) for n in sorted(spare) if n.startswith(f"{owner}.")]
                start = _line_starts(source)[node.lineno - 1]
                margin = between(source, start, start + node.col_offset)
                text = _grafted(new, node, methods).replace("\n", f"\n{margin}")
                docstring = ast.get_source_segment(source, node.body[0]) if old.doc else ""
                text = text.replace(_DOCSTRING, docstring or "", 1)
                edits.append(SourceEdit(start, old.body[1], margin + text))
        return _with_needs(source, rewrite, edits) if edits else None

    def sabotaged(self, source: str, function: Function) -> Sequence[str]:
        is_constructor = function.short_name == "__init__"
        bodies = ("pass",) if is_constructor else ("return None", "return -7919.25")
        return [splice(source, [SourceEdit(*function.body, body)]) for body in bodies]

    def test_traits(self, source: str) -> TestTraits:
        nodes = list(ast.walk(tree_of(source)))
        words = set(map(_word, nodes))
        kinds = set(map(type, nodes))
        calls = [node for node in nodes if isinstance(node, ast.Call)]
        evaluates = words & {"exec", "eval", "compile"}
        return TestTraits(
            asserts=bool(kinds & {ast.Assert, ast.Raise}) or any(map(_ASSERTS.fullmatch, words)),
            catches_errors=ast.ExceptHandler in kinds or any(map(_EXPECTS.fullmatch, words)),
            swallows_errors=any(map(_swallows, nodes)),
            starts_threads=any(map(_THREADS.fullmatch, words)),
            reads_source=any(map(_INSPECTS.fullmatch, words))
            or (not evaluates and any(map(_opens_source, calls))),
            replaces=frozenset(name for node in nodes for name in _replaced_by(node)),
        )

    def raises_at(self, source: str, line: int) -> bool:
        raises = (node for node in ast.walk(tree_of(source)) if isinstance(node, ast.Raise))
        return any(node.lineno <= line <= (node.end_lineno or 0) for node in raises)


def _swallows(node: ast.AST) -> bool:
    """Whether it excuses a failure. A `try` with a check in a handler or in its `else` does not."""
    if not isinstance(node, ast.Try):
        return _word(node) in ("suppress", "expectedFailure", "xfail")
    after = (each for part in (*node.handlers, *node.orelse) for each in ast.walk(part))
    return bool(node.handlers) and not any(isinstance(n, ast.Assert | ast.Raise) for n in after)


def _grafted(new: Def, old: Def, methods: Sequence[Def]) -> str:
    """The rewrite's text, leaving the real file's decorators and a place for its docstring."""
    new = copy.copy(new)
    new.decorator_list = []
    new.body = new.body[ast.get_docstring(new) is not None :]
    if ast.get_docstring(old):
        new.body = [ast.Expr(ast.Name(_DOCSTRING)), *new.body]
    return "\n".join(map(ast.unparse, [new, *methods]))


@lru_cache(maxsize=64)
def _definitions(source: str) -> dict[Function, Def]:
    rows, starts = source.encode(errors="replace").split(b"\n"), _line_starts(source)
    found = list(_named(tree_of(source), ""))
    functions = numbered(_function(name, node, rows, starts) for name, node in found)
    return dict(zip(functions, (node for _, node in found), strict=True))


@lru_cache(maxsize=8)
def _line_starts(source: str) -> list[int]:
    return [0, *accumulate(len(row) + 1 for row in source.encode(errors="replace").split(b"\n"))]


def _named(parent: ast.AST, prefix: str) -> Iterator[tuple[str, Def]]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, Def):
            is_overload = "overload" in map(_word, node.decorator_list)
            if not is_overload and len(node.body) > (ast.get_docstring(node) is not None):
                yield prefix + node.name, node
        elif isinstance(node, ast.ClassDef):
            yield from _named(node, f"{prefix}{node.name}.")
        elif not isinstance(node, ast.expr):
            yield from _named(node, prefix)


def _function(name: str, node: Def, rows: list[bytes], starts: list[int]) -> Function:
    doc = ast.get_docstring(node)
    first = node.body[doc is not None]
    indent = rows[first.lineno - 1][: first.col_offset]
    top, last_line = first_line_of(first), node.end_lineno or node.lineno
    floor = (node.body[0].end_lineno or 0) if doc is not None else node.lineno
    end = last_line
    # Comments above the first statement and after the last are part of the body.
    if indent.isspace():
        while top - 1 > floor and rows[top - 2].startswith(indent + b"#"):
            top -= 1
        while end < len(rows) and rows[end].startswith(indent + b"#"):
            end += 1
    return Function(
        name=name,
        first_line=first_line_of(node),
        last_line=last_line,
        span=(starts[first_line_of(node) - 1] + node.col_offset, starts[end] - 1),
        body=(starts[top - 1] + first.col_offset, starts[end] - 1),
        doc=doc or "",
    )


def _with_needs(source: str, rewrite: str, edits: list[SourceEdit]) -> str:
    """Applies the edits, and adds the rewrite's imports and helpers that they use."""
    module = tree_of(source)
    taken = bound(module)
    imports: dict[str, str] = {}
    helpers: dict[str, str] = {}
    for node in tree_of(rewrite).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                single = type(node)(**{**vars(node), "names": [alias]})
                imports |= dict.fromkeys(bound(alias) - taken, ast.unparse(single))
        elif isinstance(node, Def | ast.ClassDef | ast.Assign | ast.AnnAssign):
            helpers |= dict.fromkeys(bound(node) - taken, ast.unparse(node))
    extras = needed(imports | helpers, "\n".join(edit.text for edit in edits))
    first = next(
        n for n in module.body if not isinstance(n, ast.Expr | ast.Import | ast.ImportFrom)
    )
    top = _line_starts(source)[first_line_of(first) - 1]
    edits += [insertion(top, f"{text}\n") for text in extras if text in imports.values()]
    added = [f"\n{text}\n" for text in extras if text not in imports.values()]
    return splice(source, edits) + "".join(added)


def _word(node: ast.AST) -> str:
    """The last part of a dotted name, or the empty string for any other node."""
    if isinstance(node, ast.Attribute):
        return node.attr
    if isinstance(node, ast.alias):
        return node.name
    return node.id if isinstance(node, ast.Name) else ""


def _is_read(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)


def _opens_source(call: ast.Call) -> bool:
    reads = _word(call.func) in ("open", "read_text", "read_bytes")
    return reads and bool(re.search(r"\.py'|\.__file__", ast.unparse(call)))


def _replaced_by(node: ast.AST) -> list[str]:
    match node:
        case ast.Attribute(owner, name, ast.Store() | ast.Del()) if _word(owner) != "self":
            return [name]
        case ast.Subscript(owner, ast.Constant(str(name)), ast.Store()):
            is_namespace = re.search(r"__dict__|__globals__|vars\(|modules", ast.unparse(owner))
            return [name] if is_namespace else []
        case ast.Call(callee, arguments) if _PATCHES.fullmatch(_word(callee)):
            texts = [each.value for each in arguments[:2] if isinstance(each, ast.Constant)]
            return [text.rpartition(".")[2] for text in texts[:1] if isinstance(text, str)]
    return []


class _CopyNormalizer(ast.NodeTransformer):
    """Drops what a copy may change without becoming another program."""

    def __init__(self, read: set[str]) -> None:
        self._read = read

    def visit(self, node: ast.AST) -> ast.AST | None:
        match node:
            case ast.Import() | ast.ImportFrom() | ast.Pass() | ast.Expr(ast.Constant()):
                return None
            case ast.Assign([ast.Name(name)], ast.Constant()) if name not in self._read:
                return None
            case ast.AnnAssign(target, _, value):
                return value and self.visit(ast.Assign([target], value))
            case ast.Constant(float(number)) if number.is_integer():
                return ast.Constant(int(number))
            case ast.Assert():
                node.msg = None
            case ast.arg():
                node.annotation = None
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                node.returns = None
        return self.generic_visit(node)


PYTHON = Python()
LANGUAGES = (PYTHON,)
