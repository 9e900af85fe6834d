"""Joins a fix and a regression test for each verified finding into one patch."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from coalboard.domain.replies import Code, Voice
from coalboard.domain.rulings import Evidence, Finding, Patch
from coalboard.judging.audit.change import UNCHANGED, Change
from coalboard.judging.audit.cheats import cheat_in_fix, special_case
from coalboard.judging.audit.findings import test_of, with_staged_fix
from coalboard.judging.audit.reports import applied, reports_in
from coalboard.judging.changes.checker import PatchChecker
from coalboard.judging.changes.proofs import WHOLE_PROJECT_RULES, failing_zone, flaw_in
from coalboard.judging.changes.verdict import ChangeVerdict, post_mortem
from coalboard.languages import function_at
from coalboard.runners import ProjectFiles, regression_test
from coalboard.text import counted


@dataclass
class _Combination:
    """The fixes that were accepted so far, apart and joined, and why the others were not."""

    change: Change = UNCHANGED
    fixes: dict[Finding, Change] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    refused: str = ""
    """The diff of the first fix that was refused."""


def rule_on_fixes(
    checker: PatchChecker, findings: Sequence[Finding], reviews: Sequence[Voice]
) -> ChangeVerdict:
    """Returns one patch for the verified findings. A fix for a suspicion may break correct code."""
    verified = [each for each in findings if each.status == "verified" and each.counts]
    if not verified:
        reason = "No verified finding calls for a fix."
        return ChangeVerdict("unverified", None, reason, Evidence(tuple(findings)), reason)
    # A failing command comes last, since it may take every other fix to clear it.
    wanted = sorted(verified, key=lambda f: (f.rule in WHOLE_PROJECT_RULES, f.rank, f.claim))
    offers = list(_offers(checker, reviews))
    result = _combine(checker, wanted, offers, test_each=False)
    if result.fixes and checker.suite_harm(result.change):
        result = _combine(checker, wanted, offers, test_each=True)
    fixes = result.fixes
    marked = tuple(with_staged_fix(f, fixes[f]) if f in fixes else f for f in findings)
    if not fixes:
        reason = "No fix could be staged."
        told = post_mortem(reason, result.failures)
        return ChangeVerdict("unverified", None, reason, Evidence(marked), told, (), result.refused)

    tests, untested = _regression_tests(checker, result)
    project = checker.runner.project
    parts = {f.fingerprint: _with_tests(fix, tests[f], project).files for f, fix in fixes.items()}
    whole = _with_tests(result.change, [test for f in fixes for test in tests[f]], project)
    checks = tuple(checker.checks(result.change))
    unfixed = (f"Not fixed: {failure}" for failure in result.failures)
    gaps = (*unfixed, *untested, *checker.not_checked(result.change))
    title = f"Fix {len(fixes)} of {counted(len(wanted), 'verified finding')}"
    reason = f"{title}: each shows before the patch and not after it, and nothing got worse."
    patch = Patch(title, whole.files, whole.diff, "verified", checks, parts)
    return ChangeVerdict("verified", patch, reason, Evidence(marked, checks, gaps))


def _offers(checker: PatchChecker, reviews: Sequence[Voice]) -> Iterator[tuple[str, Change]]:
    """Every diff in the reviews that applies, with the file that it is meant for."""
    project, scope = checker.runner.project, checker.target.scope
    diffs = [(each.path, each.finding.fix) for each in reports_in(reviews, project, scope)]
    only_file = scope[0] if len(scope) == 1 else ""
    fences = (code for voice in reviews for code in voice.reply.code)
    diffs += [(only_file, code.source) for code in fences if code.language == "diff"]
    for path, diff in sorted(set(diffs)):
        if change := applied(diff, project, path):
            yield path, change


def _combine(
    checker: PatchChecker,
    wanted: Sequence[Finding],
    offers: Sequence[tuple[str, Change]],
    *,
    test_each: bool,
) -> _Combination:
    """Adds a fix for each finding in turn. `test_each` runs the project's tests after each one."""
    result, project = _Combination(), checker.runner.project
    for finding in wanted:
        if result.fixes and not flaw_in(result.change, finding, checker):
            enough = (fix for fix in result.fixes.values() if not flaw_in(fix, finding, checker))
            result.fixes[finding] = next(enough, result.change)
            continue
        anywhere = finding.rule in WHOLE_PROJECT_RULES
        others = {fix for path, fix in offers if anywhere or finding.path in (path, *fix.files)}
        best = applied(finding.patch, project, finding.path)
        rivals = [best] if best else []
        rivals += sorted(others - {best}, key=lambda fix: (fix.size, fix.diff))
        failed_tests = "\n".join(c.code for c in finding.evidence if c.outcome == "failed")
        flaws = []
        for rival in rivals:
            joined = result.change.joined(rival, project.read)
            flaw = None if anywhere else flaw_in(rival, finding, checker)
            flaw = flaw or (None if rival == best else special_case(rival, failed_tests))
            if joined is None:
                flaw = flaw or "It overlaps another fix. Apply that one, then audit again."
            elif not (flaw := flaw or _harm(checker, joined, [finding, *result.fixes], test_each)):
                result.fixes[finding] = joined if flaw_in(rival, finding, checker) else rival
                result.change = joined
                break
            flaws.append(f"its fix was refused. {flaw}")
            result.refused = result.refused or rival.diff
        else:
            flaw = flaws[0] if flaws else "no fix that applies was offered."
            result.failures.append(f"{finding.path}:{finding.line}: {flaw}")
    return result


