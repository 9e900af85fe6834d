"""One module for each programming language. A module that sets `LANGUAGES` is found and used."""

import importlib
import pkgutil
import posixpath
import re
from collections.abc import Sequence
from functools import cache

from coalboard.languages.base import TEST_PATH, Function, Language, TestTraits
from coalboard.languages.conventions import SHARED, Conventions, combined

__all__ = [
    "Function",
    "Language",
    "TestTraits",
    "all_conventions",
    "all_languages",
    "fingerprint_of",
    "function_at",
    "functions_in",
    "is_test_file",
    "language_for",
    "language_like",
    "language_tagged",
    "traits_of",
]


@cache
def all_languages() -> tuple[Language, ...]:
    names = sorted(module.name for module in pkgutil.iter_modules(__path__) if not module.ispkg)
    modules = (importlib.import_module(f"{__name__}.{name}") for name in names)
    return tuple(each for module in modules for each in getattr(module, "LANGUAGES", ()))


@cache
def all_conventions() -> Conventions:
    """The patterns of all languages at once, so that they also cover files in unknown ones."""
    return combined([SHARED, *(language.conventions for language in all_languages())])


def language_for(path: str) -> Language | None:
    """The language of a file, by its suffix."""
    return _by_suffix().get(posixpath.splitext(path)[1].lower())


@cache
def _by_suffix() -> dict[str, Language]:
    return {suffix: each for each in all_languages() for suffix in each.suffixes}


def language_tagged(tag: str) -> Language | None:
    """The language of a Markdown fence, by its tag."""
    return next((each for each in all_languages() if tag in (each.name, *each.tags)), None)


def functions_in(path: str, source: str) -> Sequence[Function]:
    """The functions of a file: none, if its language is unknown."""
    language = language_for(path)
    return language.functions(source) if language else ()


def language_like(source: str) -> Language | None:
    """The language of a Markdown fence that has no tag, by the way its lines start."""
    for language in all_languages():
        if language.typical_lines and re.search(language.typical_lines, source, re.MULTILINE):
            return language
    return None


def function_at(path: str, source: str, line: int) -> Function | None:
    """The outermost function that holds the line."""
    return next((each for each in functions_in(path, source) if line in each.lines), None)


def is_test_file(path: str) -> bool:
    """Whether the path names a test, or a file in a folder of tests, in any language."""
    language = language_for(path)
    return language.is_test_file(path) if language else bool(TEST_PATH.search(path))


def traits_of(test: str, tag: str) -> TestTraits:
    """What the syntax of a test shows about it: nothing, if its language is unknown."""
    language = language_tagged(tag)
    return language.test_traits(test) if language else TestTraits()


def fingerprint_of(source: str, tag: str) -> str:
    """A text that is equal for copies of one program."""
    language = language_tagged(tag)
    return language.fingerprint(source) if language else "".join(source.split())
