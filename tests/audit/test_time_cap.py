"""The time cap may stop the judge after any job. A check that it cuts never counts as passed."""

import itertools

import pytest

from coalboard.domain.execution import Execution
from coalboard.judging.audit import ReproductionRunner, run_users_tests
from coalboard.run import Workbench
from coalboard.runners import ProjectFiles
from tests.audit.projects import accuse, diff, fence, judged, snapshot_of

QUOTE = "    return 0 if total > 5000 else 499"
FEES = f"def shipping(total):\n{QUOTE}\n"
WITH_EXAMPLE = f'def shipping(total):\n    """\n    >>> shipping(1)\n    599\n    """\n{QUOTE}\n'
FIX = diff("fees.py", QUOTE, QUOTE.replace(">", ">="))
FREE = "from fees import shipping\nassert shipping(5000) == 0"
CHARGED = "from fees import shipping\nassert shipping(5000) == 499"
PINS = "from fees import shipping\n\ndef test_threshold():\n    assert shipping(5000) == 499\n"


class StoppingSandbox:
    """The real sandbox, with time for only so many jobs. It runs no job twice, to stay quick."""

    def __init__(self, sandbox, results, jobs):
        self.sandbox, self.results, self.jobs = sandbox, results, jobs
        self.started, self.stopped = itertools.count(), False

    def execute(self, job):
        if next(self.started) >= self.jobs:
            self.stopped = True
            return Execution("timeout")
        if repr(job) not in self.results:
            self.results[repr(job)] = self.sandbox.execute(job)
        return self.results[repr(job)]


@pytest.fixture
def statuses(sandbox):
    """The statuses given when the cap falls after each job in turn, and last with no cap."""

    def sweep(findings_with):
        results, seen = {}, []
        while True:
            stopping = StoppingSandbox(sandbox, results, jobs=len(seen))
            seen.append({finding.status for finding in findings_with(Workbench(stopping))})
            if not stopping.stopped:
                return set().union(*seen[:-1]), seen[-1]

    return sweep


def review(test, fix=FIX):
    return accuse("fees.py", QUOTE.strip(), test, fix)


@pytest.mark.parametrize(
    ("files", "reviews", "uncapped"),
    [
        ({"fees.py": FEES}, [review(FREE), fence("diff", FIX)], "verified"),
        ({"fees.py": FEES, "test_fees.py": PINS}, [review(FREE), fence("diff", FIX)], "suspected"),
        ({"fees.py": FEES}, [review(CHARGED, ""), fence("diff", FIX)], "suspected"),
        ({"fees.py": WITH_EXAMPLE}, [review(FREE)], "suspected"),
    ],
    ids=["a real defect", "a pinned behaviour", "a test of today's value", "an unmended example"],
)
def test_a_finding_whose_checks_were_cut_stays_suspected(
    statuses, tmp_path, files, reviews, uncapped
):
    target = snapshot_of(tmp_path, files, ["fees.py"])
    seen = statuses(lambda lab: judged(lab, target, *reviews).evidence.findings)
    assert seen == ({"suspected"}, {uncapped})


def test_a_seats_test_that_was_cut_is_a_gap_even_without_a_finding(sandbox, tmp_path):
    target = snapshot_of(tmp_path, {"fees.py": FEES}, ["fees.py"])
    tests = fence("python", CHARGED), fence("python", f"{CHARGED} > 0")
    evidence = judged(Workbench(StoppingSandbox(sandbox, {}, jobs=1)), target, *tests).evidence
    assert (evidence.findings, evidence.could_not_run) == ((), True)


def test_a_test_command_must_fail_twice(statuses, tmp_path):
    target = snapshot_of(tmp_path, {"fees.py": FEES, "check.py": FREE}, ["fees.py"])

    def findings_with(lab):
        runner = ReproductionRunner(ProjectFiles.of(target), lab, "python check.py")
        return run_users_tests(target, runner, "standard").findings

    assert statuses(findings_with) == ({"suspected"}, {"verified"})
