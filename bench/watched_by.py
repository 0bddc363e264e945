"""Runs a PyTorch script under one of the usual ways to find a NaN: `anomaly` mode, or module `hooks`."""

import runpy
import sys

import torch


def check(module: torch.nn.Module, _inputs: object, output: object) -> None:
    if isinstance(output, torch.Tensor) and output.isnan().any():
        raise FloatingPointError(f"a NaN leaves {module}")


def main() -> None:
    way, *sys.argv = sys.argv[1:]
    if way == "anomaly":
        torch.autograd.set_detect_anomaly(True)
    else:
        torch.nn.modules.module.register_module_forward_hook(check)
    runpy.run_path(sys.argv[0], run_name="__main__")


main()
