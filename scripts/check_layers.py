"""Checks that each folder includes only those before it, and that only the programs print or exit."""

import re
import sys
from pathlib import Path

LAYERS = (
    "support",
    "semantics",
    "reports",
    "listings",
    "targets",
    "subjects",
    "causes",
    "probes",
    "compiler_checks",
    "sparse",
    "drift",
    "api",
    "cli",
    "python",
)
OUTSIDE = ("tests", "bench", "examples")
# Besides cli/: helper programs, and code that runs inside other programs.
MAY_PRINT = (
    "cli/",
    "listings/llvm/",
    "targets/hip/rtc/",
    "drift/recorder/",
    "probes/reproducer/program.h",
    "targets/shims/",
)

# In strings too, since those are compiled at run time.
INCLUDE = re.compile(r'#\s*include\s*\\?[<"]([^>"\s]+)')
PRINTS = re.compile(r"\b(std::c(out|err|log)|fmt::print(ln)?\(|f?printf\(|f?puts\(|(?<!_)exit\()")


def faults_in(name: str, text: str) -> list[str]:
    folder = name.split("/")[0]
    allowed = LAYERS[: LAYERS.index(folder) + 1] if folder in LAYERS else ()
    faults = []
    for number, line in enumerate(text.splitlines(), 1):
        code = line.split("//")[0]
        for header in INCLUDE.findall(code):
            used = header.split("/")[0]
            if used == ".." or (used in LAYERS + OUTSIDE and used not in allowed):
                faults.append(f"{name}:{number}: {folder}/ may not include {header}")
        if PRINTS.search(code) and not name.startswith(MAY_PRINT):
            faults.append(f"{name}:{number}: only cli/ may print or exit")
    return faults


def main() -> int:
    root = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
    faults = [
        fault
        for folder in (*LAYERS, "include")
        for path in sorted((root / folder).rglob("*"))
        if path.suffix in (".h", ".cpp", ".cu", ".cuh")
        for fault in faults_in(path.relative_to(root).as_posix(), path.read_text())
    ]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
