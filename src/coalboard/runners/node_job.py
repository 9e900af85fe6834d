"""Lays out a project so that plain Node can run a test against it."""

import json
import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache

from coalboard.domain.execution import Job
from coalboard.domain.replies import Code
from coalboard.languages.edits import SourceEdit, insertion, splice
from coalboard.languages.javascript import JAVASCRIPT
from coalboard.languages.syntax import parse
from coalboard.languages.typescript import UnsupportedTypeScriptError, strip_types
from coalboard.runners import node_imports as imports
from coalboard.runners.base import ProjectFiles
from coalboard.runners.harnesses import REPRODUCTION, harness, script_limits
from coalboard.runners.node_packages import find_node_package
from coalboard.runners.results import CannotRunError

_HARNESS = ".coalboard-harness.cjs"
_COMMAND = f"exec node --test-reporter=./{_HARNESS} ./{_HARNESS}"
_REQUIRE = (
    'import { createRequire as $require } from "node:module"; '
    "globalThis.require = $require(import.meta.url); globalThis.__dirname = process.cwd(); "
)


def node_job(project: ProjectFiles, test: Code) -> Job:
    """Returns the job that runs the test under plain Node, or raises CannotRunError."""
    layout = _NodeLayout(project, test)
    files = {**project.changes, **layout.files, _HARNESS: harness("node_main.cjs")}
    plan = json.dumps(layout.plan)
    return Job("shell", _COMMAND, files, plan, tree=project.tree, limits=script_limits(test.source))


def needs_compiler(project: ProjectFiles, test: Code) -> bool:
    """Whether the script loads what plain Node cannot, such as JSX or a bundler's alias."""
    try:
        return _NodeLayout(project, test).needs_compiler
    except CannotRunError:
        return True


class _NodeLayout:
    """The `files` to lay over the project: the test, and each file that Node cannot load as it is.

    TypeScript is stripped into a sibling file, and imports are pointed at what they mean.
    """

    def __init__(self, project: ProjectFiles, test: Code) -> None:
        self.files: dict[str, str] = {}
        self.needs_compiler = False
        self._project = project
        self._loaded: dict[str, str] = {}
        self._pending: list[tuple[str, str]] = []
        source = test.source
        if test.language == "typescript" or parse(source, "javascript").root_node.has_error:
            source = _stripped("The test", source, lenient=test.language != "typescript")
        self._bare = imports.bare_names(project, source)
        source = imports.with_forgotten_calls(source)
        is_module = imports.has_module_syntax(source) or imports.awaits_at_top(source)
        is_module = is_module or "import.meta" in source
        entry = f"{test.path or REPRODUCTION + '.js'}.{'mjs' if is_module else 'cjs'}"
        edits = list(self._repointed(source, test.path, lenient=True))
        for call in imports.unawaited_calls(source):
            edits += [insertion(call.start_byte, "__coalboard("), insertion(call.end_byte, ")")]
        self.files[entry] = _REQUIRE * is_module + re.sub(r"\A#!", "//", splice(source, edits))
        subject = self._runnable(project.subject) if self._bare else ""
        while self._pending:
            self._prepare(*self._pending.pop())
        self.plan = {"entry": entry, "subject": subject}

    def _runnable(self, path: str) -> str:
        """The path from which Node is to load one of the project's files."""
        if path not in self._loaded and imports.is_node(path):
            source = self._project.read(path) or ""
            is_module = path[-3] == "m" or (path[-3] != "c" and imports.has_module_syntax(source))
            suffix = ""
            if path.endswith(("ts", "tsx")):
                suffix = ".mjs" if is_module else ".cjs"
            elif is_module and path.endswith(".js"):
                suffix = "" if imports.in_module_package(self._project, path) else ".mjs"
            self._loaded[path] = path + suffix
            self._pending.append((path, source))
        return self._loaded.get(path, path)

    def _prepare(self, path: str, original: str) -> None:
        """Adds a version of one imported file to `files`, if Node cannot load the original."""
        runnable = self._loaded[path]
        source = _stripped(path, original) if path.endswith(("ts", "tsx")) else original
        source = splice(source, self._repointed(source, path))
        if path == self._project.subject:
            in_package = runnable.endswith(".js") and imports.in_module_package(self._project, path)
            source += _exposure(source, self._bare, in_package or runnable.endswith(".mjs"))
        if source != original or runnable != path:
            self.files[runnable] = source

    def _repointed(
        self, source: str, importer: str, *, lenient: bool = False
    ) -> Iterator[SourceEdit]:
        """Yields the edits that point each import at a file that Node can load."""
        self.needs_compiler |= imports.has_jsx(source)
        for start, end, specifier in imports.specifiers(source):
            if lenient and specifier in imports.FRAMEWORKS:
                is_installed = find_node_package(self._project, importer, specifier)
                if specifier == "mocha" or not is_installed:
                    yield SourceEdit(start, end, '"node:test"')
            elif path := imports.resolve(self._project, specifier, importer, lenient=lenient):
                meant = imports.relative(self._runnable(path), importer)
                if posixpath.normpath(specifier) != posixpath.normpath(meant) or lenient:
                    yield SourceEdit(start, end, json.dumps(meant))
                self.needs_compiler |= not (imports.is_node(path) or path.endswith(".json"))
            elif not self.needs_compiler:
                self.needs_compiler = _is_own_package(self._project, importer, specifier)


def _is_own_package(project: ProjectFiles, importer: str, specifier: str) -> bool:
    """Whether a specifier is an alias, or names a package of the same workspace."""
    name = "/".join(specifier.split("/")[: 1 + specifier.startswith("@")])
    folder = find_node_package(project, importer or project.subject, name)
    if folder is None or name.startswith("."):
        return name.startswith(("@", "~", "$"))
    return "node_modules" not in folder.resolve().parts


def _exposure(source: str, bare: list[str], is_module: bool) -> str:
    """Makes the bare names global, and exports the file's names if it exports nothing."""
    declared = imports.top_level_names(source)
    values = (f"{name}: {name if name in declared else f'module.exports.{name}'}" for name in bare)
    trailer = f"\n;Object.assign(globalThis, {{{', '.join(values)}}});" if bare else ""
    if JAVASCRIPT.exports(source):
        return trailer
    export = "export" if is_module else "module.exports ="
    return f"{trailer}\n;{export} {{{', '.join(declared)}}};"


@lru_cache(maxsize=256)
def _stripped(name: str, source: str, *, lenient: bool = False) -> str:
    """Returns the source without its types. With `lenient`, what cannot be stripped is kept."""
    try:
        return strip_types(source)
    except UnsupportedTypeScriptError as error:
        if lenient:
            return source
        if "parsed" in str(error):
            raise CannotRunError("broken", f"{name} has {error}.") from None
        mend = "Install Vitest or Jest for the project, so that it can be compiled."
        raise CannotRunError("unavailable", f"{name} has {error}. {mend}") from None
