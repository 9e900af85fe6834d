"""Extracts a runnable program from a reply that mixes it with tests and demos."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import takewhile

from coalboard.judging.code.probes import Program
from coalboard.judging.code.submissions import RequestedCode, Submission
from coalboard.languages import fingerprint_of
from coalboard.languages.solutions import SolutionLanguage
from coalboard.languages.solutions.parts import ANONYMOUS, Signature, Statement

_FILLER = re.compile(r"\s*$|#|//|/\*| +\*")
_ALWAYS_KEPT = re.compile(r"""from __future__|from \S+ import \*|['"]use strict""")


@dataclass(frozen=True)
class Candidate:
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
    context: Sequence[Statement],
    aliases: Collection[str],
    language: SolutionLanguage,
) -> Candidate | MissingProgram:
    """The reply's program, or why it has none.

    `context` is the code that the task quotes, and `aliases` are other seats' names for the entry.
    """
    entry = own_entry(submission, requested)
    fence = submission.fence_of(entry)
    if fence is None:
        return MissingProgram(f"it has no {language} code that defines `{requested.entry}`")
    wanted = {entry, *requested.others, *(() if requested.named else submission.roots)}
    own = [each for each in fence.statements if not each.defines & requested.collaborators]
    elsewhere = [
        each
        for other in reversed(submission.fences)
        for each in other.statements
        if other is not fence and not each.defines & requested.collaborators
    ]
    statements = assemble(own, wanted, [*elsewhere, *context])
    if broken := next((each for each in statements if each.kind == "broken"), None):
        return MissingProgram(f"its code does not parse ({broken.fault})", repairable=True)
    source = joined(statements, fence.source)
    defined = {name for statement in statements for name in statement.defines}
    names = {name: name for name in requested.others}
    names |= {name: entry for name in sorted(aliases) if name not in defined}
    return Candidate(
        Program(source, {requested.entry: entry, **names, entry: entry}),
        fence.typescript or source,
        fingerprint_of(source, language),
        tuple(signature for statement in statements for signature in statement.signatures),
        frozenset(name for statement in statements for name in statement.uses) - defined,
        frozenset(s.name for each in context for s in each.signatures if s.asynchronous)
        & defined - wanted,
        any(not n.isupper() for s in statements if s.kind == "variable" for n in s.defines),
        (submission.seat,),
    )


def own_entry(submission: Submission, requested: RequestedCode) -> str:
    defined = {name for each in submission.statements for name in each.defines}
    if requested.entry in defined:
        return requested.entry
    if requested.named:
        return ANONYMOUS if ANONYMOUS in submission.roots else requested.entry
    return next((name for name in submission.roots[::-1] if name not in requested.others), "")


def assemble(
    own: Sequence[Statement], wanted: Collection[str], fallback: Sequence[Statement]
) -> list[Statement]:
    """The statements that the wanted names need, taking from `fallback` what `own` lacks."""
    own = [each for each in own if each.kind != "demo" and not _is_placeholder(each, wanted)]
    supplied = {name for each in own for name in each.defines}
    borrowed = []
    for each in fallback:
        usable = each.kind not in ("demo", "other", "export", "broken")
        starred = each.kind == "import" and _ALWAYS_KEPT.match(each.text)
        if usable and not _is_placeholder(each, wanted) and (starred or each.defines - supplied):
            borrowed.append(each)
            supplied |= each.defines
    pool = sorted([*borrowed, *own], key=lambda each: "from __future__" not in each.text)
    callers = {name for each in pool if each.uses & set(wanted) for name in each.defines}
    needed, kept = set(wanted), set[int]()
    while (
        more := {
            at for at, each in enumerate(pool) if _is_needed(each, needed, {*wanted, *callers})
        }
        - kept
    ):
        kept |= more
        needed.update(name for at in more for name in pool[at].uses)
    return [pool[at] for at in sorted(kept)]


def _is_placeholder(statement: Statement, wanted: Collection[str]) -> bool:
    """A stub or an import of the very function that is wanted."""
    if statement.kind == "import":
        return not statement.defines.isdisjoint(wanted)
    return statement.is_stub and statement.kind == "function"


def _is_needed(statement: Statement, needed: set[str], runners: Collection[str]) -> bool:
    if statement.defines & needed or _ALWAYS_KEPT.match(statement.text):
        return True
    if statement.kind == "export":
        return bool(statement.uses & needed)
    if statement.kind != "other":
        return False
    # Such as a loop that fills a table. One that calls the function is a demo.
    calls = any(re.search(rf"\b{re.escape(name)}\(", statement.text) for name in runners)
    return not calls and bool(statement.uses & needed or "recursionlimit" in statement.text)


def joined(statements: Sequence[Statement], original: str) -> str:
    """The statements as one source, each with the comments that stood above it."""
    source = ""
    for statement in statements:
        before, found, _ = f"\n{original}".partition(f"\n{statement.text}")
        above = list(takewhile(_FILLER.match, before.split("\n")[:0:-1]))[::-1]
        # Half a block comment would not parse.
        whole = sum(line.count("/*") - line.count("*/") for line in above) == 0
        lead = above if found and before and whole else [""]
        source += "\n".join([*lead, statement.text]) + "\n"
    return source.lstrip("\n")
