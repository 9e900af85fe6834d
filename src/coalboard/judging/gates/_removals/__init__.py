"""Imports and links, anywhere in the project, of something that the audited diff removed."""

import posixpath
from collections.abc import Collection, Iterator
from dataclasses import replace

from coalboard.domain.rulings import Evidence, Finding
from coalboard.domain.target import Target
from coalboard.judging.gates._gate import FILE_CHARACTERS, File, Project, Rule
from coalboard.judging.gates._removals.imports import Modules
from coalboard.judging.gates._removals.javascript import ScriptModules
from coalboard.judging.gates._removals.python import PythonModules
from coalboard.judging.gates._runner import gate_check, run
from coalboard.judging.gates.links import Links
from coalboard.languages.files import language_of, module_name
from coalboard.text import counted

_REMOVED = Rule(
    "removed-import", "verified", "high", "correctness", "The base has it, and the change has not."
)
_SETTINGS = ("pyproject.toml", "setup.", "requirements", "package.json", ".gitignore", "Makefile")


def find_broken_references(target: Target, now: Project, before: Project) -> Evidence:
    """What the diff's removals break. `before` is the project on the diff's base."""
    touched = [*target.selection.removed, *(path for path in target.scope if path in before.paths)]
    found = Evidence()
    for modules in (PythonModules, ScriptModules):
        found += _broken_imports(target, touched, modules(now), modules(before))
    return found + _broken_links(target, touched, now, before)


def _broken_imports(target: Target, touched: list[str], now: Modules, before: Modules) -> Evidence:
    lost = dict(_lost_names(touched, now, before))
    if not lost:
        return Evidence()
    settings = [path for path in target.base if posixpath.basename(path).startswith(_SETTINGS)]
    added = "\n".join(_added_lines(now.project, before.project, settings))
    findings = []
    for path in (each for each in target.paths if language_of(each) in now.languages):
        text = target.read(path)
        if len(text) > FILE_CHARACTERS or not _may_import(path, text, lost):
            continue
        file = File(path, text)
        for line, module, name, doubt in now.broken_imports(file, before):
            # A module may have become a dependency, or a file that the build makes.
            if not doubt and not name and module_name(module) in added:
                doubt = "The project's settings now name it."
            what = f"`{name}` from {module}" if name else module
            claim = f"The change removes {what}, which this file still imports."
            if module in touched or name:
                findings.append(file.finding(_REMOVED.doubted(doubt, "medium"), line, claim))
    return _evidence(f"imports of {counted(len(lost), 'changed module')}", findings)


def _lost_names(
    touched: list[str], now: Modules, before: Modules
) -> Iterator[tuple[str, set[str]]]:
    """Each module that is gone or has lost names, with the words that its importers must hold."""
    for path in (each for each in touched if each.endswith(now.suffixes)):
        if path not in now.project.paths:
            yield path, {""}
        elif (old := before.exports(path)) and (new := now.exports(path)) is not None and old - new:
            yield path, {"" if name == "default" else name for name in old - new}


def _may_import(path: str, text: str, lost: dict[str, set[str]]) -> bool:
    """False if the file cannot import any of the modules, which spares most files a parse."""
    for module, names in lost.items():
        folder = posixpath.dirname(module)
        is_reached = module_name(module) in text or (folder and posixpath.basename(folder) in text)
        is_entry = module_name(module) not in posixpath.basename(module) or not folder
        if (is_reached or (is_entry and path.startswith(folder))) and any(n in text for n in names):
            return True
    return False


def _added_lines(now: Project, before: Project, paths: Collection[str]) -> Iterator[str]:
    """The lines that the diff adds to these files."""
    for path in (each for each in paths if each in now.paths):
        old = before.read(path).split("\n") if path in before.paths else []
        yield from set(now.read(path).split("\n")).difference(old)


def _broken_links(target: Target, touched: list[str], now: Project, before: Project) -> Evidence:
    """The links that the diff broke in pages outside the scope. The links gate has the rest."""
    gone = [part for path in target.selection.removed for part in path.split("/")]
    pages = [posixpath.basename(path) for path in touched if language_of(path) == "markdown"]
    # A link may spell a space as %20, and may leave out the suffix.
    names = {name.split()[0].partition(".")[0] or name for name in (*gone, *pages) if name.strip()}
    unchanged = set(filter(before.paths.__contains__, target.paths)).difference(target.scope)
    linking = [
        path
        for path in sorted(unchanged if names else ())
        if language_of(path) == "markdown" and any(name in target.read(path) for name in names)
    ]
    if not linking:
        return Evidence()
    old = {(each.path, each.claim) for each in run(before, linking, [Links]).findings}
    found = run(now, linking, [Links]).findings
    new = [each for each in found if (each.path, each.claim) not in old]
    return _evidence(f"links to changed files, in {counted(len(linking), 'other page')}", new)


def _evidence(subject: str, findings: list[Finding]) -> Evidence:
    summary = f"{subject}: {counted(len(findings), 'finding')}"
    introduced = tuple(replace(each, introduced=True) for each in findings)
    return Evidence(introduced, (gate_check(summary, findings),))
