"""Regular expressions, queries, decisions and questions about files."""

import json

import pytest

import coalboard
from coalboard.errors import InputError
from coalboard.judging.answers import rule_on_answers
from coalboard.judging.answers.tasks import read_task
from tests.support.providers import FakeProvider
from tests.support.scripts import python, using
from tests.support.voices import voices


def rule(lab, task, *replies):
    return rule_on_answers(read_task(task), voices(*replies), lab, "standard")


def with_cases(tag, source, cases):
    return f"```{tag}\n{source}\n```\n```json\n{json.dumps(cases)}\n```"


def regex(pattern, good, *bad):
    cases = [{"text": text, "matches": text == good} for text in (good, *bad)]
    return with_cases("regex", pattern, cases)


def test_a_regular_expression_must_pass_the_other_seats_cases(lab):
    task = "Regulärer Ausdruck für fünf Ziffern?"
    right = (
        regex("[0-9]{5}", "10115", "1011", "abcde"),
        regex("[0-9]{2}[0-9]{3}", "80331", "123456"),
    )
    verdict = rule(lab, task, regex("[0-9]+", "12345"), *right)
    assert (verdict.status, verdict.answer) == ("verified", "[0-9]{5}")
    assert (verdict.kind, verdict.language) == ("code", "regex")
    assert verdict.camps[-1].answer == "[0-9]+"
    assert rule(lab, task, right[0], right[0], right[0]).status != "verified"
    assert rule(lab, task, regex("[0-9", "1"), regex("(", "1")).status == "unverified"


def sql(query, *tables):
    setup = "CREATE TABLE t(n INT); INSERT INTO t VALUES "
    cases = [
        {"setup": setup + ", ".join(f"({n})" for n in rows), "rows": [[max(rows)]]}
        for rows in tables
    ]
    return with_cases("sql", query, cases)


def test_a_query_is_run_on_the_other_seats_tables(lab):
    task, best = "The largest n in t?", "SELECT MAX(n) FROM t;"
    first, wrong = sql(best, [1, 5], [-2]), sql("SELECT SUM(n) FROM t", [4])
    other = sql("SELECT t.n FROM t ORDER BY n DESC LIMIT 1", [3, 9, 2], [0, 0])
    verdict = rule(lab, task, wrong, first, other)
    assert (verdict.status, verdict.answer, verdict.language) == ("verified", best, "sql")
    assert rule(lab, task, first, sql("select max( n )\nfrom t", [7, 8], [1])).status != "verified"
    assert rule(lab, task, f"```sql\n{best}\n```", "```sql\nSELECT 1\n```").status != "verified"


@pytest.mark.parametrize(
    "query",
    [
        "SELECT MAX(n) FROM t WHERE LENGTH('O''Brien') = 7",
        "SELECT /* the\nlargest */ MAX(n) FROM t",
        "SELECT MAX(`n`) FROM [t] WHERE 1e-3 < 1 AND x'41' IS NOT NULL",
    ],
)
def test_a_query_means_what_it_did_before_its_layout_was_removed(lab, query):
    other = sql("SELECT t.n FROM t ORDER BY n DESC LIMIT 1", [3, 9, 2], [0, 0])
    assert rule(lab, "The largest n?", sql(query, [1, 5], [-2]), other).status == "verified"


DATABASE = "Should we use Postgres or MongoDB for the orders service?"


def decides(choice, reasons="It fits."):
    return f"```decision\nchoice: {choice}\nreasons: {reasons}\nwould_change: No joins.\n```\n"


@pytest.mark.parametrize(
    ("task", "answers", "camps"),
    [
        (DATABASE, ["Postgres", "Use PostgreSQL, because of joins.", "Not MongoDB: Postgres"], 1),
        (DATABASE, ["Postgres over MongoDB", "MongoDB rather than Postgres"], 2),
        (DATABASE, ["MongoDB for the orders service", "SQLite for the orders service"], 2),
        ("Which database suits us?", ["Postgres", "Use Postgres, with JSONB.", "PostgreSQL"], 1),
        ("Which database suits us?", ["Postgres", "Not Postgres", "MySQL"], 3),
        ("Postgres oder MongoDB?", ["Postgres, weil es reicht", "Wir nehmen Postgres"], 1),
        ("Should we rewrite it?", ["No, it works.", "No.", "Yes, now."], 2),
        ("Should we take plan A or plan B?", ["Plan A", "Plan B", "B"], 2),
    ],
)
def test_seats_that_make_one_choice_are_one_camp(lab, task, answers, camps):
    for form in ("Answer: {}".format, decides):
        assert len(rule(lab, task, *map(form, answers)).camps) == camps


