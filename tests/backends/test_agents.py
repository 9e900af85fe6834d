"""Agent CLIs as models, against stand-in programs that print the documented output."""

import json
import os
import select
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import pytest
import yaml

from coalboard.backends import ModelOptions, open_model
from coalboard.backends.agent import Agent, AgentCommand, AgentModel
from coalboard.domain.models import Completion, Message, Prompt
from coalboard.errors import InputError, ModelError

PROGRAMS = {"claude-code": "claude", "antigravity": "agy"}
AWKWARD = "--help $(echo no) `echo no`; 'é'"
CLAUDE_RESULT = {
    "type": "result",
    "subtype": "success",
    "is_error": False,
    "result": "Answer: 42",
    "stop_reason": "end_turn",
    "total_cost_usd": 0.0123,
    "usage": {
        "input_tokens": 5,
        "cache_creation_input_tokens": 100,
        "cache_read_input_tokens": 200,
        "output_tokens": 9,
    },
    "modelUsage": {"claude-sonnet-5-5": {}},
}
AGY_RESULT = {
    "conversation_id": "1",
    "status": "SUCCESS",
    "response": "Answer: 42",
    "usage": {"input_tokens": 900, "output_tokens": 30, "thinking_tokens": 20, "total_tokens": 930},
}
STAND_IN = """#!{python} -I
import json, os, sys, time
seen = dict(arguments=sys.argv[1:], stdin=sys.stdin.read(), files=os.listdir(), folder=os.getcwd())
with open({record!r}, "w") as record:
    json.dump(seen | dict(environment=dict(os.environ)), record)
{body}
"""


def question(shared=AWKWARD, **limits):
    return Prompt(shared, (Message("user", "Lens: formal"),), **limits)


def prints(result, status=0):
    return f"print({json.dumps(result)!r}); sys.exit({status})"


@pytest.fixture(autouse=True)
def only_stand_ins(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))


@pytest.fixture
def agent(tmp_path):
    def install(spec, body):
        program = tmp_path / PROGRAMS[spec.partition(":")[0]]
        record = str(tmp_path / "seen.json")
        program.write_text(STAND_IN.format(python=sys.executable, record=record, body=body))
        program.chmod(0o755)
        return open_model(spec, ModelOptions())

    return install


@pytest.fixture
def seen(tmp_path):
    return lambda: json.loads((tmp_path / "seen.json").read_text())


def value_of(flag, call):
    return call["arguments"][call["arguments"].index(flag) + 1]


@pytest.mark.parametrize("spec", PROGRAMS)
def test_a_missing_program_is_named(spec):
    with pytest.raises(InputError, match=f"`{PROGRAMS[spec]}`"):
        open_model(spec, ModelOptions())


def test_a_name_cannot_pass_for_a_flag(agent):
    with pytest.raises(InputError, match="not a model's name"):
        agent("claude-code:--verbose", "")


