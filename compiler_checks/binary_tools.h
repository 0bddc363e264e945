// The outside programs that read compiled code.
#pragma once

#include <string>

#include "listings/listing.h"
#include "support/files.h"

namespace lastbit {

// Each throws Unavailable, saying what to install.
std::string nvidia_tool(const std::string& name);
std::string llvm_tool();

// Throws InputError if the program fails.
std::string output_of(const Strings& words, const Path& folder = {});

// One kernel of a cubin that may hold hundreds.
Listing kernel_listing(std::string_view cubin, const std::string& symbol);

}  // namespace lastbit
