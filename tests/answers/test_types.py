import datetime
import random

import pytest

from coalboard.judging.answers import rule_on_answers
from coalboard.judging.answers.question import read_question
from coalboard.judging.answers.reading import printed_answer
from coalboard.judging.answers.tasks import read_task
from coalboard.judging.answers.types import all_types, same
from tests.support.scripts import python
from tests.support.voices import voices

ENGLISH, GERMAN = "How many apples are in the 3 boxes?", "Wie groß ist es bei 2,5 Stück?"


def read(output, task=ENGLISH, prose=""):
    return printed_answer(output, read_question(task), prose)


def rule(lab, task, *replies, kind=None):
    return rule_on_answers(read_task(task, kind=kind), voices(*replies), lab, "standard")


@pytest.mark.parametrize(
    ("kind", "spellings"),
    [
        ("number", ["1234.5", "Total: $1,234.50", "1.234,5", "np.float64(1234.5)", "2469/2"]),
        ("number", ["42 apples", "There are 42 apples", "steps: 7\n42", "x = 42.0"]),
        ("quantity", ["1.5 km", "1500 m", "1,5 Kilometer", "1500 metros", "0.932 miles"]),
        ("quantity", ["100 °C", "212 °F", "373.15 K", "100 degrees Celsius"]),
        ("quantity", ["90 km/h", "25 m/s", "90 kilometers per hour"]),
        ("quantity", ["2 m²", "20000 cm^2", "2 square meters", "2 m2"]),
        ("date", ["2026-04-16", "Due: April 16, 2026", "16.04.2026", "16 de abril de 2026"]),
        ("date", ["Donnerstag, 16. April 2026", "4/16/2026", "2026-04-16 00:00:00"]),
        ("time", ["14:05", "2:05 PM", "Arrival: 14:05 Uhr", "2:05 p.m."]),
        ("duration", ["2 h 30 min", "150 minutes", "2:30:00", "2,5 Stunden", "PT2H30M", "2h30m"]),
        ("duration", ["1 day, 2:00:00", "26 hours", "1 día y 2 horas"]),
        ("ratio", ["16:9", "32 : 18"]),
        ("yes-no", ["no", "False", "Nein.", "Answer: No"]),
        ("choice", ["Plan B", "B", "Cheaper: (b)"]),
        ("choice", ["Thursday", "jueves", "THURSDAY"]),
        (
            "list",
            ["[2, 3]", "2, 3", "2\n3", "[2.0,3.0]", "[2 3]", "Answer:\n2\n3", "Answer: (2, 3)"],
        ),
        ("set", ["{2, 3}", "3 and 2", "x = 3 or x = 2", "x1 = 2\nx2 = 3", "The roots are 2 and 3"]),
        ("set", ["x = 2, y = 3", "y = 3\nx = 2", "{'x': 2, 'y': 3}"]),
    ],
)
def test_spellings_of_one_value_agree(kind, spellings):
    first, *rest = answers = list(map(read, spellings))
    assert [answer.type.name for answer in answers] == [kind] * len(answers)
    assert [answer.text for answer in rest if not same(first, answer)] == []


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("5 km", "5 miles"),
        ("5 km", "5"),
        ("5 mW", "5 MW"),
        ("5 m", "5 min"),
        ("5 dB/h", "5 m"),
        ("$5", "5 €"),
        ("2.5 Millionen", "2.5"),
        ("1 month", "30 days"),
        ("2026-04-16", "2027-04-16"),
        ("2026-04-16 09:00", "2026-04-16"),
        ("2:05 AM", "2:05 PM"),
        ("14:05 UTC", "14:05 CET"),
        ("26:30", "13:15"),
        ("2:30", "150 minutes"),
        ("3:4", "4:3"),
        ("[2, 3]", "[3, 2]"),
        ("{2, 3}", "{2, 3, 5}"),
        ("x = 2, y = 3", "x = 3, y = 2"),
        ("0101", "101"),
        ("97 101", "97101"),
        ("olleH", "olleh"),
        ("Plan A is cheaper", "Plan B is cheaper"),
    ],
)
def test_different_values_differ(first, second):
    assert not same(read(first), read(second))


