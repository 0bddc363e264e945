# expect: atomic-order in scatter_gather
import torch

torch.manual_seed(0)
x = torch.randn(1 << 18, device="cuda")
index = torch.randint(100, (1 << 18,), device="cuda")
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    out = torch.zeros(100, device="cuda").scatter_add_(0, index, x * 2).cos()
for _ in range(3):
    graph.replay()
print("sum", out.double().sum().item())
