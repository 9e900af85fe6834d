"""What a JavaScript or TypeScript file imports, and which of the project's files that means."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache

from tree_sitter import Node, Tree

from coalboard.languages.javascript import TYPESCRIPT
from coalboard.languages.javascript_syntax import field, names_bound_by, pattern_names
from coalboard.languages.syntax import FUNCTIONS, ancestors, matches, parse, text_of, walk
from coalboard.runners.base import ProjectFiles
from coalboard.runners.layout import nearest
from coalboard.runners.node_packages import node_manifest

FRAMEWORKS = ("vitest", "mocha", "@jest/globals")
"""The modules from which a test may import `test` and `expect`, beside `node:test`."""

SUFFIX = re.compile(r"\.[cm]?[jt]sx?$")
_SUFFIXES = (".ts", ".js", ".mjs", ".cjs", ".mts", ".cts", ".tsx", ".jsx", ".json")
_JSX = "(jsx_opening_element) @a (jsx_self_closing_element) @a"
_SPECIFIERS = r"""
(_ source: (string) @specifier)
(call_expression function: (_) @_f arguments: (arguments . (string) @specifier)
  (#match? @_f "^(require([.]resolve)?|import|(vi|jest)[.](mock|doMock|requireActual))$"))
"""


def is_node(path: str) -> bool:
    """Whether the file is JavaScript or TypeScript."""
    return bool(SUFFIX.search(path))


def root_of(source: str) -> Node:
    """Returns the root of the syntax tree, read as TypeScript if it is not JavaScript."""
    return _tree_of(source).root_node


def _tree_of(source: str) -> Tree:
    tree = parse(source, "javascript")
    return parse(source, "typescript") if tree.root_node.has_error else tree


@lru_cache(maxsize=512)
def specifiers(source: str) -> list[tuple[int, int, str]]:
    """The offsets of each quoted module name, and the name."""
    nodes = (match["specifier"][0] for match in matches(_tree_of(source), _SPECIFIERS))
    return [(*node.byte_range, text_of(node)[1:-1]) for node in nodes]


@lru_cache(maxsize=512)
def has_module_syntax(source: str) -> bool:
    kinds = {each.type for each in root_of(source).children}
    assigns_exports = re.search(r"^export\s*=", source, re.MULTILINE)
    return bool(kinds & {"import_statement", "export_statement"}) and not assigns_exports


def has_jsx(source: str) -> bool:
    may_have = "</" in source or "/>" in source
    return may_have and bool(matches(parse(source, "javascript"), _JSX))


@lru_cache(maxsize=512)
def awaits_at_top(source: str) -> bool:
    return any(node.type == "await" for node in walk(root_of(source), prune=FUNCTIONS))


def top_level_names(source: str, *, imports: bool = False) -> list[str]:
    kept = (n for n in root_of(source).named_children if imports or n.type != "import_statement")
    return list(dict.fromkeys(name for each in kept for name in names_bound_by(each)))


def identifiers(source: str) -> list[str]:
    return [text_of(node) for node in walk(root_of(source)) if node.type == "identifier"]


def bare_names(project: ProjectFiles, source: str) -> list[str]:
    """The subject's top-level names that the source uses and does not declare."""
    if not is_node(project.subject):
        return []
    subject = project.read(project.subject) or ""
    offered = {*top_level_names(subject), *re.findall(r"\bexports\.([\w$]+) *=", subject)}
    return sorted(offered & _undeclared_names(source))


@lru_cache(maxsize=512)
def _undeclared_names(source: str) -> frozenset[str]:
    statements = (n for n in walk(root_of(source)) if n.type.endswith(("declaration", "statement")))
    declared = {name for each in statements for name in names_bound_by(each)}
    uses = (node for node in walk(root_of(source)) if node.type == "identifier")
    free = frozenset(text_of(node) for node in uses if not _is_parameter(node))
    return free - declared - {"assert"}


def _is_parameter(name: Node) -> bool:
    """Whether a function around this use of a name has a parameter of that name."""
    lists = (
        field(each, "parameters") or field(each, "parameter")
        for each in ancestors(name)
        if each.type in FUNCTIONS
    )
    return any(text_of(name) in pattern_names(parameters) for parameters in lists)


def exported_names(source: str) -> set[str]:
    """The names that a file exports. It may hold a few more."""
    names = set()
    for node in root_of(source).named_children:
        text = text_of(node)
        if node.type == "export_statement" or text.startswith(("module.exports", "exports.")):
            names |= set(names_bound_by(node) or re.findall(r"[\w$]+", text))
    return names


def with_forgotten_calls(source: str) -> str:
    """The source, with a test for each function such as `testTotal` that it never calls."""
    used = identifiers(source)
    names = (n for n in top_level_names(source) if re.match(r"test.|repro|main$", n))
    calls = (
        f"\n;if (typeof {n} === 'function') it('{n}', {n});" for n in names if used.count(n) == 1
    )
    return source + "".join(calls)


def unawaited_calls(source: str) -> Iterator[Node]:
    """The calls with which a script may start a promise and leave it, such as `main()`."""
    functions = {each.name for each in TYPESCRIPT.functions(source)}
    for node in walk(root_of(source), prune=FUNCTIONS):
        if node.type == "expression_statement":
            call = node.named_children[0]
            callee = text_of(call.child_by_field_name("function"))
            chained = callee.endswith((".then", ".catch", ".finally", "ejects", "NotReject"))
            if chained or callee in functions or callee.startswith("("):
                yield call


def in_module_package(project: ProjectFiles, path: str) -> bool:
    return node_manifest(project, nearest(project, path, "package.json")).get("type") == "module"


def resolve(project: ProjectFiles, specifier: str, importer: str, *, lenient: bool = False) -> str:
    """The project's file that an import means, or the empty string.

    With `lenient`, as for a reproduction, a path from the root or the package's name will do.
    """
    if specifier.startswith("."):
        guesses = [posixpath.join(posixpath.dirname(importer), specifier)]
    else:
        guesses = _aliased(project, specifier, importer or project.subject)
    if lenient:
        manifest = nearest(project, project.subject, "package.json") or ""
        home, package = posixpath.dirname(manifest), node_manifest(project, manifest)
        if specifier == package.get("name") and not (home == "" and "exports" in package):
            guesses.append(home)
        elif "/" in specifier and not specifier.startswith("node:"):
            guesses += [specifier, posixpath.join(home, specifier)]
    found = next(filter(None, (_file_at(project, guess) for guess in guesses)), "")
    return found or (project.subject if lenient and _names_subject(project, specifier) else "")


def relative(path: str, importer: str) -> str:
    """The specifier with which the importer reaches the path."""
    specifier = posixpath.relpath(f"/{path}", posixpath.dirname(f"/{importer}"))
    return specifier if specifier.startswith("../") else f"./{specifier}"


def _names_subject(project: ProjectFiles, specifier: str) -> bool:
    """Whether the specifier is a path, in any folder, to a file with the subject's name."""
    stem = SUFFIX.sub("", specifier)
    is_a_path = specifier.startswith((".", "/")) or stem != specifier
    same_name = posixpath.basename(stem) == SUFFIX.sub("", posixpath.basename(project.subject))
    return is_a_path and same_name and project.has(project.subject)


def _file_at(project: ProjectFiles, guess: str) -> str:
    """Returns the file at a path that may lack its suffix or name a folder, or the empty string."""
    main = node_manifest(project, posixpath.normpath(posixpath.join(guess, "package.json")))
    stems = [SUFFIX.sub("", guess), posixpath.join(guess, "index")]
    if "main" in main:
        stems.insert(1, posixpath.join(guess, SUFFIX.sub("", str(main["main"]))))
    paths = (guess, *(stem + suffix for stem in stems for suffix in _SUFFIXES))
    return next(filter(project.has, map(posixpath.normpath, paths)), "")


def _aliased(project: ProjectFiles, specifier: str, importer: str) -> list[str]:
    """What the `paths` of the nearest tsconfig.json make of a specifier."""
    config = nearest(project, importer, "tsconfig.json", "jsconfig.json") or ""
    text = project.read(config) or ""  # It may hold comments, so it is not read as JSON.
    base = "".join(re.findall(r'"baseUrl"\s*:\s*"([^"]*)"', text)[:1])
    guesses = []
    aliases = re.findall(r'"([^"]+)"\s*:\s*\[\s*"([^"]+)"', text.partition('"paths"')[2])
    for pattern, target in aliases:
        if found := re.fullmatch(re.escape(pattern).replace(r"\*", "(.*)"), specifier):
            path = target.replace("*", "".join(found.groups()))
            guesses.append(posixpath.join(posixpath.dirname(config), base, path))
    return guesses
