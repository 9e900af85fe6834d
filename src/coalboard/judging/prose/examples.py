"""Runs the examples that a passage of a document gives for the project's functions."""

import re
from collections.abc import Iterator
from contextlib import suppress

from coalboard.domain.execution import Lab
from coalboard.domain.rulings import Check
from coalboard.domain.target import Target
from coalboard.judging.examples import ExampleRunner
from coalboard.languages import language_for
from coalboard.languages.files import SCRIPT_LANGUAGES, language_of
from coalboard.runners import ProjectFiles
from coalboard.runners.examples.jobs import Suite
from coalboard.runners.examples.suites import may_hold_examples, read_passage_suite


def failed_example(passage: str, target: Target, lab: Lab) -> tuple[str, Check] | None:
    """The file whose function does not do what the passage says, and the check that shows it."""
    suites = [suite for suite in _suites(passage, target) if any(suite.groups)]
    wrong = ExampleRunner(ProjectFiles.of(target), lab).wrong_examples(suites)
    return next(
        ((each.suite.path, each.check("document")) for each in wrong if not each.doubt), None
    )


def _suites(passage: str, target: Target) -> Iterator[Suite]:
    """A suite for each function that the passage calls and that the project has just once."""
    called = sorted(set(re.findall(r"(\w+)\(", passage))) if may_hold_examples(passage) else []
    for name in called:
        homes = [path for path in target.paths if _defines(path, name, target)]
        if len(homes) == 1:
            with suppress(SyntaxError, ValueError):
                yield read_passage_suite(
                    passage, name, homes[0], target.read(homes[0]), target.paths
                )


def _defines(path: str, name: str, target: Target) -> bool:
    language = language_for(path) if language_of(path) in SCRIPT_LANGUAGES else None
    if language is None or name not in (source := target.read(path)):
        return False
    return any(function.name == name for function in language.functions(source))
