// Tells whether two builds have the same machine code.
#pragma once

#include <string>

namespace lastbit {

// Of the code and the constants in an ELF file or a bundle, without the names and paths beside them.
std::string hash_of_code(const std::string& binary);

}  // namespace lastbit
