"""Turns an invocation and its settings into a call of the board's protocol, or of a baseline."""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import replace

from coalboard import baselines, board
from coalboard.api.invocation import Invocation
from coalboard.config import Settings
from coalboard.domain.plan import GateCommand, Outcome, Plan
from coalboard.domain.target import Target
from coalboard.judging.baseline import read_baseline
from coalboard.run import Run
from coalboard.seats.group import SUMMARY

_ASK_BY_ARM: Mapping[str, Callable[[Run, str, Plan], Outcome]] = {
    "board": board.ask,
    "solo": baselines.solo,
    "solo-tools": baselines.solo_with_tools,
    "vote": baselines.vote,
    "gates": baselines.gates,
}


def plan_for(invocation: Invocation, settings: Settings, today: str) -> Plan:
    baseline = settings.baseline if invocation.command == "audit" else None
    return Plan(
        rigor=settings.rigor,
        today=today,
        sources=invocation.sources,
        kind=invocation.kind,
        # A host writes its own summary, and saves a round trip.
        summarise=invocation.model_specs(settings).get(SUMMARY) != "host",
        gates_only=invocation.gates_only,
        fix=invocation.fix,
        test_command=settings.test,
        gate_commands=tuple(GateCommand(*each) for each in settings.gates.items()),
        baseline=read_baseline(settings.root / baseline) if baseline else frozenset(),
        fail_on=settings.fail_on,
    )


def _with_commands_in(plan: Plan, workdir: str) -> Plan:
    """Returns the plan with the user's commands run in the folder where they were typed."""
    enter = f"cd ./{shlex.quote(workdir)} || exit 127; " if workdir else ""
    gates = tuple(replace(each, command=enter + each.command) for each in plan.gate_commands)
    tests = plan.test_command and enter + plan.test_command
    return replace(plan, test_command=tests, gate_commands=gates)


def run_protocol(run: Run, invocation: Invocation, target: Target | None, plan: Plan) -> Outcome:
    """Runs the command that was invoked, and returns its ruling and its patch."""
    if target is None:
        return _ASK_BY_ARM[invocation.arm](run, invocation.task, plan)
    if invocation.command == "ask":
        return board.ask(run, invocation.task, plan, target)
    if invocation.command == "audit":
        return board.audit(run, target, _with_commands_in(plan, target.selection.workdir))
    return board.generate(run, invocation.task, target, plan)
