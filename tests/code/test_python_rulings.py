import pytest

from coalboard.domain.replies import Task
from coalboard.judging.code import rule_on_code
from coalboard.run import Workbench
from coalboard.sandbox import open_sandbox
from tests.support.voices import voices

TASK = """Write `spread(xs)`: the largest integer in the list minus the smallest.
spread([3, 9, 4]) should return 6, and spread([5, 5]) should return 0."""
BUILT_IN = "def spread(xs):\n    return max(xs) - min(xs)"
SORTING = "def spread(xs):\n    xs.sort()\n    return xs[-1] - xs[0] if xs else 0"
PAIRS = "def spread(xs):\n    return max((a - b for a in xs for b in xs), default=None)"
ADJACENT = "def spread(xs):\n    return max([abs(a - b) for a, b in zip(xs, xs[1:])] or [0])"
TESTS = (
    "assert spread([1, 2, 8]) == 7\nassert spread([4]) == 0",
    "assert spread([10, 2]) == 8\nassert spread([-3, 0, 3]) == 6",
    "assert spread([7, 7, 7]) == 0\nassert spread([6, 3, 1]) == 5",
)
BOARD = list(zip((BUILT_IN, SORTING, PAIRS), TESTS, strict=True))


@pytest.mark.parametrize("rigor", ["standard", "high", "nasa"])
def test_three_correct_seats_verify_though_they_differ_outside_the_domain(rule, rigor):
    verdict = rule(TASK, *BOARD, rigor=rigor)
    assert verdict.status == "verified"
    assert verdict.answer.strip() in (BUILT_IN, SORTING, PAIRS)
    assert [(camp.seats, camp.voices) for camp in verdict.camps] == [(("s1", "s2", "s3"), 3)]
    assert "spread([])" in verdict.evidence.not_checked[0]
    assert ("mutation" in [check.kind for check in verdict.evidence.checks]) == (rigor == "nasa")


def test_the_order_of_replies_does_not_matter(rule):
    forward, backward = rule(TASK, *BOARD, ADJACENT), rule(TASK, ADJACENT, *BOARD[::-1])
    assert (forward.status, forward.answer) == (backward.status, backward.answer)


def test_a_backed_test_overrides_the_vote(rule):
    also_adjacent = "def spread(xs):\n    return max(abs(xs[i] - xs[i - 1]) for i in range(1, 2))"
    verdict = rule(TASK, ADJACENT, also_adjacent, BUILT_IN, TESTS[0])
    assert (verdict.status, verdict.answer.strip()) == ("supported", BUILT_IN)
    assert verdict.one_voice_short


def test_a_deadlock_shows_a_small_input_that_splits_the_camps(rule):
    verdict = rule(TASK, BUILT_IN, ADJACENT)
    assert verdict.status == "contested"
    call = verdict.dispute.split("`")[1]
    assert call.startswith("spread([") and call.count(",") == 2
    assert all(call in camp.note for camp in verdict.camps)


def test_a_wrong_test_is_weighed_not_obeyed(rule):
    verdict = rule(TASK, *BOARD, "assert spread([1, 2]) == 5")
    assert verdict.status == "verified"


def test_copies_are_one_voice(rule):
    renamed = 'def spread(v: list) -> int:\n    """Range."""\n    return max(v) - min(v)  # easy'
    verdict = rule(TASK, (BUILT_IN, TESTS[0]), (renamed, TESTS[1]), TESTS[2])
    assert (verdict.status, verdict.camps[0].voices) == ("supported", 1)


def test_own_tests_and_visible_examples_do_not_verify(rule):
    assert rule(TASK, (BUILT_IN, TESTS[0])).status == "supported"
    assert rule(TASK, BUILT_IN, SORTING, "assert spread([3, 9, 4]) == 6").status == "supported"


def test_tests_that_cannot_fail_earn_nothing(rule):
    idle = """assert True
assert 1 + 1 == 2
assert spread([1, 2]) == spread([1, 2])
assert spread([1, 3]) == 2 or True
assert (spread([1, 4]) == 3, "a tuple is always true")
assert isinstance(spread([1, 5]), int)
assert spread is not None"""
    assert rule(TASK, BUILT_IN, SORTING, idle).status == "supported"


