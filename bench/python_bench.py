"""Times whole calls of `lastbit.check` on PyTorch functions, beside a plain script. It needs a GPU."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np
import torch

import lastbit

CHUNK = 1 << 26
# The script runs one chunk in so many, and its time is scaled up.
SHARE = 32


def seconds_of(work: Callable[[], object], runs: int = 5) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def inputs_from(start: int) -> Any:
    return (torch.arange(CHUNK, dtype=torch.int32, device="cuda") + (start - (1 << 31))).view(torch.float32)


def unchecked(function: Callable[[Any], Any]) -> None:
    for start in range(0, 1 << 32, CHUNK):
        function(inputs_from(start))


def by_script(function: Callable[[Any], Any], reference: Callable[[Any], Any]) -> None:
    for start in range(CHUNK * 15, 1 << 32, CHUNK * SHARE):
        x = inputs_from(start)
        with np.errstate(all="ignore"):
            expected = reference(x.cpu().numpy())
        np.count_nonzero(function(x).view(torch.uint8).cpu().numpy() != expected.view(np.uint8))


def main() -> None:
    print(torch.cuda.get_device_name(), "; PyTorch ", torch.__version__, sep="")
    rows: list[tuple[str, Callable[[Any], Any], Callable[[Any], Any], float | None]] = [
        ("cast.f32.bf16", lambda x: x.to(torch.bfloat16), lambda x: x.astype(ml_dtypes.bfloat16), None),
        ("cast.f32.e5m2", lambda x: x.to(torch.float8_e5m2), lambda x: x.astype(ml_dtypes.float8_e5m2), None),
        ("exp.f32", torch.exp, lambda x: np.exp(x.astype(np.float64)).astype(np.float32), 2),
    ]
    for id, function, reference, ulps in rows:
        first = lastbit.check(function, id, max_ulp=ulps)
        whole = seconds_of(lambda: lastbit.check(function, id, max_ulp=ulps))  # noqa: B023
        alone = seconds_of(lambda: unchecked(function))  # noqa: B023
        script = SHARE * seconds_of(lambda: by_script(function, reference), 1)  # noqa: B023
        print(
            f"{id:16}{1000 * whole:7.1f} ms, {first.results[0].verdict}; the first call "
            f"{first.json['environment']['seconds']:.1f} s; unchecked {1000 * alone:.1f} ms; "
            f"the script {script:.0f} s",
            flush=True,
        )


if __name__ == "__main__":
    main()
