"""Checks a second from warm workers, beside one cold sandboxed interpreter per check.

    python benchmarks/sandbox_speed.py [--sandbox landlock] [--programs 2700]

The cold side starts its interpreter inside a sandbox that already stands, so it is not charged
for the sandbox's own start. Exits with 1 if a target is missed. Memory is measured on Linux.
"""

import argparse
import contextlib
import os
import shlex
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from coalboard.domain.execution import MEBIBYTE, Job, Sandbox, Tree
from coalboard.sandbox import open_sandbox
from coalboard.sandbox.pool import usable_cores

# Each prints twice its number.
PROGRAMS = {
    "plain": "import json, math\nprint(json.dumps(math.isqrt(4 * {n} ** 2)))",
    "numpy": "import numpy as np\nprint(np.array([{n}, {n}]).sum())",
    "sympy": "from sympy import solve, symbols\nx = symbols('x')\nprint(solve(x / 2 - {n})[0])",
}
TARGETS = {"plain": 3, "numpy": 10, "sympy": 10}
COLD_CHECKS = {"plain": 60, "numpy": 16, "sympy": 8}
ROUNDS = 3


def warm(kind: str, number: int) -> Job:
    return Job("python", PROGRAMS[kind].format(n=number))


def cold(kind: str, number: int) -> Job:
    return Job("shell", "exec " + shlex.join([sys.executable, "-c", warm(kind, number).source]))


def seconds_for(sandbox: Sandbox, jobs: Sequence[Job]) -> float:
    started = time.perf_counter()
    with ThreadPoolExecutor(2 * usable_cores()) as threads:
        for number, result in enumerate(threads.map(sandbox.execute, jobs)):
            if result.stdout != f"{2 * number}\n":
                raise SystemExit(f"Check {number} went wrong: {result}")
    return time.perf_counter() - started


def resident_mebibytes(pid: str = "self") -> float:
    """Of a process and all below it. Pages that they share are counted for each."""
    with contextlib.suppress(OSError):
        own = int(Path(f"/proc/{pid}/status").read_text().partition("VmRSS:")[2].split()[0])
        listings = Path(f"/proc/{pid}/task").glob("*/children")
        children = [child for listing in listings for child in listing.read_text().split()]
        return own * 1024 / MEBIBYTE + sum(map(resident_mebibytes, children))
    return 0.0


def compare(sandbox: Sandbox, kind: str) -> bool:
    sides = [
        [warm(kind, number) for number in range(10 * COLD_CHECKS[kind])],
        [cold(kind, number) for number in range(COLD_CHECKS[kind])],
    ]
    for jobs in sides:
        seconds_for(sandbox, jobs[: 2 * usable_cores()])
    # The sides take turns, so that a change in the machine's load falls on both.
    rounds = [[len(jobs) / seconds_for(sandbox, jobs) for jobs in sides] for _ in range(ROUNDS)]
    fast, slow = sorted(rounds, key=lambda rates: rates[0] / rates[1])[ROUNDS // 2]
    print(f"{kind:8}{fast:8.1f}{slow:8.1f}{fast / slow:7.1f}x{TARGETS[kind]:6}x")
    return fast / slow >= TARGETS[kind]


def bulk(name: str, programs: int) -> bool:
    jobs = [warm("plain" if number % 4 else "numpy", number) for number in range(programs)]
    before = sum(os.times()[:4])
    with contextlib.closing(open_sandbox(name)) as sandbox:
        seconds = seconds_for(sandbox, jobs)
        first = resident_mebibytes()
        seconds_for(sandbox, jobs)
        second = resident_mebibytes()
    print(f"\n{programs:,} programs, a quarter with numpy, start included: {seconds:.1f} s")
    cpu = (sum(os.times()[:4]) - before) / (2 * programs)
    print(f"CPU time for each, ours and the workers' included: {1000 * cpu:.1f} ms")
    print(f"resident afterwards: {first:.0f} MiB; after as many again: {second:.0f} MiB")
    return seconds < 20 * max(1, programs / 2700) and second < 500


def large_tree(sandbox: Sandbox) -> None:
    for files in (100, 10_000):
        with tempfile.TemporaryDirectory() as root:
            for number in range(files):
                path = Path(root, f"package{number % 50}", f"module{number}.py")
                path.parent.mkdir(exist_ok=True)
                path.write_text("value = 1\n" * 100)
            job = Job("python", "print(0)", {"package0/module0.py": ""}, tree=Tree(Path(root)))
            seconds = min(seconds_for(sandbox, [job]) for _ in range(20))
            print(f"a job with a laid file, in a tree of {files:,} files: {1000 * seconds:.1f} ms")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sandbox", "--rung", default="auto")
    parser.add_argument("--programs", type=int, default=2700)
    parser.add_argument("--trees", action="store_true", help="measure only jobs on a tree")
    options = parser.parse_args()
    with contextlib.closing(open_sandbox(options.sandbox)) as sandbox:
        if options.trees:
            large_tree(sandbox)
            return 0
        print(f"{sandbox.name} on {usable_cores()} cores; median of {ROUNDS} rounds\n")
        print(f"{'':8}{'warm/s':>8}{'cold/s':>8}{'ratio':>8}{'target':>7}")
        met = [compare(sandbox, kind) for kind in PROGRAMS]
        print()
        large_tree(sandbox)
    return 0 if all([*met, bulk(options.sandbox, options.programs)]) else 1


if __name__ == "__main__":
    sys.exit(main())
