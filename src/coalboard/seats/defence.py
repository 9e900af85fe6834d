"""Asks the adversary to speak for the author against the findings that the seats have proved."""

from collections.abc import Sequence

from coalboard.domain.rulings import Finding
from coalboard.domain.target import Target
from coalboard.parallel import in_parallel
from coalboard.replies.fields import read_fields
from coalboard.run import Run
from coalboard.seats.briefs import Brief, prompt_text
from coalboard.seats.lens import lenses
from coalboard.seats.opinions import PLACES_PER_CALL, shown_source
from coalboard.seats.seat import Seat
from coalboard.text import clip, fenced

_LONGEST_TEST = 2_000
_LONGEST_REASON = 500


def objections_to(run: Run, target: Target, findings: Sequence[Finding]) -> dict[Finding, str]:
    """The adversary's reason for each finding that it objects to. A failed call gives none."""
    proved = [
        finding
        for finding in findings
        if finding.status == "verified"
        and finding.counts
        and finding.path in target.paths
        and any(check.kind == "cure" and check.outcome == "passed" for check in finding.evidence)
    ]
    batches = [proved[n : n + PLACES_PER_CALL] for n in range(0, len(proved), PLACES_PER_CALL)]
    adversary = next(lens for lens in lenses() if lens.name == "adversary")
    seats = [Seat(run, adversary, _brief(target, batch)) for batch in batches]
    in_parallel(Seat.work, seats, limit=None)
    objections = {}
    for batch, seat in zip(batches, seats, strict=True):
        numbered = {str(number): finding for number, finding in enumerate(batch, 1)}
        fences = seat.voice.reply.code if seat.voice else ()
        text = "\n".join(code.source for code in fences if code.language == "objection")
        for record in read_fields(text, ("finding", "reason")):
            finding, reason = numbered.get(record.get("finding", "")), record.get("reason")
            if finding and reason:
                objections[finding] = clip(" ".join(reason.split()), _LONGEST_REASON)
    return objections


def _brief(target: Target, findings: Sequence[Finding]) -> Brief:
    sections = [prompt_text("defence")]
    for path in dict.fromkeys(finding.path for finding in findings):
        lines = [finding.line for finding in findings if finding.path == path]
        sections.append(shown_source("defence", path, target.read(path), lines))
    for number, finding in enumerate(findings, 1):
        test = fenced(clip(finding.evidence[0].code, _LONGEST_TEST))
        sections.append(f"## Finding {number}, in {finding.path}\n\n{finding.claim}\n\n{test}")
    step = f"defence {'-'.join(finding.fingerprint[:6] for finding in findings)}"
    return Brief("defence", "\n\n".join(sections), step, purpose="defence")