@pytest.mark.parametrize(
    ("output", "task"),
    [
        *((each, ENGLISH) for each in ("03/04/2026", "2026-02-30", "2,3", "2*sqrt(3)", "nan")),
        *((each, ENGLISH) for each in ("5 ft 10 in", "3 (+/- 1)", "x > 5", "(2+3j)")),
        *((each, ENGLISH) for each in ("$2.5M", "yes\n7", "3 remainder 2")),
        *((each, ENGLISH) for each in ("x >= 5", "x <= 5", "x != 5", "x>=5 km")),
        *((each, ENGLISH) for each in ("pi = 3.14159...", "Primes: 2, 3, 5, ...", "0.333...")),
        ("1,234", GERMAN),
        ("1.200 €", GERMAN),
    ],
)
def test_what_has_no_single_reading_stays_whole_and_untyped(output, task):
    answer = read(output, task)
    assert (answer.type.name, str(answer)) == ("text", output)


def test_a_word_of_the_task_that_pint_cannot_parse_is_no_unit():
    question = read_question("How long is ½ of it?")
    assert not same(printed_answer("2 meters", question), printed_answer("2", question))


def test_a_bound_in_a_sentence_is_not_its_value():
    assert str(read("The number of primes <= 100 is 25", "How many primes are <= 100?")) == "25"


DAY = "import datetime as d\nday = d.date(2000, 1, 1) + d.timedelta(n)\n"
PRINTERS = {
    "number": ("print(n * 3 / 4)", lambda n: f"{n * 3 / 4:g}"),
    "quantity": ("print(n, 'km/h')", lambda n: f"{n} km/h"),
    "date": (DAY + "print(day)", lambda n: str(datetime.date(2000, 1, 1) + datetime.timedelta(n))),
    "time": ("print(f'{n % 24:02}:{n % 60:02}')", lambda n: f"{n % 24:02}:{n % 60:02}"),
    "duration": ("print(n // 60, 'h', n % 60, 'min')", lambda n: f"{n // 60} h {n % 60} min"),
    "ratio": ("print(f'{n}:{n % 7 + 1}')", lambda n: f"{n}:{n % 7 + 1}"),
    "yes-no": ("print('yes' if n % 2 else 'no')", lambda n: ("no", "yes")[n % 2]),
    "choice": ("print('Tarif', 'ABC'[n % 3])", lambda n: f"Tarif {'ABC'[n % 3]}"),
    "list": ("print([n, n + 2, 101])", lambda n: f"[{n}, {n + 2}, 101]"),
    "set": ("print(f'x = {-n} or x = {n}')", lambda n: f"x = {-n} or x = {n}"),
}
ROOTS = "import sympy\nfrom sympy.abc import x\nprint(sympy.solveset(2 * x**2 - 11 * x - 21))"
SUMS = ("n = {} + {}", "n = {}\nfor _ in range({}):\n    n += 1", "n = sum([{}, {}])")


@pytest.mark.parametrize("kind", [each.name for each in all_types()])
def test_a_verified_answer_is_the_whole_value_that_the_programs_printed(lab, kind):
    printer, expected = PRINTERS[kind]
    draw = random.Random(kind)
    for trial in range(4):
        a, b = draw.randint(100, 4000), draw.randint(100, 4000)
        label = draw.choice(("", "print('Answer:', end=' ')\n", "print('Ergebnis:', end=' ')\n"))
        slips = [trial % 2, 0, 0]
        draw.shuffle(slips)
        programs = (
            python(f"{each.format(a, b + slip)}\n{label}{printer}")
            for each, slip in zip(SUMS, slips, strict=True)
        )
        verdict = rule(lab, f"Nimm {a} und {b}. Was folgt?", *programs)
        assert (verdict.kind, verdict.answer) == (kind, expected(a + b))
        assert (verdict.status == "verified") == (not any(slips))


