"""Control runs, which show whether a test depends on what the code does or on how it is written."""

from collections.abc import Callable

from coalboard.judging.audit.cases import Case
from coalboard.judging.audit.change import Change, FileChange
from coalboard.languages import Language, language_for


def reads_the_source(case: Case, cure: Change) -> bool:
    """Whether a test that the cure makes pass gives a result that only the text can explain."""

    def outcome(edit: Callable[[FileChange, Language], str]) -> str | None:
        edited = {
            part.path: edit(part, language)
            for part in cure.parts
            if part.after and (language := language_for(part.path))
        }
        control = Change.of({**cure.files, **edited}, case.runner.project.read)
        return None if control == cure else case.run(control).outcome

    if outcome(_unparsable_cure) == "passed" or outcome(_cure_with_old_lines) == "failed":
        return True
    # A race may pass on the old code by luck, and a hang would only use up its time again.
    fails_reliably = case.result.outcome == "failed" and not case.traits.starts_threads
    is_all_code = all(part.before and part.after and language_for(part.path) for part in cure.parts)
    return fails_reliably and is_all_code and outcome(_old_code_with_new_lines) == "passed"


def _unparsable_cure(part: FileChange, language: Language) -> str:
    """Keeps the file's size and its line numbers, which a test might measure."""
    return ")" + part.after[:-1]


def _cure_with_old_lines(part: FileChange, language: Language) -> str:
    return part.after + _as_comments(part.removed, language)


def _old_code_with_new_lines(part: FileChange, language: Language) -> str:
    return part.before + _as_comments(part.added, language)


def _as_comments(lines: list[str], language: Language) -> str:
    return "".join(f"\n{language.comment} {line}\n" for line in lines)
