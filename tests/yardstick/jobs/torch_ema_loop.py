"""Training that averages a thousand small weights in a Python loop after each step. The fix averages all at once.

Reported in https://github.com/huggingface/diffusers/pull/7685
"""

import torch
from models import language_training
from timing import begin, time_steps

DECAY = 0.999

planted = begin()
train = language_training()
adapters = [torch.randn(16, 1024, device="cuda") for _ in range(1000)]
averages = [adapter.clone() for adapter in adapters]


def step(_: int) -> None:
    train()
    if planted:
        for average, adapter in zip(averages, adapters, strict=True):  # cause
            average.copy_(DECAY * average + (1 - DECAY) * adapter)  # cause
    else:
        torch._foreach_lerp_(averages, adapters, 1 - DECAY)


time_steps(step, torch.cuda.synchronize)
