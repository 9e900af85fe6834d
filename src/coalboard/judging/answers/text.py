"""The verdict on answers in words. Only a source verifies one, however many models agree."""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass
from math import fsum

from coalboard.domain.execution import Lab
from coalboard.domain.replies import Reply, Task, Voice
from coalboard.domain.rulings import AnswerStatus, Camp, Evidence, Rigor, Verdict
from coalboard.judging.answers.citations import words
from coalboard.judging.answers.citations.checker import Backing, CitationChecker
from coalboard.judging.answers.citations.subject import is_time_sensitive
from coalboard.judging.answers.grouping import group_by_choice
from coalboard.judging.answers.reading import is_short
from coalboard.judging.arithmetic import find_equations
from coalboard.judging.gates import check_quoted
from coalboard.judging.thresholds import FACTS
from coalboard.text import clip

_SHOWN = 200
_ANSWER = re.compile(
    r"^[ #>*_]{0,9}(?:final )?(?:answer|antwort|respuesta)[*_]{0,2}:[*_]{0,2}\s*(\S.*(?:\n.+)*)",
    re.I | re.M,
)
_SOURCE_FENCE = re.compile(r"^ {0,3}(`{3,9}|~{3,9}) ?source\b.*?(?:^ {0,3}\1|\Z)", re.S | re.M)
_ONLY_VALUES = "The answer's numbers, dates and names were checked, but not its other words."
_FROM_MEMORY = "The answer is the models' word: nothing in it was executed or found in a source."


@dataclass(frozen=True)
class _Candidate:
    """One seat's answer, with what the sources and the gates say of it."""

    seat: str
    text: str
    statement: str
    """Its `Answer:` paragraph, or else all its prose."""
    values: frozenset[str]
    backing: Backing
    evidence: Evidence

    @property
    def flaws(self) -> int:
        failed = sum(check.outcome == "failed" for check in self.evidence.checks)
        return failed + sum(finding.status == "verified" for finding in self.evidence.findings)


def rule_on_text(task: Task, voices: Sequence[Voice], lab: Lab, rigor: Rigor) -> Verdict:
    abstained = {voice.seat: why for voice in voices if (why := _abstention(voice.reply))}
    speaking = [voice for voice in voices if voice.seat not in abstained]
    if not speaking:
        return Verdict("unverified", None, "No reply gave an answer.", abstained=abstained)
    checker = CitationChecker(task, speaking, lab)
    ranked = _ranked([_candidate(voice, checker, lab, rigor) for voice in speaking])
    best = ranked[0]
    status, reason = _status(best, checker.subject.text)
    evidence = checker.evidence + best.evidence
    for other in ranked[1:]:
        evidence += Evidence(checks=other.evidence.checks)
    if not best.backing.citations:
        evidence += Evidence(not_checked=(_FROM_MEMORY,))
    elif _says_more(best, task):
        evidence += Evidence(not_checked=(_ONLY_VALUES,))
    camps = _camps(ranked, checker.subject.text)
    rivals = [rival for rival in best.backing.rivals if rival not in checker.citations]
    claims = sorted({each.claim for each in (*best.backing.citations, *best.backing.rivals)})
    return Verdict(
        status,
        best.statement if best.backing.citations else best.text,
        reason,
        (*camps, *(Camp(rival.quote, (), 0, f"says {rival.url}") for rival in rivals)),
        evidence,
        (*checker.citations, *rivals),
        abstained,
        dispute=f"Which holds: {' or '.join(claims)}?" if status == "contested" else "",
    )


def _abstention(reply: Reply) -> str | None:
    if reply.abstains or reply.sources or reply.code or re.search(r"\w", reply.prose):
        return reply.abstains or None
    return "the reply gives no answer"


def _candidate(voice: Voice, checker: CitationChecker, lab: Lab, rigor: Rigor) -> _Candidate:
    reply = voice.reply
    claims = " ".join(source.claim for source in reply.sources)
    text = _SOURCE_FENCE.sub("", reply.text).strip() or claims
    statement = [reply.prose.strip() or text, *_ANSWER.findall(reply.prose)][-1].strip()
    time_sensitive = is_time_sensitive(f"{checker.subject.text}\n{statement}")
    backing = checker.backing(statement, FACTS[rigor], time_sensitive=time_sensitive)
    checks = tuple(each.check(voice.seat) for each in find_equations(reply.prose) if each.is_wrong)
    evidence = Evidence(checks=checks) + check_quoted(text, lab, "answer")
    values = checker.subject.values(statement)
    return _Candidate(voice.seat, text, statement, values, backing, evidence)


def _ranked(candidates: Sequence[_Candidate]) -> list[_Candidate]:
    """The candidates, best first: by failed checks, then sources, then likeness to the others."""
    said = {each.text: (set(words.tokens(each.text)), each.values) for each in candidates}

    def key(candidate: _Candidate) -> tuple[int, bool, bool, float, str, str]:
        own_words, own_values = said[candidate.text]
        centrality = fsum(
            _overlap(own_words, other_words) + _overlap(own_values, other_values)
            for other_words, other_values in said.values()
        )
        unsourced, short = not candidate.backing.citations, bool(candidate.backing.shortfall)
        return candidate.flaws, unsourced, short, -centrality, candidate.text, candidate.seat

    return sorted(candidates, key=key)


def _overlap(first: Set[str], second: Set[str]) -> float:
    return len(first & second) / len(first | second) if first or second else 1.0


def _status(best: _Candidate, question: str) -> tuple[AnswerStatus, str]:
    if best.flaws:
        return "unverified", "Every answer fails a check; this one fails the fewest."
    if best.backing.verifies:
        return "verified", best.backing.reason
    if best.backing.citations:
        return "contested" if best.backing.rivals else "supported", best.backing.reason
    if is_time_sensitive(question):
        return "unverified", "The question is time-sensitive, and no source confirmed the answer."
    return "unverified", "Nothing could be checked; this is the reply most like the others."


def _says_more(best: _Candidate, task: Task) -> bool:
    """Whether the answer has words that are neither in the task nor in its confirmed quotes."""
    quoted = " ".join(citation.quote for citation in best.backing.citations)
    return not words.topics(best.statement) <= words.topics(f"{task.text} {quoted}")


def _camps(ranked: Sequence[_Candidate], question: str) -> list[Camp]:
    """The answers, grouped by their figures or their choice. Long answers form no rival group."""
    by_figures: dict[frozenset[str], list[_Candidate]] = {}
    for each in ranked:
        figures = frozenset(value for value in each.values if words.shape(value) != "name")
        by_figures.setdefault(figures if is_short(each.statement) else frozenset(), []).append(each)
    worded = by_figures.pop(frozenset(), [])
    groups = [*by_figures.values(), *group_by_choice(worded, lambda c: c.statement, question)]
    best, *rest = sorted(groups, key=lambda group: ranked.index(group[0]))
    rivals = (g for g in rest if any(is_short(c.statement) or c.backing.citations for c in g))
    return [_camp(members) for members in (best, *rivals)]


def _camp(members: Sequence[_Candidate]) -> Camp:
    seats = tuple(sorted(member.seat for member in members))
    urls = sorted({citation.url for citation in members[0].backing.citations})
    note = f"says {', '.join(urls)}" if urls else ""
    return Camp(clip(members[0].statement, _SHOWN), seats, len({m.text for m in members}), note)
