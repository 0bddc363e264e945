#include "drift/recording/strays.h"

#include <cstring>

#include "drift/recording/signature.h"

namespace lastbit::drift {
namespace {

ParameterType type_named(const std::string& type) {
  if (type.empty()) return ParameterType::unknown;
  if (type.ends_with(" const*")) return ParameterType::pointer_to_const;
  if (type.ends_with('*')) return ParameterType::pointer;
  if (type.find_first_of("<{&") != std::string::npos) return ParameterType::generic;
  static const Strings numbers{"long", "unsigned long", "long long", "unsigned long long", "double"};
  return contains(numbers, type) ? ParameterType::number : ParameterType::structure;
}

}  // namespace

std::vector<ParameterType> parameter_types(const RecordedKernel& kernel) {
  std::vector<ParameterType> types;
  for (const std::string& declaration : parameter_declarations(kernel.symbol, kernel.parameters.size()))
    types.push_back(type_named(declaration));
  return types;
}

const BlindSpot* blind_spot_behind(const wire::Stray& stray, const RecordedKernel& kernel,
                                   std::span<const ParameterType> types, std::string_view arguments) {
  const auto parameter = std::ranges::find_if(
      kernel.parameters, [&](wire::Parameter own) { return stray.key - own.offset < own.size; });
  std::uint64_t word = 0;
  if (parameter == kernel.parameters.end() || std::size_t{stray.key} + sizeof word > arguments.size())
    return nullptr;
  std::memcpy(&word, &arguments[stray.key], sizeof word);
  const ParameterType type = types[parameter - kernel.parameters.begin()];
  const bool is_declared = type == ParameterType::pointer || type == ParameterType::pointer_to_const;
  const bool may_hold_one =
      type == ParameterType::structure || (type == ParameterType::unknown && parameter->size == sizeof word);
  // A program that is not position-independent has memory at low addresses, which are also common sizes.
  if (!is_declared && (!may_hold_one || word >> 32U == 0)) return nullptr;
  if (stray.place == wire::Place::unknown) return &blind::unknown_memory;
  // Libraries pass the host's pointers to their scalars, whether or not the kernel follows them.
  if (stray.place == wire::Place::host_forbidden && type != ParameterType::pointer) return nullptr;
  return type == ParameterType::pointer_to_const ? &blind::host_inputs : &blind::host_outputs;
}

}  // namespace lastbit::drift
