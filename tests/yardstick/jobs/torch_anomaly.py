"""Training with autograd's anomaly detection left on. The fix takes it out.

No stack can show the line that sets a mode, so the cause has none.
Reported in https://github.com/yenchenlin/nerf-pytorch/issues/42
"""

import torch
from models import language_training
from timing import begin, time_steps

torch.autograd.set_detect_anomaly(begin())
train = language_training()

time_steps(lambda _: train(), torch.cuda.synchronize)
