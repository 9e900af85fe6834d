import json
import os
import re
import signal
import threading
from pathlib import Path

import pytest

from coalboard import cli
from coalboard.api.store import Store
from coalboard.bench.spending import SpendingLog
from coalboard.errors import InputError
from tests.support.providers import FakeProvider, Fault, Say

FORMULAS = {
    "empirical": "10**6 * (1 + 0.05 / 12) ** 360",
    "formal": "10**6 * math.exp(360 * math.log1p(1 / 240))",
    "show-me": "math.prod([241 / 240] * 360, start=1e6)",
}


def script(request):
    """Alone it compounds annually; in a seat it works the balance out."""
    if "# Rubric" in request.prompt:
        return "Close enough.\nGrade: PASS"
    if not request.lens or request.lens == "solo":
        if request.max_output < 900:
            return Say("The balance is", "length", 100, request.max_output)
        return Say("The balance is 4,321,942.38.", input_tokens=100, output_tokens=900)
    formula = FORMULAS.get(request.lens, "1e6 / (240 / 241) ** 360")
    text = f"```python\nimport math\nprint(round({formula}, 2))\n```\nAnswer: 4467744.31"
    return Say(text, output_tokens=600)


@pytest.fixture
def server():
    with FakeProvider(script) as provider:
        yield provider


@pytest.fixture
def grid(bench, server):
    def ran(*arguments):
        price = [] if "--price" in arguments else ["--price", "0,0"]
        return bench("run", "--model", "m", "--base-url", server.url, *price, "--json", *arguments)

    return ran


def outcomes(done):
    return [(cell["task"], cell["arm"], cell["run"], cell["passed"]) for cell in done.json["cells"]]


def test_every_arm_runs_and_the_result_is_published(grid, server, tmp_path):
    done = grid("--tasks", "T2", "--arms", "all", "--out", "results", "--yes")
    cells = {cell["arm"]: cell for cell in done.json["cells"]}
    assert done.code == 0
    assert {arm for arm in cells if cells[arm]["passed"]} == {"board"}
    assert {cell["passed"] for cell in cells.values()} == {True, False}
    assert done.json["headline"] == (
        "Solo 0/1 · Board 1/1. Only the board caught T2 (a gate alone catches: none)."
    )
    tokens = {arm: cell["usage"]["tokens"] for arm, cell in cells.items()}
    assert tokens["gates"] == 0 < tokens["solo"] < tokens["vote"] <= tokens["board"]
    assert not any("467" in request.prompt for request in server.requests if request.turn == 1)
    files = sorted(Path("results").iterdir())
    assert [path.suffix for path in files] == [".html", ".json", ".md"]
    assert re.match(r"\d{4}-\d\d-\d\d-m-", files[0].name)
    assert not any(str(tmp_path) in path.read_text() for path in files)


def test_each_run_is_a_fresh_sample_and_a_finished_grid_calls_nothing(grid, server):
    arguments = ("--tasks", "T2", "--arms", "solo", "--runs", 3, "--jobs", 2, "--yes")
    first = grid(*arguments)
    assert len({request.body["seed"] for request in server.requests}) == 3
    assert len({cell["run_id"] for cell in first.json["cells"]}) == 3
    assert (grid(*arguments).json, len(server.requests)) == (first.json, 3)
    grid(*arguments, "--seed", 1)
    assert len({request.body["seed"] for request in server.requests}) == 6


@pytest.mark.parametrize("cap", [("--max-tokens", 3500), ("--max-cost", 0.0035, "--price", "1,1")])
def test_the_cap_is_global_and_what_it_stops_is_not_scored(grid, server, cap):
    arguments = ("--tasks", "T2", "--arms", "solo", "--runs", 6, "--yes")
    for _ in range(2):
        done = grid(*arguments, *cap)
        assert [passed for *_, passed in outcomes(done)] == [False] * 3 + [None] * 3
        assert (done.code, len(server.requests)) == (3, 4)  # The cap cuts the fourth reply short.
        assert 3000 < done.json["usage"]["tokens"] <= 3500
    done = grid(*arguments, *cap[2:])
    assert (done.code, len(server.requests)) == (0, 7)
    assert {cell["text"] for cell in done.json["cells"]} == {"The balance is 4,321,942.38."}


