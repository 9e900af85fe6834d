"""The public library: each command of the command line, as a function."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import TypedDict, Unpack

from coalboard.api.changes import fingerprints_of, proposal_of
from coalboard.api.host_mode import record_reply
from coalboard.api.invocation import Invocation
from coalboard.api.panels import rule_on_each
from coalboard.api.results import current_ruling
from coalboard.api.runs import RunSummary, list_runs
from coalboard.api.session import RunSession, open_run
from coalboard.api.store import Store
from coalboard.config import load_settings
from coalboard.domain.rulings import Rigor, Ruling, Severity
from coalboard.errors import ConsentError, InputError
from coalboard.journal import read_history
from coalboard.judging.panels import read_panels

StrPath = str | os.PathLike[str]


class Options(TypedDict, total=False):
    """The keys of docs/configuration.md, with `root` (the project's folder) and `yes`."""

    root: StrPath
    state_dir: StrPath
    model: str
    seats: Mapping[str, str]
    base_url: str
    context: int
    price: tuple[float, float]
    seed: int
    by_file: bool
    rigor: Rigor
    max_tokens: int
    max_cost: float | Decimal
    max_time: float
    offline: bool
    allow_domains: Sequence[str]
    sandbox: str
    python: StrPath
    test: str
    gates: Mapping[str, str]
    exclude: Sequence[str]
    baseline: StrPath
    fail_on: Severity
    yes: bool


def ask(
    task: str,
    *,
    sources: Sequence[StrPath] = (),
    kind: str | None = None,
    **options: Unpack[Options],
) -> Ruling:
    """Answers a question, or writes code. `sources` are URLs, files and folders."""
    return _start_run(Invocation("ask", task, sources=_names(sources), kind=kind or ""), options)


def audit(
    paths: StrPath | Sequence[StrPath] = ".",
    *,
    diff: str | None = None,
    staged: bool = False,
    about: str = "",
    fix: bool = False,
    gates_only: bool = False,
    sources: Sequence[StrPath] = (),
    **options: Unpack[Options],
) -> Ruling:
    """Finds defects in files or folders. With `fix`, stages patches for `apply`.

    `about` tells the seats what the change under `diff` or `staged` is meant to do.
    """
    invocation = Invocation(
        "audit", "", _names(paths), _names(sources), diff, staged, fix, gates_only
    )
    return _start_run(replace(invocation, about=about, find_root="root" not in options), options)


def generate(
    task: str,
    paths: StrPath | Sequence[StrPath],
    *,
    sources: Sequence[StrPath] = (),
    **options: Unpack[Options],
) -> Ruling:
    """Stages a change for `apply`."""
    return _start_run(Invocation("generate", task, _names(paths), _names(sources)), options)


def judge(file: StrPath, **options: Unpack[Options]) -> Iterator[Ruling]:
    """Yields the ruling on each panel of a file. A bad panel raises InputError at the end."""
    settings = load_settings(**options)
    problems = []
    for result in rule_on_each(read_panels(settings.root / file), settings):
        if isinstance(result, Ruling):
            yield result
        else:
            problems.append(f"line {result.line}: {result.message}")
    if problems:
        raise InputError(f"{file} has bad panels: {' '.join(problems[:10])}")


def resume(run: str, **options: Unpack[Options]) -> Ruling:
    """Continues a run, and repeats no finished call. The options replace the run's own."""
    return _session(run, options).proceed()


def replay(run: str, **options: Unpack[Options]) -> Ruling:
    """Runs the evidence again, with no model. Nothing is recorded or staged."""
    return _session(run, options, replaying=True).proceed()


def reply(run: str, request: str, text: str, **options: Unpack[Options]) -> Ruling:
    """Answers one pending request of a run in host mode. Call `resume` after the last."""
    return record_reply(_folder(run, options), request, text)


def show(run: str, **options: Unpack[Options]) -> Ruling:
    """Returns a run's ruling, or a placeholder that says why it has none yet."""
    folder = _folder(run, options)
    return current_ruling(read_history(folder), folder)


def runs(**options: Unpack[Options]) -> list[RunSummary]:
    """Returns a summary of each of the project's runs, the most recently active first."""
    return list_runs(Store.of(load_settings(**options)))


def apply(
    run: str,
    *,
    only: Collection[str] | None = None,
    findings: Collection[str | int] | None = None,
    **options: Unpack[Options],
) -> tuple[str, ...]:
    """Writes a run's staged change, given `yes=True`, and returns the written paths.

    `findings` takes only those findings' fixes, each by its number or the start of its fingerprint.
    """
    settings = load_settings(**options)
    run, proposal = proposal_of(run, settings)
    names = [findings] if isinstance(findings, str | int) else findings
    chosen = None if names is None else fingerprints_of(names, run, proposal, settings)
    if not settings.yes:
        raise ConsentError("Applying a change needs consent.", "Read its diff, then pass yes=True.")
    return proposal.apply(only, chosen)


def undo(run: str, **options: Unpack[Options]) -> tuple[str, ...]:
    """Puts back what `apply` changed. Returns the restored paths."""
    _, proposal = proposal_of(run, load_settings(**options))
    return proposal.undo()


def _names(paths: StrPath | Sequence[StrPath]) -> tuple[str, ...]:
    several = [paths] if isinstance(paths, str | os.PathLike) else paths
    return tuple(os.fspath(path) for path in several)


def _folder(run: str, options: Options) -> Path:
    return Store.of(load_settings(**options)).find_run(run)


def _start_run(invocation: Invocation, options: Options) -> Ruling:
    settings = load_settings(**options)
    return RunSession(open_run(invocation, settings), settings).start()


def _session(run: str, options: Options, *, replaying: bool = False) -> RunSession:
    settings = load_settings(**options)
    folder = Store.of(settings).find_run(run)
    overrides = {key: value for key, value in options.items() if key != "root"}
    return RunSession(folder, settings, overrides=overrides, replaying=replaying)
