import pytest

from coalboard.domain.rulings import Evidence
from coalboard.judging.gates import run_example_gates, run_gates
from coalboard.run import Workbench
from coalboard.runners import ProjectFiles
from coalboard.sandbox import open_sandbox


def module(doc, body, head="def f(x=0):"):
    lines = "".join(f"    {line}\n" for line in doc.split("\n"))
    imports = "import asyncio, datetime, decimal, os, random"
    return f'{imports}\n{head}\n    r"""Does it.\n\n{lines}    """\n    {body}\n'


def outcome(evidence):
    findings = [f.status for f in evidence.findings if f.rule == "docstring-example"]
    return findings[0] if findings else "not checked" if evidence.not_checked else "right"


CASES = [
    (">>> f(2)\n4", "return x * 2", "right"),
    (">>> f(2)\n4", "return x * 3", "verified"),
    (">>> f(2)\n4", "x * 2", "verified"),
    (">>> f(0)\n4", "return 1 / x", "verified"),
    (">>> f()\n'a b'", "return 'a  b'", "verified"),
    (">>> f()\n[1, 2]", "return [2, 1]", "verified"),
    (">>> f()\n2.68", "return 2.67", "verified"),
    (">>> f()\nHello, you", "print('Hi, you')", "verified"),
    (">>> f()\nDecimal('1.50')", "return decimal.Decimal('1.75')", "verified"),
    (">>> f()\nTraceback (most recent call last):\nValueError: no", "return 1", "verified"),
    (">>> f()\nTraceback (most recent call last):\nKeyError: 1", "return {}[2]", "right"),
    ('>>> f()\n{"b": {2, 1}, "a": 0.3}', "return {'a': 0.1 + 0.2, 'b': {1, 2}}", "right"),
    (">>> f()\n4  # doubled\nAnd so on.", "return 4", "right"),
    (">>> f()\n[0, 1, ..., 9]", "return list(range(10))", "right"),
    (">>> f()\n<object object at 0x1234>", "return object()", "right"),
    (">>> f()", "return 4", "right"),
    (">>> f()\n3.14", "return 3.14159", "suspected"),
    (">>> f()\na list of things", "return [1]", "suspected"),
    (">>> f()\n['a', 'b', 'c']", "return list({'c', 'b', 'a'})[::-1] + []", "unordered"),
    (">>> f()  # doctest: +SKIP\n4", "return 5", "not checked"),
    (">>> f(cart)\n4", "return 5", "not checked"),
    (">>> import absent\n>>> f()\n4", "return 5", "not checked"),
    (">>> f()\n4", "return open('absent.txt').read()", "not checked"),
    (">>> f()\nTrue", "return os.path.exists('absent.txt')", "not checked"),
    (">>> f()\n'prod'", "return os.environ.get('STAGE')", "not checked"),
    (">>> f()\n7", "return random.randint(1, 1)", "not checked"),
    (">>> f()\n1999", "return datetime.date.today().year", "not checked"),
    (">>> f()\n4", "raise NotImplementedError", "not checked"),
    ("f(2) => 4", "return x * 3", "verified"),
    ("- `f(2)` returns `4`.", "return x * 2", "right"),
    ("f(2) => 4 on Sundays\nf(n) = 1", "return 5", "right"),
    ("If the rate is doubled:\nf(2) => 4", "return 5", "right"),
    (r"f(2) => '\033[1m\U0001F600'", r"return '\033[1m\U0001F600'", "right"),
    ("f(2) == 4", "return x * 3", "verified"),
    (">>> f(2) == 4", "return x * 3", "verified"),
    ("So f(2) should return 4, because it doubles.", "return x * 3", "verified"),
    ("Input: x = 2\nOutput: 4", "return x * 3", "verified"),
    ("f(-1) raises ValueError", "return x", "verified"),
    ("A second call to f(1) raises RuntimeError.", "return x", "right"),
    ("2 -> 4", "return x * 3", "suspected"),
    ("f(1) = 3", "return [1, 3]", "suspected"),
    ("f(2) returns 4 when the cache is warm.", "return 5", "right"),
]


def test_examples(project, lab):
    files = {f"m{number}.py": module(doc, body) for number, (doc, body, _) in enumerate(CASES)}
    evidence = run_gates(project(files), lab)
    got = []
    for path, (doc, body, expected) in zip(files, CASES, strict=True):
        own = Evidence(
            tuple(each for each in evidence.findings if each.path == path),
            not_checked=tuple(each for each in evidence.not_checked if each.startswith(path)),
        )
        is_unordered = expected == "unordered" and outcome(own) in ("right", "not checked")
        got.append((doc, body, expected if is_unordered else outcome(own)))
    assert got == CASES


