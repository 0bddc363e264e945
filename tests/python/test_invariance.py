import numpy as np
import pytest
import torch

import lastbit


def named(report, inputs):
    return next(result for result in report.results if result.inputs == inputs)


def by_a_plain_loop(function, x):
    results = [function(x[:n].clone()) for n in range(1, len(x) + 1)]
    return [n + 1 for n in range(1, len(x)) if not torch.equal(results[n][:n], results[n - 1])]


def normal(*shape, device="cpu", dtype=torch.float32):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(len(shape) + shape[0])).to(
        device, dtype
    )


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("what", ["product", "mean"])
def test_the_sizes_are_those_of_a_plain_loop(device, dtype, what):
    rows, width = (300, 4096) if device == "cuda" else (24, 512)
    x, w = normal(rows, width, device=device, dtype=dtype), normal(width, width, device=device, dtype=dtype)
    function = (lambda x: x @ w) if what == "product" else (lambda x: x.mean(-1))
    report = lastbit.invariance(function, x)
    sizes = named(report, "batch-sizes")
    assert sizes.boundaries == by_a_plain_loop(function, x)
    assert named(report, "neighbours").verdict == "pass"
    if sizes.boundaries and device == "cuda":
        assert sizes.kernel
        assert sizes.op == ("aten::mm" if what == "product" else "aten::mean")
        assert {cause.kind for cause in sizes.causes} <= {"changed-kernel", "launch-shape"}


def test_a_softmax_passes(device):
    report = lastbit.invariance(lambda x: torch.softmax(x, -1), normal(40, 1024, device=device))
    assert report, report
    assert report.results[0].inputs == "batch-sizes"


class SplitsFrom(torch.nn.Module):
    def __init__(self, size):
        super().__init__()
        self.size = size

    def forward(self, x):
        return x * 3 * 5 if len(x) < self.size else x * 15


def test_each_size_has_its_module(device):
    model = torch.nn.Sequential(
        torch.nn.ReLU(), torch.nn.Sequential(SplitsFrom(9)), SplitsFrom(4), torch.nn.Identity()
    )
    sizes = lastbit.invariance(model, normal(12, 3, 64, device=device)).results[0]
    assert (sizes.boundaries, sizes.module) == ([4, 9], "2")
    assert [cause.location.split(",")[0] for cause in sizes.causes] == ["2", "1.0"]
    assert 0 < sizes.relative_error < 1e-6
    assert "test_invariance.py" in sizes.stack[0]


@pytest.mark.parametrize("name", ["numpy", "torch", "jax.numpy"])
def test_a_mask_that_multiplies_leaks_only_with_nan(name):
    xp = pytest.importorskip(name)
    leak = lastbit.invariance(lambda x: x + 0 * xp.roll(x, 5, 0), xp.asarray(normal(7, 8).numpy())).results[0]
    assert (leak.inputs, leak.verdict, leak.causes[0].kind, leak.causes[0].basis) == (
        "neighbours",
        "fail",
        "leak",
        "removed",
    )
    assert "NaN" in leak.summary


def test_a_scale_over_the_batch_leaks_though_it_drops_nan():
    def scaled(x):
        return x / max(float(np.nanmax(np.abs(x))), 100)

    assert "huge values" in lastbit.invariance(scaled, normal(5, 8).numpy()).results[0].summary


def test_a_read_past_the_batch_leaks():
    def overruns(x):
        after = np.lib.stride_tricks.as_strided(x, (len(x) + 1, 8))[-1] if x.base is not None else 0
        return x + 0 * after

    assert "memory around the batch" in lastbit.invariance(overruns, normal(5, 8).numpy()).results[0].summary


def test_a_triton_kernel_that_leaks(gpu):
    from triton_subjects import masks_by_multiplying

    leak = lastbit.invariance(masks_by_multiplying, normal(9, 128, device="cuda")).results[0]
    assert leak.causes[0].kind == "leak"


def test_a_place_is_told_from_a_size_and_a_leak():
    def first_row_apart(x):
        return np.concatenate([x[:1] * np.float32(15), x[1:] * np.float32(3) * np.float32(5)])

    report = lastbit.invariance(first_row_apart, normal(6, 64).numpy())
    assert [(one.inputs, one.verdict) for one in report.results] == [
        ("positions", "fail"),
        ("batch-sizes", "pass"),
        ("neighbours", "pass"),
    ]


def test_variation_is_not_taken_for_either(device):
    model = torch.nn.Sequential(torch.nn.ReLU(), torch.nn.Dropout())
    (result,) = lastbit.invariance(model, normal(6, 64, device=device)).results
    assert (result.inputs, result.verdict, result.module, result.boundaries) == ("runs", "fail", "1", [])


def test_tokens_keywords_and_results_with_no_rows():
    table = normal(50, 8)

    def embed(ids, scale):
        return {"rows": table[ids] * scale, "loss": table[ids].sum(), "table": table}

    report = lastbit.invariance(embed, {"ids": torch.arange(40).reshape(10, 4), "scale": 2})
    assert report, report
    assert "2 arrays" in report.warnings[0]
    assert not lastbit.invariance(lambda ids: table[ids] + ids.max(), torch.arange(40).reshape(10, 4))


def test_a_size_that_raises_is_never_a_pass():
    def picky(x):
        assert len(x) != 3
        return x

    assert lastbit.invariance(picky, np.ones((5, 2))).results[0].verdict == "inconclusive"
    with pytest.raises(lastbit.InputError, match="first axis"):
        lastbit.invariance(np.sum, np.ones((5, 2)))


def test_the_command_takes_a_shape_or_a_file(command, tmp_path):
    source = "import numpy as np\ndef f(x): return np.multiply(x, 3) * 5 if len(x) < 6 else x * 15"
    np.save(tmp_path / "x.npy", normal(8, 32).numpy())
    for batch in ("--shape 8,32 --type f16", "--input x.npy"):
        status, results, errors = command(f"invariance m.py:f {batch}", m_py=source)
        assert (status, results[0]["boundaries"]) == (1, [6]), errors
    assert "--input FILE" in command("invariance m.py:f")[2]
