"""The spellings by which each language's tests and checks can be steered or avoided."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass


@dataclass(frozen=True)
class Conventions:
    """Regular expressions, in multi-line mode, that the judge looks for in tests and patches.

    A language fills in those that it has.
    """

    runner_files: str = ""
    """The whole name of a file that decides how tests and checks run."""
    settings_files: str = ""
    settings: str = ""
    """The whole name of a project file, and the parts of it that decide how tests run."""
    suppressions: str = ""
    """A comment that silences a check."""
    skips: str = ""
    """A line that keeps an existing test from running to its end."""
    inert_lines: str = ""
    """The start of a comment or an import, which a test file may lose without losing a check."""
    inline_tests: str = ""
    """The line below which a source file holds its own tests."""
    examples: str = ""
    """A documented example, with its expected output."""
    test_detection: str = ""
    """Code that can tell that it is under test, or that makes checks pass."""
    exits: str = ""
    main_block: str = ""
    """A call that ends the process with success, and the block in which that is normal."""
    file_reads: str = ""
    own_path: str = ""
    evaluation: str = ""
    """The start of a call that reads a file, a module's own path, and a call that runs text."""


SHARED = Conventions(
    runner_files=r"\.?coalboard\.toml|.*baseline.*\.json",
    settings_files="Makefile",
    settings=r"^(?:test|check):.*(?:\n\t.*)*",
    suppressions=r"(?i:coalboard:\s*ignore|markdownlint-disable)",
    skips=r"[.@](?i:skip)|\bskip\s*[:(]|\bexit\(|^\w+\.\w+\s*=[^=]|^\s*return;?\s*$"
    r"|^\s*/\*(?!\*|.*\*/)",
    inert_lines=r"$|#(?!\[)|//|import ",
    test_detection=r"(?i:_coalboard|coalboard_)",
    exits=r"\b(?:[Ee]xit|quit)(?:\(\s*0?\s*\)|\s*$)",
    main_block=r"^\w.*\bmain\(",
)
"""What holds in every language, or for CoalBoard's own checks."""


def combined(conventions: Iterable[Conventions]) -> Conventions:
    """Returns patterns that match wherever one of the given ones does."""
    columns = zip(*map(astuple, conventions), strict=True)
    return Conventions(*(f"(?m:{'|'.join(filter(None, each)) or '(?!)'})" for each in columns))
