// The parts of the family of casts.
#pragma once

#include "probes/cells/cell_family.h"

namespace lastbit {

std::vector<Probe> cast_probes();
std::vector<Diagnosis> diagnose(const CastRule& rule, const Samples& samples);
Behaviour behaviour_of(const CastRule& rule, const Samples& samples);
std::string left_open(const CastRule& rule, const Sample& sample);

// The same samples, had the bits that the result's format does not use been zero.
Samples with_unused_bits_clear(const CastRule& rule, Samples samples);
// "the low 13 bits"
std::string unused_bits_text(const Format& format);

}  // namespace lastbit
