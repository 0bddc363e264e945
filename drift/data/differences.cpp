#include "drift/data/differences.h"

#include <fmt/core.h>

#include <algorithm>

#include "causes/remedies.h"

namespace lastbit::drift {
namespace {

struct Pattern {
  std::vector<DifferenceKind> kinds;
  CauseKind kind;
  const char* name;
  const char* detail;
};

const std::vector<Pattern>& patterns() {
  static const std::vector<Pattern> all{
      {{DifferenceKind::flushed},
       CauseKind::flush_to_zero,
       "subnormals flushed",
       "one side has zero where the other has a subnormal"},
      {{DifferenceKind::zero_sign}, CauseKind::signed_zero, "signs of zero", "zeros differ in sign"},
      {{DifferenceKind::nan_payload},
       CauseKind::nan_handling,
       "NaN payloads",
       "both sides have a NaN, with another sign or payload"},
      {{DifferenceKind::one_step, DifferenceKind::few_steps, DifferenceKind::small,
        DifferenceKind::last_digit},
       CauseKind::unknown,
       "last-bit noise",
       "only the last bits differ, as they do with FMA contraction, another order of a sum or another math "
       "library. The numbers alone cannot say which"},
      {{DifferenceKind::gross, DifferenceKind::lost},
       CauseKind::unknown,
       "gross error",
       "the difference is larger than rounding explains, unless the computation amplifies it"},
      {{DifferenceKind::other}, CauseKind::unknown, "other data", "integers or bytes differ"},
      {{DifferenceKind::words},
       CauseKind::unknown,
       "other words",
       "the text of a line differs, or only one log has it"},
  };
  return all;
}

std::string spread_text(const DifferenceCounts& tally) {
  Strings parts;
  for (const auto& [kind, text] :
       {std::pair{DifferenceKind::one_step, "by 1 ULP"},
        {DifferenceKind::few_steps, "by a few ULPs"},
        {DifferenceKind::last_digit, "in the last printed digit"},
        {DifferenceKind::small, "by many ULPs, but little compared with the values around them"},
        {DifferenceKind::gross, "by more than rounding"},
        {DifferenceKind::lost, "by a NaN or an infinity"}}) {
    if (tally[kind].count > 0) parts.push_back(fmt::format("{} {}", with_commas(tally[kind].count), text));
  }
  if (parts.empty()) return "";
  const bool has_steps = tally.max_steps.value_or(0) > 0;
  const std::string largest =
      has_steps ? fmt::format(" The largest difference is {}.", plural(tally.max_steps.value_or(0), "ULP"))
                : "";
  return (has_steps && parts.size() == 1 ? "" : fmt::format(" By size: {}.", join(parts, ", "))) + largest;
}

}  // namespace

std::uint64_t DifferenceCounts::differing() const {
  std::uint64_t total = 0;
  for (const Group& group : groups) total += group.count;
  return total;
}

void Content::add(const Content& more) {
  reals += more.reals;
  integers += more.integers;
  bytes += more.bytes;
  incidental += more.incidental;
  if (first_reals.size() < most_listed) append(first_reals, more.first_reals);
  if (first_integers.size() < most_listed) append(first_integers, more.first_integers);
  hides_numbers = hides_numbers || more.hides_numbers;
  hides_reals = hides_reals || more.hides_reals;
  hides_incidental = hides_incidental || more.hides_incidental;
}

Strings Content::first_numbers() const {
  Strings first = joined(first_reals, first_integers);
  first.resize(std::min(first.size(), most_listed));
  return first;
}

Result result_of(const DifferenceCounts& tally, std::string_view noun, std::string_view place) {
  Result result{.id = "diff", .evidence = Evidence::measured, .verdict = Verdict::pass};
  result.checked = tally.checked;
  result.exhaustive = true;
  result.mismatches = tally.differing();
  result.summary = fmt::format("No difference in {}.", plural(tally.checked, noun));
  if (tally.differing() == 0) return result;
  std::vector<std::pair<const DifferenceCounts::Group*, Cause>> found;
  Strings names;
  for (const Pattern& pattern : patterns()) {
    const DifferenceCounts::Group* first = nullptr;
    std::uint64_t count = 0;
    for (const DifferenceKind kind : pattern.kinds) {
      count += tally[kind].count;
      if (tally[kind].count > 0 && (first == nullptr || tally[kind].first < first->first))
        first = &tally[kind];
    }
    if (first == nullptr) continue;
    names.emplace_back(pattern.name);
    Cause cause{.kind = pattern.kind, .count = count, .detail = pattern.detail, .witness = first->witness};
    // The pattern predicts one side of each such pair from the other.
    if (pattern.kind != CauseKind::unknown) cause.proof = proof::Prediction{count, count, 0};
    if (pattern.kind == CauseKind::flush_to_zero) cause.remedy = remedy_for(pattern.kind, Toolchain::unknown);
    found.emplace_back(first, cause);
  }
  std::ranges::stable_sort(found, {}, [](const auto& entry) { return entry.first->first; });
  for (const auto& [group, cause] : found) {
    result.causes.push_back(cause);
    result.witnesses.push_back(group->witness);
  }
  result.verdict = Verdict::fail;
  result.edit<DriftDetails>().first = found.front().first->first;
  result.edit<DriftDetails>().max_steps = tally.max_steps;
  result.behaviour = join(names, ", ");
  result.summary = fmt::format("{} of {} differ{}, first at {} {}.{}", with_commas(tally.differing()),
                               plural(tally.checked, noun), tally.differing() == 1 ? "s" : "", place,
                               found.front().first->first, spread_text(tally));
  return result;
}

}  // namespace lastbit::drift