def _harm(
    checker: PatchChecker, change: Change, fixed: Sequence[Finding], with_suite: bool
) -> str | None:
    flaws = (flaw_in(change, finding, checker) for finding in fixed)
    return (
        cheat_in_fix(change, checker.runner.test_command)
        or checker.rule_harm(change)
        or next(filter(None, flaws), None)
        or checker.gate_harm(change, suspicions_count=True)
        or checker.load_harm(change)
        or (checker.suite_harm(change) if with_suite else None)
    )


def _with_tests(fix: Change, tests: Sequence[Code], project: ProjectFiles) -> Change:
    """The fix, with each test added at the end of its file, which is usually a new one."""
    files = dict(fix.files)
    for test in tests:
        files[test.path] = (files.get(test.path) or project.read(test.path) or "") + test.source
    return Change.of(files, project.read)


def _regression_tests(
    checker: PatchChecker, result: _Combination
) -> tuple[dict[Finding, list[Code]], list[str]]:
    """Each reproduction as a test of the project, if there it fails before and passes after."""
    runner, project = checker.runner, checker.runner.project
    tests: dict[Finding, list[Code]] = {finding: [] for finding in result.fixes}
    untested = []
    for finding in result.fixes:
        if (reproduction := test_of(finding)) is None:
            continue
        function = function_at(finding.path, project.read(finding.path) or "", finding.line)
        name = re.sub(r"\W+", "_", function.short_name if function else "").strip("_").lower()
        test: Code = regression_test(
            project.about(finding.path), reproduction, f"{name}_regression".lstrip("_")
        )
        held = project.read(test.path) or ""
        added = replace(test, source=test.source.removeprefix(held).rstrip("\n") + "\n")
        if held:  # A test of private items is the reproduction itself, within the source file.
            joined = _with_tests(result.change, [added], runner.project)
            works = test.source.startswith(held) and not checker.suite_harm(joined)
        else:
            works = bool(test.path) and not checker.target.exists(test.path)
            works = works and failing_zone(runner, test, finding.path) is not None
            works = works and runner.run(test, finding.path, result.change).outcome == "passed"
        if works:
            tests[finding].append(added)
            project = project.changed({test.path: held + added.source})
        else:
            place = f"{finding.path}:{finding.line}"
            untested.append(f"{place}: its test does not work as a test file, and was not staged.")
    return tests, untested
