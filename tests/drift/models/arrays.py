"""The same for CuPy and JAX, whose buffers have no types and lie in pools."""

import sys

import numpy as np

DATA = np.random.default_rng(0).standard_normal((256, 512), dtype=np.float32)


def cupy_log():
    import cupy as cp

    x = cp.asarray(DATA)
    order = cp.argsort(x[0]) - 3
    y = cp.exp(x) - 0.05
    z = cp.log(y)  # maker cupy_log
    print(float((z * 2 + x)[:, order].mean()))


def jax_sqrt():
    import jax
    import jax.numpy as jnp

    x = jnp.asarray(DATA)
    for scale in (0.1, 1):
        y = jax.jit(lambda x, scale: x @ x.T * scale / 512)(x, scale)
        z = jax.jit(lambda y: jnp.sqrt(y + 0.1))(y)  # maker jax_sqrt
        print(float(jnp.tanh(z).sum()))


def jax_empty_segment():
    import jax
    import jax.numpy as jnp

    counts = jnp.asarray(np.arange(512) % 7)
    print(np.asarray(jax.jit(lambda x, counts: x / counts)(jnp.asarray(DATA), counts))[0, :3])


def healthy_jax_logits():
    import jax
    import jax.numpy as jnp

    def allowed(x):
        return jax.nn.log_softmax(jnp.where(x > -1, x / x.std(), -jnp.inf))

    print(np.asarray(jax.jit(allowed)(jnp.asarray(DATA)))[0, :3])


def healthy_jax():
    import jax
    import jax.numpy as jnp

    def loss(w, x):
        scores = jnp.where(jnp.tril(jnp.ones((256, 256), bool)), x @ w @ x.T / 500, -jnp.inf)
        return (jax.nn.softmax(scores) @ x).var()

    w = jnp.eye(512)
    for _ in range(3):
        value, gradient = jax.jit(jax.value_and_grad(loss))(w, DATA)
        w -= 0.1 * gradient
        print(float(value), np.asarray(jnp.argsort(w[0]) - 7)[:3])


globals()[sys.argv[1]]()
