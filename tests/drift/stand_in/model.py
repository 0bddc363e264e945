"""Trains a tiny model on the stand-in driver, through as much of PyTorch as the recorder looks at.

Arguments: a cubin of kernels.cu, and words for what it does.
"""

import array
import contextlib
import ctypes
import sys
import types

CUBIN, *WORDS = sys.argv[1:]
cuda, aten = ctypes.CDLL("libcuda.so.1"), ctypes.CDLL("libtorch_cpu.so")
pool = [ctypes.CDLL(name) for name in ("libtorch_cuda.so", "libc10_cuda.so")][0]  # noqa: RUF015
pool.new_tensor.restype = pool.new_workspace.restype = ctypes.c_void_p
nodes, records_gradients = (
    ctypes.c_int64.in_dll(aten, "nodes"),
    ctypes.c_bool.in_dll(aten, "records_gradients"),
)
sys.modules["torch._C"] = types.SimpleNamespace(
    _get_schema=lambda name, _: types.SimpleNamespace(is_mutable=name.endswith("_"))
)
cuda.cuInit(0)
code = ctypes.c_void_p()
with open(CUBIN, "rb") as cubin:
    cuda.cuModuleLoadData(ctypes.byref(code), cubin.read())
kernels, names, tape, workspace = {}, {}, [], ctypes.c_void_p()


@contextlib.contextmanager
def scope(name, kind=0, node=-1):
    aten.enter(names.setdefault(name, name.encode()), kind, ctypes.c_int64(node))
    yield
    aten.leave()


class Parameter:
    def __init__(self, values=None):
        self.data = ctypes.c_void_p(pool.new_tensor())
        if values:
            cuda.cuMemcpyHtoD_v2(self.data, array.array("f", values).tobytes(), ctypes.c_size_t(1024))

    def __del__(self, free=pool.free_tensor):
        free(self.data)

    def data_ptr(self):
        return self.data.value


def operate(name, kernel, x):
    """It does all in one frame, as an operation of PyTorch runs no Python."""
    for own in {kernel, "stash"} - set(kernels):
        cuda.cuModuleGetFunction(ctypes.byref(kernels.setdefault(own, ctypes.c_void_p())), code, own.encode())
    aten.enter(names.setdefault(name, name.encode()), 0, ctypes.c_int64(-1))
    out = x if name.endswith("_") else Parameter.__new__(Parameter)
    if out is not x:
        out.data = ctypes.c_void_p(pool.new_tensor())
    arguments = (ctypes.c_void_p * 2)(ctypes.addressof(x.data), ctypes.addressof(out.data))
    stashes = "workspace" in WORDS and out is not x
    if stashes:
        workspace.value = workspace.value or pool.new_workspace()
        with_workspace = (ctypes.c_void_p * 3)(*arguments, ctypes.addressof(workspace))
    if stashes and kernel == "root":
        cuda.cuLaunchKernel(kernels["stash"], 1, 1, 1, 256, 1, 1, 0, None, with_workspace, None)
        arguments[0] = ctypes.addressof(workspace)
    cuda.cuLaunchKernel(kernels[kernel], 1, 1, 1, 256, 1, 1, 0, None, arguments, None)
    if stashes and kernel != "root":
        cuda.cuLaunchKernel(kernels["stash"], 1, 1, 1, 256, 1, 1, 0, None, with_workspace, None)
    if records_gradients.value:
        tape.append((nodes.value, name))
        nodes.value += 1
    aten.leave()
    return out


class Module:
    def __init__(self, forward, **children):
        self.forward, self._modules, self._parameters = forward, children, {}

    def _wrapped_call_impl(self, x):
        return self.forward(x)

    __call__ = _wrapped_call_impl


def größer(x):
    if "scaled" in WORDS:
        operate("aten::mul_", "scale", x)
    return operate("aten::sub", "less_one", x)  # in shift


shift = Module(größer)
root = Module(lambda x: operate("aten::sqrt", "root", x))  # in root
block = Module(lambda x: root(shift(x)), shift=shift, root=root)
model = Module(lambda x: block(operate("aten::sub", "less_one", x)), block=block)
weights = shift._parameters["weight"] = Parameter([3e38 if "huge" in WORDS else 1] * 256)
for step in range(3):
    values = [5 + i / 7 for i in range(256)]
    values[70] = 1.5 if step == 1 and "negative" in WORDS else values[70]
    records_gradients.value = True
    loss = model(Parameter(values))
    records_gradients.value = False
    gradient = Parameter([-1 if step == 2 and "gradient" in WORDS else 9] * 256)
    while tape:
        node, name = tape.pop()
        with scope(f"{name[6:].title()}Backward0", 1, node):
            gradient = operate("aten::div", "root" if "sqrt" in name else "less_one", gradient)
    with scope("Optimizer.step#SGD.step", 7):
        operate("aten::mul_", "scale", weights)
    for result in (loss, gradient):
        cuda.cuMemcpyDtoH_v2(ctypes.create_string_buffer(1024), result.data, ctypes.c_size_t(1024))
