"""Runs jobs on the GPU, one process at a time, and leaves a recording of each."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from catalog import Job
from recording import FACTS, Recording

# Python's imports take longer than a run, so this many later runs do theirs meanwhile.
RUNS_AHEAD = 4
# OpenMP's threads spin while they wait, so a team that has to share a core with an import is many times slower.
FREE_CORES = {"OMP_NUM_THREADS": str(max(1, len(os.sched_getaffinity(0)) - RUNS_AHEAD - 2))}
SECONDS_TO_STOP = 5  # For a launcher to end its ranks.
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_plm_rsh_agent": "sh",  # It wants one even on a single node.
}


@dataclass(frozen=True)
class Limits:
    loop_seconds: float = 1.5
    run_seconds: float = 45
    total_seconds: float = 450  # No job begins after this.


class RunFailed(Exception):
    pass


class Run:
    """One of a job's four: planted or fixed, and bare or profiled."""

    def __init__(self, job: Job, variant: str, profiled: bool, build: Path, folder: Path, limits: Limits) -> None:
        self.job, self.variant, self.profiled, self.limits = job, variant, profiled, limits
        self.waits_for_its_turn = not job.is_native and job.ranks == 1
        self.directory = folder / variant if profiled else folder
        self.output = folder / f"{variant}{'' if profiled else '.bare'}.output"
        profiler = [str(build / "bin/cuprofile"), "run"] if profiled else []
        self.command = [*job.launcher(), *profiler, *job.program(build), variant, str(limits.loop_seconds)]
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> subprocess.Popen[bytes]:
        if self.process is None:
            # The profiler's variables would be options.
            own = {name: value for name, value in os.environ.items() if not re.match("(CUDA|COMPUTE)_PROFILE", name)}
            own.pop("CUPROFILE_OPTIONS", None)
            self.directory.mkdir(exist_ok=True)
            with self.output.open("wb") as output:
                self.process = subprocess.Popen(
                    self.command,
                    cwd=self.directory,
                    env=OPEN_MPI | own | (FREE_CORES | {"YARDSTICK_WAIT": "1"} if self.waits_for_its_turn else {}),
                    stdin=subprocess.PIPE,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                )
        return self.process

    def finish(self, recording: Recording) -> None:
        """Gives it its turn, and adds its figures to the recording."""
        try:
            process = self.start()
            process.communicate(b"\n", self.limits.run_seconds)
        except subprocess.TimeoutExpired:
            raise RunFailed(f"it took over {self.limits.run_seconds:g} s") from None
        except OSError as error:
            raise RunFailed(error) from None
        finally:
            self.stop()
        text = self.output.read_text(errors="replace")
        results = [json.loads(result) for result in re.findall(r"yardstick (\{.*?\})", text)]
        if process.returncode != 0 or len(results) != self.job.ranks:
            last_line = text.strip().rpartition("\n")[2][:200]
            raise RunFailed(f"status {process.returncode}, {len(results)} of {self.job.ranks} results: {last_line}")
        if self.profiled:
            recording.steps[self.variant] = results[0]["steps"]
        else:
            recording.step_ms[self.variant] = max(result["step_ms"] for result in results)

    def stop(self) -> None:
        if self.process is None:
            return
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGTERM)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(SECONDS_TO_STOP)
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()
        self.process = None


def _begin_recording(job: Job, folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
    Recording(job.name, job.ranks, job.marked_lines(), failure="not run").save(folder)


def _run_job(runs: list[Run], later: list[Run], recording: Recording) -> None:
    recording.failure = ""
    for number, run in enumerate(runs):
        for ahead in (runs[number:] + later)[: RUNS_AHEAD + 1]:
            if ahead.waits_for_its_turn:
                with contextlib.suppress(OSError):  # Its own turn will tell.
                    ahead.start()
        try:
            run.finish(recording)
        except RunFailed as failure:
            recording.failure = f"{run.output.name}: {failure}"
            return


def record(jobs: list[Job], build: Path, results: Path, limits: Limits) -> None:
    """Replaces these jobs' recordings in `results`, and leaves those of others."""
    began = time.monotonic()
    for folder in (results / job.name for job in jobs):
        if folder.exists() and not (folder / FACTS).exists():
            raise FileExistsError(f"{folder} is in the way, and is no recording")
    for job in jobs:
        _begin_recording(job, results / job.name)
    runs = [
        Run(job, variant, profiled, build, results / job.name, limits)
        for job in jobs
        for profiled in (False, True)
        for variant in ("planted", "fixed")
    ]
    try:
        while runs and time.monotonic() - began < limits.total_seconds:
            own = [run for run in runs if run.job == runs[0].job]
            folder = results / own[0].job.name
            recording = Recording.load(folder)
            _run_job(own, runs[len(own) :], recording)
            recording.save(folder)
            print(f"{time.monotonic() - began:4.0f} s  {folder.name}: {recording.failure or 'done'}", file=sys.stderr)
            for run in own:
                run.stop()
            runs = runs[len(own) :]
    finally:
        for run in runs:
            run.stop()
