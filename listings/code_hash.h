// Tells whether two builds have the same machine code.
#pragma once

#include <string>

namespace lastbit {

// Of the code and the constants in an ELF file or a bundle, without the names and paths beside them. A
// cubin has sections for each kernel; those of kernels whose names end in `left_out` do not count.
std::string hash_of_code(const std::string& binary, const std::string& left_out = "");

}  // namespace lastbit
