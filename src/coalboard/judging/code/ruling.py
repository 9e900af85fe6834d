"""Rules on the candidates for one piece of code."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from coalboard.domain.execution import Lab
from coalboard.domain.replies import Task, Voice
from coalboard.domain.rulings import Camp, Evidence, Rigor, Verdict
from coalboard.judging.code import explanation
from coalboard.judging.code.candidates import Candidate, MissingProgram, candidate_of, merged
from coalboard.judging.code.grading import CandidateGrader
from coalboard.judging.code.ranking import CandidateRanking
from coalboard.judging.code.task import RequestedCode, requested_code, task_tests
from coalboard.judging.thresholds import CODE
from coalboard.languages.solutions import RUN_AS, SolutionLanguage
from coalboard.languages.solutions.single_tests import SingleTest, tests_of
from coalboard.languages.solutions.submissions import read_submission
from coalboard.replies import parse_reply
from coalboard.runners.probes import ProbeRunner

_NOT_CODE = frozenset({"output", "diff", "text", "json", "markdown"})


@dataclass(frozen=True)
class ParsedReplies:
    """The candidates and tests that were read from the replies, before anything is run."""

    language: SolutionLanguage
    requested: RequestedCode
    candidates: list[Candidate]
    tests: list[SingleTest]
    faults: dict[str, MissingProgram]
    """By seat, why it has no candidate."""
    unread: tuple[str, ...]
    """The seats that wrote tests, none of which calls the requested code."""


def rule_on_code(task: Task, voices: Sequence[Voice], lab: Lab, rigor: Rigor) -> Verdict:
    """Runs the replies' programs and tests, and returns the verdict on the best program."""
    abstained = {voice.seat: voice.reply.abstains for voice in voices if voice.reply.abstains}
    parsed = read_replies(task, voices)
    if parsed is None:
        return _unchecked_verdict(voices, abstained)
    testers = {seat for test in parsed.tests for seat in test.seats}
    abstained |= {seat: f.why for seat, f in parsed.faults.items() if seat not in testers}
    repairs = {
        seat: f"Your reply cannot be run: {fault.why}."
        for seat, fault in parsed.faults.items()
        if fault.repairable
    }
    if parsed.candidates:
        runner = ProbeRunner(lab, parsed.language)
        ranking = CandidateRanking(
            runner, task.text, parsed.requested, parsed.candidates, parsed.tests
        )
        verdict = _rule(ranking, rigor)
        repairs |= _repairs(ranking)
    else:
        verdict = Verdict("unverified", None, "No reply holds a program that can be run.")
    unread = (f"The tests of {seat}: none was found that calls the code" for seat in parsed.unread)
    evidence = verdict.evidence + Evidence(not_checked=tuple(unread), repairs=repairs)
    return replace(verdict, evidence=evidence, abstained=abstained)


def read_replies(task: Task, voices: Sequence[Voice]) -> ParsedReplies | None:
    """The candidates and tests in the replies. None if they hold no function that can run."""
    language = _language(task, voices)
    if language is None:
        return None
    submissions = [
        read_submission(voice.seat, voice.reply.code, language)
        for voice in sorted(voices, key=lambda voice: (voice.seat, voice.reply.text))
        if not voice.reply.abstains
    ]
    quoted = read_submission("", parse_reply(task.text).code, language)
    requested = requested_code(task, quoted, submissions)
    if requested is None:
        return None
    aliases = {requested.entry_in(submission) for submission in submissions} - {""}
    read = {
        submission.seat: candidate_of(submission, requested, quoted.statements, aliases, language)
        for submission in submissions
    }
    candidates = merged([each for each in read.values() if isinstance(each, Candidate)])
    written = tests_of(
        submissions,
        {*requested.names, *aliases},
        language,
        requested.collaborators,
        stateful=any(each.stateful for each in candidates),
    )
    testers = {seat for test in written for seat in test.seats}
    asserting = {each.seat for each in submissions if any(fence.asserts for fence in each.fences)}
    definitions = (each for submission in submissions for each in submission.definitions)
    is_class = any(each.kind == "class" and requested.entry in each.defines for each in definitions)
    return ParsedReplies(
        language,
        requested,
        candidates,
        task_tests(task, quoted, requested, language, is_class=is_class) + written,
        {seat: each for seat, each in read.items() if isinstance(each, MissingProgram)},
        tuple(sorted(asserting - testers)),
    )


