"""The commands that start a run: ask, audit and generate."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from coalboard.cli.console import names_a_file, note, read_input
from coalboard.cli.flags import (
    MAY_START_WITH_A_HYPHEN,
    NO_RUN_FLAGS,
    Kind,
    Repeated,
    RunFlags,
    Source,
)
from coalboard.domain.rulings import Ruling, Severity
from coalboard.errors import InputError
from coalboard.languages.files import language_of
from coalboard.text import counted, fenced

if TYPE_CHECKING:
    from coalboard.api.invocation import Invocation


Test = Annotated[
    str | None, Parameter(metavar="CMD", help="The project's tests, run on a copy in the sandbox.")
]
Python = Annotated[
    Path | None, Parameter(help="The project's interpreter, where it is not in .venv or venv.")
]
Exclude = Annotated[
    Repeated, Parameter(metavar="PATTERN", help="Leave out what matches, as in .gitignore.")
]


def ask(
    task: Annotated[str | None, MAY_START_WITH_A_HYPHEN] = None,
    /,
    *,
    file: Annotated[tuple[Path, ...], Parameter(alias="-f")] = (),
    source: Source = (),
    kind: Kind = "",
    flags: RunFlags = NO_RUN_FLAGS,
) -> int:
    """Answer a question, or write code.

    Args:
        task: The task. Without it, or as `-`, it is read from --file or standard input.
        file: A file that holds the task, or a file or folder that goes with it. Repeatable.
    """
    from coalboard.api.invocation import Invocation

    if task is None and file:
        text, file = _file_text(file[0]), file[1:]
    else:
        text = _task_text("-" if task is None else task)
    for path in (path for path in file if not path.is_dir()):
        text += f"\n\n{path}:\n{fenced(_file_text(path), language_of(path.name))}"
    # A pipe can be read only once, so it is quoted but cannot be cited.
    citable = (str(path) for path in file if path.is_dir() or path.is_file())
    invocation = Invocation("ask", text, sources=(*source, *citable), kind=kind)
    return _start_run(invocation, flags).exit_code


def audit(
    *paths: str,
    diff: Annotated[str | None, Parameter(metavar="REV")] = None,
    staged: bool = False,
    about: Annotated[str, Parameter(metavar="TEXT|FILE"), MAY_START_WITH_A_HYPHEN] = "",
    fix: bool = False,
    gates_only: bool = False,
    pre_commit: bool = False,
    test: Test = None,
    python: Python = None,
    exclude: Exclude = (),
    source: Source = (),
    fail_on: Severity | None = None,
    baseline: Path | None = None,
    write_baseline: Path | None = None,
    flags: RunFlags = NO_RUN_FLAGS,
) -> int:
    """Find defects in files, folders or a diff.

    Args:
        paths: Files and folders. Default: this folder.
        diff: Audit what changed since this revision. Only new findings fail the run.
        staged: Audit what is staged in git.
        about: What the change is meant to do, or a file that says so. Seats read it as data.
        fix: Stage a patch for each verified finding, for `coalboard apply`.
        gates_only: Run the checks that need no model, and nothing else.
        pre_commit: The paths are those that pre-commit chose. The hook passes this.
        fail_on: Fail on any finding, verified or suspected, of this severity or above.
        baseline: A file of known findings, which do not fail the run.
        write_baseline: Save this run's findings as such a file.
    """
    from coalboard.api.invocation import MAX_TASK_BYTES, Invocation
    from coalboard.judging.baseline import write_baseline as save_baseline

    if about == "-" or names_a_file(about):
        about = read_input(Path(about), limit=MAX_TASK_BYTES, what="description")
    invocation = Invocation(
        "audit",
        "",
        paths or (".",),
        source,
        diff,
        staged,
        fix,
        gates_only,
        about=about,
        find_root=True,
    )
    if pre_commit:
        from coalboard.api.precommit import hook_audit

        chosen = hook_audit(invocation, paths, flags.settings(exclude=exclude or None, test=test))
        if chosen is None:
            note("There was nothing to check: no gate reads the given files.")
            return 0
        invocation, exclude = chosen
    options = {"test": test, "python": python, "fail_on": fail_on, "baseline": baseline}
    ruling = _start_run(invocation, flags, exclude=exclude or None, **options)
    if write_baseline and ruling.status != "pending":
        save_baseline(write_baseline, ruling.findings)
        note(f"Saved {counted(len(ruling.findings), 'finding')} to {write_baseline}.")
    return ruling.exit_code


def generate(
    task: Annotated[str, MAY_START_WITH_A_HYPHEN],
    /,
    *paths: str,
    test: Test = None,
    python: Python = None,
    exclude: Exclude = (),
    source: Source = (),
    flags: RunFlags = NO_RUN_FLAGS,
) -> int:
    """Stage a change. No file is touched until `coalboard apply`.

    Args:
        task: What to change, or a file that says so; `-` reads standard input.
        paths: The files and folders that may be changed or created.
    """
    from coalboard.api.invocation import Invocation

    invocation = Invocation("generate", _task_text(task), paths, source)
    ruling = _start_run(invocation, flags, test=test, python=python, exclude=exclude or None)
    return ruling.exit_code


def _task_text(task: str) -> str:
    """Returns the task, or the text of the file that it names."""
    if re.fullmatch(r"--?[A-Za-z][\w=.-]*", task):
        raise InputError(f"Unknown option: {task}.", "See `coalboard --help`.")
    return _file_text(Path(task)) if task == "-" or names_a_file(task) else task


def _file_text(path: Path) -> str:
    from coalboard.api.invocation import MAX_TASK_BYTES
    from coalboard.api.targets import extracted_text
    from coalboard.documents import is_extracted

    if is_extracted(path.name):
        return extracted_text(path).strip("\n")
    return read_input(path, limit=MAX_TASK_BYTES, what="task").strip("\n")


def _start_run(invocation: "Invocation", flags: RunFlags, **options: Any) -> Ruling:
    from coalboard.api.session import RunSession, open_run
    from coalboard.cli.present import save_and_present
    from coalboard.cli.progress import ProgressDisplay

    settings = flags.settings(**options)
    with ProgressDisplay() as display:
        session = RunSession(open_run(invocation, settings), settings, display)
        ruling = session.start()
    save_and_present(ruling, session, as_data=flags.json, to=flags.report)
    return ruling
