"""Adapts chat completions to servers that differ: other limits, Azure, and the Responses API.

A refused request costs nothing, so it is changed and sent again. Later calls keep the change.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import httpx2

from coalboard.backends import faults, names
from coalboard.backends.catalogue import PLAIN_OUTPUT
from coalboard.backends.endpoint import RESPONSES_PATH, Endpoint
from coalboard.backends.wire import FillGaps, RawResponse, Wire

_OLD_LIMIT, _NEW_LIMIT = _LIMIT_NAMES = ("max_tokens", "max_completion_tokens")
_REFUSALS = (400, 402, 404, 422)
_NEEDS_RESPONSES = re.compile(
    r"(?i)/responses|responses (api|endpoint)|not a chat model|unsupported_api_for_model"
    r"|operation (does not work|is unsupported)"
)
_UNSUPPORTED = re.compile(r"(?i)unsupported|not supported|unrecognized|unknown|not permitted")
_ABOUT_THE_LIMIT = re.compile(r"(?i)max_(\w+_)?tokens")


class ChatWire(Wire):
    """Learns from refusals which API the server has, and which output limit it takes."""

    def __init__(self, endpoint: Endpoint, fill_gaps: FillGaps = dict) -> None:
        super().__init__(endpoint, fill_gaps)
        self._limit_name = ""
        self._is_limit_lowered = False
        self._uses_responses = endpoint.is_responses_url

    async def exchange(self, request: httpx2.Request, body: dict[str, Any]) -> RawResponse:
        wanted = next(body[name] for name in _LIMIT_NAMES if name in body)
        rest = {name: value for name, value in body.items() if name not in _LIMIT_NAMES}
        # Many servers ignore the new name and write without a limit, so the old one comes first.
        needs_new = _OLD_LIMIT not in body or names.refuses_max_tokens(body["model"])
        was_renamed = False
        while True:
            name = self._limit_name or (_NEW_LIMIT if needs_new else _OLD_LIMIT)
            responses = self._uses_responses
            limit = min(wanted, PLAIN_OUTPUT) if self._is_limit_lowered else wanted
            if responses:
                answer = await self._ask_responses(request, body, limit)
            else:
                answer = await self.transmit(request, rest | {name: limit})
            if answer.status not in _REFUSALS:
                return _converted(answer, self._unless_failed)
            if not responses and _NEEDS_RESPONSES.search(answer.text):
                self._uses_responses = True
            elif not responses and not was_renamed and _refuses_limit_name(name, answer.text):
                self._limit_name = _NEW_LIMIT if name == _OLD_LIMIT else _OLD_LIMIT
                was_renamed = True
            elif limit > PLAIN_OUTPUT and _is_too_long(limit, answer.text):
                self._is_limit_lowered = True
            else:
                return answer

    async def _ask_responses(
        self, request: httpx2.Request, chat: dict[str, Any], limit: int
    ) -> RawResponse:
        # Azure serves this API beside its deployments, and takes the deployment as the model.
        base, _, deployment = self.endpoint.url.partition("/deployments/")
        body = {
            "model": deployment or chat["model"],
            "input": chat["messages"],
            "max_output_tokens": limit,
            "store": False,
        }
        return _converted(await self.transmit(request, body, base + RESPONSES_PATH), _as_chat)

    def _unless_failed(self, reply: dict[str, Any]) -> dict[str, Any]:
        """Returns the reply, or raises if a gateway says that its provider failed midway."""
        choice = reply["choices"][0]
        if choice.get("finish_reason") != "error" and not choice.get("error"):
            return reply
        raise faults.failed_midway(self.endpoint, choice.get("error") or reply.get("error"))


def _refuses_limit_name(name: str, said: str) -> bool:
    """True if the server objects to the limit's name, and not to its size."""
    names_both = all(each in said for each in _LIMIT_NAMES)
    return "too large" not in said and (
        names_both or (name in said and bool(_UNSUPPORTED.search(said)))
    )


def _is_too_long(limit: int, said: str) -> bool:
    return str(limit) in said or bool(_ABOUT_THE_LIMIT.search(said))


def _converted(answer: RawResponse, convert: Callable[[Any], Any]) -> RawResponse:
    """Returns the response with its JSON converted, or unchanged if it has another shape."""
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        if answer.status == 200:
            return answer._replace(text=json.dumps(convert(json.loads(answer.text))))
    return answer


def _as_chat(reply: dict[str, Any]) -> dict[str, Any]:
    """Returns a reply of the Responses API, in the form of a chat completion."""
    parts = [p for item in reply["output"] if item["type"] == "message" for p in item["content"]]
    message = {
        "content": "".join(part.get("text", "") for part in parts),
        "refusal": "".join(part.get("refusal", "") for part in parts) or None,
    }
    finish = {"completed": "stop", "incomplete": "length"}.get(reply["status"], "error")
    if (reply.get("incomplete_details") or {}).get("reason") == "content_filter":
        finish = "content_filter"
    usage = reply.get("usage") or {}
    return {
        "model": reply.get("model") or "",
        "choices": [{"message": message, "finish_reason": finish, "error": reply.get("error")}],
        "usage": usage
        | {
            "prompt_tokens": usage.get("input_tokens"),
            "completion_tokens": usage.get("output_tokens"),
            "prompt_tokens_details": usage.get("input_tokens_details"),
        },
    }
