"""Sums a vector with a Triton kernel whose programs each add their part atomically."""

import torch
import triton
import triton.language as tl


@triton.jit
def add_parts(x, total, width: tl.constexpr):
    part = tl.sum(tl.load(x + tl.program_id(0) * width + tl.arange(0, width)))
    tl.atomic_add(total, part)


torch.manual_seed(0)
x = torch.randn(1 << 20).cuda()
total = torch.zeros(1, device="cuda")
add_parts[(len(x) // 128,)](x, total, width=128)
print(total.item().hex())
