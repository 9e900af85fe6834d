"""Ollama, through its own API, which is the only one that can set the context length."""

import os
import re

from coalboard.backends import chat, faults, names
from coalboard.backends.calls import chat_messages, token_count
from coalboard.backends.catalogue import THINKING_OUTPUT
from coalboard.backends.dialects import ChatWire
from coalboard.backends.endpoint import Endpoint, read_key, tidy_url
from coalboard.backends.options import BASE_URL_KEY, FREE, ModelOptions
from coalboard.backends.served import ServedModel, fewest_tokens
from coalboard.backends.wire import Wire
from coalboard.domain.models import Completion, Model, ModelInfo, Prompt
from coalboard.errors import InputError

_PORT = 11434
_PLAIN_CONTEXT = 16_384
_THINKING_CONTEXT = 40_960
_CONTEXT_NOT_SET = (
    "Ollama's /v1 address cannot set the context length, so it may drop part of a long prompt. "
    "Leave /v1 off the address."
)


def open_backend(name: str, options: ModelOptions) -> Model:
    if not name:
        raise InputError("The model 'ollama' lacks a name.", "Write it like ollama:qwen3:8b.")
    endpoint = Endpoint(
        tidy_url(options.base_url or _configured_url(), ("/api", "/chat")),
        read_key(BASE_URL_KEY) if options.base_url else "",
        unreachable_mend="Start it with `ollama serve`, or set OLLAMA_HOST to where it runs.",
        unknown_model_mend=f"Fetch it with `ollama pull {name}`.",
    )
    native = not endpoint.url.endswith("/v1")
    # Ollama lets every model think that can.
    thinks = names.may_think(name)
    context = options.context_tokens or (_THINKING_CONTEXT if thinks else _PLAIN_CONTEXT)
    is_cloud = names.is_ollama_cloud(name) or f".{endpoint.host}".endswith(".ollama.com")
    if is_cloud:
        options.notify(f"ollama:{name} runs on Ollama's servers, so prompts leave this machine.")
    wire = Wire(endpoint) if native else ChatWire(endpoint)

    async def ask(prompt: Prompt) -> Completion:
        if (least := fewest_tokens(prompt)) > context:
            raise faults.overflow(f"(at least {least:,} tokens for a context of {context:,}).")
        if native:
            return await _ask_natively(wire, prompt, name, context)
        return (await chat.ask(wire, prompt, model=name))[0]

    info = ModelInfo(
        name=f"ollama:{name}",
        context_tokens=context,
        max_output=min(THINKING_OUTPUT, context * 2 // 5) if thinks else context // 4,
        price=options.price or (None if is_cloud else FREE),
        paid=is_cloud,
        caveats=() if native else (_CONTEXT_NOT_SET,),
    )
    return ServedModel(info, wire, ask)


async def _ask_natively(wire: Wire, prompt: Prompt, name: str, context: int) -> Completion:
    seed = {} if prompt.seed is None else {"seed": prompt.seed}
    request = {
        "model": name,
        "messages": chat_messages(prompt),
        "stream": False,
        # Versions that know these two report an overflow instead of dropping text.
        "truncate": False,
        "shift": False,
        "options": {"num_ctx": context, "num_predict": prompt.max_output, **seed},
    }
    reply = await wire.post_json("/api/chat", request)
    cut_off = reply.get("done_reason") == "length" or reply.get("done") is False
    return Completion(
        text=reply["message"]["content"],
        stop="length" if cut_off else "done",
        input_tokens=token_count(reply.get("prompt_eval_count")),
        output_tokens=token_count(reply.get("eval_count")),
        version=str(reply.get("model") or ""),
    )


def _configured_url() -> str:
    """Returns the URL in OLLAMA_HOST, which may lack parts or hold the address to listen on."""
    host = os.environ.get("OLLAMA_HOST", "").strip().rstrip("/")
    if "://" not in host:
        host = f"http://{host}" if re.search(r":\d+(/|$)", host) else f"http://{host}:{_PORT}"
    return re.sub(r"(?<=://)(0\.0\.0\.0|\[::\])?(?=:)", "127.0.0.1", host)
