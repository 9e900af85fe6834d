"""Makes a candidate solution of each reply that holds the requested code."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from coalboard.judging.code.task import RequestedCode
from coalboard.languages import fingerprint_of
from coalboard.languages.solutions import SolutionLanguage
from coalboard.languages.solutions.assembly import assemble, joined
from coalboard.languages.solutions.parts import Signature, Statement, defined_by, used_by
from coalboard.languages.solutions.submissions import Submission
from coalboard.runners.probes import Program


@dataclass(frozen=True)
class Candidate:
    """One program that a seat offers as the solution."""

    program: Program
    answer: str
    """The source to hand to the user."""
    fingerprint: str
    signatures: tuple[Signature, ...]
    undefined: frozenset[str]
    """Names that it uses and never defines: built-ins, and the task's collaborators."""
    quoted_helpers: frozenset[str]
    """The asynchronous functions that it shares with the task's own code."""
    stateful: bool
    """Whether it has variables, not named as constants, that outlive a call."""
    seats: tuple[str, ...]


@dataclass(frozen=True)
class MissingProgram:
    """Why a reply holds no program."""

    why: str
    repairable: bool = False


def candidate_of(
    submission: Submission,
    requested: RequestedCode,
    quoted: Sequence[Statement],
    aliases: Collection[str],
    language: SolutionLanguage,
) -> Candidate | MissingProgram:
    """The reply's program, or why it has none.

    `quoted` is the code in the task, and `aliases` are the seats' own names for the entry.
    """
    entry = requested.entry_in(submission)
    fence = submission.fence_of(entry)
    if fence is None:
        return MissingProgram(f"it has no {language} code that defines `{requested.entry}`")
    wanted = frozenset({entry, *requested.others, *(() if requested.named else submission.roots)})
    own = [each for each in fence.statements if not each.defines & requested.collaborators]
    elsewhere = [
        each
        for other in reversed(submission.fences)
        for each in other.statements
        if other is not fence and not each.defines & requested.collaborators
    ]
    statements = assemble(own, wanted, [*elsewhere, *quoted])
    if broken := next((each for each in statements if each.kind == "broken"), None):
        return MissingProgram(f"its code does not parse ({broken.fault})", repairable=True)
    source, defined = joined(statements, fence.source), defined_by(statements)
    names = {name: name for name in requested.others}
    names |= {name: entry for name in sorted(aliases) if name not in defined}
    asynchronous = {s.name for each in quoted for s in each.signatures if s.asynchronous}
    variables = defined_by(each for each in statements if each.kind == "variable")
    return Candidate(
        program=Program(source, {requested.entry: entry, **names, entry: entry}),
        answer=fence.typescript or source,
        fingerprint=fingerprint_of(source, language),
        signatures=tuple(signature for each in statements for signature in each.signatures),
        undefined=used_by(statements) - defined,
        quoted_helpers=(defined - wanted) & asynchronous,
        stateful=not all(map(str.isupper, variables)),
        seats=(submission.seat,),
    )


def merged(candidates: Sequence[Candidate]) -> list[Candidate]:
    """One candidate for each distinct answer, with all its seats, the shortest answer first."""
    by_source: dict[str, Candidate] = {}
    for candidate in sorted(candidates, key=lambda each: (len(each.answer), each.answer)):
        first = by_source.setdefault(candidate.answer, replace(candidate, seats=()))
        by_source[candidate.answer] = replace(first, seats=(*first.seats, *candidate.seats))
    return list(by_source.values())
