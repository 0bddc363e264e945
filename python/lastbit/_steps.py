"""Finds the module and the operation after which two runs of a function first differ."""

from __future__ import annotations

import collections
import contextlib
import hashlib
import traceback
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from . import _engine, _loading
from ._frameworks import HostArray

if TYPE_CHECKING:
    from ._batches import Batch, Batches

_Key = tuple[str, str, int]  # A module, an operation, and how many of those came before.


@dataclass
class _Step:
    """A place at which tensors were looked at. Its launches are those since the one before."""

    op: str
    module: str
    stack: list[str]
    shapes: list[tuple[int, ...]]
    hashes: list[bytes | None]  # Of the rows that both runs have.
    launches: list[int] = field(default_factory=list)


def _launches() -> int:
    return int(_engine.library().lastbit_launches())


class _Watch:
    def __init__(
        self, batches: Batches, batch: Batch, other: Batch, earlier: dict[_Key, _Step] | None
    ) -> None:
        self.steps: dict[_Key, _Step] = {}
        self._batches, self._batch, self._other, self._earlier = batches, batch, other, earlier
        self._modules = [""]
        self._counts: collections.Counter[tuple[str, str]] = collections.Counter()
        self._is_looking = False
        self._launched: list[int] = []
        self._since = _launches()

    def _shared_rows(self, tensor: Any, shape: tuple[int, ...]) -> Any:
        """None if the rows cannot be told. `shape` is the tensor's in the first run."""
        batch, other = self._batch, self._other
        if batch.rows != other.rows:
            axes = [k for k, (a, b) in enumerate(zip(shape, tensor.shape, strict=False)) if a != b]
            if len(shape) != tensor.ndim or len(axes) > 1:
                return None
            if axes and shape[axes[0]] * batch.rows != tensor.shape[axes[0]] * other.rows:
                return None
            # One that does not grow may be a sum over the batch, whose difference says nothing yet.
            return (
                tensor
                if self._earlier is None
                else tensor.narrow(axes[0], 0, shape[axes[0]])
                if axes
                else None
            )
        if batch == other:
            return tensor
        if not tensor.ndim or len(tensor) % batch.rows:
            return None
        rows = tensor.cpu().reshape(batch.rows, -1)
        kept = [i for i in range(batch.rows) if (batch.kept or other.kept or "1" * batch.rows)[i] == "1"]
        return self._batches.framework.bits(rows.contiguous())[[(i + batch.shift) % batch.rows for i in kept]]

    def look(self, op: str, result: Any) -> None:
        from ._batches import arrays_in

        if self._is_looking:
            return
        self._is_looking = True
        self._launched += range(self._since, _launches())
        place = (self._modules[-1], op)
        self._counts[place] += 1
        key = (*place, self._counts[place])
        tensors = [
            one
            for one in arrays_in(result)
            if self._batches.framework.owns(one) and one.is_floating_point() and one.numel()
        ]
        shapes = [tuple(one.shape) for one in tensors]
        known = self._earlier[key].shapes if self._earlier and key in self._earlier else shapes
        rows = [self._shared_rows(one, shape) for one, shape in zip(tensors, known, strict=False)]
        hashes = [None if one is None else _hash_of(HostArray(one, self._batches.framework)) for one in rows]
        stack = _loading.users_frames(_frames_within_call())
        self.steps[key] = _Step(op, place[0], stack, shapes, hashes, self._launched)
        self._launched, self._since = [], _launches()
        self._is_looking = False

    @contextlib.contextmanager
    def on_modules(self) -> Iterator[None]:
        import torch

        names: dict[Any, str] = {}

        def enter(module: Any, _: Any) -> None:
            if module not in names and len(self._modules) == 1:
                names.update({inner: name for name, inner in module.named_modules()})
            self._modules.append(names.get(module, self._modules[-1]))

        def leave(_module: Any, _operands: Any, result: Any) -> None:
            self.look("", result)
            self._modules.pop()

        hooks = torch.nn.modules.module
        with hooks.register_module_forward_pre_hook(enter), hooks.register_module_forward_hook(leave):
            yield

    def on_operations(self) -> Any:
        from torch.utils._python_dispatch import TorchDispatchMode

        watch = self

        class Mode(TorchDispatchMode):  # type: ignore[misc]
            def __torch_dispatch__(self, op: Any, _types: Any, given: Any = (), named: Any = None) -> Any:
                # Another framework's kernel, such as Triton's, shows only in what the next operation reads.
                if _launches() != watch._since and "empty" not in op.name():
                    watch.look("", given[:1])
                result = op(*given, **(named or {}))
                if not op.is_view and "empty" not in op.name():
                    # Of attention's results, only the first is defined in full.
                    watch.look(
                        op.name().partition(".")[0], result[:1] if isinstance(result, tuple) else result
                    )
                return result

        return Mode()


def _hash_of(array: HostArray) -> bytes:
    return hashlib.sha1(array.view(), usedforsecurity=False).digest()


def _frames_within_call() -> list[traceback.FrameSummary]:
    frames = list(traceback.StackSummary.extract(traceback.walk_stack(None), lookup_lines=False))[::-1]
    calls = [i for i, frame in enumerate(frames) if frame.name == "start_between"]
    return frames[calls[-1] :] if calls else frames


def _first_difference(before: dict[_Key, _Step], after: dict[_Key, _Step]) -> list[object] | None:
    agreed: _Key | None = None
    for key, step in after.items():
        pairs = zip(before[key].hashes if key in before else [], step.hashes, strict=False)
        verdicts = [a == b for a, b in pairs if a and b]
        if all(verdicts):
            agreed = key if verdicts else agreed
            continue
        fields: list[object] = []
        for steps in (before, after):
            keys = list(steps)
            between = keys[0 if agreed is None else keys.index(agreed) + 1 : keys.index(key) + 1]
            launches = [launch for one in between for launch in steps[one].launches]
            fields.append(",".join(map(str, launches)))
        # An operation that only this run has may be the one.
        own = [after[one] for one in between if after[one].op and (one == key or one not in before)]
        return [*fields, step.module, own[-1].op if own else "", *step.stack]
    return None


def start_between(batches: Batches, first: Batch, second: Batch) -> list[object]:
    """The launches of each run that lead up to it; then its module, its operation and its stack."""
    launches, plain = [], []
    for batch in (first, second):
        call = batches.caller(batch)
        since = _launches()
        result = call()
        if hasattr(result, "block_until_ready"):
            result.block_until_ready()
        launches.append(",".join(map(str, range(since, _launches()))))
        plain.append([_hash_of(one) for one in batches.compared_in(result)])
    # Watching can change the code that runs, as it does under torch.compile. Then its steps prove nothing.
    for has_operations in (True, False) if batches.framework.module_name == "torch" else ():
        runs: list[dict[_Key, _Step]] = []
        for batch, other, hashes in zip((first, second), (second, first), plain, strict=True):
            call = batches.caller(batch)
            watch = _Watch(batches, batch, other, runs[0] if runs else None)
            try:
                with (
                    watch.on_modules(),
                    watch.on_operations() if has_operations else contextlib.nullcontext(),
                ):
                    result = call()
            except Exception:
                break
            watch.look("", result)
            if first != second and [_hash_of(one) for one in batches.compared_in(result)] != hashes:
                break
            runs.append(watch.steps)
        if len(runs) == 2 and (found := _first_difference(*runs)):
            return found
    return [*launches, "", ""]
