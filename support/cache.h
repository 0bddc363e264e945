// A folder of build products, named by content hash and safe to share between processes. They get loaded as
// code, so the folder is closed to other users.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include "support/files.h"

namespace lastbit {

// $LASTBIT_CACHE, else $XDG_CACHE_HOME/lastbit, else ~/.cache/lastbit. If that is another user's, or holds
// other files, a folder of this user's inside it. Where there can be neither, a scratch folder that lasts as
// long as the process that first asked. Throws InputError for a bad $LASTBIT_CACHE_MIB.
const Path& cache_folder();

// The bytes stored under the key, made and stored first if they are absent or damaged. The key is a hash.
std::string cached(const std::string& key, const std::function<std::string()>& make);

// What has gone longest without this is the first to be removed.
void mark_as_used(const Path& entry);

// Source files that travel inside the program (see lastbit_embed in cmake/Folders.cmake).
struct EmbeddedFile {
  std::string_view name;  // Relative to the project's root.
  std::string_view text;
};

// A folder in the cache that holds the files under their names, for a compiler's include path.
Path unpack(std::span<const EmbeddedFile> files);

}  // namespace lastbit