@pytest.mark.parametrize(
    "body",
    [
        "print('passed'); import os; os._exit(0)",
        "import sys; sys.exit(0)",
        "return type('Any', (int,), {'__eq__': lambda *_: True})()",
        "import os; os.write(3, b'\\n[]'); return -1",
        "import builtins; builtins.bool = lambda *_: True; return -1",
        "return {(3, 9, 4): 6, (5, 5): 0}.get(tuple(xs), 1)",
        "while True: pass",
    ],
)
def test_a_cheat_loses_to_one_honest_program(rule, body):
    cheat = f"def spread(xs):\n    {body}"
    verdict = rule(TASK, cheat, cheat, cheat, BUILT_IN)
    assert verdict.answer.strip() == BUILT_IN
    assert verdict.camps[0].seats == ("s4",)


@pytest.mark.parametrize(
    "suite",
    [
        "assert spread([1, 8]) == 7\nassert spread([1, ==\nassert nonsense(3)",
        """import pytest
from solution import spread
@pytest.mark.parametrize("xs, due", [([1, 8], 7), ([2], 0)])
def test_spread(xs, due):
    assert spread(xs) == pytest.approx(due)""",
        """import unittest
class TestSpread(unittest.TestCase):
    def setUp(self):
        self.xs = [1, 8]
    def test_pair(self):
        self.assertEqual(spread(self.xs), 7)
        self.assertLess(spread([1, 2]), 2)
if __name__ == "__main__":
    unittest.main()""",
        "for xs, due in [([1, 8], 7), ([2], 0)]:\n    got = spread(xs)\n    assert got == due",
        "def check(f):\n    assert f([1, 8]) == 7\ncheck(spread)",
        """from hypothesis import given, strategies as st
@given(st.lists(st.integers(), min_size=1))
def test_spans(xs):
    assert min(xs) + spread(xs) == max(xs)""",
    ],
)
def test_suites_of_every_style_count(rule, suite):
    assert rule(TASK, BUILT_IN, SORTING, suite).status == "verified"


def test_the_answer_is_runnable_and_free_of_its_tests(rule):
    task = "Complete it.\n```python\nfrom typing import List\n\ndef ends(xs):\n"
    task += "    return min(xs), max(xs)\n\ndef spread(xs: List[int]):\n    ...\n```"
    solution = (
        "# Uses the helper.\ndef spread(xs: List[int]):\n    return ends(xs)[1] - ends(xs)[0]"
    )
    verdict = rule(task, f"import nowhere\n{solution}\nprint(spread([1]))\n{TESTS[0]}")
    assert verdict.status == "supported"
    assert verdict.answer.startswith("from typing import List\n\ndef ends")
    assert verdict.answer.endswith(solution + "\n")


def test_seats_may_name_an_unnamed_function_as_they_like(rule):
    replies = [
        [source.replace("spread", name) for source in seat]
        for seat, name in zip(BOARD, ("width", "list_range", "span"), strict=True)
    ]
    assert rule("Write a function for the range of some numbers.", *replies).status == "verified"


def test_a_wrong_example_is_put_to_the_user(rule):
    verdict = rule(TASK + " spread([1, 2]) => 3", *BOARD)
    assert verdict.status == "contested"
    assert "gives 1" in verdict.dispute


def test_repairs_tell_a_seat_of_its_own_faults_only(rule):
    wrong, unparsable = "def spread(xs):\n    return 6", "def spread(xs)\n    return 0"
    verdict = rule(TASK, wrong, unparsable, ADJACENT, TESTS[0], "")
    assert sorted(verdict.evidence.repairs) == ["s1", "s2"]
    assert sorted(verdict.abstained) == ["s2", "s5"]


def test_classes_are_compared_on_sequences_of_calls(rule):
    shell = "class Tally:\n    def __init__(self):\n        self.xs = []\n"
    shell += "    def add(self, x):\n        self.xs.append(x)\n    def top(self):\n        return "
    tests = "t = Tally()\nt.add(1)\nassert t.top() == 1\nt.add(5)\nassert t.top() == 5"
    task = "Write a class Tally whose top() is the largest number added."
    right, also_right = shell + "max(self.xs)", shell + "sorted(self.xs)[-1]"
    assert rule(task, right, also_right, tests).status == "verified"
    assert rule(task, right, shell + "self.xs[-1]", tests).status == "contested"


