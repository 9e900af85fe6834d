import csv
import io
import json
import shutil
import socket
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coalboard.bench.rows import RowFormat, as_csv, read_rows

SAMPLES = Path(__file__).parents[1] / "samples"
ROWS = [("T2", "solo", 1, 'Voilà: "4,467,744.31";\nvoilà.'), ("T2", "board", 2, "2,500,000")]
LTS = {"task": "T3", "text": "Node 34, EOL 2033-04-30, says nodejs.org."}


def table(header="task,arm,run,text", delimiter=",", rows=ROWS):
    stream = io.StringIO()
    csv.writer(stream, delimiter=delimiter, lineterminator="\n").writerows(
        [header.split(","), *rows]
    )
    return stream.getvalue()


def lines(*rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def saved(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


OBJECTS = [dict(zip(("Task", "ARM", "run", "text"), row, strict=True)) for row in ROWS]
SAVED = {
    "plain.csv": table(),
    "bom.csv": table().replace("\n", "\r\n").encode("utf-8-sig"),
    "unicode.txt": table(delimiter="\t").encode("utf-16"),
    "é à.csv": table(delimiter=";").encode("cp1252"),
    "titled.csv": "sep=;\nMy answers;;;\n;;;\n" + table(" Task,ARM,Run,Text ", ";") + ";;;\n\n",
    "lower.csv": table(rows=[("t2", "Solo", "1.0", ROWS[0][3]), ROWS[1]]),
    "plain.jsonl": lines(*OBJECTS),
    "wide.jsonl": f"\n{lines(*OBJECTS)}\n".encode("utf-16"),
    "pasted.txt": f"```json\n{lines(*OBJECTS)}```\n",
    "array.json": json.dumps(OBJECTS, indent=2),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_sheet_scores_the_same_however_it_was_saved(bench, name):
    done = bench("score", saved(name, SAVED[name]), "--json")
    keys = ("task", "arm", "run", "text", "passed", "strict")
    assert [tuple(row[key] for key in keys) for row in done.rows] == [
        (*ROWS[0], True, True),
        (*ROWS[1], False, False),
    ]
    assert done.code == 0


def test_a_huge_field_is_read_and_one_past_the_limit_is_not_scored(bench):
    texts = ["Let me see. " * count + "4,467,744.31" for count in (12_000, 90_000)]
    done = bench(
        "score", saved("a.csv", table(rows=[("T2", "solo", 1, t) for t in texts])), "--json"
    )
    assert [row["passed"] for row in done.rows] == [True, None]


def test_bad_rows_are_named_by_line_and_the_rest_are_scored(bench):
    good = {"task": "T2", "text": "4467744.31", "note": "kept"}
    sheet = "\n" + lines(good, {**good, "task": "T9"}) + '{"task": "T2\n'
    sheet += lines({**good, "run": "x"}, {"task": "T2"}, {**good, "sha256": "00"}, good)
    done = bench("score", saved("a.jsonl", sheet), "--json")
    assert [row.get("line") for row in done.rows] == [None, 3, 4, 5, 6, 7, None]
    assert [row["passed"] for row in done.rows] == [True, *[None] * 5, True]
    assert (done.code, done.rows[0]["note"]) == (2, "kept")
    assert "a.jsonl, line 3: There is no task 'T9'" in done.err


def test_numbers_are_read_as_spreadsheets_and_keyboards_write_them(bench):
    Path("suite.csv").write_text("id,prompt,answer,tolerance\nq,How many?,\uff15,\uff11\uff05\n")
    Path("a.csv").write_text("task,run,text\nq,2.00E+00,It is 5.04\nq,3,It is 5.06\n")
    rows = bench("score", "a.csv", "--suite", "suite.csv", "--json").rows
    assert [(row["run"], row["passed"]) for row in rows] == [(2, True), (3, False)]


def test_an_unquoted_comma_is_not_misread(bench):
    done = bench("score", saved("a.csv", table() + "T2,solo,3,4,467,744.31\n"))
    assert done.code == 2
    assert "line 5: It has more fields than the header" in done.err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header"),
        ("a,b\n1,2\n", "no header with the columns task, text"),
        ("task,text\n", "no rows"),
        (lines({**LTS, "format": 2}), "Upgrade"),
    ],
)
def test_an_unusable_sheet_is_refused(bench, content, message):
    done = bench("score", saved("a.csv", content))
    assert (done.code, message in done.err) == (2, True)


def test_the_schedule_comes_from_a_file_or_a_server(bench, schedule):
    handler = partial(SimpleHTTPRequestHandler, directory=schedule.parent)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        asked = partial(bench, "score", saved("a.jsonl", lines(LTS)), "--json", offline=False)
        passed = [
            asked("--schedule", place, "--as-of", "2031-03-01").json["passed"]
            for place in (schedule, f"{url}/schedule.json", f"{url}/gone.json", "gone.json")
        ]
        server.shutdown()
    assert passed == [True, True, None, None]


def test_offline_there_is_no_schedule_and_no_connection(bench, monkeypatch):
    looked_up = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *place: looked_up.append(place) or [])
    done = bench("score", saved("a.jsonl", lines(LTS)), "--json")
    assert (done.json["passed"], done.json["strict"], looked_up) == (None, None, [])


