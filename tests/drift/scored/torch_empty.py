# expect: uninitialised-memory in elementwise
import torch

torch.manual_seed(0)
total = torch.empty(4096, device="cuda")
for _ in range(3):
    total += torch.randn(4096, device="cuda")
print("mean", total.mean().item())