def _language(task: Task, voices: Sequence[Voice]) -> SolutionLanguage | None:
    """The task's language or, if no reply is written in it, the most common one."""
    written = Counter(
        language
        for voice in voices
        for language in {RUN_AS.get(code.language, code.language) for code in voice.reply.code}
        if language and language not in _NOT_CODE
    )
    if task.language and (task.language in written or not written):
        return task.language
    return RUN_AS.get(max(sorted(written), key=lambda n: (written[n], n in RUN_AS), default=""))


def _rule(ranking: CandidateRanking, rigor: Rigor) -> Verdict:
    if not ranking.camps:
        return _none_ran(ranking)
    grader = CandidateGrader(ranking, CODE[rigor])
    grade, row = grader.grade, explanation.smallest_difference(grader)
    return Verdict(
        grade.status,
        ranking.candidates[grader.winner].answer,
        grade.reason,
        explanation.camps(grader, row),
        explanation.evidence(grader),
        dispute=explanation.dispute(grader, row),
        one_voice_short=grade.one_voice_short,
    )


def _none_ran(ranking: CandidateRanking) -> Verdict:
    """The verdict where no candidate ran, or all that did hard-code the examples."""
    camps = explanation.excluded_camps(ranking, list(ranking.everyone))
    risky = set(ranking.seats(filter(ranking.is_hazardous, ranking.everyone)))
    camps.sort(key=lambda camp: (camp.seats[0] in risky, -len(camp.seats)))
    could_not_run = any(outcome.end == "unavailable" for outcome in ranking.loads)
    gaps = {f"The candidates: one {each.trouble}" for each in ranking.loads if each.inconclusive}
    offered = [each.answer for each in ranking.candidates].index(camps[0].answer)
    findings = explanation.findings(ranking, offered)
    evidence = Evidence(findings, not_checked=tuple(sorted(gaps)), could_not_run=could_not_run)
    reason = (
        "Every candidate hard-codes the examples." if ranking.hard_coded else "No candidate ran."
    )
    return Verdict("unverified", camps[0].answer, reason, tuple(camps), evidence)


def _repairs(ranking: CandidateRanking) -> dict[str, str]:
    """By seat, a failed example to repair. It reveals nothing of the other seats."""
    return {
        seat: f"Your solution fails the task's example {explanation.failure(ranking, run, at)}."
        for at in ranking.everyone
        for run in ranking.failed_examples(at)[:1]
        for seat in ranking.candidates[at].seats
    }


def _unchecked_verdict(voices: Sequence[Voice], abstained: Mapping[str, str]) -> Verdict:
    """The verdict on code that cannot be run: the most common text, or else the longest."""
    seats: dict[str, list[str]] = {}
    silent = dict(abstained)
    for voice in voices:
        codes = [code.source for code in voice.reply.code if code.language != "output"]
        if codes and not voice.reply.abstains:
            seats.setdefault(max(codes, key=len), []).append(voice.seat)
        else:
            silent.setdefault(voice.seat, "it holds no code")
    ranked = sorted(seats, key=lambda source: (-len(seats[source]), -len(source), source))
    camps = tuple(Camp(source, tuple(sorted(seats[source])), 1) for source in ranked)
    if not camps:
        return Verdict("unverified", None, "No reply holds any code.", abstained=silent)
    why = "only functions and classes in Python, JavaScript or TypeScript are run"
    evidence = Evidence(not_checked=(f"The code: {why}",))
    reason = f"The code was not checked: {why}."
    return Verdict("unverified", ranked[0], reason, camps, evidence, abstained=silent)
