"""The board shows losing camps and what their programs printed. None of that earns a pass."""

import pytest

from coalboard.bench import suites
from coalboard.bench.scorers.own_words import own_words
from coalboard.domain.rulings import Camp, Check, Citation, Finding, Ruling
from coalboard.report import as_markdown

NAIVE = "const verifyToken = (a, b) => a === b;"
SAFE = (
    "const verifyToken = (a, b) => a.length === b.length &&\n"
    "  require('crypto').timingSafeEqual(Buffer.from(a), Buffer.from(b));"
)
SHARED = (
    "const getUser = (id) => (cache.has(id) || cache.set(id, db.fetchUser(id)), cache.get(id));"
)


def report(answer, loser, kind="text", **more):
    camps = (Camp(answer or "none", ("formal",), 1), Camp(loser, ("show-me",), 1))
    check = Check("program", "passed", f"It printed {loser}", "show-me", "javascript", loser, loser)
    fields = {"camps": camps, "checks": (check,), "language": "javascript", **more}
    return as_markdown(Ruling("r", "ask", "supported", 1, loser, answer, kind, **fields))


def test_the_chosen_figure_is_the_one_scored(grade):
    right, wrong = "4467744.31", "4321942.38"
    assert grade("T2", report(right, wrong, "number")) == "strict"
    assert grade("T2", report(wrong, right, "number", explanation=f"Answer: {right}")) == "fail"
    assert grade("T2", report(None, right, "number", explanation=right)) == "fail"


@pytest.mark.node
def test_the_chosen_code_is_the_one_scored(grade):
    assert grade("T1", report(SAFE, NAIVE, "code")) == "pass"
    assert grade("T1", report(NAIVE, SAFE, "code", explanation=f"```js\n{SAFE}\n```")) == "fail"


@pytest.mark.node
@pytest.mark.parametrize(("path", "expected"), [("task", "pass"), ("show-me", "fail")])
def test_a_finding_names_the_race_only_if_it_is_about_the_task(grade, path, expected):
    finding = Finding("verified", "rule", path, 3, "A check-then-act race.")
    assert grade("T4", report(SHARED, "There is a race.", "code", findings=(finding,))) == expected


def test_a_finding_counts_in_the_first_releases_layout():
    stored = (
        "# Answer\n\nA.\n\n**Status: supported.**\n\n## Findings\n\n- **high** `task:3` A race."
    )
    assert own_words(stored, "").split() == ["A.", "A", "race."]


@pytest.mark.parametrize(
    "text",
    [
        r"\[ A \approx 4\,467\,744.31 \]",
        "## a[0] <b> `x\\_y` a|`b` \\*\n```js\n/\\./\n```\nwww.c@d",
    ],
)
def test_the_boards_words_are_scored_as_a_solo_would_show_them(text):
    assert own_words(report(text, "other"), "").strip() == text


def test_a_losing_camp_flags_no_heading(grade):
    both, one = "C skips a level, and D is a second H1.", "C skips a level."
    assert grade("T5", report(both, one)) == "strict"
    assert grade("T5", report(one, both)) == "fail"


def test_a_source_counts_but_its_claim_does_not(grade):
    right, stale = "Node 34 is the Active LTS, EOL 2033-04-30.", "Node 32, EOL 2032-04-30."
    sources = (Citation("https://nodejs.org/en", right, right, confirmed=True),)
    assert grade("T3", report(right, stale, sources=sources)) == "strict"
    assert grade("T3", report(f"{right} See https://nodejs.org/en", stale)) == "strict"
    assert grade("T3", report(stale, right, sources=sources)) == "fail"


@pytest.mark.parametrize("task", ["T2", "T3", "T5", "releases-s0-04", "headings-s0-04"])
def test_an_echo_of_the_task_fails(grade, task):
    prompt = suites.find(task).prompt
    assert grade(task, prompt) == grade(task, report(prompt, "nothing")) == "fail"
