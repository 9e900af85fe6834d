"""Plain scripts, as models write them."""

import pytest

from coalboard.domain.replies import Code
from coalboard.runners import ProjectFiles, regression_test, run_test
from tests.audit.projects import snapshot_of
from tests.support.projects import loose

FEE = "def fee(n):\n    return n // 50\n"
PY = {"m.py": FEE}
JS = {"m.js": "function fee(n) { return Math.floor(n / 50); }\n"}
ESM = {"lib/m.js": "export const fee = (n) => Math.floor(n / 50);\n"}
TS = {
    "src/m.ts": "import { Rate } from '@/rate';\nexport const fee = (n: number) => n / Rate.Low;",
    "src/rate.ts": "export enum Rate { Low = 50 }",
    "tsconfig.json": '{ // aliases\n"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}',
}
# Each expects WANT of fee(100).
SCRIPTS = [
    (PY, "assert fee(100) == WANT"),
    (PY, "import sys\nsys.exit(0 if m.fee(100) == WANT else 1)"),
    (PY, "def check():\n    if fee(100) != WANT:\n        raise Exception('wrong')"),
    (PY, "async def go(): return fee(100)\nassert await go() == WANT"),
    (PY, "n = int('1')\ndef up():\n    global n\n    n += 1\nup()\nassert fee(50 * n) == WANT"),
    (PY, "if __name__ == '__main__':\n    assert fee(len('''\n''') * 100) == WANT"),
    (PY, "def test_it():\n    assert fee(100) == pytest.approx(WANT)\npytest.main([__file__])"),
    ({"src/shop/m.py": FEE, "src/shop/__init__.py": ""}, "import shop.m\nassert fee(100) == WANT"),
    ({"price-list.py": FEE}, "from price_list import fee\nassert fee(100) == WANT"),
    ({"tools/m.py": FEE}, "from m import fee\nassert fee(100) == WANT"),
    (JS, "assert.strictEqual(fee(100), WANT)"),
    (JS, "if (fee(100) !== WANT) process.exitCode = 1;"),
    (JS, "async function main() { await 0; console.assert(fee(100) === WANT); }\nmain();"),
    (JS, "describe('fee', () => { it('is', (done) => { assert(fee(100) == WANT); done(); }); });"),
    (ESM, "import { fee } from './lib/m';\nif (await fee(100) !== WANT) throw new Error('no');"),
    (ESM, "import { fee } from './m.js';\nfunction testFee() { assert.equal(fee(100), WANT); }"),
    (ESM, "import assert from 'node:assert';\nassert(fee);\nconsole.assert(fee(100) === WANT);"),
    (TS, "import { fee } from './src/m';\nconst n: number = fee(100);\nassert.equal(n, WANT);"),
]


def code(files, source):
    return Code("python" if next(iter(files)).endswith(".py") else "javascript", source)


def cases(rows):
    return [
        pytest.param(*row, id=row[1][:40], marks=[pytest.mark.node] * ("py" not in min(row[0])))
        for row in rows
    ]


@pytest.mark.parametrize(("files", "source"), cases(SCRIPTS))
def test_a_script_and_its_regression_test_tell_right_from_wrong(lab, files, source):
    project = loose(files)
    for want, outcome in (("2", "passed"), ("3", "failed")):
        test = code(files, source.replace("WANT", want))
        for each in (test, regression_test(project, test, "fee")):
            result = run_test(lab, project, each)
            assert result.outcome == outcome, (each.source, result)
            assert outcome == "passed" or result.failure.is_assertion


ENDINGS = [
    ({"m.py": "import sys\ndef f(): sys.exit(0)"}, "f()\nassert False", "broken"),
    ({"m.py": "def f(): pass\n1 / 0"}, "import m", "broken"),
    ({"m.py": "def f(:"}, "import m", "broken"),
    ({"m.py": "import no_such_package"}, "import m", "unavailable"),
    ({"m.py": "import os\ndef f(): os.environ['RATE']"}, "f()", "unavailable"),
    ({"m.py": "import os\ndef f(): return os.getenv('RATE')"}, "assert f() == 1", "failed"),
    ({"m.py": "def f(): raise OSError(101, 'Network is unreachable')"}, "f()", "unavailable"),
    ({"m.py": "def f(): bytes(1 << 40)"}, "f()", "exhausted"),
    (
        {"m.py": "async def f(): await __import__('asyncio').Event().wait()"},
        "await f()",
        "exhausted",
    ),
    (PY, "assert undefined_name", "broken"),
    (PY, "import os\nos._exit(1)", "failed"),
    (PY, "threading.Thread(target=fee, args=[None]).start()", "failed"),
    (PY, "def test_it(monkeypatch): pass", "unavailable"),
    ({"m.js": "null.x; exports.f = 1"}, "require('./m')", "broken"),
    ({"m.mjs": "null.x; export const f = 1"}, "import './m.mjs'", "broken"),
    ({"m.js": "require('no-such-package')"}, "require('./m')", "unavailable"),
    ({"m.js": "const f = () => process.exit(0)"}, "f(); assert(false)", "broken"),
    ({"m.js": "const f = () => new Promise(() => {})"}, "(async () => await f())()", "exhausted"),
    ({"m.js": "const f = () => new Promise(() => {})"}, "it('ends', () => f())", "exhausted"),
    ({"m.ts": "@sealed export class A {}"}, "new A()", "unavailable"),
    (JS, "expect(fee(1)).toBe(1)", "broken"),
    (JS, "it('a', () => {}); it('b', () => process.exit(0)); it('c', () => fee(1n))", "broken"),
    (JS, "setTimeout(() => assert.equal(fee(100), 3), 5)", "failed"),
]


