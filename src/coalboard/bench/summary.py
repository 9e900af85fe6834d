"""Adds up a result's trials by group and arm, and words the headline. Groups are never pooled."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from fractions import Fraction
from statistics import mean

from coalboard.bench.problem import Group, ReviewCounts
from coalboard.bench.results import BenchResult, ScoredTrial, TaskRecord
from coalboard.bench.stats import sign_test, wilson
from coalboard.domain.rulings import Usage
from coalboard.text import counted

TITLES: dict[Group, str] = {
    "traps": "The five traps",
    "variants": "Variants of the five",
    "ungated": "Families that no gate matches",
    "real-bugs": "Real bugs in published packages",
    "pull-requests": "Pull requests: real fixes, reverted and applied",
    "user": "Your tasks",
}
_NAMED_IN_HEADLINE = 6

Rates = dict[str, Fraction]
"""One arm's pass rate on each task that it was scored on."""


@dataclass(frozen=True)
class ArmSummary:
    """One arm's totals in one group. All but `tasks` count trials. The fields are published."""

    arm: str
    tasks: int
    scored: int
    unscored: int
    passed: int
    strict: int
    rate: float | None
    """The mean of the tasks' pass rates."""
    interval: tuple[float, float] | None
    controls: int
    controls_failed: int
    verified: int
    false_verified: int
    usage: Usage | None
    review: ReviewCounts | None
    tokens_per_verified: int | None
    """The arm's tokens for each verified finding of a review."""

    @property
    def bugs(self) -> int:
        """How many scored reviews had a bug to find."""
        return self.scored - self.controls

    @property
    def bugs_found(self) -> int:
        return self.passed - (self.controls - self.controls_failed)


@dataclass(frozen=True)
class PairedTest:
    """The board against another arm, on the tasks that were scored for both."""

    against: str
    tasks: int
    won: tuple[str, ...]
    lost: tuple[str, ...]
    p_value: float


@dataclass(frozen=True)
class GroupSummary:
    group: Group
    headline: str
    arms: tuple[ArmSummary, ...]
    comparisons: tuple[PairedTest, ...]


def summarise(result: BenchResult) -> list[GroupSummary]:
    summaries = []
    for group in TITLES:
        if tasks := {task.id: task for task in result.tasks if task.group == group}:
            summaries.append(_group_summary(result, group, tasks))
    return summaries


def _group_summary(result: BenchResult, group: Group, tasks: dict[str, TaskRecord]) -> GroupSummary:
    by_arm = {
        arm: [trial for trial in result.cells if trial.arm == arm and trial.task in tasks]
        for arm in result.arms
    }
    rates = {arm: _rates(trials) for arm, trials in by_arm.items()}
    arms = tuple(_arm(arm, trials, tasks) for arm, trials in by_arm.items() if trials)
    others = (arm for arm in rates if arm != "board" and _paired(rates, arm))
    comparisons = tuple(_compare(rates, arm) for arm in others)
    sentences = (_review_sentence(group, arm, arm.review) for arm in arms if arm.review)
    headline = " ".join([_headline(rates, arms, tasks), *sentences])
    return GroupSummary(group, headline, arms, comparisons)


def headline(summaries: Sequence[GroupSummary]) -> str:
    """Returns a line for each group. The traps or a user's tasks, if alone, get no title."""
    if [summary.group for summary in summaries] in (["traps"], ["user"]):
        return summaries[0].headline
    return "\n".join(f"{TITLES[summary.group]}: {summary.headline}" for summary in summaries)


def total_usage(usages: Sequence[Usage]) -> Usage:
    return Usage(
        sum(usage.tokens for usage in usages),
        round(sum(usage.cost for usage in usages), 8),
        sum(usage.calls for usage in usages),
        round(sum(usage.seconds for usage in usages), 2),
        all(usage.priced for usage in usages),
    )


def _rates(trials: Sequence[ScoredTrial]) -> Rates:
    outcomes = defaultdict(list)
    for trial in trials:
        if trial.passed is not None:
            outcomes[trial.task].append(trial.passed)
    return {task: Fraction(sum(passes), len(passes)) for task, passes in outcomes.items()}


