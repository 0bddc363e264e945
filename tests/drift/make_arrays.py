"""Saves pairs of arrays with NumPy and safetensors, in the ways that people do, into a folder."""

import pathlib
import sys

import ml_dtypes
import numpy as np
from safetensors.numpy import save_file

folder = pathlib.Path(sys.argv[1])
before = np.random.default_rng(1).standard_normal((30, 7, 50)).astype(np.float32)
after = before.copy()
after.view(np.uint32)[3, 2, 1] += 3
after.view(np.uint32)[20, 0, 0] += 1
steps = np.arange(5)

for name, array in (("a", before), ("b", after)):
    np.save(folder / f"{name}.npy", array)
    np.save(folder / f"{name}-fortran.npy", np.asfortranarray(array))
    np.save(folder / f"{name}-big.npy", array.astype(">f4"))
    with open(folder / f"{name}-v3.npy", "wb") as file:
        np.lib.format.write_array(file, array, version=(3, 0))
    array.tofile(folder / f"{name}.bin")
    np.savez(folder / f"{name}.npz", steps=steps, weights=array)
    np.savez_compressed(folder / f"{name}-packed.npz", weights=array, steps=steps)
    save_file({"weights": array, "steps": steps}, folder / f"{name}.safetensors", {"run": name})
    np.save(folder / f"{name}-complex.npy", (array + 1j * array).astype(np.complex64))
    np.savez(
        folder / f"{name}-mixed.npz", note=np.array({"run": name}), title=np.array(["loss"]), weights=array
    )

for name, values in (("a", [1, 2, 3]), ("b", [1, 2, 3.015625])):
    np.save(folder / f"{name}-bf16.npy", np.array(values).astype(ml_dtypes.bfloat16))
    save_file({"w": np.array(values).astype(ml_dtypes.bfloat16)}, folder / f"{name}-bf16.safetensors")
np.save(folder / "reshaped.npy", before.reshape(7, 30, 50))
np.save(folder / "double.npy", before.astype(np.float64))
np.save(folder / "objects.npy", np.array([{}, []], dtype=object))
