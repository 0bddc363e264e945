# expect: data-race in scatter_gather
import torch

torch.manual_seed(0)
index = torch.randint(1000, (1 << 22,), device="cuda")
out = torch.zeros(1000, device="cuda").scatter_(0, index, torch.randn(1 << 22, device="cuda"))
print("sum", out.double().sum().item())
