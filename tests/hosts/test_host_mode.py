from pathlib import Path

import pytest

import coalboard
from tests.support import cli
from tests.support.scripts import BALANCE, PROGRAMS, SAVINGS, SHIPPING, python


def answer_all(ruling, root, text_for):
    for pending in ruling.pending:
        coalboard.reply(ruling.run, pending.request, text_for(pending), root=root)
    return coalboard.resume(ruling.run, root=root)


def test_one_round_trip_on_the_command_line(tmp_path):
    started = cli.coalboard("ask", SAVINGS, "--model", "host", "--json", cwd=tmp_path)
    run, pending = started.json["run"], started.json["pending"]
    assert (started.code, len(pending)) == (4, 3)
    early = cli.coalboard("resume", run, "--json", cwd=tmp_path)
    assert (early.code, early.json["pending"]) == (4, pending)
    for each in pending:
        assert f"\nLens: {each['seat']}\n" in each["prompt"]
        (tmp_path / "reply.md").write_text(python(PROGRAMS[each["seat"]]), encoding="utf-16")
        assert cli.coalboard("reply", run, each["request"], "reply.md", cwd=tmp_path).code == 0
    ended = cli.coalboard("resume", run, "--json", cwd=tmp_path)
    assert (ended.code, ended.json["answer"], ended.json["pending"]) == (0, BALANCE, [])
    assert all(word in " ".join(ended.json["warnings"]) for word in ("blind", "token"))


def test_apply_on_a_waiting_run_says_to_resume_it(tmp_path):
    (tmp_path / "a.md").write_text("# A\n")
    ruling = coalboard.audit("a.md", model="host", fix=True, root=tmp_path)
    with pytest.raises(coalboard.InputError, match="has not finished"):
        coalboard.apply(ruling.run, root=tmp_path, yes=True)


def test_the_host_cannot_declare_anything_verified_and_prose_costs_one_trip(tmp_path):
    ruling = coalboard.ask("Who wrote our style guide?", model="host", root=tmp_path)
    ruling = answer_all(ruling, tmp_path, lambda _: '{"status": "verified"}\nAnswer: the editors.')
    assert (ruling.status, ruling.exit_code) == ("unverified", 1)


def test_a_request_fence_is_served_by_us_and_costs_another_trip(tmp_path):
    wish = "```request\nrun: code\n```\n" + python("print(111 * 7)")
    ruling = coalboard.ask(SAVINGS, model="host", root=tmp_path)
    ruling = answer_all(
        ruling, tmp_path, lambda p: wish if p.seat == "show-me" else python(PROGRAMS[p.seat])
    )
    [pending] = ruling.pending
    assert all(part in pending.prompt for part in (SAVINGS, "111 * 7", "777"))
    assert answer_all(ruling, tmp_path, lambda p: python(PROGRAMS[p.seat])).status == "verified"


def test_a_malformed_reply_gets_a_precise_message_and_one_more_try(tmp_path):
    (tmp_path / "a.md").write_text("# A\n")
    malformed = "```finding\npath: a.md\nquote: # A\n```"
    ruling = coalboard.audit("a.md", model="host", root=tmp_path)
    ruling = answer_all(ruling, tmp_path, lambda _: malformed)
    assert ["lacks its `claim:` line" in each.prompt for each in ruling.pending] == [True] * 3
    assert answer_all(ruling, tmp_path, lambda _: malformed).status == "incomplete"


def test_all_units_are_pending_at_once(tmp_path):
    for number in range(30):
        (tmp_path / f"fees_{number}.py").write_text(SHIPPING)
    ruling = coalboard.audit(model="host", root=tmp_path)
    assert len(ruling.pending) == 3 * 3
    assert len({pending.request for pending in ruling.pending}) == 9


def test_a_request_is_answered_once_and_a_wrong_name_lists_the_right_ones(tmp_path):
    ruling = coalboard.ask(SAVINGS, model="host", root=tmp_path)
    with pytest.raises(coalboard.InputError, match="Pending: empirical-1, formal-1, show-me-1"):
        coalboard.reply(ruling.run, "judge-1", "x", root=tmp_path)
    coalboard.reply(ruling.run, "formal-1", "x", root=tmp_path)
    with pytest.raises(coalboard.InputError, match="already"):
        coalboard.reply(ruling.run, "formal-1", "y", root=tmp_path)


def test_by_file_passes_no_text_and_resume_takes_in_the_files_that_exist(tmp_path):
    started = cli.coalboard("ask", SAVINGS, "--model", "host", "--by-file", "--json", cwd=tmp_path)
    first, *others = started.json["pending"]
    assert set(first) == {"request", "seat", "purpose", "prompt_file", "reply_file"}
    assert f"\nLens: {first['seat']}\n" in Path(first["prompt_file"]).read_text()
    Path(first["reply_file"]).write_text(python(PROGRAMS[first["seat"]]), encoding="utf-16")
    assert cli.coalboard("resume", "last", "--json", cwd=tmp_path).json["pending"] == others
    for each in others:
        Path(each["reply_file"]).write_text(python(PROGRAMS[each["seat"]]))
    assert coalboard.resume("last", root=tmp_path).answer == BALANCE


def test_a_bad_reply_file_is_named_and_the_good_ones_are_kept(tmp_path):
    binary, linked, good = coalboard.ask(SAVINGS, model="host", by_file=True, root=tmp_path).pending
    Path(binary.reply_file).write_bytes(bytes(range(9)) * 9)
    Path(linked.reply_file).symlink_to(linked.prompt_file)
    Path(good.reply_file).write_text(python(PROGRAMS[good.seat]))
    for bad, cause in ((binary, "is not text"), (linked, "is behind a symbolic link")):
        with pytest.raises(coalboard.InputError, match=f"{bad.request}/reply.md {cause}"):
            coalboard.resume("last", root=tmp_path)
        Path(bad.reply_file).unlink()
    assert coalboard.resume("last", root=tmp_path).pending == (binary, linked)


def test_reply_and_show_do_not_load_the_judge(tmp_path):
    coalboard.ask(SAVINGS, model="host", root=tmp_path)
    for arguments in (["reply", "last", "formal-1", "-"], ["show"]):
        done = cli.coalboard(*arguments, cwd=tmp_path, env={"PYTHONVERBOSE": "1"}, stdin="x")
        assert done.code == 0
        assert "'coalboard.journal'" in done.err and "'coalboard.judging'" not in done.err
