"""Finds the user's function, and the frameworks that it may be written in."""

from __future__ import annotations

import functools
import hashlib
import importlib
import importlib.util
import inspect
import marshal
import pkgutil
import sys
import traceback
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from .report import InputError

_FRAMEWORK_OF = {
    "torch": "torch",
    "triton": "torch",
    "jax": "jax",
    "jaxlib": "jax",
    "cupy": "cupy",
    "cupyx": "cupy",
    "numpy": "numpy",
    "scipy": "numpy",
    "ml_dtypes": "numpy",
}
_OWN_FOLDER = str(Path(__file__).parent)


def users_frames(frames: Iterable[traceback.FrameSummary]) -> list[str]:
    """Innermost first, as `file:line in function`."""
    marks = (_OWN_FOLDER, "site-packages", "dist-packages", str(Path(inspect.__file__).parent), "<frozen")
    return [
        f"{frame.filename}:{frame.lineno} in {frame.name}"
        for frame in frames
        if not any(mark in frame.filename for mark in marks)
    ][::-1]


def exception_text(error: BaseException, frames: Iterable[traceback.FrameSummary]) -> str:
    message = " ".join(str(error).split())[:400].rstrip(".")
    places = users_frames(frames)
    return f"{type(error).__name__}{': ' * bool(message)}{message}{f' ({places[0]})' if places else ''}."


@functools.cache
def _module_in(file: Path) -> ModuleType:
    """As `import` would give it, but never from a stale .pyc."""
    root, parts = file.parent, [file.stem]
    while (root / "__init__.py").exists():
        root, parts = root.parent, [root.name, *parts]
    sys.path.insert(0, str(root))
    name = ".".join(parts).removesuffix(".__init__")
    if name in sys.modules:
        name += "_under_test"
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.argv = [str(file)]
    exec(compile(file.read_bytes(), str(file), "exec", dont_inherit=True), vars(module))
    return module


def load(file: str, name: str) -> Any:
    """`file` is "python" for a name such as torch.exp."""
    try:
        found = pkgutil.resolve_name(name) if file == "python" else _module_in(Path(file))
    except (Exception, SystemExit) as error:
        raise InputError(
            f"cannot import {name if file == 'python' else file} with {sys.executable}: "
            + exception_text(error, traceback.extract_tb(error.__traceback__))
            + " LASTBIT_PYTHON chooses another interpreter." * isinstance(error, ModuleNotFoundError)
        ) from None
    if file != "python":
        found = functools.reduce(lambda owner, part: getattr(owner, part, None), name.split("."), found)
    if not callable(found):
        raise InputError(f"'{file}' has no function named '{name}'")
    return found


def name_of(function: Any) -> str:
    """It stays the same from run to run, for a baseline."""
    function = getattr(function, "func", function)
    name = getattr(function, "__name__", None) or type(function).__name__
    package = _package_of(function)
    return "".join(c for c in (f"{package}.{name}" if package in _FRAMEWORK_OF else name) if c not in ":()")


def _package_of(thing: Any) -> str:
    name = thing.__name__ if isinstance(thing, ModuleType) else getattr(thing, "__module__", None)
    if inspect.ismethoddescriptor(thing) and hasattr(thing, "__objclass__"):
        name = thing.__objclass__.__module__
    return str(name or type(thing).__module__).partition(".")[0]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _things_used_by(function: Any, depth: int = 3) -> Iterator[Any]:
    yield function
    yield from type(function).__mro__
    if depth == 0 or _package_of(function) in _FRAMEWORK_OF:
        return
    inner = [
        getattr(function, name) for name in ("func", "__func__", "__wrapped__") if hasattr(function, name)
    ]
    if inspect.isfunction(function):
        for name in _names_in(function.__code__):
            inner.append(function.__globals__.get(name, sys.modules.get(name)))
        inner += [*inspect.getclosurevars(function).nonlocals.values(), *(function.__defaults__ or ())]
        for annotation in function.__annotations__.values():
            inner.append(function.__globals__.get(str(annotation).partition(".")[0], annotation))
    elif callable(function) and inspect.isfunction(type(function).__call__):
        inner.append(type(function).__call__)
    for thing in inner:
        yield from _things_used_by(thing, depth - 1)


def frameworks_for(function: Any) -> list[str]:
    """The likeliest first: those that it names, then those that its file imports. Others use NumPy too."""

    def among(things: Iterable[Any]) -> list[str]:
        named = [_FRAMEWORK_OF.get(_package_of(thing), "") for thing in things]
        return sorted(filter(None, named), key=lambda name: name == "numpy")

    nearby = [one for one in getattr(function, "__globals__", {}).values() if isinstance(one, ModuleType)]
    loaded = [sys.modules.get(name) for name in _FRAMEWORK_OF]
    return list(dict.fromkeys([*among(_things_used_by(function)), *among(nearby), "numpy", *among(loaded)]))


def identity_of(function: Any, file: str, library: str) -> str:
    """Changes with its own code, so that a checkpoint of another version is refused."""
    if file != "python":
        code = Path(file).read_bytes()
    else:
        code = marshal.dumps(function.__code__, 0) if inspect.isfunction(function) else b""
    return hashlib.sha256(code + library.encode()).hexdigest()
