// Hashes all that a source could include, for a compiler that cannot say (NVRTC has no preprocess-only mode).
#pragma once

#include <map>
#include <optional>
#include <string>

#include "support/files.h"
#include "support/text.h"

namespace lastbit {

struct IncludeScan {
  // Of the text and all those files. Empty if the files cannot be known, as when a macro names a header or a
  // response file holds flags.
  std::optional<std::string> hash;
  // The files that start with a byte order mark, by the name that includes them.
  std::map<std::string, Path> marked;
};

// The folders that -I names.
Strings include_folders_in(const Strings& flags);

// Follows every #include and __has_include, whatever #if surrounds it, through the folders that the flags
// name.
IncludeScan scan_includes(const std::string& text, const Strings& flags);

}  // namespace lastbit
