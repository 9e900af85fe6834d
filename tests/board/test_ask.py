import re
import threading
from collections import Counter

import pytest

import coalboard
from tests.support.providers import FakeProvider, Fault, Say
from tests.support.scripts import (
    BALANCE,
    MONTHLY,
    PROGRAMS,
    SAVINGS,
    SIMPLE_INTEREST,
    YEARLY,
    python,
    savings_seats,
    using,
)


@pytest.fixture
def ask(tmp_path):
    def convene(script, task=SAVINGS, **options):
        with FakeProvider(script) as server:
            return coalboard.ask(task, **using(server, tmp_path, **options)), server.requests

    return convene


def programs(**changed):
    by_lens = PROGRAMS | {lens.replace("_", "-"): source for lens, source in changed.items()}
    return lambda request: python(by_lens[request.lens])


def test_the_executed_figure_beats_the_prose(ask):
    ruling, _ = ask(savings_seats)
    assert (ruling.status, ruling.answer, ruling.exit_code) == ("verified", BALANCE, 0)
    assert (ruling.voices, ruling.models) == (3, 1)


@pytest.mark.parametrize(
    ("rigor", "lenses"),
    [
        ("relaxed", "empirical formal"),
        ("standard", "empirical formal show-me"),
        ("high", "adversary empirical formal show-me"),
        ("nasa", "adversary empirical formal observer show-me"),
    ],
)
def test_seats_work_blind_and_at_once_on_a_shared_prefix(ask, rigor, lenses):
    everyone = threading.Barrier(len(lenses.split()), timeout=60)

    def script(request):
        everyone.wait()
        return savings_seats(request)

    _, requests = ask(script, rigor=rigor)
    assert sorted(request.lens for request in requests) == lenses.split()
    [prefix] = {request.prompt.partition("Lens: ")[0] for request in requests}
    assert SAVINGS in prefix
    assert re.search(r"Today is \d{4}-\d\d-\d\d", prefix)


def test_relaxed_calls_the_third_lens_only_on_disagreement(ask):
    ruling, requests = ask(programs(formal=YEARLY), rigor="relaxed")
    assert (requests[-1].lens, len(requests)) == ("show-me", 3)
    assert (ruling.status, ruling.answer) == ("supported", BALANCE)


def test_the_observer_breaks_a_deadlock_without_seeing_the_camps(ask):
    ruling, requests = ask(programs(formal=YEARLY, show_me=SIMPLE_INTEREST))
    assert (ruling.status, ruling.answer) == ("supported", BALANCE)
    assert requests[-1].lens == "observer"
    assert not any(seen in requests[-1].prompt for seen in ("3174", "3163", "3100", "`request`"))


def test_an_observer_who_matches_no_camp_leaves_it_contested(ask):
    ruling, _ = ask(programs(formal=YEARLY, show_me=SIMPLE_INTEREST, observer=MONTHLY))
    assert (ruling.status, ruling.exit_code, len(ruling.camps)) == ("contested", 1, 4)


def test_agreement_after_cross_examination_is_never_verified(ask):
    first = programs(formal=YEARLY, show_me="print(2500 * pow(1.04, 6))", observer=MONTHLY)
    ruling, requests = ask(lambda r: first(r) if r.turn == 1 else savings_seats(r), rigor="high")
    assert (ruling.status, ruling.answer) == ("supported", BALANCE)
    assert max(request.turn for request in requests) == 2


def test_a_seat_repairs_a_real_failure_twice_at_most(ask):
    def script(request):
        is_broken = request.lens == "formal" or (request.lens == "show-me" and request.turn == 1)
        return python("print(2500 * rate)") if is_broken else savings_seats(request)

    ruling, requests = ask(script)
    calls = Counter(request.lens for request in requests)
    assert calls == {"empirical": 1, "formal": 3, "show-me": 2, "observer": 1}
    assert all("NameError" in request.texts[-1] for request in requests if request.turn > 1)
    assert ruling.status == "verified"


@pytest.mark.parametrize(
    "nothing", ["", Say(python(PROGRAMS["formal"]), stop="length"), Say("No.", stop="refused")]
)
def test_when_every_seat_returns_nothing_the_run_is_incomplete(ask, nothing):
    ruling, _ = ask(lambda _: nothing)
    assert (ruling.status, ruling.answer, ruling.exit_code) == ("unverified", None, 3)
    assert all(seat.problem and seat.seat in ruling.not_checked[-1] for seat in ruling.seats)


def test_a_dead_seat_is_named_and_not_retried_while_the_rest_go_on(ask):
    ruling, requests = ask(lambda r: Fault(401) if r.lens == "formal" else savings_seats(r))
    assert ruling.answer == BALANCE
    assert [seat.seat for seat in ruling.seats if "key" in seat.problem] == ["formal"]
    assert Counter(request.lens for request in requests)["formal"] == 1


def test_overload_is_retried_unless_the_wait_would_pass_the_time_cap(ask):
    faults = {
        "formal": [Fault(529), Fault(429, retry_after=0.1)],
        "show-me": [Fault(429, "", 9999)],
    }
    ruling, requests = ask(lambda r: (faults.get(r.lens) or [savings_seats(r)]).pop())
    calls = Counter(request.lens for request in requests)
    assert (calls["formal"], calls["show-me"]) == (3, 1)
    assert [seat.seat for seat in ruling.seats if seat.problem] == ["show-me"]


