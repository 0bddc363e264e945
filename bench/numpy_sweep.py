"""The script that a user would write: NumPy's cast checked against a second one, a chunk at a time.

Prints the seconds that all 2^32 inputs would take, scaled up from every 64th chunk.
"""

import time

import ml_dtypes
import numpy as np

CHUNK = 1 << 20
SHARE = 64


def mismatches(start: int) -> int:
    """Checks the usual shift-and-round f32 to bf16 against ml_dtypes."""
    bits = np.arange(start, start + CHUNK, dtype=np.uint32)
    values = bits.view(np.float32)
    got = ((bits + 0x7FFF + ((bits >> 16) & 1)) >> 16).astype(np.uint16)
    expected = values.astype(ml_dtypes.bfloat16).view(np.uint16)
    return int(np.count_nonzero((got != expected) & ~np.isnan(values)))


def main() -> None:
    np.seterr(all="ignore")
    started = time.perf_counter()
    wrong = sum(mismatches(start) for start in range(0, 1 << 32, CHUNK * SHARE))
    if wrong:
        raise SystemExit(f"{wrong} mismatches")
    print((time.perf_counter() - started) * SHARE)


if __name__ == "__main__":
    main()
