"""Prints how long a step of a small transformer's training takes, once it is warm."""

import statistics
import sys
import time

import torch


def main() -> None:
    torch.manual_seed(0)
    layer = torch.nn.TransformerEncoderLayer(256, 4, 1024, dropout=0.0, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 4).cuda()
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-4)
    batch = torch.randn(32, 128, 256).cuda()

    def step() -> float:
        start = time.perf_counter()
        optimiser.zero_grad()
        loss = model(batch).square().mean()
        loss.backward()
        optimiser.step()
        loss.item()
        return time.perf_counter() - start

    seconds = statistics.median([step() for _ in range(32)][2:])
    print(f"median warm step {1000 * seconds:.2f}ms", file=sys.stderr)


main()
