import json
import os
import pty
import resource
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import coalboard as library
from tests.support.cli import COMMAND, coalboard, files_under
from tests.support.providers import FakeProvider, Fault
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

GATES = ("audit", "a.md", "--gates-only")


@pytest.fixture
def project(tmp_path):
    (tmp_path / "a.md").write_text("# A\n\n### B\n")
    return tmp_path


def on_a_terminal(*arguments, cwd, typed=""):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen([*COMMAND, *arguments], cwd=cwd, env=environment, **streams) as process:
        os.close(theirs)
        os.write(ours, typed.encode() + b"\x04" * 9)  # Ctrl-D, so no further question hangs.
        shown = b""
        try:
            while chunk := os.read(ours, 4096):
                shown += chunk
        except OSError:
            pass
    os.close(ours)
    return process.returncode, shown.decode()


def test_help_imports_no_provider_sdk():
    timed = [sys.executable, "-X", "importtime", "-m", "coalboard", "--help"]
    done = subprocess.run(timed, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "cyclopts" in imported
    assert not imported & {"anthropic", "openai", "google", "pydantic_ai", "xllamacpp", "mcp"}
    assert all(verb in done.stdout for verb in library.__all__ if verb.islower())


def test_the_library_offers_the_same_verbs():
    assert all(callable(getattr(library, name)) for name in library.__all__)


@pytest.mark.parametrize("how", ["file", "stdin", "dash", "both"])
def test_a_task_comes_from_a_file_or_standard_input(tmp_path, how):
    (tmp_path / "tâche 1.txt").write_text(SAVINGS + "\r\n", encoding="utf-16")
    arguments = {"file": ["--file", "tâche 1.txt"], "stdin": [], "dash": ["-"]}
    given = arguments.get(how, ["Answer this:", "--file", "tâche 1.txt"])
    done = coalboard("ask", *given, "--model", "host", "--json", cwd=tmp_path, stdin=SAVINGS)
    assert SAVINGS in done.json["pending"][0]["prompt"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ask", " "], "empty"),
        (["ask", "--file", "none.txt"], "does not exist"),
        (["ask", "Why?", "--model", "gpt"], "names no back end"),
        (["ask", "Why?", "--model", "anthropic:claude-sonnet-4-5"], "ANTHROPIC_API_KEY"),
        (["ask", "Why?", "--seat", "critic=host"], "empirical, formal"),
        (["ask", "Why?", "--rigor", "extreme"], "nasa"),
        (["ask", "Why?", "--price", "3"], "IN,OUT"),
        (["ask", "Why?", "--source", "none.txt"], "neither a file"),
        (["audit", "none.py"], "none.py"),
        (["audit", "--report", "out.pdf"], ".sarif"),
        (["resume", "last", "--report", "out.pdf"], ".sarif"),
        (["ask", "--jsno"], "--jsno"),
        (["adit"], "audit"),
        (["show", "nothing"], "coalboard runs"),
    ],
    ids=str,
)
def test_bad_usage_names_its_cause_and_leaves_no_run(tmp_path, arguments, message):
    done = coalboard(*arguments, cwd=tmp_path)
    assert (done.code, done.out) == (2, "")
    assert message in done.err
    assert library.runs(root=tmp_path) == []


def test_a_terminal_gets_the_bill_and_live_progress_and_a_pipe_gets_plain_text(tmp_path):
    with FakeProvider(savings_seats) as server:
        command = ["ask", SAVINGS, *flags_for(server, yes=False), "--price", "3,15"]
        assert on_a_terminal(*command, cwd=tmp_path, typed="n\n")[0] == 2
        assert server.requests == []
        code, shown = on_a_terminal(*command, cwd=tmp_path, typed="y\n")
        piped = coalboard(*command, "--yes", cwd=tmp_path)
    assert code == 0
    assert all(part in shown for part in ("At most: $2", "spent", "\x1b[", BALANCE))
    assert BALANCE in piped.out
    assert "\x1b" not in piped.out + piped.err


@pytest.mark.parametrize(
    ("typed", "applies"), [("a\n", True), ("\n", False), ("p\ny\ny\n", True), ("p\nn\nn\n", False)]
)
def test_apply_shows_the_diff_and_asks(tmp_path, typed, applies):
    (tmp_path / "fees.py").write_text(SHIPPING)
    with FakeProvider(shipping_seats) as server:
        run = library.audit("fees.py", fix=True, **using(server, tmp_path)).run
    code, shown = on_a_terminal("apply", run, cwd=tmp_path, typed=typed)
    assert (code, "+    return 0 if total >= 5000" in shown) == (0, True)
    assert ((tmp_path / "fees.py").read_text() != SHIPPING) == applies


def test_runs_show_and_reports(project):
    audited = coalboard(*GATES, "--json", "--report", "out/scan.sarif", cwd=project)
    run = audited.json["run"]
    assert json.loads((project / "out/scan.sarif").read_text())["version"] == "2.1.0"
    assert {path.suffix for path in project.glob(f".coalboard/reports/{run}.*")} == {
        ".md",
        ".html",
        ".sarif",
    }
    assert (project / ".coalboard" / ".gitignore").read_text() == "*\n"
    assert run in coalboard("runs", cwd=project).out
    assert coalboard("show", run[-6:], "--json", cwd=project).json == audited.json
    assert "heading-increment" in coalboard("show", "--format", "markdown", cwd=project).out


