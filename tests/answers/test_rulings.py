from itertools import permutations

import pytest

from coalboard.judging.answers import rule_on_answers, ruling_of
from coalboard.judging.answers.tasks import read_task
from coalboard.run import Workbench
from coalboard.sandbox import open_sandbox
from tests.support.voices import voices

TASK = "I deposit $2,500 at 4% a year, compounded monthly. What is the balance after 7 years?"
BALANCE = "3306.28"


def py(source, prose=""):
    return f"```python\n{source}\n```\n{prose}"


FORMULA = py("print(2500 * (1 + 0.04 / 12) ** (12 * 7))")
LOOP = py(
    "b = 2500\nfor _ in range(7 * 12):\n    b += b * 0.04 / 12\n"
    "print(f'Balance after 7 years: ${b:,.2f}')"
)
DECIMAL = py(
    "from decimal import Decimal as D\nprint(round(D('2500') * (1 + D('0.04') / 12) ** 84, 2))"
)
LOGARITHM = py("import math\nprint(2500 * math.exp(84 * math.log1p(0.04 / 12)))")
FRACTION = py("from fractions import Fraction as F\nprint(float(2500 * (1 + F(4, 1200)) ** 84))")
YEARLY = py("print(2500 * 1.04 ** 7)")
A_CENT_MORE = py("print(round(2500 * (1 + 0.04 / 12) ** 84 + 0.01, 2))")


def rule(lab, *replies, task=TASK, rigor="standard"):
    return rule_on_answers(read_task(task, kind="number"), voices(*replies), lab, rigor)


@pytest.mark.parametrize(
    ("rigor", "replies", "status", "one_short"),
    [
        ("relaxed", [FORMULA, LOOP], "supported", True),
        ("relaxed", [FORMULA, LOOP, YEARLY], "supported", False),
        ("standard", [FORMULA, LOOP], "supported", True),
        ("standard", [FORMULA, LOOP, DECIMAL], "verified", False),
        ("standard", [FORMULA, LOOP, "It comes to $3,306.28."], "verified", False),
        ("standard", [FORMULA, "Answer: 3306.28", "It is $3,306.28."], "supported", True),
        ("standard", [FORMULA, LOOP, DECIMAL, YEARLY], "supported", True),
        ("standard", [FORMULA, LOOP, DECIMAL, "Answer: 3200"], "verified", False),
        ("high", [FORMULA, LOOP, DECIMAL], "verified", False),
        ("high", [FORMULA, LOOP, "Answer: 3306.28"], "supported", True),
        ("high", [FORMULA, LOOP, DECIMAL, LOGARITHM, YEARLY], "verified", False),
        ("nasa", [FORMULA, LOOP, DECIMAL, LOGARITHM, FRACTION], "verified", False),
        ("nasa", [FORMULA, LOOP, DECIMAL, LOGARITHM, "Answer: 3200"], "supported", False),
    ],
)
def test_minimums(lab, rigor, replies, status, one_short):
    verdict = rule(lab, *replies, rigor=rigor)
    assert (verdict.status, verdict.answer, verdict.one_voice_short) == (status, BALANCE, one_short)


def test_javascript_is_run(lab):
    script = "```js\nconst p = 2500;\nconsole.log((p * (1 + 0.04 / 12) ** 84).toFixed(2));\n```"
    copy = script.replace("const p = 2500;", "// Mine.\nlet sum = 2500").replace("(p ", "(sum ")
    verdict = rule(lab, script, copy, FORMULA, LOOP)
    if verdict.evidence.could_not_run:
        pytest.skip("node is not installed")
    assert (verdict.status, verdict.camps[0].voices) == ("verified", 3)


def test_an_executed_figure_beats_prose(lab):
    claim = "```output\n3200\n```\nAnswer: 3200"
    assert rule(lab, FORMULA + claim, LOOP + claim, DECIMAL + claim).answer == BALANCE
    verdict = rule(lab, FORMULA, "Answer: 3200", "I get $3,200.", "Surely 3200")
    assert (verdict.status, verdict.answer) == ("supported", BALANCE)


def test_one_cent_makes_another_camp(lab):
    verdict = rule(lab, FORMULA, LOOP, A_CENT_MORE)
    assert verdict.status == "supported"
    assert [(c.answer, c.voices) for c in verdict.camps] == [(BALANCE, 2), ("3306.29", 1)]
    assert "3306.28 or 3306.29" in verdict.dispute


