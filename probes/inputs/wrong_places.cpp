#include "probes/inputs/wrong_places.h"

#include <algorithm>

#include "reports/model/result.h"

namespace lastbit {

void WrongPlaces::add(const Format& format, Span span) {
  Span& known = by_binade.try_emplace(span.first >> bits_within_binade(format), span).first->second;
  known = {std::min(known.first, span.first), std::max(known.last, span.last)};
}

void WrongPlaces::add(const Format& format, const WrongPlaces& more) {
  are_known = are_known && more.are_known;
  for (const auto& [binade, span] : more.by_binade) add(format, span);
}

Strings WrongPlaces::gaps(const Format& format, const Domain& domain) const {
  constexpr std::size_t most_shown = 3;
  if (!are_known || format.is_integer() || !format.has_zero() || format.padding != 0) return {};
  // Ranks rise with the values, and both zeros have rank 0.
  using Ranks = std::pair<std::int64_t, std::int64_t>;
  const auto rank_of = [](Value value) {
    return static_cast<std::int64_t>(value.magnitude()) * (value.is_negative() ? -1 : 1);
  };
  const auto value_at = [&](std::int64_t rank) {
    return Value{&format, static_cast<std::uint64_t>(std::abs(rank)) | (rank < 0 ? format.sign_bit() : 0)};
  };
  const std::int64_t top = rank_of(format.has_infinity() ? infinity(format) : largest(format));
  const Ranks whole =
      domain.empty() ? Ranks(-top, top) : Ranks(rank_of(domain[0].low), rank_of(domain[0].high));
  std::vector<Ranks> wrong{{whole.second + 1, whole.second + 1}};
  for (const auto& [binade, span] : by_binade) {
    if (!Value{&format, span.first}.is_nan())
      wrong.emplace_back(std::minmax({rank_of({&format, span.first}), rank_of({&format, span.last})}));
  }
  std::ranges::sort(wrong);
  const auto width_of = [](Ranks ranks) {
    return static_cast<std::uint64_t>(ranks.second) - static_cast<std::uint64_t>(ranks.first);
  };
  std::vector<Ranks> right;
  std::int64_t next = whole.first;
  for (const auto& [first, last] : wrong) {
    if (first > next && width_of({next, first}) >> format.fraction_bits != 0)
      right.emplace_back(next, first - 1);
    next = std::max(next, std::min(last, top) + 1);
  }
  std::ranges::stable_sort(right, std::greater{}, width_of);
  right.resize(std::min(right.size(), most_shown));
  Strings texts;
  for (const auto& [first, last] : right) texts.push_back(range_text({value_at(first), value_at(last)}));
  return texts;
}

}  // namespace lastbit
