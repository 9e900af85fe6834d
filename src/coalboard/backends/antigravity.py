"""The Antigravity CLI in headless mode."""

import json
import math
from typing import Any

from coalboard.backends.agent import INSTRUCTION, Agent, AgentCommand, AgentFailure, AgentModel
from coalboard.backends.calls import token_counts
from coalboard.backends.options import ModelOptions
from coalboard.domain.models import Completion, Model, Prompt

# Linux allows 128 KiB in one argument.
_MAX_ARGUMENT_BYTES = 120_000
_CAVEATS = (
    "With antigravity only the time cap is hard. It takes no limit on output or retries, so token "
    "and dollar caps are checked between calls, and calls under way can pass them.",
    "Antigravity is asked for an agent with no tools or rules, which CoalBoard cannot check.",
)
_AGENT = "coalboard-model"
_FILES = {
    f".agents/agents/{_AGENT}/agent.md": f"""\
---
name: {_AGENT}
description: Answers one prompt, with no tools.
mainAgent: true
subagent: false
tools: []
excludeDefaultComponents: true
inheritCustomizations: false
inheritMcp: false
commandExecutionPolicy: "off"
---

{INSTRUCTION}
"""
}


def open_backend(name: str, options: ModelOptions) -> Model:
    agent = Agent(
        id="antigravity",
        program="agy",
        own_keys=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        overhead_tokens=16_000,
        caveats=_CAVEATS,
        invoke=_invoke,
        read=_read,
        reads_all_events=True,
    )
    return AgentModel(agent, name, options)


def _invoke(name: str, prompt: Prompt) -> AgentCommand:
    # The opening also keeps the text from being read as a flag or a slash command.
    text = f"{INSTRUCTION}\n\n{prompt.as_text()}"
    # Its own time-out may hand back half a reply, so ours has to come first.
    flags = ("--agent", _AGENT, "--sandbox", "--print-timeout", f"{math.ceil(prompt.timeout) + 5}s")
    model = ("--model", name) if name else ()
    if len(text.encode()) <= _MAX_ARGUMENT_BYTES and "\0" not in text:
        return AgentCommand(("-p", text, "--output-format", "json", *flags, *model), files=_FILES)
    streams = ("--input-format", "stream-json", "--output-format", "stream-json")
    turn = {"event": "user", "message": {"content": text}}
    return AgentCommand((*streams, *flags, *model), stdin=json.dumps(turn) + "\n", files=_FILES)


def _read(events: list[dict[str, Any]]) -> Completion | AgentFailure:
    result = events[-1]["result"] if "event" in events[-1] else events[-1]
    if result["status"].upper() != "SUCCESS":
        return AgentFailure(str(result.get("error") or result["status"]))
    usage = result.get("usage") or {}
    read, written = token_counts(*map(usage.get, ("input_tokens", "output_tokens", "total_tokens")))
    return Completion(result["response"], input_tokens=read, output_tokens=written)
