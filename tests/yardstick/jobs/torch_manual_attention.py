"""Training with attention written out as products and a softmax. The fix calls the fused kernel.

Reported in https://github.com/facebookresearch/multimodal/pull/538
"""

import torch
from models import language_training
from timing import begin, time_steps
from torch import Tensor


def attention(query: Tensor, key: Tensor, value: Tensor, *_: object, **__: object) -> Tensor:
    length = query.shape[-2]
    is_ahead = torch.ones(length, length, dtype=torch.bool, device="cuda").triu(1)
    scores = query @ key.transpose(-2, -1) / query.shape[-1] ** 0.5  # cause
    weights = scores.masked_fill(is_ahead, -torch.inf).softmax(-1)  # cause
    return weights @ value  # cause


if begin():
    torch.nn.functional.scaled_dot_product_attention = attention
train = language_training()

time_steps(lambda _: train(), torch.cuda.synchronize)
