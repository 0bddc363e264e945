# expect: pass
import torch
import triton
import triton.language as tl


@triton.jit
def softmax(x, out, largest, length):
    i = tl.arange(0, 1024)
    row = tl.load(x + tl.program_id(0) * length + i, i < length, -float("inf"))
    terms = tl.exp(row - tl.max(row))
    tl.store(out + tl.program_id(0) * length + i, terms / tl.sum(terms), i < length)
    tl.atomic_max(largest, tl.max(row))


torch.manual_seed(0)
x, largest = torch.randn(512, 1000, device="cuda"), torch.zeros(1, device="cuda")
out = torch.empty_like(x)
softmax[(512,)](x, out, largest, 1000)
print("sum", out.double().square().sum().item(), "largest", largest.item())
