"""Prints how many seconds a small transformer's training loop takes, once it is warm."""

import time

import torch


def main() -> None:
    torch.manual_seed(0)
    layer = torch.nn.TransformerEncoderLayer(256, 4, 1024, dropout=0.0, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 4).cuda()
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-4)
    batch = torch.randn(32, 128, 256).cuda()

    def train(steps: int) -> float:
        start = time.perf_counter()
        for _ in range(steps):
            optimiser.zero_grad()
            loss = model(batch).square().mean()
            loss.backward()
            optimiser.step()
            loss.item()
        return time.perf_counter() - start

    train(2)
    print(train(20))


main()
