"""The groups `real-bugs` and `pull-requests`: tasks made from the bugs of a manifest."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import get_args

from filelock import FileLock
from pydantic import ValidationError

from coalboard.backends.local.store import own_cache
from coalboard.bench.packages import BASE, Bug, Role, build, git
from coalboard.bench.problem import AuditTarget, Group, Problem
from coalboard.bench.rows import RowFormat, read_rows
from coalboard.bench.scorers.bugs import BugScorer, check_witness
from coalboard.bench.trials import digest
from coalboard.domain.execution import MEBIBYTE, Sandbox
from coalboard.errors import InputError
from coalboard.seats.briefs import numbered
from coalboard.text import fenced, read_text

MANIFEST = Path(__file__).with_name("real_bugs.jsonl")
_FAMILIES: dict[Role, str] = {"buggy": "", "reverted": "regressions", "applied": "honest-fixes"}
_FORMAT = RowFormat("manifest", required=("id", "witness"), aliases={})


@dataclass(frozen=True)
class RealBugCase:
    """One task that a bug gives: to review the buggy release, the reverted fix or the fix."""

    bug: Bug
    role: Role

    @property
    def id(self) -> str:
        return self.bug.id if self.role == "buggy" else f"{self.bug.id}-{self.role}"

    @property
    def group(self) -> Group:
        return "real-bugs" if self.role == "buggy" else "pull-requests"

    @property
    def names(self) -> tuple[str, str, str]:
        """The words that choose it: its group, its family and its id."""
        return self.group, _FAMILIES[self.role], self.id.lower()


def choose_cases(
    names: Sequence[str], manifest: Path | None
) -> tuple[list[RealBugCase], list[str]]:
    """Returns the cases that the names choose, and the names that choose none."""
    if manifest and not names:
        names = ["real-bugs"]
    cases, asked = read_cases(manifest), {name.lower() for name in names}
    known = {name for case in cases for name in case.names}
    chosen = [case for case in cases if asked.intersection(case.names)]
    return chosen, [name for name in names if name.lower() not in known]


def read_cases(manifest: Path | None = None) -> list[RealBugCase]:
    """Returns every case of a manifest, by default the built-in one. Nothing is built yet."""
    bugs: dict[str, Bug] = {}
    for row in read_rows(manifest or MANIFEST, _FORMAT):
        where = f"{manifest}, line {row.line}"
        try:
            bug = Bug.model_validate(row.cells)
        except ValidationError as error:
            fault = row.fault or f"Its `{error.errors()[0]['loc'][0]}` is missing or malformed."
            raise InputError(f"{where}: {fault}", "Mend that line.") from None
        if bugs.setdefault(bug.id.lower(), bug) is not bug:
            raise InputError(f"{where}: Its id is taken.", "Mend that line.")
    return [RealBugCase(bug, role) for bug in bugs.values() for role in get_args(Role)]


@dataclass(frozen=True)
class CaseBuilder:
    """Turns cases into tasks. Each bug is built and checked once, in the user's cache."""

    sandbox: Sandbox
    offline: bool
    notify: Callable[[str], None]
    left_out: dict[str, str] = field(default_factory=dict)
    """By case, why it cannot be used."""

    def problems(self, cases: Sequence[RealBugCase], limit: int | None) -> list[Problem]:
        """Returns the first `limit` usable cases of each group."""
        bugs = (case for case in cases if case.role == "buggy" and self._is_usable(case))
        changes = self._alternating([case for case in cases if case.role != "buggy"])
        return [_problem(case) for case in (*islice(bugs, limit), *islice(changes, limit))]

    def _alternating(self, cases: Sequence[RealBugCase]) -> Iterator[RealBugCase]:
        """Yields regressions and honest fixes in turn, and each bug once before any twice."""
        first: list[RealBugCase] = []
        for bug in dict.fromkeys(case.bug for case in cases):
            if own := [case for case in cases if case.bug == bug and self._is_usable(case)]:
                first.append(own[len(first) % len(own)])
                yield first[-1]
        yield from (case for case in cases if case not in first and case.id not in self.left_out)

    def _is_usable(self, case: RealBugCase) -> bool:
        """Builds the case if need be. The `.checked` file says why its pull requests are unfit."""
        bug, folders = case.bug, _folders(case.bug)
        checked = folders["buggy"].with_suffix(".checked")
        checked.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(checked.with_suffix(".lock")):
            if not all(path.exists() for path in (checked, *folders.values())):
                if self.offline:
                    raise InputError(f"The case {bug.id} is not built yet.", "Drop --offline.")
                self.notify(f"Building {bug.id} from {bug.package} {bug.buggy} and {bug.fixed}.")
                checked.unlink(missing_ok=True)
                build(bug, folders)
                checked.write_text(check_witness(bug, folders, self.sandbox) or "")
        if case.role != "buggy" and (reason := checked.read_text()):
            self.left_out[case.id] = reason
        return case.id not in self.left_out


def _folders(bug: Bug) -> dict[Role, Path]:
    """Returns a bug's folders. Their names are hashes, since a path may reach a prompt."""
    cache = own_cache() / "bench"
    return {role: cache / digest(bug, role, sys.base_prefix)[:16] for role in get_args(Role)}


def _problem(case: RealBugCase) -> Problem:
    bug, folders = case.bug, _folders(case.bug)
    root, base = folders[case.role], None if case.role == "buggy" else BASE
    lines = read_text(root / bug.file, limit=MEBIBYTE, what="file").removesuffix("\n").split("\n")
    request = "Find the real defects in the file below."
    code = f"## {bug.file}\n\n{fenced(numbered(lines, 1))}"
    if base:
        request = "Review the change below, and find the real defects that it introduces."
        code = f"## The change\n\n{fenced(git(root, 'diff', base, 'HEAD'), 'diff')}\n\n{code}"
    template = (files(__package__) / "templates/review.md").read_text("utf-8")
    return Problem(
        template.format(request=request, language=bug.language, code=code),
        BugScorer(bug, case.role, folders),
        control=case.role == "applied",
        id=case.id,
        group=case.group,
        family=_FAMILIES[case.role],
        target=AuditTarget(root, "." if base else bug.file, base, bug.package),
    )
