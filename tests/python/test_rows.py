"""Sums, products and quantizers."""

import math

import ml_dtypes
import numpy as np
import pytest
import torch

import lastbit


def test_numpys_sum_is_replayed_bit_for_bit():
    (result,) = lastbit.check(np.sum, "sum.f32", length=300).results
    assert result.verdict == "pass" and "8 strided lanes" in result.behaviour, result
    rows = np.random.default_rng(0).standard_normal((200, 300), "f4")
    assert lastbit.replay(result, rows).tolist() == [np.sum(row) for row in rows]
    with pytest.raises(lastbit.InputError, match="300 terms"):
        lastbit.replay(result, rows[:, :5])


def test_an_exact_sum_is_recognised():
    def exact(x):
        try:
            return math.fsum(x)
        except (OverflowError, ValueError):
            return np.sum(x)

    assert lastbit.check(exact, "sum.f64", length=20, arrays="numpy").results[0].behaviour == "exact"


def test_a_matrix_product_is_replayed_bit_for_bit(device):
    def product(a, b):
        if device == "cuda":
            return a @ b
        total = torch.zeros(len(a), b.shape[1])
        for k in reversed(range(len(b))):
            total += a[:, k, None].float() * b[k].float()
        return total.bfloat16()

    (result,) = lastbit.check(product, "matmul.bf16.bf16", length=64, target=device, arrays="torch").results
    torch.manual_seed(0)
    a, b = torch.randn(2, 128, 64, device=device).bfloat16()
    assert lastbit.replay(result, a[:, None], b[None]).tolist() == product(a, b.T).tolist(), result


def test_a_quantizer_that_forgets_to_clamp_is_caught():
    def quantize(blocks, limit):
        x = blocks.astype("f8")
        most = np.abs(x).max(axis=1)
        exponent = np.maximum(np.frexp(most)[1] - 9, -127)
        codes = np.ldexp(x, -exponent[:, None]).clip(-limit, limit).astype(ml_dtypes.float8_e4m3fn)
        return np.where(np.isfinite(most), exponent + 127, 255).astype("u1"), codes

    lastbit.check(
        lambda x: quantize(x, 448), "quantize.bf16.mxfp8", inputs="random", arrays="numpy"
    ).raise_for_failure()
    (result,) = lastbit.check(
        lambda x: quantize(x, 1e9), "quantize.bf16.mxfp8", inputs="random", arrays="numpy"
    ).results
    assert [cause.kind for cause in result.causes] == ["overflow"], result
