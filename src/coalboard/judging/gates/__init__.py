"""Checks that need no model. Each module here without a leading underscore is one gate."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from coalboard.domain.execution import Lab
from coalboard.domain.plan import GateCommand
from coalboard.domain.rulings import Evidence, Finding
from coalboard.domain.target import Target
from coalboard.judging.gates._commands import EXIT_CODE_RULE, run_commands
from coalboard.judging.gates._gate import Project, gated_as
from coalboard.judging.gates._quoted import find_quotations
from coalboard.judging.gates._removals import find_broken_references
from coalboard.judging.gates._runner import run
from coalboard.judging.gates.examples import Examples
from coalboard.runners import base as runners
from coalboard.text import unify_newlines
from coalboard.workspace.paths import ancestors

__all__ = [
    "EXIT_CODE_RULE",
    "GateCommand",
    "check_files",
    "check_quoted",
    "findings_before",
    "gated_as",
    "run_example_gates",
    "run_gates",
]


def run_gates(target: Target, lab: Lab, commands: Sequence[GateCommand] = ()) -> Evidence:
    """Runs every gate and the user's commands on the scope, and checks what a diff removed."""
    project = Project(
        frozenset(target.paths),
        target.read,
        target.exists,
        lab,
        target.tree,
        extracted=target.document,
    )
    found = run(project, target.scope) + run_commands(project, target.scope, commands)
    if target.base:
        found += find_broken_references(target, project, _project_before(target, lab))
    return found


def run_example_gates(project: runners.ProjectFiles, lab: Lab, paths: Iterable[str]) -> Evidence:
    """Runs the documented examples in these files, with the project's changes laid over it."""
    files = Project(
        frozenset(project.paths),
        lambda path: _normalized(project.read(path) or ""),
        lab=lab,
        tree=project.tree,
        overlay=project.changes,
    )
    return run(files, filter(project.has, paths), [Examples])


def findings_before(
    target: Target, lab: Lab, commands: Sequence[GateCommand] = (), now: Sequence[Finding] = ()
) -> Sequence[Finding]:
    """What the gates find on the base of the audited diff, placed under today's file names."""
    if target.changed is None:
        return ()
    project, renamed = _project_before(target, lab), target.selection.renamed
    names = {renamed.get(path, path): path for path in target.scope}
    scope = [path for path in names if path in project.paths]
    found = run(project, scope) + run_commands(project, scope, commands)
    # A command that failed before may now fail for a new cause too, so its output must be the same.
    failing = {each.evidence for each in now if each.rule == EXIT_CODE_RULE}
    return [
        replace(each, path=path, claim=each.claim.replace(each.path, path))
        for each in found.findings
        if each.rule != EXIT_CODE_RULE or each.evidence in failing
        for path in [names.get(each.path, each.path)]
    ]


def _project_before(target: Target, lab: Lab) -> Project:
    """The project as it was on the base of the audited diff."""
    added = {path for path, text in target.base.items() if text is None}
    paths = frozenset((*target.paths, *target.base)) - added
    gone = {each for path in target.selection.removed for each in (path, *ancestors(path))}
    return Project(
        paths,
        lambda path: target.read_before(path) or "",
        lambda path: path in paths or path in gone or (path not in added and target.exists(path)),
        lab,
        target.tree,
        target.base,
        extracted=partial(target.document, before=True),
    )


def check_files(files: Mapping[str, str]) -> Evidence:
    """Runs the gates that execute no code on these texts, which are given by path."""
    return run(Project(files, lambda path: _normalized(files[path])), files)


def check_quoted(markdown: str, lab: Lab | None, origin: str) -> Evidence:
    """Runs the gates on the Markdown and code that a task or an answer quotes.

    Findings have `origin` for their path, and lines that count within `markdown`.
    """
    quotations = {
        f"quotation_{number}{quotation.suffix}": quotation
        for number, quotation in enumerate(find_quotations(_normalized(markdown)), 1)
    }
    files = {path: quotation.text for path, quotation in quotations.items()}
    found = run(Project(files, files.__getitem__, lab=lab, overlay=files, fragments=True), files)

    def in_origin(gap: str) -> str:
        place, _, why = gap.partition(": ")
        path, _, line = place.partition(":")
        if path not in quotations:
            return f"{origin}: {why}"
        return f"{origin}:{quotations[path].lines[int(line or 1) - 1]}: {why}"

    findings = tuple(
        replace(finding, path=origin, line=quotations[finding.path].lines[finding.line - 1])
        for finding in found.findings
    )
    return replace(found, findings=findings, not_checked=tuple(map(in_origin, found.not_checked)))


def _normalized(text: str) -> str:
    """The text as a snapshot would give it: with line feeds, and no byte-order mark."""
    return unify_newlines(text.removeprefix("\ufeff"))