def test_a_paid_grid_shows_the_bill_and_spends_nothing_unasked(grid, server):
    done = grid("--price", "3,15", "--max-cost", 0.5)
    assert (done.code, server.requests) == (2, [])
    assert "10 trials to run" in done.err
    assert "At most: $0.5" in done.err


def test_a_dead_model_fails_nothing_and_is_not_called_for_every_cell(grid, server):
    server.script = lambda request: Fault(401, "Bad key.")
    done = grid("--tasks", "T2", "--runs", 5, "--yes")
    assert {passed for *_, passed in outcomes(done)} == {None}
    assert (done.code, done.json["headline"]) == (3, "Nothing could be scored.")
    assert len(server.requests) < 10
    server.script = script
    assert [passed for *_, passed in outcomes(grid("--tasks", "T2", "--yes"))] == [False, True]


def test_a_stored_cell_opens_and_a_newer_or_damaged_one_is_refused(tmp_path):
    stored = (Path(__file__).parents[1] / "samples/bench-1/cell.json").read_text()
    store = Store(tmp_path)
    path = store.create_run("cell") / "cell.json"
    path.write_text(stored)
    spending = SpendingLog(store, ["cell"])
    assert (spending.charged.tokens, spending.finished("cell").status) == (48, "unverified")
    for text, message in (('{"format": 2}', "Upgrade"), (stored[:40], "damaged")):
        path.write_text(text)
        with pytest.raises(InputError, match=message):
            SpendingLog(store, ["cell"])


def test_a_model_that_answers_nonsense_fails(grid, server):
    server.script = lambda request: "Bananas."
    assert [passed for *_, passed in outcomes(grid("--tasks", "T2", "--yes"))] == [False, False]


def test_the_grader_is_blind_and_its_disagreement_is_shown(grid, server):
    done = grid("--tasks", "T2", "--grader", "g", "--yes", "--out", ".")
    assert [(c["passed"], c["graded"]) for c in done.json["cells"]] == [(False, True), (True, True)]
    asked = [request.prompt for request in server.requests if request.body["model"] == "g"]
    assert len(asked) == 2
    assert not re.search("solo|board|verified|formal", "".join(asked), re.IGNORECASE)
    assert "| T2 | solo | 1 | pass |" in next(Path().glob("*.md")).read_text()


def test_host_mode_lists_every_request_at_once_and_goes_on(bench, capsys):
    arguments = ("run", "--model", "host", "--tasks", "T2", "--runs", 2, "--json", "--out", "out")
    done = bench(*arguments)
    assert (done.code, done.json["status"], Path("out").exists()) == (4, "pending", False)
    assert len({request["run"] for request in done.json["pending"]}) == 4
    while done.code == 4:
        for request in done.json["pending"]:
            Path("reply.md").write_text(
                "Answer: 4467744.31" if request["seat"] == "solo" else "Answer: 7"
            )
            cli.run(["reply", request["run"], request["request"], "reply.md", "--json"])
        capsys.readouterr()
        done = bench(*arguments)
    assert done.code == 0
    assert done.json["headline"] == (
        "Solo 100% · Board 0% (pass rates on 1 task, 2 runs each). The board lost "
        "overall, and on T2."
    )


def test_by_file_a_host_that_grades_gets_its_prompt(bench):
    arguments = ("--model", "host", "--grader", "host", "--tasks", "T2", "--arms", "solo")
    for asked, reply in (("final balance", "Answer: 7"), ("# Rubric", "Grade: PASS")):
        [request] = bench("run", *arguments, "--by-file", "--json").json["pending"]
        assert asked in Path(request["prompt_file"]).read_text()
        Path(request["reply_file"]).write_text(reply)
    [cell] = bench("run", *arguments, "--by-file", "--json").json["cells"]
    assert (cell["passed"], cell["graded"]) == (False, True)


