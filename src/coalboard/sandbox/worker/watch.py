"""Holds a running job to its caps, and ends every process of it."""

import contextlib
import itertools
import os
import select
import signal
import socket
import time

from . import process_table, wire
from .jail import Jail
from .wire import MAX_WALL_CLOCK_FACTOR, JobOutcome, JobSpec

_THREADS_PER_PROCESS = 16
_LONGEST_PAUSE = 0.05


class JobMonitor:
    def __init__(self, jail: Jail, spec: JobSpec, leader: int, disk_before: int) -> None:
        self._jail = jail
        self._spec = spec
        self._leader = leader
        self._disk_before = disk_before
        self._started = self._inspected = time.monotonic()
        self._idle_seconds = 0.0
        self._reaped_cpu = 0.0
        self._exit_code: int | None = None

    def wait(self, host: socket.socket, child_ended: int) -> JobOutcome:
        with self._jail.listen() as requests:
            try:
                exceeded = self._watch(host, child_ended, requests)
            finally:
                self._end_all()
        cpu = self._reaped_cpu
        if exceeded:
            return exceeded._replace(cpu_seconds=max(cpu, exceeded.cpu_seconds))
        # The kernel's own limit counts sampled ticks, which can run ahead of this exact time.
        killed_near_cap = self._exit_code == -signal.SIGKILL and cpu >= self._spec.cpu_seconds / 2
        if cpu >= self._spec.cpu_seconds or killed_near_cap:
            return JobOutcome("cpu", cpu_seconds=cpu)
        return JobOutcome("exited", self._exit_code or 0, cpu)

    def _watch(
        self, host: socket.socket, child_ended: int, requests: int | None
    ) -> JobOutcome | None:
        poller = select.poll()
        for fd in (host.fileno(), child_ended, requests):
            if fd is not None:
                poller.register(fd, select.POLLIN)
        pause = self._jail.poll_seconds
        while True:
            for fd, event in poller.poll(pause * 1000):
                if fd == child_ended:
                    os.read(fd, 4096)
                elif fd != requests:
                    wire.receive(host)
                    return JobOutcome("output")
                elif event & select.POLLIN:
                    self._jail.answer(fd)
                else:
                    poller.unregister(fd)
            children_left = self._reap()
            if self._exit_code is not None:
                return self._inspect() if children_left else None
            if time.monotonic() - self._inspected >= pause:
                before = time.process_time()
                if exceeded := self._inspect():
                    return exceeded
                # A compiler has many threads to look at, and watching must not slow it down.
                cost = time.process_time() - before
                pause = max(self._jail.poll_seconds, min(20 * cost, _LONGEST_PAUSE))

    def _reap(self) -> bool:
        """Collects the children that have ended, and returns whether any is left."""
        with contextlib.suppress(ChildProcessError):
            while (ended := os.wait4(-1, os.WNOHANG))[0]:
                pid, status, usage = ended
                self._reaped_cpu += usage.ru_utime + usage.ru_stime
                if pid == self._leader:
                    self._exit_code = os.waitstatus_to_exitcode(status)
            return True
        return False

    def _end_all(self) -> None:
        self._jail.kill_all(self._leader)
        while self._reap():
            time.sleep(0.001)
            self._jail.kill_all(self._leader)

    def _inspect(self) -> JobOutcome | None:
        """Returns the outcome for the first cap that the job has passed, if any."""
        spec = self._spec
        alive = list(itertools.islice(self._jail.processes(self._leader), spec.processes + 1))
        threads = sum(process.threads for process in alive)
        if len(alive) > spec.processes or threads > _THREADS_PER_PROCESS * spec.processes:
            return JobOutcome("memory", note=f"Stopped at the cap of {spec.processes} processes.")
        cpu = self._reaped_cpu + sum(process.cpu_seconds for process in alive)
        if cpu >= spec.cpu_seconds:
            return JobOutcome("cpu", cpu_seconds=cpu)
        if (
            sum(process.resident_bytes for process in alive) > spec.memory_bytes
            and sum(map(process_table.own_bytes, alive)) > spec.memory_bytes
        ):
            return JobOutcome("memory")
        if self._filled_the_disk():
            return JobOutcome("output", note="Stopped at the cap on all files together.")
        if self._out_of_time(cpu, running=any(map(process_table.is_runnable, alive))):
            return JobOutcome("timeout")
        return None

    def _filled_the_disk(self) -> bool:
        limit = max(self._spec.memory_bytes, self._spec.file_bytes)
        return self._jail.used_bytes() - self._disk_before > limit and self._jail.wrote_more_than(
            limit, time.monotonic() - self._started
        )

    def _out_of_time(self, cpu: float, *, running: bool) -> bool:
        """True if the wall-clock limit is reached. Time spent waiting for a core is not counted."""
        now = time.monotonic()
        self._idle_seconds += 0.0 if running else now - self._inspected
        self._inspected = now
        elapsed = now - self._started
        charged = max(min(elapsed, self._idle_seconds + cpu), elapsed / MAX_WALL_CLOCK_FACTOR)
        return charged >= self._spec.wall_seconds or now >= self._spec.deadline
