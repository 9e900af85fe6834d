"""The vendors' own SDKs, driven through Pydantic AI's single-request interface."""

import warnings
from collections.abc import Callable

from pydantic_ai import (
    CachePoint,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    TextPart,
    UserPromptPart,
)
from pydantic_ai.direct import model_request
from pydantic_ai.exceptions import ContentFilterError, DeprecatedModelWarning
from pydantic_ai.models import Model as Client
from pydantic_ai.settings import ModelSettings

from coalboard.backends import catalogue, names
from coalboard.backends.calls import chat_messages, stop_reason
from coalboard.backends.endpoint import Endpoint, Vendor
from coalboard.backends.options import ModelOptions
from coalboard.backends.served import ServedModel
from coalboard.backends.wire import Wire
from coalboard.domain.models import Completion, Model, Prompt
from coalboard.errors import InputError

STAND_IN_KEY = "set-by-the-wire"
"""Keeps an SDK from looking for credentials. The wire replaces it with the endpoint's key."""


def open_vendor(
    vendor: Vendor,
    name: str,
    options: ModelOptions,
    connect: Callable[[str, Endpoint], tuple[Client, Wire]],
    sample_reply: object,
    *,
    marks_cache: bool = False,
) -> Model:
    """Returns a vendor's model. `connect` makes the SDK's client, and the wire that it sends on."""
    if not name:
        raise InputError(
            f"The model {vendor.id!r} lacks a name.",
            f"Write it like {vendor.id}:{names.EXAMPLES[vendor.id]}.",
        )
    endpoint = vendor.endpoint(options.base_url)
    client, wire = connect(name, endpoint)
    info, listing = catalogue.look_up(vendor.id, name, endpoint, options)
    # The library would repeat this on standard error, in the form of a Python warning.
    warnings.filterwarnings("ignore", category=DeprecatedModelWarning)
    if deprecation := client.profile.get("deprecation"):
        options.notify(f"{info.name} is deprecated: see {deprecation.source_url}")

    async def ask(prompt: Prompt) -> Completion:
        settings = ModelSettings(max_tokens=prompt.max_output)
        if prompt.seed is not None:
            settings["seed"] = prompt.seed
        history = _history(prompt, marks_cache)
        try:
            response = await model_request(
                client, history, model_settings=settings, instrument=False
            )
        except ContentFilterError:
            return Completion("", "refused")
        return Completion(
            text="".join(part.content for part in response.parts if isinstance(part, TextPart)),
            stop=stop_reason(response.finish_reason),
            input_tokens=response.usage.input_tokens,
            output_tokens=response.usage.output_tokens,
            cost=listing.cost(response.usage) if listing else None,
            version=response.model_name or "",
        )

    model = ServedModel(info, wire, ask)
    model.rehearse(sample_reply)
    return model


def _history(prompt: Prompt, marks_cache: bool) -> list[ModelMessage]:
    history: list[ModelMessage] = [
        ModelRequest([UserPromptPart(message["content"])])
        if message["role"] == "user"
        else ModelResponse([TextPart(message["content"])])
        for message in chat_messages(prompt)
    ]
    if marks_cache and prompt.shared.strip():
        opening = UserPromptPart([f"{prompt.shared}\n\n", CachePoint(), prompt.messages[0].text])
        history[0] = ModelRequest([opening])
    return history
