"""Calls a function of whole rows: a sum, a dot product, a matrix product or a quantizer."""

from __future__ import annotations

import ctypes
from dataclasses import dataclass
from typing import Any

from . import _loading
from ._elementwise import first_that_runs, frameworks_on
from ._frameworks import TYPES, Framework, HostArray, bits_type, is_integer, type_named
from .report import InputError

_SIDE = 128  # Of a matrix product; see subjects/kernels/rows.h.


@dataclass
class Rows:
    function: Any
    name: str
    framework: Framework
    format: str
    shape: list[str]  # As subjects/rows/python_rows.cpp writes it.
    operands = 0
    result_type = ("", 0)

    @property
    def library(self) -> str:
        return self.framework.library()

    def typed(self, bits: Any) -> Any:
        return self.framework.viewed(bits, self.format) if self.framework.dtype(self.format) else bits

    def try_out(self) -> None:
        kind, length, size = self.shape[0], int(self.shape[1]), TYPES[self.format][1]
        with self.framework.calling(size):
            rows = self.typed(
                self.framework.from_bytes(b"\x3c" * (_SIDE * length * size), bits_type(size))
            ).reshape(_SIDE, length)
            self.function(
                *{"sum": [rows[0]], "dot": [rows[0], rows[1]], "matmul": [rows, rows.T], "quantize": [rows]}[
                    kind
                ]
            )


def bind(function: Any, arrays: str, name: str, format: str, shape: str, device: str) -> Rows:
    frameworks = frameworks_on([arrays] if arrays else _loading.frameworks_for(function), device)
    return first_that_runs((Rows(function, name, one, format, shape.split()) for one in frameworks), True)


class Sums:
    """Its operands come from the host, and its results go there."""

    def __init__(self, function: Rows, out: str) -> None:
        self._function = function
        self._out = out
        self._results: HostArray | None = None

    def _rows_at(self, address: int, count: int, stride: int) -> Any:
        own = self._function
        data = (ctypes.c_char * (count * stride)).from_address(address)
        rows = own.typed(own.framework.from_bytes(memoryview(data), bits_type(TYPES[own.format][1]))).reshape(
            count, -1
        )
        rows = rows[:, : int(own.shape[1])]
        if own.shape[0] == "matmul" or stride % 512 == 0 or not own.framework.has_strides:
            return rows
        # The order of a sum may depend on how its array is aligned.
        return [row.clone() if hasattr(row, "clone") else row.copy() for row in rows]

    def _gathered(self, results: list[Any]) -> Any:
        framework, host = self._function.framework, Framework("cpu")
        if not hasattr(results[0], "dtype"):
            if not isinstance(results[0], float | int):
                raise InputError(
                    f"{self._function.name} must return a number, not {type(results[0]).__name__}"
                )
            with host.calling():
                return host.xp.array(results, "f8").astype(host.dtype(self._out))
        if framework.has_strides and framework.owns(results[0]):
            return framework.xp.stack(results)
        return host.xp.stack([framework.on_host(one) if framework.owns(one) else one for one in results])

    def rows(self, count: int, stride: int, *addresses: int) -> list[int]:
        own = self._function
        kind = own.shape[0]
        with own.framework.calling(max(TYPES[own.format][1], TYPES[self._out][1])):
            operands = [self._rows_at(one, count, stride) for one in addresses[: 1 if kind == "sum" else 2]]
            if kind == "matmul":
                results = own.function(operands[0], operands[1].T)
            else:
                results = self._gathered([own.function(*row) for row in zip(*operands, strict=True)])
            self._results = held = HostArray(results)
        if held.type != self._out:
            raise InputError(f"{own.name} returns {held.type}, but its results should be {self._out}")
        if held.size != count * (_SIDE if kind == "matmul" else 1) * TYPES[self._out][1]:
            raise InputError(
                f"{own.name} must return {'the whole product' if kind == 'matmul' else 'one number'}"
            )
        return [held.address, held.size]


class Quantizer:
    """It takes a block in each row, and returns the scales and the codes, in either order."""

    def __init__(self, function: Rows, out: str) -> None:
        self._function = function
        self._out = out
        self._room: Any = None
        self._results: list[Any] = []

    def room(self, rows: int) -> list[int]:
        own = self._function
        with own.framework.calling():
            self._room = own.framework.empty(rows * int(own.shape[1]), TYPES[own.format][1])
            return [own.framework.address(self._room)]

    def call(self, _layout: str) -> list[int]:
        own = self._function
        _, length, scale, code_bytes = own.shape
        rows = len(self._room) // int(length)
        with own.framework.calling():
            results = own.function(own.typed(self._room).reshape(rows, int(length)))
            if not isinstance(results, tuple | list) or len(results) != 2:
                raise InputError(f"{own.name} must return its scales and its codes")
            self._results = sorted(map(own.framework.plain, results), key=lambda one: int(one.nbytes))
        for array, type, size, what in zip(
            self._results,
            (scale, self._out),
            (TYPES[scale][1], int(code_bytes)),
            ("scale", "codes"),
            strict=True,
        ):
            given = type_named(array.dtype)
            if array.nbytes != rows * size or not (given == type or is_integer(given) or "x2" in given):
                hint = "; if two codes share a byte, give --packed" * (2 * array.nbytes == rows * size)
                raise InputError(
                    f"{own.name} must return each block's {what} as {size} bytes of {type} or of integers, "
                    f"not {array.nbytes / rows:g} bytes of {given}{hint}"
                )
        return [own.framework.address(array) for array in self._results]
