"""Recognises files that nobody writes by hand: lock, generated, vendored and minified files."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from coalboard.languages.files import is_code
from coalboard.workspace.gitignore import Patterns
from coalboard.workspace.paths import ancestors, join, name_of

GENERATED = "a generated file"
VENDORED = "a vendored file"
MINIFIED = "a minified file"

_NAMES = {
    "a lock file": re.compile(
        r"[.-]lock(b|file|\.json|\.ya?ml|\.hcl)?$|^(npm-shrinkwrap\.json|go(\.work)?\.sum)$"
        r"|^(Package\.resolved|pylock(\.\w+)?\.toml)$"
    ),
    MINIFIED: re.compile(r"[.-](min|bundle)\.([cm]?js|css)$|\.([cm]?[jt]s|css)\.map$"),
    GENERATED: re.compile(
        r"_pb2(_grpc)?\.pyi?$|[._]pb(\.gw)?\.(go|cc|h|js|d\.ts)$|[._](gen|generated)(\.d)?\.\w+$"
        r"|\.(g\.dart|freezed\.dart|[dD]esigner\.cs|snap|tsbuildinfo)$|^\.pnp\.|^zz_generated"
    ),
    "a picture": re.compile(r"\.svg$"),
}
_FOLDERS = {
    VENDORED: re.compile(r"(^|/)(_?vendor(ed)?|third[_-]?party|bower_components|Pods|\.yarn)/"),
    GENERATED: re.compile(r"(^|/)((__)?generated(__)?|__snapshots__|[^/]*\.egg-info)/"),
}
_BUILT = re.compile(r"(^|/)dist/")
_ATTRIBUTES = {"linguist-generated": GENERATED, "linguist-vendored": VENDORED}
_HEADER = re.compile(
    r"^\W{1,8}(@generated\b|(code|this (file|code) (is|was)|file)? ?(auto-?|automatically )?"
    r"generated\b.{0,200}\n?.{0,80}do not (edit|modify))",
    re.IGNORECASE | re.MULTILINE,
)
_HEADER_CHARACTERS = 600
_MINIFIED_LINE = 500


def generated_name(path: str) -> str:
    """The kind of generated file that has such a name, or the empty string."""
    name = name_of(path)
    return next((kind for kind, pattern in _NAMES.items() if pattern.search(name)), "")


def generated_text(path: str, text: str) -> str:
    """The kind of generated file that has such a header or such long lines, if any."""
    if _HEADER.search(text[:_HEADER_CHARACTERS]):
        return GENERATED
    is_dense = len(text) > _MINIFIED_LINE * (text.count("\n") + 4)
    return MINIFIED if is_dense and path.endswith((".js", ".mjs", ".cjs", ".css")) else ""


class GeneratedFiles:
    """Applies a project's .gitattributes files, and the usual names where they say nothing."""

    def __init__(
        self, read: Callable[[str], str | None], paths: Callable[[], Iterable[object]]
    ) -> None:
        # In a project with no other code, nothing builds `dist`: it is the source.
        self._has_sources = cache(lambda: any(map(_is_source_outside_dist, paths())))
        self._rules = cache(lambda folder: _rules(read(join(folder, ".gitattributes")) or ""))

    def kind_of(self, path: str, text: str, named_folder: str) -> str:
        """What kind of generated file this is, or the empty string for one written by hand.

        A user who names the folder `vendor` wants it reviewed, so only folders below it count.
        """
        marks = {kind: self._is_marked(path, kind) for kind in _ATTRIBUTES.values()}
        if any(mark is not None for mark in marks.values()):
            return next((kind for kind, mark in marks.items() if mark), "")
        below = path.removeprefix(named_folder)
        by_folder = next((kind for kind, each in _FOLDERS.items() if each.search(below)), "")
        if not by_folder and _BUILT.search(below) and self._has_sources():
            by_folder = GENERATED
        return generated_name(path) or by_folder or generated_text(path, text)

    def _is_marked(self, path: str, kind: str) -> bool | None:
        for folder in ancestors(path):
            patterns = self._rules(folder).get(kind)
            verdict = patterns.verdict(path.removeprefix(f"{folder}/")) if patterns else None
            if verdict is not None:
                return verdict
        return None


def _is_source_outside_dist(path: object) -> bool:
    return isinstance(path, str) and is_code(path) and not _BUILT.search(path)


def _rules(attributes: str) -> dict[str, Patterns]:
    found = list(_marked_patterns(attributes))
    return {kind: Patterns(pattern for each, pattern in found if each == kind) for kind, _ in found}


def _marked_patterns(attributes: str) -> Iterator[tuple[str, str]]:
    """Each kind with a pattern in the syntax of .gitignore. An unset attribute negates it."""
    for pattern, settings in re.findall(r'^[ \t]*("[^"\n]+"|[^\s#!]\S*)(.*)', attributes, re.M):
        for sign, name, value in re.findall(r"\s([-!]?)([\w-]+)(?:=(\S*))?", settings):
            if name in _ATTRIBUTES:
                negation = "!" if sign or value == "false" else ""
                yield _ATTRIBUTES[name], negation + pattern.strip('"')
