"""Runs one file's examples inside the sandbox, and reports what each did.

It is sent as source to the project's own interpreter, so it keeps to the standard library of
Python 3.9. The report goes to a private copy of descriptor 3 and closes with an `end` record:
a module that prints or exits when imported leaves it unfinished.
"""

from __future__ import annotations

import ast
import contextlib
import importlib
import importlib.machinery
import importlib.util
import io
import itertools
import json
import math
import opcode
import os
import signal
import sys
from collections.abc import Coroutine, Iterator
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any

EXAMPLE = "<example>"
CPU_SECONDS = 4
KEPT_CHARACTERS = 20_000
AMBIENT_CALLS = {
    "the clock": "time time_ns now utcnow today monotonic perf_counter localtime gmtime astimezone",
    "chance": "urandom random getrandbits",
    "the machine": "getpid getcwd getuid uname gethostname cpu_count getsizeof",
    "files": "open stat listdir scandir",
}
AMBIENT = {name: what for what, names in AMBIENT_CALLS.items() for name in names.split()}
AMBIENT_MODULES = {"socket": "the network", "subprocess": "other programs", "random": "chance"}
AMBIENT_MODULES.update(platform="the machine", locale="the machine", threading="threads")
BOOKKEEPERS = ("importlib", "_frozen_importlib", "logging", "asyncio", "warnings", "linecache")
CLOSENESS = ("same", "near", "retyped", "different")


class OutOfTime(BaseException):
    """An example used up its CPU time."""


class AmbientWatcher:
    """Notes what a docstring's examples use that differs between runs or machines."""

    def __init__(self, suite: dict[str, Any]) -> None:
        self.depends_on = ""
        self.used_set = False
        self._suite = suite
        self._seen: set[CodeType] = set()

    def __call__(self, frame: FrameType, event: str, called: Any) -> None:
        if event == "c_call" and called.__name__ in AMBIENT:
            self._note(AMBIENT[called.__name__], frame)
        elif event == "call" and frame.f_code not in self._seen:
            self._seen.add(frame.f_code)
            self._read(frame.f_code, frame)

    def _read(self, code: CodeType, frame: FrameType) -> None:
        if module := AMBIENT_MODULES.get(frame.f_globals.get("__name__", "")):
            self._note(module, frame)
        if code.co_filename != EXAMPLE and not code.co_filename.startswith(str(Path.cwd())):
            return
        names = set(code.co_names)
        builds_set = opcode.opmap["BUILD_SET"] in code.co_code[::2]
        self.used_set |= builds_set or bool(names & {"set", "frozenset"})
        if names & {"environ", "getenv", "expanduser", "argv", "platform", "version_info"}:
            self._note("the machine", frame)
        if names & {"random", "hash", "id"} and _uses_chance(code):
            self._note("chance", frame)
        in_target = code.co_filename.endswith(self._suite["path"])
        if in_target and code.co_firstlineno in self._suite["stubs"] and code.co_name[0] != "_":
            self._note("a function that has no body", frame)

    def _note(self, what: str, frame: FrameType | None) -> None:
        while frame and frame.f_code.co_filename != EXAMPLE:
            if frame.f_globals.get("__name__", "").startswith(BOOKKEEPERS):
                return
            frame = frame.f_back
        if frame:
            self.depends_on = self.depends_on or what


def _uses_chance(code: CodeType) -> bool:
    """`id` and `hash` count as built-ins, not as attributes."""
    import dis

    return "random" in code.co_names or any(
        step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in ("hash", "id")
        for step in dis.get_instructions(code)
        if code.co_name != "__hash__"
    )


def closeness(want: Any, got: Any) -> str:
    """Says how the value compares with the stated one, in the words of `Observation`."""
    if hasattr(got, "tolist") and not hasattr(want, "tolist"):
        got = got.tolist()
    if isinstance(want, float) and isinstance(got, (int, float)):
        if math.isclose(want, got, rel_tol=1e-9, abs_tol=1e-12) or repr(want) == repr(got):
            return "same"
        decimals = len(repr(want).partition(".")[2])
        is_rounded = abs(want - got) < 10**-decimals and len(repr(got)) > len(repr(want))
        return "near" if is_rounded else "different"
    if isinstance(want, int) and isinstance(got, float):
        return "same" if math.isclose(want, got, rel_tol=1e-12, abs_tol=1e-12) else "different"
    if want == got:
        return "same"
    if isinstance(want, dict) and isinstance(got, dict) and want.keys() == got.keys():
        return _farthest([closeness(want[key], got[key]) for key in want])
    if isinstance(want, (list, tuple)) and isinstance(got, (list, tuple)) and len(want) == len(got):
        kind = "same" if isinstance(got, type(want)) else "retyped"
        return _farthest([kind, *map(closeness, want, got)])
    return "different"


def _farthest(grades: list[str]) -> str:
    return max(grades, key=CLOSENESS.index)


def compare(want: str, value: Any, names: dict[str, Any]) -> str:
    """Empty where the stated output is no value that this one can be compared with."""
    try:
        stated = eval(want.strip(), {"true": True, "false": False, "null": None, **names})
        result = closeness(stated, value)
    except Exception:
        return ""
    plain = (type(None), int, float, complex, str, bytes, list, tuple, dict, set, frozenset)
    comparable = type(value) in (*plain, bool) and isinstance(stated, plain)
    return result if result != "different" or (comparable and "..." not in want) else ""


