"""The check of layers finds each kind of fault, and lets the right includes be."""

import sys

sys.path.insert(0, "scripts")
from check_layers import faults_in

assert (
    faults_in("probes/a.cpp", '#include "targets/target.h"\n#include <vector>\n#include "probes/b.h"') == []
)
assert faults_in("cli/a.cpp", 'fmt::print("x");') == []
for name, line in [
    ("reports/a.cpp", '#include "probes/engine/sweep.h"'),
    ("targets/a.cpp", 'text = "#include <subjects/kernels/words.h>";'),
    ("include/lastbit/a.h", '#include "support/text.h"'),
    ("support/a.cpp", '#include "../cli/session.h"'),
    ("cli/a.cpp", '#include "tests/harness.h"'),
    ("sparse/a.cpp", 'fmt::print("x");'),
    ("sparse/a.cpp", "std::exit(1);"),
]:
    assert len(faults_in(name, line)) == 1, line
