"""Any server that speaks OpenAI's chat completions: vLLM, LM Studio, OpenRouter, a gateway."""

from dataclasses import replace

from genai_prices import Usage

from coalboard.backends import catalogue, chat
from coalboard.backends.dialects import ChatWire
from coalboard.backends.endpoint import Endpoint
from coalboard.backends.options import ModelOptions
from coalboard.backends.served import ServedModel
from coalboard.domain.models import Completion, Model, Prompt


def open_backend(name: str, options: ModelOptions) -> Model:
    endpoint = Endpoint.at(options.base_url or "", (chat.PATH,))
    served_as = name or "default"
    info, listing = catalogue.look_up("", served_as, endpoint, options)
    wire = ChatWire(endpoint)

    async def ask(prompt: Prompt) -> Completion:
        completion, cached = await chat.ask(wire, prompt, model=served_as)
        usage = Usage(
            input_tokens=completion.input_tokens or 0,
            cache_read_tokens=cached,
            output_tokens=completion.output_tokens or 0,
        )
        return replace(completion, cost=listing.cost(usage) if listing else None)

    model = ServedModel(replace(info, name=name or "openai"), wire, ask)
    model.rehearse(chat.SAMPLE_REPLY)
    return model
