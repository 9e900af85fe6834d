"""Google's Gemini API, through its SDK. It caches a shared prefix unasked."""

from typing import Any

from google.genai.client import Client, DebugConfig
from google.genai.types import HttpOptions, HttpRetryOptions
from pydantic_ai.models.google import GoogleModel
from pydantic_ai.providers.google import GoogleProvider

from coalboard.backends.endpoint import Endpoint, Vendor
from coalboard.backends.options import ModelOptions
from coalboard.backends.sdk import STAND_IN_KEY, open_vendor
from coalboard.backends.wire import Wire
from coalboard.domain.models import Model

_API_VERSION = "v1beta"
_VENDOR = Vendor(
    id="google",
    url="https://generativelanguage.googleapis.com",
    key_variables=("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    key_header="x-goog-api-key",
    appended=("/v1", f"/{_API_VERSION}"),
)
_SAMPLE_REPLY = {
    "candidates": [
        {"content": {"role": "model", "parts": [{"text": "Yes."}]}, "finishReason": "STOP"}
    ],
    "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
}


def open_backend(name: str, options: ModelOptions) -> Model:
    return open_vendor(_VENDOR, name, options, _connect, _SAMPLE_REPLY)


def _connect(name: str, endpoint: Endpoint) -> tuple[GoogleModel, Wire]:
    wire = Wire(endpoint, _require_reply)
    client = Client(
        vertexai=False,
        api_key=STAND_IN_KEY,
        # By default the environment may swap in a client that replays recorded replies.
        debug_config=DebugConfig(client_mode=None),
        http_options=HttpOptions(
            base_url=endpoint.url,
            api_version=_API_VERSION,
            httpx_async_client=wire,
            retry_options=HttpRetryOptions(attempts=1),
        ),
    )
    return GoogleModel(name, provider=GoogleProvider(client=client)), wire


def _require_reply(reply: dict[str, Any]) -> dict[str, Any]:
    """Returns the reply, unless it is other JSON, which the SDK would take for an empty reply."""
    if not any(name in reply for name in ("candidates", "promptFeedback", "usageMetadata")):
        raise ValueError("no reply")
    return reply
