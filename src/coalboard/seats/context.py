"""Chooses the excerpts that seats see beside a unit: its callers, its helpers and its docs.

They are found by name, with no analysis of types. A wrong excerpt costs only a few tokens.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from coalboard.domain.target import Target
from coalboard.languages import (
    Function,
    function_at,
    functions_in,
    heuristics,
    is_test_file,
)
from coalboard.languages.files import is_code, module_name, related_suffixes
from coalboard.seats.units import Unit
from coalboard.workspace.generated import GeneratedFiles
from coalboard.workspace.paths import nearest_first
from coalboard.workspace.secrets import scrub

_SMALLEST_BUDGET = 900
_SMALLEST_DIFF_BUDGET = 2_000
_LARGEST_BUDGET = 12_000
_LONGEST_EXCERPT = 360
_LONGEST_CALLER_OF_A_CHANGE = 900
_MOST_MISSES = 4
_MOST_NAMES = 200
_MOST_SEARCHED = 400
_MOST_CALLING_FILES = 25
_MOST_PARSED = 6
_MOST_REPEATS = 2
_MOST_PARAGRAPHS = 3
_SHORTEST_PARAGRAPH = 30
_HISTORY = re.compile(r"change(s|log)|history|news|release|licen[cs]e|requirements", re.IGNORECASE)


class Excerpt(NamedTuple):
    path: str
    line: int
    text: str

    def overlaps(self, other: "Excerpt") -> bool:
        first, second = sorted((self, other))
        return self.path == other.path and second.line <= first.line + first.text.count("\n")

    def __str__(self) -> str:
        return f"==> {self.path}:{self.line}\n{self.text}"


def related_excerpts(target: Target, unit: Unit) -> list[Excerpt]:
    """The most useful excerpts that fit in a sixth of the unit's size, or half of a diff's."""
    is_diff = target.changed is not None
    least, share = (_SMALLEST_DIFF_BUDGET, 2) if is_diff else (_SMALLEST_BUDGET, 6)
    budget = min(max(least, unit.size // share), _LARGEST_BUDGET, unit.room // 6)
    files = [_ReviewedFile(target, unit, path, is_diff) for path in unit.paths if is_code(path)]
    callers = _interleaved(each.callers() for each in files)
    helpers = _interleaved(each.helpers() for each in files)
    docs = _interleaved(each.docs() for each in files)
    chosen: list[Excerpt] = []
    misses = 0
    callers_per_round = 4 if is_diff else 1
    for excerpt in _interleaved([*[callers] * callers_per_round, helpers, docs]):
        if len(str(excerpt)) > budget:
            if (misses := misses + 1) == _MOST_MISSES:
                break
        elif not any(map(excerpt.overlaps, chosen)):
            chosen.append(excerpt)
            budget -= len(str(excerpt))
    return chosen


def _interleaved(sources: Iterable[Iterator[Excerpt]]) -> Iterator[Excerpt]:
    """Yields one excerpt from each source, round after round, until all are used up."""
    return filter(None, chain.from_iterable(zip_longest(*sources)))


@dataclass(frozen=True)
class _ReviewedFile:
    """One file of the unit, and the searches for what relates to it."""

    target: Target
    unit: Unit
    path: str
    is_diff: bool

    def callers(self) -> Iterator[Excerpt]:
        """Yields one use of each of the file's names, then further uses, then uses in tests."""
        seen: set[str] = set()
        later: list[tuple[str, int]] = []
        for path, names in islice(self._possible_callers(), _MOST_CALLING_FILES):
            for line, name in islice(self._uses(path, names), 4):
                if name in seen or is_test_file(path):
                    later.append((path, line))
                else:
                    seen.add(name)
                    yield self._around(path, line)
        later.sort(key=lambda place: is_test_file(place[0]))
        yield from (
            self._around(*place) for place in later[: None if self.is_diff else _MOST_REPEATS]
        )

    def helpers(self) -> Iterator[Excerpt]:
        """The functions and constants of other modules that the shown lines use."""
        shown = "\n".join(part.text for part in self.unit.parts if part.path == self.path)
        calls = Counter(re.findall(r"(?<![\w$.])(?:[\w$]+\.)*+[\w$]+(?=\()", shown))
        constants = set(re.findall(r"\b_?[A-Z][A-Z0-9_]{2,}\b", shown))
        constants -= {each[1] for each in heuristics.ASSIGNMENT.finditer(shown)}
        words = set(re.findall(r"[\w$-]+", self._text(self.path)))
        named = (each for each in self._same_language if module_name(each) in words)
        folder = posixpath.dirname(self.path)
        beside = (
            each
            for each in self._same_language[:_MOST_SEARCHED]
            if posixpath.dirname(each) == folder
        )
        own = [self.path] if shown != self._text(self.path) else []
        paths = filter(self._is_handwritten, dict.fromkeys(chain(own, named, beside)))
        found: list[tuple[int, Excerpt]] = []
        for path in islice((each for each in paths if not is_test_file(each)), _MOST_PARSED):
            for function in functions_in(path, self._text(path)):
                uses = _times_called(function, path, calls, words, path == self.path)
                if uses and not self.unit.covers(path, function.first_line):
                    found.append((uses, self._definition(path, function)))
            for match in heuristics.ASSIGNMENT.finditer(self._text(path)):
                line = match.string.count("\n", 0, match.start()) + 1
                if match[1] in constants and not self.unit.covers(path, line):
                    found.append((1, self._lines(path, line, line, _LONGEST_EXCERPT)))
        yield from (excerpt for _, excerpt in sorted(found, key=lambda pair: -pair[0]))

    def docs(self) -> Iterator[Excerpt]:
        """The paragraphs of the project's documents that name what the file defines."""
        patterns = [re.escape(posixpath.basename(self.path))]
        for name, owner in self._names.items():
            dot = r"(?<=\.)" if owner else ""
            as_code = rf"{dot}{re.escape(name)}(?=[(`*]|$)"
            patterns.append(re.escape(name) if _is_distinctive(name) else as_code)
        mention = re.compile(rf"(?<![\w$])(?:{'|'.join(patterns)})(?![\w$])", re.MULTILINE)
        pages = (each for each in self._nearest if _is_page(each) and each not in self.unit.paths)
        found = (
            (not is_heading, self._lines(path, first, last, _LONGEST_EXCERPT))
            for path in islice(pages, _MOST_SEARCHED)
            if mention.search(self._text(path)) and self._is_handwritten(path)
            for is_heading, first, last in _paragraphs(self._text(path), mention)
        )
        ranked = sorted(islice(found, 10 * _MOST_PARAGRAPHS), key=lambda pair: pair[0])
        yield from (excerpt for _, excerpt in ranked[:_MOST_PARAGRAPHS])

    @cached_property
    def _names(self) -> dict[str, str]:
        """The names by which other code reaches what is under review, each with its class."""
        parts = [part for part in self.unit.parts if part.path == self.path]
        defined = parts[0].changed_names
        if defined is None:
            functions = functions_in(self.path, self._text(self.path))
            is_renamed = self.path in self.target.selection.renamed
            defined = tuple(
                each.name
                for each in functions
                if is_renamed or self.unit.covers(self.path, each.first_line)
            )
        names = {}
        for qualified in defined[:_MOST_NAMES]:
            owner, _, name = qualified.partition("#")[0].rpartition(".")
            if owner and (name in heuristics.CONSTRUCTORS or name.startswith("__")):
                names[owner.rpartition(".")[2]] = ""
            elif name not in ("default", "main"):
                names[name] = owner
        return names

    @cached_property
    def _nearest(self) -> list[str]:
        return nearest_first(self.target.paths, self.path)

    @cached_property
    def _same_language(self) -> list[str]:
        """The other files in the same language, with tests last."""
        suffixes = related_suffixes(self.path)
        others = (each for each in self._nearest if each.endswith(suffixes) and each != self.path)
        return sorted(others, key=lambda path: "test" in path and is_test_file(path))

    @cached_property
    def _generated(self) -> GeneratedFiles:
        paths = frozenset(self.target.paths)
        return GeneratedFiles(
            lambda path: self.target.read(path) if path in paths else None, lambda: paths
        )

    def _is_handwritten(self, path: str) -> bool:
        """Whether the file is neither generated nor vendored."""
        return not self._generated.kind_of(path, self._text(path), self.path.partition("/")[0])

    def _text(self, path: str) -> str:
        is_deleted = path in self.target.selection.deleted
        return "" if is_deleted else self.target.read(path)

    def _possible_callers(self) -> Iterator[tuple[str, Sequence[str]]]:
        """Each file with the names to look for in it. A common name needs its module named too."""
        earlier = self.target.selection.renamed.get(self.path, self.path)
        module = module_name(earlier)
        is_gone = earlier != self.path or self.path in self.target.selection.deleted
        everything = [*self._names, *([module] if is_gone or not self._names else [])]
        yield self.path, list(self._names)
        importing = re.compile(rf"{re.escape(module)}(?![\w$])(?<![\w$].{{{len(module)}}})")
        others = []
        for path in self._same_language:
            if not importing.search(self._text(path)):
                others.append(path)
            elif self._is_handwritten(path):
                yield path, everything
        folders = set(self.path.split("/")[:-1]) - {"src", "lib"}
        for path in others[:_MOST_SEARCHED]:
            text = self._text(path)
            is_near = posixpath.dirname(path) == posixpath.dirname(self.path)
            is_near = is_near or any(folder in text for folder in folders)
            names = [
                name
                for name, owner in self._names.items()
                if name in text and (_is_distinctive(name) or (owner in text if owner else is_near))
            ]
            if names and self._is_handwritten(path):
                own = {each.short_name for each in functions_in(path, text)}
                yield path, [name for name in names if name not in own]

    def _uses(self, path: str, names: Sequence[str]) -> Iterator[tuple[int, str]]:
        """The lines of code that use a name. For a diff, a line that imports one comes last."""
        text = self._text(path)
        patterns = [self._use_pattern(name, text) for name in names if name in text]
        if not patterns or path.endswith(heuristics.DECLARATION_FILES):
            return
        use = re.compile(rf"(?<![\w$])(?:{'|'.join(patterns)})(?![\w$])")
        imports = []
        offset = quotes = 0
        for number, line in enumerate(text.split("\n"), 1):
            found, start = use.search(line, endpos=1_000), offset
            offset += len(line.encode()) + 1
            quotes += line.count(heuristics.DOCSTRING_QUOTES)
            is_prose = quotes % 2 or line.lstrip().startswith(heuristics.COMMENT_STARTS)
            if not found or is_prose or self.unit.covers(path, number):
                continue
            function = function_at(path, text, number)
            if heuristics.IMPORT.match(line):
                imports.append((number, found[0]))
            elif function is None or start + found.start() >= function.body[0]:
                yield number, found[0]
        yield from imports[:1] if self.is_diff else ()

    def _use_pattern(self, name: str, text: str) -> str:
        """A pattern for a use of the name. A common method counts only where its class is named."""
        owner = self._names.get(name, "")
        if _is_distinctive(name):
            return re.escape(name)
        if not owner:
            return rf"{re.escape(name)}(?=[(.\[,;'\"]|$)"
        is_certain = owner in text or self.is_diff
        return rf"(?<=\.){re.escape(name)}" if is_certain else "(?!)"

    def _around(self, path: str, line: int) -> Excerpt:
        """The function that holds the line if it is short, or else the lines next to it."""
        limit = _LONGEST_CALLER_OF_A_CHANGE if self.is_diff else _LONGEST_EXCERPT
        function = function_at(path, self._text(path), line)
        if function and function.span[1] - function.span[0] <= limit:
            return self._lines(path, function.first_line, function.last_line, 2 * limit)
        reach = 4 if self.is_diff else 1
        return self._lines(path, max(1, line - reach), line + reach, limit)

    def _definition(self, path: str, function: Function) -> Excerpt:
        """The start of the function, after its comment where its documentation is one."""
        excerpt = self._lines(path, function.first_line, function.last_line, _LONGEST_EXCERPT)
        summary = scrub(function.doc).strip().partition("\n\n")[0]
        is_above = function.doc[:30].strip() not in excerpt.text and "\n" not in function.doc[:30]
        text = f"{summary[:_LONGEST_EXCERPT]}\n{excerpt.text}" if is_above else excerpt.text
        return excerpt._replace(text=text)

    def _lines(self, path: str, first: int, last: int, limit: int) -> Excerpt:
        """Returns these lines without secrets, cut to `limit` characters."""
        text = "\n".join(scrub(self._text(path)).split("\n")[first - 1 : last]).rstrip()
        if len(text) > limit:
            # A cut within a word could leave half of a secret, which nothing would recognise.
            text = re.sub(r"\S*\Z", "…", text[:limit], count=1)
        return Excerpt(path, first, text)


