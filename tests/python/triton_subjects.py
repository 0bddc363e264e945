import torch
import triton
import triton.language as tl


@triton.jit
def to_half(x):
    return x.to(tl.float16)


@triton.jit
def to_e5m2(x):
    return x.to(tl.float8e5)


@triton.jit
def add(a, b):
    return a + b


@triton.jit
def negate_kernel(x, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, -tl.load(x + i, mask=i < n), mask=i < n)


def ignores_strides(x):
    out = torch.empty(x.shape, dtype=x.dtype, device=x.device)
    negate_kernel[(triton.cdiv(len(x), 256),)](x, out, len(x), 256)
    return out


@triton.jit
def _with_next_row(x, out, WIDTH: tl.constexpr):
    i = tl.program_id(0) * WIDTH + tl.arange(0, WIDTH)
    tl.store(out + i, tl.load(x + i) + 0 * tl.load(x + i + WIDTH))


def masks_by_multiplying(x):
    out = torch.empty_like(x)
    _with_next_row[(len(x),)](x, out, x.shape[1])
    return out
