"""Launches kernels on the stand-in driver from Python.

Arguments: a cubin of kernels.cu, and the number that each element of the input starts as.
"""

import ctypes
import struct
import sys

cuda = ctypes.CDLL("libcuda.so.1")
cuda.cuInit(0)
module, kernel, x, out = (ctypes.c_void_p() for _ in range(4))
with open(sys.argv[1], "rb") as cubin:
    cuda.cuModuleLoadData(ctypes.byref(module), cubin.read())
cuda.cuModuleGetFunction(ctypes.byref(kernel), module, b"scale")
values = ctypes.create_string_buffer(struct.pack("f", float(sys.argv[2])) * 256, 1024)
for buffer in (x, out):
    cuda.cuMemAlloc_v2(ctypes.byref(buffer), ctypes.c_size_t(1024))
cuda.cuMemcpyHtoD_v2(x, values, ctypes.c_size_t(1024))


def größer():
    arguments = (ctypes.c_void_p * 2)(ctypes.addressof(x), ctypes.addressof(out))
    cuda.cuLaunchKernel(kernel, 1, 1, 1, 256, 1, 1, 0, None, arguments, None)  # launch


for _ in range(3):
    größer()  # call
cuda.cuMemcpyDtoH_v2(values, x, ctypes.c_size_t(1024))
