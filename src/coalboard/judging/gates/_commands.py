"""The user's own commands as gates: a SARIF log on standard output, or else the exit code."""

import json
import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import unquote, urlsplit

from coalboard.domain.execution import MEBIBYTE, Execution, Job, Limits
from coalboard.domain.plan import GateCommand
from coalboard.domain.rulings import Check, Evidence, Finding, Severity
from coalboard.judging.gates._gate import Project, Rule
from coalboard.runners.results import DENIED
from coalboard.text import clip, counted

EXIT_CODE_RULE = "command"

_LIMITS = Limits(
    cpu_seconds=300,
    wall_seconds=600,
    memory_bytes=2048 * MEBIBYTE,
    processes=256,
    file_bytes=256 * MEBIBYTE,
    output_bytes=16 * MEBIBYTE,
)
_CANNOT_RUN = (126, 127)
# A program, a script or a package is missing. A missing `./module` is the project's own defect.
_NOT_FOUND = re.compile(
    r"^\S+: \d+: (?:\S+: not found|cannot open .*)\Z"  # sh
    r"|^.*: (?:No module named|can't open file) .*\Z"  # Python
    r"|^Error(?:: Cannot find module '[^.]| \[\w+\]: Cannot find package ).*"  # Node
    r"|^npm \S+ (?:[Mm]issing script|code ENOTCACHED).*",
    re.MULTILINE,
)
_SEVERITIES: dict[str, Severity] = {"error": "high", "warning": "medium"}


def run_commands(
    project: Project, scope: Collection[str], commands: Sequence[GateCommand]
) -> Evidence:
    if not commands or project.lab is None:
        return Evidence()
    jobs = [
        Job("shell", gate.command, project.overlay, tree=project.tree, limits=_LIMITS)
        for gate in commands
    ]
    runs = zip(commands, project.lab.execute_all(jobs), strict=True)
    return sum((_evidence(*run, project, set(scope)) for run in runs), Evidence())


def _evidence(gate: GateCommand, run: Execution, project: Project, scope: set[str]) -> Evidence:
    """The evidence from one command's run: its SARIF results, or else its exit code."""
    output = clip(f"{run.stdout}\n{run.stderr}".strip(), 4000)
    summary = f"{gate.name}: exit code {run.exit_code}"
    check = Check("gate", "passed", summary, language="shell", code=gate.command, output=output)
    if why := _why_not_run(run):
        return _not_run(gate, check, why)
    try:
        results = list(_sarif_findings(gate, run.stdout, project))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        return _not_run(gate, check, f"its SARIF log is unusable ({error})")
    if results:
        findings = tuple(f for f in results if f.path in scope or f.path not in project.paths)
        summary = f"{gate.name}: {counted(len(findings), 'result')} in scope, of {len(results):,}"
        check = replace(check, outcome="inconclusive" if findings else "passed", summary=summary)
        return Evidence(findings, (check,))
    if run.succeeded:
        return Evidence(checks=(check,))
    check = replace(check, outcome="failed")
    claim = f"The gate {gate.name} fails: `{gate.command}` exits with code {run.exit_code}."
    reason = "The command was run in the sandbox."
    finding = Finding(
        "verified", EXIT_CODE_RULE, ".", 1, claim, "high", reason=reason, evidence=(check,)
    )
    return Evidence((finding,), (check,))


def _why_not_run(run: Execution) -> str | None:
    """What kept the command from judging the project. None if it ran."""
    errors = run.stderr.strip()
    if run.end == "unavailable":
        return errors
    if run.end != "exited":
        return f"it reached the sandbox's limit ({run.end})"
    if run.exit_code in _CANNOT_RUN:
        last_line = clip(errors.rpartition("\n")[2], 300)
        return f"it cannot run in the sandbox ({last_line or run.exit_code})"
    if run.exit_code and (cause := _NOT_FOUND.search(errors) or DENIED.search(errors)):
        return f"it cannot run in the sandbox ({clip(cause[0], 300)})"
    return None


def _not_run(gate: GateCommand, check: Check, why: str) -> Evidence:
    gap = f"the gate {gate.name} did not run: {why}"
    check = replace(check, outcome="inconclusive", summary=gap)
    return Evidence(checks=(check,), not_checked=(gap,), could_not_run=True)


def _sarif_findings(gate: GateCommand, stdout: str, project: Project) -> Iterator[Finding]:
    """The findings of a SARIF log, which may follow a banner. Other output has none."""
    if '"runs"' not in stdout or not ('"tool"' in stdout or "sarif" in stdout):
        return
    start = 0 if stdout.lstrip("\ufeff \t\r\n").startswith("{") else stdout.index("\n{")
    log, _ = json.JSONDecoder().raw_decode(stdout, stdout.index("{", start))
    for run in log["runs"]:
        results = run.get("results") or ()
        if not results and any(
            call.get("executionSuccessful") is False for call in run.get("invocations", ())
        ):
            raise ValueError("the tool says that it failed")
        rules = {rule.get("id"): rule for rule in run["tool"]["driver"].get("rules", ())}
        for result in results:
            if result.get("kind", "fail") in ("fail", "open", "review"):
                yield _finding(gate, result, rules.get(result.get("ruleId"), {}), project)


def _finding(
    gate: GateCommand, result: dict[str, Any], about: dict[str, Any], project: Project
) -> Finding:
    level = result.get("level") or about.get("defaultConfiguration", {}).get("level", "warning")
    tags = about.get("properties", {}).get("tags", ())
    rule = Rule(
        f"{gate.name}:{result.get('ruleId', 'result')}",
        "suspected",
        _SEVERITIES.get(level, "low"),
        "security" if "security" in tags else "correctness",
        f"Reported by {gate.name}. CoalBoard cannot tell whether its rule is exact.",
    )
    place = (result.get("locations") or [{}])[0].get("physicalLocation", {})
    path = _project_path(place.get("artifactLocation", {}).get("uri", "."), project.paths)
    line = int(place.get("region", {}).get("startLine", 1))
    claim = clip(str(result.get("message", {}).get("text", rule.name)), 600)
    if path in project.paths:
        finding = project.file(path).finding(rule, line, claim)
    else:
        finding = Finding(rule.status, rule.name, path, line, claim, rule.severity)
    suppressed = any(s.get("status") != "rejected" for s in result.get("suppressions") or ())
    return replace(finding, waived="suppressed" if suppressed else "")


def _project_path(uri: str, paths: Collection[str]) -> str:
    """The longest tail of a tool's path that is a file of the project, or else the path."""
    path = posixpath.normpath(unquote(urlsplit(uri).path))
    parts = path.split("/")
    tails = ("/".join(parts[start:]) for start in range(len(parts) if path[0] == "/" else 1))
    return next((tail for tail in tails if tail in paths), path)
