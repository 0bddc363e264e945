// The family of `check --against`: one function is held to the bits of another.
#pragma once

#include <map>

#include "probes/comparisons/comparer.h"
#include "probes/engine/sweep.h"
#include "probes/inputs/wrong_places.h"

namespace lastbit {

// An input on which the two differ, which was run again by itself.
struct Disparity {
  kernels::Operands operands{};
  std::uint64_t got = 0;
  std::uint64_t other = 0;
  kernels::Difference difference{};
  // What an experiment showed. `change` took the difference away; if it is empty, the cause predicts it.
  CauseKind kind = CauseKind::unknown;
  std::string change;
  std::string detail;
  std::string remedy;
  std::string flags;
};

struct ComparisonTally {
  std::uint64_t checked = 0;
  kernels::FilterTotals totals{};
  std::map<std::uint32_t, Disparity> kept;  // By index: each that the totals name.
  std::string other_code;                   // A hash of the other's build.
  std::string other_build;                  // As ComparisonDetails::against_build.

  bool is_other_modelled = false;
};

// The indices of the first of each kind, and of the first, the last and the worst of each group.
std::vector<std::uint32_t> named_by(const kernels::FilterTotals& totals);

// Tries the causes that it can on each.
void find_causes_of(const std::vector<Disparity*>& disparities, const std::array<const Contender*, 2>& sides,
                    const FunctionInputs& inputs, Heartbeat& heartbeat);

void judge_comparison(Result& result, const ComparisonRule& rule, const ComparisonTally& lane,
                      const std::string& allowed_by);

// The function against the rival. Without a rule, it compiles both on that target to learn what they take and
// return; `type` is then the format of the operands, or null. Throws InputError.
Selection comparison_probe(const std::string& function, const std::string& arrays, const Rival& rival,
                           const std::optional<Specification>& rule, const Format* type,
                           const Strings& ranges, const TargetChoice& target, const Strings& flags);

}  // namespace lastbit