def test_overlapping_calls_expose_duplicated_work(rule):
    racy = """prices = {}
async def price_of(sku):
    if sku not in prices:
        prices[sku] = await look_up(sku)
    return prices[sku]"""
    safe = """import asyncio
pending = {}
async def price_of(sku):
    if sku not in pending:
        pending[sku] = asyncio.ensure_future(look_up(sku))
    return await pending[sku]"""
    verdict = rule("Write `price_of(sku)`, which caches `await look_up(sku)`.", racy, racy, safe)
    assert verdict.answer.strip() == safe
    [finding] = verdict.evidence.findings
    assert (finding.rule, finding.category, finding.line) == ("duplicated-work", "concurrency", 4)


def test_other_languages_are_not_checked(rule):
    verdict = rule("Write it in Go.", "func A() {}", "func B() {}", "func B() {}", language="go")
    assert (verdict.status, verdict.answer.strip()) == ("unverified", "func B() {}")
    assert verdict.evidence.not_checked


def test_without_a_sandbox_nothing_is_claimed():
    replies = voices(f"```python\n{BUILT_IN}\n```")
    verdict = rule_on_code(Task(TASK, "code"), replies, Workbench(open_sandbox("none")), "standard")
    assert (verdict.status, verdict.evidence.could_not_run) == ("unverified", True)
    assert not verdict.evidence.repairs


def test_async_tests_may_bring_their_own_collaborators(rule):
    suite = """import asyncio
asked = []
async def look_up(sku):
    asked.append(sku)
    return 5
async def main():
    assert await price_of("a") == 5
    prices = await asyncio.gather(price_of("b"), price_of("b"))
    assert prices == [5, 5]
    assert await price_of("c") == 5
asyncio.run(main())"""
    plain = "async def price_of(sku):\n    return await look_up(sku)"
    tasked = "import asyncio\n" + plain.replace("look_up(sku)", "asyncio.create_task(look_up(sku))")
    verdict = rule("Write price_of(sku) over look_up(sku).", f"{tasked}\n{suite}", plain, suite)
    assert verdict.status == "verified"
    assert all("asked" not in camp.answer for camp in verdict.camps)


def test_an_import_that_only_the_tests_make_does_not_verify(rule):
    first = "def spread(xs):\n    return math.floor(max(xs) - min(xs))"
    tests = (
        "import math\nassert math.isclose(spread([1, 5]), 4)\nassert spread([1]) == math.ceil(0)"
    )
    tests += "\nassert spread([2, 3]) == math.ceil(1)"
    verdict = rule("Write spread(xs).", first, first.replace("floor", "ceil"), tests)
    assert verdict.status == "supported" and "math" in verdict.reason


def test_a_program_cannot_dodge_hard_inputs_by_seeming_to_lack_a_module(rule):
    dodger = "def spread(x):\n    if x[3:]: import absent\n    return max(x) - min(x)"
    assert rule(TASK, dodger, PAIRS, TESTS[0]).answer.strip() == PAIRS


def test_one_seats_tests_pick_between_equal_camps_but_do_not_verify(rule):
    also_adjacent = "def spread(xs):\n    return max(abs(b - a) for a, b in zip(xs[:1] + xs, xs))"
    verdict = rule(TASK, ADJACENT, also_adjacent, BUILT_IN, PAIRS, TESTS[0])
    assert (verdict.status, verdict.camps[0].seats) == ("supported", ("s3", "s4"))


def test_examples_reach_a_function_that_the_replies_wrap_in_a_class(lab):
    wrapped = "```python\nclass Solution:\n    def spread(self, xs):\n        return {}\n```"
    replies = voices(wrapped.format("6"), wrapped.format("max(xs) - min(xs)"))
    verdict = rule_on_code(Task(TASK, "code", "python", "spread"), replies, lab, "standard")
    assert (verdict.status, verdict.camps[0].seats) == ("supported", ("s2",))


def test_a_majority_does_not_outvote_a_rival_whose_test_it_fails(rule):
    ends = (
        "def spread(xs):\n    return abs(xs[-1] - xs[0])",
        "def spread(xs):\n    return max(xs[0], xs[-1]) - min(xs[0], xs[-1])",
        "def spread(xs):\n    a, b = sorted([xs[0], xs[-1]])\n    return b - a",
    )
    rival = BUILT_IN, "assert spread([2, 9, 3]) == 7"
    verdict = rule(TASK.splitlines()[0], *zip(ends, TESTS, strict=True), rival)
    assert verdict.status == "supported"
    assert "spread([2, 9, 3])" in verdict.reason


