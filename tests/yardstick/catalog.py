"""The jobs, and for each the findings that are its planted cause."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

JOBS_FOLDER = Path(__file__).resolve().parent / "jobs"
MARK = re.compile(r"\S +(#|//) cause$")


@dataclass(frozen=True)
class Cause:
    """What a finding must be, to count as this cause. The first three are regular expressions."""

    # The kinds that say what is wrong. Some are there for findings that the report does not have.
    kinds: str | None = None
    # The kinds that say only where the time goes. They count if they name a marked line.
    kinds_with_line: str | None = None
    # The kernel, function or rank that the finding's title or name must hold.
    subject: str = ""


@dataclass(frozen=True)
class Job:
    name: str
    cause: Cause
    ranks: int = 1
    folder: Path = JOBS_FOLDER

    @property
    def is_native(self) -> bool:
        return self.name.startswith(("cuda_", "mpi_"))

    @property
    def source(self) -> Path:
        return self.folder / (self.name + (".cuh" if self.is_native else ".py"))

    def marked_lines(self) -> list[str]:
        """Each as "FILE:LINE". They make the choice that the fix changes, or do the work that it saves."""
        lines = enumerate(self.source.read_text().splitlines(), 1)
        return [f"{self.source.name}:{number}" for number, line in lines if MARK.search(line)]

    def launcher(self) -> list[str]:
        if self.ranks == 1:
            return []
        if self.is_native:
            return ["mpirun", "--bind-to", "none", "-np", str(self.ranks)]
        torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
        return [*torchrun, "--nproc-per-node", str(self.ranks), "--no-python"]

    def program(self, build: Path) -> list[str]:
        if self.is_native:
            return [str(build / "tests/yardstick" / f"{self.name.partition('_')[0]}_jobs"), self.name]
        return [sys.executable, str(self.source)]


HOST_WORK = "host_line"
READS = "blocking_reads|drain"
COMPILES = "repeated_compiles"
UNCOALESCED = "(suspect_)?uncoalesced(_loads)?"

JOBS = [
    Job("torch_loader", Cause("data_load.*", HOST_WORK)),
    Job("torch_gc", Cause("garbage.*", HOST_WORK)),
    Job("torch_empty_cache", Cause(".*allocations", HOST_WORK)),
    Job("torch_cudnn_search", Cause(".*autotun.*", HOST_WORK)),
    Job("torch_expert_masks", Cause(READS)),
    Job("torch_host_mask", Cause(None, HOST_WORK)),
    Job("torch_fp32", Cause("no_tensor_cores")),
    Job("torch_odd_vocabulary", Cause(".*(mis|un)aligned.*")),
    Job("torch_accumulation", Cause(".*(communication|collectives).*"), ranks=2),
    Job("torch_launch_blocking", Cause(".*launch_blocking")),
    Job("torch_anomaly", Cause("anomaly_detection")),
    Job("torch_channels_first", Cause(".*(layout|channels).*")),
    Job("torch_manual_attention", Cause(".*(attention|unfused).*")),
    Job("torch_constants", Cause(f"{READS}|small_copies")),
    Job("torch_ema_loop", Cause(None, f"launch_bound|{HOST_WORK}")),
    Job("jax_shapes", Cause(COMPILES, HOST_WORK)),
    Job("jax_eager_update", Cause("launch_bound", HOST_WORK)),
    Job("jax_buffer_copy", Cause(".*device_copies")),
    Job("jax_numpy_argument", Cause("(pageable|exposed)_copies", HOST_WORK)),
    Job("triton_constexpr", Cause(COMPILES, HOST_WORK)),
    Job("triton_huge_block", Cause("local_memory|.*(spill|register|occupancy).*", subject="blend")),
    Job("cupy_row_loop", Cause("launch_bound", HOST_WORK)),
    Job("cupy_host_filter", Cause(None, HOST_WORK)),
    Job("cupy_float64", Cause(".*(double|float64|fp64).*")),
    Job("cuda_allocations", Cause(".*allocations", HOST_WORK)),
    Job("cuda_pageable", Cause("pageable_copies")),
    Job("cuda_managed", Cause(".*(paging|managed|migration).*", HOST_WORK)),
    Job("cuda_atomics", Cause(".*atomic.*", subject="energy_by_site")),
    Job("cuda_strided", Cause(UNCOALESCED, subject="sum_by_thread")),
    Job("cuda_small_grid", Cause("size_bound", subject="calibrate")),
    Job("cuda_narrow_blocks", Cause(".*(narrow|block|warp|lane).*", subject="shade")),
    Job("mpi_imbalance", Cause("late_rank", HOST_WORK, subject=r"\brank 2\b"), ranks=4),
    Job("mpi_small_messages", Cause(f"{READS}|small_(copies|messages)", HOST_WORK), ranks=2),
]
