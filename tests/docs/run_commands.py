"""Runs the commands of one page's `sh` blocks in order, in a scratch folder that holds the examples.

A command must exit 0, unless its comment says "exits N". One whose comment says "needs ..." is left out
where that is missing; but under LASTBIT_REQUIRE=gpu, a missing GPU is a failure. A block that follows a line
"<!-- not run: REASON -->" is left out too. Links must lead somewhere.

A `text` block right after an `sh` block must be what the last command prints, apart from line breaks, the
machine's name, times and commit hashes. A line "..." stands for any lines. If the command's comment says
"varies", numbers may differ too. With --update, a block that does not match is replaced by the real output.

Usage: run_commands.py PAGE BUILD_FOLDER [--update]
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
BLOCKS = re.compile(r"(<!-- not run: .+ -->\n)?```sh\n((?s:.*?))```(?:\s*```text\n((?s:.*?))```)?")


def succeeds(*words):
    return subprocess.run(words, capture_output=True, check=False).returncode == 0


NEEDS = {
    "a GPU": lambda: succeeds("lastbit", "targets", "--target", "cuda"),
    "CUDA": lambda: shutil.which("nvcc"),
    "PyTorch on a GPU": lambda: succeeds("python3", "-c", "import torch; torch.ones(1).cuda()"),
    "Open MPI": lambda: shutil.which("mpirun"),
}


def script_for(block, output):
    """The shell lines for one block. Its last command's output goes to the file `output`."""
    lines = []
    commands = block.replace("\\\n", " ").splitlines()
    for number, command in enumerate(commands, 1):
        code, _, comment = command.partition("  #")
        need = re.search(r"needs (a GPU|CUDA|Open MPI|PyTorch on a GPU)", comment)
        if need and not NEEDS[need[1]]():
            if need[1] == "a GPU" and REQUIRED == "gpu":
                sys.exit(f"LASTBIT_REQUIRE=gpu, and this command needs a GPU: {code.strip()}")
            print(f"skipped, for want of {need[1]}: {code.strip()}")
            continue
        status = re.search(r"exits (\d)", comment)
        shown = code.strip().replace("'", "'\\''")
        file = output if number == len(commands) else output.with_name("other")
        lines += [
            f"echo '$ {shown}'",
            f"{{ {code}\n}} >'{file}' 2>&1",
            f"test $? = {status[1] if status else 0} || {{ cat '{file}'; exit 1; }}",
        ]
    return lines


def comparable(text, varies):
    text = re.sub(r"^(cpu|cuda|amdgpu:\w+): .*\n(.+\n)*", "", text, flags=re.MULTILINE)
    text = re.sub(
        r"[\d.]+ [mu]?s\b|\([\d.]+x\)|\b[0-9a-f]{10}\b|\S*/(?=examples/)", "", " ".join(text.split())
    )
    return (
        re.sub(r"0x[0-9a-f.]+(p[-+]\d+)?|\d[\d,.]*(e[-+]\d+)?", "N", text).replace("ULPs", "ULP")
        if varies
        else text
    )


def matches(expected, printed, varies):
    parts = re.split(r"^\.\.\.\n", expected, flags=re.MULTILINE)
    pattern = ".*".join(re.escape(comparable(part, varies)) for part in parts)
    return re.fullmatch(pattern, comparable(printed, varies)) is not None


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


def stale_outputs(text, build, scratch):
    """Runs the page, and yields each block whose output is no longer what is printed, with what is."""
    folder = scratch / "project"
    shutil.copytree(ROOT / "examples", folder / "examples")
    (folder / "build").symlink_to(build)
    (folder / "reports").symlink_to(ROOT / "reports")
    blocks = {scratch / f"output-{block.start()}": block for block in BLOCKS.finditer(text) if not block[1]}
    script = [line for output, block in blocks.items() for line in script_for(block[2], output)]
    sys.stdout.flush()
    if subprocess.run(
        ["bash", "-c", "\n".join(script)], cwd=folder, stdin=subprocess.DEVNULL, check=False
    ).returncode:
        sys.exit("that command gave another exit status than the page states")
    for output, block in blocks.items():
        if block[3] is not None and output.exists():
            printed = output.read_text().replace(f"{folder}/", "")
            if not matches(block[3], printed, "varies" in block[2].splitlines()[-1].partition("  #")[2]):
                yield block, printed


def main():
    page, build = (Path(argument).resolve() for argument in sys.argv[1:3])
    if REQUIRED not in ("", "gpu"):
        sys.exit(f"LASTBIT_REQUIRE takes gpu, not '{REQUIRED}'")
    if broken := list(broken_links(page)):
        sys.exit(f"broken links: {broken}")
    os.environ |= {"PATH": f"{build}:{os.environ['PATH']}", "COLUMNS": "100"}
    text = page.read_text()
    with tempfile.TemporaryDirectory() as scratch:
        stale = list(stale_outputs(text, build, Path(scratch)))
    if "--update" in sys.argv:
        for block, printed in reversed(stale):
            text = text[: block.start(3)] + printed + text[block.end(3) :]
        page.write_text(text)
    elif stale:
        sys.exit(
            "".join(
                f"\n{block[2]}no longer prints what the page shows, but:\n{printed}"
                for block, printed in stale
            )
        )


main()
