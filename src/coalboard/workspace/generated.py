"""Tells a project's generated and vendored files from those that its authors wrote."""

import re
from collections.abc import Callable, Iterable
from functools import cache

from coalboard.languages.files import is_code
from coalboard.languages.generated import GENERATED, generated_name, generated_text
from coalboard.workspace.gitignore import Patterns
from coalboard.workspace.paths import ancestors, join

_VENDORED = "a vendored file"
_FOLDERS = {
    _VENDORED: re.compile(r"(^|/)(_?vendor(ed)?|third[_-]?party|bower_components|Pods|\.yarn)/"),
    GENERATED: re.compile(r"(^|/)((__)?generated(__)?|__snapshots__|[^/]*\.egg-info)/"),
}
_BUILT = re.compile(r"(^|/)dist/")
_ATTRIBUTES = {"linguist-generated": GENERATED, "linguist-vendored": _VENDORED}


class GeneratedFiles:
    """Applies a project's .gitattributes files, and the usual names where they say nothing."""

    def __init__(
        self, read: Callable[[str], str | None], paths: Callable[[], Iterable[object]]
    ) -> None:
        """`read` returns a file's text or None, and `paths` lists the project's files."""
        # In a project with no other code, nothing builds `dist`: it is the source.
        self._has_sources = cache(lambda: any(map(_is_source_outside_dist, paths())))
        self._rules = cache(lambda folder: _rules(read(join(folder, ".gitattributes")) or ""))

    def kind_of(self, path: str, text: str, named_folder: str) -> str | None:
        """Returns what kind of generated file this is, or None for one written by hand.

        A user who names the folder `vendor` wants it reviewed, so only folders below it count.
        """
        marks = {kind: self._is_marked(path, kind) for kind in _ATTRIBUTES.values()}
        if any(mark is not None for mark in marks.values()):
            return next((kind for kind, mark in marks.items() if mark), None)
        below = path.removeprefix(named_folder)
        by_folder = next((kind for kind, each in _FOLDERS.items() if each.search(below)), None)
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
    """Returns the patterns of a .gitattributes file by kind. An unset attribute negates one."""
    found: dict[str, list[str]] = {kind: [] for kind in _ATTRIBUTES.values()}
    for pattern, settings in re.findall(r'^[ \t]*("[^"\n]+"|[^\s#!]\S*)(.*)', attributes, re.M):
        for sign, name, value in re.findall(r"\s([-!]?)([\w-]+)(?:=(\S*))?", settings):
            if name in _ATTRIBUTES:
                negation = "!" if sign or value == "false" else ""
                found[_ATTRIBUTES[name]].append(negation + pattern.strip('"'))
    return {kind: Patterns(patterns) for kind, patterns in found.items() if patterns}
