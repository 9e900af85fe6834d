# ruff: noqa: E501
from pathlib import Path

import pytest

from coalboard.domain.replies import Code, Report, ReportedFinding
from coalboard.judging.prose import verify_document_reports
from coalboard.replies import parse_reply
from coalboard.workspace import SnapshotOptions, take_snapshot
from tests.support.documents import docx_of

REPORT = (Path(__file__).parents[1] / "replays/report/report.md").read_text("utf-8")
DATES = "from datetime import date, timedelta\n"


@pytest.fixture
def rule(tmp_path, lab):
    """Rules on reports, each given as a seat, a quote, and a program or other fields."""

    def ruled(text, *given, name="a.md", **files):
        root = tmp_path / "project"
        root.mkdir()
        for path, data in {name: text, **files}.items():
            (root / path).write_bytes(data if isinstance(data, bytes) else data.encode())
        target = take_snapshot([root], tmp_path / "run", SnapshotOptions(root, execute=lab.execute))
        lines, reports = target.read(name).split("\n"), []
        for seat, quote, more in given:
            line = next(n for n, each in enumerate(lines, 1) if quote.split("\n")[0] in each)
            fields = more if isinstance(more, dict) else {"reproduction": Code("python", more)}
            fields = {"claim": f"It is wrong that {quote}", **fields}
            finding = ReportedFinding(name, line, quote, "high", **fields)
            reports.append(Report(seat, finding, name, line, lines[line - 1]))
        return verify_document_reports(reports, target, lab)

    return ruled


@pytest.mark.parametrize(
    ("text", "one", "other", "value"),
    [
        ("We paid $1,200 and $850, or $2,150 in all.", "print(1200 + 850)", "assert sum([1200,850]) == 2150, 'it is 2050'", "2050"),
        ("Sales rose from 120 to 160, by 40%.", "print(f'{(160 - 120) / 120:.1%}')", "assert abs(160 / 120 - 1 - 0.40) < 0.005", "33.3%"),
        ("Von 1.200,50 € blieben nach 200 € noch 1.100,50 €.", "print(1200.50 - 200)", "print(f'{1200.5 - 200:.2f} EUR')", "1000.5"),
        ("Sent on 17 March 2026, due in 30 days, on April 26.", DATES + "print(date(2026, 3, 17) + timedelta(30))", DATES + "assert date.fromisoformat('2026-03-17') + timedelta(days=30) == date(2026, 4, 26)", "2026-04-16"),
        ("We meet on Monday, 17 March 2026.", DATES + "print(f'{date(2026, 3, 17):%A}')", DATES + "print(date(2026, 3, 17).strftime('%A, %d %B %Y'))", "Tuesday"),
        ("The route is 2.5 km (250 m) long.", "print(2.5 * 1000, 'm')", "print(2.5 * 1000)", "2500"),
        ("It is 26 miles, or 32 km.", "print(26 * 1.609)", "print(round(26 * 1.609344, 1), 'km')", "41.834"),
        ("Three vans at €1.2 million each cost €4.6 million.", "print(3 * 1_200_000)", "print(3 * 1.2, 'million')", "3600000"),
    ],
)  # fmt: skip
def test_two_programs_that_give_the_same_other_value_verify(rule, text, one, other, value):
    (finding,) = rule(text, ("a", text, one), ("b", text, other))
    assert (finding.status, finding.seats) == ("verified", ("a", "b")), finding.evidence
    assert finding.reason.endswith(f"each give {value}.")


