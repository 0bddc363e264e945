// The shared libraries that a host binary loads.
#pragma once

#include <string>

#include "support/files.h"
#include "support/text.h"

namespace lastbit {

// Whether it is one of the libraries that come with the C and C++ compilers, such as libm.so.6.
bool is_runtime_library(const Path& library);

// The names of those that it asks for itself.
Strings needed_libraries(const std::string& binary);
// The symbols that it must find in them.
Strings imported_symbols(std::string_view binary);

// The files that the loader would open for it here and now, with those that they need in turn. None of their
// code is run. Throws Unavailable if one is missing.
std::vector<Path> loaded_libraries(const std::string& binary);

// The libraries that it may open for itself while it runs: if it calls dlopen, each file that one of its
// strings names, as a path, on LD_LIBRARY_PATH, or in `folder`.
std::vector<Path> libraries_opened_by_name(std::string_view binary, const Path& folder);

}  // namespace lastbit
