"""Runs the commands of one page's `sh` blocks in order, in a scratch folder that holds the examples.

A command must exit 0, unless its comment says "exits N". One whose comment says "needs ..." is left out
where that is missing; but under LASTBIT_REQUIRE=gpu, a missing GPU is a failure. A block that follows a line
"<!-- not run: REASON -->" is left out too. Links must lead somewhere.

Usage: run_commands.py PAGE BUILD_FOLDER
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
REQUIRED = os.environ.get("LASTBIT_REQUIRE", "")


def succeeds(*words):
    return subprocess.run(words, capture_output=True, check=False).returncode == 0


NEEDS = {
    "a GPU": lambda: succeeds("lastbit", "targets", "--target", "cuda"),
    "CUDA": lambda: shutil.which("nvcc"),
    "Open MPI": lambda: shutil.which("mpirun"),
}


def commands_of(text):
    for skipped, block in re.findall(r"(<!-- not run: .+ -->\n)?```sh\n((?s:.*?))```", text):
        if not skipped:
            yield from filter(None, block.replace("\\\n", " ").splitlines())


def script_for(commands):
    lines = []
    for command in commands:
        code, _, comment = command.partition("  #")
        need = re.search(r"needs (a GPU|CUDA|Open MPI)", comment)
        if need and not NEEDS[need[1]]():
            if need[1] == "a GPU" and REQUIRED == "gpu":
                sys.exit(f"LASTBIT_REQUIRE=gpu, and this command needs a GPU: {code.strip()}")
            print(f"skipped, for want of {need[1]}: {code.strip()}")
            continue
        status = re.search(r"exits (\d)", comment)
        shown = code.strip().replace("'", "'\\''")
        lines += [f"echo '$ {shown}'", code, f"test $? = {status[1] if status else 0} || exit 1"]
    return "\n".join(lines)


def anchors_of(page):
    headings = re.findall(
        r"^#+ (.*)", re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL), re.MULTILINE
    )
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for link in re.findall(r"\]\(([^)\s]+)\)", page.read_text()):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            yield link


def main():
    page, build = (Path(argument).resolve() for argument in sys.argv[1:])
    if REQUIRED not in ("", "gpu"):
        sys.exit(f"LASTBIT_REQUIRE takes gpu, not '{REQUIRED}'")
    if broken := list(broken_links(page)):
        sys.exit(f"broken links: {broken}")
    os.environ["PATH"] = f"{build}:{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "examples", Path(folder, "examples"))
        Path(folder, "build").symlink_to(build)
        script = script_for(commands_of(page.read_text()))
        sys.stdout.flush()
        sys.exit(
            subprocess.run(
                ["bash", "-c", script], cwd=folder, stdin=subprocess.DEVNULL, check=False
            ).returncode
        )


main()
