// Hashes all that a source could include, for a compiler that cannot say (NVRTC has no preprocess-only mode).
#pragma once

#include <optional>
#include <string>

#include "support/text.h"

namespace lastbit {

// Follows every #include and __has_include, whatever #if surrounds it, through the folders that the flags
// name. Empty if a macro names a header, as then the files cannot be known.
std::optional<std::string> hash_with_includes(const std::string& text, const Strings& flags);

}  // namespace lastbit
