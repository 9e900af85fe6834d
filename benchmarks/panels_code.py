"""Measures the code judge on recorded panels, beside the published selection rules.

    python benchmarks/panels_code.py FOLDER

FOLDER holds code-mixed.jsonl, code-weak.jsonl and audit.jsonl. Only this file reads the golds,
and the golds' tests run in the sandbox like any other code. The baselines use the judge's own
reading of programs, tests and examples, so they differ a little from figures made on raw replies.
"""

import json
import random
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from coalboard.domain.execution import Execution, Job, Lab, Limits, Sandbox
from coalboard.domain.replies import Task, Voice
from coalboard.domain.rulings import Rigor
from coalboard.judging.code import rule_on_code
from coalboard.judging.code.results import TestRun, run_tests
from coalboard.judging.code.ruling import read_replies
from coalboard.judging.panels.audit import audit_panel
from coalboard.judging.panels.format import Panel as AuditPanel
from coalboard.replies import parse_reply
from coalboard.run import Workbench
from coalboard.runners.probes import ProbeRunner
from coalboard.sandbox import open_sandbox

CODE_FILES = ("code-mixed", "code-weak")
RIGORS: tuple[Rigor, ...] = get_args(Rigor)
CUTS = (3, 4)

Panel = dict[str, Any]


@dataclass(frozen=True)
class CodeRow:
    file: str
    rule: str
    panels: int
    right: float
    """Fractional where a baseline shares a tie."""
    verified: int | None = None
    wrong_verified: int | None = None


@dataclass(frozen=True)
class AuditRow:
    rule: str
    defective: int
    found: int
    correct: int
    accused: int
    suspected: int | None = None
    """Correct functions with a finding short of verified."""


class RememberingLab(Workbench):
    """Runs each job once, since most of a panel's jobs are the same at every rigor."""

    def __init__(self, sandbox: Sandbox) -> None:
        super().__init__(sandbox)
        self._done: dict[str, Execution] = {}

    def execute(self, job: Job) -> Execution:
        key = repr(job)
        if key not in self._done:
            self._done[key] = super().execute(job)
        return self._done[key]


def read(path: Path) -> list[Panel]:
    lines = path.read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines if line.strip()]


def task_of(panel: Panel) -> Task:
    return Task(panel["task"], "code", "python", panel["entry_point"])


def voices_of(panel: Panel) -> list[Voice]:
    return [Voice(reply["seat"], parse_reply(reply["text"])) for reply in panel["replies"]]


def is_right(panel: Panel, answer: str | None, lab: Lab) -> bool:
    gold = panel["gold"]
    check = f"check({panel['entry_point']})\nprint('every check ran')"
    source = "\n".join([gold["preamble"], answer or "", gold["test"], check])
    execution = lab.execute(Job("python", source, limits=Limits(cpu_seconds=3)))
    return bool(answer) and execution.succeeded and execution.stdout.endswith("every check ran\n")


def solves(panel: Panel, voice: Voice) -> bool:
    return f"def {panel['entry_point']}" in voice.reply.text


def cut(panel: Panel, seats: int) -> list[Voice]:
    """As on a live board: so many solutions, drawn by the panel's id, and as many test suites."""
    rng, voices = random.Random(f"{panel['id']} {seats}"), voices_of(panel)
    rng.shuffle(voices)
    solutions = [voice for voice in voices if solves(panel, voice)]
    return solutions[:seats] + [voice for voice in voices if voice not in solutions][:seats]


def _code_baselines(panel: Panel, lab: Lab) -> dict[str, float]:
    voices = voices_of(panel)
    replies = [voice.reply.code[0].source for voice in voices if solves(panel, voice)]
    right = [is_right(panel, source, lab) for source in replies]
    scores = {"one reply at random": sum(right) / len(right), "some reply is right": any(right)}
    parsed = read_replies(task_of(panel), voices)
    if not parsed or not parsed.candidates:
        return scores
    candidates = parsed.candidates
    programs = [candidate.program for candidate in candidates]
    runs = run_tests(ProbeRunner(lab, "python"), programs, parsed.tests)
    # CodeT: programs that pass the same tests form a set, which scores its size times its tests.
    sets: dict[tuple[int, frozenset[int]], list[bool]] = defaultdict(list)
    for at, candidate in enumerate(candidates):
        passed = [number for number, run in enumerate(runs) if at in run.passed]
        examples = sum(runs[number].test.from_task for number in passed)
        tests = frozenset(number for number in passed if not runs[number].test.from_task)
        sets[examples, tests] += [is_right(panel, candidate.answer, lab)] * len(candidate.seats)

    def chosen(examples_first: bool) -> float:
        merged: dict[tuple[int, frozenset[int]], list[bool]] = defaultdict(list)
        for (examples, tests), marks in sets.items():
            merged[examples * examples_first, tests] += marks
        rank = {key: (key[0], _dual_score(runs, key[1], len(m))) for key, m in merged.items()}
        tied = [mark for key in merged if rank[key] == max(rank.values()) for mark in merged[key]]
        return sum(tied) / len(tied)

    return scores | {"CodeT": chosen(False), "examples first, then CodeT": chosen(True)}


