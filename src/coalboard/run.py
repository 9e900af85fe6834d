"""Model calls, sandbox jobs and fetches, each held to the budget and written to the journal."""

import hashlib
import os
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from coalboard.budget import Budget, Reservation, Spend
from coalboard.domain.execution import Execution, Fetcher, Job, Page, Sandbox
from coalboard.domain.models import Completion, Model, ModelInfo, Prompt, estimated_tokens
from coalboard.domain.progress import Progress
from coalboard.errors import AwaitingHostError, CapReachedError, ModelError
from coalboard.journal import Journal
from coalboard.journal.records import CallIntent, Executed, Fetched, Handed, Settled
from coalboard.parallel import in_parallel
from coalboard.workspace.secrets import scrub

JUDGE = "judge"

_ATTEMPTS = 4
_FIRST_BACKOFF_SECONDS = 0.5
_LONGEST_CALL_SECONDS = 900.0
_JUDGES_SHARE_OF_TIME = 0.15
_JUDGES_MOST_SECONDS = 60.0


class Workbench:
    """Runs jobs and fetches pages with no journal, to judge replies obtained elsewhere."""

    def __init__(self, sandbox: Sandbox, fetcher: Fetcher | None = None) -> None:
        self._sandbox = sandbox
        self._fetcher = fetcher

    def execute(self, job: Job) -> Execution:
        return self._sandbox.execute(job)

    def execute_all(self, jobs: Sequence[Job]) -> list[Execution]:
        if len(jobs) < 2:
            return [self.execute(job) for job in jobs]
        return in_parallel(self.execute, jobs, limit=os.cpu_count() or 1)

    def fetch(self, url: str) -> Page:
        return self._fetcher.fetch(url) if self._fetcher else Page(url, error="fetching is off")


@dataclass(frozen=True)
class RunConnections:
    """The models, the sandbox, the fetcher and the callbacks that a run uses."""

    model_for: Callable[[str], Model]
    """Returns a seat's model, or raises ModelError if it has none."""
    sandbox: Sandbox
    fetcher: Fetcher
    keys: tuple[str, ...]
    """Values that must reach no prompt, journal or report."""
    on_progress: Callable[[Progress], None]
    is_cancelled: Callable[[], bool]
    seed: int | None = None
    replaying: bool = False
    """Whether to run the judge's evidence afresh, and to record nothing."""