def _paragraphs(page: str, mention: re.Pattern[str]) -> Iterator[tuple[bool, int, int]]:
    """Yields, for each paragraph with a mention, whether it is a heading, and its range of lines.

    A heading takes the next paragraph with it.
    """
    prose = re.sub(r"(?ms)^```.*?^```", lambda fence: "\n" * fence[0].count("\n"), page)
    paragraphs = list(re.finditer(r"(?:.+\n?)+", prose))
    for index, each in enumerate(paragraphs):
        is_heading = each[0].startswith("#") or bool(re.search(r"\n[-=~^]{3,}$", each[0]))
        found = mention.search(each[0])
        if found and (is_heading or len(each[0]) > _SHORTEST_PARAGRAPH):
            start = each.start() + max(0, found.start() - _LONGEST_EXCERPT // 2)
            end = paragraphs[index : index + 1 + is_heading][-1].end() - 1
            yield is_heading, prose.count("\n", 0, start) + 1, prose.count("\n", 0, end) + 1


def _times_called(
    function: Function, path: str, calls: Counter[str], words: set[str], is_own_file: bool
) -> int:
    """Counts the `calls` that may mean this function. `words` are those of the calling file."""
    owner, _, name = function.name.partition("#")[0].rpartition(".")
    if owner and name in heuristics.CONSTRUCTORS:
        owner, name = "", owner
    if not owner:
        return calls[name] + calls[f"{module_name(path)}.{name}"]
    is_known = owner in words and (is_own_file or _is_distinctive(name))
    return sum(count for call, count in calls.items() if is_known and call.endswith(f".{name}"))


def _is_distinctive(name: str) -> bool:
    """Whether the name is unlikely to be an English word or another class's method."""
    return len(name) >= 10 or bool(re.search(r"[a-zA-Z]_[a-zA-Z]|[a-z][A-Z]|^[A-Z]{3}", name))


def _is_page(path: str) -> bool:
    is_text = path.endswith((".md", ".markdown", ".mdx", ".rst", ".txt", ".adoc"))
    return is_text and not _HISTORY.search(posixpath.basename(path)) and not is_test_file(path)
