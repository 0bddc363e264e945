#include "probes/catalogue.h"

#include <algorithm>

namespace lastbit {

const std::vector<Probe>& catalogue() {
  static const std::vector<Probe> probes = [] {
    std::vector<Probe> all = minmax_probes();
    std::vector<Probe> casts = cast_probes();
    const auto rank = [](const Format* format) { return std::ranges::find(all_formats(), format); };
    std::ranges::stable_sort(casts, {}, [&](const Probe& probe) {
      const auto& rule = std::get<CastRule>(probe.specification);
      return std::tuple(rank(rule.from), rank(rule.to), rule.overflow, rule.rounding);
    });
    std::ranges::move(casts, std::back_inserter(all));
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
