"""Finds how NumPy, PyTorch and cuBLAS add. It needs a GPU with fp8."""

from typing import Any

import numpy as np
import torch

import lastbit


def in_tf32(a: Any, b: Any) -> Any:
    torch.backends.cuda.matmul.allow_tf32 = True
    try:
        return a @ b
    finally:
        torch.backends.cuda.matmul.allow_tf32 = False


def in_fp8(a: Any, b: Any, is_fast: bool = False) -> Any:
    one = torch.ones((), device=a.device)
    return torch._scaled_mm(a, b, one, one, out_dtype=torch.float32, use_fast_accum=is_fast)


def in_fast_fp8(a: Any, b: Any) -> Any:
    return in_fp8(a, b, is_fast=True)


if __name__ == "__main__":
    print(lastbit.check(np.sum, "sum.f32", length=4096, target="cpu"))
    for target in ("cpu", "cuda"):
        print(lastbit.check(torch.sum, "sum.f32", length=4096, target=target), flush=True)
    for function, types in [
        (torch.mm, "bf16.bf16"),
        (in_tf32, "f32.f32"),
        (in_fp8, "e4m3fn.f32"),
        (in_fast_fp8, "e4m3fn.f32"),
    ]:
        print(lastbit.check(function, f"matmul.{types}", length=512, arrays="torch"), flush=True)
