// Finds out why a function is wrong on an input by running it there in the other rounding modes, and reading
// IEEE 754's exception flags. Only the cpu has either, so a GPU's function is built for the cpu too, and
// counts only on inputs for which both give the same result.
#pragma once

#include "probes/engine/counter.h"
#include "probes/functions/error_tally.h"

namespace lastbit {

// Sets the mechanism of each wrong input that the tally keeps. A function may crash or hang in a mode that it
// was not written for, so that happens in a worker; the inputs that were not reached stay as they are.
void try_mechanisms(ErrorTally& tally, const Instruments& with, const Probe& probe,
                    const CompiledSubject& compiled, unsigned lane);

}  // namespace lastbit
