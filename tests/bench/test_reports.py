import json
from dataclasses import replace
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from coalboard.bench.publish import as_html, as_markdown, without_paths
from coalboard.bench.report import of_result, side_by_side
from coalboard.bench.results import BenchResult, ScoredTrial, TaskRecord
from coalboard.bench.stats import sign_test, wilson
from coalboard.bench.summary import headline, summarise
from coalboard.domain.rulings import Usage
from tests.support.browser import chromium_page

SAMPLE = Path(__file__).parents[1] / "samples/bench-1/result.json"
HOSTILE = "<img src=x onerror=alert(1)> [a](https://b.example) | \x1b[31m"


def result(platform="invented", **arms):
    """For each arm, one word a task and one letter a run: Pass, Fail, or - for not scored."""
    cells = tuple(
        ScoredTrial(
            f"T{task}", arm, run, passed, passed, "", "verified" * (arm == "board"), "", Usage(50)
        )
        for arm, words in arms.items()
        for task, word in enumerate(words.split(), 1)
        for run, passed in enumerate(map({"P": True, "F": False}.get, word), 1)
    )
    ids = dict.fromkeys(cell.task for cell in cells)
    tasks = tuple(TaskRecord(name, "traps", "", False, "0" * 64) for name in ids)
    return BenchResult(platform, "2031-03-01", "0.1.0", tasks, cells, "2031-03-01", "none")


def test_the_statistics_match_worked_values():
    assert wilson(0.8, 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert wilson(0, 5) == pytest.approx((0, 0.4345), abs=1e-4)
    assert sign_test([1] * 8 + [-1] + [0] * 30) == 20 / 512
    assert sign_test([0, 0]) == sign_test([1, -1]) == 1


def test_repeats_of_a_task_add_no_certainty():
    [once] = summarise(result(solo="F F P", board="P P P"))
    [often] = summarise(result(solo="FFFFFF FFFFFF PPPPPP", board="PPPPPP PPPPPP PPPPPP"))
    assert once.comparisons[0].p_value == often.comparisons[0].p_value == 0.5
    assert [arm.interval for arm in once.arms] == [arm.interval for arm in often.arms]


def test_the_headline_counts_only_what_both_arms_were_scored_on():
    summaries = summarise(result(solo="F P P P F", board="P P - F P", gates="F F F F P"))
    assert headline(summaries) == (
        "Solo 2/4 · Board 3/4. The board lost on T4. "
        "Only the board caught T1, T5 (a gate alone catches: T5). Not scored: T3."
    )
    board = summaries[0].arms[1]
    assert (board.verified, board.false_verified, board.unscored) == (4, 1, 1)


def test_an_honest_fix_that_only_the_board_passes_is_not_called_caught():
    whole = result(solo="F F", board="P P")
    fix = replace(whole.tasks[1], control=True)
    assert headline(summarise(replace(whole, tasks=(whole.tasks[0], fix)))) == (
        "Solo 0/2 · Board 2/2. Only the board caught T1 (the gates arm was not run). "
        "Only the board rightly passed T2, where there was no defect to catch."
    )


def test_groups_are_reported_apart():
    whole = result(solo="F P", board="P P")
    apart = replace(whole, tasks=(whole.tasks[0], replace(whole.tasks[1], group="ungated")))
    assert headline(summarise(apart)).split("\n")[1] == (
        "Families that no gate matches: Solo 1/1 · Board 1/1."
    )


def test_no_path_of_the_machine_is_kept(tmp_path):
    noted = replace(result(solo="P"), notes=(f"See {tmp_path}/a/b.py and {Path.home()}/c.",))
    assert without_paths(noted, []).notes == ("See …/b.py and …/c.",)


def test_markup_stays_text_in_markdown():
    text = as_markdown(of_result(result(HOSTILE, solo="P")))
    html = MarkdownIt().enable("table").render(text)
    assert not any(live in html for live in ("<img", "<a ", "\x1b"))
    assert "&lt;img" in html


def test_the_page_draws_its_charts_loads_nothing_and_fits_a_phone():
    with chromium_page(viewport={"width": 380, "height": 800}) as page:
        events = []
        for event in ("request", "dialog", "console"):
            page.on(event, lambda happened: events.append(happened))
        page.set_content(as_html(of_result(result(HOSTILE, solo="P F F F", board="P P P F"))))
        chart = page.get_by_role("img", name="Pass rate")
        widths = [bar.bounding_box()["width"] for bar in chart.locator(".bar").all()]
        whole = chart.bounding_box()["width"]
        assert [width / whole for width in widths] == pytest.approx([0.25, 0.75], abs=0.01)
        assert "<img src=x" in page.get_by_role("heading", level=1).inner_text()
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
        assert events == []


def test_platforms_are_set_side_by_side(bench):
    Path("other.csv").write_text("task,arm,text\nT2,solo,4467744.31\nT2,board,2500000\n")
    bench("score", "other.csv", "--out", "results")
    done = bench("report", SAMPLE, "results", "--out", ".")
    assert done.code == 0
    for shown in (done.out, Path("platforms.md").read_text(), Path("platforms.html").read_text()):
        assert "Solo 0/1 · Board 1/1" in shown
        assert "Solo 1/1 · Board 0/1" in shown
        assert "not measured" in shown


def test_results_of_both_formats_open_side_by_side(bench):
    done = bench("report", SAMPLE, SAMPLE.parents[1] / "bench-2/result.json")
    assert (done.code, "Solo 0/1 · Board 1/1" in done.out) == (0, True)
    assert "Board named 1 of 1 bug and proved 1; the judge verified 1." in done.out


def test_results_of_one_platform_and_day_are_told_apart():
    results = [replace(result(solo="P"), seed=seed) for seed in (1, 2, 2)]
    headlines = next(part for part in side_by_side(results) if part.kind == "table")
    names = [name.removeprefix("invented, 2031-03-01, ") for name, _ in headlines.rows]
    assert names == ["seed 1", "seed 2 (1)", "seed 2 (2)"]


@pytest.mark.parametrize(
    ("change", "message"), [({"format": 3}, "Upgrade"), ({"cells": 1}, "not a")]
)
def test_a_newer_or_damaged_result_is_refused(bench, change, message):
    Path("r.json").write_text(json.dumps({**json.loads(SAMPLE.read_text()), **change}))
    done = bench("report", "r.json")
    assert (done.code, message in done.err) == (2, True)
