"""Runs probes against one Python program, and reports what they saw as plain data.

The program runs in a child that has neither the report's descriptor nor any expected value,
so all that it can forge is its own results.
"""

from __future__ import annotations

import builtins
import contextlib
import copy
import io
import itertools
import json
import os
import random
import select
import signal
import sys
import time
import types
from collections.abc import Iterator
from typing import Any

REPORT = 3
FILENAME = "<program>"
TOP_LEVEL_AWAIT = 0x2000
LOAD_SECONDS, SLOW_LOAD_SECONDS, LEAST_SECONDS, STALL_SECONDS = 5.0, 0.05, 0.02, 20.0
MAX_RECORDS, MAX_VALUE_CHARACTERS, MAX_SEEN_CHARACTERS = 200, 20_000, 100_000


def plain(value: Any, depth: int = 0) -> Any:
    """The value as JSON data. It reads through base types, so `__eq__` cannot be overridden."""
    if value is None or value is True or value is False:
        return value
    if isinstance(value, int):
        return int.__add__(value, 0) if value.bit_length() < 1300 else ["integer", hex(value)]
    if isinstance(value, float):
        return float(value) if value - value == 0 else ["float", str(float(value))]
    if isinstance(value, str):
        return value
    if isinstance(value, (bytes, bytearray)):
        return ["bytes", value.decode("latin-1")]
    if depth > 30 or callable(value):
        return ["opaque"]
    if isinstance(value, dict):
        return ["dict", *(["pair", plain(k, depth + 1), plain(value[k], depth + 1)] for k in value)]
    for base, kind in ((list, "list"), (tuple, "tuple"), (set, "set"), (frozenset, "set")):
        if isinstance(value, base):
            return [kind, *(plain(item, depth + 1) for item in value)]
    return plain_object(value, depth + 1)


def plain_object(value: Any, depth: int) -> Any:
    name = type(value).__name__
    if name in ("Decimal", "Fraction"):
        return [name, str(value)]
    if type(value).__module__ == "numpy":
        return plain(value.tolist(), depth)
    if is_iterator(value):
        return ["iterator", *(plain(item, depth) for item in itertools.islice(value, 200))]
    fields = getattr(value, "__dict__", {})
    if public := {key: item for key, item in fields.items() if not key.startswith("_")}:
        # An `__eq__` of its own may compare the private fields too.
        has_eq = any("__eq__" in vars(kind) for kind in type(value).__mro__[:-1])
        hidden = [["opaque"]] if has_eq and len(public) < len(fields) else []
        return ["object", name, plain(public, depth), *hidden]
    return ["opaque"] if " at 0x" in repr(value) else ["object", repr(value)]


def bounded(value: Any) -> Any:
    """The value as JSON data, or a digest of that if it is long."""
    data = plain(value)
    text = json.dumps(data)
    if len(text) <= MAX_VALUE_CHARACTERS:
        return data
    import hashlib

    return ["digest", hashlib.sha256(text.encode()).hexdigest()[:16]]


def falsified(value: Any) -> Any:
    """A wrong result of the right type. A test that accepts it could not have failed."""
    if isinstance(value, types.CoroutineType):

        async def later() -> Any:
            return falsified(await value)

        return later()
    if isinstance(value, bool):
        return not value
    if isinstance(value, (int, float)):
        return value + abs(value) + 1
    if isinstance(value, str):
        return value + "?"
    if isinstance(value, (list, tuple)):
        wrong = [*value, falsified(value[0]) if value else 0]
        return wrong if isinstance(value, list) else tuple(wrong)
    return 0 if value is None else None


