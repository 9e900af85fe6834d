"""Realistic projects under their own runners, and the user's test command."""

import json

import pytest

from coalboard.domain.replies import Code
from coalboard.runners import regression_test, run_command, run_project_tests, run_test
from tests.support.projects import edited, loose, needs_node_tools, sample

PLANS = sample("plans-pytest", "src/plans/periods.py")
CART = sample("cart-vitest", "src/cart/totals.ts")
SESSIONS = sample("sessions-jest", "src/store.js")
ROTATION = Code(
    "javascript",
    "const { SessionStore } = require('./src/store');\n"
    "let time = 0; Date.now = () => time;\n"
    "const store = new SessionStore(); store.login(0, 'ada');\n"
    "for (let n = 0; n < 40; n++) { time += 1200000; store.rotate(n, n + 1); }\n"
    "assert.strictEqual(store.userOf(40), null);",
)

BUGS = [
    pytest.param(
        PLANS,
        Code(
            "python",
            "from datetime import date\n"
            "assert period_on(date(2025, 1, 31), date(2025, 3, 1)).end.day == 31",
        ),
        ("add_months(start, 1)", "add_months(anchor, months + 1)"),
        ("28", "31"),
        "pytest",
        id="pytest",
    ),
    pytest.param(
        CART,
        Code(
            "typescript",
            "import { discount } from './src/cart/totals';\n"
            "const half = { kind: 'percent', percent: 50 };\n"
            "expect(discount(100, [half, half])).toBe(75);",
        ),
        ("percentOf(amount,", "percentOf(left,"),
        ("100", "75"),
        "npm test",
        id="vitest",
        marks=needs_node_tools,
    ),
    pytest.param(
        SESSIONS,
        ROTATION,
        (
            "this.#sessions.delete(token);\n    this.login(freshToken, user);",
            "this.#sessions.set(freshToken, this.#sessions.get(token)).delete(token);",
        ),
        ('"ada"', "null"),
        "npm test",
        id="jest",
        marks=needs_node_tools,
    ),
]


@pytest.mark.parametrize(("project", "test", "fix", "compared", "command"), BUGS)
def test_a_reproduction_fails_until_the_fix_and_joins_the_suite(
    lab, project, test, fix, compared, command
):
    found = run_test(lab, project, test)
    assert (found.outcome, found.failure.compared) == ("failed", compared), found
    own = run_project_tests(lab, project, [project.subject])
    assert own.outcome == "passed", own
    kept = regression_test(project, test, "the bug")
    suite = run_command(lab, edited(project, *fix).changed({kept.path: kept.source}), command)
    assert (suite.outcome, len(suite.passed_tests)) == ("passed", len(own.passed_tests) + 1), suite


def test_the_projects_tests_name_what_a_change_breaks(lab):
    result = run_project_tests(lab, edited(PLANS, "day < anchor", "False"), [PLANS.subject])
    assert result.failed_tests == {"tests/test_periods.py::test_no_period_before_the_start"}
    assert run_project_tests(lab, loose({"m.py": "", "test_other.py": "x = 1"}), ["m.py"]) is None


def test_the_nearest_project_of_a_monorepo_gives_the_fixtures_and_settings(lab):
    inner = {f"services/billing/{path}": PLANS.read(path) for path in PLANS.paths}
    outer = {"tests/conftest.py": "raise SystemExit", "pyproject.toml": "[tool.pytest.ini_options]"}
    project = PLANS.changed({**dict.fromkeys(PLANS.paths), **inner, **outer})
    test = Code("python", "def test_it(basic):\n    assert basic.monthly_cents == 3000")
    result = run_test(lab, project.about(f"services/billing/{PLANS.subject}"), test)
    assert (result.outcome, result.passed_tests) == ("passed", {"test_it"}), result


@needs_node_tools
def test_the_nearest_package_chooses_the_runner_which_compiles_jsx_and_decorators(lab):
    source = (
        "const h = (tag: string) => tag;\nconst keep = (target: any) => target;\n"
        "export @keep class View { render() { return <b />; } }"
    )
    options = {"experimentalDecorators": True, "jsx": "react", "jsxFactory": "h"}
    files = {
        "web/package.json": '{"type": "module", "scripts": {"test": "vitest"}}',
        "web/tsconfig.json": json.dumps({"compilerOptions": options}),
        "web/view.tsx": source,
    }
    test = Code("typescript", "assert.equal(new View().render(), 'b');")
    result = run_test(lab, SESSIONS.changed(files).about("web/view.tsx"), test)
    assert result.outcome == "passed", result
    assert "RUN" in result.output


@needs_node_tools
def test_a_test_may_use_import_where_jest_has_no_compiler(lab):
    files = {"package.json": '{"jest": {}}', "m.js": "exports.one = () => 1;"}
    test = Code("javascript", "import { one } from './m';\nexpect(one()).toBe(1);")
    result = run_test(lab, SESSIONS.changed(files).about("m.js"), test)
    assert result.outcome == "passed", result


def test_a_runner_that_is_not_installed_is_named_with_its_mend(lab):
    project = loose({"m.js": "", "package.json": '\ufeff{"devDependencies": {"jest": "29"}}'})
    result = run_test(lab, project, Code("javascript", "test('a', () => expect(1).toBe(1));"))
    assert result.outcome == "unavailable"
    assert "npm install" in result.summary


def test_a_plugin_that_pytest_lacks_is_no_fault_of_the_test(lab):
    project = PLANS.changed({"pytest.ini": "[pytest]\naddopts = --no-such-plugin"})
    test = Code("python", "def test_it(): pass")
    assert (
        run_test(lab, project.changed({"tests/conftest.py": None}), test).outcome == "unavailable"
    )


def test_a_regression_test_never_takes_an_existing_path():
    test = Code("python", "def test_it(): pass", "tests/test_periods.py")
    assert regression_test(PLANS, test, "a").path == "tests/test_periods_2.py"


def test_a_failing_command_names_its_tests_and_the_place_in_the_source(lab):
    result = run_command(lab, edited(PLANS, "day.year * 12", "day.years * 12"), "pytest | tail -99")
    assert (result.outcome, result.failure.path, result.failure.line) == (
        "failed",
        PLANS.subject,
        22,
    )
    assert result.passed_tests == {"tests.test_periods::test_no_period_before_the_start"}
    assert len(result.failed_tests) == 4


@pytest.mark.parametrize(
    ("command", "outcome"),
    [
        ("python -m unittest", "broken"),
        ("python -m no_such_runner", "unavailable"),
        ("no-such-program", "unavailable"),
        ("python -c 'import os; os.environ[\"KEY\"]' 2>&1", "unavailable"),
        ("exit 1", "failed"),
        ("true", "passed"),
    ],
)
def test_a_command_that_cannot_run_is_no_failure(lab, command, outcome):
    assert run_command(lab, loose({"m.py": ""}), command).outcome == outcome


def test_pytests_diff_of_two_values_stays_out_of_the_summary(lab):
    test = Code("python", "def test_it():\n    assert [(1, 10)] == [(1, 3)]")
    summary = run_test(lab, PLANS, test).summary
    assert summary == "The test failed with AssertionError: assert [(1, 10)] == [(1, 3)]."
