"""Scores `find-nan`, and `diff` of recordings, on the programs in this folder. It needs an NVIDIA GPU."""

import argparse
import concurrent.futures
import json
import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
SKIPPED = 77

# What each result must say, as regular expressions.
NANS = {
    "nans.py forward": [
        {"kind": "invalid-operation", "module": "odd", "op": "log", "phase": "forward", "step": "2"}
    ],
    "nans.py backward": [
        {"module": "odd", "op": "Sqrt", "phase": "backward", "step": "0"},
        {"kind": "invalid-operation"},
    ],
    "nans.py optimizer": [{"phase": "optimizer", "op": "addcdiv", "step": "0"}],
    "nans.py overflow": [{"kind": "overflow", "module": "1", "format": "f16"}, {"kind": "invalid-operation"}],
    "nans.py triton_softmax": [{"kind": "overflow", "kernel": "naive_softmax", "module": "odd"}],
    "nans.py graph": [{"kind": "invalid-operation", "module": "odd", "op": "acos", "summary": "in a graph"}],
    "nans.py compiled": [{"kind": "invalid-operation", "kernel": "triton.*rsqrt", "step": "1"}],
    "nans.py from_host": [{"kind": "changed-input", "step": "1", "summary": "host sends 1 NaN"}],
    "nans.py masked_row": [{"kind": "invalid-operation", "module": "odd", "op": "softmax"}],
    "nans.py tokens": [{"kind": "invalid-operation", "module": "odd", "op": "div"}, {"module": "last"}],
    "nans.py checkpointed": [{"module": "0.inner.odd", "phase": "backward"}, {"kind": "invalid-operation"}],
    "nans.py empty_mean": [{"op": "mean"}],
    "nans.py warned": [{"kind": "changed-input", "summary": "host sends 1 NaN"}],
    "nans.py equal_pair": [{"kind": "invalid-operation", "kernel": "triton"}],
    "nans.py resumed": [{"kind": "invalid-operation", "op": "sqrt_"}],
    "nans.cu zero_length": [
        {"kind": "invalid-operation", "kernel": "normalise", "module": "normalise vectors"}
    ],
    "nans.cu unstable": [{"kind": "overflow", "kernel": "diffuse"}, {"kind": "invalid-operation"}],
    "nans.py log_of_zero": [{"kind": "invalid-operation", "op": "log"}],
    "nans.py empty_class": [{"kind": "invalid-operation", "op": "div"}],
    "nans.py zero_temperature": [{"kind": "changed-input", "op": "div"}],
    "nans.py certain_logit": [{"kind": "invalid-operation", "op": "logit"}],
    "nans.py least_quantile": [{"kind": "invalid-operation", "op": "ndtri"}],
    "nans.py compiled_decay": [{"kind": "overflow", "kernel": "triton"}],
    **{
        f"nans.cu {name}": [{"kind": kind, "kernel": "add_term"}]
        for kind, names in {
            "overflow": "ramp half_ramp index_exponential index_power index_tower "
            "mask_and_overflow given_and_overflow",
            "invalid-operation": "index_divisor count_divisor index_logarithm",
        }.items()
        for name in names.split()
    },
    "arrays.py jax_empty_segment": [{"kind": "invalid-operation", "kernel": "divide"}],
    "arrays.py cupy_log": [{"kind": "invalid-operation", "kernel": "log"}],
    "arrays.py jax_sqrt": [{"kind": "invalid-operation", "kernel": "sqrt"}],
}
HEALTHY = [
    *(
        f"nans.py healthy_{name}"
        for name in ("attention", "scaler", "guarded", "filter", "resnet", "vit", "generation", "lstm")
    ),
    "nans.py healthy_compiled_masks",
    "nans.py healthy_threshold",
    *(f"nans.cu healthy_{name}" for name in ("padding", "sentinels", "far_sentinel", "masked_logarithm")),
    *(f"nans.cu healthy_{name}_mask" for name in ("causal", "half", "double", "zero", "threshold", "given")),
    "arrays.py healthy_jax",
    "arrays.py healthy_jax_logits",
]
# Far past the range of f32, powf returns a constant, which a replay cannot tell from a mask's.
UNDECIDED = ["nans.cu index_tower"]
# A first run tunes its kernels, so a second would have other launches.
TUNED = ["nans.py healthy_compiled_masks"]
# The kind of each change. Its module and its size come from hooks.
CHANGES = {
    "resnet18 tf32": "reduced-precision",
    "resnet18 eps": "changed-input",
    "resnet18 autocast": "reduced-precision",
    "vit_tiny_patch16_224 tf32_matmul": "reduced-precision",
    "vit_tiny_patch16_224 tanh": "changed-kernel",
    "vit_tiny_patch16_224 warmed": "changed-input",
}


