"""Fitting a model to reference data that is a NumPy array, and so is copied to the GPU in each call.

The fix puts it there once. Reported in https://github.com/jax-ml/jax/issues/1989
"""

import jax
import jax.numpy as jnp
import numpy as np
from timing import begin, time_steps

WIDTH = 4096

planted = begin()
samples = np.random.default_rng(0).random((8192, WIDTH), dtype=np.float32)
reference = samples if planted else jax.device_put(samples)
weights = jnp.zeros((WIDTH, WIDTH))


@jax.jit
def improve(old: jax.Array, data: jax.Array) -> jax.Array:
    return old - 1e-3 * jax.grad(lambda tried: jnp.mean((jnp.tanh(data @ tried) - data) ** 2))(old)


def step(_: int) -> None:
    global weights
    weights = improve(weights, reference)  # cause


time_steps(step, lambda: weights.block_until_ready())
