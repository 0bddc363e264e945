#include "probes/catalogue/catalogue.h"

#include <algorithm>
#include <tuple>
#include "probes/engine/family.h"

namespace lastbit {
namespace {

using Rank = std::tuple<int, std::ptrdiff_t, std::ptrdiff_t, int, int>;

std::ptrdiff_t rank_of(const Format* format) {
  return std::ranges::find(all_formats(), format) - all_formats().begin();
}

Rank rank_of(const MinMaxRule& rule) {
  return {0, minmax_families.end() - rule.family, rule.format->width() != 32, -rule.format->precision(),
          rule.is_max};
}

Rank rank_of(const CastRule& rule) {
  return {1, rank_of(rule.from), rank_of(rule.to), static_cast<int>(rule.overflow),
          static_cast<int>(rule.rounding)};
}

Rank rank_of(const FunctionRule& rule) {
  return {2, std::ranges::find(swept_functions(), rule.function) - swept_functions().begin(),
          rank_of(rule.format), static_cast<int>(rule.overflow), static_cast<int>(rule.rounding)};
}

Rank rank_of(const ComparisonRule& /*rule*/) { return {3, 0, 0, 0, 0}; }

}  // namespace

const std::vector<Probe>& catalogue() {
  static const std::vector<Probe> probes = [] {
    std::vector<Probe> all;
    for (const auto family : families) append(all, family().built_ins());
    append(all, header_probes());
    std::ranges::stable_sort(all, {}, [](const Probe& probe) {
      return std::visit([](const auto& rule) { return rank_of(rule); }, probe.specification);
    });
    return all;
  }();
  return probes;
}

bool id_matches(const std::string& pattern, const Probe& probe) {
  if (pattern.find_first_of("*?[") != std::string::npos)
    return glob_matches(pattern, id_of(probe.specification));
  return try_parse_id(pattern) == probe.specification;
}

}  // namespace lastbit
