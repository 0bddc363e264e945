#include "targets/build_identity.h"

#include <elf.h>

#include "listings/code_hash.h"
#include "support/hash.h"
#include "targets/cpu/libraries.h"

namespace lastbit {

std::string identity_of_build(const Device& device, const std::string& binary) {
  if (binary.starts_with(python_mark))
    return hash_of(split_words(binary.substr(0, binary.find('\0'))).back());
  std::string code = hash_of_code(binary);
  if (!device.info().is_host || device.info().is_model) return code;
  // Calls of sinf and of cosf are the same instructions: only the imported names tell them apart.
  Strings runtime = imported_symbols(binary);
  Strings own;
  std::vector<Path> libraries = loaded_libraries(binary);
  append_each_once(libraries, libraries_opened_by_name(binary, "."));
  for (std::size_t i = 0; i < libraries.size(); ++i) {
    const Path library = libraries[i];
    const MappedFile file(library);
    (is_runtime_library(library) ? runtime : own).push_back(hash_of(file.bytes()));
    if (!is_runtime_library(library) && file.bytes().starts_with(ELFMAG))
      append_each_once(libraries, libraries_opened_by_name(file.bytes(), library.parent_path()));
  }
  if (!own.empty()) code = hash_of_all(joined({code}, own));
  return runtime.empty() ? code : code + "+" + hash_of_all(runtime);
}

}  // namespace lastbit
