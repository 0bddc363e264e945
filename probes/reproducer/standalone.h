// Makes a piece of source stand alone, by writing out in place the headers that no compiler brings.
#pragma once

#include <string>

#include "support/files.h"
#include "support/text.h"

namespace lastbit {

// Those are lastbit's own, and the user's: beside the file that includes them, or in a folder that a -I among
// the flags names. For NVRTC they are the stand-ins for the standard headers too. Unless it `abridges`,
// the text gets the whole adapter.
std::string standalone(const std::string& text, const Strings& flags, bool for_nvrtc, bool abridges = true);

}  // namespace lastbit
