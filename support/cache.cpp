#include "support/cache.h"

#include <unistd.h>

#include "support/errors.h"
#include "support/hash.h"

namespace lastbit {
namespace {

Path preferred_folder() {
  if (Path own = environment_variable("LASTBIT_CACHE"); !own.empty()) return own;
  if (const Path xdg = environment_variable("XDG_CACHE_HOME"); !xdg.empty()) return xdg / "lastbit";
  if (const Path home = environment_variable("HOME"); !home.empty()) return home / ".cache" / "lastbit";
  return {};
}

Path usable_folder() {
  const Path folder = preferred_folder();
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  if (access((folder / ".").c_str(), W_OK) == 0 && !folder.empty()) return std::filesystem::absolute(folder);
  static const ScratchFolder scratch;
  return scratch.path();
}

}  // namespace

const Path& cache_folder() {
  static const Path folder = usable_folder();
  return folder;
}

// An entry is the hash of its bytes, then the bytes.
std::string cached(const std::string& key, const std::function<std::string()>& make) {
  const Path entry = cache_folder() / key;
  const std::size_t seal = hash_of("").size();
  if (access(entry.c_str(), R_OK) == 0) {
    const std::string stored = read_file(entry);
    if (stored.size() >= seal && stored.starts_with(hash_of(std::string_view(stored).substr(seal)))) {
      return stored.substr(seal);
    }
  }
  std::string bytes = make();
  try {
    write_file(entry, hash_of(bytes) + bytes);
  } catch (const InputError&) {
    return bytes;  // A full disk costs only speed.
  }
  return bytes;
}

}  // namespace lastbit
