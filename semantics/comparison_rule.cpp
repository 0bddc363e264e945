#include "semantics/comparison_rule.h"

#include <algorithm>
#include <array>

#include "support/text.h"

namespace lastbit {
namespace {

constexpr Format u8{"u8", 0, 8, 0, Specials::none, false};
constexpr Format u16{"u16", 0, 16, 0, Specials::none, false};
constexpr std::array raw_formats{&u8, &u16, &formats::u32, &formats::u64};

const Format* any_format(std::string_view name) {
  const auto* const raw = std::ranges::find(raw_formats, name, &Format::name);
  return raw != raw_formats.end() ? *raw : find_format(name);
}

}  // namespace

const Format* raw_format(int bytes) {
  const auto* const found = std::ranges::find(raw_formats, bytes, &Format::bytes);
  return found == raw_formats.end() ? nullptr : *found;
}

std::string describe(const ComparisonRule& rule) {
  return "same." + join(Strings(rule.operands, std::string(rule.in->name)), ".") + "." +
         std::string(rule.out->name);
}

std::optional<ComparisonRule> parse_comparison(std::string_view id) {
  const Strings parts = split(id, '.');
  if (parts.size() < 3 || parts.size() > 5) return std::nullopt;
  const ComparisonRule rule{any_format(parts[1]), any_format(parts.back()),
                            static_cast<int>(parts.size()) - 2};
  return rule.in != nullptr && rule.out != nullptr && describe(rule) == id ? std::optional(rule)
                                                                           : std::nullopt;
}

}  // namespace lastbit
