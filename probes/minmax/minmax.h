// The parts of the family of min and max.
#pragma once

#include "probes/cells/cell_family.h"

namespace lastbit {

std::vector<Probe> minmax_probes();
std::vector<Diagnosis> diagnose(const MinMaxRule& rule, const Samples& samples);
Behaviour behaviour_of(const MinMaxRule& rule, const Samples& samples);

// The operands of the input set "constants".
std::vector<std::uint64_t> folding_constants(const Format& format);

}  // namespace lastbit
