#include "support/embedded.h"

#include "support/cache.h"
#include "support/hash.h"

namespace lastbit {

Path unpack(std::span<const EmbeddedFile> files) {
  Strings contents;
  for (const EmbeddedFile& file : files) append(contents, {std::string(file.name), std::string(file.text)});
  Path folder = cache_folder() / ("source-" + hash_of_all(contents).substr(0, 12));
  for (const EmbeddedFile& file : files) {
    const Path path = folder / file.name;
    if (std::filesystem::exists(path) && read_file(path) == file.text) continue;
    std::filesystem::create_directories(path.parent_path());
    write_file(path, file.text);
  }
  return folder;
}

}  // namespace lastbit
