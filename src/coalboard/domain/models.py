"""Prompts, completions and prices, and the Protocol of a language model."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, Protocol

_TOKENS_PER_MESSAGE = 16


def estimated_tokens(text: str) -> int:
    """Returns a typical token count for the text. It is an estimate, never a bound."""
    return len(text.encode(errors="replace")) // 4 + 1


@dataclass(frozen=True)
class Price:
    """Dollars per million tokens, at the highest rate that a call can meet."""

    input: Decimal
    output: Decimal

    def of(self, input_tokens: int, output_tokens: int) -> Decimal:
        return (self.input * input_tokens + self.output * output_tokens) / 1_000_000


@dataclass(frozen=True)
class ModelInfo:
    name: str
    """The spec that really serves, such as `anthropic:NAME`."""
    context_tokens: int
    max_output: int
    """The reply length to ask for by default."""
    price: Price | None
    """None where no price is known; zero for a free model."""
    paid: bool
    """Whether calls may cost money, and so need consent."""
    overhead_tokens: int = 0
    """Input that the service adds to every call by itself."""
    caveats: tuple[str, ...] = ()
    """What a reader of the result has to know, such as a cap that is not hard."""


@dataclass(frozen=True)
class Message:
    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True)
class Prompt:
    shared: str
    """The opening of the first user message. Seats share it, so providers can cache it."""
    messages: tuple[Message, ...]
    max_output: int = 0
    timeout: float = 0.0
    """Seconds for the whole call, however the server paces its bytes."""
    seed: int | None = None
    purpose: str = ""
    """The kind of step, which a host is told."""

    def as_text(self) -> str:
        """Returns the whole conversation as one text, for a model that takes no messages."""
        first, *later = self.messages
        labels = {"assistant": "[Your earlier reply]", "user": "[The board]"}
        turns = [f"{labels[message.role]}\n{message.text}" for message in later]
        return "\n\n".join(part for part in (self.shared, first.text, *turns) if part)

    def most_tokens(self) -> int:
        """Returns an upper bound on input tokens. No tokenizer makes more tokens than bytes."""
        size = len(self.as_text().encode(errors="replace"))
        return size + _TOKENS_PER_MESSAGE * (len(self.messages) + 2)


@dataclass(frozen=True)
class Completion:
    """A model's reply to one prompt, and what the call used."""

    text: str
    stop: Literal["done", "length", "refused"] = "done"
    input_tokens: int | None = None
    """None where the server did not say; the call is then charged its worst case."""
    output_tokens: int | None = None
    cost: Decimal | None = None
    """The exact charge where known, cache discounts included."""
    version: str = ""


class Model(Protocol):
    """A thread-safe language model. It never retries: retries and budgets belong to the run."""

    @property
    def info(self) -> ModelInfo: ...

    def complete(self, prompt: Prompt) -> Completion:
        """Returns one reply, or raises ModelError or AwaitingHostError."""

    def close(self) -> None: ...
