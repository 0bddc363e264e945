#include "listings/listing.h"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include "reports/text/phrases.h"

namespace lastbit {

std::string Instruction::operation() const {
  static constexpr std::array names{"add",      "mul",    "fma",     "div",    "sqrt",
                                    "function", "minmax", "convert", "atomic", "matrix"};
  std::string text = names.at(static_cast<unsigned>(kind));
  for (const std::string& part :
       {format, rounding, std::string(approximate ? "approx" : ""), std::string(flushes ? "ftz" : "")}) {
    if (!part.empty()) text += "." + part;
  }
  return text;
}

std::string readable_name(const std::string& symbol) {
  std::string plain = symbol.substr(0, symbol.find('.', 1));
  const std::unique_ptr<char, void (*)(void*)> demangled(
      plain.starts_with("_Z") ? abi::__cxa_demangle(plain.c_str(), nullptr, nullptr, nullptr) : nullptr,
      std::free);
  return demangled ? demangled.get() : plain;
}

std::string bare_name(const std::string& symbol) { return short_name(readable_name(symbol)); }

}  // namespace lastbit
