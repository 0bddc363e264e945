"""Expected counts are closed forms, or come from a plain loop in the test."""

import os
import signal
import threading
import time

import ml_dtypes
import numpy as np
import pytest
import torch
from conftest import need_gpu

import lastbit


def kinds(result):
    return [cause.kind for cause in result.causes]


def only(report):
    assert len(report.results) == 1, report
    return report.results[0]


@pytest.fixture(params=["numpy cpu", "torch cpu", "jax cpu", "torch cuda", "jax cuda", "cupy cuda"])
def arrays(request):
    """A framework's namespace, its conversion, and the options that choose it."""
    name, target = request.param.split()
    if target == "cuda":
        need_gpu()
    xp = pytest.importorskip("jax.numpy" if name == "jax" else name)

    def to(x, type):
        return (
            x.to(getattr(xp, type))
            if name == "torch"
            else x.astype(getattr(xp, type, None) or getattr(ml_dtypes, type))
        )

    return xp, to, {"arrays": name, "target": target}


@pytest.mark.parametrize("type", ["bf16", "f16", "e4m3fn", "e5m2"])
def test_every_bit_reaches_the_function_and_comes_back(arrays, type):
    _, _, options = arrays
    signs = {"bf16": 1 << 15, "f16": 1 << 15}.get(type, 1 << 7)
    result = only(lastbit.check(lambda x: x, against=lambda x: x[::1], type=type, **options))
    assert (result.verdict, result.checked, result.exhaustive) == ("pass", 2 * signs, True)
    # The reference keeps a NaN's payload, and a signalling one as it is.
    result = only(lastbit.check(lambda x: x, f"abs.{type}", **options))
    assert result.verdict == "fail"
    assert result.target == options["target"]


def test_a_right_cast_passes_and_a_planted_fault_is_counted(arrays):
    xp, to, options = arrays
    right = only(lastbit.check(lambda x: to(x, "float16"), "cast.f32.f16", range=(0.5, 4), **options))
    assert (right.verdict, right.checked) == ("pass", 3 * 2**23 + 1)
    assert "arrays of 7" in right.summary

    def truncated(x):
        return x.view(xp.int32) >> 16

    wrong = only(lastbit.check(truncated, "cast.f32.bf16", range=(1, 2), **options))
    assert (wrong.mismatches, kinds(wrong)) == (2**22 - 64, ["rounding-mode"])
    assert wrong.witnesses[0].inputs == ["0x3f808001"]


def test_all_of_f32_is_run(arrays):
    xp, to, options = arrays
    if options["target"] == "cpu" and options["arrays"] != "numpy":
        pytest.skip("one framework is enough on the CPU, where this takes seconds")

    def nan_to_infinity(x):
        bits = x.view(xp.int32)
        return to((bits + 0x7FFF + (bits >> 16 & 1)) >> 16, "int16")

    result = only(lastbit.check(nan_to_infinity, "cast.f32.bf16", **options))
    assert (result.checked, result.mismatches, kinds(result)) == (2**32, 131072, ["nan-handling"])


def test_a_function_an_expression_and_a_pair(arrays):
    xp, _, options = arrays
    assert lastbit.check(xp.sqrt, "sqrt.f32", range=(1, 1.25), max_ulp=1, **options)
    assert lastbit.check(lambda a, b: a * b, "a*b", type="f32", range=[(1, 2), (3, 4)], **options)
    result = only(lastbit.check(lambda x: x * 1.0009765625, "x", range=(1, 1.25), max_ulp=4, **options))
    assert result.mismatches == 2**21 + 1
    assert result.max_ulp == pytest.approx(1.25 * 2**13)
    report = lastbit.check(lambda a, b: xp.where(a > b, a, b), "maximum.f32", inputs="edges", **options)
    assert set(kinds(report.results[0])) >= {"nan-handling", "signed-zero"}


def test_two_functions_differ_where_a_plain_loop_says(arrays):
    xp, _, options = arrays
    x = np.arange(0x3F800000, 0x3FA00001, dtype=np.int32).view(np.float32)
    expected = int(np.count_nonzero(x * np.float32(3) * np.float32(5) != x * np.float32(15)))
    result = only(lastbit.check(lambda x: x * 3 * 5, against=lambda x: x * 15, range=(1, 1.25), **options))
    assert result.mismatches == expected > 0


def test_a_fault_in_a_tail_comes_first(arrays):
    xp, _, options = arrays

    def forgets_the_tail(x):
        whole = len(x) // 8 * 8
        return xp.concatenate([-x[:whole], x[whole:]])

    tail, sweep = lastbit.check(forgets_the_tail, "neg.f16", **options).results
    assert (tail.inputs, tail.verdict, sweep.verdict) == ("layouts", "fail", "pass")
    assert "arrays of 7" in tail.causes[0].detail


def test_ignoring_a_stride_fails_and_refusing_one_does_not():
    def ignores(x):
        return -np.lib.stride_tricks.as_strided(x, strides=[x.itemsize])

    def refuses(x):
        assert x.flags.contiguous
        return -x

    assert [cause.detail for cause in lastbit.check(ignores, "neg.f16").results[0].causes] == [
        "it computes wrong values for a strided array"
    ]
    result = only(lastbit.check(refuses, "neg.f16"))
    assert result.verdict == "pass"
    assert "strided" in result.warnings[0]
    assert "strided" not in result.summary


def test_it_may_change_or_keep_its_operand(device):
    kept = []
    assert lastbit.check(
        lambda x: kept.append(x) or x.neg_(), "neg.f32", range=(1, 2), arrays="torch", target=device
    )
    assert all(float(x[0]) < 0 for x in kept[:4])


