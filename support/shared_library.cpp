#include "support/shared_library.h"

#include <dlfcn.h>
#include <link.h>

#include "support/errors.h"

namespace lastbit {

SharedLibrary::SharedLibrary(const std::string& name)
    : handle_(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE), dlclose) {
  if (!handle_) throw Unavailable(dlerror());
}

SharedLibrary SharedLibrary::first_of(const Strings& names, const std::string& advice) {
  for (const std::string& name : names) {
    try {
      return SharedLibrary(name);
    } catch (const Unavailable&) {
      continue;
    }
  }
  throw Unavailable(advice);
}

std::string SharedLibrary::path() const {
  link_map* map = nullptr;
  return dlinfo(handle_.get(), RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 ? map->l_name : "";
}

SharedLibrary::Symbol SharedLibrary::operator[](const std::string& symbol) const {
  void* address = dlsym(handle_.get(), symbol.c_str());
  if (address == nullptr) throw Unavailable(path() + " has no " + symbol + "; it may be too old");
  return {address};
}

}  // namespace lastbit
