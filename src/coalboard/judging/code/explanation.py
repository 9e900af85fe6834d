"""Describes what was run, and on which inputs the candidates differ."""

from collections.abc import Iterator
from dataclasses import replace

from coalboard.domain.rulings import Camp, Check, Evidence, Finding
from coalboard.judging.code.behaviour import ComparisonRow, compare, shrink
from coalboard.judging.code.grading import CandidateGrader
from coalboard.judging.code.ranking import CandidateRanking
from coalboard.judging.code.results import TestRun
from coalboard.languages.solutions import reader_of
from coalboard.text import clip, counted

_SHOWN = 12


def brief(text: str) -> str:
    """Returns the text, cut to the length that fits in a sentence."""
    return text if len(text) <= 160 else f"{text[:159]}…"


def failure(ranking: CandidateRanking, run: TestRun, at: int) -> str:
    """The test's assertion, and what the candidate did in its place."""
    return f"`{brief(run.test.headline)}`: it {brief(run.observed(at, ranking.language))}"


def smallest_difference(grader: CandidateGrader) -> ComparisonRow | None:
    """The smallest input on which the winner differs from the next camp, or from its own."""
    ranking, winner = grader.ranking, grader.winner
    leaders = [camp[0] for camp in (*grader.rivals, *grader.other_camps)]
    for rival in leaders:
        if rows := ranking.table.differences(winner, rival):
            pair = ranking.programs([winner, rival])
            smallest = shrink(ranking.runner, pair, rows[0], ranking.covers)
            if smallest is rows[0]:
                return smallest
            table = compare(ranking.runner, ranking.programs(ranking.finalists), [smallest.input])
            return next(iter(table.differences(winner, rival)), rows[0])
    return _unusual_difference(grader, [*leaders, *grader.camp])


def _unusual_difference(grader: CandidateGrader, others: list[int]) -> ComparisonRow | None:
    table = grader.ranking.table
    rows = (row for at in others for row in table.unusual_differences(grader.winner, at))
    return next(rows, None)


def camps(grader: CandidateGrader, row: ComparisonRow | None) -> tuple[Camp, ...]:
    """Every camp, the best first, with its result on the `row` and its shortcomings."""
    ranking, language = grader.ranking, grader.ranking.language
    found = []
    for members in ranking.camps:
        notes = []
        if row and grader.other_camps:
            told = row.results[members[0]].describe(language)
            notes.append(f"`{brief(row.input.written(language))}` {brief(told)}")
        notes += _shortcomings(ranking, members[0])
        risky = [at for at in members if ranking.is_hazardous(at)]
        if risky and members[0] not in risky:
            rule = ranking.hazards[risky[0]].findings[0].rule
            notes.append(f"the code of {', '.join(ranking.seats(risky))} lost for {rule}")
        found.append(_camp(ranking, members, notes))
    ranked = {at for members in ranking.camps for at in members}
    return (*found, *excluded_camps(ranking, [at for at in ranking.everyone if at not in ranked]))


def excluded_camps(ranking: CandidateRanking, members: list[int]) -> list[Camp]:
    """A camp for each distinct program among candidates that were not ranked."""
    by_program: dict[str, list[int]] = {}
    order = {at: (not ranking.ran(at), len(ranking.failed_examples(at))) for at in members}
    for at in sorted(members, key=order.__getitem__):
        by_program.setdefault(ranking.candidates[at].fingerprint, []).append(at)
    return [_camp(ranking, each, _shortcomings(ranking, each[0])) for each in by_program.values()]


def _camp(ranking: CandidateRanking, members: list[int], notes: list[str]) -> Camp:
    answer = ranking.candidates[members[0]].answer
    return Camp(answer, ranking.seats(members), ranking.voices(members), "; ".join(notes))


def _shortcomings(ranking: CandidateRanking, at: int) -> list[str]:
    if not ranking.ran(at):
        return [f"it {brief(ranking.loads[at].trouble)}"]
    if at in ranking.hard_coded:
        return ["it hard-codes the task's examples"]
    failed = ranking.failed_examples(at) or ranking.refutations(at)
    notes = [f"fails {failure(ranking, run, at)}" for run in failed[:1]]
    return notes + [f"open finding: {each.rule}" for each in ranking.hazards[at].findings[:1]]


def dispute(grader: CandidateGrader, row: ComparisonRow | None) -> str:
    """The question that would settle the disagreement, as `Verdict.dispute` holds it."""
    ranking, language = grader.ranking, grader.ranking.language
    if missed := ranking.failed_examples(grader.winner):
        return f"Is the task's example right? {failure(ranking, missed[0], grader.winner)}."
    if row and (grader.other_camps or grader.grade.status != "verified"):
        members = [at for camp in ranking.camps for at in camp]
        told = sorted({brief(row.results[at].describe(language)) for at in members})
        options = "; one ".join(told)
        return f"What should `{brief(row.input.written(language))}` give? One program {options}."
    split = (t for t in ranking.seat_runs if t.failed & {camp[0] for camp in ranking.camps})
    run = next(split, None) if grader.grade.status == "contested" else None
    return f"Is `{brief(run.test.headline)}` right?" if run else ""


