"""Launches a function that has @triton.jit, so that it needs no wrapper."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

import torch
import triton
import triton.language as tl

_BLOCK = 1024


@triton.jit  # type: ignore[untyped-decorator]
def _map(  # type: ignore[no-untyped-def]
    a, b, c, out, n, FUNCTION: tl.constexpr, OPERANDS: tl.constexpr, SIZE: tl.constexpr, BLOCK: tl.constexpr
):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(a + i, mask=i < n)
    if OPERANDS == 1:
        result = FUNCTION(x)
    elif OPERANDS == 2:
        result = FUNCTION(x, tl.load(b + i, mask=i < n))
    else:
        result = FUNCTION(x, tl.load(b + i, mask=i < n), tl.load(c + i, mask=i < n))
    # A store would convert it, and that cast is not the function's.
    tl.static_assert(
        result.dtype.primitive_bitwidth == 8 * SIZE, "the result has another size than the id says"
    )
    tl.static_assert(
        result.dtype.is_int() or result.dtype == out.dtype.element_ty,
        "the result has another type than the id says",
    )
    tl.store(out + i, result.to(out.dtype.element_ty, bitcast=True), mask=i < n)


def operands_of(function: Any) -> int:
    """A kernel has a pointer for each operand, one for the results, and their number."""
    count = len(_parameters(function, False))
    return count - 2 if _is_kernel(function) else count


def _parameters(function: Any, are_constants: bool) -> list[inspect.Parameter]:
    everything = inspect.signature(function.fn).parameters.values()
    return [one for one in everything if ("constexpr" in str(one.annotation)) == are_constants]


def _is_kernel(function: Any) -> bool:
    return "program_id" in function.fn.__code__.co_names


def launcher(function: Any, out: Any) -> Callable[..., Any]:
    """`out` is the type of the results. With none, they have that of the operands."""

    def launch(*operands: Any) -> Any:
        operands = tuple(one.contiguous() for one in operands)
        results = torch.empty_like(operands[0], dtype=out)
        count = results.numel()
        if _is_kernel(function):
            sizes = {
                one.name: _BLOCK if one.default is one.empty else one.default
                for one in _parameters(function, True)
            }
            function[(triton.cdiv(count, next(iter(sizes.values()), 1)),)](*operands, results, count, **sizes)
        else:
            a, b, c = (*operands, *operands, *operands)[:3]
            _map[(triton.cdiv(count, _BLOCK),)](
                a, b, c, results, count, function, len(operands), results.element_size(), _BLOCK
            )
        return results

    return launch
