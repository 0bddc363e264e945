// Finds the CUDA Toolkit's files.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/files.h"
#include "targets/compiler.h"

namespace lastbit {

// $CUDA_HOME or $CUDA_PATH alone if one is set. Otherwise the folder above nvcc's, then /usr/local/cuda.
std::vector<Path> toolkit_roots();

// The folders with the headers of the first of these toolkits that has any; empty if none has.
std::vector<Path> toolkit_include_folders(const std::vector<Path>& roots = toolkit_roots());

// What Clang needs in order to use the toolkit.
Strings clang_toolkit_flags();

// One feature for each header of number formats that is installed, named as the header is.
Features toolkit_header_features(const std::vector<Path>& folders = toolkit_include_folders());
// The same, with "cuda" and each of "sm_80", "sm_89" and "sm_90" that the architecture reaches.
Features gpu_features(const std::vector<Path>& folders, const std::string& architecture);

// Names to try with the loader, best first: the toolkit's copy, then each major version on the search path.
Strings toolkit_library_names(const std::string& stem);

// On PATH, or in a toolkit.
std::optional<Path> find_toolkit_program(const std::string& name);

}  // namespace lastbit
