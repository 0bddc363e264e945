# expect: data-race in add_window
import torch
import triton
import triton.language as tl


@triton.jit
def add_window(frames, out):
    i = tl.arange(0, 256)
    place = out + tl.program_id(0) * 64 + i
    tl.store(place, tl.load(place) + tl.load(frames + tl.program_id(0) * 256 + i))  # cause


torch.manual_seed(0)
out = torch.zeros(8192 * 64 + 256, device="cuda")
add_window[(8192,)](torch.randn(8192, 256, device="cuda"), out)
print("sum", out.double().sum().item())