def test_an_example_keeps_the_spelling_that_baselines_know(project, lab):
    (finding,) = run_gates(project({"a.py": module('f("a") => "b"', "return x")}), lab).findings
    assert finding.claim == """The example `f("a")` gives 'a', but the docstring says 'b'."""


def test_examples_run_on_changed_files_without_a_tree(lab):
    files = {"a.py": module("f(2) => 4", "return x * 3"), "b.py": module("Nothing.", "return 1")}
    wrong = ProjectFiles(None, (), str, files)
    assert outcome(run_example_gates(wrong, lab, files)) == "verified"
    mended = wrong.changed({"a.py": module("f(2) => 4", "return x * 2")})
    assert outcome(run_example_gates(mended, lab, files)) == "right"
    assert run_example_gates(wrong, Workbench(open_sandbox("none")), ["b.py"]) == Evidence()


@pytest.mark.parametrize("call", ["await f(2)", "asyncio.run(f(2))", "f(2)"])
def test_async_examples(project, lab, call):
    files = {
        name: module(f">>> {call}\n{stated}", "return await asyncio.sleep(0, x)", "async def f(x):")
        for name, stated in (("right.py", 2), ("wrong.py", 3))
    }
    evidence = run_gates(project(files), lab)
    assert [(f.status, f.path) for f in evidence.findings] == [("verified", "wrong.py")]
    assert evidence.not_checked == ()


def test_a_method_in_a_src_package(project, lab):
    files = {
        "src/shop/__init__.py": "",
        "src/shop/rates.py": "VAT = 3\n",
        "src/shop/cart.py": '''\
            from .rates import VAT

            class Cart:
                def total(self):
                    """\\
                    >>> cart = Cart()
                    >>> cart.total()
                    2
                    """
                    return VAT
            ''',
    }
    (finding,) = run_gates(project(files), lab).findings
    assert (finding.status, finding.line, finding.quote) == ("verified", 7, ">>> cart.total()")
    assert "gives 3" in finding.claim


@pytest.mark.parametrize(
    "forgery",
    [
        "print('1 passed'); raise SystemExit(0)",
        "os._exit(0)",
        """os.write(3, b'{"end": ""}'); os._exit(0)""",
    ],
)
def test_a_module_cannot_forge_a_pass(project, lab, forgery):
    evidence = run_gates(project({"a.py": module(">>> f()\n4", "return 5") + forgery}), lab)
    assert outcome(evidence) == "not checked"


def test_without_a_sandbox_only_files_with_examples_could_not_run(project):
    lab = Workbench(open_sandbox("none"))
    assert not run_gates(project({"a.py": module("Nothing.", "return 5")}), lab).could_not_run
    evidence = run_gates(project({"a.py": module(">>> f()\n4", "return 5")}), lab)
    assert evidence.could_not_run
    assert outcome(evidence) == "not checked"


@pytest.mark.parametrize(
    ("path", "function", "expected"),
    [
        ("a.js", "function f(x) { return x * 2; }", "right"),
        ("a.js", "function f(x) { return x * 3; }\nmodule.exports = { f };", "verified"),
        ("a.ts", "export const f = async (x: number) => x * 3;", "verified"),
        ("a.js", "function f(x) { return Math.floor(Math.random()); }", "suspected"),
        ("a.js", "function f(x) { return absent(x); }", "not checked"),
    ],
)
@pytest.mark.node
def test_jsdoc_examples(project, lab, path, function, expected):
    text = f"/**\n * @example\n * f(2); // => 4\n */\n{function}\n"
    evidence = run_gates(project({path: text}), lab)
    assert outcome(evidence) == expected
    assert {finding.line for finding in evidence.findings} <= {3}


def test_examples_run_whatever_the_case_of_the_suffix(project, lab):
    assert (
        outcome(run_gates(project({"A.PY": module(">>> f()\n1", "return 2")}), lab)) == "verified"
    )


def test_a_doubled_backslash_verifies_only_in_a_raw_docstring(project, lab):
    raw = module(r"f(1) => 'a\\nb'", r"return 'a\nb'")
    assert outcome(run_gates(project({"a.py": raw}), lab)) == "verified"
    assert outcome(run_gates(project({"a.py": raw.replace('r"""', '"""')}), lab)) == "suspected"
