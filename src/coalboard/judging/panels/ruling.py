"""Rulings on panels, by the same judge that live boards use."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

from coalboard.domain.execution import Lab
from coalboard.domain.rulings import Rigor, Ruling
from coalboard.judging.answers import rule_on_answers, ruling_of
from coalboard.judging.answers.tasks import read_task
from coalboard.judging.panels.audit import rule_on_audit_panel
from coalboard.judging.panels.format import BadPanel, Panel

_PANELS_AHEAD = 8


def rule_on_panel(panel: Panel, lab: Lab, rigor: Rigor) -> Ruling:
    if panel.kind == "audit":
        return rule_on_audit_panel(panel, lab, rigor)
    task = read_task(
        panel.task, kind=panel.kind, entry_point=panel.entry_point, sources=panel.sources
    )
    verdict = rule_on_answers(task, panel.voices, lab, rigor)
    return replace(ruling_of(task, verdict, panel.voices), command="judge", rigor=rigor)


def rule_on_panels(
    panels: Iterable[Panel | BadPanel], lab: Lab, rigor: Rigor
) -> Iterator[tuple[Panel, Ruling] | BadPanel]:
    """Rules on several at once, and answers in order. It reads only a few panels ahead."""

    def rule(panel: Panel | BadPanel) -> tuple[Panel, Ruling] | BadPanel:
        return panel if isinstance(panel, BadPanel) else (panel, rule_on_panel(panel, lab, rigor))

    workers = (os.cpu_count() or 1) + 1
    window: deque[Future[tuple[Panel, Ruling] | BadPanel]] = deque()
    pool = ThreadPoolExecutor(workers)
    try:
        for panel in panels:
            window.append(pool.submit(rule, panel))
            while window and (window[0].done() or len(window) >= workers * _PANELS_AHEAD):
                yield window.popleft().result()
        while window:
            yield window.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
