"""One seat's bounded conversation. It sees the brief and its own turns, and nothing else."""

import re
from collections import Counter
from dataclasses import replace

from coalboard.domain.models import Message, Prompt
from coalboard.domain.replies import Reply, ReportedFinding, Voice
from coalboard.errors import CapReachedError, ModelError
from coalboard.replies import alleged_defect, parse_reply
from coalboard.run import Run
from coalboard.seats.briefs import Brief
from coalboard.seats.lens import Lens
from coalboard.seats.tools import Toolbox
from coalboard.text import clip

_SINGLE_TURNS = ("rewrite", "second-opinion", "defence")
"""The kinds of brief that get one turn and no tools, and to which any reply is valid."""
_NO_REVIEW = "the reply has neither a `finding` fence nor a `reviewed` fence"
_POINTS_AT_CODE = re.compile(r"`|\b[Ll]ine \d|\w\(|\.\w+:\d")
_TOOL_TURNS = 4
_BYTES_PER_TOKEN = 3
_LARGEST_TOOL_RESULT = 24_000


class Seat:
    """One model, with one lens, working on one brief."""

    def __init__(self, run: Run, lens: Lens, brief: Brief) -> None:
        self.lens = lens
        self.voice: Voice | None = None
        """Its latest usable reply."""
        self.problem = ""
        """Why it has given no usable reply."""
        self.lost_a_finding = False
        """Whether it reported a finding that could not be read, and never restated it."""
        self._run = run
        self._findings: tuple[ReportedFinding, ...] = ()
        self._brief = brief
        self._toolbox = Toolbox(run, lens, brief)
        self._messages: list[Message] = []
        self._points_at_code = False
        self._purpose = ""
        self._calls = 0
        self._tool_turns = _TOOL_TURNS
        self._may_try_again = True

    @property
    def name(self) -> str:
        return self.lens.name

    def work(self, purpose: str = "turn", message: str = "") -> None:
        """Takes turns until the seat hands in its work. Raises only AwaitingHostError."""
        self._purpose = purpose
        try:
            reply = self._converse(message or self._opening())
        except (ModelError, CapReachedError) as error:
            reply = Reply(abstains=self._run.scrub(str(error)))
        if self._brief.kind == "audit":
            # An unusable review that points at the code may be a finding in prose.
            self.lost_a_finding |= self._points_at_code and not (self.voice or self._findings)
            reply = self._with_earlier_turns(reply)
        if not reply.abstains:
            self.voice = Voice(self.name, reply, self._run.info(self.name).name)
        self.problem = "" if self.voice else reply.abstains
        self._show_progress("gave nothing usable" if self.problem else "handed in", done=True)

    def _show_progress(self, activity: str, *, done: bool = False) -> None:
        role = f" {self._brief.kind}" if self._brief.kind in _SINGLE_TURNS else ""
        self._run.tell(self.name + role, activity, done=done)

    def _opening(self) -> str:
        if self._brief.kind in _SINGLE_TURNS:
            return f"Lens: {self.name}"
        parts = (
            self.lens.instructions(self._brief.kind),
            self._toolbox.manual(_TOOL_TURNS),
            self._toolbox.named_sources(self._room() // 2),
        )
        return "\n\n".join(part for part in parts if part)

    def _converse(self, message: str) -> Reply:
        """Returns the last reply, which abstains if it is of no use."""
        reply = self._call_model(message)
        while follow_up := self._follow_up_to(reply):
            try:
                reply = self._call_model(follow_up)
            except (ModelError, CapReachedError):
                if self._why_unusable(reply):
                    raise
                break
        return replace(reply, abstains=self._why_unusable(reply) or "")

    def _follow_up_to(self, reply: Reply) -> str | None:
        """Returns the results of its tools or a request to try again, or None once it is done."""
        if self._brief.kind in _SINGLE_TURNS:
            return None
        if reply.requests and self._tool_turns:
            self._tool_turns -= 1
            self._show_progress(f"using {reply.requests[0].tool}")
            results = self._toolbox.serve(reply.requests, self._room() // 2)
            last = "" if self._tool_turns else " That was your last request."
            return f"{results}\n\nGo on.{last} Your final reply must hold all of your work."
        why = self._why_unusable(reply)
        faults = [f"{why[:1].upper()}{why[1:]}."] if why else []
        is_only_prose = not (reply.findings or reply.code or reply.faults or why)
        if self._brief.kind == "audit" and is_only_prose and alleged_defect(reply.prose):
            faults.append("Its prose seems to report a defect. Use a `finding` fence, or no prose.")
        if (faults := [*faults, *reply.faults]) and self._may_try_again:
            self._may_try_again = False
            return (
                f"The board could not use that reply. {' '.join(faults)}"
                " You have one more try: hand in your whole reply, briefly, in the form asked for."
            )
        return None

    def _why_unusable(self, reply: Reply) -> str | None:
        """Returns why the reply is of no use at all, in words for its author, if that is so."""
        kind = self._brief.kind
        if reply.abstains or kind in _SINGLE_TURNS:
            return reply.abstains or None
        if kind == "audit":
            is_review = reply.reviewed is not None or reply.findings
            return None if is_review else _NO_REVIEW
        if kind in ("code", "change"):
            has_code = reply.code or any(each.fix for each in reply.findings)
            return None if has_code else "the reply has no code fence"
        answers = reply.code or reply.sources or "answer" in reply.prose.lower()
        if reply.requests and not answers:
            return "the reply asks for a tool and gives no answer"
        return None

    def _call_model(self, message: str) -> Reply:
        """Calls the model with one more message, and returns its parsed reply."""
        self._messages.append(Message("user", message))
        try:
            prompt = self._next_prompt()
            self._show_progress("thinking" if self._calls == 0 else "thinking again")
            self._calls += 1
            step = f"{self._brief.step} {self._purpose} {self._calls}"
            completion = self._run.call(self.name, step, prompt)
        except (ModelError, CapReachedError):
            self._messages.pop()
            raise
        reply = parse_reply(completion.text, cut_off=completion.stop == "length")
        if completion.stop == "refused":
            reply = Reply(abstains="the model refused")
        if self._brief.kind == "audit":
            self._keep_findings(reply)
        said = clip(reply.text, 400) if reply.abstains else reply.text
        self._messages.append(Message("assistant", said or "(nothing)"))
        return reply

    def _next_prompt(self) -> Prompt:
        """The next prompt. One that cannot fit is an error: a server might cut it in silence."""
        if self._room() == 0:
            info = self._run.info(self.name)
            raise ModelError(
                f"The prompt overflows the {info.context_tokens:,}-token context of {info.name}.",
                "Shorten the task, or name a model with a larger context.",
            )
        purpose = self._brief.purpose if self._purpose == "turn" else self._purpose
        return Prompt(self._brief.shared, tuple(self._messages), purpose=purpose)

    def _room(self) -> int:
        """Roughly how many more bytes the model's context can take."""
        info = self._run.info(self.name)
        used = len(self._brief.shared.encode(errors="replace"))
        used += sum(len(message.text) for message in self._messages)
        free = (info.context_tokens - info.max_output) * _BYTES_PER_TOKEN - used
        return max(0, min(free, 2 * _LARGEST_TOOL_RESULT))

    def _keep_findings(self, reply: Reply) -> None:
        """Gathers findings over the turns. A reply that leaves one out has not withdrawn it."""
        cut_off = bool(reply.abstains) and "```finding" in reply.text
        still_lost = self.lost_a_finding and not reply.findings
        self.lost_a_finding = reply.has_unreadable_finding or cut_off or still_lost
        points = not reply.requests and bool(_POINTS_AT_CODE.search(reply.text))
        self._points_at_code = bool(self._why_unusable(reply)) and (points or self._points_at_code)
        quotes = Counter((each.path, each.quote) for each in self._findings)

        def is_restated(old: ReportedFinding) -> bool:
            alone = quotes[old.path, old.quote] == 1
            return any(
                new.claim == old.claim or (alone and (new.path, new.quote) == (old.path, old.quote))
                for new in reply.findings
            )

        kept = (each for each in self._findings if not is_restated(each))
        self._findings = (*reply.findings, *kept)

    def _with_earlier_turns(self, reply: Reply) -> Reply:
        """The review so far, which stands even if the last turn gave nothing."""
        earlier = self.voice.reply if self.voice else Reply()
        if reply.abstains and not self._findings:
            return reply
        return replace(
            reply,
            abstains="",
            findings=self._findings,
            code=tuple(dict.fromkeys((*earlier.code, *reply.code))),
            reviewed=(*(earlier.reviewed or ()), *(reply.reviewed or ())),
        )
