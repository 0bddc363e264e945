"""Writes arrays as safetensors for the engine: those in memory, and those that other libraries read."""

from __future__ import annotations

import importlib
import json
import mmap
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ._frameworks import TYPES, Framework, HostArray, framework_of
from .report import InputError


def named_arrays(thing: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Those in any nest of dicts and lists. Whatever else is there is compared as its text."""
    if hasattr(thing, "state_dict"):
        thing = thing.state_dict()
    if framework_of(thing):
        yield name, thing.to_dense() if getattr(thing, "is_sparse", False) else thing
    elif isinstance(thing, Mapping | list | tuple):
        for key, part in thing.items() if isinstance(thing, Mapping) else enumerate(thing):
            yield from named_arrays(part, f"{name}.{key}" if name else str(key))
    elif isinstance(thing, float) or (isinstance(thing, int) and abs(thing) < 1 << 63):
        yield name, Framework("cpu").xp.asarray(thing)
    elif isinstance(thing, str | bytes | int | None) or type(thing).__module__ == "torch":
        yield name, _text_array(thing)
    else:
        raise InputError(
            f"{name or 'it'} is a {type(thing).__name__}, and diff takes arrays, or dicts and lists of them"
        )


def _text_array(thing: Any) -> Any:
    return Framework("cpu").xp.frombuffer(repr(thing).encode(), "u1")


def write(file: Path, arrays: Iterator[tuple[str, Any]]) -> None:
    """An array at a time. The header comes first but is known last, so the data waits in another file."""
    header: dict[str, Any] = {}
    with open(file.with_suffix(".data"), "w+b") as data:
        for name, array in arrays:
            if type(array).__module__ == "numpy" and array.dtype.kind in "OSU":
                array = _text_array(array.tolist())
            own = HostArray(array)
            start = data.tell()
            data.write(own.view())
            if name in header:
                raise InputError(f"two arrays are both named '{name}'")
            header[name] = {
                "dtype": own.type if own.type in TYPES else "bytes",
                "shape": own.shape,
                "data_offsets": [start, data.tell()],
            }
        text = json.dumps(header).encode()
        data.seek(0)
        with open(file, "wb") as whole:
            whole.write(len(text).to_bytes(8, "little") + text)
            while piece := data.read(1 << 24):
                whole.write(piece)
    file.with_suffix(".data").unlink()


def _library(*names: str) -> Any:
    for name in names:
        try:
            return importlib.import_module(name)
        except ImportError:
            continue
    raise InputError(
        f"it needs {names[0]}: run '{sys.executable} -m pip install {names[0]}', or set LASTBIT_PYTHON"
    )


def _in_torch(file: str) -> Iterator[tuple[str, Any]]:
    torch = _library("torch")
    # Before 2.6, a file could run code in spite of weights_only.
    if torch.__version__ < "2.6":
        raise InputError(f"it is a pickle, which PyTorch {torch.__version__} cannot read safely; 2.6 can")
    try:
        loaded = torch.load(file, map_location="cpu", weights_only=True)
    except Exception as error:
        reason = next(
            (line for line in str(error).splitlines() if "WeightsUnpickler error" in line), str(error)
        )
        raise InputError(
            "it is a pickle that does not load as weights alone, and lastbit never runs what is in one; "
            f"save a state_dict ({reason.strip()[:200]})"
        ) from None
    yield from named_arrays(loaded)


def _in_group(group: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, variable in group.variables.items():
        variable.set_auto_maskandscale(False)
        yield prefix + name, Framework("cpu").xp.asarray(variable[...])
    for name, inner in group.groups.items():
        yield from _in_group(inner, f"{prefix}{name}/")


def _in_hdf5(h5py: Any, file: str) -> Iterator[tuple[str, Any]]:
    with h5py.File(file, "r") as opened:
        names: list[str] = []
        opened.visit(names.append)
        for name in names:
            if isinstance(opened[name], h5py.Dataset):
                yield (
                    name,
                    Framework("cpu").xp.asarray(opened[name][()] if opened[name].shape is not None else []),
                )


def _in_scientific(library: str, file: str) -> Iterator[tuple[str, Any]]:
    """A netCDF-4 file is an HDF5 file, and either library reads it."""
    reader = _library("netCDF4") if library == "netcdf" else _library("h5py", "netCDF4")
    if reader.__name__ == "h5py":
        yield from _in_hdf5(reader, file)
        return
    # From a file, netCDF would give zeros for whatever has been cut off.
    with open(file, "rb") as source, mmap.mmap(source.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
        with reader.Dataset(file, memory=mapped) as opened:
            yield from _in_group(opened)


def convert(library: str, file: str, copy: str) -> None:
    try:
        write(Path(copy), _in_torch(file) if library == "torch" else _in_scientific(library, file))
    except (OSError, RuntimeError, KeyError) as error:
        raise InputError(f"it is truncated or damaged ({error})") from None