class Run(Workbench):
    """Returns each call, job and page from the journal, or else performs and records it.

    Resume, replay and host mode all run the protocol again from its start, on this class.
    """

    def __init__(self, journal: Journal, budget: Budget, connections: RunConnections) -> None:
        super().__init__(connections.sandbox, connections.fetcher)
        self.budget = budget
        self.history = journal.history
        self.cut_short = ""
        """The first cap that stopped some work, if any did."""
        self.has_cut_jobs = False
        """Whether the time cap or a cancellation stopped a job, so that some check is missing."""
        self._journal = journal
        self._connections = connections
        self._numbering = threading.Lock()

    def info(self, seat: str) -> ModelInfo:
        return self._connections.model_for(seat).info

    def has_model(self, seat: str) -> bool:
        try:
            self._connections.model_for(seat)
        except ModelError:
            return False
        return True

    def affords(self, seat: str, input_tokens: int, calls: int) -> bool:
        """True if that many calls fit under the caps, even at their worst case."""
        info, left = self.info(seat), self.budget.left
        cost = info.price.of(input_tokens, info.max_output) if info.price else 0
        return calls * (input_tokens + info.max_output) <= left.tokens and calls * cost <= left.cost

    def tell(self, seat: str, activity: str, *, done: bool = False) -> None:
        """Reports a seat's activity, with the spending so far, to the run's observer."""
        spent = self.budget.spent
        self._connections.on_progress(
            Progress(seat, activity, done, spent.tokens, float(spent.cost))
        )

    def call(self, seat: str, step: str, prompt: Prompt) -> Completion:
        """Returns the reply to a seat's step, and calls the model only if the journal has none.

        Raises ModelError, CapReachedError or AwaitingHostError.
        """
        earlier = self.history.latest.get((seat, step))
        if earlier and earlier.completion:
            return earlier.completion
        if earlier and earlier.pending:
            raise AwaitingHostError(f"Request {earlier.intent.attempt} has no reply yet.")
        if self._connections.replaying:
            problem = earlier.settled.problem if earlier and earlier.settled else ""
            raise ModelError(problem or "The journal holds no reply for this step.")
        try:
            return self._call_with_retries(seat, step, self._prepared(prompt, seat, step))
        except CapReachedError as cap:
            self.cut_short = self.cut_short or str(cap)
            raise

    def execute(self, job: Job) -> Execution:
        """Returns the job's recorded execution, or runs it within the time that is left."""
        tree = job.tree and job.tree.root.name
        job_hash = _digest(repr((replace(job, tree=None), tree)))
        if not self._connections.replaying and job_hash in self.history.executions:
            return self.history.executions[job_hash]
        if not self._is_stopped():
            limits = replace(job.limits, deadline=time.monotonic() + self.budget.seconds_left)
            execution = super().execute(replace(job, limits=limits))
        else:
            execution = Execution("timeout", stderr="The run had no time left.")
        if execution.end == "timeout" and self.budget.seconds_left <= 0:
            self.cut_short = self.cut_short or str(self.budget.out_of_time())
        if execution.end == "timeout" and self._is_stopped():
            self.has_cut_jobs = True
        output = f"{execution.stdout}\n{execution.stderr}\n{execution.report}"
        # Output with a key is not recorded. A scrubbed copy would differ from a fresh run.
        if (
            not (execution.inconclusive or self._connections.replaying)
            and self.scrub(output) == output
        ):
            self._journal.append(Executed(job_hash=job_hash, execution=execution))
        return execution

    def fetch(self, url: str, by: str = JUDGE) -> Page:
        """Returns a page. Each seat has its own copy in the journal, and so has the judge."""
        afresh = self._connections.replaying and by == JUDGE
        if not afresh and (by, url) in self.history.pages:
            return self.history.pages[by, url]
        if self._is_stopped():
            return Page(url, error="the run had no time left")
        page = super().fetch(url)
        page = replace(page, url=url, text=self.scrub(page.text))
        if not (self._connections.replaying or page.error) and self.scrub(url) == url:
            self._journal.append(Fetched(by=by, page=page))
        return page

    def scrub(self, text: str) -> str:
        return scrub(text, self._connections.keys)

    def _is_stopped(self) -> bool:
        return self.budget.seconds_left <= 0 or self._connections.is_cancelled()

    def _prepared(self, prompt: Prompt, seat: str, step: str) -> Prompt:
        messages = tuple(replace(each, text=self.scrub(each.text)) for each in prompt.messages)
        seed = self._connections.seed
        if seed is not None:
            seed = int(_digest(f"{seed} {seat} {step}")[:7], 16)
        return replace(prompt, shared=self.scrub(prompt.shared), messages=messages, seed=seed)

    def _call_with_retries(self, seat: str, step: str, prompt: Prompt) -> Completion:
        model = self._connections.model_for(seat)
        for retry in range(_ATTEMPTS - 1):
            try:
                return self._attempt(model, seat, step, prompt)
            except ModelError as error:
                pause = max(error.retry_after or 0, _FIRST_BACKOFF_SECONDS * 2**retry)
                if not error.retryable or pause >= self._seconds_for_models():
                    raise
                self.tell(seat, f"retrying in {pause:g} s: {self.scrub(error.cause)}")
                time.sleep(pause)
        return self._attempt(model, seat, step, prompt)

    def _seconds_for_models(self) -> float:
        """Returns the time left for calls. The rest is kept to judge the replies paid for."""
        share = min(self.budget.caps.seconds * _JUDGES_SHARE_OF_TIME, _JUDGES_MOST_SECONDS)
        return self.budget.seconds_left - share

    def _attempt(self, model: Model, seat: str, step: str, prompt: Prompt) -> Completion:
        info = model.info
        held = self.budget.reserve(
            prompt.most_tokens() + info.overhead_tokens, info.max_output, info.price
        )
        charged = Spend()
        try:
            timeout = self._timeout()
            attempt = self._record_intent(seat, step, prompt, info, held)
            charged = held.worst
            try:
                sized = replace(prompt, max_output=held.max_output, timeout=timeout)
                completion = model.complete(sized)
            except AwaitingHostError:
                charged = Spend(estimated_tokens(prompt.as_text()))
                self._record_handover(attempt, prompt, charged)
                raise
            except ModelError as error:
                charged = held.worst if error.billed else Spend()
                self._record_end(attempt, charged, problem=self.scrub(str(error)))
                if self._seconds_for_models() <= 0:
                    raise self.budget.out_of_time() from error
                raise
            completion = replace(
                completion, text=without_keys(completion.text, self._connections.keys)
            )
            charged, warning = _charge(completion, info, held)
            self._record_end(attempt, charged, completion=completion, warning=warning)
            return completion
        finally:
            self.budget.settle(held, charged)

    def _timeout(self) -> float:
        if self._connections.is_cancelled():
            raise CapReachedError("The run was cancelled.")
        seconds = self._seconds_for_models()
        if seconds <= 0:
            raise self.budget.out_of_time()
        return min(seconds, _LONGEST_CALL_SECONDS)

    def _record_intent(
        self, seat: str, step: str, prompt: Prompt, info: ModelInfo, held: Reservation
    ) -> str:
        with self._numbering:
            earlier = sum(each.intent.seat == seat for each in self.history.attempts.values())
            intent = CallIntent(
                attempt=f"{seat}-{earlier + 1}",
                seat=seat,
                step=step,
                request_hash=_digest(prompt.as_text()),
                model=info.name,
                tokens=held.worst.tokens,
                cost=held.worst.cost,
                priced=info.price is not None,
                elapsed=self.budget.elapsed,
            )
            self._journal.append(intent)
        return intent.attempt

    def _record_handover(self, attempt: str, prompt: Prompt, charged: Spend) -> None:
        text, later = prompt.as_text(), prompt.messages[1:]
        self._journal.append(
            Handed(
                attempt=attempt,
                prompt=text,
                tokens=charged.tokens,
                purpose=prompt.purpose,
                last_message_at=len(text) - len(later[-1].text) if later else 0,
            )
        )

    def _record_end(
        self,
        attempt: str,
        charged: Spend,
        *,
        completion: Completion | None = None,
        problem: str = "",
        warning: str = "",
    ) -> None:
        self._journal.append(
            Settled(
                attempt=attempt,
                tokens=charged.tokens,
                cost=charged.cost,
                completion=completion,
                problem=problem,
                warning=warning,
                elapsed=self.budget.elapsed,
            )
        )


def without_keys(reply: str, keys: Sequence[str]) -> str:
    """Returns the reply, scrubbed only if a real key is in it. A made-up one may be test data."""
    return scrub(reply, keys) if any(key in reply for key in keys) else reply


def _charge(completion: Completion, info: ModelInfo, held: Reservation) -> tuple[Spend, str]:
    """Returns a completed call's cost, and a warning if its usage is missing or too high."""
    if not completion.input_tokens or completion.output_tokens is None:
        return held.worst, f"{info.name} reported no usage; its calls count at their worst case."
    tokens = completion.input_tokens, completion.output_tokens
    by_price = info.price.of(*tokens) if info.price else Decimal(0)
    spend = Spend(sum(tokens), by_price if completion.cost is None else completion.cost)
    if spend.tokens > held.worst.tokens or completion.output_tokens > held.max_output:
        return spend, f"{info.name} used more tokens than it was allowed; all are counted."
    return spend, ""


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
