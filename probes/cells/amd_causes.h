// Causes that only AMD's machine code and its modes can show.
#pragma once

#include <string>

#include "probes/cells/cell_family.h"

namespace lastbit {

// Runs the signalling NaNs that went wrong again, with the kernel's IEEE bit cleared. There is a sample for
// each of the tally's members.
void try_without_ieee_mode(CellTally& tally, Device& device, const CompiledSubject& compiled, unsigned lane,
                           const Samples& samples);
// If they all came right so, says that in their cause.
void blame_ieee_mode(Result& result, const Specification& specification, const Samples& samples,
                     const std::string& mnemonic);

}  // namespace lastbit
