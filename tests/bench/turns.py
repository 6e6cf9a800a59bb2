"""Compares endless jobs that print "step N" as they go, by letting one run at a time.

A host's speed drifts by more than a profiler costs, so whole runs one after another cannot tell 1 % from 5 %. Here all
contenders start together, and are then stopped and continued in turns of about half a second. Their first threads
share one core, as the cores of a virtual machine differ too.
"""

import contextlib
import math
import os
import re
import select
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

# The start of a turn is not timed: caches are cold, and the shim spends what its budgets saved during the stop.
SETTLING_SECONDS = 0.08
TIMED_SECONDS = 0.42
MOST_SILENT_SECONDS = 120


@dataclass(frozen=True)
class Contender:
    name: str
    variables: dict[str, str] = field(default_factory=dict)
    prefix: list[str] = field(default_factory=list)


class Running:
    """A contender's job, which is stopped except in its turns."""

    def __init__(self, contender: Contender, command: list[str], folder: Path) -> None:
        self.name = contender.name
        self.step_us: list[float] = []  # One for each turn.
        self.timed_seconds = 0.0
        self.thread_seconds: dict[str, float] = {}  # The CPU time in those seconds, by the threads' names.
        # A wrapper such as nsys stands between us and the job, so the job tells its own pid.
        self._process = subprocess.Popen(
            [*contender.prefix, "sh", "-c", 'echo "pid $$" && exec "$@"', "sh", *command],
            cwd=folder,
            env=os.environ | {"PYTHONHASHSEED": "0"} | contender.variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        self._unread = b""
        self._pid = self._process.pid

    def _next(self, word: bytes) -> int:
        """Waits for the word, and gives the latest number that has followed it."""
        assert self._process.stdout
        while not (found := list(re.finditer(word + rb" (\d+)\D", self._unread))):
            is_ready = select.select([self._process.stdout], [], [], MOST_SILENT_SECONDS)[0]
            if not (text := os.read(self._process.stdout.fileno(), 1 << 16) if is_ready else b""):
                raise RuntimeError(f"{self.name} ended or fell silent: {self._unread[-500:].decode(errors='replace')}")
            self._unread += text
        self._unread = self._unread[found[-1].end() :]
        return int(found[-1][1])

    def _run_for(self, seconds: float) -> tuple[int, float]:
        """The first step that ends after that time, and when it does."""
        until = time.monotonic() + seconds
        while True:
            step = self._next(b"step")
            if (now := time.monotonic()) >= until:
                return step, now

    def _add_thread_times(self, sign: int) -> None:
        for task in Path(f"/proc/{self._pid}/task").iterdir():
            with contextlib.suppress(OSError):  # The thread has ended.
                name, seconds = (
                    (task / "comm").read_text().strip(),
                    int((task / "schedstat").read_text().split()[0]) / 1e9,
                )
                self.thread_seconds[name] = self.thread_seconds.get(name, 0) + sign * seconds

    def stop_at_first_step(self) -> None:
        self._pid = self._next(b"pid")
        self.run_untimed(0)
        os.sched_setaffinity(self._pid, [max(os.sched_getaffinity(0))])

    def run_untimed(self, seconds: float) -> None:
        os.kill(self._pid, signal.SIGCONT)
        self._run_for(seconds)
        os.kill(self._pid, signal.SIGSTOP)

    def take_turn(self) -> None:
        os.kill(self._pid, signal.SIGCONT)
        first, began = self._run_for(SETTLING_SECONDS)
        self._add_thread_times(-1)
        last, ended = self._run_for(TIMED_SECONDS)
        self._add_thread_times(+1)
        os.kill(self._pid, signal.SIGSTOP)
        self.step_us.append(1e6 * (ended - began) / (last - first))
        self.timed_seconds += ended - began

    def peak_mib(self) -> float:
        return int(Path(f"/proc/{self._pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.kill(self._pid, signal.SIGKILL)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()


@contextlib.contextmanager
def started(contenders: list[Contender], command: list[str]) -> Iterator[list[Running]]:
    with contextlib.ExitStack() as stack:
        jobs = []
        for contender in contenders:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            jobs.append(Running(contender, command, folder))
            stack.callback(jobs[-1].kill)
        with ThreadPoolExecutor(len(jobs)) as threads:
            list(threads.map(Running.stop_at_first_step, jobs))
        yield jobs


def take_turns(jobs: list[Running], rounds: int) -> None:
    """Every second round goes backwards, so that a steady drift favours nobody."""
    for number in range(rounds):
        for job in jobs[:: -1 if number % 2 else 1]:
            job.take_turn()


def _standard_error(values: list[float]) -> float:
    return statistics.stdev(values) / math.sqrt(len(values)) if len(values) > 1 else 0


def _log_of_each_round(copies: list[Running]) -> list[float]:
    return [statistics.mean(map(math.log, turns)) for turns in zip(*(job.step_us for job in copies), strict=True)]


def ratio(ours: list[Running], theirs: list[Running]) -> str:
    """The geometric mean over the rounds. Its standard error goes by the rounds or by the copies, whichever differ more."""
    rounds = [own - other for own, other in zip(_log_of_each_round(ours), _log_of_each_round(theirs), strict=True)]
    of_copies = (
        _standard_error([statistics.mean(map(math.log, job.step_us)) for job in copies]) for copies in (ours, theirs)
    )
    mean = math.exp(statistics.mean(rounds))
    return f"{mean:.3f} ± {mean * max(_standard_error(rounds), math.hypot(*of_copies)):.3f}"
