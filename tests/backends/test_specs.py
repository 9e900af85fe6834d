"""What a spec and the environment decide: the back end, the address, the key and the price."""

import json
import subprocess
import sys
from contextlib import closing
from decimal import Decimal

import pytest

from coalboard.backends import KEY_VARIABLES, ModelOptions, open_model
from coalboard.backends.endpoint import Endpoint, Vendor
from coalboard.domain.models import Message, Price, Prompt
from coalboard.errors import AwaitingHostError, InputError, ModelError
from tests.support.providers import FakeProvider, Fault, Say

PROMPT = Prompt("The target.", (Message("user", "What is it?"),))
VENDORS = ("openai:gpt-4o", "anthropic:claude-haiku-4-5", "google:gemini-3.5-flash")


def call(spec, outcome="Yes.", prompt=PROMPT, **options):
    with (
        FakeProvider(lambda _request: outcome) as server,
        closing(open_model(spec, ModelOptions(base_url=server.url, **options))) as model,
    ):
        return model.info, model.complete(prompt), server.requests[0]


@pytest.mark.parametrize(
    ("spec", "base_url", "words"),
    [
        ("gpt-4o", None, "names no back end"),
        ("", "http://localhost/v1", "names no back end"),
        ("openai", None, "lacks a name"),
        ("anthropic:", None, "lacks a name"),
        ("ollama", None, "lacks a name"),
        ("openai:gpt-4o", None, "OPENAI_API_KEY"),
        ("anthropic:claude-haiku-4-5", None, "ANTHROPIC_API_KEY"),
        ("google:gemini-3.5-flash", None, "GEMINI_API_KEY"),
        ("x", "localhost:8000", "not an http"),
        ("x", "http://localhost:port", "not an http"),
        ("x", "http://me:secret@localhost/v1", "holds a login"),
        ("x", "http://localhost/v1?key=secret", "holds a login"),
    ],
)
def test_a_bad_spec_is_refused_with_its_mend(spec, base_url, words):
    with pytest.raises(InputError, match=words) as raised:
        open_model(spec, ModelOptions(base_url=base_url))
    assert raised.value.mend and "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("spec", "sent"), [("openai", "default"), ("Org/qwen3:4b", "Org/qwen3:4b")]
)
def test_a_bare_name_with_a_base_url_is_openai_compatible(spec, sent):
    info, _, request = call(spec)
    assert (request.wire, request.body["model"]) == ("openai", sent)
    assert request.body["max_tokens"] == info.max_output
    assert "authorization" not in request.headers
    assert (info.name, info.price, info.paid) == (spec, None, True)


@pytest.mark.parametrize("spec", ["some-model", "openai:some-model"])
def test_a_terse_compatible_server_is_understood(spec):
    reply = {
        "choices": [{"message": {"content": "Yes."}}],
        "usage": {"prompt_tokens": "12", "completion_tokens": 3},
    }
    _, completion, _ = call(spec, Fault(message=json.dumps(reply), kind="raw"))
    assert (completion.text, completion.input_tokens, completion.output_tokens) == ("Yes.", 12, 3)


@pytest.mark.parametrize("spec", [*VENDORS, "some-model"])
def test_the_environment_neither_redirects_a_call_nor_leaks_into_it(spec, monkeypatch):
    for variable in set(KEY_VARIABLES) - {"COALBOARD_API_KEY"} | {"OPENAI_ORG_ID"}:
        monkeypatch.setenv(variable, "ambient-secret")
    for vendor in ("OPENAI", "ANTHROPIC"):
        headers = "X-Token: ambient-secret\nAuthorization: ambient-secret"
        monkeypatch.setenv(f"{vendor}_CUSTOM_HEADERS", headers)
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
    monkeypatch.setenv("GOOGLE_GENAI_CLIENT_MODE", "replay")
    with FakeProvider(lambda _request: "Redirected.") as decoy:
        for prefix in ("OPENAI", "ANTHROPIC", "GOOGLE_GEMINI", "GOOGLE_VERTEX"):
            monkeypatch.setenv(f"{prefix}_BASE_URL", decoy.url)
        monkeypatch.setenv("HTTP_PROXY", decoy.url.removesuffix("/v1"))
        _, completion, request = call(spec)
    assert completion.text == "Yes."
    assert "ambient-secret" not in repr(request)


