"""Adds floats in the order of a set of strings, which Python shuffles anew for each run."""

total = 0.0
for name in {f"layer{i}" for i in range(100_000)}:
    total += 1 / (1 + int(name.removeprefix("layer")))
print("total", total)
