"""The chat-completions wire format. It is read leniently, since servers leave fields out."""

from typing import Any

from coalboard.backends.calls import chat_messages, stop_reason, token_count, token_counts
from coalboard.backends.wire import Wire
from coalboard.domain.models import Completion, Prompt

PATH = "/chat/completions"
COUNTS = ("prompt_tokens", "completion_tokens", "total_tokens")
SAMPLE_REPLY = {
    "id": "sample",
    "object": "chat.completion",
    "created": 1,
    "model": "sample",
    "choices": [
        {"index": 0, "message": {"role": "assistant", "content": "Yes."}, "finish_reason": "stop"}
    ],
    "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
}


async def ask(wire: Wire, prompt: Prompt, **fields: object) -> tuple[Completion, int]:
    """Returns the completion, and how many of its input tokens came from the server's cache."""
    request = {"messages": chat_messages(prompt), "max_tokens": prompt.max_output, **fields}
    if prompt.seed is not None:
        request["seed"] = prompt.seed
    reply = await wire.post_json(PATH, request)
    choice = reply["choices"][0]
    message = choice["message"]
    usage = reply.get("usage") or {}
    read, written = token_counts(*map(usage.get, COUNTS))
    refusal = message.get("refusal")
    completion = Completion(
        text=_text_of(refusal or message.get("content")),
        stop="refused" if refusal else stop_reason(choice.get("finish_reason")),
        input_tokens=read,
        output_tokens=written,
        version=str(reply.get("model") or ""),
    )
    details = usage.get("prompt_tokens_details") or {}
    return completion, token_count(details.get("cached_tokens")) or 0


def _text_of(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    if not isinstance(content, str | None):
        raise TypeError("the content is not text")
    return content or ""
