#include "probes/functions/function_verdict.h"

#include <algorithm>

namespace lastbit {

std::string nan_rule_of(const FunctionRule& rule, const std::vector<Measurement>& edges) {
  using Nans = std::vector<Value>;
  std::vector<std::pair<Nans, Value>> cases;  // The NaNs among the operands, and the result.
  for (const Measurement& one : edges) {
    Nans nans = values_of(rule, one.operands);
    std::erase_if(nans, [](Value value) { return !value.is_nan(); });
    if (const Value got{rule.format, one.got}; !nans.empty() && got.is_nan()) cases.emplace_back(nans, got);
  }
  const auto always = [&](auto holds) {
    return std::ranges::all_of(cases, [&](const auto& own) { return holds(own.first, own.second); });
  };
  if (cases.empty()) return "";
  if (always([&](const Nans&, Value got) { return got == cases.front().second; }))
    return "every NaN becomes " + bits_text(cases.front().second);
  const auto same_payload = [&](Value x, Value y) {
    return (x.magnitude() | rule.format->quiet_bit()) == (y.magnitude() | rule.format->quiet_bit());
  };
  const auto first_signalling = [](const Nans& nans) {
    const auto found = std::ranges::find_if(nans, &Value::is_signalling);
    return found == nans.end() ? nans.front() : *found;
  };
  std::string text = "NaN payloads follow no one operand";
  if (always([&](const Nans& nans, Value got) { return same_payload(got, nans.front()); })) {
    text = rule.function->arity == 1 ? "a NaN keeps its payload" : "the first NaN's payload is kept";
  } else if (always([&](const Nans& nans, Value got) { return same_payload(got, nans.back()); })) {
    text = "the last NaN's payload is kept";
  } else if (always([&](const Nans& nans, Value got) { return same_payload(got, first_signalling(nans)); })) {
    text = "the first signalling NaN's payload is kept, or else the first NaN's";
  } else if (always([&](const Nans& nans, Value got) {
               return std::ranges::any_of(nans, [&](Value nan) { return same_payload(got, nan); });
             })) {
    text = "one NaN operand's payload is kept";
  }
  return always([](const Nans&, Value got) { return !got.is_signalling(); })
             ? text
             : text + "; a signalling NaN is not quieted";
}

}  // namespace lastbit
