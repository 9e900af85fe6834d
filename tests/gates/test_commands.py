import json

import pytest

from coalboard.judging.gates import GateCommand, run_gates


def sarif(*results, **run):
    tool = {
        "driver": {"name": "scan", "rules": [{"id": "R1", "properties": {"tags": ["security"]}}]}
    }
    return json.dumps({"version": "2.1.0", "runs": [{"tool": tool, "results": results, **run}]})


def run(project, lab, command, log=""):
    target = project({"src/a b.c": "one\ntwo\n", "scan.log": log})
    return target, run_gates(target, lab, [GateCommand("scan", command)])


def test_sarif_results_become_findings(project, lab):
    place = {"artifactLocation": {"uri": "file:///any/src/a%20b.c"}, "region": {"startLine": 2}}
    result = {"ruleId": "R1", "level": "error", "message": {"text": "Overflow."}}
    log = sarif({**result, "locations": [{"physicalLocation": place}]}, {**result, "kind": "pass"})
    _, evidence = run(project, lab, "echo scanning; cat scan.log; exit 1", log)
    (finding,) = evidence.findings
    assert (finding.rule, finding.path, finding.quote) == ("scan:R1", "src/a b.c", "two")
    assert (finding.status, finding.severity, finding.category) == ("suspected", "high", "security")


def test_the_exit_code_decides_otherwise_and_the_command_has_a_copy(project, lab):
    target, evidence = run(project, lab, "rm scan.log && echo bad && exit 3", "kept")
    (finding,) = evidence.findings
    assert (finding.status, finding.evidence[0].output) == ("verified", "bad")
    assert target.read("scan.log") == "kept"
    _, evidence = run(project, lab, "true")
    assert (evidence.findings, evidence.checks[-1].outcome) == ((), "passed")


@pytest.mark.parametrize(
    ("command", "log"),
    [
        ("no-such-linter", ""),
        ("no-such-linter | tee out; test -s out", ""),
        ("sh tools/check.sh", ""),
        ("python3 tools/check.py", ""),
        pytest.param("node tools/check.js", "", marks=pytest.mark.node),
        pytest.param("node -e 'require(\"no-such-linter\")'", "", marks=pytest.mark.node),
        ("cat scan.log >&2; exit 1", 'npm error Missing script: "lint"\nnpm error\n'),
        ("cat scan.log >&2; exit 1", "npm error code ENOTCACHED\nnpm error request failed\n"),
        ("cat scan.log", sarif()[:-3]),
        ("cat scan.log", sarif(invocations=[{"executionSuccessful": False}])),
    ],
)
def test_a_command_that_cannot_run_is_never_clean(project, lab, command, log):
    _, evidence = run(project, lab, command, log)
    assert evidence.could_not_run
    assert evidence.findings == ()
    assert "scan did not run" in evidence.not_checked[0]


@pytest.mark.parametrize(
    ("command", "log"),
    [
        ("sh -n scan.log", "if then fi ("),
        ("cat scan.log; exit 2", "a.ts(1,9): error TS2307: Cannot find module 'b'."),
        ("cat scan.log >&2; exit 1", "Error: Cannot find module './removed'"),
    ],
)
def test_a_complaint_about_the_project_is_a_failure(project, lab, command, log):
    _, evidence = run(project, lab, command, log)
    assert [finding.status for finding in evidence.findings] == ["verified"]
