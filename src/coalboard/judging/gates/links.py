"""Relative links, images and anchors in Markdown that lead nowhere."""

import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import PurePosixPath
from urllib.parse import unquote

from coalboard.domain.rulings import Finding
from coalboard.judging.gates._gate import FILE_CHARACTERS, File, Gate, Project, Rule
from coalboard.judging.gates._markdown import Link
from coalboard.judging.gates._markdownlint import Markdownlint
from coalboard.languages.files import language_of

_DEAD_LINK = Rule("dead-link", "verified", "medium", "document", "The project has no such file.")
_DEAD_ANCHOR = Rule(
    "dead-anchor", "verified", "low", "document", "No heading or id there gives that anchor."
)
_GENERATED = "It is not in the sources, but a site generator may supply it."

_NOT_RELATIVE = re.compile(r"[a-zA-Z][\w+.-]*:|//|www\.|.*(?:[{}<>$*@]|\.\.\.)")
_SITE_FILES = (
    "mkdocs.yml",
    "mkdocs.yaml",
    "zensical.toml",
    "conf.py",
    "_config.yml",
    "_quarto.yml",
    "book.toml",
    "hugo.toml",
    "docusaurus.config.js",
    "docusaurus.config.ts",
    ".vitepress",
    ".vuepress",
)
_FILE_NAME = re.compile(r"\.(?:md|markdown|rst|txt|html?|png|jpe?g|gif|svg|webp|pdf|py|ipynb)$")
_PAGE_SOURCES = (".md", ".mdx", ".markdown", ".rst", ".html", "/index.md", "/README.md")
_BUILT_IN_ANCHOR = re.compile(
    r"|top|readme|tab/.*|L\d+(?:C\d+)?(?:-L\d+(?:C\d+)?)?|[/!:].*|fn(?:ref)?[-:\d].*"
)
_NAMED_ANCHOR = re.compile(
    r"""\b(?:id|name)\s*=\s*["']?([^"'\s<>]+)|\{:? ?#([^\s}]+)|^\(([^\s()]+)\)=""", re.MULTILINE
)
_PULLS_IN_TEXT = re.compile(
    r"^ *(?::::+ *[\w{]|-+8<-+|\{[%!{]|[`~]{3,}\{|<!-- *@?include)", re.MULTILINE
)


class Links(Gate):
    name = "links"
    languages = ("markdown",)

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._anchors: dict[str, _Anchors | None] = {}
        self._markdownlint = Markdownlint(project)

    def applies_to(self, file: File) -> bool:
        return super().applies_to(file) and not self.project.fragments

    def inspect(self, file: File) -> Iterator[Finding]:
        self._anchors[file.path] = _Anchors(file)
        lines_off = cache(partial(self._markdownlint.lines_off, file, "MD051"))
        for link in file.markdown.links():
            written = unquote(link.destination)
            if _NOT_RELATIVE.match(written):
                continue
            address, _, anchor = link.destination.partition("#")
            address, anchor = unquote(address.partition("?")[0]), unquote(anchor)
            path = _resolve(file.path, address)
            if address and (rule := self._broken_rule(file, link, address, path)):
                claim = f"The link to `{written}` is dead: {path} does not exist."
                yield file.finding(rule, link.line, claim)
            elif language_of(path) == "markdown" and not _BUILT_IN_ANCHOR.fullmatch(anchor):
                is_marker = f"[](#{anchor})" in file.lines[link.line - 1]  # Nobody can click it.
                anchors = self._anchors_of(path)
                if is_marker or anchor in (anchors or ()) or link.line in lines_off():
                    continue
                if anchors:
                    rule = _DEAD_ANCHOR if anchors.complete else _DEAD_ANCHOR.doubted(_GENERATED)
                    claim = f"The link to `{written}` is dead: {path} has no anchor #{anchor}."
                    yield file.finding(rule, link.line, claim)
                elif self.project.exists:
                    self.skip(file.path, f"the anchors of {path}, which was not read")

    def _anchors_of(self, path: str) -> "_Anchors | None":
        """A page's anchors. None if the project does not have its text, or that is too long."""
        if path not in self._anchors and path in self.project.paths:
            page = self.project.file(path)
            self._anchors[path] = _Anchors(page) if len(page.text) <= FILE_CHARACTERS else None
        return self._anchors.get(path)

    def _broken_rule(self, file: File, link: Link, address: str, path: str) -> Rule | None:
        """The rule that a link to `path` breaks. None if it is alive, or cannot be checked."""
        exists = self.project.exists
        if exists is None or exists(path):
            return None
        suffix = PurePosixPath(path).suffix
        if path.startswith("../") or path == "..":
            if suffix:  # Without one, it is a hosting site's page, such as ../../issues.
                self.skip(f"{file.path}:{link.line}", f"{address} is outside the project")
            return None
        is_page = suffix in ("", ".html", ".htm") or address.endswith("/") or suffix[1:].isdigit()
        if is_page and _has_page_source(path, exists):
            return None
        folders = [str(folder) for folder in PurePosixPath(file.path).parents]
        in_site = any(exists(f"{folder}/{name}") for folder in folders for name in _SITE_FILES)
        if in_site and "/" not in address and not _FILE_NAME.search(address):
            self.skip(file.path, "the cross-references that a site generator resolves")
            return None
        from_above = (posixpath.normpath(f"{folder}/{address}") for folder in folders)
        # A site may serve a page from another folder than its source, and add files of its own.
        site_may_serve = in_site and (link.raw_html or any(map(exists, from_above)))
        if is_page or address.startswith("/") or site_may_serve:
            return _DEAD_LINK.doubted(_GENERATED)
        return _DEAD_LINK


def _resolve(origin: str, address: str) -> str:
    if not address:
        return origin
    folder = "" if address.startswith("/") else posixpath.dirname(origin)
    return posixpath.normpath(posixpath.join(folder, address.lstrip("/")))


def _has_page_source(page: str, exists: Callable[[str], bool]) -> bool:
    """Whether the project has a file from which a site generator would build this page."""
    stem = re.sub(r"(?:/index)?\.html?$", "", page)
    return any(exists(stem + ending) for ending in _PAGE_SOURCES)


class _Anchors:
    """A page's anchors, compared by their letters alone, since hosts spell them differently."""

    def __init__(self, file: File) -> None:
        headings = (re.sub(r"\{[:#].*", "", h.text) for h in file.markdown.headings())
        titles = filter(None, [file.markdown.title])
        self._headings = Counter(map(_letters, (*titles, *headings)))
        self._named = {"".join(groups).lower() for groups in _NAMED_ANCHOR.findall(file.text)}
        self.complete = not _PULLS_IN_TEXT.search(file.text)
        """False if the page includes other text, which may bring more anchors."""

    def __contains__(self, anchor: str) -> bool:
        anchor = anchor.lower().removeprefix("user-content-")
        if anchor in self._named or _letters(anchor) in self._headings:
            return True
        repeat = re.fullmatch(r"(.*)[-_](\d{1,4})", anchor)
        return repeat is not None and int(repeat[2]) < self._headings[_letters(repeat[1])]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.lower())))


GATE = Links
