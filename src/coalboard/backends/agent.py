"""A coding agent's command line as a model: one process for each call, in a new folder."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any

from coalboard.backends import faults
from coalboard.backends.calls import drop_impossible_usage, with_defaults
from coalboard.backends.options import ModelOptions, environment_without_keys
from coalboard.domain.models import Completion, ModelInfo, Price, Prompt
from coalboard.errors import InputError, ModelError

INSTRUCTION = "Answer the following in text alone. Use no tools."

_CONTEXT_TOKENS = 150_000
_MAX_OUTPUT = 16_384
_POLL_SECONDS = 0.02
_SIGNED_OUT = re.compile(r"(?i)\b401\b|log ?in|logged|sign(ed)?.in|authenticat|api key")
_TEMPORARY = re.compile(r"(?i)\b(429|50[0234]|529)\b|overloaded|rate.limit|unavailable")


@dataclass(frozen=True)
class AgentCommand:
    """How to start the program for one prompt."""

    arguments: tuple[str, ...]
    stdin: str = ""
    environment: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    """By path, what to put in the program's otherwise empty folder."""


@dataclass(frozen=True)
class AgentFailure:
    said: str
    """The program's own words for what went wrong."""
    billed: bool = True


@dataclass(frozen=True)
class Agent:
    """Describes one command-line agent: how to call it, and how to read what it prints."""

    id: str
    program: str
    own_keys: tuple[str, ...]
    """The only key variables that it inherits."""
    overhead_tokens: int
    caveats: tuple[str, ...]
    invoke: Callable[[str, Prompt], AgentCommand]
    """Takes a model's name, which is empty for the program's default, and the prompt."""
    read: Callable[[Any], Completion | AgentFailure | str]
    """Returns the completion in the last JSON object that it printed, or what went wrong."""
    price: Price | None = None
    """The rates at which a call is reserved, unless the user gives a price."""
    reads_all_events: bool = False
    """Whether `read` gets a list of every object, and alone decides if the call has failed."""


class AgentModel:
    """A Model that runs an Agent's program. Opening it raises InputError if that is missing."""

    def __init__(self, agent: Agent, name: str, options: ModelOptions) -> None:
        if name.startswith("-") or not name.isprintable():
            raise InputError(f"{name!r} is not a model's name.", f"Write {agent.id}:MODEL.")
        program = shutil.which(agent.program)
        if program is None:
            raise InputError(
                f"The model {agent.id} needs the program `{agent.program}`, which is not on PATH.",
                "Install it and sign in, or use --model host from inside the agent.",
            )
        self._agent, self._name, self._program = agent, name, Path(program).absolute()
        self._has_given_price = options.price is not None
        self._closing = threading.Event()
        self._running: set[subprocess.Popen[bytes]] = set()
        self.info = ModelInfo(
            name=f"{agent.id}:{name}" if name else agent.id,
            context_tokens=options.context_tokens or _CONTEXT_TOKENS,
            max_output=_MAX_OUTPUT,
            price=options.price or agent.price,
            paid=True,
            overhead_tokens=agent.overhead_tokens,
            caveats=agent.caveats,
        )

    def complete(self, prompt: Prompt) -> Completion:
        prompt = with_defaults(prompt, self.info)
        status, output, errors = self._run(self._agent.invoke(self._name, prompt), prompt.timeout)
        try:
            outcome = self._read(_objects_in(output), status, errors)
        except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError):
            if status == 0:
                detail = faults.quote(output or errors) or "no output"
                raise faults.malformed(self.info.name, detail) from None
            outcome = AgentFailure((errors or output).strip() or f"exit status {status}")
        if isinstance(outcome, AgentFailure):
            raise self._error_for(outcome)
        return replace(outcome, cost=None) if self._has_given_price else outcome

    def close(self) -> None:
        """Ends the calls that are under way, and refuses new ones."""
        self._closing.set()
        for process in self._running.copy():
            _kill_group(process)

    def _read(self, events: list[Any], status: int, errors: str) -> Completion | AgentFailure:
        if self._agent.reads_all_events:
            outcome = self._agent.read(events)
        else:
            outcome = self._agent.read(events[-1])
            if status and isinstance(outcome, Completion):
                outcome = errors
        if isinstance(outcome, str):
            return AgentFailure(outcome.strip() or f"exit status {status}")
        return outcome if isinstance(outcome, AgentFailure) else drop_impossible_usage(outcome)

    def _run(self, invocation: AgentCommand, seconds: float) -> tuple[int, str, str]:
        """Runs the program, and returns its exit status, standard output and standard error."""
        if self._closing.is_set():
            raise faults.closed(self.info.name)
        inherited = environment_without_keys(keep=self._agent.own_keys)
        # Files, unlike pipes, cannot block either side or be held open by a stray child.
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
            tempfile.TemporaryFile() as stdin,
            tempfile.TemporaryFile() as stdout,
            tempfile.TemporaryFile() as stderr,
        ):
            for path, text in invocation.files.items():
                Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, path).write_text(text, encoding="utf-8")
            stdin.write(invocation.stdin.encode())
            stdin.seek(0)
            try:
                process = subprocess.Popen(
                    [self._program, *invocation.arguments],
                    cwd=folder,
                    env={**inherited, **invocation.environment, "PWD": folder},
                    stdin=stdin,
                    stdout=stdout,
                    stderr=stderr,
                    start_new_session=True,
                )
            except OSError as error:
                cause = f"{self._program} cannot be started: {error.strerror}."
                raise ModelError(cause, "Install it again.") from None
            self._running.add(process)
            try:
                self._wait(process, seconds, stdout, stderr)
            finally:
                _kill_group(process)
                process.wait()
                self._running.discard(process)
            return process.returncode, _text_in(stdout), _text_in(stderr)

    def _wait(self, process: subprocess.Popen[bytes], seconds: float, *outputs: IO[bytes]) -> None:
        deadline = time.monotonic() + seconds
        while not self._closing.wait(_POLL_SECONDS):
            ended = process.poll() is not None
            if any(os.fstat(file.fileno()).st_size > faults.MAX_REPLY_BYTES for file in outputs):
                raise faults.too_large(self.info.name)
            if ended:
                return
            if time.monotonic() > deadline:
                raise faults.timed_out(self.info.name, seconds)
        raise faults.closed(self.info.name)

    def _error_for(self, failure: AgentFailure) -> ModelError:
        said, billed = failure.said, failure.billed
        program, quoted = self._agent.program, faults.quote(said)
        if _TEMPORARY.search(said):
            cause = f"The service behind `{program}` is busy ({quoted})."
            return ModelError(cause, "Wait, then run again.", retryable=True, billed=billed)
        if _SIGNED_OUT.search(said):
            cause = f"`{program}` is not signed in ({quoted})."
            return ModelError(cause, f"Start `{program}` by hand and sign in.")
        return ModelError(
            f"`{program}` failed ({quoted}).",
            f"Check that `{program}` is up to date, and works by hand with this model.",
            billed=billed,
        )


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


def _text_in(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(faults.MAX_REPLY_BYTES).decode(errors="replace")


def _objects_in(output: str) -> list[dict[str, Any]]:
    """Returns the JSON objects that start a line, alone or in a list. Notices are skipped."""
    objects = []
    for start in re.finditer(r"(?m)^[\[{]", output):
        with suppress(ValueError, RecursionError):
            found, _ = json.JSONDecoder().raw_decode(output, start.start())
            objects += found if isinstance(found, list) else [found]
    return objects
