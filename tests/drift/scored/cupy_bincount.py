# expect: atomic-order in bincount
import cupy
import numpy as np

random = np.random.default_rng(0)
bins, weights = cupy.asarray(random.integers(0, 40, 1 << 18)), cupy.asarray(random.standard_normal(1 << 18))
print("sum", float(abs(cupy.bincount(bins, weights * 3)).sum()))
