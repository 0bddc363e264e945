# expect: pass
# Two child processes, which may finish in either order.
import multiprocessing

import cupy


def work(part):
    return float(cupy.sin(cupy.arange(10_000, dtype="f") * part).sum())


if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        print("sums", *pool.map(work, [1, 2]))
