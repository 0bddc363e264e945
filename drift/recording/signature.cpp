#include "drift/recording/signature.h"

#include <cxxabi.h>

#include <cstdlib>
#include <map>
#include <memory>

namespace lastbit::drift {

Strings parameter_declarations(const std::string& symbol, std::size_t count) {
  const std::unique_ptr<char, void (*)(void*)> demangled(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr) : nullptr,
      std::free);
  const std::string name = demangled ? demangled.get() : "";
  Strings types;
  int depth = 0;
  std::size_t end = name.size() - 1;
  for (std::size_t at = name.ends_with(')') ? end : 0; at-- > 0 && depth >= 0;) {
    depth += (contains(")>}]", {&name[at], 1}) ? 1 : 0) - (contains("(<{[", {&name[at], 1}) ? 1 : 0);
    if (depth > 0 || (depth == 0 && name[at] != ',')) continue;
    types.emplace(types.begin(), trim(replaced(name.substr(at + 1, end - at - 1), " restrict", "")));
    end = at;
  }
  return types.size() == count ? types : Strings(count);
}

hashing::Element element_behind(const std::string& declaration) {
  using enum hashing::Element;
  // Never freed: a program may launch kernels from its destructors.
  static const auto* const known = new std::map<std::string, hashing::Element>{
      {"double*", f64},          {"double2*", f64},         {"float*", f32},
      {"float2*", f32},          {"float3*", f32},          {"float4*", f32},
      {"__nv_bfloat16*", bf16},  {"__nv_bfloat162*", bf16}, {"__half*", f16},
      {"__half2*", f16},         {"__nv_fp8_e5m2*", e5m2},  {"__nv_fp8_e4m3*", e4m3fn},
      {"int*", other},           {"unsigned int*", other},  {"long*", other},
      {"unsigned long*", other}, {"long long*", other},     {"unsigned long long*", other},
      {"bool*", other}};
  const auto found = known->find(replaced(declaration, " const", ""));
  return found == known->end() ? unknown : found->second;
}

}  // namespace lastbit::drift
