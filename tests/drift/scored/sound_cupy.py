# expect: pass
import cupy
import numpy as np

x = cupy.asarray(np.random.default_rng(0).standard_normal(1 << 16))
print("power", float(abs(cupy.fft.rfft(cupy.sort(x))).sum()))
