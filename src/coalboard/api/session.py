"""Opens a run and takes it as far as it can go. The same steps start, resume and replay it."""

import contextlib
import shutil
import threading
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from coalboard.api.consent import obtain_consent
from coalboard.api.host_mode import take_reply_files, write_prompt_files
from coalboard.api.invocation import Invocation, invocation_of
from coalboard.api.protocols import plan_for, run_protocol
from coalboard.api.resources import RunResources
from coalboard.api.results import (
    completed_ruling,
    current_ruling,
    opening_record,
    relative_to_workdir,
)
from coalboard.api.store import Store
from coalboard.api.targets import check_sources, separate_folders, snapshot_for
from coalboard.backends.options import known_keys
from coalboard.budget import Budget, Spend
from coalboard.config import Settings, overridden, restored
from coalboard.domain.models import Completion, Model, ModelInfo, Prompt
from coalboard.domain.plan import Outcome
from coalboard.domain.progress import RunObserver
from coalboard.domain.rulings import Patch, Ruling
from coalboard.errors import AwaitingHostError, ConsentError, InputError, ModelError
from coalboard.journal import Journal
from coalboard.journal.records import Configured, Opened, Ruled
from coalboard.run import Run, RunConnections
from coalboard.storage import writing
from coalboard.web import WebFetcher
from coalboard.workspace import Snapshot
from coalboard.workspace.git import top_level
from coalboard.workspace.paths import relative
from coalboard.workspace.proposals import stage
from coalboard.workspace.secrets import scrub

_CANCELLED = "cancelled"


def open_run(invocation: Invocation, settings: Settings, run_id: str | None = None) -> Path:
    """Records the invocation, and returns the run's folder. A run that exists is left unchanged."""
    invocation.check()
    invocation.model_specs(settings)  # It refuses an unknown seat before the run leaves a trace.
    invocation = separate_folders(invocation, settings.root)
    check_sources(invocation.sources, settings.root)
    task, about = (scrub(text, known_keys()) for text in (invocation.task, invocation.about))
    order = asdict(replace(invocation, task=task, about=about))
    folder = Store.of(settings).create_run(run_id)
    with Journal(folder) as journal:
        if journal.history.opened is None:
            at = datetime.now(UTC).isoformat(timespec="seconds")
            journal.append(Opened(run=folder.name, at=at, order=order, settings=settings.stored()))
    return folder


def cancel(folder: Path) -> None:
    """Stops further calls and checks. A call under way still ends, and is recorded."""
    with writing(folder):
        (folder / _CANCELLED).touch()


def is_cancelled(folder: Path) -> bool:
    return (folder / _CANCELLED).exists()


