"""The table of commands. Each imports the library only when it runs."""

from collections.abc import Callable
from typing import Literal

from cyclopts import App, Parameter

from coalboard.cli import bench, changes, demo, doctor, hosts, judge, runs, start
from coalboard.cli.console import emit


def _version() -> str:
    from importlib.metadata import version

    return version("coalboard")


app = App(
    name="coalboard",
    help="Blind lenses on one task, and a judge that runs their evidence.",
    version=_version,
    default_parameter=Parameter(negative=(), show_default=False),
    suppress_keyboard_interrupt=False,
)

_COMMANDS: tuple[Callable[..., int | None], ...] = (
    start.ask,
    start.audit,
    start.generate,
    demo.demo,
    judge.judge,
    changes.apply,
    changes.undo,
    runs.runs,
    runs.show,
    runs.resume,
    runs.replay,
    runs.reply,
    hosts.mcp,
    hosts.install,
    doctor.doctor,
)
for place, command in enumerate(_COMMANDS):
    app.command(command, sort_key=place)
app.command(bench.app, name="bench")


@app.command
def completion(shell: Literal["bash", "zsh", "fish"], /) -> None:
    """Print the shell's completion script."""
    emit(app.generate_completion(shell=shell))
