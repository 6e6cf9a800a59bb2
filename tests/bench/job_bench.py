#!/usr/bin/env python3
"""What the profiler costs whole jobs on a GPU, beside the floor and Nsight Systems. turns.py has the method."""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from turns import Contender, ratio, started, take_turns

TESTS = Path(__file__).resolve().parents[1]
FIRST_WINDOW_SECONDS = 6  # `production` traces a job's start whole.

# Only one process can sample a GPU, so no case has two that do.
CASES = {
    "overview": ["bare", "bare again", "floor", "traced", "hoststacks", "overview", "nsys"],
    "production": ["bare", "bare again", "production"],
    "stalls": ["traced", "stalls"],
}
COMPARED = [
    ("bare again", "bare"),
    ("floor", "bare"),
    ("traced", "bare"),
    ("overview", "bare"),
    ("nsys", "bare"),
    ("production", "bare"),
    ("overview", "floor"),
    ("hoststacks", "traced"),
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
        case "hoststacks" | "stalls":
            return Contender(name, profiled | {"CUPROFILE_OPTIONS": name})
        case "overview" | "production":
            return Contender(name, profiled | {"CUDA_PROFILE_CONFIG": name})
        case "nsys":
            return Contender(name, prefix=[nsight_systems(), "profile", "--trace=cuda,nvtx", "--sample=none", "--cpuctxsw=none"])
    return Contender(name)


def command_of(job: str, scratch: Path) -> list[str]:
    if job == "generation":
        return [sys.executable, str(TESTS / "bench/generation.py")]
    if job == "training":
        return [sys.executable, str(TESTS / "bench/transformer_training.py"), "graph", "endless"]
    subprocess.run([TESTS / "gpu/gromacs/water_box.sh"], cwd=scratch, check=True, capture_output=True)
    return [str(TESTS / "gpu/gromacs/mdrun.sh"), "one", str(scratch / "water.tpr"), "endless"]


def measure(job: str, case: str, build: Path, rounds: int) -> None:
    contenders = [contender(name, build) for name in CASES[case]]
    with tempfile.TemporaryDirectory() as scratch, started(contenders, command_of(job, Path(scratch))) as jobs:
        if case == "production":
            jobs["production"].run_untimed(FIRST_WINDOW_SECONDS)
        take_turns(list(jobs.values()), rounds)
    print(f"{job}, {rounds} rounds")
    for name, own in jobs.items():
        shares = [
            f"{thread} {seconds / own.timed_seconds:.1%}"
            for thread, seconds in sorted(own.thread_seconds.items())
            if thread.startswith("cuprofile")
        ]
        steps = f"{statistics.median(own.step_us):.1f} us a step, from {min(own.step_us):.1f} to {max(own.step_us):.1f}"
        print(f"  {name}: {steps}" + (f"; of a core: {', '.join(shares)}" if shares else ""))
    for ours, theirs in COMPARED:
        if ours in jobs and theirs in jobs:
            print(f"  {ours} against {theirs}: {ratio(jobs[ours], jobs[theirs])}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("job", choices=["generation", "training", "gromacs"])
    parser.add_argument("case", choices=CASES)
    parser.add_argument("--rounds", type=int, default=8)
    arguments = parser.parse_args()
    if arguments.rounds < 2:
        parser.error("--rounds must be 2 or more")
    try:
        measure(arguments.job, arguments.case, arguments.build.resolve(), arguments.rounds)
    except (OSError, RuntimeError, subprocess.CalledProcessError) as error:
        parser.exit(1, f"{parser.prog}: {error}\n")


if __name__ == "__main__":
    main()