def test_a_baseline_lets_an_old_project_adopt_the_gates(project):
    assert coalboard(*GATES, "--write-baseline", "known.json", cwd=project).code == 1
    (project / "a.md").write_text("Preface.\n\n# A\n\n### B\n")
    assert coalboard(*GATES, "--baseline", "known.json", cwd=project).code == 0
    (project / "a.md").write_text("# A\n\n### B\n\n# C\n")
    assert coalboard(*GATES, "--baseline", "known.json", cwd=project).code == 1


def test_judge_reports_a_bad_panel_by_line_and_goes_on(tmp_path):
    replies = [{"seat": seat, "text": python(source)} for seat, source in PROGRAMS.items()]
    panels = [json.dumps({"id": name, "task": SAVINGS, "replies": replies}) for name in "ab"]
    (tmp_path / "panels.jsonl").write_text(f'{panels[0]}\n{{"task": \n{panels[1]}\n')
    done = coalboard("judge", "panels.jsonl", "--json", cwd=tmp_path)
    rulings = [json.loads(line) for line in done.out.splitlines()]
    assert [(each["id"], each["answer"]) for each in rulings] == [("a", BALANCE), ("b", BALANCE)]
    assert (done.code, "line 2" in done.err) == (2, True)
    ruled = library.judge("panels.jsonl", root=tmp_path)
    assert [next(ruled).id, next(ruled).id] == ["a", "b"]
    with pytest.raises(library.InputError, match="line 2"):
        next(ruled)


def test_judge_rules_on_pasted_replies(tmp_path):
    for seat, source in PROGRAMS.items():
        (tmp_path / f"{seat}.txt").write_text(python(source))
    done = coalboard("judge", "--task", SAVINGS, *tmp_path.iterdir(), "--json", cwd=tmp_path)
    assert (done.code, done.json["status"], done.json["answer"]) == (0, "verified", BALANCE)


def test_doctor_and_completion(tmp_path):
    checks = coalboard("doctor", "--json", cwd=tmp_path).json["checks"]
    assert any(each["subject"].startswith("sandbox") and each["state"] == "ok" for each in checks)
    script = coalboard("completion", "bash", cwd=tmp_path).out
    assert "--gates-only" in script
    subprocess.run(["bash", "-n"], input=script, text=True, check=True)


def test_eight_runs_at_once_in_one_project(project):
    with ThreadPoolExecutor(8) as pool:
        done = list(pool.map(lambda _: coalboard(*GATES, "--json", cwd=project), range(8)))
    assert [each.code for each in done] == [1] * 8
    assert {each.run for each in library.runs(root=project)} == {each.json["run"] for each in done}
    assert len(library.runs(root=project)) == 8


def test_a_closed_pipe_is_quiet_and_loses_nothing(project):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, *GATES], cwd=project, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
    assert library.show("last", root=project).status == "defects"


def test_a_disk_that_fills_stops_the_spending_and_the_run_resumes(tmp_path):
    def fill_at_3000_bytes():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, resource.RLIM_INFINITY))

    with FakeProvider(savings_seats) as server:
        command = ["ask", SAVINGS, *flags_for(server)]
        stopped = coalboard(*command, cwd=tmp_path, preexec_fn=fill_at_3000_bytes)
        assert (stopped.code, "coalboard resume" in stopped.err) == (2, True)
        resumed = library.resume("last", root=tmp_path)
    assert resumed.status == "verified"
    assert resumed.usage.calls >= len(server.requests)


def test_a_folder_that_cannot_hold_runs_names_the_mend(project, tmp_path_factory):
    (project / ".coalboard").write_text("in the way")
    before = files_under(project)
    refused = coalboard(*GATES, cwd=project)
    assert (refused.code, "--state-dir" in refused.err) == (2, True)
    assert coalboard(*GATES, "--state-dir", tmp_path_factory.mktemp("state"), cwd=project).code == 1
    assert files_under(project) == before


def test_a_linked_state_folder_is_refused(project, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    (project / ".coalboard").symlink_to(elsewhere)
    assert coalboard(*GATES, cwd=project).code == 2
    assert list(elsewhere.iterdir()) == []


def test_the_suggested_fix_command_works_as_it_is_printed(tmp_path):
    (tmp_path / "fees.py").write_text(SHIPPING)
    with FakeProvider(shipping_seats) as server:
        audit = coalboard("audit", "fees.py", *flags_for(server), cwd=tmp_path)
        [line] = [line for line in audit.out.splitlines() if line.startswith("Next: ")]
        [saved] = tmp_path.glob(".coalboard/reports/*.md")
        fixed = coalboard(*shlex.split(line, comments=True)[2:], "--yes", "--json", cwd=tmp_path)
    assert "fees.py" in fixed.json["staged"]
    assert f"--base-url {server.url}" in saved.read_text()


@pytest.mark.parametrize("command", [("audit", "fees.py"), ("ask", SAVINGS)])
@pytest.mark.parametrize(
    ("flags", "cause"),
    [(("--sandbox", "none"), "No sandbox"), (("--max-tokens", "99"), "token cap"), ((), "API key")],
)
def test_a_cause_is_said_once_on_both_streams_together(tmp_path, command, flags, cause):
    (tmp_path / "fees.py").write_text(SHIPPING)
    seats = shipping_seats if command[0] == "audit" else savings_seats
    with FakeProvider(seats if flags else lambda _: Fault(401)) as server:
        done = coalboard(*command, *flags, *flags_for(server), cwd=tmp_path)
    assert (done.out + done.err).count(cause) == 1
