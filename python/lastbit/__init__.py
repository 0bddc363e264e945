"""What floating-point code really computes, and why its bits changed.

    report = lastbit.check(torch.nn.functional.gelu, "gelu.bf16", max_ulp=1)
    report.raise_for_failure()

Keywords are the options of the command of that name: `max_ulp=1` is `--max-ulp 1`, and a list repeats one.
"""

from __future__ import annotations

import contextlib
import ctypes
import dataclasses
import json
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _engine, _files, _loading, _recording
from ._answers import Answers
from ._frameworks import TYPES, HostArray, framework_of, type_named
from .report import Accumulator, Cause, Failure, InputError, Report, Result, Unavailable, Witness

__all__ = [
    "Accumulator",
    "Cause",
    "Failure",
    "InputError",
    "Recording",
    "Report",
    "Result",
    "Unavailable",
    "Witness",
    "check",
    "diff",
    "explain",
    "invariance",
    "recording",
    "replay",
    "sweep",
]

_Function = Callable[..., Any] | str


def _is_pair(value: Any) -> bool:
    return (
        isinstance(value, tuple | list)
        and len(value) == 2
        and not any(isinstance(end, str | tuple | list) for end in value)
    )


def _words_of(options: Mapping[str, Any]) -> list[str]:
    words = []
    for name, given in options.items():
        option = f"-{name}" if len(name) == 1 else "--" + name.rstrip("_").replace("_", "-")
        is_span = name in ("range", "steps", "launches")
        for value in (
            given if isinstance(given, tuple | list) and not (is_span and _is_pair(given)) else [given]
        ):
            if value is None or value is False:
                continue
            if is_span and _is_pair(value):
                value = f"{value[0]}:{value[1]}"
            text = type_named(value) if name == "type" else str(value)
            words.append(option if value is True else option + "=" * (len(name) > 1) + text)
    return words


def _subject(function: _Function, held: dict[str, Any]) -> str:
    if isinstance(function, str):
        return function
    if not callable(function):
        raise InputError(f"expected a function or 'FILE:NAME', not {type(function).__name__}")
    name = _loading.name_of(function)
    name += "'" * (name in held)
    held[name] = function
    return f"python:{name}"


def check(
    function: _Function, as_: str | None = None, *, against: _Function | None = None, **options: Any
) -> Report:
    """Runs a function on every input, against an id such as "gelu.bf16", an expression, or another function.

    A function takes arrays of NumPy, PyTorch, JAX or CuPy, or has @triton.jit, or is "FILE:NAME".
    """
    held: dict[str, Any] = {}
    subject = _subject(function, held)
    other = None if against is None else _subject(against, held)
    return _engine.run(
        ["check", subject, *_words_of({"as": as_, "against": other, **options})], Answers(held)
    )


def sweep(*patterns: str, **options: Any) -> Report:
    """Checks built-in subjects, such as the matrix instructions of "mma.*"."""
    return _engine.run(["sweep", *patterns, *_words_of(options)])


def replay(result: Result, a: Any, b: Any = None) -> Any:
    """What a checked sum or product gives for these rows, computed on the CPU by its model.

    The last axis has `result.terms` elements, and the others broadcast. The sums come as NumPy's float64.
    """
    import numpy

    if result.order is None or result.accumulator is None:
        raise InputError("this result has no model to replay")
    if (b is None) != result.id.startswith("sum."):
        raise InputError(f"{result.id} takes {'two arrays' if b is None else 'one array'}")
    given = [
        one.detach().cpu().double() if hasattr(one, "detach") else one.get() if hasattr(one, "get") else one
        for one in (a, b)
        if one is not None
    ]
    operands = [
        numpy.ascontiguousarray(one)
        for one in numpy.broadcast_arrays(*(numpy.asarray(one).astype("f8") for one in given))
    ]
    if operands[0].shape[-1:] != (result.terms,):
        raise InputError(
            f"the model is of {result.terms} terms, and these arrays have the shape {operands[0].shape}"
        )
    fields = {name: getattr(result, name) for name in ("id", "verdict", "summary", "terms", "order")}
    report = {"schema": 1, "results": [{**fields, "accumulator": dataclasses.asdict(result.accumulator)}]}
    sums = numpy.empty(operands[0].shape[:-1])
    addresses = [ctypes.c_void_p(one.ctypes.data) for one in operands] + [ctypes.c_void_p()]
    function = _engine.library().lastbit_replay
    function.restype = ctypes.c_char_p
    if problem := function(
        json.dumps(report).encode(),
        *addresses[:2],
        ctypes.c_size_t(sums.size),
        ctypes.c_void_p(sums.ctypes.data),
    ):
        raise InputError(problem.decode())
    return sums


