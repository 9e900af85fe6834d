"""A ruling as SARIF 2.1.0, with every property that GitHub code scanning asks for."""

import hashlib
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from coalboard.domain.rulings import SEVERITIES, Finding, Ruling
from coalboard.report.entries import WAIVERS, check_entry
from coalboard.text import clip, inert

Json = dict[str, Any]

MAX_RESULTS = 25_000
_LONGEST_MESSAGE = 2000
_SECURITY_SCORES = {"critical": "9.5", "high": "8.0", "medium": "5.5", "low": "2.0"}
_INCOMPLETE_EXIT = 3
_HELP = (
    "A verified finding was shown to be real by an exact check or by running its evidence. "
    "A suspected one was neither shown nor refuted. `coalboard show RUN` prints the evidence."
)


def as_sarif(ruling: Ruling) -> Json:
    """Returns the SARIF log. It leaves refuted findings out, and marks waived ones suppressed."""
    from importlib.metadata import version

    unrefuted = [finding for finding in ruling.ranked if finding.status != "refuted"]
    findings = unrefuted[:MAX_RESULTS]
    by_rule: dict[str, list[Finding]] = {}
    for finding in findings:
        by_rule.setdefault(_rule_id(finding), []).append(finding)
    indexes = {rule: index for index, rule in enumerate(by_rule)}
    rules = [_rule(rule, its_findings) for rule, its_findings in by_rule.items()]
    results = [
        _result(ruling, finding, indexes[_rule_id(finding)], fingerprint)
        for finding, fingerprint in zip(findings, _fingerprints(findings), strict=True)
    ]
    run = {
        "tool": {"driver": {"name": "CoalBoard", "version": version("coalboard"), "rules": rules}},
        "invocations": [_invocation(ruling, left_out=len(unrefuted) - len(findings))],
        "originalUriBaseIds": {"%SRCROOT%": {"description": {"text": "The repository's root."}}},
        "columnKind": "utf16CodeUnits",
        "results": results,
        "properties": {"run": ruling.run, "status": ruling.status, "rigor": ruling.rigor},
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return {"$schema": schema, "version": "2.1.0", "runs": [run]}


def _rule_id(finding: Finding) -> str:
    return inert(finding.rule).strip()[:255] or "finding"


def _rule(rule: str, findings: list[Finding]) -> Json:
    categories = sorted({finding.category for finding in findings})
    properties: Json = {"tags": categories}
    if categories == ["security"]:
        highest = min((finding.severity for finding in findings), key=SEVERITIES.index)
        properties["security-severity"] = _SECURITY_SCORES[highest]
    return {
        "id": rule,
        "name": rule,
        "shortDescription": _message(f"CoalBoard: {rule}"),
        "fullDescription": _message(f"A {' or '.join(categories)} defect, by the rule {rule}."),
        "help": {"text": _HELP},
        "properties": properties,
    }


def repository_path(ruling: Ruling, finding: Finding) -> str:
    """Returns the finding's path from the top of the repository, wherever the run began."""
    return posixpath.normpath(posixpath.join(ruling.subfolder, finding.path.lstrip("/")))


def _result(ruling: Ruling, finding: Finding, rule_index: int, fingerprint: str) -> Json:
    checks = (check_entry(check, "found a problem") for check in finding.evidence)
    evidence = (f"{check.label.capitalize()}: {check.text}" for check in checks)
    claim = f"{finding.place}: {finding.claim}" if finding.place else finding.claim
    status = f"Status: {finding.status}, {finding.severity}. {finding.reason}".strip()
    location = {
        "artifactLocation": {
            "uri": quote(repository_path(ruling, finding), errors="replace"),
            "uriBaseId": "%SRCROOT%",
        },
        "region": {"startLine": 1 if finding.place else max(finding.line, 1)},
    }
    result = {
        "ruleId": _rule_id(finding),
        "ruleIndex": rule_index,
        "level": level_of(finding),
        "message": _message("\n".join([claim, status, *evidence]).strip()),
        "locations": [{"physicalLocation": location}],
        # GitHub's upload computes `primaryLocationLineHash` itself, and warns about ours.
        "partialFingerprints": {"coalboard/v1": fingerprint},
        "properties": {"status": finding.status, "severity": finding.severity},
    }
    if finding.waived:
        kind = "inSource" if finding.waived == "suppressed" else "external"
        result["suppressions"] = [{"kind": kind, "justification": WAIVERS[finding.waived]}]
    return result


def level_of(finding: Finding) -> str:
    """Returns the finding's SARIF level. An error is what fails a run by default."""
    if finding.waived:
        return "note"
    if finding.status == "verified" or finding.severity in ("critical", "high"):
        return "error"
    return "warning" if finding.severity == "medium" else "note"


def _fingerprints(findings: list[Finding]) -> Iterator[str]:
    """Yields an identity for each finding. It has no line number, so it survives moved lines."""
    seen: Counter[str] = Counter()
    for finding in findings:
        identity = finding.fingerprint or ascii((finding.rule, finding.path, finding.quote.split()))
        digest = hashlib.sha256(identity.encode()).hexdigest()[:16]
        seen[digest] += 1
        yield f"{digest}:{seen[digest]}"


def _invocation(ruling: Ruling, left_out: int) -> Json:
    finished = ruling.status not in ("incomplete", "pending") and (
        ruling.exit_code < _INCOMPLETE_EXIT
    )
    notes = [] if finished else [("error", f"The run is {ruling.status}. {ruling.reason}".strip())]
    notes += [("warning", warning) for warning in ruling.warnings]
    notes += [("warning", f"Not checked: {gap}") for gap in ruling.not_checked]
    notes += [("note", f"Skipped {file.path}: {file.reason}") for file in ruling.skipped]
    if left_out:
        notes.append(("warning", f"{left_out:,} lesser findings are over the limit of this file."))
    return {
        "executionSuccessful": finished,
        "exitCode": ruling.exit_code,
        "toolExecutionNotifications": [
            {"level": level, "message": _message(text)} for level, text in notes
        ],
    }


def _message(text: str) -> Json:
    """Returns a SARIF message, escaped: `[text](target)` would be a link, `{0}` an argument."""
    escaped = re.sub(r"[\\\[\]]", r"\\\g<0>", inert(clip(text, _LONGEST_MESSAGE)))
    return {"text": re.sub(r"\{\d+\}", r"{\g<0>}", escaped)}
