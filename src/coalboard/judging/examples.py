"""Runs examples in the sandbox. One that fails runs again, and must give the same result."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from coalboard.domain.execution import Lab
from coalboard.domain.rulings import Check
from coalboard.runners.base import ProjectFiles
from coalboard.runners.examples import RunnableExample
from coalboard.runners.examples.grading import ExampleGrade, grade
from coalboard.runners.examples.jobs import Observation, Suite, examples_job, read_observations
from coalboard.runners.results import CannotRunError
from coalboard.text import clip

_SHOWN_CHARACTERS = 160

_Seen = dict[RunnableExample, Observation]


@dataclass(frozen=True)
class WrongExample:
    suite: Suite
    case: RunnableExample
    seen: Observation
    doubt: str | None
    """Why the difference may be no defect, or None if it is one."""

    def check(self, stated_by: str) -> Check:
        """The failed check. `stated_by` is what states the example, such as `docstring`."""
        stated, seen = self.case.raises or self.case.want, self.seen
        happens = f"raises {seen.result}" if seen.error else f"gives {seen.result or 'None'}"
        claim = (
            f"The example `{_shown(self.case.source)}` {_shown(happens)}, "
            f"but the {stated_by} says {_shown(stated)}."
        )
        output = f"Expected:\n{stated.strip()}\nGot:\n{seen.result}"
        return Check("example", "failed", claim, "", self.suite.language, self.case.source, output)


class ExampleRunner:
    def __init__(self, project: ProjectFiles, lab: Lab) -> None:
        self._project, self._lab = project, lab
        self.not_run: list[tuple[str, str]] = []
        """The place of each example or file that could not be judged, and the reason."""
        self.could_not_run = False

    def wrong_examples(self, suites: Sequence[Suite]) -> Iterator[WrongExample]:
        """The examples that fail in two runs, and in the same way."""
        doubted = {}
        for suite, seen in self._observe(suites, again=False):
            if failing := tuple(g for g in suite.groups if self._fails(suite, g, seen)):
                doubted[replace(suite, groups=failing)] = seen
        # Watching for clocks, files and chance is slow, so only failing examples are watched.
        for suite, seen in self._observe(list(doubted), again=True):
            for group in suite.groups:
                yield from self._confirmed(suite, group, doubted[suite], seen)

    def _observe(self, suites: Sequence[Suite], *, again: bool) -> Iterator[tuple[Suite, _Seen]]:
        jobs = {}
        for suite in suites:
            try:
                jobs[suite] = examples_job(self._project, suite, again=again)
            except CannotRunError as error:
                self.not_run.append((suite.path, str(error)))
        runs = self._lab.execute_all(list(jobs.values())) if jobs else []
        for suite, run in zip(jobs, runs, strict=True):
            self.could_not_run |= run.end == "unavailable" or (
                run.exit_code == 127 and not run.report
            )
            seen, fault = read_observations(self._project, suite, run)
            if fault:
                self.not_run.append((suite.path, _shown(fault)))
            if seen:
                yield suite, seen

    def _fails(self, suite: Suite, group: Sequence[RunnableExample], seen: _Seen) -> bool:
        """True if an example of the group fails. Otherwise, notes those that could not run."""
        graded = list(_graded(group, seen))
        if any(result.fails for _, result in graded):
            return True
        self._note_unknown(suite, graded)
        return False

    def _note_unknown(
        self, suite: Suite, graded: Sequence[tuple[RunnableExample, ExampleGrade]]
    ) -> None:
        if unknown := [(case, result) for case, result in graded if result.outcome == "unknown"]:
            case, result = unknown[0]
            more = f" (and {len(unknown) - 1} more in this docstring)" if unknown[1:] else ""
            self.not_run.append((f"{suite.path}:{case.line}", _shown(result.why) + more))

    def _confirmed(
        self, suite: Suite, group: Sequence[RunnableExample], first: _Seen, second: _Seen
    ) -> Iterator[WrongExample]:
        """The group's examples that fail in the second run as they did in the first."""
        graded = []
        for case, result in _graded(group, second):
            before = first.get(case)
            if before is None or before.result != second[case].result:
                was_right = before is not None and grade(case, before).outcome == "right"
                why = "its result differs from run to run"
                result = ExampleGrade("right") if was_right else ExampleGrade("unknown", why)
            graded.append((case, result))
            if result.fails:
                yield WrongExample(suite, case, second[case], result.why or None)
        self._note_unknown(suite, graded)


def _graded(
    group: Sequence[RunnableExample], seen: _Seen
) -> Iterator[tuple[RunnableExample, ExampleGrade]]:
    """Each example with its grade. One that follows an example that did not run cannot fail."""
    broken = False
    for case in group:
        if case not in seen:
            return
        result = grade(case, seen[case])
        if broken and result.outcome != "right":
            result = ExampleGrade("unknown", "it follows an example that did not run")
        broken |= case.skipped or bool(seen[case].error and result.outcome != "right")
        yield case, result


def _shown(text: str) -> str:
    return clip(text.strip(), _SHOWN_CHARACTERS).replace("\n", " ")
