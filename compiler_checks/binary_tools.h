// The outside programs that read compiled code, and what they need to be told of an ELF file.
#pragma once

#include <elf.h>

#include <string>

#include "listings/listing.h"
#include "support/files.h"

namespace lastbit {

// Each throws Unavailable, saying what to install.
std::string nvidia_tool(const std::string& name);
std::string llvm_tool();

// Throws InputError if the program fails.
std::string output_of(const Strings& words, const Path& folder = {});

// Throws InputError unless the header and every section lie within the file.
Elf64_Ehdr checked_elf_header(std::string_view bytes);

// One kernel of a cubin that may hold hundreds.
Listing kernel_listing(std::string_view cubin, const std::string& symbol);

}  // namespace lastbit
