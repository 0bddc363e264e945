// Source files that travel inside the program (see lastbit_embed in cmake/Folders.cmake).
#pragma once

#include <span>
#include <string_view>

#include "support/files.h"

namespace lastbit {

struct EmbeddedFile {
  std::string_view name;  // Relative to the project's root.
  std::string_view text;
};

// A folder in the cache that holds the files under their names, for a compiler's include path.
Path unpack(std::span<const EmbeddedFile> files);

}  // namespace lastbit
