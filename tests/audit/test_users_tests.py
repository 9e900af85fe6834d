import pytest

from coalboard.judging.audit import ReproductionRunner, run_users_tests
from coalboard.runners import ProjectFiles
from tests.audit.projects import snapshot_of

FEES = "def fee(cents):\n    rate = 3\n    return cents * rate // 100\n"
COMMAND = "python -m unittest check"


@pytest.fixture
def run(tmp_path, lab):
    def run_tests(expected, command=COMMAND, rigor="standard"):
        case = f"class T(unittest.TestCase):\n    def test_fee(self):\n        assert {expected}\n"
        target = snapshot_of(
            tmp_path, {"fees.py": FEES, "check.py": f"import unittest, fees\n{case}"}, ["fees.py"]
        )
        return run_users_tests(
            target, ReproductionRunner(ProjectFiles.of(target), lab, command), rigor
        )

    return run_tests


def test_failing_tests_are_a_verified_finding(run):
    [finding] = run("fees.fee(100) == 2").findings
    assert (finding.status, finding.path, finding.line) == ("verified", "check.py", 4)
    assert "test_fee" in finding.claim


@pytest.mark.parametrize(
    "command",
    [
        "no-such-runner",
        "python -m absent",
        "python -m unittest",
        """printf 'import os\\nos.environ["DB"]' > t.py; python t.py""",
    ],
)
def test_a_command_that_runs_no_tests_starves_the_audit(run, command):
    evidence = run("True", command)
    assert (evidence.findings, evidence.could_not_run) == ((), True)
    assert command in evidence.not_checked[0]


@pytest.mark.parametrize(("expected", "gaps"), [("fees.fee(100) == 3", 0), ("True", 1)])
def test_at_nasa_passing_tests_must_be_able_to_fail(run, expected, gaps):
    assert len(run(expected, rigor="nasa").not_checked) == gaps
