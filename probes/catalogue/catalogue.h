// The built-in probes of every target.
#pragma once

#include <string>
#include <vector>

#include "probes/engine/probe.h"

namespace lastbit {

// Min and max first, then the casts, then arithmetic and math functions, each in the order of their ids.
const std::vector<Probe>& catalogue();

// Whether the glob matches the probe's id, in any of its spellings.
bool id_matches(const std::string& pattern, const Probe& probe);

// The functions of include/lastbit/ as probes. They belong to several families.
std::vector<Probe> header_probes();

}  // namespace lastbit