def test_a_whole_number_has_no_advantage(lab):
    whole = py("print(int(2500 * (1 + 0.04 / 12) ** 84))")
    assert [camp.answer for camp in rule(lab, whole, FORMULA, LOOP).camps] == [BALANCE, "3306"]


@pytest.mark.parametrize(
    "source",
    [
        "print(3306.28)",
        "x = 3306.28\nprint(x)",
        "print(3300 + 6.28)",
        "print(round(3306.2847, 2))",
        "print('Balance after 7 years: $3,306.28')",
        "b = 2500 * (1 + 0.04 / 12) ** 84\nprint(3306.28)",
        "b = 2500 * (1 + 0.04 / 12) ** 84\nb = 3300 + 6.28\nprint(b)",
        "p = 2500\nprint(3306.28 + 0 * p)",
        "# 2500 at 4% for 7 years\ndef f():\n    return 330628 / 100\nprint(f())",
    ],
)
def test_constants_earn_nothing(lab, source):
    verdict = rule(lab, FORMULA, LOOP, py(source, "Answer: 3306.28"))
    assert (verdict.status, verdict.camps[0].voices) == ("supported", 2)
    assert not verdict.evidence.repairs


def test_a_task_without_digits_is_not_answered_by_bare_sums(lab):
    sums = [py(f"print({each})") for each in ("40 + 2", "21 * 2", "84 // 2")]
    assert rule(lab, *sums, task="What is six times seven?").status == "unverified"
    assert rule(lab, py("print(6 * 7)"), task="What is six times seven?").status == "supported"
    assert rule(lab, py("print(7 * 24)"), task="Hours in a week?").status == "supported"


def test_a_program_may_check_itself_or_land_on_a_given_figure(lab):
    checked = py("b = 2500 * (1 + 0.04 / 12) ** 84\nassert abs(b - 3306.28) < 0.01\nprint(b)")
    assert rule(lab, FORMULA, LOOP, checked).status == "verified"
    verdict = rule(lab, py("print(36 / 6)"), task="Share 36 figs among 6 people. How many each?")
    assert verdict.camps[0].voices == 1


def test_copies_and_second_programs_are_one_voice(lab):
    original = py("p = 2500\nr = 0.04\nprint(p * (1 + r / 12) ** 84)")
    renamed = py("# Mine.\nsum_=2500.0\nrate=.04\nprint( sum_*(1+rate/12)**84 )")
    padded = py("import math\nr = 0.04\nunused = 1\np: int = 2500\nprint(p * (1 + r / 12) ** 84)")
    assert rule(lab, original, renamed, padded).camps[0].voices == 1
    assert rule(lab, FORMULA + LOOP + DECIMAL).camps[0].voices == 1


def test_one_liners_that_differ_in_a_loop_variable_are_one_voice(lab):
    copies = [py(f"print(sum({name} * {name} for {name} in range(100)))") for name in "ijk"]
    verdict = rule(lab, *copies, task="What is the sum of the squares below 100?")
    assert (verdict.status, verdict.camps[0].voices) == ("supported", 1)


@pytest.mark.node
def test_a_formula_in_a_javascript_template_is_the_same_voice(lab):
    script = "```js\nconsole.log(`Total: ${(17 * 23).toFixed(2)}`)\n```"
    assert rule(lab, py("print(17 * 23)"), script, task="What is 17 * 23?").camps[0].voices == 1


def test_a_tie_is_contested_in_any_order(lab):
    orders = permutations([FORMULA, YEARLY, py("print(2500 * (1 + 0.04 * 7))")])
    [(status, _)] = {(v.status, v.answer) for v in (rule(lab, *order) for order in orders)}
    assert status == "contested"


@pytest.mark.parametrize(
    "source",
    [
        "b = 2500 * (1 + 0.04 / 12) ** (12 * 7)\nprint(f'Balance: {b:.2f}')",
        "def f():\n    return 2500 * (1 + 0.04 / 12) ** (12 * 7)\nprint(round(f(), 2))",
        "def f(p, r, n=7):\n    return p * (1 + r / 12) ** (12 * n)\nprint(f(2500, r=0.04))",
        "p, r = 2500, 0.04 / 12\nn = 12 * 7\nprint(p * (1 + r) ** n)",
        "f = lambda p: p * (1 + 0.04 / 12) ** (12 * 7)\nprint(f(2500))",
        "print('Balance: ' + str(2500 * (1 + 0.04 / 12) ** (12 * 7)))",
        "print('Balance: %.2f' % (2500 * (1 + 0.04 / 12) ** (12 * 7)))",
        "print('{:.2f}'.format(2500 * (1 + 0.04 / 12) ** (12 * 7)))",
    ],
)
def test_a_formula_in_a_function_or_a_variable_is_the_same_voice(lab, source):
    verdict = rule(lab, FORMULA, py(source), LOOP)
    assert (verdict.status, verdict.camps[0].voices) == ("supported", 2)