@pytest.mark.parametrize(
    ("text", "one", "other"),
    [
        ("Sales rose from 120 to 160, by 33%.", "print(40 / 120)", "print(100 * (160 / 120 - 1))"),
        ("Sales fell from 160 to 120, by 25%.", "print(120 / 160 - 1)", "print(120 / 160 - 1)"),
        ("Of 736, 244 came back: about 30%.", "print(244 / 736)", "print(244 / 736)"),
        ("We paid 1,200 and 850, or 2,150.", "print(1300 + 850 + 70)", "print(1300 + 850 + 70)"),
        ("We paid 1,200 and 850, or 2,150.", "print(2050)", "x = 1200 + 850\nprint(2050)"),
        ("We paid 1,200 and 850, or 2,150.", "print(1200 + 850)", "print(1200 - 850)"),
        ("We paid 1,200 and 850, or 2,150.", "print(1200 + 850)", "print(1200 + 850)\n1 / 0"),
        ("We have 30 days.\n\nWe have 45 days.", "assert 45 == 30", "print(45)"),
        ("We paid 1.200 and 850, or 2.050.", "print(1200 + 850)", "print(850 + 1200)"),
        ("The route is 2.5 km (2,500 m) long.", "print(2.5 * 1000, 'm')", "print(2.5 * 1000)"),
        ("From 17 March 2026, 30 days end on\n16 April.", *[DATES + "print(date(2026, 3, 17) + timedelta(30))"] * 2),
        ("From 17 March 2026, 30 days end on 16 April.", *[DATES + "print(date(2026, 3, 16) + timedelta(30))"] * 2),
    ],
)  # fmt: skip
def test_other_programs_leave_it_suspected(rule, text, one, other):
    quote = text.split("\n")[0]
    (finding,) = rule(text, ("a", quote, one), ("b", quote, other))
    assert finding.status == "suspected"


def test_one_seat_cannot_verify_by_saying_it_twice(rule):
    text = "We paid 1,200 and 850, or 2,150."
    (finding,) = rule(text, ("a", text, "print(1200 + 850)"), ("a", text, "print(850 + 1200)"))
    assert finding.status == "suspected"


def test_each_error_of_a_report_is_one_finding(rule):
    bays, closed = "bays stayed in service throughout", "the bay was closed for eleven days"
    deadline = DATES + "print(date(2026, 3, 17) + timedelta(days=30))"
    findings = rule(
        REPORT,
        ("a", "which is 35% of them", "print(184 / 736)"),
        ("b", "Damage in transit was the cause of 184 of", "print(f'{184 / 736 * 100:.0f}%')"),
        ("c", "which is 35% of them", {}),
        ("a", "26 April 2026", deadline),
        ("b", "so the deadline is\n26 April 2026.", deadline),
        ("a", bays, {"contradicts": closed}),
        ("b", closed, {"claim": f'This contradicts "{bays}".'}),
    )
    assert [(each.status, each.seats) for each in findings] == [
        ("verified", ("a", "b", "c")),
        ("verified", ("a", "b")),
        ("suspected", ("a", "b")),
    ]
    assert [(c.outcome, c.output) for c in findings[2].evidence] == [
        ("passed", bays),
        ("passed", closed),
    ]


def test_an_invented_second_quote_is_named_as_not_found(rule):
    (finding,) = rule(REPORT, ("a", "Nobody was hurt", {"contradicts": "Two people were hurt."}))
    assert "was not found" in finding.reason
    assert finding.evidence == ()


def test_two_errors_in_one_paragraph_of_a_word_file_stay_apart(rule):
    text = "Rent of 900 and power of 150 make 1,150. Of 80 staff, 20 are drivers, which is 35%."
    given = [("make 1,150", "print(900 + 150)"), ("which is 35%", "print(20 / 80)")]
    reports = [(seat, quote, program) for seat in "ab" for quote, program in given]
    findings = rule(docx_of(text, [["a"]]), *reports, name="a.docx")
    assert [(each.status, each.place) for each in findings] == [("verified", "paragraph 2")] * 2


@pytest.mark.parametrize(("factor", "status"), [(3, "verified"), (2, "suspected")])
def test_a_quoted_example_is_run_against_the_code(rule, factor, status):
    code = {"shop.py": f"def double(x):\n    return x * {factor}\n"}
    (finding,) = rule("`double(2)` returns `4`.\n", ("a", "double(2)", {}), **code)
    assert (finding.status, finding.rule) == (status, "review")


def test_the_parser_reads_the_second_quote():
    fence = "```finding\npath: a.md\nquote: One.\ncontradicts: 12| Two.\nclaim: They differ.\n```"
    assert parse_reply(fence).findings[0].contradicts == "Two."