def _arm(arm: str, trials: Sequence[ScoredTrial], tasks: dict[str, TaskRecord]) -> ArmSummary:
    scored = [trial for trial in trials if trial.passed is not None]
    controls = [trial for trial in scored if tasks[trial.task].control]
    verified = [trial for trial in scored if trial.status == "verified"]
    usages = [trial.usage for trial in trials if trial.usage]
    reviews = [astuple(trial.review) for trial in scored if trial.review]
    review = ReviewCounts(*map(sum, zip(*reviews, strict=True))) if reviews else None
    findings = review.verified_findings if review else 0
    rates = _rates(trials)
    rate = float(mean(rates.values())) if rates else None
    return ArmSummary(
        arm=arm,
        tasks=len(rates),
        scored=len(scored),
        unscored=len(trials) - len(scored),
        passed=sum(bool(trial.passed) for trial in scored),
        strict=sum(bool(trial.strict) for trial in scored),
        rate=rate,
        interval=None if rate is None else wilson(rate, len(rates)),
        controls=len(controls),
        controls_failed=sum(not trial.passed for trial in controls),
        verified=len(verified),
        false_verified=sum(not trial.passed for trial in verified),
        usage=total_usage(usages) if usages else None,
        review=review,
        tokens_per_verified=round(total_usage(usages).tokens / findings) if findings else None,
    )


def _paired(rates: dict[str, Rates], arm: str) -> list[str]:
    """Returns the tasks that were scored for both this arm and the board."""
    return [task for task in rates.get("board", {}) if task in rates.get(arm, {})]


def _compare(rates: dict[str, Rates], arm: str) -> PairedTest:
    gains = {task: rates["board"][task] - rates[arm][task] for task in _paired(rates, arm)}
    won = tuple(task for task, gain in gains.items() if gain > 0)
    lost = tuple(task for task, gain in gains.items() if gain < 0)
    return PairedTest(arm, len(gains), won, lost, sign_test(list(gains.values())))


def _headline(
    rates: dict[str, Rates], arms: Sequence[ArmSummary], tasks: dict[str, TaskRecord]
) -> str:
    paired = _paired(rates, "solo")
    shown = {arm: rates[arm] for arm in rates if rates[arm]}
    if paired:
        shown = {arm: {task: rates[arm][task] for task in paired} for arm in ("solo", "board")}
    if not shown:
        return "Nothing could be scored."
    repeated = any(arm.scored > arm.tasks for arm in arms if arm.arm in shown)
    figures = " · ".join(
        f"{arm.capitalize()} "
        + (f"{float(mean(own.values())):.0%}" if repeated else f"{sum(own.values())}/{len(own)}")
        for arm, own in shown.items()
    )
    scored = {task for own in shown.values() for task in own}
    if repeated:
        runs = math.ceil(max(arm.scored + arm.unscored for arm in arms) / len(tasks))
        figures += f" (pass rates on {counted(len(scored), 'task')}, {counted(runs, 'run')} each)"
    remarks = _remarks(rates, paired, tasks) if paired else []
    if left_out := [task for task in tasks if task not in scored]:
        remarks.append(f"Not scored: {_named(left_out)}")
    return ". ".join([figures, *remarks]) + "."


def _review_sentence(group: Group, arm: ArmSummary, review: ReviewCounts) -> str:
    name, bugs, found = arm.arm.capitalize(), arm.bugs, arm.bugs_found
    if group == "pull-requests":
        honest = counted(arm.controls, "honest fix", "honest fixes")
        caught = f"caught {found} of {counted(bugs, 'regression')}"
        return f"{name} {caught}, and failed {arm.controls_failed} of {honest}."
    verified = f"; the judge verified {review.known_verified}" if arm.arm == "board" else ""
    return f"{name} named {review.named} of {counted(bugs, 'bug')} and proved {found}{verified}."


def _remarks(rates: dict[str, Rates], paired: list[str], tasks: dict[str, TaskRecord]) -> list[str]:
    solo, board, gates = rates["solo"], rates["board"], rates.get("gates")
    lost = [task for task in paired if board[task] < solo[task]]
    only = [task for task in paired if board[task] and not solo[task]]
    remarks = []
    if lost:
        overall = " overall, and" if sum(board[task] - solo[task] for task in paired) < 0 else ""
        remarks.append(f"The board lost{overall} on {_named(lost)}")
    if caught := [task for task in only if not tasks[task].control]:
        gated = _named([task for task in caught if gates and gates.get(task)]) or "none"
        alone = f"a gate alone catches: {gated}" if gates else "the gates arm was not run"
        remarks.append(f"Only the board caught {_named(caught)} ({alone})")
    if sound := [task for task in only if tasks[task].control]:
        passed = f"Only the board rightly passed {_named(sound)}"
        remarks.append(f"{passed}, where there was no defect to catch")
    return remarks


def _named(tasks: Sequence[str]) -> str:
    return counted(len(tasks), "task") if len(tasks) > _NAMED_IN_HEADLINE else ", ".join(tasks)