def test_a_placeholder_key_for_another_tool_does_not_garble_an_error(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    monkeypatch.setenv("HF_TOKEN", "ambient-secret")
    with pytest.raises(ModelError, match=r"none of \[key\]"):
        call("some-model", Fault(400, "We accept none of ambient-secret"))


def test_anthropic_is_sent_no_seed():
    request = call("anthropic:claude-haiku-4-5", prompt=Prompt("", PROMPT.messages, seed=7))[2]
    assert "seed" not in request.body


def test_a_prompt_that_google_blocks_is_a_refusal():
    blocked = Fault(message=json.dumps({"promptFeedback": {"blockReason": "SAFETY"}}), kind="raw")
    assert call("google:gemini-3.5-flash", blocked)[1].stop == "refused"


@pytest.mark.parametrize("spec", ["some-model", "openai:some-model"])
def test_thinking_that_shows_only_in_the_total_counts_as_output(spec):
    usage = {"prompt_tokens": 10, "completion_tokens": 3, "total_tokens": 513}
    reply = json.dumps({"choices": [{"message": {"content": "Yes."}}], "usage": usage})
    assert call(spec, Fault(message=reply, kind="raw"))[1].output_tokens == 503


def test_a_vendors_key_is_for_its_own_address_alone(monkeypatch):
    vendor = Vendor("acme", "https://acme.example/v1", ("ACME_KEY",), "x-key", ("/chat",))
    monkeypatch.setenv("ACME_KEY", " acme\n")
    monkeypatch.setenv("COALBOARD_API_KEY", "gateway")
    assert vendor.endpoint(None).credentials() == {"x-key": "acme"}
    assert vendor.endpoint("https://acme.example/v1/chat/").key == "acme"
    assert vendor.endpoint("http://acme.example/v1").key == "gateway"
    assert vendor.endpoint("https://acme.example.other.example/v1").key == "gateway"
    monkeypatch.delenv("ACME_KEY")
    with pytest.raises(InputError, match="ACME_KEY"):
        vendor.endpoint(None)


@pytest.mark.parametrize(
    ("host", "loopback"),
    [("localhost", True), ("127.0.0.2", True), ("[::1]", True), ("localhost.example", False)],
)
def test_what_counts_as_loopback(host, loopback):
    assert Endpoint(f"http://{host}:1/v1").is_loopback is loopback


def test_a_remote_server_needs_consent_even_without_a_price():
    with closing(open_model("some-model", ModelOptions("https://models.example/v1"))) as model:
        assert (model.info.paid, model.info.price) == (True, None)


@pytest.mark.parametrize("spec", [*VENDORS, "gpt-4o"])
def test_the_exact_cost_counts_the_cache_and_stays_under_the_reservation(spec):
    info, fresh, _ = call(spec, Say("Yes.", input_tokens=9000, output_tokens=100))
    _, cached, _ = call(spec, Say("Yes.", input_tokens=9000, output_tokens=100, cached_tokens=8000))
    assert info.paid
    assert cached.input_tokens == 9000
    assert 0 < cached.cost < fresh.cost <= info.price.of(9000, 100)


def test_anthropic_is_asked_to_cache_the_shared_prefix_and_the_write_is_reserved():
    info, completion, request = call("anthropic:claude-haiku-4-5")
    shared, own = request.body["messages"][0]["content"]
    assert shared["text"].strip() == PROMPT.shared
    assert shared["cache_control"]["type"] == "ephemeral" and "cache_control" not in own
    assert info.price.of(completion.input_tokens, completion.output_tokens) > completion.cost


@pytest.mark.parametrize(("rate", "paid"), [(0, False), (2, True)])
def test_a_given_price_overrides_the_catalogue(rate, paid):
    price = Price(Decimal(rate), Decimal(rate))
    info, completion, _ = call("openai:gpt-4o", price=price)
    assert (info.price, info.paid, completion.cost) == (price, paid, None)


def test_reasoning_models_get_room_within_their_context():
    assert call("openai:gpt-5.5")[0].max_output > call("openai:gpt-4o")[0].max_output
    small = call("openai:gpt-5.5", context_tokens=4000)[0]
    assert (small.context_tokens, small.max_output) == (4000, 1000)


def test_a_deprecated_model_is_announced_once(recwarn):
    notes = []
    call("anthropic:claude-sonnet-4-5", notify=notes.append)
    assert len(notes) == 1 and "deprecated" in notes[0]
    assert not [warning for warning in recwarn if "claude" in str(warning.message)]


@pytest.mark.parametrize("form", ["127.0.0.1:{}", "http://127.0.0.1:{}/", ":{}", "0.0.0.0:{}"])
def test_ollama_is_found_by_its_variable_and_told_its_context(form, monkeypatch):
    monkeypatch.setenv("COALBOARD_API_KEY", "for-another-server")
    with FakeProvider(lambda _request: "Yes.") as server:
        monkeypatch.setenv("OLLAMA_HOST", form.format(server.url.split(":")[2].split("/")[0]))
        with closing(open_model("ollama:qwen3:8b", ModelOptions(context_tokens=2048))) as model:
            model.complete(PROMPT)
            with pytest.raises(ModelError, match="does not fit"):
                model.complete(Prompt("word " * 3000, PROMPT.messages))
    [request] = server.requests
    assert (request.body["model"], request.body["options"]["num_ctx"]) == ("qwen3:8b", 2048)
    assert request.body["truncate"] is False and "authorization" not in request.headers
    assert (model.info.paid, model.info.price.of(9, 9)) == (False, 0)


def test_ollamas_compatible_address_works_with_a_caveat():
    info, _, request = call("ollama:llama3.2")
    assert request.wire == "openai"
    assert "context length" in info.caveats[0]


def test_the_host_is_awaited_and_its_limits_are_stated():
    model = open_model("host", ModelOptions())
    with pytest.raises(AwaitingHostError):
        model.complete(PROMPT)
    assert not model.info.paid
    assert all(words in " ".join(model.info.caveats) for words in ("blindness", "token count"))


def test_no_client_library_is_imported_until_a_spec_needs_it():
    program = (
        "import sys; from coalboard.backends import *; open_model('host', ModelOptions());"
        "print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "coalboard.backends.host" in loaded
    assert not loaded & {"pydantic_ai", "openai", "anthropic", "httpx2", "genai_prices", "numpy"}
