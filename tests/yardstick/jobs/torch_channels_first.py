"""Mixed-precision convolutions on NCHW images, which cuDNN converts to NHWC and back. The fix keeps them in NHWC.

The cause is a setting that nobody made, so it has no line.
Reported in https://github.com/chainer/chainer/issues/5076
"""

import torch
from models import descent, image_classifier, mixed_precision
from timing import begin, time_steps

layout = torch.contiguous_format if begin() else torch.channels_last
model = image_classifier().to(memory_format=layout)
descend = descent(model)
images = torch.randn(128, 3, 128, 128, device="cuda").to(memory_format=layout)
labels = torch.randint(1000, (128,), device="cuda")


def step(_: int) -> None:
    with mixed_precision():
        loss = torch.nn.functional.cross_entropy(model(images), labels)
    descend(loss)


time_steps(step, torch.cuda.synchronize)