def invariance(function: _Function, batch: Any, **options: Any) -> Report:
    """Finds whether a row's bits depend on the size of its batch, on its place, or on the other rows.

    `batch` is an array whose first axis has the rows, or a tuple or dict of the function's arguments.
    """
    if isinstance(function, str):
        file, _, name = function.rpartition(":")
        function = _loading.load(file if file == "python" else os.path.abspath(file), name)
    held: dict[str, Any] = {}
    subject = _subject(function, held)
    return _engine.run(["invariance", subject, *_words_of(options)], Answers(held, batch))


def _number_texts(value: Any) -> list[str]:
    """An array's elements are given as their bits."""
    if isinstance(value, list | tuple):
        return [text for one in value for text in _number_texts(one)]
    if not framework_of(value):
        return [str(value)]
    own = HostArray(value)
    if own.type not in TYPES or own.type[0] in "iu" or own.type == "bool":
        return [str(int(one)) for one in value.reshape(-1)]
    data, size = own.view().tobytes(), TYPES[own.type][1]
    return ["0x" + data[i : i + size][::-1].hex() for i in range(0, len(data), size)]


def explain(
    expression: str,
    values: Mapping[str, Any] | None = None,
    /,
    *,
    got: Any,
    type: Any = None,
    **variables: Any,
) -> Report:
    """Says which evaluation of an expression gives the number that you got, or each of several.

    A value is a number, its text, or an array of any framework, whose type is then the variables'.
    """
    variables = {**(values or {}), **variables}
    types = {type_named(value.dtype) for value in variables.values() if framework_of(value)}
    types = {one for one in types if one[0] not in "iu"} | ({type_named(type)} if type else set())
    if len(types) > 1:
        raise InputError(f"the variables must have one type, not {' and '.join(sorted(types))}")
    words = []
    for name, value in variables.items():
        texts = _number_texts(value)
        is_array = isinstance(value, list | tuple) or len(texts) != 1
        words.append(f"{name}=[{','.join(texts)}]" if is_array else f"{name}={texts[0]}")
    options = _words_of({"got": _number_texts(got), "type": next(iter(types), None)})
    return _engine.run(["explain", *options, "--", expression, *words])


def diff(a: Any, b: Any, **options: Any) -> Report:
    """Compares two files, two arrays, or two modules, dicts or lists of arrays, bit for bit."""
    with tempfile.TemporaryDirectory() as folder:
        files = []
        for name, side in (("first", a), ("second", b)):
            if isinstance(side, Recording | str | os.PathLike):
                files.append(os.fspath(side))
                continue
            _files.write(Path(folder, name), _files.named_arrays(side))
            files.append(os.path.join(folder, name))
        return _engine.run(["diff", *_words_of(options), "--", *files])


@dataclass
class Recording:
    file: Path
    report: Report | None = None  # What it holds, once the block has ended.

    def __fspath__(self) -> str:
        return str(self.file)


@contextlib.contextmanager
def recording(file: str | os.PathLike[str], **options: Any) -> Iterator[Recording]:
    """Records the kernels that a block launches, for `diff`. Read its results inside the block."""
    made = Recording(Path(file))
    with _engine.Command(
        ["recording", "-o", made.file, *_words_of(options), "--", "lastbit.recording"]
    ) as command:
        question = next(command.questions(), None)
        if question is None:
            command.report()
        trouble = ""
        try:
            with _recording.attached(question[1:] if question else []):
                yield made
        except BaseException as error:
            trouble = f"raised {type(error).__name__}"
            raise
        finally:
            command.answer = ["ok", trouble]
            list(command.questions())
    made.report = command.report()
    if made.report.results[0].verdict == "unavailable":
        raise Unavailable(made.report.results[0].summary)
