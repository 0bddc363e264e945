#include "tests/fuzz/targets.h"

#include <fcntl.h>

#include "support/errors.h"

namespace lastbit::fuzz {

bool accepts(void (*target)(std::string_view), std::string_view bytes) {
  try {
    target(bytes);
    return true;
  } catch (const InputError&) {
    return false;
  } catch (const Unavailable&) {
    return false;
  }
}

void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(property);
}

Path as_file(std::string_view bytes, const char* name) {
  static const ScratchFolder scratch;
  Path path = scratch.path() / name;
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  require(file.write_all(bytes), "the scratch file is written");
  return path;
}

}  // namespace lastbit::fuzz
