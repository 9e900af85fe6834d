"""The options that a model is opened with, and the variables that hold keys."""

import os
from collections.abc import Callable, Collection
from dataclasses import dataclass
from decimal import Decimal

from coalboard.domain.models import Price

FREE = Price(Decimal(0), Decimal(0))

BASE_URL_KEY = "COALBOARD_API_KEY"
KEY_VARIABLES = (
    BASE_URL_KEY,
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "OPENAI_API_KEY",
    "GOOGLE_API_KEY",
    "GEMINI_API_KEY",
    "HF_TOKEN",
)
"""The environment variables that may hold keys."""
_SHORTEST_KEY = 8


def known_keys() -> tuple[str, ...]:
    """Returns the keys in the environment, which must reach no prompt, journal or report."""
    values = (os.environ.get(name, "").strip() for name in KEY_VARIABLES)
    return tuple(value for value in values if len(value) >= _SHORTEST_KEY)


def environment_without_keys(keep: Collection[str] = ()) -> dict[str, str]:
    """Returns the environment for a child process, with no key variable but those in `keep`."""
    hidden = set(KEY_VARIABLES) - set(keep)
    return {name: value for name, value in os.environ.items() if name not in hidden}


@dataclass(frozen=True)
class ModelOptions:
    """What a user can say about a model besides its name."""

    base_url: str | None = None
    price: Price | None = None
    """Overrides the catalogue's price."""
    context_tokens: int | None = None
    offline: bool = False
    """Whether downloads are forbidden."""
    notify: Callable[[str], None] = lambda _message: None
    """Shows the user a message at once, such as of a download or a fall-back."""
