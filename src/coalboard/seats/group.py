"""The seats that work on one brief. No seat is shown another's reply, only the judge's words."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Protocol, TypeVar

from coalboard.domain.models import Message, Prompt
from coalboard.domain.replies import Reply, Voice
from coalboard.domain.rulings import Evidence, Ruling, SeatReport
from coalboard.errors import CapReachedError, ModelError
from coalboard.parallel import in_parallel
from coalboard.replies import parse_reply
from coalboard.run import JUDGE, Run
from coalboard.seats.briefs import Brief, prompt_text
from coalboard.seats.lens import Lens
from coalboard.seats.seat import Seat
from coalboard.text import clip, fenced

SUMMARY = "summary"

_MOST_REPAIRS = 2
_LONGEST_FAILURE = 3_000
_LONGEST_SUMMARISED_REPLY = 6_000


class _HasEvidence(Protocol):
    @property
    def evidence(self) -> Evidence: ...


Ruled = TypeVar("Ruled", bound=_HasEvidence)


def seat_reports(
    run: Run, groups: Sequence["SeatGroup"], abstained: Mapping[str, str] | None = None
) -> tuple[SeatReport, ...]:
    """Returns one report for each seat, with the first problem that it had in any group."""
    problems: dict[str, str] = {}
    for seat in (seat for group in groups for seat in group.seats):
        problems[seat.name] = problems.get(seat.name) or seat.problem
    problems.update(abstained or {})
    attempts = {attempt.intent.seat: attempt for attempt in run.history.attempts.values()}
    reports = []
    for name, problem in problems.items():
        last = attempts.get(name)
        version = last.completion.version if last and last.completion else ""
        reports.append(SeatReport(name, last.intent.model if last else "", problem, version))
    return tuple(reports)


class SeatGroup:
    """Calls several lenses on one brief, and takes the judge's follow-ups back to them."""

    def __init__(self, run: Run, brief: Brief) -> None:
        self.brief = brief
        self.seats: list[Seat] = []
        self._run = run
        self._repairs: Counter[str] = Counter()

    @property
    def voices(self) -> list[Voice]:
        return [seat.voice for seat in self.seats if seat.voice]

    def add_seats(self, lenses: Sequence[Lens]) -> None:
        """Adds a seat for each lens, and waits until all have replied."""
        new = [Seat(self._run, lens, self.brief) for lens in lenses]
        self.seats += new
        in_parallel(Seat.work, new, limit=None)

    def rule(self, judge: Callable[[list[Voice]], Ruled]) -> Ruled:
        """Returns what `judge` makes of the replies, once each seat has had its repairs."""
        while True:
            self._run.tell(JUDGE, "running the evidence")
            ruled = judge(self.voices)
            self._run.tell(JUDGE, "ruled", done=True)
            if not self._repair(ruled.evidence.repairs):
                return ruled

    def cross_examine(self, dispute: str) -> bool:
        """Puts the disputed point to the seats, and returns whether any reply changed."""
        question = prompt_text("cross-examination").format(dispute=clip(dispute, _LONGEST_FAILURE))
        examined = [seat for seat in self.seats if seat.voice and not seat.lens.bare]
        return self._follow_up("cross-examination", dict.fromkeys(examined, question))

    def summarise(self, task: str, ruling: Ruling) -> Reply:
        """One answer made from the replies. It abstains, with the cause, if the model fails."""
        replies = (clip(voice.reply.text, _LONGEST_SUMMARISED_REPLY) for voice in self.voices)
        found = [f"- {each.status}, line {each.line}: {each.claim}" for each in ruling.findings]
        checks = "\n".join([*found, *(f"- {check.summary}" for check in ruling.checks)])
        parts = [prompt_text("summary"), *map(fenced, replies), f"Checks:\n{checks or 'none'}"]
        prompt = Prompt(f"# The task\n\n{task}", (Message("user", "\n\n".join(parts)),))
        self._run.tell(SUMMARY, "writing")
        try:
            completion = self._run.call(SUMMARY, SUMMARY, prompt)
            reply = parse_reply(completion.text, cut_off=completion.stop == "length")
            if completion.stop == "refused" or reply.requests:
                reply = Reply(abstains="the model refused, or asked for a tool")
        except (ModelError, CapReachedError) as error:
            reply = Reply(abstains=self._run.scrub(str(error)))
        self._run.tell(SUMMARY, "gave nothing usable" if reply.abstains else "done", done=True)
        return reply

    def _repair(self, failures: Mapping[str, str]) -> bool:
        """Shows each seat its own failure, and returns whether any reply changed."""
        is_audit = self.brief.kind == "audit"
        most = 1 if is_audit else _MOST_REPAIRS
        due = [
            seat for seat in self.seats if seat.name in failures and self._repairs[seat.name] < most
        ]
        self._repairs.update(seat.name for seat in due)
        template = prompt_text("repair-finding" if is_audit else "repair")
        messages = {}
        for seat in due:
            failure = clip(self._run.scrub(failures[seat.name]), _LONGEST_FAILURE)
            messages[seat] = template.format(failure=fenced(failure))
        return self._follow_up("repair", messages)

    def _follow_up(self, purpose: str, messages: Mapping[Seat, str]) -> bool:
        before = self.voices
        in_parallel(lambda seat: seat.work(purpose, messages[seat]), messages, limit=None)
        return self.voices != before
