"""Writes a JavaScript or TypeScript reproduction as a test file that a project can keep."""

import json
import posixpath
import re

from coalboard.domain.replies import Code
from coalboard.languages import is_test_file
from coalboard.languages.edits import SourceEdit, insertion, splice
from coalboard.languages.javascript import JAVASCRIPT, TYPESCRIPT
from coalboard.languages.javascript_syntax import loadable
from coalboard.languages.syntax import text_of
from coalboard.runners import node_imports as imports
from coalboard.runners.base import ProjectFiles
from coalboard.runners.layout import nearest, test_files, unused_path

_TEST_NAMES = ("describe", "it", "test", "expect", "beforeEach", "afterEach", "vi")
_DEFINES_TESTS = re.compile(r"(?<![\w$.])(?:test|it|describe|suite)(?:\.\w+)*[(`]")
_EXIT = re.compile(r"\bprocess\.exit\(|\bprocess\.exitCode *= *([^;\n}]+)")
_DEFAULT_EXPORT = re.compile(
    r"(?:export default|module\.exports =)(?: async| function| class)* (\w+)"
)
_IS_MAIN = re.compile(r"require\.main ===? module")


def defines_tests(source: str) -> bool:
    return bool(_DEFINES_TESTS.search(source))


def as_test_file(project: ProjectFiles, test: Code, name: str, runner: str) -> Code:
    """The test as a new file for `runner`, which is the module that tests import it from."""
    path = test.path if is_test_file(test.path) else _path_for(project, test, name, runner)
    return as_test_at(project, test, unused_path(project, path), name.replace("_", " "), runner)


def as_test_at(project: ProjectFiles, test: Code, path: str, title: str, runner: str) -> Code:
    """The test with its imports pointed from the path. A script becomes one test."""
    source = imports.with_forgotten_calls(test.source)
    bare = imports.bare_names(project, source)
    source = splice(source, _repointed(project, source, test.path, path, runner))
    if not defines_tests(source):
        source = _wrapped(source, title)
    if runner == "node:test":
        source = re.sub(r"\(done\)(?= *(?:=>|\{))", "(_, done)", source)
    if runner == "@jest/globals":
        # Jest reads `import` only where the project has set up a compiler for it.
        is_commonjs = not imports.has_module_syntax(project.read(project.subject) or "export {}")
        source = loadable(source) if is_commonjs and path.endswith("js") else source
        is_module = imports.has_module_syntax(source)
    else:
        in_package = imports.in_module_package(project, path) and not path.endswith(".cjs")
        is_module = runner == "vitest" or in_package or not path.endswith((".js", ".cjs"))
    source = re.sub(r"\A#!.*\n", "", source).replace("console.assert(", "assert.ok(")
    unbound = set(imports.identifiers(source)) - set(imports.top_level_names(source, imports=True))
    # Jest makes its names global, and a project need not have the module that exports them.
    from_runner = [each for each in _TEST_NAMES if each in unbound and runner != "@jest/globals"]
    needs = [("assert", "node:assert")] * ("assert" in unbound)
    needs += [(f"{{ {', '.join(from_runner)} }}", runner)] * bool(from_runner)
    template = "import {} from {};\n" if is_module else "const {} = require({});\n"
    head = "".join(template.format(names, json.dumps(module)) for names, module in needs)
    if bare:
        head += _subject_import(project, bare, path, template)
    if is_module and "require" in unbound and runner != "@jest/globals":
        head += 'import { createRequire } from "node:module";\n'
        head += "const require = createRequire(import.meta.url);\n"
    return Code("typescript" if path.endswith(("ts", "tsx")) else "javascript", head + source, path)


