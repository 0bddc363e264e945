"""Scores `lastbit repeat` on the programs in this folder. It needs an NVIDIA GPU.

Each program opens with its truth, in comments:

    expect: KIND in KERNEL      once for each fault; KERNEL is a regular expression
    expect: KIND on the host
    expect: at-risk in KERNEL
    expect: pass
    remedy: PATTERN             which the first result's remedy must match
    link: FLAGS                 for nvcc
    environment: NAME=VALUE

A comment that says "cause" marks each line that may be blamed.
"""

import argparse
import collections
import concurrent.futures
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
SKIPPED = 77


def fields(source, name):
    return re.findall(rf"^(?://|#) {name}: (.*)$", source.read_text(), re.MULTILINE)


def command_for(source, options):
    if source.suffix == ".py":
        return ["python3", source]
    program = options.work / source.stem
    if not program.exists() or options.rebuild:
        flags = " ".join(fields(source, "link")).split()
        subprocess.run(
            ["nvcc", f"-arch={options.arch}", "-lineinfo", source, "-o", program, *flags], check=True
        )
    return [program]


def judge(source, results):
    """One of: right, unnamed, wrong cause, passed, blamed."""
    truths = [line.split(" ", 2) for line in fields(source, "expect")]
    verdict = results[0]["verdict"]
    if truths == [["pass"]]:
        return {"pass": "right", "fail": "blamed"}.get(verdict, "unnamed")
    if verdict == "pass" or (verdict == "allowed" and truths[0][0] != "at-risk"):
        return "passed"
    marked = [
        f"{source.name}:{number}"
        for number, line in enumerate(source.read_text().splitlines(), 1)
        if re.search(r"(//|#) cause$", line)
    ]
    named = set()
    for result in results:
        kernel = result.get("kernel", "")
        for cause in result.get("causes", []):
            kind = "at-risk" if result["verdict"] == "allowed" else cause["kind"]
            fits = [
                i
                for i, (own, where, name) in enumerate(truths)
                if own == kind and (re.search(name, kernel) if where == "in" else not kernel)
            ]
            if kind != "unknown" and not fits:
                return "wrong cause"
            if not marked or cause.get("location", "").endswith(tuple(marked)):
                named.update(fits)
    remedies = " ".join(cause.get("remedy", "") for cause in results[0].get("causes", []))
    has_remedy = all(re.search(pattern, remedies) for pattern in fields(source, "remedy"))
    return "right" if len(named) == len(truths) and has_remedy else "unnamed"


def score(source, options):
    command = command_for(source, options)
    if options.build_only:
        return "built"
    folder = options.work / f"{source.stem}.run"
    folder.mkdir(exist_ok=True)
    report = options.work / f"{source.stem}.json"
    start = time.monotonic()
    ran = subprocess.run(
        [options.lastbit, "repeat", "--json", report, "--", *command],
        cwd=folder,
        env=os.environ | dict(setting.split("=", 1) for setting in fields(source, "environment")),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    outcome = (
        judge(source, json.loads(report.read_text())["results"]) if ran.returncode in (0, 1, 3) else "unnamed"
    )
    printed = "" if outcome == "right" else ran.stdout + ran.stderr
    print(f"{outcome:12}{source.name} ({time.monotonic() - start:.0f} s)\n{printed}", end="", flush=True)
    return outcome


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("lastbit", type=lambda text: Path(text).resolve())
    parser.add_argument(
        "work", type=lambda text: Path(text).resolve(), help="a folder for programs and reports"
    )
    parser.add_argument("pattern", nargs="?", default="", help="only the programs whose names match")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--arch", default="native")
    parser.add_argument("--build-only", action="store_true")
    parser.add_argument("--rebuild", action="store_true")
    options = parser.parse_args()
    if not options.build_only and not Path("/dev/nvidiactl").exists():
        print("Skipped: needs an NVIDIA GPU.")
        return SKIPPED
    options.work.mkdir(parents=True, exist_ok=True)
    sources = [*sorted(HERE.glob("*.py")), *sorted(HERE.glob("*.cu"))]
    sources = [own for own in sources if fields(own, "expect") and re.search(options.pattern, own.name)]
    with concurrent.futures.ThreadPoolExecutor(options.jobs) as pool:
        outcomes = list(pool.map(lambda source: score(source, options), sources))
    counts = {
        is_sound: collections.Counter(
            outcome
            for source, outcome in zip(sources, outcomes, strict=True)
            if (fields(source, "expect") == ["pass"]) == is_sound
        )
        for is_sound in (False, True)
    }
    print(f"faulty: {dict(counts[False])}\nsound: {dict(counts[True])}")
    is_harmless = not {"wrong cause", "passed", "blamed"} & set(outcomes)
    return 0 if is_harmless and counts[False]["unnamed"] <= 0.05 * counts[False].total() else 1


if __name__ == "__main__":
    sys.exit(main())
