# expect: pass
# environment: XLA_PYTHON_CLIENT_PREALLOCATE=false
import jax
import jax.numpy as jnp
import numpy as np

x = jnp.asarray(np.random.default_rng(0).standard_normal((512, 256), np.float32))
step = jax.jit(lambda x: jax.nn.softmax(x * 3) + jnp.tanh(x) - x.mean(0))
for _ in range(3):
    x = step(x)
print("sum", np.asarray(x, np.float64).sum())