class ProbeRun:
    """One probe on one freshly loaded program."""

    def __init__(self, module: types.ModuleType, falsify: bool) -> None:
        self.module, self.falsify = vars(module), falsify
        self.scope: dict[str, Any] = {}
        self.seen: list[Any] = []
        self.characters, self.truncated = 0, False
        self.calls: list[Any] = []
        self.inside = False
        self.undo = contextlib.ExitStack()

    def see(self, check: int, *values: Any) -> None:
        self.truncated = len(self.seen) >= MAX_RECORDS and self.characters > MAX_SEEN_CHARACTERS
        if not self.truncated:
            self.seen.append([check, *map(bounded, values)])
            self.characters += len(json.dumps(self.seen[-1]))

    def watch(self, name: str, own_name: str) -> None:
        """Wraps a function, or each public method of a class, to record the probe's calls."""
        subject = self.module.get(own_name)
        if isinstance(subject, type):
            for key, method in list(vars(subject).items()):
                if isinstance(method, types.FunctionType) and (key == "__init__" or key[0] != "_"):
                    label = name if key == "__init__" else f"{name}.{key}"
                    setattr(subject, key, self.watched(label, method, skip=1))
                    self.undo.callback(setattr, subject, key, method)
        elif callable(subject):
            self.module[own_name] = self.watched(name, subject, own_name=own_name)
            self.undo.callback(self.module.__setitem__, own_name, subject)

    def watched(self, label: str, function: Any, skip: int = 0, own_name: str = "") -> Any:
        def call(*args: Any, **kwargs: Any) -> Any:
            if self.inside:
                return function(*args, **kwargs)
            self.record(label, args[skip:], kwargs)
            # A test may define the collaborators that the program leaves undefined.
            for name in self.scope.keys() - self.module.keys() - vars(builtins).keys():
                self.module[name] = self.scope[name]
            self.inside = True
            self.module[own_name] = function  # Recursion goes straight to the function.
            try:
                if self.falsify and not (skip and "." not in label):
                    return self.falsified_call(function, args[:skip], args[skip:], kwargs)
                return checked(function(*args, **kwargs))
            finally:
                self.inside = False
                self.module[own_name] = call

        for name in dir(function):
            if not name.startswith("_") or name in ("__name__", "__doc__"):
                setattr(call, name, getattr(function, name))
        return call

    def record(self, label: str, args: Any, kwargs: dict[str, Any]) -> None:
        if len(self.calls) < MAX_RECORDS:
            # Looking into an iterator would use it up.
            shown = [["opaque"] if is_iterator(a) else bounded(a) for a in args]
            named = [["keyword", k, bounded(v)] for k, v in kwargs.items() if not is_iterator(v)]
            self.calls.append([label, *shown, *named])

    @staticmethod
    def falsified_call(function: Any, own: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        try:
            return falsified(function(*own, *copy.deepcopy(args), **kwargs))
        except Exception:
            return None


def is_iterator(value: Any) -> bool:
    return hasattr(value, "__next__")


def checked(result: Any) -> Any:
    """The result, unless it is an object that would pass any test of equality."""
    try:
        is_own = type(result).__module__ not in ("builtins", "numpy")
        equals_anything = is_own and (result == object()) is True
    except Exception:  # A plain `__eq__` reads fields that the other object lacks.
        return result
    if equals_anything:
        raise TypeError("the result claims to equal everything")
    return result


def settled(value: Any) -> Any:
    """Returns the value, or its result if it is a coroutine."""
    if not isinstance(value, types.CoroutineType):
        return value
    import asyncio

    return asyncio.run(value)


def use_virtual_time() -> None:
    """Replaces the clock, so that sleeping is free and timing is the same under any load."""
    import selectors

    now, wait = [1_700_000_000.0], selectors.DefaultSelector.select

    def read() -> float:
        now[0] += 1e-6
        return now[0]

    def sleep(seconds: float) -> None:
        now[0] += seconds

    def select_at_once(selector: Any, timeout: float | None = None) -> Any:
        ready = wait(selector, 0)
        if not ready and timeout is None:
            raise TimeoutError("awaits something that never happens")
        sleep(0 if ready else timeout or 0)
        return ready

    vars(time).update(time=read, monotonic=read, perf_counter=read, sleep=sleep)
    selector = type("Selector", (selectors.DefaultSelector,), {"select": select_at_once})
    vars(selectors).update(DefaultSelector=selector)


def load(code: types.CodeType) -> types.ModuleType:
    module = sys.modules["solution"] = types.ModuleType("solution")
    module.__file__ = "solution.py"
    exec(code, vars(module))
    return module


def failure(error: BaseException) -> dict[str, Any]:
    line, trace, deliberate = 0, error.__traceback__, False
    while trace:
        code = trace.tb_frame.f_code
        if code.co_filename == FILENAME:
            import opcode

            line = trace.tb_lineno
            deliberate = opcode.opname[code.co_code[trace.tb_lasti]] == "RAISE_VARARGS"
        trace = trace.tb_next
    # The sandbox has no network and few files, which is no fault of the program's.
    missing = isinstance(error, ImportError) or (isinstance(error, OSError) and error.errno)
    end = "missing" if missing else "refused" if deliberate else "raised"
    names = [kind.__name__ for kind in type(error).__mro__]
    return {"end": end, "errors": names, "message": str(error)[:300], "line": line}


def attempt(module: types.ModuleType, probe: dict[str, Any], names: dict[str, str]) -> Any:
    """Runs one probe on the program, and returns what it saw and how it ended."""
    run, printed = ProbeRun(module, probe["falsify"]), io.StringIO()
    result: dict[str, Any] = {"end": "returned"}
    random.seed(0)
    with run.undo, contextlib.redirect_stdout(printed):
        try:
            for own_name, name in {own: name for name, own in reversed(names.items())}.items():
                run.watch(name, own_name)
            run.scope.update(run.module, _see_=run.see, _settled_=settled)
            run.scope.update({n: run.module[o] for n, o in names.items() if o in run.module})
            run.scope["_program_"] = run.module
            code = compile(probe["code"], "<probe>", "exec", TOP_LEVEL_AWAIT, dont_inherit=True)
            settled(eval(code, run.scope))
        except BaseException as error:
            result = failure(error)
    result.update(seen=run.seen, truncated=run.truncated, calls=run.calls)
    return {**result, "printed": printed.getvalue()[:999]}


def serve(request: dict[str, Any], probes: list[Any], scale: float) -> Iterator[Any]:
    """The result of each probe. A timer kills the process if one uses up its CPU time."""
    if request["virtual_time"]:
        use_virtual_time()
    sys.setrecursionlimit(3000)
    module, code, slow = None, None, False
    for index, probe in enumerate(probes):
        signal.setitimer(signal.ITIMER_PROF, LOAD_SECONDS)
        started = time.process_time()
        try:
            code = code or compile(request["source"], FILENAME, "exec", dont_inherit=True)
            for name in probe["imports"]:
                with contextlib.suppress(ImportError):
                    __import__(name)
            # The first load pays for imports; one that is still slow after that is kept.
            module = module if module and slow else load(code)
        except BaseException as error:
            yield from [{**failure(error), "loaded": False}] * (len(probes) - index)
            return
        slow = slow or (index > 0 and time.process_time() - started > SLOW_LOAD_SECONDS)
        signal.setitimer(signal.ITIMER_PROF, max(LEAST_SECONDS, probe["seconds"] * scale))
        started = time.process_time()
        result = attempt(module, probe, request["names"])
        yield {**result, "quick": time.process_time() - started < LEAST_SECONDS / 2}


def in_child(work: Iterator[Any], wanted: int) -> tuple[list[bytes], str]:
    """The results that a child gave, and why it gave no more."""
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            sink = os.open(os.devnull, os.O_RDWR)
            for descriptor in (0, 1, 2, REPORT):
                os.dup2(sink, descriptor)
            signal.signal(signal.SIGPROF, signal.SIG_DFL)
            with os.fdopen(writer, "w", buffering=1) as results:
                for result in work:
                    results.write(json.dumps(result) + "\n")
        finally:
            os._exit(0)
    os.close(writer)
    data, chunk, stalled = bytearray(), b"-", False
    while chunk and not stalled and (wanted := wanted - chunk.count(b"\n")) > 0:
        stalled = not select.select([reader], [], [], STALL_SECONDS)[0]
        chunk = b"" if stalled else os.read(reader, 1 << 16)
        data += chunk
    os.close(reader)
    os.kill(child, signal.SIGKILL)
    spent = os.waitpid(child, 0)[1] & 0x7F == signal.SIGPROF
    return bytes(data).split(b"\n")[:-1], "stalled" if stalled else "cpu" if spent else "died"


def main() -> None:
    request = json.load(sys.stdin)
    if request["small_pytest"]:
        sys.modules["pytest"] = types.ModuleType("pytest")
        exec(request["small_pytest"], vars(sys.modules["pytest"]))
    probes, overruns = request["probes"], 0
    results: list[str] = []
    while left := probes[len(results) :]:
        if overruns > 1 and left[0]["expendable"]:
            results.append(json.dumps({"end": "skipped"}))
            continue
        # Each overrun shrinks the budget, so that an endless loop stays cheap.
        lines, end = in_child(serve(request, left, 0.25**overruns), len(left))
        results += [line.decode(errors="replace") for line in lines[: len(left)]]
        missing = len(probes) - len(results)
        results += [json.dumps({"end": end})] * (missing if end == "stalled" else min(1, missing))
        overruns += end == "cpu"
    with os.fdopen(REPORT, "w") as report:
        report.write("\n" + json.dumps(results))


if __name__ == "__main__":
    main()
