"""Reads the changes and the tests out of the seats' replies to `generate`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from coalboard.domain.replies import Code, Voice
from coalboard.judging.audit.change import Change
from coalboard.judging.audit.placing import resolve_path
from coalboard.judging.audit.reports import in_order
from coalboard.languages import language_for, language_tagged
from coalboard.languages.files import holds_tests
from coalboard.runners import ProjectFiles
from coalboard.workspace.patches import PatchError, apply_diff, check_path

MAX_TESTS_PER_REPLY = 5


@dataclass(frozen=True)
class Proposed:
    """What one seat handed in."""

    seat: str
    change: Change | None
    tests: tuple[Code, ...]
    fault: str = ""
    """Why its change does not apply."""


def proposals_in(
    voices: Sequence[Voice], project: ProjectFiles, scope: Sequence[str]
) -> list[Proposed]:
    return [_proposed(voice, project, scope) for voice in in_order(voices)]


def _proposed(voice: Voice, project: ProjectFiles, scope: Sequence[str]) -> Proposed:
    fences = list(voice.reply.code)
    # A seat that is asked to mend something may answer as it would in an audit.
    for finding in voice.reply.findings:
        fences += [finding.reproduction] if finding.reproduction else []
        fences += [Code("diff", finding.fix)] if finding.fix else []
    only_file = scope[0] if len(scope) == 1 else ""
    unnamed = not any(code.path or code.language == "diff" for code in fences)
    files: dict[str, str | None] = {}
    tests, fault = [], ""
    for code in fences:
        try:
            if code.language == "diff":
                read = project.changed(files).read
                files.update(apply_diff(code.source, read, code.path or only_file))
            elif code.path:
                files[_path_of(code, project, scope)] = code.source.rstrip("\n") + "\n"
            elif unnamed and not files and _is_whole_file(code, only_file, project):
                files[only_file] = code.source.rstrip("\n") + "\n"
            elif language_tagged(code.language):
                tests.append(code)
        except PatchError as error:
            fault = fault or str(error)
    change = Change.of(files, project.read)
    for part in change.parts:
        language = language_for(part.path)
        if language and holds_tests(part.path) and language.test_traits(part.after).asserts:
            tests.append(Code(language.name, part.after, part.path))
    if files and not change.files:
        fault = fault or "The files are just as they were."
    usable = change if change.files and not fault else None
    return Proposed(voice.seat, usable, tuple(tests[:MAX_TESTS_PER_REPLY]), fault)


def _path_of(code: Code, project: ProjectFiles, scope: Sequence[str]) -> str:
    path = re.sub(r"^(\./)+", "", code.path)
    meant = [each for each in resolve_path(path, project, scope) if each.endswith(f"/{path}")]
    is_shortened = len(meant) == 1 and meant[0] in scope and not project.has(path)
    return meant[0] if is_shortened else check_path(path)


def _is_whole_file(code: Code, path: str, project: ProjectFiles) -> bool:
    """A fence that names no file is the only file if it has all of its functions, and no checks."""
    language = language_for(path)
    if language is None or language is not language_tagged(code.language):
        return False
    old, new = (
        {each.name for each in language.functions(text)}
        for text in (project.read(path) or "", code.source)
    )
    return bool(new) and old <= new and not language.test_traits(code.source).asserts
