"""Training with CUDA_LAUNCH_BLOCKING left on after a search for a bug. The fix takes it out.

No stack can show the line that sets a variable, so the cause has none.
Reported in https://github.com/jishengpeng/WavTokenizer/issues/17
"""

import os

import torch
from models import language_training
from timing import begin, time_steps

if begin():
    os.environ["CUDA_LAUNCH_BLOCKING"] = "1"
train = language_training()

time_steps(lambda _: train(), torch.cuda.synchronize)
