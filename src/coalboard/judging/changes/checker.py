"""Looks for what a patch breaks: the rules, the gates, loading, and the project's tests."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import PurePosixPath

from coalboard.documents import is_extracted
from coalboard.domain.replies import Code
from coalboard.domain.rulings import Check, Evidence, Finding
from coalboard.domain.target import Target
from coalboard.judging.audit.change import UNCHANGED, Change
from coalboard.judging.audit.cheats import early_exit, weakened_check
from coalboard.judging.audit.harm import HarmChecker, new_findings
from coalboard.judging.audit.running import ReproductionRunner
from coalboard.judging.audit.suite import suite_check
from coalboard.judging.changes.overlay import ChangedLab, ChangedTarget
from coalboard.judging.gates import GateCommand, run_gates
from coalboard.languages import language_for
from coalboard.languages.files import holds_tests, language_of
from coalboard.text import counted

_MOST_DEPENDENTS = 100
_MOST_LOADED = 10


class PatchChecker:
    """Checks one patch at a time. A `…_harm` method returns a sentence on the harm, or None."""

    def __init__(
        self, target: Target, runner: ReproductionRunner, commands: Sequence[GateCommand]
    ) -> None:
        self.target, self.runner, self._commands = target, runner, commands
        self.harm = HarmChecker(runner)
        self._gates = cache(self._run_gates)
        self._affected = cache(self._files_that_mention)

    def rule_harm(self, change: Change) -> str | None:
        """Checks what needs no run: which files change, and that no check is weakened."""
        for path, text in change.files.items():
            if text and is_extracted(path):
                return f"The change would write plain text over the document {path}."
        if weakened := weakened_check(change):
            return weakened
        for path in change.files:
            if not self._may_change(path):
                return f"The change alters {path}, which is not among the named paths."
        return None

    def gates(self, change: Change) -> tuple[Evidence, Evidence]:
        """The gates before and after, on the changed files and on those that mention them."""
        scope = self._affected(tuple(change.files))
        return self._gates(UNCHANGED, scope), self._gates(change, scope)

    def new_findings(self, change: Change) -> list[Finding]:
        before, after = self.gates(change)
        return new_findings(before.findings, after.findings)

    def gate_harm(self, change: Change, *, suspicions_count: bool) -> str | None:
        for each in self.new_findings(change):
            if each.status == "verified" or suspicions_count:
                claim = each.claim.removesuffix(".")
                return f"The change brings a new {each.rule} finding in {each.path}: {claim}."
        before, after = self.gates(change)
        if self._commands and after.could_not_run and not before.could_not_run:
            return "The change keeps a gate's command from running."
        hidden = self._unchecked_files(after) - self._unchecked_files(before)
        return f"The change keeps a gate from checking {min(hidden)}." if hidden else None

    def load_harm(self, change: Change) -> str | None:
        """Loads each changed script by a test that only names one of its functions."""
        for part in change.parts[:_MOST_LOADED]:
            language = language_for(part.path)
            functions = language.functions(part.after) if language else ()
            if not language or not functions or holds_tests(part.path):
                continue
            naming = Code(language.name, re.split("[.#]", functions[0].name)[0])
            control = naming if part.before else Code(language.name, "0")
            if self.runner.run(control, part.path).outcome == "passed":
                loaded = self.runner.run(naming, part.path, change)
                if loaded.outcome in ("failed", "broken"):
                    return f"The change keeps {part.path} from loading. {loaded.summary}"
        return None

    def suite_harm(self, change: Change) -> str | None:
        exits = early_exit(change) if self.runner.test_command else None
        return exits or self.harm.to_tests(change)

    def checks(self, change: Change) -> list[Check]:
        """Returns the runs which show that the change broke nothing."""
        files = counted(len(self._affected(tuple(change.files))), "file")
        checks = [Check("gate", "passed", f"The gates are no worse after the change, on {files}")]
        results = self.runner.before_and_after(change)
        for result, when in zip(results, ("before", "after"), strict=True):
            if result:
                checks.append(suite_check(self.runner, result, f" {when} the change"))
        return checks

    def not_checked(self, change: Change) -> list[str]:
        if self.runner.suite(UNCHANGED, change.files) is None:
            return ["No test of the project was found for the patch. Name them with --test."]
        return sorted(self.harm.not_checked)

    def _may_change(self, path: str) -> bool:
        """Tests may change anywhere, and so may a file that the audited diff breaks."""
        target = self.target
        if self.runner.project.has(path):
            is_test = holds_tests(path, self.runner.test_command)
            return path in target.scope or is_test or target.changed is not None
        return not target.exists(path) and (target.covers(path) or holds_tests(path))

    def _unchecked_files(self, evidence: Evidence) -> Counter[str]:
        paths = (re.split(r":(?:\d+:)? ", gap)[0] for gap in evidence.not_checked)
        return Counter(filter(self.runner.project.has, paths))

    def _files_that_mention(self, changed: tuple[str, ...]) -> tuple[str, ...]:
        target, stems = self.target, {PurePosixPath(path).stem for path in changed}
        others = (path for path in target.paths if language_of(path) and path not in changed)
        mentioning = [path for path in others if any(map(target.read(path).__contains__, stems))]
        return (*changed, *mentioning[:_MOST_DEPENDENTS])

    def _run_gates(self, change: Change, scope: tuple[str, ...]) -> Evidence:
        target = ChangedTarget(self.target, change.files, scope)
        return run_gates(target, ChangedLab(self.runner.lab, change.files), self._commands)
