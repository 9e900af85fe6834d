"""Writes a Python reproduction as a test file that a project can keep."""

import ast
import posixpath
import re

from coalboard.domain.replies import Code
from coalboard.languages.python_syntax import Def, bound, first_line_of, free, tree_of
from coalboard.runners.base import ProjectFiles
from coalboard.runners.layout import test_files, unused_path
from coalboard.runners.python_project import (
    conftests,
    dotted_name,
    has_tests,
    import_root,
    missing_imports,
    project_folder,
    runnable,
)

_IS_MAIN = re.compile(r"""__name__ == ['"]__main__['"]""")
_CHECKS_EXIT = """\
    try:
        _script()
    except SystemExit as stop:
        assert not stop.code"""
_DEFINITIONS = Def | ast.ClassDef | ast.Import | ast.ImportFrom


def folder_for(project: ProjectFiles, source: str) -> str:
    """Returns the folder that has most of the test's fixtures, or else the nearest test folder."""
    home = project_folder(project, project.subject)
    wanted = {node.arg for node in ast.walk(tree_of(source)) if isinstance(node, ast.arg)}
    fixture_counts = {
        posixpath.dirname(path): len(wanted & bound(tree_of(project.read(path) or "")))
        for path in conftests(project, home)
    }
    folders = [*map(posixpath.dirname, test_files(project, (".py",), home))]
    folders += [*filter(None, fixture_counts), posixpath.join(home, "tests")]
    return max(
        folders,
        key=lambda folder: sum(
            n for at, n in fixture_counts.items() if f"{folder}/".startswith(f"{at}/")
        ),
    )


def as_test_file(project: ProjectFiles, test: Code, name: str, *, for_pytest: bool) -> Code:
    """The test as functions for pytest, or else as a TestCase, which every runner collects."""
    folder = posixpath.dirname(test.path) if test.path else folder_for(project, test.source)
    path = posixpath.join(folder, f"test_{name}.py")
    if posixpath.basename(test.path).startswith("test_"):
        path = test.path
    source = runnable(test.source).strip("\n") + "\n"
    futures = "".join(re.findall(r"(?m)^from __future__ .*\n", source))
    imports = futures + _search_path(project, source, path) + missing_imports(project, source)
    source = re.sub(r"(?m)^from __future__ .*\n", "", source)
    if not has_tests(source):
        source = _wrapped(source, f"test_{name}" if for_pytest else f"check_{name}")
    if not for_pytest:
        source = _with_test_case(source, f"check_{name}")
    return Code("python", f"{imports}\n{source}".lstrip("\n"), unused_path(project, path))


def _search_path(project: ProjectFiles, source: str, path: str) -> str:
    """Puts the subject on `sys.path`, unless the project's tests import it that way already."""
    if not project.subject.endswith(".py"):
        return ""
    root, package = import_root(project, project.subject), dotted_name(project, project.subject)
    stem = package.rpartition(".")[2]
    if "." in package and re.search(rf"(?m)^\s*(?:from|import) {re.escape(stem)}\b(?!\.)", source):
        root, package = posixpath.dirname(project.subject), stem
    imports_it = re.compile(rf"(?m)^(?:from|import) {re.escape(package.partition('.')[0])}\b")
    tests = [project.read(each) or "" for each in test_files(project, (".py",))[:20]]
    if any(imports_it.search(text) and "sys.path" not in text for text in tests):
        return ""
    folder = f"Path(__file__).parents[{path.count('/')}]" + (f' / "{root}"' if root else "")
    return f"import sys\nfrom pathlib import Path\n\nsys.path.append(str({folder}))\n"


def _wrapped(source: str, name: str) -> str:
    """The script, with all that follows its leading definitions moved into a function."""
    tree, rows = tree_of(source), _IS_MAIN.sub("True", source).split("\n")
    start = next((at for at, node in enumerate(tree.body) if not _only_defines(node)), None)
    if start is None:
        return f"{source}\n\ndef {name}():\n    pass\n"
    head, tail = ast.Module(tree.body[:start], []), ast.Module(tree.body[start:], [])
    # A line within a string literal must keep its indentation.
    strings = [node for node in ast.walk(tail) if isinstance(node, ast.Constant | ast.JoinedStr)]
    inside = {n for node in strings for n in range(node.lineno + 1, (node.end_lineno or 0) + 1)}
    first = first_line_of(tree.body[start])
    body = [row if n in inside or not row else f"    {row}" for n, row in enumerate(rows, 1)]
    # The definitions that stay outside still need the names that the moved lines bind.
    declared = {n for node in ast.walk(tree) if isinstance(node, ast.Global) for n in node.names}
    shared = sorted(bound(tail) & (free(head) | bound(head) | declared))
    lines = [f"    global {', '.join(shared)}"] * bool(shared) + body[first - 1 :]
    text = "\n".join(lines).rstrip()
    above = "\n".join(rows[: first - 1]).rstrip()
    if _awaits(tail):
        above += f"\n\n\nasync def _script():\n{text}"
        text = "    import asyncio\n\n    asyncio.run(_script())"
    elif re.search(r"\b(?:exit|quit)\(|SystemExit", source):
        above += f"\n\n\ndef _script():\n{text}"
        text = _CHECKS_EXIT
    return f"{above}\n\n\ndef {name}():\n{text}\n"


def _only_defines(node: ast.stmt) -> bool:
    if isinstance(node, ast.Assign | ast.AnnAssign | ast.Expr):
        calls = any(isinstance(each, ast.Call | ast.Await) for each in ast.walk(node))
        return not calls or ast.unparse(node).startswith("sys.path.")
    return isinstance(node, _DEFINITIONS)


def _awaits(node: ast.AST) -> bool:
    children = (each for each in ast.iter_child_nodes(node) if not isinstance(each, Def))
    return isinstance(node, ast.Await | ast.AsyncWith | ast.AsyncFor) or any(map(_awaits, children))


def _with_test_case(source: str, wrapper: str) -> str:
    """The source, with a TestCase that calls each of its test functions that takes nothing."""
    functions = [node for node in tree_of(source).body if isinstance(node, Def)]
    tests = [each for each in functions if each.name.startswith("test") or each.name == wrapper]
    methods = []
    for each in (each for each in tests if not ast.unparse(each.args)):
        is_async = isinstance(each, ast.AsyncFunctionDef)
        head = f"{'async ' * is_async}def {re.sub('^check', 'test', each.name)}(self):"
        methods.append(f"    {head}\n        {'await ' * is_async}{each.name}()\n")
    if not methods:
        return source
    base = "IsolatedAsyncioTestCase" if "    async " in "".join(methods) else "TestCase"
    case = f"class RegressionTest(unittest.{base}):\n" + "\n".join(methods)
    return f"import unittest\n{source}\n\n{case}"