def test_a_trial_that_starts_over_keeps_its_batch_and_takes_its_reply_file(bench):
    arguments = ("run", "--model", "host", "--tasks", "T2", "--arms", "solo", "--runs", 2)
    bench(*arguments, "--by-file")
    for stored in Path(".coalboard/runs").glob("*/cell.json"):
        stored.write_text(stored.read_text().replace('"state": "pending"', '"state": "truncated"'))
    replies = [
        Path(r["reply_file"]) for r in bench(*arguments, "--by-file", "--json").json["pending"]
    ]
    for reply in replies:
        reply.write_text("Answer: 7")
    done = bench(*arguments, "--by-file", "--json")
    assert (done.code, [cell["run_id"][-2:] for cell in done.json["cells"]]) == (0, ["-1", "-1"])
    assert replies[0].parent != replies[1].parent


@pytest.mark.parametrize(
    "arguments", [("--arms", "duo"), ("--tasks", "T9"), ("--runs", 0), ("--as-of", "soon")]
)
def test_bad_usage_is_refused(grid, server, arguments):
    assert (grid(*arguments, "--yes").code, server.requests) == (2, [])


def test_a_list_of_tasks_may_be_longer_than_a_file_name(bench):
    tasks = ",".join(f"headings-s0-{number:02}" for number in range(1, 21))
    assert bench("export", "kit", "--tasks", tasks).code == 0
    assert len(list(Path("kit/prompts").iterdir())) == 20


def test_a_cluster_that_loses_a_worker_scores_the_same_under_one_cap(grid, server):
    distributed = pytest.importorskip("distributed")
    arguments = ("--tasks", "T2", "--arms", "solo", "--runs", 4, "--yes", "--max-tokens", 30_000)
    local = grid(*arguments, "--state-dir", "local")
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        victim = min(client.run(os.getpid).values())
        both_busy = threading.Barrier(2, lambda: os.kill(victim, signal.SIGKILL), timeout=120)
        first_two = threading.Semaphore(2)

        def kill_midway(request):
            if first_two.acquire(blocking=False):
                both_busy.wait()
            return script(request)

        server.script = kill_midway
        remote = grid(*arguments, "--scheduler", cluster.scheduler_address)
    assert (remote.code, outcomes(remote)) == (0, outcomes(local))
    assert len(server.requests) == 4 + 5
    # The lost attempt stays charged at its whole slice, a third of the cap.
    assert 4_000 + 10_000 <= remote.json["usage"]["tokens"] <= 30_000


def test_inspect_runs_our_tasks_scorer_and_board(server, tmp_path, monkeypatch):
    inspect_ai = pytest.importorskip("inspect_ai")
    from inspect_ai.model import ModelOutput, ModelUsage, get_model
    from inspect_ai.solver import SolverSpec

    def mock(*_):
        # With its usage given, the mock has no need to download a tokenizer.
        output = ModelOutput.from_content("mock", "It is 4,467,744.31.")
        return output.model_copy(update={"usage": ModelUsage(total_tokens=1)})

    def scores(**options):
        [log] = inspect_ai.eval(
            "coalboard/traps",
            task_args={"schedule": "none.json"},
            model=get_model("mockllm/model", custom_outputs=mock),
            display="none",
            **options,
        )
        return {sample.id: json.dumps(sample.scores["checked"].value) for sample in log.samples}

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("COALBOARD_OFFLINE", "1")
    assert scores(sample_id=["T2", "T3", "T5"]) == {"T2": '"C"', "T3": "NaN", "T5": '"I"'}
    ours = {"model": "m", "base_url": server.url, "yes": True}
    assert scores(sample_id="T2", solver=SolverSpec("coalboard/board", ours, ours)) == {"T2": '"C"'}
    assert set(FORMULAS) <= {request.lens for request in server.requests}
