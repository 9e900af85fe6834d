"""Runs one Python script or test file in the sandbox, and reports each test on descriptor 3.

It runs under the project's interpreter, so it keeps to the library of Python 3.8.
"""

from __future__ import annotations

import _thread
import ast
import contextlib
import importlib.util
import inspect
import json
import linecache
import os
import re
import sys
import threading
import time
import traceback
import types
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NoReturn

PLAN = json.loads(sys.stdin.read())
ROOT = f"{Path.cwd()}/"
FILE = ROOT + PLAN["path"]
IDLE_SECONDS = 12
MAIN_THREAD = _thread.get_ident()
PROCESS = os.getpid()
# A test may patch these functions, so the harness keeps its own references.
EXIT, SLEEP, CLOCK, ENCODE = os._exit, time.sleep, time.process_time, json.dumps
# The test finds descriptor 3 closed, so that it cannot write its own report.
CHANNEL = os.dup(3)
os.close(3)

sides: list[Any] = []
"""The two sides of the last equality that was asserted, if it did not hold."""
reported: set[str] = set()
"""The outcomes that have been reported so far."""


def report(**event: Any) -> None:
    """Writes one event to the channel that the judge reads."""
    if "outcome" in event:
        reported.add(event["outcome"])
    if os.getpid() == PROCESS:  # A child that the test forked reports nothing.
        os.write(CHANNEL, (ENCODE(event) + "\n").encode())


def finish() -> NoReturn:
    report(finished=True)
    for stream in (sys.stdout, sys.stderr, sys.__stdout__):
        with contextlib.suppress(Exception):
            stream and stream.flush()
    EXIT(0)


def awaits_nothing() -> bool:
    """Whether the only thread sleeps in an event loop that has no timer and no connection."""
    frames = sys._current_frames()
    frame = frames[MAIN_THREAD]
    if len(frames) > 2 or frame.f_code.co_name != "select" or frame.f_back is None:
        return False
    loop = frame.f_back.f_locals.get("self")
    has_timers = getattr(loop, "_scheduled", True) or getattr(loop, "_ready", True)
    return not has_timers and len(frame.f_locals["self"].get_map()) == 1


def has_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except (ChildProcessError, AttributeError):
        return False
    return True


def watch_for_deadlock() -> None:
    """Ends the run if it stays idle. A process that only waits for a core still gets CPU time."""
    idle = 0
    while idle < IDLE_SECONDS:
        before = CLOCK()
        SLEEP(1)
        idle = idle + 1 if CLOCK() - before < 0.002 and not has_children() else 0
        idle = IDLE_SECONDS if idle and awaits_nothing() else idle
    message = "it went on waiting with nothing to do"
    report(test="", outcome="exhausted", failure={"error": "Deadlock", "message": message})
    finish()


def exit_at_once(status: int) -> NoReturn:
    """Stands in for `os._exit`, with which a script may leave its stuck threads behind."""
    if sys._getframe(1).f_code.co_filename == FILE and not PLAN["collects"]:
        failure = {"error": "SystemExit", "message": f"exit code {status}", "is_assertion": True}
        report(test="", outcome="failed" if status else "passed", failure=status and failure)
        report(finished=True)
    EXIT(status)


def shown(value: Any, how: Callable[[Any], str] = repr) -> str:
    """Returns the value as short text without addresses, and never raises."""
    try:
        return re.sub(r" at 0x\w+", "", how(value)[:2000])
    except Exception:
        return f"<{type(value).__name__}>"


def is_local(frame: types.FrameType) -> bool:
    """Whether the frame is in the test or the project, and not in a library or this harness."""
    name = frame.f_code.co_filename
    return not name.startswith("<") and (name.startswith(ROOT) or not name.startswith("/"))


def mend_for(error: BaseException | None) -> str:
    """Returns what to install or set, if the error or its cause is that something is missing."""
    for _ in range(10):
        if error is None:
            break
        frames = list(traceback.walk_tb(error.__traceback__))
        last = [frame.f_code.co_filename for frame, _ in frames[-1:]]
        module = (getattr(error, "name", None) or "").partition(".")[0]
        if isinstance(error, ModuleNotFoundError) and is_third_party(module):
            return f"Install {module} in the project's environment, or name that with --python."
        if isinstance(error, KeyError) and last in ([os.__file__], ["<frozen os>"]):
            named = repr(str(error.args[0])) in PLAN["source"].replace('"', "'")
            return "" if named else "The sandbox passes on no environment variables: set it first."
        if isinstance(error, FileNotFoundError) and "".join(last).endswith("/subprocess.py"):
            return f"Install the program {error.filename}."
        error = error.__cause__ or error.__context__
    return ""


def is_third_party(module: str) -> bool:
    """Whether a top-level module that failed to import is no part of the project."""
    if not module or (module in sys.modules and module != "pytest"):
        return False
    return not any(module in (path.stem, path.parent.name) for path in Path(ROOT).rglob("*.py"))


