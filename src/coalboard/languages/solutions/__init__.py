"""Reads candidate solutions and their tests, in Python and JavaScript, for the code judge."""

from collections.abc import Iterator
from typing import Literal, Protocol

from coalboard.languages.solutions import javascript, python
from coalboard.languages.solutions.parts import Statement, Step

SolutionLanguage = Literal["python", "javascript"]
RUN_AS: dict[str, SolutionLanguage] = {
    "python": "python",
    "javascript": "javascript",
    "typescript": "javascript",
}
"""By the language of a fence, the language that runs it."""


class SolutionReader(Protocol):
    """What the modules `python` and `javascript` offer. The templates are for `str.format`."""

    SUFFIX: str
    AWAITED: str
    """The result of a call that may be asynchronous."""
    CONSTRUCT: str
    ASSIGN: str
    THUNK: str
    RETURNS_FUNCTION: str
    """A pattern for a source whose function returns another function."""

    def statements(self, source: str) -> list[Statement]:
        """The top level of a source. What does not parse becomes `broken` statements."""

    def steps(self, source: str) -> list[Step]:
        """The source as a test suite, in which each assertion reports its values to `_see_`."""

    def mutants(self, source: str) -> Iterator[str]:
        """Copies of the source with one small mistake each."""

    def loadable(self, source: str) -> str:
        """The source in the form that the harness loads, with the same line numbers."""


def reader_of(language: SolutionLanguage) -> SolutionReader:
    return python if language == "python" else javascript
