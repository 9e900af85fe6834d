"""Finds out how a Python project imports its modules and runs its tests, and runs one that way."""

import ast
import builtins
import json
import posixpath
import re
import shlex
import sys
from functools import lru_cache
from pathlib import Path, PurePosixPath

from coalboard.domain.execution import Execution, Job, Limits
from coalboard.domain.replies import Code
from coalboard.languages.python_syntax import Def, bound, tree_of
from coalboard.runners.base import Failure, ProjectFiles, TestResult
from coalboard.runners.harnesses import REPRODUCTION, Event, conclude_events, harness
from coalboard.runners.layout import nearest, test_files
from coalboard.runners.results import TestCase
from coalboard.workspace.paths import ancestors

PROJECT_FILES = ("pytest.ini", "pyproject.toml", "setup.cfg", "setup.py", "tox.ini")

_LARGE_PACKAGE_FILES = 20
_MOST_NAMED_PACKAGES = 12
_PLUMBING = {"pip", "setuptools", "wheel", "iniconfig", "pluggy", "pygments", "packaging"}
_RUNS_TESTS = re.compile(
    r"^(?:sys\.exit\(|raise SystemExit\()?(?:unittest|pytest)\.main\(.*\)$", re.MULTILINE
)
_LOAD_BY_PATH = """\
import importlib.machinery, importlib.util, sys
_loader = importlib.machinery.SourceFileLoader({name!r}, {path!r})
sys.modules[{name!r}] = importlib.util.module_from_spec(importlib.util.spec_from_loader({name!r}, _loader))
_loader.exec_module(sys.modules[{name!r}])
"""  # noqa: E501


def has_tests(source: str) -> bool:
    """Whether the source leaves tests for a runner to call, as a script does not."""
    tree = tree_of(source)
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    for node in tree.body:
        methods = node.body if isinstance(node, ast.ClassDef) else []
        if any(isinstance(each, Def) and each.name.startswith("test") for each in methods):
            is_case = "TestCase" in ast.unparse(node).partition("\n")[0]
            if is_case or getattr(node, "name", "") not in used:
                return True
        elif isinstance(node, Def) and node.name.startswith("test") and node.name not in used:
            return True
    return False


def runnable(source: str) -> str:
    """Returns a test file without its call to a runner, or a script with the calls it forgot."""
    if has_tests(source):
        return _RUNS_TESTS.sub("", source)
    for node in tree_of(source).body:
        is_plain = isinstance(node, Def) and not (node.decorator_list or ast.unparse(node.args))
        name = getattr(node, "name", "")
        if is_plain and len(re.findall(rf"\b{name}\b", source)) == 1:
            is_async = isinstance(node, ast.AsyncFunctionDef)
            source += f"\nimport asyncio\nasyncio.run({name}())\n" if is_async else f"\n{name}()\n"
    return source


def import_root(project: ProjectFiles, path: str) -> str:
    """The folder that has to be on `sys.path` for the file to import under its own name."""
    folders = list(ancestors(path))
    if project.has(posixpath.join(folders[0], "__init__.py")):
        outside = (each for each in folders if not project.has(posixpath.join(each, "__init__.py")))
        return next(outside, "")
    home = project_folder(project, path)
    return next((each for each in folders if each == posixpath.join(home, "src")), home)


def project_folder(project: ProjectFiles, path: str) -> str:
    return posixpath.dirname(nearest(project, path, *PROJECT_FILES) or "")


def dotted_name(project: ProjectFiles, path: str) -> str:
    """Returns the name under which the file is imported, such as `shop.cart`."""
    parts = PurePosixPath(path).relative_to(import_root(project, path)).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


def missing_imports(project: ProjectFiles, source: str) -> str:
    """Returns imports, from the subject or the standard library, of the names left undefined."""
    nodes = list(ast.walk(tree_of(source)))
    used = {node.id for node in nodes if isinstance(node, ast.Name)}
    own = {getattr(node, field, "") for node in nodes for field in ("name", "arg", "asname")}
    own |= {
        name for node in nodes if isinstance(node, ast.Name | ast.alias) for name in bound(node)
    }
    unbound, lines = used - own, []
    if project.subject.endswith((".py", ".pyw")):
        names = unbound & bound(tree_of(project.read(project.subject) or ""))
        module = dotted_name(project, project.subject)
        stem = re.sub(r"\W|^(?=\d)", "_", module.rpartition(".")[2])
        if not all(map(str.isidentifier, module.split("."))) or project.subject.endswith("w"):
            module = stem
            if names or stem in unbound or re.search(rf"(?:import|from) {stem}\b", source):
                lines.append(_LOAD_BY_PATH.format(name=stem, path=project.subject).rstrip())
        if stem in unbound - names - set(dir(builtins)):
            lines.append(f"import {module} as {stem}")
        if names:
            lines.append(f"from {module} import {', '.join(sorted(names))}")
        unbound -= names | {stem}
    known = sorted(unbound & {*sys.stdlib_module_names, "pytest"})
    return "".join(f"{line}\n" for line in (*(f"import {name}" for name in known), *lines))


