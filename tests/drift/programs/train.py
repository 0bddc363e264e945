"""Trains a small model that pools its nodes by graph, with index_add_ or with a matrix product."""

import sys

import torch

torch.manual_seed(0)
nodes, graphs, width = 4096, 16, 64
features = torch.randn(nodes, width).cuda()
owner = torch.randint(graphs, (nodes,)).cuda()
target = torch.randn(graphs, 1).cuda()
encoder = torch.nn.Sequential(
    torch.nn.Linear(width, width), torch.nn.LayerNorm(width), torch.nn.GELU()
).cuda()
head = torch.nn.Linear(width, 1).cuda()
optimiser = torch.optim.Adam([*encoder.parameters(), *head.parameters()], lr=1e-3)


def pool(hidden):
    if "index_add" in sys.argv:
        return torch.zeros(graphs, width, device="cuda").index_add_(0, owner, hidden)
    return (owner == torch.arange(graphs, device="cuda")[:, None]).float() @ hidden


for step in range(10):
    optimiser.zero_grad()
    loss = (head(pool(encoder(features)) / nodes) - target).square().mean()
    loss.backward()
    optimiser.step()
    print("step", step, "loss", loss.item())
print("weights", sum(p.double().sum().item() for p in encoder.parameters()))
