"""Translates a Job into a message for a worker, and the worker's outcome into an Execution."""

import os
import re
import shlex
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from coalboard.domain.execution import Execution, Job
from coalboard.errors import InputError
from coalboard.sandbox.packages import installed_folders, package_links
from coalboard.sandbox.readable import WORKER, editable_folders, interpreter
from coalboard.sandbox.toolchains import SCRATCH, InstalledTools, is_recent
from coalboard.sandbox.worker.scratch import CACHE, HOME, WORK
from coalboard.sandbox.worker.wire import JobOutcome, JobSpec
from coalboard.text import declared_as_utf8

_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
_SOURCE = "source"
_OUR_PYTHON = str(interpreter())
_JAVA_NOTICE = re.compile(r"Picked up JAVA_TOOL_OPTIONS: .*\n")
_OUT_OF_MEMORY = re.compile(
    r"^(\S*MemoryError\b.*|OSError: \[Errno 12\].*|RuntimeError: can't start new thread)\n?\Z"
    r"|^(FATAL ERROR: .*out of memory|# Fatal .*(OOM|out of memory)"
    r"|RangeError: Array buffer allocation failed|.*what\(\): +std::bad_alloc)",
    re.MULTILINE,
)


def worker_environment(scratch: Path) -> dict[str, str]:
    """Returns a worker's whole environment. None of it comes from the user's."""
    return {
        "HOME": f"{scratch}/{HOME}",
        "TMPDIR": f"{scratch}/{HOME}",
        "XDG_CACHE_HOME": f"{scratch}/{CACHE}",
        "USER": "sandbox",
        "PATH": os.pathsep.join(_SYSTEM_PATH),
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "NO_COLOR": "1",
        "CI": "true",  # Test runners do not watch files; Hypothesis is seeded and has no deadline.
        "HYPOTHESIS_STORAGE_DIRECTORY": f"{scratch}/{HOME}/.hypothesis",
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
        "GIT_CONFIG_NOSYSTEM": "1",
        "OPENSSL_CONF": os.devnull,
        "NODE_NO_WARNINGS": "1",
        "NPM_CONFIG_UPDATE_NOTIFIER": "false",
    }


def check(job: Job, node: Path | None) -> None:
    """Raises InputError for a job that cannot be run as it stands."""
    if job.language == "javascript" and not (node and is_recent(node)):
        cause = f"{node} is too old" if node else "there is no node"
        raise InputError(f"JavaScript was not run: {cause}.", "Install Node.js 22 or later.")
    if job.read_only and job.files:
        raise InputError("A read-only job cannot bring files.", "Run it on a copy.")
    for name in job.files:
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or not path.parts or "\0" in name:
            raise InputError(
                f"The path {name!r} leaves the scratch folder.", "Give a plain relative path."
            )


def is_forked(job: Job) -> bool:
    """True if a fork of the worker runs the job, so that no new interpreter starts."""
    return job.language == "python" and _python_of(job) == _OUR_PYTHON


def spec_for(job: Job, scratch: Path, tools: InstalledTools, cache: Path | None) -> JobSpec:
    """Returns the message that has a worker run the job, starting with the files in `cache`."""
    tree, limits, node = job.tree, job.limits, tools.node
    root = str(tree.root.resolve()) if tree else ""
    # Installed packages can only be linked into a writable view of the tree.
    in_place = tree and job.read_only and not installed_folders(tree)
    cwd = root if in_place else f"{scratch}/{WORK}"
    folders = {WORK: "" if in_place else root, CACHE: str(cache or "")}
    roots = _import_roots(job, cwd)
    environment = {"PYTHONPATH": os.pathsep.join(roots), **_environment(job, scratch, tools)}
    environment |= job.environment
    files = {
        f"{WORK}/{name}": text and declared_as_utf8(name, text) for name, text in job.files.items()
    }
    links = _links(job)
    for toolchain in tools.toolchains:
        files |= toolchain.files
        links |= toolchain.links
    source = f"{scratch}/{_SOURCE}"
    if is_forked(job):
        command = []
    elif job.language == "python":
        # As arguments, so that no file of the project stands in for the runner's own imports.
        del environment["PYTHONPATH"]
        command = [_python_of(job), f"{WORKER}/program.py", source, *roots]
    elif job.language == "javascript":
        command = [str(node), f"{WORKER}/program.cjs", source]
    else:
        command = ["/bin/sh", source]
        files |= _launchers(_python_of(job), node)
    return JobSpec(
        command=command,
        source="" if command else job.source,
        cwd=cwd,
        import_roots=roots,
        environment=environment,
        folders={name: folder for name, folder in folders.items() if folder},
        files=files | {_SOURCE: job.source} if command else files,
        links=links,
        cpu_seconds=limits.cpu_seconds,
        wall_seconds=limits.wall_seconds,
        deadline=limits.deadline,
        memory_bytes=limits.memory_bytes,
        processes=limits.processes,
        file_bytes=limits.file_bytes,
    )