@pytest.mark.parametrize(
    ("task", "source"),
    [
        ("What is 45 days after 2026-03-02?", "print('2026-04-16')"),
        ("What is 45 days after 2026-03-02?", "import datetime as d\nprint(d.date(2026, 4, 16))"),
        ("What is 45 days after 2026-03-02?", "n = 45 + 2\nprint('16 April 2026')"),
        ("Is 91 prime? Say yes or no.", "print('no')"),
        ("Is 91 prime?", "rest = 91 % 7\nprint('no')"),
        ("Is 91 prime?", "print('no' if 91 % 7 else 'no')"),
        ("Is ninety-one prime?", "print(False)"),
        ("Solve x^2 - 5x + 6 = 0.", "print(sorted({2, 3}))"),
        ("Sort 9, 4 and 7.", "print([4, 7, 9])"),
        ("Sort pear and fig.", "print(['fig', 'pear'])"),
        ("Is Basic at 9 or Pro at 7 cheaper?", "cost = min(9, 7)\nprint('Pro')"),
        ("How far is 2 h at 30 km/h?", "print(60, 'km')"),
        ("When is 45 min after 14:00?", "print('14:45')"),
        ("How long are 3 runs of 50 min?", "print('2 h 30 min')"),
        ("Reduce 32 to 18.", "print('16:9')"),
    ],
)
def test_a_printed_literal_is_no_computation(lab, task, source):
    verdict = rule(lab, task, python(source))
    assert (verdict.status, verdict.camps[0].voices) == ("unverified", 0)


@pytest.mark.parametrize(
    ("task", "source", "answer"),
    [
        ("Is 2100 a leap year?", "import calendar\nprint(calendar.isleap(2100))", "False"),
        ("Is racecar a palindrome?", "s = 'racecar'\nprint(s == s[::-1])", "True"),
        ("Sort 9, 4 and 7.", "print(sorted([9, 4, 7]))", "[4, 7, 9]"),
        ("Sort pear and fig.", "print(*sorted(['pear', 'fig']), sep=', ')", "fig, pear"),
        ("Odd from 101 to 105?", "print(*range(101, 106, 2), sep=',')", "101, 103, 105"),
        ("Ist Basis zu 9 oder Pro zu 7 billiger?", "print('Pro' if 7 < 9 else 'Basis')", "Pro"),
        ("Was kosten 3 zu je 2,45 €?", "print(f'{3 * 2.45:.2f} €'.replace('.', ','))", "7.35"),
        ("2x^2 - 11x - 21 = 0?", ROOTS, "{-3/2, 7}"),
        ("Anteil von 1 an 8?", "print(f'{1 / 8:.1%}')", "12.5%"),
    ],
)
def test_a_real_computation_counts(lab, task, source, answer):
    verdict = rule(lab, task, python(source))
    assert (verdict.status, verdict.answer) == ("supported", answer)


def three(printer, prose=""):
    return [python(f"{each.format(20, 30)}\n{printer}") + prose for each in SUMS]


@pytest.mark.parametrize("whole", ["-50 and 50", "2026-02-19", "no", "50 h 10 min"])
def test_a_program_that_prints_a_part_of_the_answer_is_sent_back(lab, whole):
    verdict = rule(lab, "20 and 30?", *three("print(n)", f"Answer: {whole}"))
    assert (verdict.status, verdict.answer) == ("unverified", whole)
    assert len(verdict.evidence.repairs) == 3


@pytest.mark.parametrize("printer", ["print(n > 40)", "assert n == 50\nprint('All tests passed')"])
def test_the_output_of_a_self_test_is_not_the_answer(lab, printer):
    assert rule(lab, "20 and 30?", *three(printer, "Answer: ^[a-z]+$")).status == "unverified"


def test_a_label_that_makes_a_choice_is_a_part_of_the_answer():
    task = "Ann and Bob each threw twice. Who scored more, and how much?"
    assert not same(read("Ann: 30", task), read("Bob: 30", task))
    assert same(read("Score: 30", task), read("30", task))


def test_an_ambiguous_date_is_shown_whole_and_not_verified(lab):
    verdict = rule(lab, "20 and 30?", *three("print(f'{n // 10:02}/04/2026')"))
    assert (verdict.status, verdict.answer) == ("unverified", "05/04/2026")


def test_the_named_kind_overrides_what_is_printed(lab):
    lists = [*three("print([n, 7])")[:2], three("print([7, n])")[2]]
    assert rule(lab, "20 and 30?", *lists).status == "supported"
    assert rule(lab, "20 and 30?", *lists, kind="set").status == "verified"
    assert rule(lab, "20 and 30?", *lists, kind="number").status == "unverified"
    assert rule(lab, "20 and 30?", *three("print(n, 'km')"), kind="number").answer == "50"
