#include "probes/functions/error_tally.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "probes/cells/problem.h"
#include "probes/engine/host_digest.h"
#include "reports/model/result.h"

namespace lastbit {

std::vector<Claim> claims_of(const kernels::FilterTotals& totals) {
  std::vector<Claim> claims;
  const auto claim = [&](std::uint64_t index, auto holds) {
    claims.push_back({static_cast<std::uint32_t>(index), holds});
  };
  for (std::size_t miss = 1; miss < kernels::miss_count; ++miss) {
    if (totals.count[miss] != 0)
      claim(~totals.least_inverted[miss],
            [miss](const Measurement& one) { return one.miss == static_cast<Miss>(miss); });
  }
  if (totals.furthest != 0)
    claim(totals.furthest,
          [steps = totals.furthest >> 32U](const Measurement& one) { return one.steps == steps; });
  for (const kernels::U64 largest : totals.largest_errors) {
    if (largest != 0) claim(largest, [](const Measurement& one) { return one.miss != Miss::none; });
  }
  for (const kernels::U64 worst : totals.worst) {
    const double ulps = kernels::error_of(worst >> 32U);
    if (worst >> 32U != 0)
      claim(worst, [ulps](const Measurement& one) {
        return std::abs(one.ulps.value_or(0) - ulps) <= 0x1p-8 * (1 + ulps);
      });
  }
  return claims;
}

void add_totals(kernels::FilterTotals& totals, const kernels::FilterTotals& more) {
  for (std::size_t miss = 0; miss < kernels::miss_count; ++miss) {
    totals.count[miss] += more.count[miss];
    totals.least_inverted[miss] = std::max(totals.least_inverted[miss], more.least_inverted[miss]);
  }
  for (std::size_t binade = 0; binade < kernels::binade_count; ++binade) {
    totals.worst[binade] = std::max(totals.worst[binade], more.worst[binade]);
    totals.first_wrong[binade] = std::max(totals.first_wrong[binade], more.first_wrong[binade]);
    totals.last_wrong[binade] = std::max(totals.last_wrong[binade], more.last_wrong[binade]);
  }
  for (const int k : {0, 1})
    totals.largest_errors[k] = std::max(totals.largest_errors[k], more.largest_errors[k]);
  totals.furthest = std::max(totals.furthest, more.furthest);
  totals.digest += more.digest;
}

void ErrorTally::add(const Format& format, const ErrorTally& more) {
  checked += more.checked;
  digest = sum_of_digests(digest, more.digest);
  judged.add(format, more.judged);
  if (edges.empty()) edges = more.edges;
  if (!more.totals) return;
  add_totals(totals ? *totals : totals.emplace(), *more.totals);
  std::map<std::uint32_t, Measurement> known = std::exchange(claimed, {});
  known.insert(more.claimed.begin(), more.claimed.end());
  for (const Claim& claim : claims_of(*totals)) claimed[claim.index] = known[claim.index];
}

// Only MPFR's figures are reported. Where the filter's differ from them, its counts are not to be trusted.
FunctionFindings ErrorTally::findings(const FunctionRule& rule) const {
  FunctionFindings found{.errors = judged, .edges = edges};
  if (!totals) return found;
  found.by_mpfr = std::exchange(found.errors.checked, checked);
  for (std::size_t miss = 1; miss < kernels::miss_count; ++miss)
    found.errors.counts.at(miss) += totals->count[miss];
  for (const Claim& claim : claims_of(*totals)) {
    const Measurement& one = claimed.at(claim.index);
    found.errors.note(*rule.format, one);
    if (claim.holds(one) || !found.doubt.empty()) continue;
    found.doubt = fmt::format(
        "lastbit's fast first pass and MPFR disagree on {}. Either the function keeps state between calls, "
        "or this target's f64 math is too inaccurate for that pass; --inputs random uses MPFR alone.",
        inputs_text(values_of(rule, one.operands)));
  }
  return found;
}

}  // namespace lastbit
