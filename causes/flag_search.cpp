#include "causes/flag_search.h"

#include <fmt/core.h>

#include <algorithm>

#include "causes/liberties.h"

namespace lastbit {
namespace {

class FlagSearch {
 public:
  FlagSearch(CompilerFamily family, Positions changed, const Difference& difference)
      : family_(family), remaining_(std::move(changed)), difference_(difference) {}

  std::vector<FlagFinding> run(const Strings& flags) {
    const Strings units = as_units(flags);
    Strings everything;
    for (const std::string& unit : units) {
      for (const std::string& flag : expansion_of(family_, unit)) append_once(everything, flag);
    }
    Strings parts = everything;
    std::erase_if(parts, [&](const std::string& flag) { return expansion_of(family_, flag).size() > 1; });
    for (const std::string& part : parts) {
      if (!remaining_.empty()) claim({part});
    }
    // What no single part changes needs several, or an umbrella flag that does more than its parts.
    for (const Strings& pool : {parts, everything, units}) {
      for (Positions open = changed_by(pool); !open.empty(); open = changed_by(pool)) {
        if (!claim(fewest_that_change(pool, open.front()))) break;
      }
    }
    if (!remaining_.empty()) findings_.push_back({units, CauseKind::unknown, remaining_});
    return findings_;
  }

 private:
  // Joins each option to a value that follows it: "-D X" is one unit.
  static Strings as_units(const Strings& flags) {
    Strings units;
    for (const std::string& flag : flags) {
      const bool is_value =
          !units.empty() &&
          (!flag.starts_with('-') || units.back().starts_with("-X") || units.back() == "-mllvm") &&
          !contains(units.back(), " ");
      if (is_value) {
        units.back() += " " + quote_word(flag);
      } else {
        units.push_back(quote_word(flag));
      }
    }
    return units;
  }

  static Strings words_of(const Strings& units) { return split_words(join(units, " ")); }

  Positions changed_by(const Strings& units) {
    Positions common;
    if (remaining_.empty() || units.empty()) return common;
    std::ranges::set_intersection(remaining_, difference_({}, words_of(units)).value_or(Positions{}),
                                  std::back_inserter(common));
    return common;
  }

  Strings fewest_that_change(Strings units, std::size_t position) {
    for (std::size_t i = 0; i < units.size() && units.size() > 1;) {
      Strings fewer = units;
      fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(i));
      if (std::ranges::binary_search(changed_by(fewer), position)) {
        units = fewer;
      } else {
        ++i;
      }
    }
    return units;
  }

  // Records the remaining positions that these flags change. Those that stop differing once contraction is
  // off on both sides are contraction, whichever flag set it off.
  bool claim(const Strings& units) {
    const Positions positions = changed_by(units);
    if (positions.empty()) return false;

    const std::optional<Positions> unfused =
        difference_({no_contraction_flag(family_)}, without_contraction(family_, words_of(units)));
    const Positions& still = unfused ? *unfused : positions;
    FlagFinding other{units, documented_effect(family_, units), {}, unfused.has_value()};
    FlagFinding fused{units, CauseKind::contraction};
    const auto persists = [&](std::size_t position) { return std::ranges::binary_search(still, position); };
    // Where a flag has an effect of its own, contraction may only decide which inputs show it.
    const auto persisting = static_cast<std::size_t>(std::ranges::count_if(positions, persists));
    const bool has_own_effect =
        other.kind != CauseKind::unknown ? persisting > 0 : 10 * persisting >= 9 * positions.size();
    for (const std::size_t position : positions)
      (has_own_effect || persists(position) ? other : fused).positions.push_back(position);
    for (const FlagFinding& finding : {fused, other}) {
      if (!finding.positions.empty()) findings_.push_back(finding);
    }
    std::erase_if(remaining_,
                  [&](std::size_t position) { return std::ranges::binary_search(positions, position); });
    return true;
  }

  CompilerFamily family_;
  Positions remaining_;
  const Difference& difference_;
  std::vector<FlagFinding> findings_;
};

// The likeliest comes first.
std::vector<Pin> pins_of(CompilerFamily family) {
  using enum CauseKind;
  if (family == CompilerFamily::nvidia) {
    return {{contraction, {no_contraction_flag(family)}},
            {flush_to_zero, {"-ftz=false"}},
            {approximate_division, {"-prec-div=true"}},
            {approximate_function, {"-prec-sqrt=true"}},
            {contraction, {"-Xcompiler=-ffp-contract=off"}}};
  }
  return {{contraction, {no_contraction_flag(family)}},
          {reassociation, {"-fno-associative-math"}},
          {approximate_division, {"-fno-reciprocal-math"}},
          {nan_handling, {"-fno-finite-math-only"}},
          {signed_zero, {"-fsigned-zeros"}},
          {unknown, {"-fno-fast-math", "-fno-unsafe-math-optimizations"}}};
}

}  // namespace

std::optional<Pin> find_pin(CompilerFamily family, const std::function<bool(const Strings& flags)>& agree) {
  const std::vector<Pin> pins = pins_of(family);
  if (agree(pins.front().flags)) return pins.front();
  // Last to first, since Clang's -fno-fast-math resets contraction.
  Pin all{CauseKind::unknown};
  for (const Pin& pin : pins) all.flags = joined(pin.flags, all.flags);
  if (!agree(all.flags)) return std::nullopt;
  const auto alone =
      std::find_if(pins.begin() + 1, pins.end(), [&](const Pin& pin) { return agree(pin.flags); });
  return alone == pins.end() ? all : *alone;
}

std::vector<FlagFinding> trace_flags(CompilerFamily family, const Strings& flags, const Positions& changed,
                                     const Difference& difference) {
  return FlagSearch(family, changed, difference).run(flags);
}

Cause cause_of(const FlagFinding& finding) {
  const std::string flags = join(finding.flags, " ");
  Cause cause{.kind = finding.kind,
              .proof = proof::Intervention{finding.kind == CauseKind::contraction ? "contraction off"
                                                                                  : "without " + flags,
                                           finding.positions.size(), 0},
              .count = finding.positions.size(),
              .detail = fmt::format(fmt::runtime(finding.flags.size() == 1 ? "{} alone makes the change"
                                                                           : "{} make the change together"),
                                    flags),
              .remedy = remedy_for(finding.kind),
              .flags = flags};
  if (finding.kind == CauseKind::unknown && finding.stays_unfused)
    cause.detail += "; it stays with contraction off";
  return cause;
}

}  // namespace lastbit
