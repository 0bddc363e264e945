"""Runs commands on a job and on one ten times its size, and prints how time and memory grow.

Usage, from the project's root: scaling.py LASTBIT cpu|cuda [PART OF A NAME...]
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

LASTBIT, TARGET, *CHOSEN = sys.argv[1:]
SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)


def saved(name: str, text: str) -> str:
    (FOLDER / name).write_text(text)
    return str(FOLDER / name)


def measured(arguments: str) -> tuple[float, float, int]:
    """Seconds, the MiB of the largest process, and the exit status."""
    start = time.perf_counter()
    # A child of this process would start with its peak memory, so a small one stands between.
    ran = subprocess.run(
        [sys.executable, "-Sc", PEAK, LASTBIT, *shlex.split(arguments)], capture_output=True, check=True
    )
    kibibytes, status = map(int, ran.stdout.split())
    if status not in (0, 1, 3):
        sys.exit(f"lastbit {arguments[:200]} exits {status}: {ran.stderr.decode()[-500:]}")
    return time.perf_counter() - start, kibibytes / 1024, status


PEAK = """import resource, subprocess, sys
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, status)"""


def first_inputs(count: int) -> str:
    last = np.array(0x3C000000 + count, np.uint32).view(np.float32)
    return f"--range 0x1p-7:{float(last).hex()} --target {TARGET}"


def arrays(count: int) -> str:
    x = np.random.default_rng(1).standard_normal((count, 100_000), np.float32)
    for name, factor in ("a", 1), ("b", 1.0000002):
        np.savez(FOLDER / name, **{f"layer{i}": row * np.float32(factor) for i, row in enumerate(x)})
    return f"diff {FOLDER}/a.npz {FOLDER}/b.npz"


def logs(count: int) -> str:
    texts = ("".join(f"step {i} loss {1 / (i + 3) + e:.9f}\n" for i in range(count)) for e in (0, 1e-9))
    return "diff " + " ".join(saved(f"{i}.log", text) for i, text in enumerate(texts))


def surveys(count: int) -> str:
    whole = json.loads(Path("reports/baselines/h100.json").read_text())
    whole["results"] = [r | {"subject": f"{r['subject']}{i}"} for i in range(count) for r in whole["results"]]
    return saved("report.json", json.dumps(whole))


def report(count: int) -> str:
    path = surveys(count)
    return f"report {path} --baseline {path} --html {FOLDER}/report{count}.html"


def builds(functions: int, statements: int) -> str:
    body = "".join(f"x = x * p[{i}] + p[{i + 1}];" for i in range(statements))
    source = "".join(
        f"float f{i}(const float* p) {{ float x = {i}; {body} return x; }}\n" for i in range(functions)
    )
    for mode in "off", "fast":
        flags = ["-O1", "-fexpensive-optimizations", "-g", "-mfma", f"-ffp-contract={mode}", "-c"]
        subprocess.run(["c++", *flags, saved("code.cpp", source), "-o", FOLDER / f"{mode}.o"], check=True)
    return f"inspect {FOLDER}/off.o {FOLDER}/fast.o"


def invariance(width: int) -> str:
    path = saved("rows.py", "import numpy as np\ndef f(x): return np.exp(x).sum(axis=1)\n")
    return f"invariance {path}:f --shape 256,{width} --type f32"


def launches(count: int, side: int = 0) -> str:
    program = FOLDER / "launches"
    if not program.exists():
        subprocess.run(["nvcc", "-arch=native", "bench/launches.cu", "-o", program], check=True)
    return f"-- {program} {count} {side}"


def recordings(count: int) -> str:
    for side in 0, 1:
        measured(f"record -o {FOLDER}/{side}.rec {launches(count, side)}")
    return f"diff {FOLDER}/0.rec {FOLDER}/1.rec"


SILU = "check examples/silu.h:silu_by_reciprocal"
ON = f"--target {TARGET}"
PLAINLY = f"--flag-set default {ON}"
CASES: list[tuple[str, int, Callable[[int], str]]] = [
    ("check of an expression, inputs", 1 << 24, lambda n: f"{SILU} --as 'x/(1+exp(-x))' {first_inputs(n)}"),
    (
        "check --against, inputs",
        1 << 24,
        lambda n: f"{SILU} --against examples/silu.h:silu {first_inputs(n)}",
    ),
    (
        "check of a sum, terms",
        1600,
        lambda n: f"check examples/lane_sum.h:lane_sum --as sum.f32 --length {n} {ON}",
    ),
    (
        "sparse --routine, rows",
        300 if TARGET == "cpu" else 50_000,
        lambda n: f"sparse powerlaw:{n} --routine examples/spmv.cu:atomic --as spmv --type f32 {PLAINLY}",
    ),
    (
        "sparse in c64, rows",
        500 if TARGET == "cpu" else 5000,
        lambda n: f"sparse powerlaw:{n} --kernel 'sp[ms]*' --type c64 {PLAINLY}",
    ),
]
if TARGET == "cpu":
    CASES += [
        ("explain of a mean, terms", 1600, lambda n: f"explain mean(x) x=fill(0.1,{n}) --got 0.1"),
        ("invariance, width", 1000, invariance),
        ("diff of archives, arrays", 100, arrays),
        ("diff of logs, lines", 200_000, logs),
        ("report as text, surveys", 10, lambda n: f"report {surveys(n)}"),
        ("report with a baseline, surveys", 10, report),
        ("inspect of two builds, functions", 200, lambda n: builds(n, 10)),
        ("inspect of two builds, statements", 200, lambda n: builds(1, n)),
        ("repeat, lines", 100_000, lambda n: f"repeat -- seq 0.5 {n}"),
    ]
else:
    CASES += [
        ("record, launches", 3000, lambda n: f"record -o {FOLDER}/a.rec {launches(n)}"),
        ("diff of recordings, launches", 3000, recordings),
        ("find-nan, launches", 3000, lambda n: f"find-nan {launches(n, 2)}"),
        ("repeat, launches", 1000, lambda n: f"repeat {launches(n)}"),
    ]


def main() -> None:
    os.environ.setdefault("LASTBIT_CACHE", str(FOLDER / "cache"))
    os.environ.setdefault("LASTBIT_PYTHON", sys.executable)
    for name, size, arguments_for in CASES:
        if CHOSEN and not any(part in name for part in CHOSEN):
            continue
        usual = arguments_for(size)
        measured(usual)  # Fills the cache.
        seconds, memory, status = measured(usual)
        more_seconds, more_memory, _ = measured(arguments_for(10 * size))
        print(
            f"{name:36}{size:>11,}{seconds:7.2f} s{memory:6.0f} MiB; at ten times, "
            f"{more_seconds / seconds:.1f} times as long and {more_memory / memory:.1f} times the memory; "
            f"status {status}",
            flush=True,
        )


if __name__ == "__main__":
    main()