def _import_roots(job: Job, cwd: str) -> list[str]:
    tree = job.tree
    editable = editable_folders(tree.python, tree.root) if tree and tree.python else ()
    return [cwd, *(f"{cwd}/{name}" for name in dict.fromkeys(("src", *editable)))]


def _environment(job: Job, scratch: Path, tools: InstalledTools) -> dict[str, str]:
    """Returns the variables by which a job finds its programs and their dependencies."""
    environment = {
        name: value.replace(SCRATCH, str(scratch))
        for toolchain in tools.toolchains
        for name, value in toolchain.environment.items()
    }
    python = Path(_python_of(job))
    programs = [f"{scratch}/bin", str(python.parent), f"{scratch}/{WORK}/node_modules/.bin"]
    found = filter(None, (tools.node, *(toolchain.program for toolchain in tools.toolchains)))
    # The system's folders come last, or their older programs would hide the user's.
    programs += (str(each.parent) for each in found if str(each.parent) not in _SYSTEM_PATH)
    if job.tree and job.tree.python:
        environment["UV_PROJECT_ENVIRONMENT"] = str(interpreter(job.tree).parents[1])
    return environment | {"PATH": os.pathsep.join([*programs, *_SYSTEM_PATH])}


def _launchers(python: str, node: Path | None) -> dict[str, str | None]:
    """Returns scripts that start Python and Node.js. A link would hide the virtual environment."""
    return {
        f"bin/{name}": f'#!/bin/sh\nexec {shlex.quote(str(program))} "$@"\n'
        for name, program in (("python", python), ("python3", python), ("node", node))
        if program
    }


def _links(job: Job) -> dict[str, str]:
    """Returns the links that put installed packages where the project's commands expect them."""
    packages = package_links(job.tree) if job.tree else {}
    links = {f"{WORK}/{name}": target for name, target in packages.items()}
    if job.tree and job.tree.python and job.language == "shell":
        environment = interpreter(job.tree).parent.parent
        if f"{environment.name}/bin/" in job.source:
            links[f"{WORK}/{environment.name}"] = str(environment)
    return links


def _python_of(job: Job) -> str:
    if job.tree is None or job.tree.python is None:
        return _OUR_PYTHON
    python, ours = interpreter(job.tree), interpreter()
    return _OUR_PYTHON if python.parent == ours.parent and python.samefile(ours) else str(python)


def execution_of(
    outcome: JobOutcome, outputs: list[bytearray], cwd: str, scratch: Path
) -> Execution:
    """Returns a job's result, with output that does not depend on where the job ran."""
    stdout, stderr, report = (
        _without_paths(output.decode("utf-8", "replace"), cwd, scratch) for output in outputs
    )
    stderr = _JAVA_NOTICE.sub("", stderr)
    end = outcome.end
    if end == "exited" and outcome.exit_code and _OUT_OF_MEMORY.search(stderr[-8192:]):
        end = "memory"
    if outcome.note:
        stderr = f"{stderr}\n{_without_paths(outcome.note, cwd, scratch)}".lstrip("\n")
    return Execution(end, outcome.exit_code, stdout, stderr, report, outcome.cpu_seconds)


def _without_paths(text: str, cwd: str, scratch: Path) -> str:
    """Returns the text with a fixed name for each path that differs between runs or sandboxes."""
    if "/" not in text:
        return text
    url = "file://" + quote(cwd, safe="/:@!$&'()*+,;=", errors="surrogateescape")  # As node has it.
    for path, stable in (
        (f"{url}/%5Bprogram%5D", "<program>"),
        (f"{url}/", ""),
        (f"{cwd}/[program]", "<program>"),
        (f"{cwd}/", ""),
        (cwd, "."),
        (f"{scratch}/{_SOURCE}", "<program>"),
        (str(scratch), "<scratch>"),
        (str(WORKER), "<sandbox>"),
    ):
        text = text.replace(path, stable)
    return text