def test_a_server_that_drips_for_ever_ends_at_the_time_cap(ask):
    ruling, _ = ask(lambda _: Fault(kind="drip"), max_time=2)
    assert ruling.exit_code == 3
    assert "time cap" in ruling.not_checked[0]


def test_an_answer_is_not_verified_if_the_time_cap_cuts_a_program_that_might_dissent(ask):
    slow = f"import time\ntime.sleep(600)\n{MONTHLY}"
    plain = "print(2500 * (1 + 4 / 100 / 4) ** (4 * 6))"
    ruling, _ = ask(programs(empirical=plain, show_me=slow), rigor="high", max_time=5)
    assert (ruling.status == "verified", ruling.exit_code) == (False, 3)


def test_a_server_that_hides_or_passes_its_usage_is_called_out(ask):
    def script(request):
        text = savings_seats(request)
        return (
            Say(text, usage=False) if request.lens == "formal" else Say(text, output_tokens=10**5)
        )

    ruling, _ = ask(script)
    assert ruling.usage.tokens > 2 * 10**5
    assert any("no usage" in warning for warning in ruling.warnings)
    assert any("more tokens than it was allowed" in warning for warning in ruling.warnings)


def test_a_seat_gets_only_its_own_tools_and_a_bounded_number_of_turns(ask):
    wish = "```request\nrun: code\n```\n" + python("print(111 * 7)")
    ruling, requests = ask(lambda _: wish)
    last = {request.lens: request for request in requests}
    assert "777" in last["show-me"].prompt
    assert "777" not in last["formal"].prompt
    assert "no `run` tool" in last["empirical"].prompt
    assert max(request.turn for request in requests) == 6
    assert ruling.exit_code == 3


OUTLINE = "Is this outline sound?\n\n```markdown\n# Plan\n### Steps\n```"


def test_prose_gets_a_synthesis_marked_as_unchecked_and_the_gates_findings(ask):
    ruling, requests = ask(
        lambda r: "It is verified: a level is skipped." if r.lens == "summary" else "Answer: no.",
        OUTLINE,
    )
    assert (ruling.status, ruling.exit_code) == ("unverified", 1)
    assert ruling.answer == "It is verified: a level is skipped."
    assert "synthesis" in ruling.not_checked[0]
    assert [(each.rule, each.status) for each in ruling.findings] == [
        ("heading-increment", "verified")
    ]
    assert ruling.findings[0].claim in requests[-1].prompt


def test_the_work_is_reported_though_the_summary_fails(ask):
    ruling, _ = ask(lambda r: Fault(404) if r.lens == "summary" else "Answer: no.", OUTLINE)
    assert "no" in ruling.answer
    assert ruling.findings


def test_a_named_source_is_read_by_the_empirical_lens_and_confirmed_by_the_judge(ask, tmp_path):
    (tmp_path / "policy.txt").write_text("Refunds are currently handled by the Lisbon office.\n")
    cited = (
        "```source\nurl: policy.txt\nquote: Refunds are currently handled by the Lisbon office.\n"
        "claim: The Lisbon office handles refunds.\n```\nAnswer: The Lisbon office."
    )
    ruling, requests = ask(
        lambda r: cited if r.lens == "empirical" else "Answer: I cannot know without a source.",
        "Which office currently handles refunds?",
        sources=["policy.txt"],
    )
    assert [request.lens for request in requests if "Lisbon" in request.prompt] == ["empirical"]
    assert (ruling.status, ruling.sources[0].confirmed) == ("verified", True)


def test_one_constant_time_comparison_beats_three_that_are_not(ask):
    bodies = {
        "empirical": "return given === secret;",
        "formal": "if (given.length !== secret.length) return false;\n  return secret === given;",
        "show-me": "return !(given !== secret);",
        "adversary": "const [a, b] = [Buffer.from(given), Buffer.from(secret)];\n"
        "  return a.length === b.length && require('crypto').timingSafeEqual(a, b);",
    }

    def script(request):
        body = bodies.get(request.lens, bodies["empirical"])
        return (
            f"```js\nfunction checkSecret(given, secret) {{\n  {body}\n}}\n```\n"
            f"```js\nassert.strictEqual(checkSecret('{request.lens}', 'formal'),"
            f" {str(request.lens == 'formal').lower()});\n```"
        )

    task = "Write a JavaScript function checkSecret(given, secret) that compares two API secrets."
    ruling, _ = ask(script, task, rigor="high")
    assert "timingSafeEqual" in ruling.answer


def test_with_no_sandbox_no_code_runs_and_the_result_says_so(ask):
    ruling, _ = ask(savings_seats, sandbox="none")
    assert (ruling.status, ruling.exit_code) == ("unverified", 3)
    assert "No sandbox" in ruling.not_checked[0]


def test_each_seat_may_have_its_own_model(ask):
    ruling, requests = ask(savings_seats, seats={"formal": "openai:other"})
    assert {r.lens for r in requests if r.body["model"] == "other"} == {"formal"}
    assert ruling.models == 2