def test_claude_code_is_called_bare_and_its_usage_is_recorded(agent, seen, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-claude")
    model = agent("claude-code:sonnet", prints(CLAUDE_RESULT))
    reply = model.complete(question(max_output=700))
    assert (reply.text, reply.input_tokens, reply.output_tokens) == ("Answer: 42", 305, 9)
    assert (reply.cost, reply.version) == (Decimal("0.0123"), "claude-sonnet-5-5")
    call = seen()
    assert call["stdin"] == question().as_text()
    flags = ("--tools", "--model", "--output-format")
    assert [value_of(flag, call) for flag in flags] == ["", "sonnet", "stream-json"]
    assert {"-p", "--safe-mode"} <= set(call["arguments"])
    assert call["environment"]["CLAUDE_CODE_MAX_RETRIES"] == "0"
    assert call["environment"]["CLAUDE_CODE_DISABLE_ATTACHMENTS"] == "1"
    assert call["environment"]["CLAUDE_CODE_MAX_OUTPUT_TOKENS"] == "700"
    assert "OPENAI_API_KEY" not in call["environment"]
    assert call["files"] == [] and not Path(call["folder"]).exists()
    assert model.info.paid and "only the time cap is hard" in model.info.caveats[0]


@pytest.mark.parametrize(("reason", "stop"), [("max_tokens", "length"), ("refusal", "refused")])
def test_claude_code_says_why_it_stopped(agent, reason, stop):
    model = agent("claude-code", prints(CLAUDE_RESULT | {"stop_reason": reason}))
    assert model.complete(question()).stop == stop


@pytest.mark.parametrize(
    ("ending", "stop"),
    [
        ([CLAUDE_RESULT], "done"),
        ([{"type": "assistant", "error": "max_output_tokens"}, CLAUDE_RESULT], "length"),
        ([CLAUDE_RESULT | {"is_error": True, "result": "API Error: 529"}], "length"),
        ([{"type": "user", "refusal_retry": True}, CLAUDE_RESULT], "refused"),
    ],
)
def test_a_reply_in_parts_is_read_whole_and_its_cost_is_booked(agent, ending, stop):
    parts = [
        {"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}}
        for text in ("It is not ", "Answer: 42")
    ]
    lines = "\n".join(map(json.dumps, parts + ending))
    reply = agent("claude-code", f"print({lines!r}); sys.exit(1)").complete(question())
    assert (reply.text, reply.stop) == ("It is not Answer: 42", stop)
    assert reply.cost == Decimal("0.0123")


def test_a_call_is_reserved_at_the_price_of_the_family_that_it_names(agent):
    specs = ("claude-code:haiku", "claude-code:sonnet", "claude-code", "claude-code:fable")
    rates = [agent(spec, "").info.price.output for spec in specs]
    assert rates == sorted(set(rates)) and rates[0] > 0


def test_antigravity_takes_the_prompt_as_one_argument(agent, seen):
    body = f"print('An update is ready.'); print({json.dumps(AGY_RESULT, indent=2)!r})"
    reply = agent("antigravity", body).complete(question())
    assert (reply.text, reply.input_tokens, reply.output_tokens) == ("Answer: 42", 900, 30)
    text = value_of("-p", seen())
    assert text.endswith(question().as_text()) and text[0].isalpha()
    assert value_of("--output-format", seen()) == "json"


def test_antigravity_is_given_an_agent_with_no_tools(agent):
    body = (
        "name = sys.argv[sys.argv.index('--agent') + 1]\n"
        "text = open(f'.agents/agents/{name}/agent.md').read()\n"
        "print(json.dumps(dict(status='SUCCESS', response=text)))"
    )
    head = yaml.safe_load(agent("antigravity", body).complete(question()).text.split("---")[1])
    assert (head["tools"], head["excludeDefaultComponents"]) == ([], True)


def test_antigravity_takes_a_long_prompt_on_its_input(agent, seen):
    body = f'print(\'{{"event": "init"}}\'); {prints({"event": "result", "result": AGY_RESULT})}'
    prompt = question("word " * 40_000)
    assert agent("antigravity", body).complete(prompt).text == "Answer: 42"
    assert json.loads(seen()["stdin"])["message"]["content"].endswith(prompt.as_text())
    assert "-p" not in seen()["arguments"]


def claude_error(**fields):
    return prints(CLAUDE_RESULT | {"is_error": True} | fields, status=1)


@pytest.mark.parametrize(
    ("spec", "body", "words", "retryable"),
    [
        ("claude-code", claude_error(result="Not logged in"), "not signed in", False),
        ("claude-code", claude_error(result="API Error", api_error_status=529), "busy", True),
        ("claude-code", claude_error(subtype="error_max_turns", result=""), "max_turns", False),
        ("claude-code", "sys.exit('error: unknown option')", "unknown option", False),
        ("claude-code", "print('Hello')", "malformed", False),
        ("claude-code", prints({"result": 5}), "malformed", False),
        ("claude-code", prints({}), "malformed", False),
        (
            "antigravity",
            prints({"status": "ERROR", "error": "authentication failed"}),
            "sign",
            False,
        ),
        ("antigravity", prints({"status": "CANCELED", "response": "Half"}), "CANCELED", False),
        ("antigravity", "pass", "no output", False),
        ("antigravity", "while True: print('x' * 65536)", "over the limit", False),
    ],
)
def test_each_failure_has_its_cause(agent, spec, body, words, retryable):
    with pytest.raises(ModelError, match=words) as raised:
        agent(spec, body).complete(question())
    assert raised.value.retryable is retryable and raised.value.mend


@pytest.mark.parametrize("ending", ["timed out", "stopped"])
def test_no_process_outlives_the_deadline_or_a_close(agent, tmp_path, ending):
    os.mkfifo(tmp_path / "held")
    held = os.open(tmp_path / "held", os.O_RDONLY | os.O_NONBLOCK)
    body = f"held = open({str(tmp_path / 'held')!r}, 'wb', 0); os.fork() and held.write(b'!')"
    model = agent("claude-code", f"{body}; time.sleep(120)")

    def next_byte():
        assert select.select([held], [], [], 30)[0]
        return os.read(held, 1)

    with ThreadPoolExecutor() as pool:
        call = pool.submit(model.complete, question(timeout=2 if ending == "timed out" else 60))
        assert next_byte() == b"!"
        if ending == "stopped":
            model.close()
        assert ending in call.exception().cause
    assert next_byte() == b"", "the pipe ends only when the program and its child are gone"
    os.close(held)


@pytest.mark.parametrize(
    ("printed", "status", "failure"),
    [({"text": "Hi."}, 0, ""), ({"error": "no luck"}, 0, "no luck"), ({"text": "Hi."}, 7, "7")],
)
def test_a_users_own_agent_reads_the_last_object_as_in_the_first_release(printed, status, failure):
    script = f"echo '{{}}'; echo '{json.dumps(printed)}'; exit {status}"

    def read(result):
        return result.get("error") or Completion(result["text"])

    agent = Agent("own", "/bin/sh", (), 0, (), lambda *_: AgentCommand(("-c", script)), read)
    model, prompt = AgentModel(agent, "", ModelOptions()), Prompt("", (Message("user", "Hi?"),))
    if failure:
        with pytest.raises(ModelError, match=failure):
            model.complete(prompt)
    else:
        assert model.complete(prompt).text == "Hi."