def test_wrong_arithmetic_in_prose_is_no_voice(lab):
    wrong = "17 * 23 = 381\nAnswer: 381"
    verdict = rule(lab, wrong, f"Well, {wrong}", "17 * 23 = 391.", task="What is 17 times 23?")
    assert (verdict.status, verdict.answer) == ("supported", "391")
    assert rule(lab, "Answer: 391", "It is 391.", "391", task="17 * 23?").status == "unverified"


def test_only_a_real_crash_asks_for_repair(lab):
    missing = py("import no_such_module", f"Answer: {BALANCE}")
    verdict = rule(lab, FORMULA, LOOP, py("print(2500 / 0)", f"Answer: {BALANCE}"), missing, "")
    assert verdict.status == "supported"
    assert list(verdict.evidence.repairs) == ["s3"]
    assert "ZeroDivisionError" in verdict.evidence.repairs["s3"]
    assert "no_such_module" in verdict.evidence.not_checked[0]
    assert list(verdict.abstained) == ["s5"]


def test_notebook_habits_are_read(lab):
    steps = py("rate = 0.04 / 12") + py("2500 * (1 + rate) ** 84")
    several = py("b = 2500 * (1 + 0.04/12) ** 84\nprint(b)\nprint(b - 2500)", "Answer: $3,306.28")
    assert rule(lab, steps, several, LOOP).status == "verified"


def test_three_programs_outweigh_prose_that_adds_up(lab):
    assert rule(lab, FORMULA, LOOP, DECIMAL, "2500 + 700 = 3200").status == "verified"


def test_exit_codes(lab):
    task = read_task(TASK, kind="number")

    def ruling(lab, *replies):
        return ruling_of(
            task, rule_on_answers(task, voices(*replies), lab, "standard"), voices(*replies)
        )

    verified = ruling(lab, FORMULA, LOOP, DECIMAL)
    assert (verified.exit_code, verified.voices, verified.kind) == (0, 3, "number")
    assert ruling(lab, FORMULA).exit_code == 1
    assert ruling(lab, "", "Hard to say.").exit_code == 3
    said = f"Answer: {BALANCE}"
    unrun = ruling(Workbench(open_sandbox("none")), FORMULA + said, LOOP + said, DECIMAL + said)
    assert (unrun.status, unrun.answer, unrun.exit_code) == ("unverified", BALANCE, 3)


def test_the_line_labelled_with_what_the_task_seeks_beats_the_last_line(lab):
    source = "b = 2500 * (1 + 0.04 / 12) ** 84\nprint('Balance:', b)\nprint('Interest:', b - 2500)"
    assert rule(lab, py(source)).answer == BALANCE


def test_a_factor_worked_out_elsewhere_is_not_a_computation(lab):
    replies = py("print(2500 * 1.322514)"), py("print(2500 + 806.285)")
    assert rule(lab, *replies).status == "unverified"


@pytest.mark.parametrize(
    ("labels", "sign", "status", "answers"),
    [
        (("Loss", "Profit", "Profit"), 1, "supported", ["19 (increase)", "19 (decrease)"]),
        (("Loss", "Profit", "Result"), 1, "contested", ["19 (increase)", "19 (decrease)", "19"]),
        (("Gain", "Profit", "Result"), 1, "verified", ["19"]),
        (("Profit or loss", "Loss", "Loss"), 1, "verified", ["19"]),
        (("Loss", "Profit", "Profit"), -1, "verified", ["-19"]),
    ],
)
def test_a_loss_does_not_agree_with_an_equal_profit(lab, labels, sign, status, answers):
    a, b = (69, 50)[::sign]
    sums = (f"{a} - {b}", f"sum([{a}, -{b}])", f"-{b} + {a}")
    replies = [py(f"print('{label}:', {each})") for label, each in zip(labels, sums, strict=True)]
    verdict = rule(lab, *replies, task=f"I buy for ${b} and sell for ${a}. How did I do?")
    assert (verdict.status, [camp.answer for camp in verdict.camps]) == (status, answers)
