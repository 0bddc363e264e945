// Causes that only AMD's machine code and its modes can show.
#pragma once

#include <string>

#include "probes/engine/tally.h"
#include "probes/subject.h"

namespace lastbit {

// Runs the signalling NaNs that went wrong again, with the kernel's IEEE bit cleared. There is a sample for
// each of the tally's members.
void try_without_ieee_mode(CellTally& tally, Device& device, const CompiledProbe& compiled, unsigned lane,
                           const Specification& specification, const Samples& samples);
// If they all came right so, says that in their cause.
void blame_ieee_mode(Result& result, const Specification& specification, const Samples& samples,
                     const std::string& mnemonic);

// If the kernel lost the sign of a zero and has a mixed-precision fma, says so in that cause.
void blame_mixed_fma(Result& result, const std::string& binary, const std::string& kernel);

}  // namespace lastbit
