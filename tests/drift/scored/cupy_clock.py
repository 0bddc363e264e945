# expect: changed-input on the host
# remedy: time seeds a generator
import time

import cupy
import numpy as np

random = np.random.default_rng(time.time_ns())  # cause
print("norm", float((cupy.asarray(random.random(4096)) ** 2).sum()))
