"""The embedded model: llama.cpp in a child process, on weights that are downloaded once."""

import re
from dataclasses import replace

from coalboard.backends import chat
from coalboard.backends.local.process import Engine
from coalboard.backends.local.store import DEFAULT_REPO, SMALL_REPO, find_weights
from coalboard.backends.options import FREE, ModelOptions
from coalboard.backends.served import ServedModel
from coalboard.backends.wire import Wire
from coalboard.domain.models import Completion, Model, ModelInfo, Prompt
from coalboard.errors import ModelError

_CONTEXT_TOKENS = 16_384
_MAX_OUTPUT = 2_048
_WEAK_BELOW_PARAMETERS = 1_000_000_000
_WEAK_MAX_OUTPUT = 256
_SETTINGS = {
    "temperature": 0.7,
    "top_p": 0.8,
    "top_k": 20,
    # Mild, since quotes and diffs have to repeat text exactly.
    "repeat_penalty": 1.1,
    # Qwen3 would think through the whole output limit before it began to reply.
    "chat_template_kwargs": {"enable_thinking": False},
}
# llama.cpp obeys a marker such as <|im_end|> even inside a message, unless something splits it.
_TURN_MARKER = re.compile(r"<(?=\|\w+\|>)")
_SPLIT_MARKER = "<\N{WORD JOINER}"


class LocalModel(ServedModel):
    """A ServedModel that starts its own llama.cpp server, and stops it on closing."""

    def __init__(self, name: str, options: ModelOptions) -> None:
        self._weights = find_weights(name, options)
        self._engine = Engine(self._weights, options.context_tokens or _CONTEXT_TOKENS)
        super().__init__(_describe(name, self._engine), Wire(self._engine.endpoint), self._chat)

    def close(self) -> None:
        super().close()
        self._engine.stop()

    async def _chat(self, prompt: Prompt) -> Completion:
        messages = tuple(replace(turn, text=_split_markers(turn.text)) for turn in prompt.messages)
        prompt = replace(prompt, shared=_split_markers(prompt.shared), messages=messages)
        completion, _ = await chat.ask(self._wire, prompt, **_SETTINGS)
        text = completion.text.replace(_SPLIT_MARKER, "<")
        return replace(completion, text=text, version=self._weights.name)


def open_backend(name: str, options: ModelOptions) -> Model:
    if name:
        return LocalModel(name, options)
    try:
        return LocalModel(DEFAULT_REPO, options)
    except ModelError as error:
        no_default = error
    try:
        model = LocalModel(SMALL_REPO, options)
    except ModelError as error:
        alike = error.cause.replace(SMALL_REPO, DEFAULT_REPO) == no_default.cause
        fallback = f"The same goes for {SMALL_REPO}." if alike else error.cause
        cause = f"No local model can be had. {no_default.cause} {fallback}"
        raise ModelError(cause, error.mend) from None
    # The result says that this model is too weak to trust. This says why it takes the seats.
    options.notify(f"WARNING: {no_default.cause} Falling back to the much weaker {SMALL_REPO}.")
    return model


def _describe(name: str, engine: Engine) -> ModelInfo:
    weak = engine.parameters < _WEAK_BELOW_PARAMETERS
    warning = (
        f"{name} is too weak to trust: it has only {engine.parameters / 1e6:.0f} million "
        "parameters. Name a stronger model with --model."
    )
    return ModelInfo(
        name=f"local:{name}",
        context_tokens=engine.context_tokens,
        max_output=min(_WEAK_MAX_OUTPUT if weak else _MAX_OUTPUT, engine.context_tokens // 4),
        price=FREE,
        paid=False,
        caveats=(warning,) if weak else (),
    )


def _split_markers(text: str) -> str:
    return _TURN_MARKER.sub(_SPLIT_MARKER, text)
