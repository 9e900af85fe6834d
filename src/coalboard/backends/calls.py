"""Normalises the prompts that every back end sends, and the completions that it gets back."""

from dataclasses import replace
from typing import Literal

from coalboard.domain.models import Completion, Message, ModelInfo, Prompt

_DEFAULT_TIMEOUT = 600.0
_SEEDS = 2**31


def with_defaults(prompt: Prompt, info: ModelInfo) -> Prompt:
    """Returns the prompt with its limits filled in, and nothing that a service would reject."""
    return Prompt(
        shared=_encodable(prompt.shared),
        messages=tuple(
            Message(message.role, _encodable(message.text) if message.text.strip() else "(empty)")
            for message in prompt.messages
        ),
        max_output=prompt.max_output or info.max_output,
        timeout=prompt.timeout or _DEFAULT_TIMEOUT,
        seed=None if prompt.seed is None else prompt.seed % _SEEDS,
    )


def chat_messages(prompt: Prompt) -> list[dict[str, str]]:
    """Returns the turns as roles and contents, with the shared text at the start of the first."""
    messages = [{"role": message.role, "content": message.text} for message in prompt.messages]
    if prompt.shared:
        messages[0]["content"] = f"{prompt.shared}\n\n{messages[0]['content']}"
    return messages


def token_count(value: object) -> int | None:
    """Returns a count of tokens, which some servers send as a string."""
    text = str(value).removesuffix(".0")
    return int(text) if text.isdecimal() else None


def token_counts(read: object, written: object, total: object) -> tuple[int | None, int | None]:
    """Returns the input and output tokens. The rest of a total, such as thinking, is output."""
    read, written, total = token_count(read), token_count(written), token_count(total)
    if read and written is not None and total:
        written = max(written, total - read)
    return read, written


def stop_reason(reason: object) -> Literal["done", "length", "refused"]:
    if reason in ("content_filter", "refusal"):
        return "refused"
    cut_off = ("length", "max_tokens", "model_context_window_exceeded")
    return "length" if reason in cut_off else "done"


def drop_impossible_usage(completion: Completion) -> Completion:
    """Drops figures that cannot be true, so that the call is charged its worst case."""
    read = token_count(completion.input_tokens) or None
    written = token_count(completion.output_tokens)
    if written == 0 and (completion.text or read is None):
        written = None
    cost = completion.cost
    if read is None or written is None or cost is None or not cost.is_finite() or cost < 0:
        cost = None
    text = _encodable(completion.text)
    return replace(completion, text=text, input_tokens=read, output_tokens=written, cost=cost)


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()
