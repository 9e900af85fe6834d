"""The content of a benchmark report, which Markdown, HTML and the terminal lay out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from coalboard.bench.problem import REVIEW_GROUPS, Group, ReviewCounts
from coalboard.bench.results import BenchResult, ScoredTrial
from coalboard.bench.summary import TITLES, ArmSummary, GroupSummary, summarise
from coalboard.domain.rulings import Usage

CAVEAT = (
    "A small sample is no guarantee: it shows what happened on these tasks, on this day. Intervals "
    "are 95% Wilson intervals and the paired test is an exact sign test. Both count tasks, since "
    "repeats of one task are not independent. What was not run or not scored is in no rate."
)


@dataclass(frozen=True)
class ReportText:
    kind: str
    """`title`, `heading`, `headline` or `paragraph`."""
    text: str


@dataclass(frozen=True)
class ReportTable:
    kind: ClassVar = "table"
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Bar:
    label: str
    arm: str
    share: float
    """The bar's length, as a fraction of the chart's width."""
    figure: str
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class Chart:
    kind: ClassVar = "chart"
    caption: str
    bars: Sequence[Bar]


ReportPart = ReportText | ReportTable | Chart


def of_result(result: BenchResult) -> Iterator[ReportPart]:
    """Yields the report on one result, in order."""
    yield ReportText("title", f"CoalBoard benchmark: {result.platform}, {result.date}")
    for summary in summarise(result):
        yield ReportText("heading", TITLES[summary.group])
        yield ReportText("headline", summary.headline)
        yield from _charts([(arm.arm, arm) for arm in summary.arms])
        yield _arms_table([_arm_row(summary.group, arm) for arm in summary.arms])
        if summary.comparisons:
            yield _comparisons(summary)
        yield _tasks(result, summary)
        yield from _losses(result, summary.group)
    yield ReportText("heading", "How to read this")
    yield ReportText("paragraph", CAVEAT)
    yield from (ReportText("paragraph", note) for note in result.notes)
    yield from _unscored_and_disputed(result)
    yield ReportTable("Conditions", ("Condition", "Value"), _conditions(result))


def side_by_side(results: Sequence[BenchResult]) -> Iterator[ReportPart]:
    """Yields the report that compares several results, in order."""
    yield ReportText("title", "CoalBoard benchmark: platforms side by side")
    summaries = [
        (name, summary)
        for name, result in zip(_names(results), results, strict=True)
        for summary in summarise(result)
    ]
    for group, title in TITLES.items():
        here = [(name, summary) for name, summary in summaries if summary.group == group]
        if not here:
            continue
        yield ReportText("heading", title)
        yield ReportTable(
            "Headlines", ("Platform", "Result"), [(name, s.headline) for name, s in here]
        )
        arms = [(name, arm) for name, summary in here for arm in summary.arms]
        yield from _charts([(f"{name}: {arm.arm}", arm) for name, arm in arms])
        yield _arms_table([{"Platform": name} | _arm_row(group, arm) for name, arm in arms])
        sets = ({t.sha256 for t in r.tasks if t.group == group} for r in results)
        if len({frozenset(prompts) for prompts in sets if prompts}) > 1:
            yield ReportText("paragraph", "These platforms did not all get the same prompts.")
    yield ReportText("heading", "How to read this")
    yield ReportText("paragraph", f"{CAVEAT} A platform that was not run has no row.")


def _names(results: Sequence[BenchResult]) -> Iterator[str]:
    """Yields a distinct name for each result: its platform and day, then its seed or order."""
    names = [f"{result.platform}, {result.date}" for result in results]
    names = [
        name if names.count(name) == 1 or result.seed is None else f"{name}, seed {result.seed}"
        for name, result in zip(names, results, strict=True)
    ]
    for place, name in enumerate(names, 1):
        yield name if names.count(name) == 1 else f"{name} ({names[:place].count(name)})"


def _arms_table(rows: Sequence[dict[str, str]]) -> ReportTable:
    return ReportTable("Arms", list(rows[0]), [list(row.values()) for row in rows])


def _arm_row(group: Group, arm: ArmSummary) -> dict[str, str]:
    row = {"Arm": arm.arm}
    if group in REVIEW_GROUPS:
        row |= _review_columns(group, arm)
    else:
        row["Passed"] = _out_of(arm.passed, arm.scored)
        row["Strict"] = _out_of(arm.strict, arm.scored)
        row["Controls failed"] = _out_of(arm.controls_failed, arm.controls)
        row["False verified"] = _out_of(arm.false_verified, arm.verified)
    row |= {"Rate (95%)": "-", "Not scored": str(arm.unscored)}
    if arm.rate is not None and arm.interval:
        row["Rate (95%)"] = f"{arm.rate:.0%} ({arm.interval[0]:.0%} to {arm.interval[1]:.0%})"
    return row | _spending(arm.usage)


def _review_columns(group: Group, arm: ArmSummary) -> dict[str, str]:
    review, bugs = arm.review or ReviewCounts(0, 0, 0, 0), arm.bugs
    found = _out_of(arm.bugs_found, bugs)
    honest = _out_of(arm.controls_failed, arm.controls)
    outcomes = {"Regressions caught": found, "Honest fixes failed": honest}
    judged = {
        "Known bugs verified": _out_of(review.known_verified, bugs),
        "Verified findings": str(review.verified_findings),
        "Tokens/verified": f"{arm.tokens_per_verified:,}" if arm.tokens_per_verified else "-",
    }
    return {
        "Named": _out_of(review.named, bugs),
        **(outcomes if group == "pull-requests" else {"Proved": found}),
        "Claims": str(review.claims),
        **(judged if arm.arm in ("board", "gates") else dict.fromkeys(judged, "-")),
    }


def _out_of(count: int, whole: int) -> str:
    return f"{count}/{whole}" if whole else "-"


def _spending(usage: Usage | None) -> dict[str, str]:
    if usage is None:
        return dict.fromkeys(("Tokens", "Dollars", "Seconds"), "not measured")
    dollars = f"{usage.cost:.4f}" if usage.priced else "no price"
    return {"Tokens": f"{usage.tokens:,}", "Dollars": dollars, "Seconds": f"{usage.seconds:,.1f}"}


def _charts(arms: Sequence[tuple[str, ArmSummary]]) -> Iterator[Chart]:
    rates = [
        Bar(label, arm.arm, arm.rate, f"{arm.rate:.0%}", arm.interval)
        for label, arm in arms
        if arm.rate is not None
    ]
    tokens = [(label, arm.arm, arm.usage.tokens) for label, arm in arms if arm.usage]
    if rates:
        yield Chart("Pass rate, with its 95% interval", rates)
    if most := max((count for _, _, count in tokens), default=0):
        yield Chart("Tokens", [Bar(label, arm, n / most, f"{n:,}") for label, arm, n in tokens])


def _comparisons(summary: GroupSummary) -> ReportTable:
    rows = [
        (c.against, str(c.tasks), str(len(c.won)), str(len(c.lost)), f"{c.p_value:.3g}")
        for c in summary.comparisons
    ]
    return ReportTable(
        "Paired test", ("Board against", "Tasks", "Board won", "Board lost", "p"), rows
    )


def _tasks(result: BenchResult, summary: GroupSummary) -> ReportTable:
    trials = defaultdict(list)
    for trial in result.cells:
        trials[trial.task, trial.arm].append(trial)
    arms = [arm.arm for arm in summary.arms]
    rows = [
        (
            f"{task.id} (control)" if task.control else task.id,
            *(_outcome(trials[task.id, arm]) for arm in arms),
            task.sha256[:12],
        )
        for task in result.tasks
        if task.group == summary.group
    ]
    return ReportTable("Tasks", ("Task", *arms, "Prompt SHA-256"), rows)


def _outcome(trials: Sequence[ScoredTrial]) -> str:
    scored = [trial for trial in trials if trial.passed is not None]
    passed = sum(bool(trial.passed) for trial in scored)
    strict = sum(bool(trial.strict and not trial.review) for trial in scored)
    if not scored:
        return "not scored"
    if len(trials) == 1:
        return "pass, strict" if strict else "pass" if passed else "fail"
    return f"{passed}/{len(scored)}" + (f", {strict} strict" if strict else "")


def _losses(result: BenchResult, group: Group) -> Iterator[ReportTable]:
    """Yields a table of the failed reviews, and of the known bugs proved but not verified."""
    tasks = {task.id for task in result.tasks if task.group == group and group in REVIEW_GROUPS}
    rows = [
        (trial.task, trial.arm, str(trial.run), trial.reason)
        for trial in result.cells
        if trial.task in tasks and trial.passed is not None and not trial.strict
    ]
    if rows:
        yield ReportTable("Losses", ("Case", "Arm", "Run", "What happened"), rows)


def _unscored_and_disputed(result: BenchResult) -> Iterator[ReportTable]:
    """Yields tables of the trials that were not scored, and of those the grader disputes."""
    unscored = defaultdict(list)
    for trial in result.cells:
        if trial.passed is None:
            unscored[trial.reason].append(trial.task)
    if unscored:
        rows = [
            (reason, str(len(tasks)), ", ".join(dict.fromkeys(tasks)))
            for reason, tasks in unscored.items()
        ]
        yield ReportTable("Not scored", ("Why", "Trials", "Tasks"), rows)
    disputed = [
        (trial.task, trial.arm, str(trial.run), "pass" if trial.graded else "fail", trial.reason)
        for trial in result.cells
        if {trial.passed, trial.graded} == {True, False}
    ]
    if disputed:
        header = ("Task", "Arm", "Run", "Grader", "Scorer")
        yield ReportTable("Where the grader disagrees with the scorer", header, disputed)


def _conditions(result: BenchResult) -> list[tuple[str, str]]:
    graded = sum(trial.graded is not None for trial in result.cells)
    conditions = {
        "Models": ", ".join(result.models),
        "CoalBoard": result.coalboard,
        "Seed": "" if result.seed is None else str(result.seed),
        "Rigor of the board": result.rigor,
        "Sandbox of the scorers": result.sandbox,
        "Release schedule as of": result.as_of,
        "Grader": result.grader and f"{result.grader}, which ruled on {graded} of the answers",
    }
    return [(name, value) for name, value in conditions.items() if value]