@dataclass(frozen=True)
class RunSession:
    """Starts, resumes or replays one run in this process."""

    folder: Path
    current: Settings
    """The caller's settings. Only their folders and consent are used: the journal has the rest."""
    observer: RunObserver = field(default_factory=RunObserver)
    overrides: Mapping[str, Any] = field(default_factory=dict)
    """Changes to the settings that the run was started with."""
    resources: RunResources | None = None
    """Models and a sandbox to share with other runs. With None, the session opens its own."""
    replaying: bool = False

    def start(self) -> Ruling:
        """Like `proceed`, but a run that is refused before its first call leaves no trace."""
        try:
            return self.proceed()
        except (InputError, ConsentError):
            with Journal(self.folder) as journal:
                if not journal.history.attempts:
                    shutil.rmtree(self.folder, ignore_errors=True)
            raise

    def proceed(self) -> Ruling:
        """Runs the protocol until it ends or waits for the host, and returns the ruling so far."""
        with Journal(self.folder) as journal, contextlib.ExitStack() as stack:
            history = journal.history
            ruled = history.ruling
            if ruled and not self.replaying and not self._should_retry(ruled):
                return ruled
            opened = opening_record(history, self.folder)
            invocation = invocation_of(opened)
            stored = restored((history.configured or opened).settings, self.current)
            settings = overridden(stored, **self.overrides)
            if not self.replaying:
                take_reply_files(journal, self.folder)
            plan = plan_for(invocation, settings, opened.at[:10])
            notify = self.observer.notify
            resources = self.resources or stack.enter_context(RunResources(settings, notify))
            target = snapshot_for(invocation, settings, self.folder, notify, resources.sandbox)
            if target is None:  # A job on a project needs a worker that can see that project.
                threading.Thread(target=resources.sandbox.warm, daemon=True).start()
            secrets = target.secrets if target else ()
            run = self._build_run(journal, invocation, settings, resources, secrets)
            try:
                outcome = run_protocol(run, invocation, target, plan)
            except AwaitingHostError:
                if settings.by_file:
                    write_prompt_files(history, self.folder)
                return current_ruling(history, self.folder)
            ruling = completed_ruling(outcome, run, settings, resources.sandbox.name)
            return self._record(journal, ruling, outcome, target)

    def _should_retry(self, ruling: Ruling) -> bool:
        lost_work = ruling.exit_code == 3 or ruling.cut_short
        return lost_work and not ruling.staged and not is_cancelled(self.folder)

    def _build_run(
        self,
        journal: Journal,
        invocation: Invocation,
        settings: Settings,
        resources: RunResources,
        secrets: tuple[str, ...],
    ) -> Run:
        history = journal.history
        if self.replaying:
            model_for = _RecordedModel.by_seat(history.configured)
            budget = Budget(settings.caps)
        else:
            model_for = self._open_models(journal, invocation, settings, resources)
            spent = Spend(history.usage.tokens, history.cost)
            budget = Budget(settings.caps, spent, history.elapsed)
        # A URL could leak the files, so a run with a target fetches from allowed domains only.
        is_restricted = invocation.paths or settings.allow_domains
        connections = RunConnections(
            model_for=model_for,
            sandbox=resources.sandbox,
            fetcher=WebFetcher(
                invocation.sources,
                settings.allow_domains if is_restricted else None,
                settings.offline,
                settings.root,
                execute=resources.sandbox.execute,
            ),
            keys=(*known_keys(), *secrets),
            on_progress=self.observer.progress,
            is_cancelled=lambda: not self.replaying and is_cancelled(self.folder),
            seed=settings.seed,
            replaying=self.replaying,
        )
        return Run(journal, budget, connections)

    def _open_models(
        self, journal: Journal, invocation: Invocation, settings: Settings, resources: RunResources
    ) -> Callable[[str], Model]:
        """Opens each seat's model, gets consent to its cost, and records both in the journal."""
        model_specs = invocation.model_specs(settings)
        models, problems = {}, {}
        for seat, spec in model_specs.items():
            try:
                models[seat] = resources.model(spec).info
            except ModelError as error:
                problems[seat] = str(error)
        earlier = journal.history.configured
        given = earlier.consent if earlier else ""
        consent = obtain_consent(models, settings, self.observer, given)
        record = Configured(
            settings=settings.stored(), models=models, problems=problems, consent=consent
        )
        if record != earlier:
            journal.append(record)
        return lambda seat: resources.model(model_specs[seat])

    def _record(
        self, journal: Journal, ruling: Ruling, outcome: Outcome, target: Snapshot | None
    ) -> Ruling:
        """Returns the final ruling. Outside a replay, it is journaled and its patch staged."""
        if target:
            ruling = relative_to_workdir(ruling, target.selection.workdir)
            if top := top_level(target.origin):
                subfolder = relative(target.origin / target.selection.workdir, top)
                ruling = replace(ruling, subfolder=subfolder)
        if self.replaying:
            return ruling
        if outcome.patch and target:
            ruling = self._stage(ruling, outcome.patch, target)
        journal.append(Ruled(ruling=ruling))
        return ruling

    def _stage(self, ruling: Ruling, patch: Patch, target: Snapshot) -> Ruling:
        folder = Store.of(self.current).proposed / self.folder.name
        try:
            with writing(folder):
                return replace(ruling, staged=stage(folder, target, patch).paths)
        except InputError as error:
            ruling = replace(ruling, diff="", post_mortem=f"Nothing was staged. {error}")
        if ruling.command == "generate":
            return replace(ruling, status="unverified", exit_code=1, reason=ruling.post_mortem)
        return ruling


@dataclass(frozen=True)
class _RecordedModel:
    """A model as the journal describes it, for a replay. It cannot be called."""

    info: ModelInfo

    @classmethod
    def by_seat(cls, configured: Configured | None) -> Callable[[str], Model]:
        def model_for(seat: str) -> Model:
            if configured is None or seat not in configured.models:
                raise ModelError("This seat had no model.")
            return cls(configured.models[seat])

        return model_for

    def complete(self, prompt: Prompt) -> Completion:
        raise ModelError("A replay calls no model.")

    def close(self) -> None:
        pass
