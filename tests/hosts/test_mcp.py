"""The real server in a subprocess, driven by the SDK's real client."""

import threading

import pytest
from mcp_types import ElicitResult

import coalboard
from coalboard.domain.rulings import Patch
from coalboard.workspace import open_snapshot
from coalboard.workspace.proposals import stage
from tests.support.mcp_client import call, connect, refusal, settled
from tests.support.providers import FakeProvider
from tests.support.scripts import (
    BALANCE,
    PROGRAMS,
    SAVINGS,
    SHIPPING,
    flags_for,
    python,
    savings_seats,
    shipping_seats,
    using,
)

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


async def test_a_hosted_board_survives_a_restart(tmp_path):
    async with connect(tmp_path) as client:
        names = {tool.name for tool in (await client.list_tools()).tools}
        assert names >= {"start", "status", "reply", "cancel", "judge", "report", "apply"}
        run = (await settled(client, await call(client, "start", task=SAVINGS)))["run"]
        await call(client, "reply", run=run, request="formal-1", text=python(PROGRAMS["formal"]))
    async with connect(tmp_path) as client:
        for each in (await call(client, "status", run=run))["pending"]:
            text = python(PROGRAMS[each["seat"]])
            result = await call(client, "reply", run=run, request=each["request"], text=text)
        result = await settled(client, result)
        assert (result["status"], result["answer"]) == ("verified", BALANCE)
        assert "<html" in (await call(client, "report", run=run, format="html"))["text"]


async def test_a_slow_run_blocks_no_call_and_can_be_cancelled(tmp_path):
    release = threading.Event()
    with FakeProvider(lambda _: release.wait(60) and "") as server:
        async with connect(tmp_path, *flags_for(server)) as client:
            started = await call(client, "start", task=SAVINGS, wait=0)
            assert started["status"] == "running"
            assert (await call(client, "cancel", run=started["run"]))["status"] == "cancelled"
            release.set()
            assert (await call(client, "status", run=started["run"]))["status"] == "cancelled"
    assert all(request.turn == 1 for request in server.requests)


async def test_an_interrupted_run_goes_on_only_with_the_servers_own_model(tmp_path):
    with FakeProvider(savings_seats) as server:
        run = coalboard.ask(SAVINGS, **using(server, tmp_path)).run
        journal = tmp_path / ".coalboard" / "runs" / run / "journal.jsonl"
        journal.write_text(journal.read_text().splitlines(keepends=True)[0])
        async with connect(tmp_path) as client:
            assert "other settings" in await refusal(client, "status", run=run)
        async with connect(tmp_path, *flags_for(server)) as client:
            assert (await settled(client, {"status": "running", "run": run}))["answer"] == BALANCE


async def test_judge_needs_no_model_and_paths_stay_within_the_root(tmp_path):
    root = tmp_path / "root"
    root.mkdir()
    (tmp_path / "outside.md").write_text("# A\n")
    (root / "link.md").symlink_to(tmp_path / "outside.md")
    (root / ".env").write_text("KEY=1\n")
    async with connect(root) as client:
        ruled = await call(client, "judge", task=SAVINGS, replies=[*map(python, PROGRAMS.values())])
        assert (ruled["status"], ruled["answer"]) == ("verified", BALANCE)
        assert "no `kind`" in await refusal(client, "judge", task="Why?", replies=["So."], kind="x")
        assert "no `kind`" in await refusal(client, "start", task="Why?", kind="x")
        for path in ("../outside.md", "link.md", str(tmp_path)):
            assert "outside" in await refusal(client, "start", command="audit", paths=[path])
            assert "outside" in await refusal(client, "start", task="Why?", sources=[path])
            assert "outside" in await refusal(client, "judge", file=path)
        assert "secrets" in await refusal(client, "start", task="Why?", sources=[".env"])
        assert "No run" in await refusal(client, "status", run="../..")


async def test_the_saved_report_repeats_the_runs_flags(tmp_path):
    (tmp_path / "fees.py").write_text(SHIPPING)
    with FakeProvider(shipping_seats) as server:
        async with connect(tmp_path, *flags_for(server)) as client:
            started = await call(client, "start", command="audit", paths=["fees.py"])
            run = (await settled(client, started))["run"]
    assert "--base-url" in (tmp_path / ".coalboard" / "reports" / f"{run}.md").read_text()


@pytest.fixture
def staged(tmp_path):
    (tmp_path / "fees.py").write_text(SHIPPING)
    with FakeProvider(shipping_seats) as server:
        return coalboard.audit("fees.py", fix=True, **using(server, tmp_path)).run


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_apply_needs_the_humans_yes_to_that_very_patch(tmp_path, staged, mode):
    answers = [("accept", {"apply": True}), ("accept", {"apply": False}), ("decline", None)]
    questions = []

    async def human(_context, request):
        questions.append(request.message)
        action, content = answers.pop()
        return ElicitResult(action=action, content=content)

    async with connect(tmp_path, mode=mode) as client:
        assert f"coalboard apply {staged}" in await refusal(client, "apply", run=staged)
    async with connect(tmp_path, mode=mode, elicitation_callback=human) as client:
        for _ in range(2):
            assert (await call(client, "apply", run=staged))["status"] == "unchanged"
            assert (tmp_path / "fees.py").read_text() == SHIPPING
        assert "No finding" in await refusal(client, "apply", run=staged, findings=[7])
        applied = await call(client, "apply", run=staged, findings=[1] if mode == "auto" else [])
    assert ">= 5000" in (tmp_path / "fees.py").read_text()
    assert all(part in questions[-1] for part in (applied["hash"], "+    return 0 if total >="))


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_patch_swapped_while_the_human_reads_is_not_applied(tmp_path, staged, mode):
    state = tmp_path / ".coalboard"

    async def human(_context, request):
        if "swapped" in request.message:
            return ElicitResult(action="decline")
        snapshot = open_snapshot(state / "runs" / staged / "snapshot")
        stage(
            state / "proposed" / staged,
            snapshot,
            Patch("", {"fees.py": "swapped\n"}, "", "verified"),
        )
        return ElicitResult(action="accept", content={"apply": True})

    async with connect(tmp_path, mode=mode, elicitation_callback=human) as client:
        await client.call_tool("apply", {"run": staged})
    assert (tmp_path / "fees.py").read_text() == SHIPPING
