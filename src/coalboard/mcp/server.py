"""The MCP tools. A host can ask for work and hand in replies, but can set no status or cap."""

import contextlib
import json
from collections.abc import Iterator
from typing import Annotated, Any, Literal

import anyio
from mcp.server.elicitation import AcceptedElicitation
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.mcpserver.resolve import ElicitationResult
from mcp_types import ToolAnnotations
from pydantic import BaseModel, Field

from coalboard.api.changes import fingerprints_of, proposal_of
from coalboard.api.invocation import Invocation
from coalboard.api.panels import pasted_panel, rule_on_each
from coalboard.api.reports import ReportFormat, render
from coalboard.api.results import current_ruling, repeat_flags
from coalboard.config import Settings, overridden
from coalboard.domain.rulings import RULING_FORMAT, Rigor, Ruling
from coalboard.errors import CoalBoardError, InputError
from coalboard.journal import read_history
from coalboard.judging.panels import read_panels
from coalboard.mcp.manager import LONGEST_WAIT_SECONDS, RunManager, is_paged
from coalboard.mcp.paging import Result, page_of
from coalboard.mcp.seats import SeatTools
from coalboard.report import as_json
from coalboard.text import inert

_INSTRUCTIONS = """\
CoalBoard seats blind lenses on a task, and a judge runs their evidence. Call `start`, and give \
each ticket or pending prompt to a fresh subagent. Report the final status as it is."""
# A seat has no tool with which to search for a deferred one.
_NOT_DEFERRED = {"anthropic/alwaysLoad": True}
_PROTOCOL_WITH_RETRIED_CALLS = "2026-07-28"

Wait = Annotated[float, Field(description="Seconds to wait for the result, 30 at most.")]
Kind = Annotated[str, Field(description="The kind of answer, such as number, date, code or text.")]
Offset = Annotated[int, Field(description="The `next_offset` of the page before.")]


class Consent(BaseModel):
    apply: bool = Field(description="Write this change to your files")


def serve(settings: Settings, *, seat_only: bool = False) -> None:
    """Serves the tools on standard input and output, until the client hangs up."""
    server = MCPServer("coalboard", instructions=_INSTRUCTIONS, log_level="WARNING")
    manager = RunManager(settings)
    if not seat_only:
        _add_run_tools(server, manager)
        _add_reading_tools(server, manager)
        _add_apply_tool(server, manager)
    _add_seat_tools(server, SeatTools(manager))
    server.run("stdio")


@contextlib.contextmanager
def _as_tool_errors() -> Iterator[None]:
    try:
        yield
    except CoalBoardError as error:
        raise ToolError(str(error)) from None


def _add_run_tools(server: MCPServer, manager: RunManager) -> None:
    @server.tool()
    def start(
        command: Literal["ask", "audit", "generate"] = "ask",
        task: str = "",
        paths: tuple[str, ...] = (),
        rigor: Rigor | None = None,
        diff: str | None = None,
        staged: bool = False,
        fix: bool = False,
        gates_only: bool = False,
        test: str | None = None,
        sources: tuple[str, ...] = (),
        wait: Wait = LONGEST_WAIT_SECONDS,
        about: str = "",
        tickets: bool = False,
        by_file: bool = False,
        kind: Kind = "",
    ) -> Result:
        """Convene a board. `ask` answers `task`; `audit` finds defects in `paths`, or in the `diff`
        since a revision, and with `fix` stages patches; `generate` stages the change that `task`
        asks for in `paths`. `test` is the project's test command. `sources` are URLs or files that
        the user named. `about` describes the diff. No file is changed.

        While the status is `pending`, give each prompt, word for word, to a fresh subagent and
        return its text with `reply`. With `tickets`, give each subagent only a ticket for
        `seat_read`; with `by_file`, its two files. Then call `status`."""
        paths = paths or ((".",) if command == "audit" else ())
        with _as_tool_errors():
            invocation = Invocation(
                command, task, paths, sources, diff, staged, fix, gates_only, about=about, kind=kind
            )
            return manager.start(
                invocation, wait, tickets=tickets, rigor=rigor, test=test, by_file=by_file or None
            )

    @server.tool()
    def status(run: str, wait: Wait = LONGEST_WAIT_SECONDS, offset: Offset = 0) -> Result:
        """A run's ruling, its pending requests, or `running`. Resumes an interrupted run."""
        with _as_tool_errors():
            return manager.status(run, wait, offset)

    @server.tool()
    def reply(run: str, request: str, text: str, wait: Wait = LONGEST_WAIT_SECONDS) -> Result:
        """Hand in a fresh subagent's reply to one pending request, word for word. After the last,
        the run goes on, and this returns its ruling or its next requests."""
        with _as_tool_errors():
            return manager.reply(run, request, text, wait)

    @server.tool()
    def cancel(run: str) -> Result:
        """Stop a run. No further model call or check starts."""
        with _as_tool_errors():
            return manager.cancel(run)


