# expect: atomic-order in split_k
import torch
import triton
import triton.language as tl


@triton.jit
def split_k(a, b, c, depth: tl.constexpr):
    i, k = tl.arange(0, 32), tl.program_id(0) * 32 + tl.arange(0, 32)
    part = tl.dot(tl.load(a + i[:, None] * depth + k[None, :]), tl.load(b + k[:, None] * 32 + i[None, :]))
    tl.atomic_add(c + i[:, None] * 32 + i[None, :], part)  # cause


torch.manual_seed(0)
c = torch.zeros(32, 32, device="cuda")
split_k[(256,)](torch.randn(32, 8192, device="cuda"), torch.randn(8192, 32, device="cuda"), c, 8192)
print("sum", c.double().sum().item())
