"""Control runs, which show whether a test depends on what the code does or on how it is written."""

from collections.abc import Callable

from coalboard.judging.audit.change import Change
from coalboard.languages import Language, language_for
from coalboard.runners import TestResult
from coalboard.workspace.patches import Reader


def reads_the_source(
    run: Callable[[Change], TestResult], cure: Change, read: Reader, *, fails_reliably: bool
) -> bool:
    """Whether a test that the cure makes pass gives a result that only the text can explain.

    `run` runs that test. `fails_reliably` is false for a race, which may pass by luck, and a hang.
    """
    unparsable, cure_with_old_lines = dict(cure.files), dict(cure.files)
    old_code_with_new_lines: dict[str, str | None] = {}
    for part in cure.parts:
        if part.after and (language := language_for(part.path)):
            # The file keeps its size and its line numbers, which a test might measure.
            unparsable[part.path] = ")" + part.after[:-1]
            cure_with_old_lines[part.path] = part.after + _as_comments(part.removed, language)
            old_code_with_new_lines[part.path] = part.before + _as_comments(part.added, language)
    controls = [(unparsable, "passed"), (cure_with_old_lines, "failed")]
    if fails_reliably:
        controls.append((old_code_with_new_lines, "passed"))
    return any(
        files != cure.files and run(Change.of(files, read)).outcome == telltale
        for files, telltale in controls
    )


def _as_comments(lines: list[str], language: Language) -> str:
    return "".join(f"\n{language.comment} {line}\n" for line in lines)
