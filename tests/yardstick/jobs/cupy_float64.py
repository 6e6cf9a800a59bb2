"""Filtering 32-bit signals with a window in CuPy's default type, which makes all later arrays 64-bit.

The fix gives the window the signals' type. Reported in https://github.com/cupy/cupy/issues/6895
"""

import cupy
from timing import begin, time_steps

SIGNALS, SAMPLES = 4096, 2**15

planted = begin()
signals = cupy.random.rand(SIGNALS, SAMPLES, dtype=cupy.float32)
window = cupy.hanning(SAMPLES) if planted else cupy.hanning(SAMPLES).astype(cupy.float32)


def step(_: int) -> None:
    tapered = signals * window  # cause
    power = cupy.abs(cupy.fft.rfft(tapered))  # cause
    cupy.log1p(power * power)  # cause


time_steps(step, cupy.cuda.runtime.deviceSynchronize)
