"""Runs an answer's code in the sandbox. A probe is a script here that tests one function."""

import json
from importlib.resources import files
from typing import Any

from coalboard.bench.problem import UnscorableError
from coalboard.domain.execution import Execution, Job, Sandbox


def run_job(sandbox: Sandbox, job: Job) -> Execution:
    """Runs the job. Raises UnscorableError if it timed out or the sandbox cannot run it."""
    execution = sandbox.execute(job)
    if execution.inconclusive:
        why = execution.stderr.strip() if execution.end == "unavailable" else "It timed out."
        raise UnscorableError(f"The answer could not be run. {why}")
    return execution


def probe(sandbox: Sandbox, name: str, script: str, **given: str) -> dict[str, Any]:
    """Returns what `NAME.js` observed. `fault` says why the function does not work at all."""
    folder = files(__package__)
    source = "\n".join((folder / f"{part}.js").read_text("utf-8") for part in (name, "harness"))
    job = Job("javascript", source, stdin=json.dumps({"script": script, **given}))
    execution = run_job(sandbox, job)
    started, _, report = execution.report.partition("\n")
    if started != "started":
        raise UnscorableError(f"The probe did not start: {execution.stderr.strip()[-200:]}")
    if not report:
        return {"fault": "It never returns."}
    observed: dict[str, Any] = json.loads(report)
    if observed.get("fault") and observed.get("missing"):
        raise UnscorableError(f"The answer needs the package {observed['missing']}.")
    return observed
