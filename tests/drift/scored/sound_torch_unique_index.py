# expect: pass
# index_add_ is atomic, but no index comes twice.
import torch

torch.manual_seed(0)
x = torch.randn(5000, 32, device="cuda")
print("sum", x.index_add_(0, torch.randperm(5000, device="cuda"), x.sin()).double().sum().item())
