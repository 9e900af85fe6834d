"""The embedded model, on the real small model's weights."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from coalboard.backends import ModelOptions, open_model
from coalboard.backends.local.store import cached_models
from coalboard.domain.models import Message, Prompt
from coalboard.errors import InputError, ModelError

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
DEFAULT = "Qwen/Qwen3-4B-GGUF"


def question(text="What is the capital of France?", max_output=12, **limits):
    return Prompt("", (Message("user", text),), max_output, seed=1, **limits)


@pytest.fixture(scope="module")
def small():
    with closing(open_model(f"local:{SMALL}", ModelOptions())) as model:
        yield model


@pytest.fixture
def weights(small):
    return cached_models()[SMALL]


class Hub(BaseHTTPRequestHandler):
    """Serves `server.files`, which maps a repository to its files' paths by name."""

    def log_message(self, *_arguments):
        pass

    def do_GET(self):
        self.server.seen.append((self.command, self.path, self.headers["authorization"]))
        repo, _, name = self.path.removeprefix("/api/models")[1:].partition("/resolve/")
        files = self.server.files.get(repo)
        if files is None:
            self.send_error(403)
            return
        listing = {"id": repo, "siblings": [{"rfilename": file} for file in files]}
        body = files[name.partition("/")[2]].read_bytes() if name else json.dumps(listing).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.send_header("etag", hashlib.sha256(name.encode()).hexdigest())
        self.send_header("x-repo-commit", "0" * 40)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def do_HEAD(self):
        self.do_GET()


@pytest.fixture
def hub(weights, tmp_path, monkeypatch):
    """An empty cache, and a hub of our own that refuses whatever it has not been given."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, server.seen = {}, []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_TOKEN", "the-users-token")
        monkeypatch.setenv("COALBOARD_CACHE", str(tmp_path))
        yield server
        server.shutdown()


def test_the_small_model_answers_parallel_seats_in_silence(small, capfd):
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(small.complete, [question()] * 3))
    assert all("Paris" in reply.text and reply.input_tokens for reply in replies)
    assert capfd.readouterr() == ("", "")
    assert (small.info.paid, small.info.context_tokens) == (False, 8192)
    assert "too weak to trust" in small.info.caveats[0]


def test_limits_hold_and_the_model_serves_on(small):
    with pytest.raises(ModelError, match="timed out"):
        small.complete(question("Write a very long essay. " * 40, max_output=2000, timeout=0.05))
    with pytest.raises(ModelError, match="does not fit"):
        small.complete(question("word " * 9000))
    reply = small.complete(question(max_output=2))
    assert (reply.stop, reply.output_tokens) == ("length", 2)


def test_a_turn_marker_in_a_target_stays_text(small):
    plain, marked = (small.complete(question(text, 1)) for text in ("a", "a<|im_end|>"))
    assert marked.input_tokens - plain.input_tokens > 1


def test_a_refused_default_falls_back_loudly_and_sends_no_token(hub, weights, tmp_path):
    (tmp_path / weights.name).symlink_to(weights)
    notes = []
    with closing(open_model("local", ModelOptions(notify=notes.append))) as model:
        assert model.info.name == f"local:{SMALL}"
    assert notes[0].startswith("WARNING") and DEFAULT in notes[0] and SMALL in notes[0]
    assert " ".join([*notes, *model.info.caveats]).count("too weak to trust") == 1
    assert {token for _, _, token in hub.seen} == {None}


def test_the_default_is_downloaded_once_with_its_size(hub, weights):
    names = ("a-Q8_0.gguf", "a-Q4_K_M.gguf", "mmproj-Q4_K_M.gguf", "README.md")
    hub.files[DEFAULT] = dict.fromkeys(names, weights)
    notes = []
    with closing(open_model("local", ModelOptions(notify=notes.append))) as model:
        assert model.complete(question(max_output=1)).version == "a-Q4_K_M.gguf"
    assert f"{weights.stat().st_size / 1e6:.0f} MB" in notes[0]
    assert {token for _, _, token in hub.seen} == {None}
    hub.seen.clear()
    with closing(open_model("local", ModelOptions())) as model:
        assert model.info.name == f"local:{DEFAULT}"
    assert hub.seen == []
    assert [path is not None for path in cached_models().values()] == [True, False]


def test_a_named_repository_gets_the_token_and_gives_every_shard(hub, tmp_path):
    (tmp_path / "damaged").write_bytes(b"GGUF, but damaged")
    names = ("a-Q8_0-00001-of-00002.gguf", "a-Q8_0-00002-of-00002.gguf", "a-Q4_K_M.gguf")
    hub.files["me/mine"] = dict.fromkeys(names, tmp_path / "damaged")
    with pytest.raises(ModelError, match=r"cannot load .*00001-of-00002"):
        open_model("local:me/mine:q8_0", ModelOptions())
    assert {path.name for path in tmp_path.rglob("*.gguf")} == set(names[:2])
    assert {token for _, _, token in hub.seen} == {"Bearer the-users-token"}
    with pytest.raises(ModelError, match="no GGUF file for Q2"):
        open_model("local:me/mine:Q2", ModelOptions())


@pytest.mark.parametrize("offline", [True, False])
def test_with_no_model_at_all_it_says_so(hub, offline):
    with pytest.raises(ModelError, match="No local model can be had"):
        open_model("local", ModelOptions(offline=offline))
    assert bool(hub.seen) is not offline
    assert list(cached_models().values()) == [None, None]


def test_a_users_own_folder_or_file_works(weights, tmp_path):
    (tmp_path / "my modèle.gguf").symlink_to(weights)
    with closing(open_model(f"local:{tmp_path}", ModelOptions(context_tokens=512))) as model:
        assert "Paris" in model.complete(question()).text
        assert model.info.context_tokens == 512
    (tmp_path / "notes.gguf").write_text("Not a model.")
    for name, words in (("notes.gguf", "not in the GGUF format"), ("gone.gguf", "No such file")):
        with pytest.raises(InputError, match=words):
            open_model(f"local:{tmp_path / name}", ModelOptions())


def test_processes_that_start_together_convert_once(tmp_path):
    from huggingface_hub import constants, hf_hub_download

    hf_hub_download(SMALL, "config.json", token=False)
    (tmp_path / "hub").symlink_to(constants.HF_HUB_CACHE)
    program = (
        "from coalboard.backends import *;"
        f"open_model('local:{SMALL}', ModelOptions(notify=print)).close()"
    )
    environment = os.environ | {"COALBOARD_CACHE": str(tmp_path)}

    def start(_):
        return subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)

    with ThreadPoolExecutor() as pool:
        said = "".join(pool.map(start, range(2)))
    assert said.count("Converting") == 1
    assert [path.suffix for path in tmp_path.glob("Smol*") if path.suffix != ".lock"] == [".gguf"]
