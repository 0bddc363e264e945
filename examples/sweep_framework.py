"""Checks the casts, min, max and activations of one framework: python3 sweep_framework.py NAME [REGEX].

NAME is torch, jax or triton, and the regular expression chooses among the ids.
"""

import re
import sys
from collections.abc import Iterator
from typing import Any

import lastbit

TYPES = {"f64": "float64", "f32": "float32", "f16": "float16", "bf16": "bfloat16"}
TYPES |= {name: f"float8_{name}" for name in ("e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz")}
CASTS = [
    (wide, narrow) for wide in TYPES for narrow in TYPES if wide != narrow and "f" in wide[:2] + narrow[:2]
]
COMMON = ("f32", "f16", "bf16")


def of_torch() -> Iterator[tuple[str, Any]]:
    import torch
    import torch.nn.functional as F

    for source, to in CASTS:
        yield f"cast.{source}.{to}", lambda x, to=to: x.to(getattr(torch, TYPES[to]))
    yield "cast.f32.e8m0", lambda x: x.to(torch.float8_e8m0fnu)
    for type in COMMON:
        for name in ("minimum", "maximum", "fmin", "fmax", "sigmoid"):
            yield f"{name}.{type}", getattr(torch, name)
        for name in ("relu", "gelu", "silu", "softplus"):
            yield f"{name}.{type}", getattr(F, name)
        yield f"gelu_tanh.{type}", lambda x: F.gelu(x, approximate="tanh")


def of_jax() -> Iterator[tuple[str, Any]]:
    import jax
    import jax.numpy as jnp

    for source, to in CASTS:
        yield f"cast.{source}.{to}", lambda x, to=to: x.astype(getattr(jnp, TYPES[to]))
    for type in COMMON:
        for name in ("minimum", "maximum", "fmin", "fmax"):
            yield f"{name}.{type}", getattr(jnp, name)
        for name in ("relu", "sigmoid", "silu", "softplus"):
            yield f"{name}.{type}", getattr(jax.nn, name)
        yield f"gelu.{type}", jax.jit(lambda x: jax.nn.gelu(x, approximate=False))
        yield f"gelu_tanh.{type}", jax.jit(lambda x: jax.nn.gelu(x))


def of_triton() -> Iterator[tuple[str, Any]]:
    import torch
    import triton
    import triton.language as tl

    def kernel(x, y, out, n, WHAT: tl.constexpr):  # type: ignore[no-untyped-def]
        i = tl.program_id(0) * 1024 + tl.arange(0, 1024)
        a, b = tl.load(x + i, mask=i < n), tl.load(y + i, mask=i < n)
        if WHAT == "fmin":
            a = tl.minimum(a, b)
        if WHAT == "fmax":
            a = tl.maximum(a, b)
        if WHAT == "minimum":
            a = tl.minimum(a, b, propagate_nan=tl.PropagateNan.ALL)
        if WHAT == "maximum":
            a = tl.maximum(a, b, propagate_nan=tl.PropagateNan.ALL)
        if WHAT == "sigmoid":
            a = tl.sigmoid(a)
        tl.store(out + i, a.to(out.dtype.element_ty), mask=i < n)

    compiled = triton.jit(kernel)

    def launch(what: str, to: str, *operands: Any) -> Any:
        x, y = operands[0].contiguous(), operands[-1].contiguous()
        out = torch.empty_like(x, dtype=getattr(torch, TYPES[to]))
        compiled[(triton.cdiv(len(x), 1024),)](x, y, out, len(x), what)
        return out

    for source, to in CASTS:
        if "uz" not in source + to and not ("f64" in (source, to) and "e" in source + to):
            yield f"cast.{source}.{to}" + ".sat" * to.startswith("e"), lambda x, to=to: launch("", to, x)
    for type in COMMON:
        for name in ("minimum", "maximum", "fmin", "fmax"):
            yield f"{name}.{type}", lambda a, b, name=name, type=type: launch(name, type, a, b)
    yield "sigmoid.f32", lambda x: launch("sigmoid", "f32", x)


if __name__ == "__main__":
    for id, function in {"torch": of_torch, "jax": of_jax, "triton": of_triton}[sys.argv[1]]():
        if len(sys.argv) > 2 and not re.search(sys.argv[2], id):
            continue
        is_exact = any(word in id for word in ("cast", "min", "max", "relu"))
        ulps = None if is_exact else 8 if id.endswith("f32") else 1
        report = lastbit.check(function, id, max_ulp=ulps, arrays=sys.argv[1].replace("triton", "torch"))
        print(f"pass     {id}" if report else report, flush=True)
