// cuSPARSE, loaded at run time. The numbers here are those of cusparse.h and library_types.h.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "sparse/running/launcher.h"

namespace lastbit::sparse::cusparse {

// An opaque handle or descriptor, which destroys itself and keeps its arrays alive.
using Object = std::shared_ptr<void>;
// Sizes are 64 bits in the generic interface.
using Size = std::int64_t;

inline constexpr int index_32 = 2;
inline constexpr int base_zero = 0;
inline constexpr int column_major = 1;
inline constexpr int row_major = 2;
inline constexpr int plain = 0;

// Throws Unavailable if the library or the function is missing.
void* function_named(const std::string& name);
// Throws DoesNotApply if the library declines the arguments, and otherwise Unavailable or DeviceFault.
void check(int status, const std::string& name);
// "cuSPARSE 12.6.3"; empty if it is not installed.
std::string version();
inline bool runs_on(const Target& target) { return target.backend->sparse_library == "cuSPARSE"; }

// Notes the version in the target, and watches for the library's code. It must come before any other use.
void start_on(Target& target);
void* handle();

// The arguments must have the very types that cusparse.h gives, with void* for any pointer.
template <class... Arguments>
void call(const std::string& name, Arguments... arguments) {
  check(reinterpret_cast<int (*)(Arguments...)>(function_named(name))(arguments...), name);
}

template <class... Arguments>
Object create(const std::string& name, const std::string& destroyer, std::vector<Array> arrays,
              Arguments... arguments) {
  void* object = nullptr;
  call(name, &object, arguments...);
  const auto destroy = reinterpret_cast<int (*)(void*)>(function_named(destroyer));
  return {object, [destroy, arrays = std::move(arrays)](void* own) { destroy(own); }};
}

// What every call of one format takes.
struct Numbers {
  explicit Numbers(const Format& format);

  int type;
  std::string letter;  // Of the older interface: "S" or "D".
  const void* zero;
  const void* one;
};

Object csr(const DeviceCsr& a, const Numbers& numbers);
Object vector(const Array& array, const Numbers& numbers);
Object dense(const Array& array, int rows, int columns, int order, const Numbers& numbers);

}  // namespace lastbit::sparse::cusparse
