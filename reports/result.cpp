#include "reports/result.h"

#include <fmt/core.h>

namespace lastbit {

std::string inputs_text(const std::vector<Value>& inputs) {
  Strings parts;
  for (const Value input : inputs) parts.push_back(full_text(input));
  return join(parts, ", ");
}

Witness make_witness(const std::vector<Value>& inputs, Value got, Value expected) {
  Witness witness{.got = bits_text(got), .expected = bits_text(expected)};
  for (const Value input : inputs) witness.inputs.push_back(bits_text(input));
  witness.text =
      fmt::format("{} gave {}, expected {}", inputs_text(inputs), full_text(got), full_text(expected));
  return witness;
}

std::string ulps_text(double ulps) {
  return ulps < 1e5 ? fmt::format("{:.4f}", ulps) : fmt::format("{:.3g}", ulps);
}

Strings kinds_of(const Result& result) {
  Strings kinds;
  for (const Cause& cause : result.causes) append_once(kinds, name_of(cause.kind));
  return kinds;
}

std::map<Verdict, std::uint64_t> count_verdicts(const std::vector<Result>& results) {
  std::map<Verdict, std::uint64_t> counts;
  for (const Result& result : results) ++counts[result.verdict];
  return counts;
}

}  // namespace lastbit