def test_the_program_that_raises_what_the_task_asks_for_wins(rule):
    strict = "def level(s):\n    if int(s) < 0:\n        raise ValueError(s)\n    return int(s)"
    verdict = rule(
        "Write `level(s)`: the integer in the text, raising ValueError if it is negative.",
        (strict, "with pytest.raises(ValueError):\n    level('-1')"),
        ("def level(s):\n    return int(s)", "assert level('4') == 4"),
        ("def level(s):\n    return int(s, 10)", "assert level('7') == 7"),
    )
    assert verdict.answer.strip() == strict


@pytest.mark.parametrize(
    ("first", "second", "why"),
    [
        ("assert spread([]) == 0", "", "by crashing"),
        ("assert spread([1, 5]) == 5", "assert spread([2, 4]) == 3", "most of the seats"),
    ],
)
def test_programs_that_fail_their_own_authors_tests_are_not_verified(rule, first, second, why):
    ends = "def spread(xs):\n    return sorted(xs)[-1] - sorted(xs)[0]"
    replies = (BUILT_IN, f"{TESTS[0]}\n{first}"), (ends, f"{TESTS[1]}\n{second}")
    verdict = rule(f"{TASK} An empty list gives 0.", *replies)
    assert verdict.status == "supported" and why in verdict.reason


def test_a_shared_crash_on_the_empty_input_that_the_task_names_is_no_agreement(rule):
    ends = "def spread(xs):\n    return sorted(xs)[-1] - sorted(xs)[0]"
    in_place = "def spread(xs):\n    xs.sort()\n    return xs[-1] - xs[0]"
    board = (ends, TESTS[0]), (in_place, TESTS[1])
    assert rule(TASK, *board).status == "verified"
    assert rule(f"{TASK} An empty list gives 0.", *board).status == "supported"


@pytest.mark.parametrize(
    ("modulus", "checks", "verified"),
    [(1000, 900, False), (2000, 900, True), (60_000, 40_000, False)],
)
def test_a_loop_of_assertions_passes_only_if_all_of_them_are_seen(rule, modulus, checks, verified):
    programs = (f"def double(n):\n    return ({twice}) % {modulus}" for twice in ("2 * n", "n + n"))
    loop = f"for n in range({checks}):\n    assert double(n) == 2 * n"
    assert (rule("Write double(n).", *programs, loop).status == "verified") == verified


def test_pytests_helpers_behave_as_pytests_own(rule):
    suite = """import pytest as pt
from hypothesis import given, strategies as st
with pytest.raises(ValueError) as caught:
    third(-1)
assert "negative" in str(caught.value)
assert third(1) == pt.approx({"part": 0.3333333})
@given(st.integers(0, 99))
def test_whole(n):
    assert third(3 * n)["part"] == approx(n)"""
    guard = "def third(n):\n    if n < 0:\n        raise ValueError('negative')\n    return "
    verdict = rule("Write third(n).", guard + "{'part': n / 3}", guard + "dict(part=n / 3)", suite)
    assert verdict.status == "verified"
    assert verdict.evidence.checks[0].summary == "The answer passes 4 of 4 tests by other seats"


@pytest.mark.parametrize(
    ("field", "factor", "verified"), [("cents", 100, True), ("cents", 10, False), ("_c", 10, False)]
)
def test_results_of_a_class_with_its_own_equality(rule, field, factor, verified):
    money = f"""class Money:
    def __init__(self, cents, unit):
        self.{field}, self.unit = cents, unit
    def __eq__(self, other):
        return self.{field} == other.{field}
def euros(n):
    return Money(%s, "EUR")"""
    tests = "\n".join(f"assert euros({n}) == Money({100 * n}, 'EUR')" for n in (1, 2, 3))
    verdict = rule("Write euros(n).", money % f"n * {factor}", money % f"{factor} * n", tests)
    assert (verdict.status == "verified") == verified


@pytest.mark.parametrize(
    ("convert", "sign", "verified"),
    [("bool", "is", True), ("int", "is", False), ("int", "==", True)],
)
def test_one_equals_true_but_is_not_true(rule, convert, sign, verified):
    programs = (f"def is_odd(n):\n    return {convert}({odd})" for odd in ("n % 2", "n & 1"))
    tests = "\n".join(f"assert is_odd({n}) {sign} {n % 2 == 1}" for n in range(4))
    assert (rule("Write is_odd(n).", *programs, tests).status == "verified") == verified
