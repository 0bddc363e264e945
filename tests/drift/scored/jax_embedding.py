# expect: atomic-order in scatter
# remedy: xla_gpu_deterministic_ops.*runs agreed
# environment: XLA_PYTHON_CLIENT_MEM_FRACTION=.15
import jax
import jax.numpy as jnp
import numpy as np

random = np.random.default_rng(0)
table = jnp.asarray(random.standard_normal((50, 64), np.float32))
tokens = jnp.asarray(random.integers(0, 50, 20_000))
targets = jnp.asarray(random.standard_normal((20_000, 64), np.float32))
step = jax.jit(
    lambda table: table - 0.1 * jax.grad(lambda own: ((own[tokens] - targets) ** 2).sum())(table) / 400
)
for _ in range(3):
    table = step(table)
print("sum", np.asarray(table, np.float64).sum())
