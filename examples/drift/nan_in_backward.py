"""The loss is finite at first, but the gradient of a square root at zero is not."""

import torch


class Length(torch.nn.Module):  # type: ignore[misc,unused-ignore]
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return (x * (x > 0)).square().sum(-1).sqrt()


torch.manual_seed(0)
model = torch.nn.Sequential()
model.add_module("project", torch.nn.Linear(16, 2))
model.add_module("length", Length())
optimizer = torch.optim.SGD(model.cuda().parameters(), lr=0.1)
for _ in range(2):
    loss = model(torch.randn(32, 16).cuda()).mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    print(loss.item())
