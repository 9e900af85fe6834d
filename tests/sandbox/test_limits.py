"""Caps, and that no process outlives its job."""

import os
import signal
import uuid

import pytest

from coalboard.domain.execution import MEBIBYTE, Job, Limits
from tests.sandbox.rig import children_of, eventually, needs_proc, python, sleepers

SMALL = {"memory_bytes": 48 * MEBIBYTE}


def test_cpu_is_told_from_the_wall_clock(rig):
    spinning = python("while True: pass", limits={"cpu_seconds": 0.1})
    sleeping = python("import time; time.sleep(60)", limits={"wall_seconds": 0.1})
    spun, slept = rig.run_all(spinning, sleeping)
    assert (spun.end, slept.end) == ("cpu", "timeout")
    assert spun.cpu_seconds >= 0.1


@needs_proc
@pytest.mark.parametrize("start", ["spin()", "threading.Thread(target=spin).start()"])
def test_queueing_for_a_core_is_not_a_time_out(box, start):
    # Where there are two cores the spinner shares one with its sibling, and each gets half.
    source = f"""
        import os, threading
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        def spin():
            while True: pass
        {start}
    """
    job = python(source, limits={"cpu_seconds": 0.3, "wall_seconds": 0.45})
    assert [result.end for result in box.run_all(job, job)] == ["cpu", "cpu"]


def test_cpu_counts_every_process(box):
    job = python(
        """
        import os, time
        for _ in range(20):
            if not os.fork():
                while time.process_time() < 0.05: pass
                os._exit(0)
            os.wait()
        """,
        limits={"cpu_seconds": 0.2},
    )
    assert box.run(job).end == "cpu"


def test_memory(rig):
    assert rig.run(python("bytearray(200 << 20)", limits=SMALL)).end == "memory"
    assert rig.run(python("bytearray(8 << 20)", limits=SMALL)).succeeded


@pytest.mark.parametrize(
    "source",
    [
        "items = []\nwhile True: items.append([0] * 99)",
        "import mmap, time\nm = mmap.mmap(-1, 99 << 20)\nm[::4096] = bytes(99 << 8)\ntime.sleep(9)",
        "import os, time\nos.fork(); os.fork()\nheld = b'x' * (24 << 20)\ntime.sleep(9)",
    ],
    ids=["gradual", "shared", "spread"],
)
def test_memory_however_it_is_taken(box, source):
    assert box.run(python(source, limits=SMALL)).end == "memory"


@pytest.mark.node
def test_memory_in_javascript(box):
    source = "const held = []; for (;;) held.push(new Array(1e6).fill(0.5));"
    job = Job("javascript", source, limits=Limits(memory_bytes=200 * MEBIBYTE))
    assert box.run(job).end == "memory"


def test_processes(rig):
    source = """
        import os, time
        for _ in range(int(input())):
            if not os.fork():
                os.setsid(); time.sleep(30); os._exit(0)
    """
    over = rig.run(python(source, stdin="40", limits={"processes": 8}))
    assert over.end == "memory"
    assert "8 processes" in over.stderr
    assert rig.run(python(source, stdin="7", limits={"processes": 8})).succeeded


def test_file_size(rig):
    result = rig.run(python("open('f', 'wb').write(bytes(99999))", limits={"file_bytes": 1000}))
    assert result.exit_code == 1
    assert "File too large" in result.stderr


def test_all_files_together(box):
    source = (
        "import time\nfor n in range(99): open(str(n), 'wb').write(bytes(1 << 20))\ntime.sleep(9)"
    )
    assert box.run(python(source, limits=SMALL)).end == "output"


@pytest.mark.parametrize(("fd", "stream"), [(1, "stdout"), (2, "stderr"), (3, "report")])
def test_output(rig, fd, stream):
    limits = {"output_bytes": 100}
    endless = rig.run(python(f"import os\nwhile True: os.write({fd}, b'x' * 30)", limits=limits))
    assert (endless.end, getattr(endless, stream)) == ("output", "x" * 100)
    assert rig.run(python(f"import os; os.write({fd}, b'x' * 101)", limits=limits)).end == "output"
    assert rig.run(python(f"import os; os.write({fd}, b'x' * 100)", limits=limits)).succeeded


def test_folders_too_deep_to_walk_are_cleared(box):
    job = python("import os\nfor _ in range(1500): os.mkdir('d'); os.chdir('d')\nprint('made')")
    assert box.output(job) == "made"
    assert box.output(python("import os; print(os.listdir())")) == "[]"


def daemon(then):
    """A job that hides a `sleep` behind setsid and two forks, and the argument that marks it."""
    seconds = f"120.{uuid.uuid4().int % 10**12}"
    source = f"""
        import os, time
        started, holder = os.pipe()
        if not os.fork():
            os.setsid()
            if not os.fork():
                os.execvp("sleep", ["sleep", "{seconds}"])
            os._exit(0)
        os.close(holder); os.read(started, 1)
        {then}
    """
    return python(source), seconds


@needs_proc
def test_no_process_outlives_its_job(rig):
    job, seconds = daemon("pass")
    assert rig.run(job).succeeded
    assert sleepers(seconds) == []


@needs_proc
def test_nothing_outlives_an_owner_that_is_killed(doomed):
    job, seconds = daemon("time.sleep(120)")
    doomed.start(job)
    assert eventually(lambda: sleepers(seconds))
    doomed.host.kill()
    assert eventually(lambda: not sleepers(seconds))
    assert eventually(lambda: not any(doomed.temporary.iterdir()))


@needs_proc
def test_a_dead_worker_takes_its_job_along_and_is_replaced(doomed):
    job, seconds = daemon("time.sleep(0.5); print('done')")
    doomed.start(job)
    assert eventually(lambda: sleepers(seconds))
    (keeper,) = children_of(doomed.host.pid)
    os.kill(children_of(keeper)[0], signal.SIGKILL)
    assert doomed.results()[0].stdout == "done\n"
    assert sleepers(seconds) == []
