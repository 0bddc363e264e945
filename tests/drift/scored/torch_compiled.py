# expect: atomic-order in triton_
import torch


@torch.compile(mode="reduce-overhead")
def pool(x, index):
    return torch.zeros(50, 32, device="cuda").index_add(0, index, x.tanh()).square()


torch.manual_seed(0)
x, index = torch.randn(20_000, 32, device="cuda"), torch.randint(50, (20_000,), device="cuda")
for _ in range(3):
    print("sum", pool(x, index).double().sum().item())
