// Turns the addresses on a program's call stack into its source lines, while its binaries are still at hand.
#pragma once

#include "support/text.h"

namespace lastbit::drift {

// For each frame such as "@0x11a4 /path/to/program" that addr2line can name, a record of wire::Type::symbol.
Strings symbols_of(const Strings& frames);

}  // namespace lastbit::drift