def test_an_exported_sheet_holds_no_gold_and_can_be_filled_in(bench):
    assert bench("export", "--out", "kit", "--tasks", "T2,units-s3-01", "--runs", 2).code == 0
    everything = "".join(path.read_text() for path in Path("kit").rglob("*.*"))
    assert "467" not in everything
    assert "1,000,000" in Path("kit/prompts/T2.txt").read_text()
    sheet = Path("kit/answers.csv")
    sheet.write_text(sheet.read_text().replace('"1",""', '"1","4467744.31"', 2))
    done = bench("score", sheet, "--json", "--out", "results", "--platform", "Chat")
    assert [row["passed"] for row in done.rows] == [True, None, True, *[None] * 5]
    assert "Solo 1/1 · Board 1/1." in next(Path("results").glob("*-chat-*.md")).read_text()
    assert "already holds answers" in bench("export", "kit").err


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(" '\"=+-@\t\n,;a", min_size=1))
def test_our_csv_is_inert_and_round_trips(tmp_path_factory, text):
    written = as_csv(["task", "text"], [{"task": "t", "text": text}])
    cell = list(csv.reader(io.StringIO(written)))[1][1]
    assert not cell.lstrip().startswith(("=", "+", "-", "@"))
    path = tmp_path_factory.getbasetemp() / "round.csv"
    path.write_text(written)
    assert read_rows(path, RowFormat("sheet", ("task", "text"), {}))[0].cells["text"] == text


@pytest.mark.parametrize("name", ["suite.jsonl", "suite.csv", "folders"])
def test_a_users_tasks_are_scored(bench, name):
    samples = SAMPLES / "bench-1"
    done = bench("score", samples / "answers.csv", "--suite", samples / name, "--json")
    assert [(row["task"], row["passed"]) for row in done.rows] == [
        (task, passed) for task in ("pace", "gas", "clamp") for passed in (True, False)
    ]


def test_one_folder_is_one_task(bench):
    shutil.copytree(SAMPLES / "bench-1/folders/gas", "my task")
    bench("export", "kit", "--suite", "my task")
    assert json.loads(Path("kit/prompts.jsonl").read_text())["task"] == "my task"


def test_a_suites_bad_rows_are_named_by_line(bench):
    suite = "id;prompt;answer;pattern\n"
    suite += "a;Why?;;\n\nb;How many?;1,234;\nc;Which?;;(\nd;Ok?;1,5;\nd;Ok?;2;"
    done = bench("export", "--suite", saved("s.csv", suite))
    assert [line for line in range(9) if f"line {line}:" in done.err] == [2, 4, 5, 7]
    assert done.code == 2
