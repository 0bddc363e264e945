// A library loaded at run time.
#pragma once

#include <memory>
#include <string>

#include "support/text.h"

namespace lastbit {

class SharedLibrary {
 public:
  // Throws Unavailable with the loader's reason.
  explicit SharedLibrary(const std::string& name);
  // The first of the names that loads. Throws Unavailable with `advice` if none does.
  static SharedLibrary first_of(const Strings& names, const std::string& advice);

  // Converts to a pointer to whatever function it initialises.
  struct Symbol {
    void* address;
    template <class Function>
    operator Function*() const {  // NOLINT(google-explicit-constructor)
      return reinterpret_cast<Function*>(address);
    }
  };
  // Throws Unavailable if there is no such symbol.
  Symbol operator[](const std::string& symbol) const;

  // Where the loader found it.
  [[nodiscard]] std::string path() const;

 private:
  std::unique_ptr<void, int (*)(void*)> handle_;
};

}  // namespace lastbit