def _add_seat_tools(server: MCPServer, seats: SeatTools) -> None:
    @server.tool(
        structured_output=False,
        meta=_NOT_DEFERRED,
        annotations=ToolAnnotations(read_only_hint=True),
    )
    def seat_read(ticket: str, offset: int = 0) -> str:
        """For the subagent that holds a ticket, never for the host: a page of its request."""
        with _as_tool_errors():
            return seats.read(ticket.strip(), offset)

    @server.tool(structured_output=False, meta=_NOT_DEFERRED)
    def seat_reply(ticket: str, text: str) -> str:
        """For the subagent that holds a ticket: hand in its whole reply, or its `request` fences.
        Returns the board's answer."""
        with _as_tool_errors():
            return seats.reply(ticket.strip(), text)


def _add_reading_tools(server: MCPServer, manager: RunManager) -> None:
    @server.tool()
    def judge(
        task: str = "",
        replies: tuple[str, ...] = (),
        file: str | None = None,
        rigor: Rigor | None = None,
        kind: Kind = "",
    ) -> Result:
        """Rule, with no model, on independent `replies` to a `task`, or on a panel `file`."""

        def work() -> Result:
            settings = overridden(manager.settings, rigor=rigor)
            if file is None:
                [ruling] = rule_on_each([pasted_panel(task, replies)], settings, kind=kind)
                return _as_data(ruling)
            results = rule_on_each(read_panels(manager.within_root(file)), settings, kind=kind)
            return {"format": RULING_FORMAT, "rulings": [_as_data(each) for each in results]}

        key = json.dumps([task, replies, file, rigor, kind])
        again = {"status": "running", "reason": "Call `judge` again with the same arguments."}
        with _as_tool_errors():
            return manager.in_background(key, work, LONGEST_WAIT_SECONDS) or again

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def report(
        run: str,
        form: Annotated[ReportFormat, Field(alias="format")] = "markdown",
        offset: Offset | None = None,
    ) -> Result:
        """A run's whole result, with its evidence, as a document."""
        with _as_tool_errors():
            folder = manager.store.find_run(run)
            history = read_history(folder)
            ruling = current_ruling(history, folder)
            text = render(ruling, form, repeat_flags(history))

            def result(text: str, next_offset: int | None = None) -> Result:
                more = {} if next_offset is None else {"next_offset": next_offset}
                return {"run": ruling.run, "status": ruling.status, "text": text} | more

            if offset is None and not is_paged(history, folder):
                return result(text)
            return dict(page_of(text, offset or 0, result)[0])


def _as_data(result: Any) -> Result:
    if isinstance(result, Ruling):
        return as_json(result)
    return {"line": result.line, "error": result.message}


def _add_apply_tool(server: MCPServer, manager: RunManager) -> None:
    class Offer(BaseModel):
        run: str
        digest: str
        question: str
        fingerprints: list[str] | None

    def offer(run: str, findings: tuple[str | int, ...] = ()) -> Offer:
        with _as_tool_errors():
            run, proposal = proposal_of(run, manager.settings)
            manager.within_root(str(proposal.origin))
            chosen = (
                fingerprints_of(findings, run, proposal, manager.settings) if findings else None
            )
            diff = "".join(proposal.preview(None, chosen).values()) if chosen else proposal.diff
        question = (
            f"Apply this change, which the judge ruled {proposal.status}?"
            f" Its hash is {proposal.digest}.\n\n{inert(diff)}"
        )
        return Offer(run=run, digest=proposal.digest, question=question, fingerprints=chosen)

    async def ask_the_human(
        ctx: Context, offered: Annotated[Offer, Resolve(offer)]
    ) -> Consent | Elicit[Consent]:
        capability = ctx.client_capabilities.elicitation if ctx.client_capabilities else None
        if capability is None or (capability.form is None and capability.url is not None):
            raise ToolError(
                "Nothing was applied: this client cannot ask its user."
                f" Tell the user to run `coalboard apply {offered.run}` in a terminal."
            )
        if (ctx.protocol_version or "") >= _PROTOCOL_WITH_RETRIED_CALLS:
            return Elicit(offered.question, Consent)
        # On older protocols the question holds this call open, so it needs a deadline.
        with anyio.move_on_after(LONGEST_WAIT_SECONDS + 10):
            answer = await ctx.elicit(offered.question, Consent)
            if isinstance(answer, AcceptedElicitation):
                return answer.data
        return Consent(apply=False)

    @server.tool(annotations=ToolAnnotations(destructive_hint=True))
    def apply(
        run: str,
        offered: Annotated[Offer, Resolve(offer)],
        answer: Annotated[ElicitationResult[Consent], Resolve(ask_the_human)],
        findings: tuple[str | int, ...] = (),
    ) -> Result:
        """Write a run's staged change to the user's files, if the user approves its diff.
        `findings` takes only those findings' fixes, by number."""
        result = {"format": RULING_FORMAT, "run": offered.run, "hash": offered.digest}
        if not (isinstance(answer, AcceptedElicitation) and answer.data.apply):
            reason = f"The user did not approve. They can run `coalboard apply {offered.run}`."
            return {**result, "status": "unchanged", "paths": [], "reason": reason}
        with _as_tool_errors():
            _, proposal = proposal_of(offered.run, manager.settings)
            if proposal.digest != offered.digest:
                raise InputError(
                    "The staged change is not the one that was approved.", "Ask again."
                )
            written = proposal.apply(None, offered.fingerprints)
            return {**result, "status": "applied", "paths": list(written)}