def complete(awaited: Coroutine[Any, Any, Any], loops: list[Any]) -> Any:
    """Returns the coroutine's result. All examples share the one event loop in `loops`."""
    import asyncio

    if not loops:
        loops.append(asyncio.new_event_loop())
    return loops[0].run_until_complete(awaited)


@contextlib.contextmanager
def limited(watch: AmbientWatcher | None) -> Iterator[None]:
    """Runs its block under the CPU limit, and under the watcher if there is one."""
    signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS * (3 if watch else 1))
    sys.setprofile(watch)
    try:
        yield
    finally:
        sys.setprofile(None)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def evaluate(example: dict[str, Any], names: dict[str, Any], loops: list[Any]) -> Any:
    """Runs the example as the interactive prompt would, and returns its last value."""
    values: list[Any] = []

    def display(value: object) -> None:
        if value is not None:
            if values:
                print(repr(values.pop()))
            values.append(value)
            names["_"] = value

    sys.displayhook = display
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    pending = eval(
        compile(example["source"] + "\n", EXAMPLE, "single", flags, dont_inherit=True), names
    )
    if pending is not None:
        complete(pending, loops)
    value = values[0] if values else None
    if isinstance(value, Coroutine) and not example["want"].startswith("<"):
        return complete(value, loops)
    return value


def observe(
    example: dict[str, Any], names: dict[str, Any], loops: list[Any], watch: AmbientWatcher | None
) -> dict[str, Any]:
    """Runs one example, and returns the fields of its `Observation`."""
    printed = io.StringIO()
    seen: dict[str, Any] = {}
    try:
        with contextlib.redirect_stdout(printed), limited(watch):
            value = evaluate(example, names, loops)
            if value is not None:
                seen.update(shown=repr(value)[:KEPT_CHARACTERS], plain=_plain(value))
            if example["want"] and not example["raises"] and not printed.getvalue():
                seen["closeness"] = compare(example["want"], value, names)
    except BaseException as error:
        seen = describe(error)
    if watch:
        seen.update(depends_on=watch.depends_on, used_set=watch.used_set)
    return {**seen, "printed": printed.getvalue()[:KEPT_CHARACTERS]}


def _plain(value: object) -> str:
    try:
        return str(value)[:KEPT_CHARACTERS]
    except Exception:
        return ""


def describe(error: BaseException) -> dict[str, Any]:
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    return {
        "error": f"{type(error).__name__}: {_plain(error)}"[:500].rstrip(": "),
        "error_types": _types_of(error),
        "cause_types": _types_of(error.__cause__ or error.__context__),
        "raised_by_example": bool(trace and trace.tb_frame.f_code.co_filename == EXAMPLE),
    }


def _types_of(error: BaseException | None) -> list[str]:
    return [kind.__name__ for kind in type(error).__mro__[:-2]] or [type(error).__name__]


def load(suite: dict[str, Any]) -> ModuleType:
    """By its name where that leads to this very file, as it does in a package; else by path."""
    path, name = Path(suite["path"]).resolve(), suite["module"]
    sys.path.insert(0, str(Path(suite["folder"]).resolve()))
    if ("." in name and path.suffixes == [".py"]) or path.stem == "__init__":
        top = name.partition(".")[0]
        for loaded in [key for key in sys.modules if key.partition(".")[0] == top]:
            del sys.modules[loaded]
        module = importlib.import_module(name)
        if Path(module.__file__ or "").resolve() != path:
            raise ImportError(f"the name {name} leads to another file")
        return module
    loader = importlib.machinery.SourceFileLoader(name, str(path))  # Whatever its suffix.
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    if spec is None or spec.loader is None:
        raise ImportError(f"{path.name} is no module")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def records(suite: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Imports the module, and yields each record for the judge to read."""
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            module = load(suite)
    except BaseException as error:
        yield {"end": f"it cannot be imported ({describe(error)['error']})"}
        return
    loops: list[Any] = []
    package = suite["module"].partition(".")[0]
    numbers = itertools.count()
    for examples in suite["groups"]:
        names = {package: sys.modules.get(package), **vars(module)}
        watch = AmbientWatcher(suite) if suite["watch"] else None
        seen: dict[str, Any] = {}
        for example in examples:
            if "OutOfTime" not in seen.get("error_types", ()):  # The rest would only wait as long.
                seen = {} if example["skipped"] else observe(example, names, loops, watch)
            yield {"number": next(numbers), **seen}
    yield {"end": ""}


def out_of_time(_signal: int, _frame: FrameType | None) -> None:
    raise OutOfTime(f"it took over {CPU_SECONDS} s of CPU time")


def main() -> None:
    suite = json.load(sys.stdin)
    signal.signal(signal.SIGVTALRM, out_of_time)
    with os.fdopen(os.dup(3), "w") as report:
        os.close(3)
        for record in records(suite):
            print(json.dumps(record), file=report, flush=True)
    os._exit(0)  # Threads that an example left running must not hold the job open.


if __name__ == "__main__":
    main()
