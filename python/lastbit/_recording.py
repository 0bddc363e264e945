"""Loads the recorder into this process, for one block."""

from __future__ import annotations

import contextlib
import ctypes
import gc
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

from . import _engine

# c10::ScalarType.
_SCALAR_TYPES = {
    **dict(zip("uint8 int8 int16 int32 int64 float16 float32 float64".split(), range(8), strict=True)),
    **{"complex64": 9, "complex128": 10, "bool": 11, "bfloat16": 15, "float8_e5m2": 23, "float8_e4m3fn": 24},
}


def _started_torch() -> Any:
    torch = sys.modules.get("torch")
    return torch if torch and torch.cuda.is_initialized() else None


def _adopt(recorder: ctypes.CDLL, torch: Any) -> None:
    """Tells it of the memory that PyTorch has already."""
    torch.cuda.synchronize()
    types = {}
    for thing in gc.get_objects():
        if issubclass(type(thing), torch.Tensor) and thing.is_cuda:
            with contextlib.suppress(RuntimeError):
                for one in (thing, thing.grad) if thing.is_leaf and thing.grad is not None else (thing,):
                    types[one.untyped_storage().data_ptr()] = _SCALAR_TYPES.get(
                        str(one.dtype).removeprefix("torch."), 0
                    )
    recorder.lastbit_adopt.argtypes = [
        ctypes.c_bool,
        ctypes.c_uint64,
        ctypes.c_uint64,
        ctypes.c_void_p,
        ctypes.c_int,
    ]
    for segment in torch.cuda.memory_snapshot():
        address, stream = segment["address"], segment["stream"]
        recorder.lastbit_adopt(True, address, segment["total_size"], stream, -1)
        for block in segment["blocks"]:
            if block["state"] == "active_allocated":
                recorder.lastbit_adopt(
                    False, address, block["requested_size"], stream, types.get(address, -1)
                )
            address += block["size"]


@contextlib.contextmanager
def attached(settings: list[str]) -> Iterator[None]:
    """With no settings, nothing can be recorded here, and the report will say why."""
    own = dict(setting.split("=", 1) for setting in settings if setting.startswith("LASTBIT_"))
    if not own:
        yield
        return
    # A copy starts with no memory of an earlier block.
    with tempfile.TemporaryDirectory(dir=os.path.dirname(own["LASTBIT_RECORDER_CUBINS"])) as folder:
        recorder = ctypes.CDLL(shutil.copy(_engine.helper("lastbit-recorder.so"), folder))
    os.environ.update(own)
    try:
        recorder.InitializeInjection()
        if torch := _started_torch():
            _adopt(recorder, torch)
        yield
    finally:
        if torch := _started_torch():
            with contextlib.suppress(RuntimeError):
                torch.cuda.synchronize()
        recorder.lastbit_detach()
        for name in own:
            os.environ.pop(name, None)
