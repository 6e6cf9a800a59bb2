"""Today's report on real recordings: what it has once got right, it must go on getting right."""

import os
import unittest
from pathlib import Path

from table import table

from yardstick import scores_of

YARDSTICK = Path(__file__).resolve().parents[1]
SHARED = Path(os.environ.get("CUPROFILE_SHARED", YARDSTICK.parents[2] / "shared"))
EARLIER = SHARED / "real-logs/planted.tar.xz"
ARCHIVES = [*sorted(YARDSTICK.glob("recordings/*.tar.xz")), *([EARLIER] if EARLIER.exists() else [])]

# An archive from `run --keep` goes into recordings/, and needs a line here.
ALL = {"cause", "line", "stake", "twin", "steps"}
FLOOR = {
    "cuda_narrow_blocks": ALL - {"line"},
    "cuda_pageable": ALL - {"line"},
    "cuda_strided": {"cause", "steps"},
    "cupy_float64": ALL - {"stake"},
    "cupy_host_filter": ALL,
    "jax_numpy_argument": {"twin", "steps"},
    "jax_shapes": ALL,
    "torch_channels_first": ALL - {"line"},
    "torch_cudnn_search": ALL,
    "torch_fp32": ALL - {"line"},
    "torch_launch_blocking": ALL - {"line"},
    "torch_manual_attention": ALL,
    "triton_constexpr": ALL,
    "triton_huge_block": ALL - {"stake"},
    # The reference material's.
    "hidden_syncs": {"cause", "steps"},
    "fp32_products": {"cause", "stake", "steps"},
    "healthy": {"twin", "steps"},
    "checkpoints_sampled": set(),
    "generate": {"cause", "stake", "steps"},
    "recompiles": {"cause", "stake", "steps"},
    "strided_triton": {"cause", "stake", "steps"},
    "late_mpi_rank": {"steps"},
    "late_nccl_rank": {"cause", "steps"},
    "hung_rank": {"steps"},
}


class Recordings(unittest.TestCase):
    def test_each_keeps_its_marks(self):
        scores = scores_of(ARCHIVES, Path(os.environ["CUPROFILE_BUILD_DIR"]))
        print(table(scores))
        if EARLIER in ARCHIVES:
            self.assertCountEqual([score.recording.name for score in scores], FLOOR)
        for score in scores:
            with self.subTest(score.recording.name):
                self.assertEqual(score.problem, "")
                self.assertEqual(FLOOR[score.recording.name] - score.hits(), set())


if __name__ == "__main__":
    if EARLIER not in ARCHIVES:
        print("Some cases were skipped.")  # CI then runs it again, with the reference material.
    unittest.main()
