"""Claude Code in print mode, held to one request, with no tools, attachments, memory or hooks."""

from dataclasses import replace
from decimal import Decimal
from typing import Any

from coalboard.backends import catalogue, names
from coalboard.backends.agent import INSTRUCTION, Agent, AgentCommand, AgentFailure, AgentModel
from coalboard.backends.calls import stop_reason, token_count
from coalboard.backends.options import ModelOptions
from coalboard.domain.models import Completion, Model, Prompt

_FLAGS = (
    "-p",
    *("--output-format", "stream-json", "--verbose"),
    *("--tools", ""),
    # Unlike --bare, this drops memory, hooks, skills and plug-ins and still allows a login.
    "--safe-mode",
    "--strict-mcp-config",
    "--no-session-persistence",
    *("--max-turns", "1"),
    # It goes on by itself after a cut-off or a refusal, despite --max-turns. It checks this
    # budget after each request, so a tiny one stops it after the first.
    *("--max-budget-usd", "0.000001"),
    *("--system-prompt", INSTRUCTION),
)
_ENVIRONMENT = {
    # Otherwise `@path` in an audited file sends that path's contents to the model.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
}
_ENDINGS = ("success", "error_max_budget_usd")
_CAVEAT = (
    "With claude-code only the time cap is hard: a call can pass the others if `claude` is set "
    "to a dearer model than the one that was priced."
)


def open_backend(name: str, options: ModelOptions) -> Model:
    listing = catalogue.find_listing("anthropic", name) or catalogue.find_listing(
        "anthropic", names.costliest_claude(name)
    )
    agent = Agent(
        id="claude-code",
        program="claude",
        own_keys=("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
        overhead_tokens=2_000,
        caveats=(_CAVEAT,),
        invoke=_invoke,
        read=_read,
        reads_all_events=True,
        price=listing.highest_price(2**63) if listing else None,
    )
    return AgentModel(agent, name, options)


def _invoke(name: str, prompt: Prompt) -> AgentCommand:
    text = prompt.as_text()
    return AgentCommand(
        arguments=(*_FLAGS, "--model", name) if name else _FLAGS,
        # A leading slash would make the text a command.
        stdin=f"{INSTRUCTION}\n\n{text}" if text.lstrip().startswith("/") else text,
        environment=_ENVIRONMENT | {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(prompt.max_output)},
    )


def _read(events: list[dict[str, Any]]) -> Completion | AgentFailure:
    """Returns the reply from the events. The result's own text is absent, or only its end."""
    result = ([event for event in events if event.get("type") == "result"] or events)[-1]
    replies = [
        event["message"]["content"]
        for event in events
        if event.get("type") == "assistant" and not event.get("error")
    ]
    text = "".join(part["text"] for reply in replies for part in reply if part["type"] == "text")
    stop = stop_reason(result.get("stop_reason"))
    if any(event.get("refusal_retry") for event in events):
        stop = "refused"
    elif any(event.get("error") == "max_output_tokens" for event in events):
        stop = "length"
    subtype = result.get("subtype", "success")
    if subtype not in _ENDINGS or (subtype == "success" and result.get("is_error")):
        if replies:
            # An error after some text leaves a part of a reply, which was paid for.
            stop = "length" if stop == "done" else stop
        elif stop == "done":
            said = (result.get("api_error_status"), result.get("result"), *result.get("errors", ()))
            words = " ".join(str(part) for part in said if part) or str(subtype)
            return AgentFailure(words, billed=result.get("total_cost_usd") != 0)
    elif subtype == "success" and not replies:
        text = result["result"]
    return replace(_usage(result), text=text, stop=stop)


def _usage(result: dict[str, Any]) -> Completion:
    """Returns a result's usage. When the budget ends a call, only `modelUsage` has its tokens."""
    by_model = result.get("modelUsage") or {}

    def total(name: str, plain_name: str) -> int:
        summed = sum(token_count(usage.get(name)) or 0 for usage in by_model.values())
        return summed or token_count((result.get("usage") or {}).get(plain_name)) or 0

    cost = result.get("total_cost_usd")
    return Completion(
        text="",
        input_tokens=total("inputTokens", "input_tokens")
        + total("cacheCreationInputTokens", "cache_creation_input_tokens")
        + total("cacheReadInputTokens", "cache_read_input_tokens"),
        output_tokens=total("outputTokens", "output_tokens"),
        cost=round(Decimal(str(cost)), 9) if type(cost) in (int, float) else None,
        version=", ".join(by_model),
    )
