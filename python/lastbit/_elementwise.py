"""Calls a function of elements on arrays that the engine fills."""

from __future__ import annotations

import inspect
import itertools
import sys
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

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


class _Triable(Protocol):
    def try_out(self) -> None: ...


_Way = TypeVar("_Way", bound=_Triable)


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
    result_type: tuple[str, int]

    @property
    def library(self) -> str:
        launches_triton = _is_triton(self.function) or any(
            _is_triton(getattr(self.function, "__globals__", {}).get(name))
            for name in getattr(getattr(self.function, "__code__", None), "co_names", ())
        )
        return self.framework.library() + (
            f", Triton {sys.modules['triton'].__version__}" if launches_triton else ""
        )

    def callable_for(self, out: str) -> Any:
        if not _is_triton(self.function):
            return self.function
        from . import _triton

        own_type = out and (self.framework.dtype(out) or self.framework.dtype(bits_type(TYPES[out][1])))
        return _triton.launcher(self.function, own_type or None)

    def typed(self, operands: list[Any]) -> list[Any]:
        return [self.framework.viewed(one, self.given_type) for one in operands]

    def applied(self, operands: list[Any], out: str = "") -> Any:
        result = self.callable_for(out)(*self.typed(operands))
        if not hasattr(result, "dtype") or tuple(result.shape) != tuple(operands[0].shape):
            what = (
                f"an array of shape {tuple(result.shape)}"
                if hasattr(result, "shape")
                else type(result).__name__
            )
            raise InputError(
                f"{self.name} must return one result for each element, "
                f"but for {len(operands[0])} it returns {what}"
            )
        return self.framework.plain(result)

    def try_out(self) -> None:
        size = TYPES[self.format][1]
        # In every format, this is a number of ordinary size.
        data = (b"\0" * (size - 1) + (b"\x3f" if size > 1 else b"\x04")) * _TRIAL_LENGTH
        with self.framework.calling(size):
            result = self.applied(
                [self.framework.from_bytes(data, bits_type(size)) for _ in range(self.operands)]
            )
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


def frameworks_on(names: list[str], device: str) -> Iterator[Framework]:
    """Those that have the device. The likeliest must."""
    for i, name in enumerate(names):
        try:
            yield FRAMEWORKS[name](device)
        except (InputError, Unavailable):
            if i == 0:
                raise


def first_that_runs(ways: Iterable[_Way], stops_early: bool) -> _Way:
    """If none does, the likeliest: its exception is then the result."""
    failures: list[tuple[_Way, Exception]] = []
    for way in ways:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                way.try_out()
            return way
        except (TypeError, AttributeError, NotImplementedError) as error:
            failures.append((way, error))
        except Exception as error:
            # It took that kind of array, and failed for a reason of its own.
            failures.insert(0, (way, error))
            if stops_early:
                break
    if isinstance(failures[0][1], InputError):
        raise failures[0][1]
    return failures[0][0]


def _ways(
    function: Any, arrays: str, name: str, format: str, counts: list[int], device: str
) -> Iterator[Elementwise]:
    for framework in frameworks_on([arrays] if arrays else _loading.frameworks_for(function), device):
        size = TYPES[format][1]
        # PyTorch can hardly compute with the wider unsigned types.
        bits = bits_type(size) if framework.module_name == "torch" and size > 1 else f"u{8 * size}"
        for type in [format, bits] if framework.dtype(format) else [bits]:
            for count in counts:
                yield Elementwise(function, name, framework, format, type, count, (format, size))


def bind(function: Any, arrays: str, name: str, format: str, operands: str, device: str) -> Elementwise:
    """With "0" operands, its signature gives their number."""
    counts = _operand_counts(function)
    if min(counts) > (int(operands) or 3):
        raise InputError(
            f"{name} takes {counts[0]} operands, and this check gives it {int(operands) or 'at most 3'}"
        )
    counts = [int(operands)] if int(operands) else counts
    ways = _ways(function, arrays, name, format, counts, device)
    # Only a launch with the result's type can try one of Triton's.
    return next(ways) if _is_triton(function) and int(operands) else first_that_runs(ways, len(counts) == 1)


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
            self._results = (
                self._laid_out(operands, *_LAYOUTS[layout])
                if layout
                else self._function.applied(operands, self._out)
            )
            self._results = self._checked(self._results)
            length = len(operands[0])
            return [self._framework.address(self._results), *self._new_room(length)]

    def _checked(self, results: Any) -> Any:
        type, (own_name, size) = type_named(results.dtype), TYPES[self._out]
        if type in TYPES and (TYPES[type][0] == own_name or (is_integer(type) and TYPES[type][1] == size)):
            return results
        if is_integer(type) and not is_integer(self._out) and TYPES[type][1] > size:
            if int(results.min()) >= -(1 << (8 * size - 1)) and int(results.max()) < 1 << (8 * size):
                return self._framework.plain(self._framework.converted(results, bits_type(size)))
        raise InputError(
            f"{self._function.name} returns {results.dtype}, but its results should be {self._out}: "
            f"return {own_name}, or the bits as integers"
        )

    def _laid_out(self, operands: list[Any], lengths: tuple[int, ...], offset: int, stride: int) -> Any:
        framework = self._framework
        xp, count = framework.xp, len(operands[0])
        if not lengths:
            # What lies between and before the elements is not one of them.
            spread = [xp.stack([one, ~one][:stride], 1).reshape(-1) for one in operands]
            placed = [xp.concatenate([~one[:offset], one])[offset::stride] for one in spread]
            return self._function.applied(placed, self._out)
        # JAX would compile each slice, and the concatenation.
        host = framework if framework.has_strides else Framework("cpu")
        sources = self._function.typed(operands)
        if host is not framework:
            sources = [framework.on_host(one) for one in sources]
        function = self._function.callable_for(self._out)
        copied = framework.plain if host is not framework else xp.clone if hasattr(xp, "clone") else xp.copy
        ends = itertools.takewhile(lambda end: end < count, itertools.accumulate(itertools.cycle(lengths)))
        pieces = [
            function(*(copied(one[start:end]) for one in sources))
            for start, end in itertools.pairwise([0, *ends, count])
        ]
        results = framework.plain(
            host.xp.concatenate(pieces if host is framework else list(map(framework.on_host, pieces)))
        )
        if tuple(results.shape) != (count,):
            raise ValueError("it does not return one result for each element")
        return results
