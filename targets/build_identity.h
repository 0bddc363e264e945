// Tells whether two runs, perhaps on different days or machines, ran the same code.
#pragma once

#include <string>

#include "targets/device.h"

namespace lastbit {

// Opens what stands for the binary of a Python function.
inline constexpr std::string_view python_mark = "python";

// A hash of the machine code and of the libraries that it loads. If the compilers' own run-time libraries are
// among those, a "+" and their hash follow.
std::string identity_of_build(const Device& device, const std::string& binary);

}  // namespace lastbit
