import io
import re
from dataclasses import replace

import pytest
from rich.console import Console

from coalboard.domain.rulings import Check, Ruling, SeatReport
from coalboard.report.terminal import for_terminal
from tests.report.rulings import (
    AUDIT,
    CHANGE,
    CURED,
    NUMBER,
    REPRODUCTION,
    WAITING,
    saturated,
)


def shown(ruling, *, full=False, terminal=False):
    console = Console(file=io.StringIO(), width=80, height=40, force_terminal=terminal)
    console.print(for_terminal(ruling, full=full))
    return console.file.getvalue()


def uncoloured(text):
    return re.sub(r"\x1b\[[\d;]*m", "", text)


def test_an_audit_shows_its_findings_its_gaps_and_the_next_command():
    text = shown(AUDIT)
    assert text.startswith("DEFECTS") and "\x1b" not in text
    assert text.splitlines()[1].startswith("Next: coalboard apply 0412-a1b2")
    assert "failed" not in shown(AUDIT, full=True)
    assert text.index("shop/cart.py:12") < text.index("shop/café login.js:7")
    for words in (
        "| return sum(prices[1:])",
        REPRODUCTION.summary,
        "WARNING: This model is too weak",
        "Go is not executed",
        "empirical  The reply was cut off",
        "Reproduced by show-me with this test:\n     from shop.cart import total",
        "+    return sum(prices)",
        "Suggested fix (unchecked):",
        "12,345 tokens in 6 calls, $0.0312",
    ):
        assert words in text
    for words in ("An empty cart raises", "first price lost"):
        assert words not in text and words in shown(AUDIT, full=True)


def test_an_answer_shows_who_stands_behind_it():
    text = shown(NUMBER)
    for words in ("Answer: 1628.89", "2 distinct voices on 1 model", "observer (1 voice): 1500"):
        assert words in text
    assert "not checked)\n  Each year" in text and "cost unknown" in text


@pytest.mark.parametrize(("scope", "words"), [((), "no files"), (("a.py",), "a.py")])
def test_clean_names_its_scope(scope, words):
    assert f"Scope: {words}\n" in shown(Ruling("r", "audit", "clean", 0, scope=scope))


def test_ten_findings_show_their_code_and_longer_lists_are_cut():
    long_test = replace(REPRODUCTION, code="setup()\n" * 50 + "assert the_end\n")
    finding = replace(CURED, evidence=(long_test, CURED.evidence[1]))
    ruling = replace(AUDIT, findings=tuple(replace(finding, line=n) for n in range(1, 101)))
    text = uncoloured(shown(ruling, terminal=True))
    assert text.count("assert the_end") == text.count("+    return sum(prices)") == 10
    assert "25. verified" in text and "... and 75 more findings" in text
    assert len(text.splitlines()) < 300 and "apply 0412-a1b2 --finding 1" in text
    assert shown(ruling, full=True).count("shop/cart.py:") == 100


def test_a_finding_marks_its_line_and_names_the_command_that_stages_its_fix():
    text = shown(replace(AUDIT, findings=(CURED,), staged=(), diff=""))
    assert "> 12 |     return sum(prices[1:])" in text and "This change introduced it." in text
    assert "Next: coalboard audit shop/cart.py --fix --model ollama:small" in text
    sheet = replace(CURED, path="costs.xlsx", place="Sheet1!B2")
    assert "costs.xlsx, Sheet1!B2\n" in shown(replace(AUDIT, findings=(sheet,)))


def test_the_test_is_shown_once_although_it_also_ran_on_the_cure():
    cure = replace(REPRODUCTION, kind="cure", outcome="passed", summary="It passes on this fix.")
    text = shown(
        replace(AUDIT, findings=(replace(CURED, evidence=(REPRODUCTION, cure)),)), full=True
    )
    assert (text.count("assert total([2, 3]) == 5"), cure.summary in text) == (1, True)


def test_one_cause_is_said_once():
    cause = "The server at localhost refused the connection."
    gaps = (cause, *(f"shop/{name}.py: not reviewed. {cause}" for name in "abc"))
    seats = tuple(SeatReport(name, "m", cause) for name in ("formal", "show-me"))
    gaps += tuple(f"The program of {seat.seat} was not run: {cause}" for seat in seats)
    checks = tuple(Check("program", "inconclusive", cause, seat.seat) for seat in seats)
    text = shown(replace(AUDIT, not_checked=gaps, seats=seats, checks=checks), full=True)
    assert text.count(cause) == 1 and f"formal, show-me  {cause}" in text
    assert "shop/a.py, shop/b.py, shop/c.py  not reviewed." in text
    assert "formal, show-me  The program was not run.\n" in text


def test_a_change_shows_its_test_edits_apart_and_a_refused_patch():
    rest, edits = shown(CHANGE).split("Edits to existing tests")
    assert "+    return sum(prices)" in rest and "assert new" not in rest
    assert edits.index("+assert new") < edits.index("It breaks a test.") < edits.index("+refused")


@pytest.mark.parametrize("terminal", [False, True])
def test_the_answer_is_never_cut_or_wrapped(terminal):
    code = "def f():\n\treturn [" + "1, " * 200 + "]\n" + "pass\n" * 300
    assert code in shown(replace(NUMBER, kind="code", answer=code), terminal=terminal)


def test_every_pending_request_is_listed():
    text = shown(WAITING, terminal=True)
    assert text.count("request-") == 30 and "coalboard reply 0412-e5f6 REQUEST FILE" in text


@pytest.mark.parametrize("full", [False, True])
def test_markup_and_escapes_stay_text(full):
    ruling = saturated("[/bold][link=x]:smile:\x1b]0;title\x07\x9b2J\u202e\ud800")
    text = uncoloured(shown(ruling, full=full, terminal=True))
    assert text.replace("\n", "").isprintable()
    assert "[/bold][link=x]:smile:\\x1b]0;title" in text
