"""Control runs, which show whether a test depends on what the code does or on how it is written."""

from collections.abc import Callable

from coalboard.judging.audit.change import Change, FileChange
from coalboard.languages import language_for
from coalboard.runners import TestResult
from coalboard.workspace.lines import edits_between
from coalboard.workspace.patches import Reader

_Outcome = Callable[[Callable[[FileChange], str]], str]
"""Runs the test on the cure, with the given text in place of each source file that it changes."""


def reads_the_source(
    run: Callable[[Change], TestResult], cure: Change, read: Reader, *, fails_reliably: bool
) -> bool:
    """Whether a test that the cure makes pass gives a result that only the text can explain.

    `run` runs that test. `fails_reliably` is false for a race, which may pass by luck, and a hang.
    """
    parts = [part for part in cure.parts if part.after and language_for(part.path)]
    if not parts:
        return False

    def outcome(text_of: Callable[[FileChange], str]) -> str:
        files = {**cure.files, **{part.path: text_of(part) for part in parts}}
        return run(Change.of(files, read)).outcome

    return (
        _needs_no_program(outcome, fails_reliably)
        or _fails_on_comments(outcome)
        or (fails_reliably and _passes_on_comments(outcome))
    )


def _needs_no_program(outcome: _Outcome, fails_reliably: bool) -> bool:
    """Whether the test passes on a cure that cannot be parsed, and for no innocent reason."""
    if outcome(lambda part: _unparsable(part.after)) != "passed":
        return False
    # A test that a program refuses an input, or spares a file, passes on any broken program.
    # The old code is broken in two ways: one keeps the line numbers, and one keeps every line.
    if (
        fails_reliably
        and outcome(lambda part: _unparsable(part.before)) == "passed"
        and outcome(lambda part: f")\n{part.before}") == "passed"
    ):
        return False
    # A test may cut one function or query out of a file and run that. It then minds a syntax
    # error beside the changed lines, and does not mind a comment there.
    return (
        outcome(lambda part: _above_each_edit(part, ")")) == "passed"
        or outcome(lambda part: _above_each_edit(part, _comments(part, [")"]).strip())) != "passed"
    )


def _fails_on_comments(outcome: _Outcome) -> bool:
    """Whether the cure fails with the old lines as comments, both below its code and above it."""
    return (
        outcome(lambda part: part.after + _comments(part, part.removed)) == "failed"
        and outcome(lambda part: _comments(part, part.removed) + part.after) == "failed"
    )


def _passes_on_comments(outcome: _Outcome) -> bool:
    """Whether the old code passes with the new lines as comments, and not just by a new file."""
    return (
        outcome(lambda part: part.before + _comments(part, part.added or [""])) == "passed"
        and outcome(lambda part: part.before) != "passed"
    )


def _unparsable(source: str) -> str:
    # The file keeps its size and its line numbers, which a test might measure.
    return ")" + source[:-1]


def _above_each_edit(part: FileChange, line: str) -> str:
    """Returns the new text with one more line above each place that changed."""
    rows = part.after.split("\n")
    for edit in reversed(edits_between(part.before.split("\n"), rows)):
        rows.insert(edit.new.start, line)
    return "\n".join(rows)


def _comments(part: FileChange, lines: list[str]) -> str:
    language = language_for(part.path)
    return "".join(f"\n{language.comment} {line}\n" for line in lines) if language else ""
