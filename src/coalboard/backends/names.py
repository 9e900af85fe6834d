"""All that CoalBoard knows of hosted models by name. Update it when the vendors' lists change."""

import re

EXAMPLES = {"anthropic": "claude-sonnet-5-5", "openai": "gpt-5.5", "google": "gemini-3.5-flash"}
"""By vendor, the model that messages and the manual suggest."""

PRICED_AS = {"claude-opus-5-6": "claude-opus-5-5", "claude-sonnet-5-6": "claude-sonnet-5-5"}
"""Models that the price catalogue lacks, each with one that Claude Code bills at the same rates."""

_COSTLIEST_CLAUDES = {
    "haiku": "claude-haiku-4-5",
    "sonnet": "claude-sonnet-4-6",
    "opus": "claude-opus-5",
    "fable": "claude-fable-5",
    "mythos": "claude-fable-5",
}
_THINKING = re.compile(r"think|reason|\br1\b", re.I)
_PLAIN = re.compile(
    r"gpt-(3|4)|claude-(3|\w+-4)|gemini-(1|2\.0)|llama-?[234]|gemma-?[23]|qwen-?2|phi-?[34]"
    r"|mistral-?(7b|nemo)|mixtral|smollm2",
    re.I,
)
_UNNUMBERED = re.compile(r"qwq|gpt|gemini|magistral|deepseek|grok|kimi|claude|opus|sonnet", re.I)
_REFUSES_MAX_TOKENS = re.compile(r"(^|/)(o\d|gpt-([5-9]|\d\d\b(?!-turbo)))", re.I)


def may_think(name: str) -> bool:
    """False only for a family known to reply at once. Most new models think by default."""
    return bool(_THINKING.search(name)) or not _PLAIN.search(name)


def is_nickname(name: str) -> bool:
    """True for a name such as `default`, which shows neither a maker nor a version."""
    return not (re.search(r"[\d/]", name) or _THINKING.search(name) or _UNNUMBERED.search(name))


def refuses_max_tokens(name: str) -> bool:
    """True for OpenAI's reasoning models, which take only `max_completion_tokens`."""
    return bool(_REFUSES_MAX_TOKENS.search(name))


def is_ollama_cloud(name: str) -> bool:
    """True for a model that a local Ollama passes on to Ollama's own servers."""
    return name.lower().endswith(("-cloud", ":cloud"))


def costliest_claude(alias: str) -> str:
    """Returns the costliest model that a Claude Code alias can mean. The default is an Opus."""
    family = next((family for family in _COSTLIEST_CLAUDES if family in alias.lower()), "opus")
    return _COSTLIEST_CLAUDES[family]
