"""Anthropic's Messages API, through its SDK. It caches a prefix only where that is marked."""

from typing import Any

from anthropic import AsyncAnthropic
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.providers.anthropic import AnthropicProvider

from coalboard.backends.caching import CachingWire
from coalboard.backends.endpoint import Endpoint, Vendor
from coalboard.backends.options import ModelOptions
from coalboard.backends.sdk import STAND_IN_KEY, open_vendor
from coalboard.backends.wire import Wire
from coalboard.domain.models import Model

_VENDOR = Vendor(
    id="anthropic",
    url="https://api.anthropic.com",
    key_variables=("ANTHROPIC_API_KEY",),
    key_header="x-api-key",
    appended=("/v1", "/messages"),
)
_SAMPLE_REPLY = {
    "id": "sample",
    "type": "message",
    "role": "assistant",
    "model": "sample",
    "content": [{"type": "text", "text": "Yes."}],
    "stop_reason": "end_turn",
    "usage": {"input_tokens": 1, "output_tokens": 1},
}


def open_backend(name: str, options: ModelOptions) -> Model:
    return open_vendor(_VENDOR, name, options, _connect, _SAMPLE_REPLY, marks_cache=True)


def _connect(name: str, endpoint: Endpoint) -> tuple[AnthropicModel, Wire]:
    wire = CachingWire(endpoint, _fill_gaps)
    client = AsyncAnthropic(
        api_key=STAND_IN_KEY, base_url=endpoint.url, http_client=wire, max_retries=0
    )
    return AnthropicModel(name, provider=AnthropicProvider(anthropic_client=client)), wire


def _fill_gaps(reply: dict[str, Any]) -> dict[str, Any]:
    usage = {"input_tokens": 0, "output_tokens": 0} | (reply.get("usage") or {})
    return reply | {"content": reply["content"], "usage": usage}