def _path_for(project: ProjectFiles, test: Code, name: str, runner: str) -> str:
    """A path in the style of the project's nearest test."""
    home = posixpath.dirname(nearest(project, project.subject, "package.json") or "")
    others = test_files(project, JAVASCRIPT.suffixes + TYPESCRIPT.suffixes, home)
    model = others[0] if others else posixpath.join(home, "test", "a.test.js")
    kind, suffix = re.findall(r"(\.spec|\.test|)(\.\w+)$", model)[0]
    if test.language == "typescript" or (not others and project.subject.endswith(("ts", "tsx"))):
        suffix = suffix if "ts" in suffix else ".ts"
    if re.search(r"</\w*>|/>", test.source) and runner != "node:test":
        suffix = ".tsx" if "ts" in suffix else ".jsx"
    if runner == "node:test" and "ts" not in suffix:
        is_module = imports.has_module_syntax(test.source) or imports.awaits_at_top(test.source)
        fits = is_module == imports.in_module_package(project, model)
        suffix = ".js" if fits else ".mjs" if is_module else ".cjs"
    file = f"{name.replace('_', '-')}{kind or '.test'}{suffix}"
    return posixpath.join(posixpath.dirname(model), file)


def _repointed(
    project: ProjectFiles, source: str, old: str, new: str, runner: str
) -> list[SourceEdit]:
    """Returns the edits that a test's imports need when it moves from path `old` to `new`."""
    edits = []
    for start, end, specifier in imports.specifiers(source):
        if specifier in ("node:test", *imports.FRAMEWORKS):
            edits.append(SourceEdit(start, end, json.dumps(runner)))
        elif path := imports.resolve(project, specifier, old, lenient=True):
            is_alias = specifier[0] != "." and imports.resolve(project, specifier, new) == path
            if not (is_alias and runner != "node:test") and (old != new or specifier[0] != "."):
                edits.append(SourceEdit(start, end, json.dumps(_specifier(path, new, runner))))
    return edits


def _specifier(path: str, importer: str, runner: str) -> str:
    specifier = imports.relative(path, importer)
    return specifier if runner == "node:test" else re.sub(r"\.tsx?$", "", specifier)


def _subject_import(project: ProjectFiles, names: list[str], path: str, template: str) -> str:
    """The line that binds the subject's names. A file without exports is read and evaluated."""
    source = project.read(project.subject) or ""
    if not JAVASCRIPT.exports(source):
        home = posixpath.dirname(nearest(project, path, "package.json") or "")
        file = json.dumps(imports.relative(project.subject, posixpath.join(home, "a")))
        listed = ", ".join(names)
        body = f'$fs.readFileSync({file}, "utf8") + "\\nreturn {{ {listed} }};"'
        loader = f"const {{ {listed} }} = new Function({body})();\n"
        return template.format("$fs", '"node:fs"') + loader
    specifier = json.dumps(_specifier(project.subject, path, "node:test"))
    default = [name for name in names if name in _DEFAULT_EXPORT.findall(source)]
    named = sorted(imports.exported_names(source).intersection(names).difference(default))
    clauses = default + [f"{{ {', '.join(named)} }}"] * bool(named)
    return "".join(template.format(clause, specifier) for clause in clauses)


def _wrapped(source: str, title: str) -> str:
    """The script as one test, which waits for the promises that the script starts."""
    source = _IS_MAIN.sub("true", source)
    root = imports.root_of(source)
    hoisted = [node for node in root.named_children if node.type == "import_statement"]
    edits = [SourceEdit(*node.byte_range, "") for node in hoisted]
    edits += [insertion(call.start_byte, "await ") for call in imports.unawaited_calls(source)]
    body = splice(source, edits).strip("\n")
    if _EXIT.search(body):
        body = _EXIT.sub(lambda found: f"exit({found[1]})" if found[1] else "exit(", body)
        body = f"const exit = (code) => assert.ok(!code, `exit code ${{code}}`);\n{body}"
    if not re.search(r"`[^`]*\n[^`]*`|\\\n", body.replace("`);\n", "")):
        body = re.sub(r"(?m)^(?=.)", "  ", body)
    head = "".join(f"{text_of(node)}\n" for node in hoisted)
    return f"{head}\ntest({json.dumps(title)}, async () => {{\n{body}\n}});\n"