def results_of(options, label, *words):
    report = options.work / f"{label}.json"
    ran = subprocess.run(
        [options.lastbit, words[0], "--json", report, *words[1:]], capture_output=True, text=True
    )
    (options.work / f"{label}.txt").write_text(ran.stdout + ran.stderr)
    results = json.loads(report.read_text())["results"] if ran.returncode in (0, 1, 3) else [{}]
    return [{**result, "kind": result.get("causes", [{}])[0].get("kind")} for result in results]


def misses(result, wanted):
    return [
        f"{key} is {result.get(key)}"
        for key, pattern in wanted.items()
        if not re.search(pattern, str(result.get(key)))
    ]


def score_nans(options, case):
    file, name = case.split()
    command = [options.work / "nans", name] if file.endswith(".cu") else ["python3", HERE / file, name]
    if case in TUNED:
        subprocess.run(command, capture_output=True, check=True)
    results = results_of(options, name, "find-nan", "--", *command)
    if case in HEALTHY:
        return misses(results[0], {"verdict": "pass"})
    wrong = misses(results[0], {"verdict": "inconclusive" if case in UNDECIDED else "fail"})
    for result, wanted in zip([*results, {}], NANS[case], strict=False):
        wrong += misses(result, wanted)
    for number, line in enumerate((HERE / file).read_text().splitlines(), 1):
        if line.endswith(f" maker {name}"):
            wrong += misses({"frame": results[0].get("stack", [""])[0]}, {"frame": f"{file}:{number} "})
    return wrong


def run_model(options, case):
    command = ["python3", HERE / "vision.py", *case.split()]
    stem = options.work / case.replace(" ", "-")
    subprocess.run([options.lastbit, "record", "-o", f"{stem}.rec", "--", *command], capture_output=True)
    subprocess.run([*command, f"{stem}.pt"], capture_output=True)
    return stem


def score_change(options, case, plain):
    import torch

    stems = [run_model(options, case), plain.result()][::-1]
    label, was, now = next(
        (label, was.double(), now.double())
        for (label, was), (_, now) in zip(*(torch.load(f"{stem}.pt") for stem in stems), strict=True)
        if not torch.equal(was, now)
    )
    error = ((now - was).norm() / was.norm()).item()
    first = results_of(options, stems[1].name, "diff", *(f"{stem}.rec" for stem in stems))[0]
    size = first.get("relative_error", 0)
    print(f"{case}: hooks give {label} and {error:.2g}; diff gives {first.get('module')} and {size:.2g}")
    wrong = misses(first, {"module": f"^{label}$", "kind": CHANGES[case], "phase": "forward"})
    return wrong if 0.5 < size / error < 2 else [*wrong, "the size is off"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lastbit", type=lambda text: Path(text).resolve())
    parser.add_argument(
        "work", type=lambda text: Path(text).resolve(), help="a folder for programs and reports"
    )
    parser.add_argument("pattern", nargs="?", default="", help="only the cases whose names match")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    if not Path("/dev/nvidiactl").exists():
        print("Skipped: needs an NVIDIA GPU.")
        return SKIPPED
    options.work.mkdir(parents=True, exist_ok=True)
    if not (options.work / "nans").exists():
        subprocess.run(
            ["nvcc", "-arch=native", "-g", HERE / "nans.cu", "-o", options.work / "nans"], check=True
        )
    cases = [case for case in (*CHANGES, *NANS, *HEALTHY) if re.search(options.pattern, case)]
    with concurrent.futures.ThreadPoolExecutor(options.jobs) as pool:
        models = {case.split()[0] for case in cases if case in CHANGES}
        plain = {model: pool.submit(run_model, options, f"{model} plain") for model in models}

        def score(case):
            wrong = (
                score_change(options, case, plain[case.split()[0]])
                if case in CHANGES
                else score_nans(options, case)
            )
            print(f"{'wrong' if wrong else 'right':8}{case} {'; '.join(wrong)}", flush=True)
            return not wrong

        outcomes = list(pool.map(score, cases))
    print(f"{sum(outcomes)} of {len(outcomes)} are right")
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
