"""OpenAI's API, through its SDK. It caches a shared prefix unasked."""

from typing import Any

from openai import AsyncOpenAI
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.openai import OpenAIProvider

from coalboard.backends import chat
from coalboard.backends.calls import token_counts
from coalboard.backends.dialects import ChatWire
from coalboard.backends.endpoint import Endpoint, Vendor
from coalboard.backends.options import ModelOptions
from coalboard.backends.sdk import STAND_IN_KEY, open_vendor
from coalboard.backends.wire import Wire
from coalboard.domain.models import Model

_VENDOR = Vendor(
    id="openai",
    url="https://api.openai.com/v1",
    key_variables=("OPENAI_API_KEY",),
    key_header="authorization",
    appended=(chat.PATH,),
)
_NO_TAGS = ("\0<", ">\0")


def open_backend(name: str, options: ModelOptions) -> Model:
    return open_vendor(_VENDOR, name, options, _connect, chat.SAMPLE_REPLY)


def _connect(name: str, endpoint: Endpoint) -> tuple[OpenAIChatModel, Wire]:
    url, wire = endpoint.url, ChatWire(endpoint, _fill_gaps)
    client = AsyncOpenAI(api_key=STAND_IN_KEY, base_url=url, http_client=wire, max_retries=0)
    profile = OpenAIModelProfile(
        openai_chat_supports_max_completion_tokens=url == _VENDOR.url,
        # Left to the library, an unclosed <think> loses its tag, and a draft reads as the reply.
        thinking_tags=_NO_TAGS,
    )
    provider = OpenAIProvider(openai_client=client)
    return OpenAIChatModel(name, provider=provider, profile=profile), wire


def _fill_gaps(reply: dict[str, Any]) -> dict[str, Any]:
    choice = {"index": 0, "finish_reason": "stop", **reply["choices"][0]}
    choice["message"] = {"role": "assistant", **choice["message"]}
    usage = reply.get("usage") or {}
    read, written = (number or 0 for number in token_counts(*map(usage.get, chat.COUNTS)))
    usage |= dict(zip(chat.COUNTS, (read, written, read + written), strict=True))
    head = {"id": "", "created": 1, "model": ""}
    return head | reply | {"object": "chat.completion", "choices": [choice], "usage": usage}
