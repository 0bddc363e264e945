// What one lane of a function did on some of its inputs, in a form that adds up.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "probes/functions/measurement.h"
#include "probes/kernels/filter.h"

namespace lastbit {

struct FunctionFindings {
  Errors errors;
  std::optional<std::uint64_t> by_mpfr;  // If there was a filter.
  std::vector<Measurement> edges;
  std::string doubt;  // Why the counts cannot be trusted; empty if they can.
};

// What the filter says of one input, which MPFR must bear out.
struct Claim {
  std::uint32_t index;
  std::function<bool(const Measurement&)> holds;
};

std::vector<Claim> claims_of(const kernels::FilterTotals& totals);
void add_totals(kernels::FilterTotals& totals, const kernels::FilterTotals& more);

struct ErrorTally {
  std::uint64_t checked = 0;
  Errors judged;                                 // Of the inputs that MPFR judged.
  std::optional<kernels::FilterTotals> totals;   // Of those that a filter did.
  std::map<std::uint32_t, Measurement> claimed;  // By MPFR, for each of its claims.
  std::vector<Measurement> edges;
  std::optional<std::uint64_t> digest;  // None if any part of it came from release 0.1.

  void add(const Format& format, const ErrorTally& more);
  [[nodiscard]] FunctionFindings findings(const FunctionRule& rule) const;
};

}  // namespace lastbit
