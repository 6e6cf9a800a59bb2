#!/usr/bin/env python3
"""What the profiler costs whole jobs on a GPU, beside the floor and Nsight Systems. turns.py has the method."""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from turns import Contender, Running, ratio, started, take_turns

TESTS = Path(__file__).resolve().parents[1]
FIRST_WINDOW_SECONDS = 6  # `production` traces a job's start whole.

CONTENDERS = ["bare", "floor", "traced", "hoststacks", "gpumetrics", "stalls", "overview", "production", "nsys"]
COMPARED = [
    ("floor", "bare"),
    ("traced", "bare"),
    ("overview", "bare"),
    ("nsys", "bare"),
    ("production", "bare"),
    ("overview", "floor"),
    ("hoststacks", "traced"),
    ("gpumetrics", "traced"),
    ("stalls", "traced"),
]


def nsight_systems() -> str:
    """Nsight Compute brings a copy, which is not on the path."""
    copies = [shutil.which("nsys"), *Path("/opt/nvidia").glob("nsight-compute/*/host/target-linux-*/nsys")]
    if not any(copies):
        raise RuntimeError("nsys was not found")
    return str(next(filter(None, copies)))


def contender(name: str, build: Path) -> Contender:
    profiled = {
        "CUDA_INJECTION64_PATH": str(build / "lib/libcuprofile.so"),
        "CUDA_PROFILE": "1",
        "CUDA_PROFILE_CSV": "1",
    }
    match name:
        case "floor":
            return Contender(name, {"CUDA_INJECTION64_PATH": str(build / "tests/bench/libbench_floor.so")})
        case "traced":
            return Contender(name, profiled)
        case "hoststacks" | "gpumetrics" | "stalls":
            return Contender(name, profiled | {"CUPROFILE_OPTIONS": name})
        case "overview" | "production":
            return Contender(name, profiled | {"CUDA_PROFILE_CONFIG": name})
        case "nsys":
            return Contender(
                name, prefix=[nsight_systems(), "profile", "--trace=cuda,nvtx", "--sample=none", "--cpuctxsw=none"]
            )
    return Contender(name)


def command_of(job: str, scratch: Path) -> list[str]:
    if job == "generation":
        return [sys.executable, str(TESTS / "bench/generation.py")]
    if job == "training":
        return [sys.executable, str(TESTS / "bench/transformer_training.py"), "graph", "endless"]
    subprocess.run([TESTS / "gpu/gromacs/water_box.sh"], cwd=scratch, check=True, capture_output=True)
    return [str(TESTS / "gpu/gromacs/mdrun.sh"), "one", str(scratch / "water.tpr"), "endless"]


def describe(copies: list[Running]) -> str:
    """Threads and memory are those of the copy that has most threads, as only one can sample the GPU."""
    fullest = max(copies, key=lambda job: len(job.thread_seconds))
    shares = [
        f"{thread} {seconds / fullest.timed_seconds:.1%}"
        for thread, seconds in sorted(fullest.thread_seconds.items())
        if thread.startswith("cuprofile")
    ]
    steps = ", ".join(f"{statistics.mean(job.step_us):.1f}" for job in copies)
    return f"{steps} us a step; {fullest.peak_mib():.0f} MiB" + (f"; of a core: {', '.join(shares)}" if shares else "")


def measure(job: str, names: list[str], build: Path, rounds: int) -> None:
    contenders = [contender(name, build) for name in names]
    with tempfile.TemporaryDirectory() as scratch, started(contenders, command_of(job, Path(scratch))) as jobs:
        for running in jobs:
            if running.name == "production":
                running.run_untimed(FIRST_WINDOW_SECONDS)
        take_turns(jobs, rounds)
        by_name = {name: [running for running in jobs if running.name == name] for name in names}
        print(f"{job}, {rounds} rounds")
        for name, copies in by_name.items():
            print(f"  {name}: {describe(copies)}")
    for ours, theirs in COMPARED:
        if ours in by_name and theirs in by_name:
            print(f"  {ours} against {theirs}: {ratio(by_name[ours], by_name[theirs])}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("job", choices=["generation", "training", "gromacs"])
    parser.add_argument("contenders", nargs="+", choices=CONTENDERS)
    parser.add_argument("--copies", type=int, default=2, help="processes of each contender (%(default)s)")
    parser.add_argument("--rounds", type=int, default=16, help="turns of each process (%(default)s)")
    arguments = parser.parse_args()
    if arguments.rounds < 2 or arguments.copies < 1:
        parser.error("it needs two rounds and one copy, or more")
    if len({"gpumetrics", "stalls", "overview", "production"} & set(arguments.contenders)) > 1:
        parser.error(
            "only one process can sample a GPU, so name only one of gpumetrics, stalls, overview and production"
        )
    try:
        measure(arguments.job, arguments.contenders * arguments.copies, arguments.build.resolve(), arguments.rounds)
    except (OSError, RuntimeError, subprocess.CalledProcessError) as error:
        parser.exit(1, f"{parser.prog}: {error}\n")


if __name__ == "__main__":
    main()