def report_error(name: str, error: BaseException, loading: bool = False) -> None:
    """Reports the error that ended a test, and whether it is the test's own failed check."""
    if isinstance(error, SystemExit) and error.code and error.__context__:
        error = error.__context__  # The script caught it only to set its exit code.
    frames = list(traceback.walk_tb(error.__traceback__))
    local = [(frame, line) for frame, line in frames if is_local(frame)]
    project = [(frame, line) for frame, line in local if frame.f_code.co_filename != FILE]
    in_test = bool(local) and local[-1][0].f_code.co_filename == FILE
    kind = type(error).__name__
    raised_here = in_test and not project and "raise " in linecache.getline(FILE, frames[-1][1])
    asserted_here = in_test and isinstance(error, (AssertionError, SystemExit))
    is_assertion = raised_here or asserted_here or kind == "Failed"  # As from `pytest.fail`.
    failure = {"error": kind, "message": shown(error, str), "is_assertion": is_assertion}
    if project:
        failure.update(path=project[-1][0].f_code.co_filename, line=project[-1][1])
    if isinstance(error, AssertionError) and in_test:
        values = next((f.f_locals for f, _ in frames if f.f_code.co_name == "assertEqual"), {})
        pair = [values["first"], values["second"]] if "first" in values else sides
        failure["compared"] = [shown(value) for value in pair] or None
    importing = any(
        frame.f_code.co_name == "<module>" and frame.f_globals.get("__spec__")
        for frame, _ in project
    )
    is_tests_mistake = not project and isinstance(error, (SyntaxError, ImportError, NameError))
    left_early = isinstance(error, SystemExit) and not error.code
    outcome = "broken" if loading or importing or is_tests_mistake or left_early else "failed"
    outcome = "exhausted" if isinstance(error, MemoryError) else outcome
    mend = "" if isinstance(error, AssertionError) else mend_for(error)
    if kind not in ("SkipTest", "Skipped"):
        report(test=name, outcome="unavailable" if mend else outcome, failure=failure, mend=mend)


def print_error(error: BaseException) -> None:
    frames = error.__traceback__
    while frames and not is_local(frames.tb_frame):
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames)


def equal(left: Any, right: Any) -> Any:
    """Stands in for `==` in the test's asserts, to keep both sides for the report."""
    result = left == right
    sides[:] = [] if result else [left, right]
    return result


def load(collects: bool) -> dict[str, Any]:
    """Runs the file, and returns its names."""
    source = PLAN["source"]
    linecache.cache[FILE] = (len(source), None, source.splitlines(True), FILE)
    tree = ast.parse(source, FILE)
    for node in ast.walk(tree):
        test = node.test if isinstance(node, ast.Assert) else None
        if isinstance(test, ast.Compare) and list(map(type, test.ops)) == [ast.Eq]:
            call = ast.Call(ast.Name("__equal__", ast.Load()), [test.left, *test.comparators], [])
            vars(node)["test"] = ast.copy_location(call, test)
    module = types.ModuleType(Path(FILE).stem if collects else "__main__")
    sys.modules[module.__name__] = module
    scope = vars(module)
    scope.update(__file__=FILE, __equal__=equal, __package__=PLAN["package"] or None)
    exec(PLAN["prelude"], scope)
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    code = compile(ast.fix_missing_locations(tree), FILE, "exec", flags, dont_inherit=True)
    run_if_async(eval(code, scope))
    return scope


def run_if_async(result: Any) -> None:
    if inspect.iscoroutine(result):
        importlib.import_module("asyncio").run(result)


def run_test(name: str, test: Callable[[], Any]) -> None:
    """Runs and reports one test. An error in a thread that it started fails it too."""
    thread_errors: list[Any] = []
    threading.excepthook = thread_errors.append
    try:
        run_if_async(test())
        if thread_errors:
            raise thread_errors[0].exc_value
    except BaseException as error:
        report_error(name, error)
        print_error(error)
    else:
        report(test=name, outcome="passed")


def run_script() -> None:
    """Runs the file as a program, and waits for its threads. Only its own `exit(0)` is a pass."""
    try:
        load(collects=False)
    except SystemExit as stop:
        local = [frame for frame, _ in traceback.walk_tb(stop.__traceback__) if is_local(frame)]
        if stop.code or not local or local[-1].f_code.co_filename != FILE:
            raise
    for thread in threading.enumerate():
        is_own = thread is threading.current_thread() or "Executor" in thread.name
        if not (is_own or thread.daemon or type(thread).__module__.startswith("concurrent")):
            thread.join()