def test_an_exception_is_a_result_with_its_least_input(arrays):
    xp, _, options = arrays

    def picky(x):
        if bool(xp.any(x > 3.5)):
            raise ValueError("too large")
        return x

    result = only(lastbit.check(picky, "abs.f16", **options))
    assert result.verdict == "fail"
    assert "ValueError: too large" in result.summary
    assert "test_check.py" in result.summary
    assert result.witnesses[0].inputs == ["0x4301"]


def test_the_framework_is_told_from_the_function():
    jnp = pytest.importorskip("jax.numpy")
    for function, library in [
        (np.negative, "NumPy"),
        (torch.neg, "PyTorch"),
        (torch.Tensor.neg, "PyTorch"),
        (jnp.negative, "JAX"),
        (lambda x: torch.neg(x) * np.float32(1).item(), "PyTorch"),
        (lambda x: x.neg(), "PyTorch"),
        (lambda x: jnp.negative(x), "JAX"),
    ]:
        report = lastbit.check(function, "neg.f32", range=(1, 1.01))
        assert report, report
        assert report.json["environment"]["targets"][0]["compiler"].startswith(library)
    assert lastbit.check(torch.nn.ReLU(), "relu.bf16", range=(-1, -0.5))


def test_a_function_of_bits_gets_them():
    assert lastbit.check(lambda x: x ^ np.uint16(0x8000), "neg.f16")


@pytest.mark.parametrize(
    ("function", "id", "options", "message"),
    [
        (lambda x: np.float32(x), "cast.f32.f16", {}, "returns float32, but its results should be f16"),
        (lambda x: np.sum(x), "neg.f32", {}, "one result for each element"),
        (lambda a, b: np.add(a, b), "neg.f32", {}, "takes 2 operands"),
        (np.negative, "nge.f32", {}, "nge"),
        (np.negative, "neg.f32", {"max_ulps": 1}, "--max-ulp"),
        (np.negative, "neg.f32", {"flags": "-O3"}, "no compiler"),
        (np.negative, "neg.f32", {"arrays": "pandas"}, "--arrays takes"),
        (3, "neg.f32", {}, "expected a function"),
    ],
)
def test_bad_arguments_are_named(function, id, options, message):
    with pytest.raises(lastbit.InputError, match=message):
        lastbit.check(function, id, **options)


def test_the_callers_thread_and_settings_apply():
    threads = set()

    def tiny(x):
        threads.add(threading.get_ident())
        return torch.mul(x, 1.0)

    torch.set_flush_denormal(True)
    torch.set_num_threads(1)
    try:
        result = only(lastbit.check(tiny, "x", range="1e-40:2e-40", target="cpu"))
    finally:
        torch.set_flush_denormal(False)
    assert kinds(result) == ["flush-to-zero"]
    assert threads == {threading.get_ident()}


def test_ctrl_c_stops_a_sweep_and_the_next_one_runs():
    calls = []

    def slow(x):
        calls.append(time.sleep(0.01))
        if len(calls) == 20:
            threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
        return np.exp(x)

    with pytest.raises(KeyboardInterrupt):
        lastbit.check(slow, "exp.f32")
    assert len(calls) < 2**17
    assert lastbit.check(np.negative, "neg.f16")


def test_python_against_c(tmp_path, device):
    (tmp_path / "old.h").write_text("float twice(float x) { return x == 1.5f ? 0 : x + x; }")
    result = only(
        lastbit.check(
            lambda x: torch.mul(x, 2), against=f"{tmp_path}/old.h:twice", range=(1, 2), target=device
        )
    )
    assert (result.mismatches, result.witnesses[0].inputs) == (1, ["0x3fc00000"])


ACTIVATIONS = """
import os, time
import numpy as np
def relu(x): return np.where(x > 0, x, np.float16(0))
def crashes(x): return os.abort() if len(x) > 1024 else x
def hangs(x): return time.sleep(60) if np.any(x > 8) else x
"""


def test_the_command_checks_a_file_and_survives_it(command):
    status, results, _ = command("check act.py:relu --as relu.f16", act_py=ACTIVATIONS)
    assert (status, results[0]["mismatches"], results[0]["causes"][0]["kind"]) == (1, 2046, "nan-handling")
    assert command("check python:numpy.negative --as neg.f16")[0] == 0
    status, results, _ = command("check act.py:crashes --as abs.f16 --inputs all")
    assert (status, "SIGABRT" in results[0]["summary"]) == (1, True)
    for line, message in [
        ("check act.py:gelu --as gelu.f16", "no function named 'gelu'"),
        ("check bad.py:f --as gelu.f16", "No module named 'absent'"),
        ("flags act.py:relu", "Python"),
    ]:
        status, _, errors = command(line, bad_py="import absent")
        assert (status, message in errors) == (2, True), errors


def test_shards_of_a_python_function_merge(command, tmp_path):
    for shard in (1, 2):
        lastbit.check(np.negative, "abs.f16", shard=f"{shard}/2", json=tmp_path / f"{shard}.json")
    assert (
        command("report 1.json 2.json")[1][0]["mismatches"]
        == only(lastbit.check(np.negative, "abs.f16")).mismatches
    )


def test_triton_needs_no_wrapper(gpu):
    import triton_subjects as kernels

    assert lastbit.check(kernels.to_half, "cast.f32.f16")
    assert lastbit.check(kernels.negate_kernel, "neg.bf16", range=(1, 2))
    assert lastbit.check(kernels.add, "add.f16", inputs="edges")
    assert lastbit.check(kernels.to_e5m2, "cast.f32.e5m2", range=(1, 2))
    assert lastbit.check(kernels.ignores_strides, "neg.f32", range=(1, 2)).results[0].inputs == "layouts"
    assert not lastbit.check(kernels.to_half, "cast.f32.bf16")
