#include "probes/cells/sweeper.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "probes/cells/problem.h"

namespace lastbit {

std::uint64_t strip_width(const InputSet& inputs) {
  const std::uint64_t strips = inputs.exhaustive ? 512 : 64;
  return std::max<std::uint64_t>(
      {std::bit_ceil((inputs.size() + strips - 1) / strips), inputs.tile, kernels::map_block});
}

std::map<std::uint64_t, std::uint64_t> locate_by_strip(
    IndexRange range, std::uint64_t width, std::uint64_t wrong,
    const std::function<std::uint64_t(IndexRange)>& wrong_in) {
  std::map<std::uint64_t, std::uint64_t> by_strip;
  std::vector<std::pair<IndexRange, std::uint64_t>> parts{{range, wrong}};  // The lowest is last.
  // Strips that are partly wrong come in runs, which are taken a strip at a time. Elsewhere a part is halved.
  bool is_in_run = true;
  while (!parts.empty()) {
    const auto [part, count] = parts.back();
    parts.pop_back();
    const std::uint64_t first = part.begin / width;
    const std::uint64_t last = (part.end - 1) / width;
    if (count == 0 || first == last) {
      if (count != 0) by_strip[first] = count;
      is_in_run = count != 0 && count != part.size();
      continue;
    }
    const IndexRange low{part.begin, (is_in_run ? first + 1 : (first + last + 1) / 2) * width};
    const IndexRange high{low.end, part.end};
    // A subject that keeps state may not repeat itself.
    const std::uint64_t in_low =
        count == part.size()
            ? low.size()
            : std::clamp(wrong_in(low), count - std::min(count, high.size()), std::min(count, low.size()));
    parts.emplace_back(high, count - in_low);
    parts.emplace_back(low, in_low);
  }
  return by_strip;
}

std::vector<Region> regions_of(const Specification& specification, const InputSet& inputs, IndexRange range,
                               const std::map<std::uint64_t, std::uint64_t>& wrong_by_strip) {
  if (wrong_by_strip.empty()) return {};
  const kernels::Problem problem = problem_of(specification);
  const kernels::Inputs view = inputs.view();
  kernels::InputReader reader(view, problem.in);
  const auto bits_at = [&](std::uint64_t index) {
    Strings bits;
    for (const Value value : values_of(specification, reader(index))) bits.push_back(bits_text(value));
    return bits;
  };
  const std::uint64_t width = strip_width(inputs);
  std::vector<Region> regions;
  std::pair<std::uint64_t, std::uint64_t> previous;
  for (std::uint64_t begin = range.begin, end = 0; begin < range.end; begin = end) {
    end = std::min(range.end, ((begin / width) + 1) * width);
    const auto found = wrong_by_strip.find(begin / width);
    const std::uint64_t wrong = found == wrong_by_strip.end() ? 0 : found->second;
    // A strip with none wrong is like another of any size.
    const std::pair own(wrong, wrong == 0 ? 0 : end - begin);
    if (std::exchange(previous, own) != own || regions.empty()) regions.push_back({.from = bits_at(begin)});
    regions.back().to = bits_at(end - 1);
    regions.back().checked += end - begin;
    regions.back().mismatches += wrong;
  }
  return regions;
}

}  // namespace lastbit
