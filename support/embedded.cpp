#include "support/cache.h"

#include "support/errors.h"
#include "support/hash.h"

namespace lastbit {

Path unpack(std::span<const EmbeddedFile> files) {
  Strings contents;
  for (const EmbeddedFile& file : files) append(contents, {std::string(file.name), std::string(file.text)});
  Path folder = cache_folder() / ("source-" + hash_of_all(contents).substr(0, 12));
  for (const EmbeddedFile& file : files) {
    const Path path = folder / file.name;
    std::error_code ignored;
    if (std::filesystem::is_regular_file(path, ignored) && read_file(path) == file.text) continue;
    if (std::filesystem::is_directory(path, ignored)) std::filesystem::remove_all(path, ignored);
    std::filesystem::create_directories(path.parent_path(), ignored);
    try {
      write_file(path, file.text);
    } catch (const InputError& error) {
      throw Unavailable(std::string(error.what()) + "; make room, or set LASTBIT_CACHE to another folder");
    }
  }
  mark_as_used(folder);
  return folder;
}

}  // namespace lastbit
