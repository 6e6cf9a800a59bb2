"""Trains under torch.compile(mode="reduce-overhead"): `compiled_training.py STEPS`.

The forward and backward passes are CUDA graphs, and the optimizer's kernels are launched between them. Prints
"result MICROSECONDS" for a step, not counting the first ones, which compile and capture.
"""

import sys
import time

import torch
from torch import nn

FIRST_STEPS = 50
WIDTH = 1024


def main():
    steps = int(sys.argv[1])
    torch.manual_seed(0)
    with torch.device("cuda"):
        layers = []
        for _ in range(4):
            layers += [nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)]
        model = nn.Sequential(*layers).bfloat16()
        inputs, targets = torch.randn(2, 8192, WIDTH, dtype=torch.bfloat16)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
    compiled = torch.compile(model, mode="reduce-overhead")

    def train(count):
        for _ in range(count):
            optimizer.zero_grad()
            nn.functional.mse_loss(compiled(inputs), targets).backward()
            optimizer.step()
        torch.cuda.synchronize()

    train(FIRST_STEPS)
    start = time.perf_counter()
    train(steps)
    print("result", 1e6 * (time.perf_counter() - start) / steps)


if __name__ == "__main__":
    main()