def uses_pytest(project: ProjectFiles, path: str) -> bool:
    """Whether the project that holds the path is set up for pytest, or has tests in its style."""
    folder = project_folder(project, path)
    settings = (*PROJECT_FILES, "requirements.txt", "requirements-dev.txt")
    if any("pytest" in (project.read(posixpath.join(folder, name)) or "") for name in settings):
        return True
    tests = (project.read(each) or "" for each in test_files(project, (".py",), folder)[:5])
    in_its_style = re.compile(r"^(?:import pytest|(?:async )?def test)", re.MULTILINE)
    return bool(conftests(project, folder)) or any(map(in_its_style.search, tests))


def conftests(project: ProjectFiles, folder: str) -> list[str]:
    found = (path for path in project.paths if posixpath.basename(path) == "conftest.py")
    return [path for path in found if folder in ancestors(path)]


def python_packages(project: ProjectFiles) -> list[str]:
    """Returns a few installed packages, with pytest's and those that the subject names first."""
    python = project.tree.python if project.tree else None
    installed = _distributions(python) if python else []
    words = set(re.findall(r"\w+", (project.read(project.subject) or "").lower()))
    ranked = sorted(installed, key=lambda name: (not name.startswith("pytest"), name not in words))
    return ranked[:_MOST_NAMED_PACKAGES]


@lru_cache(maxsize=4)
def _distributions(python: Path) -> list[str]:
    folders = python.parent.parent.glob("lib/python*/*-packages/*.dist-info")
    return sorted({each.name.partition("-")[0].lower() for each in folders} - _PLUMBING)


def python_job(project: ProjectFiles, test: Code, limits: Limits, pytest_path: str = "") -> Job:
    """A job for the harness. With `pytest_path`, pytest runs the test there, if it is installed."""
    source = runnable(test.source)
    path = pytest_path or test.path or f"{REPRODUCTION}.py"
    collects = has_tests(source)
    near = [each for each in (project.subject, test.path) if each.endswith((".py", ".pyw"))]
    roots = [import_root(project, each) for each in near] + [*map(posixpath.dirname, near)]
    in_package = test.path and project.has(posixpath.join(posixpath.dirname(path), "__init__.py"))
    # The harness reads this on its standard input.
    plan = {
        "path": path,
        "source": source,
        "prelude": "" if project.read(path) == test.source else missing_imports(project, source),
        "package": dotted_name(project, path).rpartition(".")[0] if in_package else "",
        "roots": list(dict.fromkeys(roots)),
        "folder": project_folder(project, path),
        "collects": collects,
        "pytest": bool(pytest_path),
        "small_pytest": harness("small_pytest.py") if collects or "pytest" in source else "",
    }
    warm_up = _warm_up(project, roots)
    plan["bytecode"] = harness("bytecode.py") if warm_up else ""
    return Job(
        "python",
        harness("python_main.py"),
        files=project.changes,
        stdin=json.dumps(plan),
        tree=project.tree,
        limits=limits,
        warm_up=warm_up,
    )


def _warm_up(project: ProjectFiles, roots: list[str]) -> str:
    """A command that compiles what the subject imports, if its package is large enough to gain."""
    if not (project.tree and project.subject.endswith(".py")):
        return ""
    module = dotted_name(project, project.subject)
    package = posixpath.join(roots[0], module.partition(".")[0], "")
    size = sum(path.startswith(package) and path.endswith(".py") for path in project.stored_paths)
    program = f"{harness('bytecode.py')}import sys\nsys.path += {roots[:1]}\n__import__({module!r})"
    return f"python -c {shlex.quote(program)}" if size >= _LARGE_PACKAGE_FILES else ""


def read_python(execution: Execution) -> TestResult:
    return conclude_events(execution, _case)


def _case(event: Event) -> TestCase:
    if not (fields := event.get("failure")):
        return TestCase(event["test"], event["outcome"])
    fields["compared"] = tuple(fields.get("compared") or ()) or None
    return TestCase(event["test"], event["outcome"], Failure(**fields), event.get("mend", ""))
