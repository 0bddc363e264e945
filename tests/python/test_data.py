"""`diff`, `explain` and `recording`."""

import os
import pickle

import ml_dtypes
import numpy as np
import pytest
import torch

import lastbit


def test_arrays_of_any_framework_and_layout_are_compared_by_value():
    jnp = pytest.importorskip("jax.numpy")
    x = torch.arange(12.0).reshape(3, 4).to(torch.bfloat16)
    same = np.arange(12.0).reshape(3, 4).astype(ml_dtypes.bfloat16)
    assert lastbit.diff(x, same)
    assert lastbit.diff(x.T, jnp.asarray(same).T)
    assert lastbit.diff(np.arange(4, dtype=">f4"), np.arange(4, dtype="<f4"))
    same[1, 2] = 6.03125
    result = lastbit.diff(x, same).results[0]
    assert (result.mismatches, result.first, result.max_steps, result.max_abs_error) == (1, 6, 1, 0.03125)


def test_checkpoints_are_compared_by_name(tmp_path, command):
    model = torch.nn.Linear(3, 2)
    torch.save({"model": model.state_dict(), "step": 3, "note": "a"}, tmp_path / "a.pt")
    before = {name: one.clone() for name, one in model.state_dict().items()}
    model.bias.data[1] += 1
    torch.save(
        {"model": model.state_dict(), "step": 4, "note": "a"},
        tmp_path / "b.pt",
        _use_new_zipfile_serialization=False,
    )
    assert lastbit.diff(before, model).results[0].subject == "bias"
    results = lastbit.diff(tmp_path / "a.pt", tmp_path / "b.pt").results
    assert [one.subject for one in results if one.verdict == "fail"] == ["model.bias", "step"]


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_a_pickle_is_never_run(tmp_path):
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(Touches(str(tmp_path / "ran")), 2))
    torch.save(Touches(str(tmp_path / "ran")), tmp_path / "a.pt")
    for name in ("a.pkl", "a.pt"):
        with pytest.raises(lastbit.InputError, match="never runs"):
            lastbit.diff(tmp_path / name, tmp_path / name)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("kind", ["hdf5", "NETCDF3_CLASSIC", "NETCDF4"])
def test_scientific_files(tmp_path, command, kind):
    h5py, netCDF4 = pytest.importorskip("h5py"), pytest.importorskip("netCDF4")
    for name, last in (("a", 3.0), ("b", np.nextafter(3.0, 4))):
        if kind == "hdf5":
            with h5py.File(tmp_path / name, "w") as file:
                file.create_dataset("T", data=np.array([1, 2, last], ">f8"), compression="gzip")
                file["run/name"] = "one"
        else:
            with netCDF4.Dataset(tmp_path / name, "w", format=kind) as file:
                file.createDimension("x", 3)
                file.createVariable("T", "f8", ["x"])[:] = [1, 2, last]
    status, results, errors = command("diff a b")
    assert (status, results[0]["subject"], results[0]["first"], results[0]["max_steps"]) == (1, "T", 2, 1), (
        errors
    )
    (tmp_path / "b").write_bytes((tmp_path / "b").read_bytes()[:20])
    assert "cannot read 'b'" in command("diff a b")[2]


def test_a_missing_library_is_named(tmp_path, command):
    (tmp_path / "a.nc").write_bytes(b"CDF\1" + bytes(28))
    status, _, errors = command("diff a.nc a.nc", netCDF4_py="raise ImportError")
    assert (status, "pip install netCDF4" in errors) == (2, True), errors


def test_explain_takes_numbers_and_arrays():
    a = np.uint32(0x4545B542).view(np.float32)
    assert lastbit.explain("a/a", a=a, got=a * (1 / a)).results[0].causes[0].kind == "approximate-division"
    x = torch.full([1000], 0.1)
    assert lastbit.explain("sum(x)", x=x, got=x.numpy().sum()).results[0].causes[0].kind == "reassociation"
    report = lastbit.explain("-a + b", {"a": -1.0}, b=2**-8, got=[1.0, 1.0078125], type=torch.bfloat16)
    assert [one.verdict for one in report.results] == ["pass", "inconclusive"]


def test_a_block_is_recorded_twice_in_one_process(gpu, tmp_path):
    torch.manual_seed(0)
    model = torch.nn.Sequential(
        torch.nn.LayerNorm(512), torch.nn.Linear(512, 512), torch.nn.GELU(), torch.nn.Linear(512, 64)
    ).cuda()
    x = torch.randn(256, 512, device="cuda")
    model(x)

    def recorded(name, uses_tf32):
        torch.backends.cuda.matmul.allow_tf32 = uses_tf32
        with lastbit.recording(tmp_path / name) as made, torch.no_grad():
            model(x).cpu()
        torch.backends.cuda.matmul.allow_tf32 = False
        assert made.report, made.report
        return made

    plain, again, narrow = recorded("a", False), recorded("b", False), recorded("c", True)
    lastbit.diff(plain, again).raise_for_failure()
    # The first block found its partial sums in cuBLAS's workspace already, from the call before it.
    (only,) = lastbit.diff(plain, narrow).results
    assert (only.verdict, only.module) == ("fail", "1"), only
    assert only.causes[0].kind in ("reduced-precision", "changed-kernel")


def test_a_recording_that_cannot_be_made_says_so(tmp_path):
    if os.path.exists("/dev/nvidiactl"):
        pytest.skip("needs a machine with no GPU")
    with pytest.raises(lastbit.Unavailable, match="GPU"), lastbit.recording(tmp_path / "a.rec"):
        with pytest.raises(lastbit.InputError, match="while it records"):
            lastbit.explain("a", a=1, got=1)
