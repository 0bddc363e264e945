#include "reports/model/result.h"

#include <fmt/core.h>

#include "semantics/specification.h"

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

Maker maker_named(std::string_view name) {
  const auto* found = std::ranges::find(maker_names, name);
  return found == maker_names.end() ? Maker::several : static_cast<Maker>(found - maker_names.begin());
}

bool could_not_run(const Result& result) {
  return result.verdict == Verdict::unavailable && result.as<SparseDetails>().applies.value_or(true);
}

const Format* format_of_inputs(const Result& result) {
  if (const std::optional<Specification> rule = try_parse_id(result.id)) return &input_format(*rule);
  const Strings parts = split(result.id, '.');
  return find_format(result.format.empty() && parts.size() > 1 ? parts[1] : result.format);
}

const Format* format_of_outputs(const Result& result) {
  if (const std::optional<Specification> rule = try_parse_id(result.id)) return &output_format(*rule);
  // As in a cast's id, a second format is the one that is converted to.
  const Strings parts = split(result.id, '.');
  const Format* second = parts.size() > 2 ? find_format(parts[2]) : nullptr;
  return second != nullptr ? second : format_of_inputs(result);
}

std::string machine_text(const TargetRecord& target) {
  Strings parts{target.device, target.driver, target.compiler};
  std::erase(parts, "");
  return join(parts, "; ");
}

void withdraw_unproven_causes(Result& result) {
  for (Cause& cause : result.causes) {
    if (cause.kind == CauseKind::unknown || cause.basis()) continue;
    cause.detail += fmt::format(" ({} is suspected, but was not shown)", name_of(cause.kind));
    cause.kind = CauseKind::unknown;
    cause.remedy.clear();
  }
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
