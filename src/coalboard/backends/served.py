"""A model behind HTTP: the deadline and the error handling that all such back ends share."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError
from dataclasses import replace
from decimal import Decimal

import anyio.lowlevel

from coalboard.backends import faults
from coalboard.backends.calls import drop_impossible_usage, with_defaults
from coalboard.backends.catalogue import THINKING_OUTPUT
from coalboard.backends.wire import REPORTED_COSTS, Wire
from coalboard.domain.models import Completion, Message, ModelInfo, Prompt
from coalboard.errors import ModelError

Ask = Callable[[Prompt], Awaitable[Completion]]

_WINDOW_STEP = 512
_WINDOW_SLACK = 8
_MOST_CHARACTERS_PER_TOKEN = 6


class ServedModel:
    """A model whose calls run on an event loop, where a deadline can cancel them at any byte."""

    def __init__(self, info: ModelInfo, wire: Wire, ask: Ask) -> None:
        self.info = info
        self._wire = wire
        self._ask = ask
        self._lock = threading.Lock()
        self._closed = False
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        # This loads anyio's back end, which the first connection would otherwise wait for.
        asyncio.run_coroutine_threadsafe(anyio.lowlevel.checkpoint(), self._loop).result()

    def rehearse(self, reply: object) -> None:
        """Makes one call in memory, so that the client's lazy set-up does not delay a seat."""
        self._wire.rehearsal = reply
        try:
            self.complete(Prompt("Ready?", (Message("user", "Say so."),)))
        finally:
            self._wire.rehearsal = None

    def complete(self, prompt: Prompt) -> Completion:
        prompt = with_defaults(prompt, self.info)
        with self._lock:
            if self._closed:
                raise faults.closed(self.info.name)
            call = asyncio.run_coroutine_threadsafe(self._attempt(prompt), self._loop)
        try:
            completion = call.result()
        except CancelledError:
            raise faults.closed(self.info.name) from None
        _check_not_truncated(prompt, completion)
        if _ran_out_while_thinking(completion):
            room = min(THINKING_OUTPUT, self.info.context_tokens // 4)
            self.info = replace(self.info, max_output=max(room, self.info.max_output))
        return completion

    def close(self) -> None:
        """Closes the client, and ends the calls that are under way."""
        with self._lock:
            if self._closed:
                return
            self._closed = True
        asyncio.run_coroutine_threadsafe(self._shut_down(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _attempt(self, prompt: Prompt) -> Completion:
        endpoint = self._wire.endpoint
        costs: list[Decimal] = []
        REPORTED_COSTS.set(costs)
        try:
            async with asyncio.timeout(prompt.timeout):
                completion = await self._ask(prompt)
            if costs:
                completion = replace(completion, cost=Decimal(sum(costs)))
            return drop_impossible_usage(completion)
        except TimeoutError:
            raise faults.timed_out(self.info.name, prompt.timeout) from None
        except Exception as error:
            # An SDK wraps the wire's errors in its own, and raises anything on a bad body.
            if fault := _model_error_in(error):
                raise fault from None
            detail = faults.quote(f"{type(error).__name__}: {error}", endpoint.key)
            raise faults.malformed(endpoint.host, detail) from None

    async def _shut_down(self) -> None:
        calls = asyncio.all_tasks() - {asyncio.current_task()}
        for call in calls:
            call.cancel()
        await asyncio.gather(*calls, return_exceptions=True)
        await self._wire.aclose()
        await self._loop.shutdown_asyncgens()


def fewest_tokens(prompt: Prompt) -> int:
    """Returns a low token estimate: one for each word, or for each few letters of a long one."""
    words = prompt.as_text().split()
    return max(len(words), len(" ".join(words)) // _MOST_CHARACTERS_PER_TOKEN)


def _check_not_truncated(prompt: Prompt, completion: Completion) -> None:
    """Raises ModelError if the server silently dropped a part of the prompt.

    That shows as a count at the size of a context window, and too small for the text. Either
    sign alone proves nothing, since some servers count loosely.
    """
    read = completion.input_tokens or 0
    window = round(read / _WINDOW_STEP) * _WINDOW_STEP
    if window and abs(read - window) <= _WINDOW_SLACK and read < (least := fewest_tokens(prompt)):
        raise ModelError(
            f"The server silently truncated the prompt: it read {read:,} tokens "
            f"of at least {least:,}.",
            "Raise the server's context length, or give it less at once.",
            billed=True,
        )


def _ran_out_while_thinking(completion: Completion) -> bool:
    """True if a reply was cut off with far less text than its tokens would have made."""
    visible = completion.text.rpartition("</think>")[2].partition("<think>")[0]
    return completion.stop == "length" and len(visible) < (completion.output_tokens or 0)


def _model_error_in(error: BaseException | None) -> ModelError | None:
    while error is not None and not isinstance(error, ModelError):
        error = error.__cause__ or error.__context__
    return error
