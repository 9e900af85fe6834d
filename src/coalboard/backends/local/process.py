"""Starts and stops the process that serves a GGUF file."""

import json
import secrets
import select
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from coalboard.backends import faults
from coalboard.backends.endpoint import Endpoint
from coalboard.backends.options import environment_without_keys
from coalboard.errors import ModelError

_LOAD_SECONDS = 300
# OpenMP's threads spin for long by default, which starves them when the cores are shared.
_ENGINE_DEFAULTS = {"GOMP_SPINCOUNT": "2000"}


class Engine:
    """A running llama.cpp server for one GGUF file. It raises ModelError if it cannot load."""

    def __init__(self, path: Path, context_tokens: int) -> None:
        key = secrets.token_urlsafe()
        with tempfile.TemporaryFile() as log, ExitStack() as on_failure:
            self._process = subprocess.Popen(
                [sys.executable, "-P", Path(__file__).with_name("engine.py")],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                bufsize=0,
                env=_ENGINE_DEFAULTS | environment_without_keys(),
                start_new_session=True,
            )
            on_failure.callback(self.stop)
            answer = self._exchange(
                {"path": str(path), "key": key, "context_tokens": context_tokens}
            )
            if not answer:
                log.seek(0)
                raise _cannot_load(path, log.read().decode(errors="replace"))
            on_failure.pop_all()
        facts = json.loads(answer)
        self.parameters: int = facts["parameters"]
        self.context_tokens: int = min(context_tokens, facts["trained_context"] or context_tokens)
        self.endpoint = Endpoint(
            f"{facts['url']}/v1",
            key,
            unreachable_mend="The embedded model has stopped, perhaps for lack of memory. "
            "Resume the run, or use a smaller model.",
        )

    def stop(self) -> None:
        with self._process as process:
            process.kill()

    def _exchange(self, settings: dict[str, object]) -> bytes:
        stdin, stdout = self._process.stdin, self._process.stdout
        assert stdin and stdout
        with suppress(BrokenPipeError):
            stdin.write(json.dumps(settings).encode() + b"\n")
        ready, _, _ = select.select([stdout], [], [], _LOAD_SECONDS)
        return stdout.read() if ready else b""


def _cannot_load(path: Path, log: str) -> ModelError:
    lines = log.strip().splitlines() or ["it stopped or stalled without a word"]
    if lines[-1].startswith(("ImportError", "ModuleNotFoundError")):
        return ModelError(
            f"llama.cpp cannot start here ({faults.quote(lines[-1])}).",
            "Install what is missing (libgomp1 on Debian and Ubuntu), or name another --model.",
        )
    return ModelError(
        f"llama.cpp cannot load {path} ({faults.quote(lines[0])}).",
        "If the file is damaged, delete it and fetch it again; if memory is short, "
        "use a smaller model.",
    )
