"""Times whole calls on sums, matrix instructions and quantizers. It needs a GPU."""

import functools
import time
from collections.abc import Callable
from pathlib import Path

import torch
from python_bench import seconds_of

import lastbit


def main() -> None:
    print(torch.cuda.get_device_name(), "; PyTorch ", torch.__version__, sep="")
    lanes = f"{Path(__file__).parent.parent}/examples/lane_sum.h:lane_sum"
    rows: dict[str, Callable[[], lastbit.Report]] = {
        "baseline: a sum of 4 terms": functools.partial(lastbit.check, lanes, "sum.f32", length=4),
        "a CUDA sum of 4,096 terms": functools.partial(lastbit.check, lanes, "sum.f32", length=4096),
        "torch.sum of 4,096 terms": functools.partial(lastbit.check, torch.sum, "sum.f32", length=4096),
        "sweep 'mma.*'": functools.partial(lastbit.sweep, "mma.*"),
        "baseline: a sample of blocks": functools.partial(
            lastbit.sweep, "quantize.bf16.mxfp8", inputs="random"
        ),
        "all bf16 pairs of MXFP8": functools.partial(lastbit.sweep, "quantize.bf16.mxfp8"),
    }
    for name, work in rows.items():
        start = time.perf_counter()
        status = work().status
        first = time.perf_counter() - start
        print(
            f"{name:32}{seconds_of(work, 3):6.2f} s; the first call {first:.1f} s; status {status}",
            flush=True,
        )


if __name__ == "__main__":
    main()
