// Causes that only AMD's machine code and its modes can show.
#pragma once

#include <string>

#include "probes/findings.h"
#include "probes/subject.h"

namespace lastbit {

// If signalling NaNs go wrong, and come right once the kernel's IEEE bit is cleared, says so in their cause.
void blame_ieee_mode(Result& result, Device& device, const CompiledProbe& compiled, unsigned lane,
                     const Specification& specification, const Samples& samples);

// If the kernel lost the sign of a zero and has a mixed-precision fma, says so in that cause.
void blame_mixed_fma(Result& result, const std::string& binary, const std::string& kernel);

}  // namespace lastbit
