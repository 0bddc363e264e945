"""Calls a function of elements on arrays that the engine fills."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from . import _loading
from ._frameworks import FRAMEWORKS, TYPES, Framework, bits_type, is_integer, type_named
from .report import InputError, Unavailable

_TRIAL_LENGTH = 1024

# The lengths of the pieces that an array is cut into, over and over; the places before the first; the stride.
_LAYOUTS = {
    "arrays of 7": ((7,), 0, 1),
    "arrays of other odd lengths": ((1, 3, 1, 3, 37, 1, 3, 131), 0, 1),
    "an array that is not aligned": ((), 1, 1),
    "a strided array": ((), 0, 2),
}


def _is_triton(function: Any) -> bool:
    return type(function).__module__.startswith("triton.") and hasattr(function, "fn")


@dataclass
class Elementwise:
    """A function, and how it takes its operands."""

    function: Any
    name: str
    framework: Framework
    format: str
    given_type: str  # That of the format, or one for its bits.
    operands: int
    result_type: tuple[str, int] = ("", 0)

    @property
    def library(self) -> str:
        launches_triton = _is_triton(self.function) or any(
            _is_triton(getattr(self.function, "__globals__", {}).get(name))
            for name in getattr(getattr(self.function, "__code__", None), "co_names", ())
        )
        return self.framework.library() + (f", Triton {sys.modules['triton'].__version__}" if launches_triton else "")

    def applied(self, operands: list[Any], out: str = "") -> Any:
        function = self.function
        if _is_triton(function):
            from . import _triton

            own_type = out and (self.framework.dtype(out) or self.framework.dtype(bits_type(TYPES[out][1])))
            function = _triton.launcher(function, own_type or None)
        result = function(*(self.framework.viewed(one, self.given_type) for one in operands))
        if not hasattr(result, "dtype") or tuple(result.shape) != tuple(operands[0].shape):
            what = f"an array of shape {tuple(result.shape)}" if hasattr(result, "shape") else type(result).__name__
            raise InputError(f"{self.name} must return one result for each element, but for {len(operands[0])} it returns {what}")
        return self.framework.plain(result)

    def try_out(self) -> None:
        size = TYPES[self.format][1]
        # In every format, this is a number of ordinary size.
        data = (b"\0" * (size - 1) + (b"\x3f" if size > 1 else b"\x04")) * _TRIAL_LENGTH
        with self.framework.calling(size):
            result = self.applied([self.framework.from_bytes(data, bits_type(size)) for _ in range(self.operands)])
        type = type_named(result.dtype)
        self.result_type = ("bits" if is_integer(type) else type, result.dtype.itemsize)


def _operand_counts(function: Any) -> list[int]:
    if _is_triton(function):
        from . import _triton

        return [_triton.operands_of(function)]
    if hasattr(function, "nin"):
        return [function.nin]
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return [1, 2, 3]
    needed = [one for one in parameters if one.default is one.empty and one.kind <= one.POSITIONAL_OR_KEYWORD]
    return [len(needed)] if needed else [1, 2, 3]


def _ways(function: Any, arrays: str, name: str, format: str, operands: int, device: str) -> Iterator[Elementwise]:
    counts = _operand_counts(function)
    if min(counts) > (operands or 3):
        raise InputError(f"{name} takes {counts[0]} operands, and this check gives it {operands or 'at most 3'}")
    for i, framework_name in enumerate([arrays] if arrays else _loading.frameworks_for(function)):
        try:
            framework = FRAMEWORKS[framework_name](device)
        except (InputError, Unavailable):
            if i == 0:
                raise
            continue
        width = 8 * TYPES[format][1]
        # PyTorch can hardly compute with the wider unsigned types.
        bits = f"i{width}" if framework_name == "torch" and width > 8 else f"u{width}"
        for type in [format, bits] if framework.dtype(format) else [bits]:
            for count in [operands] if operands else counts:
                yield Elementwise(function, name, framework, format, type, count)


def bind(function: Any, arrays: str, name: str, format: str, operands: int, device: str) -> Elementwise:
    """The first way in which it runs. If there is none, the likeliest: its exception is then the result."""
    tried: list[tuple[Elementwise, Exception]] = []
    for way in _ways(function, arrays, name, format, operands, device):
        # Only a launch with the result's type can try one of Triton's.
        if _is_triton(function) and operands:
            return way
        try:
            way.try_out()
            return way
        except Exception as error:
            # Only these say that it was given the wrong kind of thing.
            is_mismatch = isinstance(error, TypeError | AttributeError | NotImplementedError)
            tried.append((way, error))
            if not is_mismatch and (operands or len(_operand_counts(function)) == 1):
                break
    way, error = tried[-1] if not isinstance(tried[-1][1], TypeError | AttributeError | NotImplementedError) else tried[0]
    if isinstance(error, InputError):
        raise error
    way.result_type = (format, TYPES[format][1])
    return way


class Subject:
    """Holds the arrays whose addresses the engine has."""

    def __init__(self, function: Elementwise, out: str) -> None:
        self._function = function
        self._framework = function.framework
        self._out = out
        self._size = TYPES[function.format][1]
        self._widest = max(self._size, TYPES[out][1])
        self._room: list[Any] = []
        self._results: Any = None

    def room(self, length: int) -> list[int]:
        with self._framework.calling(self._widest):
            return self._new_room(length)

    def _new_room(self, length: int) -> list[int]:
        self._room = [self._framework.empty(length, self._size) for _ in range(self._function.operands)]
        return [self._framework.address(array) for array in self._room]

    def layouts(self) -> list[str]:
        has_strides = self._framework.has_strides and not _is_triton(self._function.function)
        return [name for name, (lengths, _, _) in _LAYOUTS.items() if lengths or has_strides]

    def call(self, layout: str) -> list[int]:
        """The address of the results, and then those of the next call's operands."""
        operands, self._room, self._results = self._room, [], None
        with self._framework.calling(self._widest):
            self._results = self._laid_out(operands, *_LAYOUTS[layout]) if layout else self._checked(operands)
            length = len(operands[0])
            return [self._framework.address(self._results), *self._new_room(length)]

    def _checked(self, operands: list[Any]) -> Any:
        results = self._function.applied(operands, self._out)
        type, (own_name, size) = type_named(results.dtype), TYPES[self._out]
        if type in TYPES and (TYPES[type][0] == own_name or (is_integer(type) and TYPES[type][1] == size)):
            return results
        if is_integer(type) and not is_integer(self._out) and TYPES[type][1] > size:
            if int(results.min()) >= -(1 << (8 * size - 1)) and int(results.max()) < 1 << (8 * size):
                return self._framework.plain(self._framework.converted(results, bits_type(size)))
        raise InputError(
            f"{self._function.name} returns {results.dtype}, but its results should be {self._out}: return {own_name}, "
            "or the bits as integers"
        )

    def _laid_out(self, operands: list[Any], lengths: tuple[int, ...], offset: int, stride: int) -> Any:
        framework = self._framework
        xp, count = framework.xp, len(operands[0])
        if not lengths:
            # What lies between and before the elements is not one of them.
            spread = [xp.stack([one, ~one][:stride], 1).reshape(-1) for one in operands]
            placed = [xp.concatenate([~one[:offset], one])[offset::stride] for one in spread]
            return framework.plain(self._checked(placed))
        # JAX would compile each slice and the concatenation.
        host = None if framework.has_strides else Framework("cpu")
        sources = [framework.on_host(one) for one in operands] if host else operands
        pieces, start = [], 0
        while start < count:
            end = start + lengths[len(pieces) % len(lengths)]
            some = [framework.plain(one[start:end].copy() if hasattr(one, "copy") else one[start:end].clone()) for one in sources]
            results = self._checked(some)
            pieces.append(host.bits(framework.on_host(results)) if host else framework.bits(results))
            start = end
        return framework.plain((host or framework).xp.concatenate(pieces))
