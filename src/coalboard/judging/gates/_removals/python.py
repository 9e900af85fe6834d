"""Python's imports, and the names that a Python module offers."""

import ast
import posixpath
import re
import sys
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from coalboard.judging.gates._gate import File
from coalboard.judging.gates._removals.imports import CONDITIONAL, Import, Modules
from coalboard.languages.python_syntax import bound, parse
from coalboard.workspace.paths import ancestors, join

_ENDINGS = ("/__init__.py", ".py", ".pyx", ".pyi")
_DEFINES_NAMES_AT_RUN_TIME = re.compile(
    r"^(?:def )?__getattr__\b|\b(?:globals|locals|vars)\(\)|sys\.modules|\bexec\(|global_enum",
    re.MULTILINE,
)
_HANDLES = re.compile(r"\b(?:Import|ModuleNotFound|Attribute)Error\b|\b(?:Base)?Exception\b|^$")
_CHANGES_PATH = "The file changes its search path, and may find the module elsewhere."


class PythonModules(Modules):
    languages = ("python",)
    suffixes = (".py",)

    def imports(self, file: File) -> Iterator[Import]:
        tree = parse(file.text)
        if tree is None:
            return
        nodes = list(_uncaught_nodes(tree, _CHANGES_PATH if "sys.path" in file.text else ""))
        modules = {}
        for node, doubt in nodes:
            for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                dotted = alias.name
                if isinstance(node, ast.ImportFrom):
                    parent = "." * node.level + (node.module or "")
                    dotted = f"{parent}{'.' * bool(node.module)}{alias.name}"
                    yield Import(alias.lineno, parent, alias.name, doubt)
                else:
                    yield Import(alias.lineno, dotted, doubt=doubt)
                modules[alias.asname or alias.name] = dotted
        yield from _attribute_uses(tree, nodes, modules) if "hasattr" not in file.text else ()

    def resolve(self, module: str, importer: str) -> str:
        name = module.lstrip(".")
        folders = list(ancestors(importer))
        if level := len(module) - len(name):
            roots = folders[level - 1 : level]
        elif name.partition(".")[0] in sys.stdlib_module_names:
            return ""
        else:
            outside = [f for f in folders if join(f, "__init__.py") not in self.project.paths]
            roots = [*outside, "", *(join(folder, "src") for folder in folders)]
        stems = [posixpath.join(root, *name.split(".")).rstrip("/") for root in roots]
        paths = ((stem + ending).lstrip("/") for stem in stems for ending in _ENDINGS)
        folder = next((f"{stem}/" for stem in stems if stem in self._packages), "")
        return next(filter(self._has, paths), folder)

    def read_exports(self, file: File) -> frozenset[str] | None:
        tree = parse(file.text)
        if tree is None or _DEFINES_NAMES_AT_RUN_TIME.search(file.text):
            return None
        names = set(bound(tree))
        for node in ast.walk(tree):
            if isinstance(node, ast.Global):
                names.update(node.names)
            elif isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
                source = self.resolve("." * node.level + (node.module or ""), file.path)
                if (starred := self.exports(source)) is None:
                    return None
                names |= starred
        if posixpath.basename(file.path) == "__init__.py":
            names |= self._packages.get(posixpath.dirname(file.path), set())
        return frozenset(names)

    def exports(self, path: str) -> frozenset[str] | None:
        if path.endswith("/"):
            return frozenset(self._packages[path.rstrip("/")])
        return super().exports(path)

    def _has(self, path: str) -> bool:
        """Whether the project has the module, even in a file that git ignores."""
        exists = self.project.exists
        return path in self.project.paths or bool(exists and exists(path))

    @cached_property
    def _packages(self) -> dict[str, set[str]]:
        """The names of the modules and packages in each folder that has any."""
        packages: dict[str, set[str]] = {}
        for path in (each for each in self.project.paths if each.endswith(_ENDINGS)):
            for inner, folder in zip((path, *ancestors(path)), ancestors(path), strict=False):
                packages.setdefault(folder, set()).add(posixpath.basename(inner).partition(".")[0])
        return packages


def _uncaught_nodes(node: ast.AST, doubt: str) -> Iterator[tuple[ast.AST, str]]:
    """Each node whose failure nothing handles, with the reason why it may never run, if any."""
    yield node, doubt
    handled: list[ast.stmt] = []
    if isinstance(node, ast.Try | ast.TryStar):
        caught = (ast.unparse(each.type) if each.type else "" for each in node.handlers)
        handled = node.body if any(map(_HANDLES.search, caught)) else []
    elif isinstance(node, ast.With):
        handled = node.body if _HANDLES.search(" ".join(map(ast.unparse, node.items))) else []
    is_branch = isinstance(node, ast.If) and "__name__" not in ast.unparse(node.test)
    for child in ast.iter_child_nodes(node):
        if child not in handled:
            is_rare = isinstance(child, ast.ExceptHandler) or (
                is_branch and isinstance(child, ast.stmt)
            )
            yield from _uncaught_nodes(child, CONDITIONAL if is_rare else doubt)


def _attribute_uses(
    tree: ast.Module, nodes: list[tuple[ast.AST, str]], modules: dict[str, str]
) -> Iterator[Import]:
    """Each use such as `fees.rate` of a module whose name the file binds to nothing else."""
    bindings = Counter[str]()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store):
            bindings[ast.unparse(node)] += 2
        elif isinstance(node, ast.alias):
            bindings[node.asname or node.name] += 1
        elif name := getattr(node, "arg", None) or getattr(node, "name", None):
            bindings[name] += 2
    for node, doubt in nodes:
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name | ast.Attribute):
            owner = ast.unparse(node.value)
            if owner in modules and bindings[owner] == 1 and not bindings[ast.unparse(node)]:
                yield Import(node.lineno, modules[owner], node.attr, doubt)
