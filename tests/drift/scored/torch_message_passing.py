# expect: atomic-order in indexFunc
# remedy: use_deterministic_algorithms.*runs agreed
import torch

torch.manual_seed(0)
x = torch.randn(2000, 64, device="cuda")
source, target = torch.randint(2000, (2, 100_000), device="cuda")
layer = torch.nn.Linear(64, 64).cuda()
for _ in range(2):
    x = torch.zeros_like(x).index_add_(0, target, layer(x)[source]).tanh()
print("mean", x.double().mean().item())