def run_unittest(case: Any) -> None:
    import unittest

    class Result(unittest.TestResult):
        def addError(self, test: Any, err: Any) -> None:  # noqa: N802
            report_error(self.name_of(test), err[1], loading=not hasattr(test, "_testMethodName"))
            print_error(err[1])

        addFailure = addError  # noqa: N815

        def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:  # noqa: N802
            if err:
                self.addError(test, err)

        def addSuccess(self, test: Any) -> None:  # noqa: N802
            report(test=self.name_of(test), outcome="passed")

        def name_of(self, test: Any) -> str:
            return f"{case.__name__}::{getattr(test, '_testMethodName', 'setUpClass')}"

    unittest.defaultTestLoader.loadTestsFromTestCase(case).run(Result())


def run_without_pytest(small_pytest: Any) -> None:
    try:
        scope = load(collects=True)
    except BaseException as error:
        report_error("", error, loading=True)
        print_error(error)
        return
    for name, value in list(scope.items()):
        if getattr(value, "__module__", None) != scope["__name__"]:
            continue
        if isinstance(value, type) and hasattr(value, "assertEqual"):
            run_unittest(value)
        else:
            for test_name, test in small_pytest.collect(name, value):
                run_test(test_name, test)


def run_pytest() -> None:
    import pytest

    class Reporter:
        @pytest.hookimpl(hookwrapper=True)
        def pytest_cmdline_main(self, config: Any) -> Iterator[None]:
            # Results are read in this process, and every test is wanted.
            vars(config.option).update(numprocesses=0, dist="no", maxfail=0)
            yield

        def pytest_assertrepr_compare(self, op: str, left: Any, right: Any) -> None:
            sides[:] = [left, right] if op == "==" else []

        def pytest_pyfunc_call(self, pyfuncitem: Any) -> bool | None:
            if not inspect.iscoroutinefunction(pyfuncitem.obj):
                return None
            names = pyfuncitem._fixtureinfo.argnames
            run_if_async(pyfuncitem.obj(**{name: pyfuncitem.funcargs[name] for name in names}))
            return True

        def pytest_exception_interact(self, node: Any, call: Any) -> None:
            error = call.excinfo.value
            error = error.__cause__ or error if type(error).__name__ == "CollectError" else error
            report_error(node.nodeid.partition("::")[2], error, loading=call.when != "call")
            sides.clear()

        @pytest.hookimpl(hookwrapper=True)
        def pytest_runtest_makereport(self, item: Any) -> Iterator[None]:
            result = (yield).get_result()  # type: ignore[attr-defined]
            if result.when == "call":
                report(printed=result.capstdout[:100_000])
                if result.passed:
                    report(test=item.nodeid.partition("::")[2], outcome="passed")

        @pytest.hookimpl(hookwrapper=True)
        def pytest_load_initial_conftests(self, early_config: Any) -> Iterator[None]:
            early_config.known_args_namespace.cov_source = []  # Coverage only costs time here.
            failed = (yield).excinfo  # type: ignore[attr-defined]
            if failed:
                report_error("", failed[1].__cause__ or failed[1], loading=True)

    Path(FILE).parent.mkdir(parents=True, exist_ok=True)
    Path(FILE).write_text(PLAN["prelude"] + PLAN["source"], encoding="utf-8")
    os.chdir(ROOT + PLAN["folder"])
    options = ["-q", "--tb=short", "-p", "no:randomly", "-o", "python_functions=test"]
    strict = ["-W", "error::pytest.PytestUnhandledThreadExceptionWarning"]
    strict *= hasattr(pytest, "PytestUnhandledThreadExceptionWarning")
    status = pytest.main([FILE, *options, *strict], plugins=[Reporter()])
    report_pytest_status(status)


def report_pytest_status(status: int) -> None:
    """Reports that pytest itself stopped, where no test or file has explained why."""
    report(printed="")
    failure = {"error": "pytest", "message": f"it stopped with exit code {int(status)}"}
    if status == 4 and not reported:
        mend = "Install the plug-ins that the project's settings for pytest ask for."
        report(test="", outcome="unavailable", failure=failure, mend=mend)
    elif status in (2, 3) and not reported - {"passed"}:
        report(test="", outcome="broken", failure=failure)


def main() -> None:
    sys.path += [ROOT + folder for folder in PLAN["roots"]]
    exec(PLAN["bytecode"], {})
    vars(os)["_exit"] = exit_at_once
    _thread.start_new_thread(watch_for_deadlock, ())
    if PLAN["pytest"] and importlib.util.find_spec("pytest"):
        run_pytest()
        finish()
    small_pytest = types.ModuleType("pytest")
    exec(PLAN["small_pytest"], vars(small_pytest))
    if PLAN["small_pytest"] and (PLAN["collects"] or not importlib.util.find_spec("pytest")):
        sys.modules["pytest"] = small_pytest
    if PLAN["collects"]:
        run_without_pytest(small_pytest)
    else:
        run_test("", run_script)
    finish()


main()
