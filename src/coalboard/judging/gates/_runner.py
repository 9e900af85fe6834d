"""Finds the gates, and runs each of them on each file."""

import importlib
import pkgutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from coalboard.domain.rulings import Check, Evidence, Finding
from coalboard.judging.gates._gate import FILE_CHARACTERS, Gate, NotCheckedError, Project, gated_as
from coalboard.languages.files import is_source
from coalboard.text import counted


def run(project: Project, scope: Iterable[str], gates: Sequence[type[Gate]] = ()) -> Evidence:
    """What the given gates, or else all of them, find in the files of `scope`."""
    found: dict[Gate, list[Finding]] = {gate(project): [] for gate in gates or _all_gates()}
    too_long: list[str] = []
    gaps: list[str] = []
    for path in sorted(filter(gated_as, scope)):
        file = project.file(path)
        if file.document:
            gaps += (f"{path}: not checked: {gap}" for gap in file.document.gaps)
            if not file.document.text:
                continue
        if len(file.text) > FILE_CHARACTERS and (file.is_markdown or not file.document):
            too_long.append(f"{path}: no gate ran: it is over {FILE_CHARACTERS:,} characters")
            if is_source(path):
                gaps.append(too_long[-1])
            continue
        for gate, findings in found.items():
            if gate.applies_to(file):
                gate.paths.append(path)
                findings += _guarded(gate, path, partial(gate.inspect, file))
    total = Evidence(not_checked=tuple(too_long), gaps=tuple(gaps))
    return sum((_finish(gate, found[gate]) for gate in found if gate.paths), total)


def gate_check(summary: str, findings: Sequence[Finding], *, is_whole: bool = True) -> Check:
    """The check that sums up a gate's run. It passes only if all was checked and nothing found."""
    if any(finding.status == "verified" for finding in findings):
        return Check("gate", "failed", summary)
    return Check("gate", "passed" if is_whole and not findings else "inconclusive", summary)


@cache
def _all_gates() -> tuple[type[Gate], ...]:
    names = sorted(module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]))
    modules = (importlib.import_module(f"{__package__}.{n}") for n in names if n[0] != "_")
    return tuple(module.GATE for module in modules)


def _finish(gate: Gate, inspected: list[Finding]) -> Evidence:
    files = counted(len(gate.paths), "file")
    findings = tuple(dict.fromkeys([*inspected, *_guarded(gate, files, gate.finish)]))
    summary = f"{gate.name}: {files}, {counted(len(findings), 'finding')}"
    if gate.not_checked:
        summary += f", {len(gate.not_checked):,} not checked"
    check = gate_check(summary, findings, is_whole=not gate.not_checked)
    gaps = tuple(note for note, is_gap in gate.not_checked.items() if is_gap)
    return Evidence(
        findings, (check,), tuple(gate.not_checked), could_not_run=gate.could_not_run, gaps=gaps
    )


def _guarded(gate: Gate, place: str, work: Callable[[], Iterable[Finding]]) -> Iterator[Finding]:
    """The findings of `work`. If it raises, `place` is listed as not checked."""
    try:
        yield from work()
    except NotCheckedError as error:
        gate.skip(place, str(error))
    except SyntaxError:
        gate.skip(place, "the Python that runs CoalBoard cannot parse it")
    except (RecursionError, MemoryError):
        gate.skip(place, "it is nested too deeply")
    except Exception as error:  # One odd file must not cost the rest their review.
        gate.skip(place, f"the gate failed ({type(error).__name__}: {error})", is_gap=True)
