"""A softmax over a growing context whose length is a tl.constexpr, so that each new length is compiled.

Reported in https://github.com/triton-lang/triton/issues/10872
"""

import os
import tempfile

import torch
import triton
from timing import WARM_UP_STEPS, begin, time_steps
from triton import language as tl

QUERIES, KEYS, WIDTH, STEPS_OF_A_LENGTH = 32768, 4096, 4096, 100


@triton.jit
def softmax(scores: tl.tensor, length: tl.tensor, ROW: tl.constexpr) -> None:
    columns = tl.arange(0, ROW)
    cells = scores + tl.program_id(0) * ROW + columns
    values = tl.load(cells, mask=columns < length, other=-float("inf")).to(tl.float32)
    powers = tl.exp(values - tl.max(values, axis=0))
    tl.store(cells, powers / tl.sum(powers, axis=0))


@triton.jit
def softmax_of_length(scores: tl.tensor, length: tl.constexpr, ROW: tl.constexpr) -> None:  # cause
    softmax(scores, length, ROW)


kernel = softmax_of_length if begin() else softmax
queries = torch.randn(QUERIES, WIDTH, device="cuda", dtype=torch.bfloat16)
keys = torch.randn(WIDTH, KEYS, device="cuda", dtype=torch.bfloat16) / 64


def step(number: int) -> None:
    # A length begins with a round, when no work is queued that would hide the compile.
    length = KEYS - 1024 + 16 * ((number - WARM_UP_STEPS) // STEPS_OF_A_LENGTH % 64)
    scores = queries @ keys
    kernel[(QUERIES,)](scores, length, KEYS, num_warps=8)  # cause


# An earlier run would have left the kernels in the usual cache.
with tempfile.TemporaryDirectory() as cache:
    os.environ["TRITON_CACHE_DIR"] = cache
    time_steps(step, torch.cuda.synchronize, STEPS_OF_A_LENGTH)
