// What two functions take and return, as a rule.
#include <fmt/core.h>

#include "probes/comparisons/comparison.h"

namespace lastbit {
namespace {

// Null for raw bits.
const Format* named_format(const kernels::TypeShape& shape, const SubjectSource& source, const char* role) {
  const std::string name = static_cast<const char*>(shape.numbers);
  const Format* format = find_format(name);
  if (format == nullptr && name != "bits")
    throw InputError("{} has the wrong signature: it must {} numbers, or their bits in integers", source.name,
                     role);
  return format;
}

ComparisonRule rule_shown_by(Target& target, const SubjectSource& source, const Format* type,
                             const Strings& flags) {
  const kernels::SignatureShape shape =
      signature_of(target, source, type != nullptr ? *type : formats::f32, flags);
  const Format* in = type != nullptr ? type : named_format(shape.parameter, source, "take");
  if (in == nullptr) in = raw_format(static_cast<int>(shape.parameter.bytes));
  if (in == nullptr)
    throw InputError("the signature of {} does not show what it takes; give --type", source.name);
  const unsigned lanes = std::max(shape.parameter.bytes / in->bytes(), 1U);
  const auto bytes = static_cast<int>(shape.result.bytes / lanes);
  const Format* out = named_format(shape.result, source, "return");
  if (out == nullptr && shape.returns_its_class != 0) out = in;
  if (out == nullptr || out->bytes() != bytes) out = raw_format(bytes);
  if (out == nullptr)
    throw InputError("{} returns {} for each input, and a comparison takes 1, 2, 4 or 8", source.name,
                     plural(bytes, "byte"));
  return {in, out, static_cast<int>(shape.operands)};
}

const Format* common_format(const Format* one, const Format* other) {
  if (one->bytes() != other->bytes()) return nullptr;
  if (one == raw_format(one->bytes())) return other;
  return other == one || other == raw_format(one->bytes()) ? one : nullptr;
}

std::string common_rule(const Probe& probe, const Format* type, const TargetChoice& choice,
                        const Strings& flags) {
  const Rival& rival = probe.rival.value();
  Target target = open_target(choice);
  const ComparisonRule own =
      rule_shown_by(target, {probe.subject, {}, UserFunction{probe.file, probe.function}}, type, flags);
  const bool is_same = rival.subject == probe.subject;
  if (rival.target && !is_same) target = open_target(*rival.target);
  const ComparisonRule other =
      is_same ? own : rule_shown_by(target, {rival.subject, {}, rival.function}, type, rival.flags);
  const ComparisonRule common{common_format(own.in, other.in), common_format(own.out, other.out),
                              own.operands};
  if (common.in != nullptr && common.out != nullptr && own.operands == other.operands)
    return describe(common);
  const auto words = [](const ComparisonRule& rule) {
    return fmt::format("{} of {} and returns {}", plural(rule.operands, "operand"), rule.in->name,
                       rule.out->name);
  };
  throw InputError("{} takes {}, but {} takes {}. If one takes bits or several lanes, give --type",
                   probe.subject, words(own), rival.subject, words(other));
}

}  // namespace

Selection comparison_probe(const std::string& function, const std::string& arrays, const Rival& rival,
                           const std::optional<Specification>& rule, const Format* type,
                           const Strings& ranges, const TargetChoice& target, const Strings& flags) {
  ComparisonRule common{type != nullptr ? type : &formats::f32};
  Probe probe = user_probe(function, common, {}, arrays).probes.front();
  probe.rival = rival;
  try {
    common = rule ? ComparisonRule{&input_format(*rule), &output_format(*rule), operand_count(*rule)}
                  : parse_comparison(answer_of_worker({named<common_rule>, probe, type, target, flags}, {},
                                                      target.python.use))
                        .value();
  } catch (const Unavailable&) {
    return {id_of(common), {probe}};  // Its sweep says why.
  }
  Selection selection = user_probe(function, common, ranges, arrays);
  selection.probes.front().rival = rival;
  return selection;
}

}  // namespace lastbit