def evidence(grader: CandidateGrader) -> Evidence:
    """The findings, the checks that were run on the winner, and what went unchecked."""
    ranking = grader.ranking
    own = ranking.hazards[grader.winner]
    checks = (*_test_checks(grader), *_behaviour_checks(grader), *own.checks)
    return Evidence(findings(ranking, grader.winner), checks, (*_gaps(grader), *own.not_checked))


def findings(ranking: CandidateRanking, winner: int) -> tuple[Finding, ...]:
    """The findings against all candidates. A path tells whether one is about the answer."""
    suffix = reader_of(ranking.language).SUFFIX
    own = (replace(each, path=f"answer{suffix}") for each in ranking.hazards[winner].findings)
    others = (
        replace(each, path=f"rejected/{each.path}", claim=f"In a losing candidate: {each.claim}")
        for at in ranking.everyone
        if ranking.voices([at, winner]) == 2
        for each in ranking.hazards[at].findings
    )
    return *own, *others


def _test_checks(grader: CandidateGrader) -> Iterator[Check]:
    ranking, winner = grader.ranking, grader.winner
    stated = [run for run in ranking.task_runs if winner in run.passed]
    own = [run for run in ranking.seat_runs if not ranking.is_unseen(run, winner)]
    groups = (
        ("examples", "of the task's own checks", stated, ranking.failed_examples(winner)),
        ("tests", "tests by other seats", grader.unseen_passes, grader.unseen_failures),
        (
            "own tests",
            "tests by its own authors, which cannot verify it",
            [run for run in own if winner in run.passed],
            [run for run in own if winner in run.failed],
        ),
    )
    for kind, what, passed, failed in groups:
        if not (passed or failed):
            continue
        summary = f"The answer passes {len(passed)} of {len(passed) + len(failed)} {what}"
        unbacked = kind != "examples" and not any(t in ranking.backed_runs for t in failed)
        if failed and unbacked:
            summary += "; no independent program passes the rest"
        yield Check(
            kind,
            "passed" if not failed or (unbacked and len(passed) > len(failed)) else "failed",
            summary,
            language=ranking.language,
            code=clip("\n".join(run.test.text for run in (*failed, *passed)[:_SHOWN]), 4000),
            output="\n".join(failure(ranking, run, winner) for run in failed[:_SHOWN]),
        )


def _behaviour_checks(grader: CandidateGrader) -> Iterator[Check]:
    ranking = grader.ranking
    rows = sum(row.ordinary for row in ranking.table.rows)
    if rows and len(ranking.finalists) > 1:
        programs = counted(ranking.voices(ranking.finalists), "distinct program")
        alike = f"{grader.voices} behave as the answer does"
        summary = f"Ran {programs} on {counted(rows, 'input')}: {alike}"
        yield Check("differential", "passed" if grader.voices > 1 else "inconclusive", summary)
    if mutation := grader.mutation:
        enough = mutation.share >= grader.minimum.mutants_caught
        summary = f"The tests caught {mutation.caught} of {counted(mutation.faulty, 'mutant')}"
        yield Check("mutation", "passed" if enough else "failed", summary)


def _gaps(grader: CandidateGrader) -> Iterator[str]:
    ranking, winner, language = grader.ranking, grader.winner, grader.ranking.language
    if difference := _unusual_difference(grader, grader.camp):
        call = brief(difference.input.written(language))
        yield f"Inputs on which the task is silent and the programs differ, such as `{call}`"
    rows = [row for camp in grader.rivals for row in ranking.table.differences(winner, camp[0])]
    if grader.grade.status == "verified" and rows:
        yield f"`{brief(rows[0].input.written(language))}`: only a majority of the programs agree"
    if not ranking.inputs:
        yield "New inputs: none could be made for these parameters"
    for run in ranking.task_runs:
        if winner not in run.decided:
            yield f"The task's {failure(ranking, run, winner)}"
    if unused := [run for run in ranking.seat_runs if winner not in run.decided]:
        first, outcome = brief(unused[0].test.headline), unused[0].outcomes[winner]
        why = "shows nothing of the answer" if outcome.returned else brief(outcome.trouble)
        why = "makes more checks than the judge reads" if outcome.truncated else why
        yield f"{counted(len(unused), 'test')} that could not be used: `{first}` {why}"
    for at, outcome in enumerate(ranking.loads):
        if outcome.inconclusive:
            yield f"The code of {', '.join(ranking.seats([at]))}: it {brief(outcome.trouble)}"
