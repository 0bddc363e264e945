"""Prints ml_dtypes' conversions to and from one format, as lines of: from, to, input bits, result bits."""

import sys

import ml_dtypes
import numpy as np

TYPES = {
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "e4m3fn": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
    "e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "e5m2fnuz": ml_dtypes.float8_e5m2fnuz,
    "e2m3": ml_dtypes.float6_e2m3fn,
    "e3m2": ml_dtypes.float6_e3m2fn,
    "e2m1": ml_dtypes.float4_e2m1fn,
    "e8m0": ml_dtypes.float8_e8m0fnu,
}

name = sys.argv[1]
narrow = np.dtype(TYPES[name])
raw = np.dtype(f"u{narrow.itemsize}")
np.seterr(all="ignore")

codes = np.arange(1 << ml_dtypes.finfo(narrow).bits).astype(raw)
for code, wide in zip(codes, codes.view(narrow).astype(np.float32).view(np.uint32), strict=True):
    print(name, "f32", code, wide)

# Both sides of every multiple of half a step, and a seeded sample.
shift = 22 - ml_dtypes.finfo(narrow).nmant
marks = np.arange(1 << (32 - shift), dtype=np.uint32) << np.uint32(shift)
marks = marks[:: 1 if len(marks) < 20_000 else 7]
inputs = np.concatenate([marks - 1, marks, marks + 1, np.random.default_rng(1).integers(0, 1 << 32, 50_000)])
values = inputs.astype(np.uint32).view(np.float32)
# Where OCP leaves the answer open, ml_dtypes and NVIDIA choose differently, and the reference follows NVIDIA.
if name == "e8m0":
    values = values[values >= 2.0**-126]
if name in ("e2m3", "e3m2", "e2m1"):
    values = values[~np.isnan(values)]
for wide, code in zip(values.view(np.uint32), values.astype(narrow).view(raw), strict=True):
    print("f32", name, wide, code)
