"""Makes the batches of `invariance`, and runs the function on them."""

from __future__ import annotations

import ctypes
import dataclasses
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from . import _loading, _steps
from ._frameworks import FRAMEWORKS, TYPES, HostArray, framework_of, is_integer, type_named
from .report import InputError

# Rows of padding on each side. They leave the batch as well aligned as it was.
_PADDING = 256
_MOST_PADDING_BYTES = 1 << 28


@dataclasses.dataclass(frozen=True)
class Batch:
    """As in drift/invariance/batches.h."""

    rows: int
    shift: int = 0
    kept: str = ""
    fill: str = ""
    is_padded: bool = False

    @staticmethod
    def of(words: Sequence[str]) -> Batch:
        return Batch(int(words[0]), int(words[1]), words[2], words[3], bool(words[4]))


def arrays_in(thing: Any) -> Iterator[Any]:
    if hasattr(thing, "dtype") and hasattr(thing, "shape"):
        yield thing
    elif isinstance(thing, Mapping | list | tuple):
        for part in thing.values() if isinstance(thing, Mapping) else thing:
            yield from arrays_in(part)
    elif dataclasses.is_dataclass(thing) and not isinstance(thing, type):
        yield from arrays_in(vars(thing))


class Batches:
    def __init__(self, function: Any, arrays: str, device: str, inputs: Any, stored: Sequence[str]) -> None:
        """`inputs` is an array, a tuple of arguments or a dict of them. `stored` is the engine's instead."""
        if inspect.isclass(function):
            raise InputError(f"{function.__name__} is a class; name an instance of it, or a function")
        self.function = function
        if stored[0]:
            framework = FRAMEWORKS[arrays or _loading.frameworks_for(function)[0]](
                device or _device_of(function)
            )
            if stored[0] not in TYPES or not framework.dtype(stored[0]):
                raise InputError(f"{framework.title} has no arrays of {stored[0]} here")
            with framework.calling(TYPES[stored[0]][1]):
                flat = framework.from_bytes(ctypes.string_at(int(stored[2]), int(stored[3])), stored[0])
                inputs = flat.reshape([int(length) for length in stored[1].split(",")])
        self._inputs = (
            dict(inputs)
            if isinstance(inputs, Mapping)
            else inputs
            if isinstance(inputs, tuple)
            else (inputs,)
        )
        self._first = next(arrays_in(self._inputs), None)
        found = framework_of(self._first)
        if found is None or self._first is None or not self._first.shape or len(self._first) < 2:
            raise InputError(
                "the input must be an array with two rows or more, or a tuple or dict that starts with one"
            )
        if device and found.device != ("cuda:0" if device == "cuda" else device):
            raise InputError(f"the input is on {found.device}; move it there instead of giving a target")
        self.framework = found
        self.rows = len(self._first)
        self._size = self._first.dtype.itemsize if self._is_float(self._first) else 4
        self._held: list[HostArray] = []
        self._has_rows = self._which_have_rows()

    def _which_have_rows(self) -> list[bool]:
        whole = list(arrays_in(self.run(Batch(self.rows))))
        has_rows = [bool(one.shape) and one.nbytes != 0 and len(one) % self.rows == 0 for one in whole]
        try:
            fewer = list(arrays_in(self.run(Batch(self.rows - 1))))
        except Exception:
            fewer = []
        for i, one in enumerate(fewer if len(fewer) == len(whole) else []):
            has_rows[i] = has_rows[i] and len(one) * self.rows == len(whole[i]) * (self.rows - 1)
        if not any(has_rows):
            raise InputError("the function must return an array whose first axis has the rows of the batch")
        return has_rows

    def _is_batched(self, thing: Any) -> bool:
        return self.framework.owns(thing) and bool(thing.shape) and len(thing) == self.rows

    @staticmethod
    def _is_float(array: Any) -> bool:
        return not is_integer(type_named(array.dtype)) and type_named(array.dtype) != "bool"

    def description(self) -> list[object]:
        batched = [one for one in arrays_in(self._inputs) if self._is_batched(one)]
        fills = ["NaN", "huge values"] if any(map(self._is_float, batched)) else []
        fills += ["other values"] * (not all(map(self._is_float, batched)))
        framework = self.framework
        name = framework.device.removesuffix(":0")
        return [
            self.rows,
            name,
            framework.device_name(),
            framework.library(),
            self._has_rows.count(False),
            *fills,
        ]

    def _filling(self, array: Any, fill: str) -> Any:
        """Bits of the same shape. Integers may be indices, so they only get values that the input has."""
        framework, xp = self.framework, self.framework.xp
        bits = framework.bits(array)
        if fill == "zeros":
            return xp.zeros_like(bits)
        if (fill == "other values") == self._is_float(array):
            return bits
        if fill == "other values":
            return xp.roll(bits, bits.reshape(-1).shape[0] // self.rows + (bits.ndim > 1))
        type = type_named(array.dtype)
        top = (1 << (8 * bits.dtype.itemsize - 1)) - 1
        # All ones is a NaN, but for fnuz. A quarter of the way down from it, the exponent is still large.
        huge = {"f16": 0x7800, "bf16": 0x7E00, "f32": 0x7E00_0000, "f64": 0x7FC << 52}.get(
            type, top - (top >> 4) - 1
        )
        return xp.full_like(bits, (-top - 1 if type.endswith("fnuz") else top) if fill == "NaN" else huge)

    def _part(self, array: Any, batch: Batch) -> Any:
        framework, xp = self.framework, self.framework.xp
        if not self._is_batched(array):
            return array
        # The function may write to it.
        if not (batch.shift or batch.kept or batch.is_padded):
            part = array[: batch.rows]
            return (
                part.clone() if hasattr(part, "clone") else part.copy("K" if framework.has_strides else None)
            )
        whole = framework.plain(array)
        bits = framework.bits(whole)[: batch.rows]
        if batch.is_padded:
            filling = self._filling(whole, batch.fill)
            rows = _PADDING if whole.nbytes // self.rows * _PADDING <= _MOST_PADDING_BYTES else 1
            padding = xp.concatenate([filling[:rows]] * -(-rows // self.rows))[:rows]
            bits = xp.concatenate([padding, bits, padding])[rows:-rows]
        elif batch.kept:
            kept = framework.from_bytes(batch.kept.encode(), "u8") == ord("1")
            bits = xp.where(
                kept.reshape([-1] + [1] * (bits.ndim - 1)), bits, self._filling(whole, batch.fill)
            )
        else:
            bits = xp.roll(bits, batch.shift, 0)
        return framework.viewed(bits, type_named(array.dtype))

    def caller(self, batch: Batch) -> Callable[[], Any]:
        inputs = self._inputs
        with self.framework.calling(self._size):
            named = (
                {name: self._part(one, batch) for name, one in inputs.items()}
                if isinstance(inputs, dict)
                else {}
            )
            given = [] if isinstance(inputs, dict) else [self._part(one, batch) for one in inputs]

        def call() -> Any:
            with self.framework.calling(self._size):
                return self.function(*given, **named)

        return call

    def run(self, batch: Batch) -> Any:
        return self.caller(batch)()

    def compared_in(self, result: Any) -> list[HostArray]:
        arrays = zip(arrays_in(result), self._has_rows, strict=True)
        return [
            HostArray(one, self.framework if self.framework.owns(one) else None)
            for one, has_rows in arrays
            if has_rows
        ]

    def results(self, batch: Batch) -> list[object]:
        self._held = self.compared_in(self.run(batch))
        if any(not one.shape or one.shape[0] % batch.rows or not one.size for one in self._held):
            raise InputError(f"for a batch of {batch.rows}, the result has no row for each of the input's")
        return [field for one in self._held for field in (one.type, one.address, one.size)]

    def start(self, first: Batch, second: Batch) -> list[object]:
        return _steps.start_between(self, first, second)


def _device_of(function: Any) -> str:
    """That of a module's weights, or of an array that the function names."""
    things = list(function.parameters()) if hasattr(function, "named_modules") else []
    if inspect.isfunction(function):
        for thing in [
            *inspect.getclosurevars(function).globals.values(),
            *inspect.getclosurevars(function).nonlocals.values(),
        ]:
            things += (
                list(thing.parameters())
                if hasattr(thing, "named_modules") and not inspect.isclass(thing)
                else [thing]
            )
    return next((own.device for own in map(framework_of, things) if own and own.module_name != "numpy"), "")
