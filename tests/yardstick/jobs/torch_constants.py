"""Inference that makes a small constant in each layer, which copies it and waits for the GPU. The fix makes it once.

Reported in https://github.com/deepmodeling/deepmd-kit/pull/3421
"""

import torch
from models import perceptron
from timing import begin, time_steps

SCALES = [0.5, 1.0, 1.5, 2.0]

planted = begin()
layers = perceptron(width=2048, layers=48).bfloat16().requires_grad_(False)
kept_scales = torch.tensor(SCALES, dtype=torch.bfloat16, device="cuda")


def step(_: int) -> None:
    hidden = torch.randn(len(SCALES), 2048, 2048, dtype=torch.bfloat16, device="cuda")
    for layer in layers.children():
        scales = torch.tensor(SCALES, dtype=torch.bfloat16, device="cuda") if planted else kept_scales  # cause
        hidden = layer(hidden * scales[:, None, None])


time_steps(step, torch.cuda.synchronize)