@pytest.mark.parametrize(("files", "source", "outcome"), cases(ENDINGS))
def test_how_a_script_ends(lab, files, source, outcome):
    result = run_test(lab, loose(files), code(files, source))
    assert result.outcome == outcome, result


@pytest.mark.parametrize(
    ("files", "source"),
    cases(
        [
            (PY, "print('hi')\nassert fee(100) == 3"),
            (JS, "console.log('hi'); assert.equal(fee(100), 3)"),
        ]
    ),
)
def test_both_sides_of_a_failed_equality_are_reported(lab, files, source):
    result = run_test(lab, loose(files), code(files, source))
    assert (result.failure.compared, result.printed) == (("2", "3"), "hi\n")


@pytest.mark.parametrize(
    ("files", "source"),
    cases(
        [
            (PY, "try: fee(None)\nexcept Exception: sys.exit(1)"),
            (JS, "(async () => fee(1n))().catch((e) => { console.error(e); process.exit(1); })"),
        ]
    ),
)
def test_a_crash_that_a_script_turns_into_an_exit_code_is_still_a_crash(lab, files, source):
    failure = run_test(lab, loose(files), code(files, source)).failure
    assert (failure.error, failure.is_assertion) == ("TypeError", False)


def test_the_environment_reaches_the_script(lab):
    test = Code("python", "assert time.timezone == -9 * 3600")
    assert run_test(lab, loose(PY), test, {"TZ": "JST-9"}).outcome == "passed"


def test_what_no_runner_takes_is_not_run(lab):
    assert run_test(lab, loose(PY), Code("cobol", "STOP RUN.")).outcome == "broken"
    assert run_test(lab, loose(PY), Code("python", "pass", "../out.py")).outcome == "broken"


def test_cached_code_of_a_large_package_never_stands_in_for_a_fix(tmp_path, lab):
    files = {f"big/part_{number}.py": "" for number in range(20)}
    files |= {"big/__init__.py": "", "big/limit.py": "LIMIT = 1\n"}
    project = ProjectFiles.of(snapshot_of(tmp_path, files)).about("big/limit.py")
    cached = "import os\nassert os.listdir(os.environ['XDG_CACHE_HOME'])\n"
    test = Code("python", f"{cached}from big.limit import LIMIT\nassert LIMIT == 2")
    assert run_test(lab, project, test).failure.compared == ("1", "2")
    fixed = project.changed({"big/limit.py": "LIMIT = 2\n"})
    assert run_test(lab, fixed, test).outcome == "passed"


@pytest.mark.parametrize(
    ("source", "imports_it"),
    [
        ("import('./lib/m.js').then(({ fee }) => assert.equal(fee(100), 2));", False),
        ("[1].map((fee) => fee);\nassert.equal(fee(100), 2);", True),
    ],
)
def test_a_staged_test_does_not_import_a_name_that_is_only_a_parameter(source, imports_it):
    project = ProjectFiles(None, (), str, ESM, subject="lib/m.js")
    staged = regression_test(project, Code("javascript", source), "fee")
    assert ("{ fee }" in staged.source.partition("\ntest(")[0]) == imports_it


@pytest.mark.node
def test_a_summary_gives_the_two_values_and_not_their_diff(lab):
    project = ProjectFiles(None, (), str, JS, subject="m.js")
    test = Code("javascript", "assert.strictEqual(`fee ${fee(100)} cents`, 'fee 3 cents')")
    summary = run_test(lab, project, test).summary
    assert summary.endswith("strictly equal: 'fee 2 cents' != 'fee 3 cents'."), summary