def test_a_decision_shows_its_dissent_and_its_checks_and_is_never_verified(lab):
    sound = decides("Postgres", "A year is 12 * 40 = 480.") + python("assert 12 * 40 < 500")
    weak, strong = decides("SQLite", "It saves 12 * 40 = 840."), decides("MongoDB")
    verdict = rule(lab, DATABASE, weak, sound, decides("Postgres"), strong)
    assert (verdict.status, verdict.kind, verdict.answer) == ("unverified", "decision", "Postgres")
    assert [(each.choice, each.stance) for each in verdict.positions[1:]] == [
        ("Postgres", "agrees"),
        ("MongoDB", "strongest dissent"),
        ("SQLite", "dissents"),
    ]
    assert verdict.positions[0].would_change == "No joins."
    assert [check.outcome for check in verdict.evidence.checks] == ["failed", "passed", "passed"]
    assert rule(lab, DATABASE, sound, strong).status == "contested"


@pytest.fixture
def ask(tmp_path):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/api.py").write_text(
        "def over_refund(order):\n    log(order)\n    return 409\n"
    )
    (tmp_path / "shop/sales.csv").write_text("north,120\nsouth,75\nnorth,31\n")
    (tmp_path / "shop/.env").write_text("REFUND_KEY=hunter2\n")
    (tmp_path / "other.txt").write_text("An over-refund gives status 500.\n")

    def convene(task, script, **options):
        with FakeProvider(script) as server:
            return coalboard.ask(task, **using(server, tmp_path, **options)), server.requests

    return convene


def cites(url, quote, value):
    return f"```source\nurl: {url}\nquote: {quote}\nclaim: It is {value}.\n```\nAnswer: {value}"


@pytest.mark.parametrize("source", ["shop", "./shop/api.py"])
def test_seats_search_read_and_cite_only_what_the_user_named(ask, source):
    def script(request):
        if request.turn == 1:
            return "```request\nsearch: refund\nread: shop/api.py:3\n```"
        if request.lens == "show-me":
            return cites("other.txt", "An over-refund gives status 500", 500)
        return cites("api.py:3", "return 409", 409)

    ruling, requests = ask("Which status does an over-refund give?", script, sources=[source])
    assert (ruling.status, ruling.answer) == ("verified", "409")
    assert {(each.url, each.confirmed) for each in ruling.sources} == {
        ("shop/api.py", True),
        ("other.txt", False),
    }
    seen = [request for request in requests if request.lens == "formal"][-1].prompt
    assert "shop/api.py:1: def over_refund" in seen
    assert "3|     return 409" in seen
    assert not any(hidden in seen for hidden in ("hunter2", "status 500"))


def test_programs_may_open_the_named_files(ask):
    rows = "rows = [line.split(',') for line in open('shop/sales.csv')]\n"
    programs = {
        "empirical": "print(sum(int(n) for region, n in rows if region == 'north'))",
        "formal": "t = 0\nfor r in rows:\n    t += int(r[1]) * (r[0] == 'north')\nprint(t)",
        "show-me": "print(151)",
        "observer": "print(sum(map(int, [r[1] for r in rows if 'north' in r])))",
    }
    ruling, _ = ask(
        "Sales north in 2026?", lambda r: python(rows + programs[r.lens]), sources=["shop"]
    )
    assert (ruling.status, ruling.answer, ruling.voices) == ("verified", "151", 3)


def test_a_named_kind_narrows_the_prompt_and_an_unknown_one_is_refused(ask):
    ruling, requests = ask("Tabs or spaces?", lambda _: "Answer: spaces", kind="decision")
    assert (ruling.kind, len(ruling.camps), len(ruling.positions)) == ("decision", 1, 3)
    assert "`sql` fence" not in requests[0].prompt
    with pytest.raises(InputError, match="no `kind` named 'colour'"):
        ask("Tabs or spaces?", lambda _: "", kind="colour")