def _dual_score(runs: Sequence[TestRun], tests: frozenset[int], programs: int) -> float:
    return float(sum(len(runs[number].test.seats) for number in tests) * programs**0.5)


def _rulings(panel: Panel, lab: Lab) -> dict[str, tuple[bool, bool]]:
    """By setting, whether the answer is right and whether it was verified."""
    settings = {f"judge, {rigor}": (voices_of(panel), rigor) for rigor in RIGORS}
    settings |= {f"judge, standard, {n} seats": (cut(panel, n), "standard") for n in CUTS}
    verdicts = {
        name: rule_on_code(task_of(panel), voices, lab, rigor)
        for name, (voices, rigor) in settings.items()
    }
    return {
        name: (is_right(panel, verdict.answer, lab), verdict.status == "verified")
        for name, verdict in verdicts.items()
    }


def _each(work: Callable[[Panel, Lab], Any], panels: list[Panel], sandbox: Sandbox) -> list[Any]:
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(lambda panel: work(panel, RememberingLab(sandbox)), panels))


def code_rows(folder: Path, sandbox: Sandbox) -> Iterator[CodeRow]:
    for name in CODE_FILES:
        panels = read(folder / f"{name}.jsonl")
        results = _each(lambda p, lab: (_code_baselines(p, lab), _rulings(p, lab)), panels, sandbox)
        for rule in dict.fromkeys(rule for baselines, _ in results for rule in baselines):
            yield CodeRow(name, rule, len(panels), sum(each.get(rule, 0) for each, _ in results))
        for rule in results[0][1]:
            marks = [rulings[rule] for _, rulings in results]
            verified = [right for right, is_verified in marks if is_verified]
            right = sum(right for right, _ in marks)
            yield CodeRow(name, rule, len(panels), right, len(verified), verified.count(False))


def _findings(panel: Panel, lab: Lab) -> dict[str, set[str]]:
    """By rule, the statuses of the findings that it makes."""
    voices, name = voices_of(panel), panel["entry_point"]
    found: dict[str, set[str]] = {}
    target = Voice("target", parse_reply(f"```python\n{panel['target']}\n```"))
    if parsed := read_replies(Task("", "code", "python", name), [target, *voices]):
        seats = [candidate.seats for candidate in parsed.candidates]
        own = next(at for at, each in enumerate(seats) if "target" in each)
        programs = [candidate.program for candidate in parsed.candidates]
        runs = run_tests(ProbeRunner(lab, "python"), programs, parsed.tests)
        failed = [run for run in runs if own in run.failed]
        found["any model-written test fails"] = {"verified" for _ in failed}
        found["and the blind solution passes it"] = {"verified" for t in failed if t.passed}
    audited = AuditPanel(panel["task"], tuple(voices), entry_point=name, target=panel["target"])
    found["judge"] = {each.status for each in audit_panel(audited, "target.py", lab).findings}
    return found


def audit_rows(folder: Path, sandbox: Sandbox) -> Iterator[AuditRow]:
    panels = read(folder / "audit.jsonl")
    results = list(zip(panels, _each(_findings, panels, sandbox), strict=True))
    for rule in results[0][1]:
        bugs = [found[rule] for panel, found in results if panel["gold"]["defective"]]
        sound = [found[rule] for panel, found in results if not panel["gold"]["defective"]]
        found, accused = (sum("verified" in each for each in group) for group in (bugs, sound))
        suspected = sum(each == {"suspected"} for each in sound)
        yield AuditRow(rule, len(bugs), found, len(sound), accused, suspected)


def main(folder: Path) -> None:
    sandbox = open_sandbox()
    try:
        for row in code_rows(folder, sandbox):
            line = f"{row.file:11} {row.rule:32} right {row.right / row.panels:6.1%}"
            if row.verified is not None:
                line += f"  verified {row.verified / row.panels:6.1%}"
                line += f"  wrong {row.wrong_verified} of {row.verified}"
            print(line, flush=True)
        for audit in audit_rows(folder, sandbox):
            print(
                f"{'audit':11} {audit.rule:32} found {audit.found} of {audit.defective}"
                f"  accused {audit.accused} of {audit.correct}  suspected {audit.suspected}"
            )
    finally:
        sandbox.close()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
