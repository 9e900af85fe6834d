"""Judges replies that were obtained elsewhere. It needs no model, key or journal."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from coalboard.api.invocation import Invocation
from coalboard.api.targets import check_sources
from coalboard.config import Settings
from coalboard.domain.rulings import Ruling
from coalboard.errors import InputError
from coalboard.judging.answers import check_kind
from coalboard.judging.panels import BadPanel, Panel, rule_on_panels
from coalboard.run import Workbench
from coalboard.sandbox import open_sandbox
from coalboard.web import WebFetcher


def pasted_panel(task: str, replies: Sequence[str], seats: Sequence[str] = ()) -> Panel:
    """Returns the panel for a task and replies that the user gave, or raises InputError."""
    Invocation("ask", task).check()
    if not replies:
        raise InputError("There is no reply to rule on.", "Give at least one.")
    return Panel.of(task, replies, seats=seats)


def rule_on_each(
    panels: Iterable[Panel | BadPanel],
    settings: Settings,
    sources: tuple[str, ...] = (),
    kind: str = "",
) -> Iterator[Ruling | BadPanel]:
    """Yields each panel's ruling, in order. A bad panel is passed on as it is."""
    check_kind(kind)
    check_sources(sources, settings.root)
    sourced = (
        replace(each, sources=sources, kind=each.kind if each.target else kind or each.kind)
        if isinstance(each, Panel)
        else each
        for each in panels
    )
    with closing(open_sandbox(settings.sandbox)) as sandbox:
        fetcher = WebFetcher(
            sources,
            settings.allow_domains or None,
            settings.offline,
            settings.root,
            execute=sandbox.execute,
        )
        for result in rule_on_panels(sourced, Workbench(sandbox, fetcher), settings.rigor):
            if isinstance(result, BadPanel):
                yield result
            else:
                panel, ruling = result
                yield replace(ruling, id=panel.id, sandbox=sandbox.name)
