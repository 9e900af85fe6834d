"""Finds things in a project's layout: its project files, its tests, and room for a new one."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection
from pathlib import PurePosixPath

from coalboard.languages import is_test_file, language_for
from coalboard.languages.files import is_code, module_name, related_suffixes
from coalboard.runners.base import ProjectFiles
from coalboard.workspace.paths import ancestors

_MOST_TEST_FILES = 6
_MOST_FILES_READ = 300
_PLACE = re.compile(r"""(?<![\w./@+-])([\w./@+-]+\.\w+)(?::|", line )(\d{1,9})""")
_NAMES_A_TEST = re.compile(r"(?:^|[._-])(?:tests?|spec)[._-]|Tests?\.")
_TEST_FOLDERS = ("test", "tests", "__tests__")


def nearest(project: ProjectFiles, path: str, *names: str) -> str | None:
    """The path of the file with one of these names that is closest above `path`."""
    candidates = (posixpath.join(up, name) for up in ancestors(path or ".") for name in names)
    return next(filter(project.has, candidates), None)


def unused_path(project: ProjectFiles, path: str) -> str:
    """The path, with a number in its name if the project has such a file already."""
    folder, name = posixpath.split(path)
    stem, ending = re.split(r"(?=_test\.|\.|$)", name, maxsplit=1)
    number = 1
    while project.has(path):
        number += 1
        path = posixpath.join(folder, f"{stem}_{number}{ending}")
    return path


def test_files(project: ProjectFiles, suffixes: tuple[str, ...], under: str = "") -> list[str]:
    """The files in a folder that hold tests, not helpers, with the closest to the subject first."""
    prefix = f"{under}/" if under else ""
    paths = (each for each in project.paths if each.endswith(suffixes) and each.startswith(prefix))
    tests = list(filter(is_test_file, paths))
    named = [each for each in tests if _NAMES_A_TEST.search(posixpath.basename(each))]
    plain = [each for each in tests if _is_plain_test(each)]
    return sorted(named or plain, key=lambda path: _distance(path, project.subject))


def tests_near(project: ProjectFiles, sources: Collection[str]) -> dict[str, str]:
    """The few test files that bear most on these files, each with the file that it bears on."""
    scores, subjects = Counter[str](), dict[str, str]()
    for source in sorted(sources):
        language = language_for(source)
        if language is None or is_test_file(source):
            continue
        functions = language.functions(project.read(source) or "")
        names = {word for each in functions for word in re.findall(r"[A-Za-z]\w{2,}", each.name)}
        for path in test_files(project.about(source), related_suffixes(source))[:_MOST_FILES_READ]:
            if score := _relevance(path, project.read(path) or "", source, names):
                scores[path] += score
                subjects.setdefault(path, source)
    return {path: subjects[path] for path, _ in scores.most_common(_MOST_TEST_FILES)}


def place_in(output: str, project: ProjectFiles) -> tuple[str, int]:
    """The last line of the project that the output points to, in source rather than in tests."""
    places = []
    for written, line in _PLACE.findall(output[-200_000:])[:-200:-1]:
        path = posixpath.normpath(written)
        fits = [path] if project.has(path) else []
        fits = fits or [each for each in project.paths if each.endswith(f"/{path}")]
        places += [(fits[0], max(1, int(line)))] if len(fits) == 1 else []
    return min(places, key=lambda place: is_test_file(place[0]), default=("", 0))


def deleted_module(project: ProjectFiles, name: str) -> str | None:
    """Returns a deleted source file that an import of this module or package would have loaded."""
    for path in (*project.removed_by_diff, *project.changes):
        spellings = (posixpath.splitext(path)[0], posixpath.dirname(path))
        is_named = any(f"/{each}".endswith(f"/{name}") for each in spellings)
        if is_named and is_code(path) and not project.has(path):
            return path
    return None


def _is_plain_test(path: str) -> bool:
    """Whether the file lies directly in a folder of tests, and is not named like a helper."""
    file = PurePosixPath(path)
    return file.parent.name in _TEST_FOLDERS and not re.match(r"_|conftest|helper|util", file.name)


def _is_named_for(test: str, source: str) -> bool:
    name = re.escape(module_name(source))
    return bool(re.search(rf"(?:^|[_.-]){name}(?:[_.-]|Test)", posixpath.basename(test)))


def _distance(test: str, source: str) -> tuple[int, bool, int, int]:
    """Returns a sort key that puts the test file closest to the source first."""
    folders, others = test.split("/")[:-1], source.split("/")[:-1]
    shared = len(posixpath.commonprefix([folders, others]))
    alike = len(set(folders) & set(others))
    return -shared, not _is_named_for(test, source), -alike, len(folders)


def _relevance(test: str, text: str, source: str, names: set[str]) -> int:
    """How much a test file has to do with a source file. Zero if it has nothing."""
    words = set(re.findall(r"\w+(?:-\w+)*", text))
    folders = set(source.split("/")[:-1]) - {"src", "packages"}
    imports_package = bool(folders & words or re.search(r"""['"]\.\.?/?['"]""", text))
    beside = posixpath.dirname(test) == posixpath.dirname(source)
    used = min(len(names & words), 10)
    direct = 40 * _is_named_for(test, source) + 10 * (module_name(source) in words)
    return direct + used + imports_package if direct or imports_package or (used and beside) else 0
