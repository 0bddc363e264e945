// A folder of build products, named by content hash and safe to share between processes.
#pragma once

#include <functional>
#include <string>

#include "support/files.h"

namespace lastbit {

// $LASTBIT_CACHE, else $XDG_CACHE_HOME/lastbit, else ~/.cache/lastbit. Where that cannot be written, a
// scratch folder that lasts as long as the process that first asked.
const Path& cache_folder();

// The bytes stored under the key, made and stored first if they are absent or damaged.
std::string cached(const std::string& key, const std::function<std::string()>& make);

}  // namespace lastbit
