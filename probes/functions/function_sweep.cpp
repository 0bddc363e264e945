#include "probes/functions/function_sweep.h"

#include <fmt/core.h>

#include <algorithm>

#include <cmath>

#include "probes/problem.h"
#include "support/parallel.h"

namespace lastbit {
namespace {

constexpr std::uint64_t batch = std::uint64_t{1} << 18U;
constexpr std::size_t share = 32;

// MPFR keeps its constants for each thread, and does not free them when one ends.
struct ThreadCache {
  ThreadCache() = default;
  ThreadCache(const ThreadCache&) = delete;
  ThreadCache& operator=(const ThreadCache&) = delete;
  ~ThreadCache() { mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE); }
};

}  // namespace

std::vector<Measurement> FunctionSweeper::measured(const Subject& subject, const FunctionRule& rule,
                                                   const kernels::Bound& bound,
                                                   const std::vector<kernels::Operands>& operands) {
  const std::vector<std::uint64_t> got = run_subject(*target_.device, subject, problem_of(rule), operands);
  std::vector<Measurement> all(operands.size());
  const std::size_t shares = (all.size() + share - 1) / share;
  parallel_for(shares, std::clamp<std::size_t>(shares / 4, 1, target_.threads),
               [&](std::uint64_t item, unsigned) {
                 thread_local const ThreadCache cache;
                 for (std::size_t i = item * share; i < std::min((item + 1) * share, all.size()); ++i)
                   all[i] = measure(rule, bound, operands[i], got[i]);
                 ++pulse_.beats;
               });
  return all;
}

Errors FunctionSweeper::unfiltered(const Subject& subject, const FunctionRule& rule,
                                   const kernels::Bound& bound, const FunctionInputs& inputs,
                                   std::uint64_t begin, std::uint64_t end) {
  Errors errors;
  for (std::uint64_t first = begin; first < end; first += batch) {
    for (const Measurement& one :
         measured(subject, rule, bound, inputs.part(first, std::min(batch, end - first))))
      errors.add(*rule.format, one);
    pulse_.advance(std::min(batch, end - first));
  }
  return errors;
}

FunctionFindings FunctionSweeper::filtered(const Subject& subject, FilterJob job) {
  if (!filter_) filter_ = make_filter(target_);
  const FunctionInputs all(job.rule, "all", 0);
  FunctionFindings findings;
  job.on_doubts = [&](const std::vector<std::uint32_t>& doubts) {
    for (std::size_t first = 0; first < doubts.size(); first += batch) {
      std::vector<kernels::Operands> operands(std::min(batch, doubts.size() - first));
      for (std::size_t i = 0; i < operands.size(); ++i) operands[i] = all[doubts[first + i]];
      for (const Measurement& one : measured(subject, job.rule, job.bound, operands))
        findings.errors.add(*job.rule.format, one);
    }
  };
  const kernels::FilterTotals totals = filter_->run(subject, job, pulse_);
  findings.by_mpfr = std::exchange(findings.errors.checked, job.end - job.begin);
  for (std::size_t miss = 1; miss < kernels::miss_count; ++miss)
    findings.errors.counts.at(miss) += totals.count[miss];
  confirm(subject, job, totals, findings);
  return findings;
}

// Only MPFR's figures are reported. Where the filter's differ from them, its counts are not to be trusted.
void FunctionSweeper::confirm(const Subject& subject, const FilterJob& job,
                              const kernels::FilterTotals& totals, FunctionFindings& findings) {
  const FunctionInputs all(job.rule, "all", 0);
  std::vector<kernels::Operands> operands;
  std::vector<std::function<bool(const Measurement&)>> claims;
  const auto claim = [&](std::uint64_t index, auto holds) {
    operands.push_back(all[static_cast<std::uint32_t>(index)]);
    claims.emplace_back(holds);
  };
  for (std::size_t miss = 1; miss < kernels::miss_count; ++miss) {
    if (totals.count[miss] != 0)
      claim(~totals.least_inverted[miss],
            [miss](const Measurement& one) { return one.miss == static_cast<Miss>(miss); });
  }
  if (totals.furthest != 0)
    claim(totals.furthest, [&](const Measurement& one) { return one.steps == totals.furthest >> 32U; });
  for (const kernels::U64 worst : totals.worst) {
    const double ulps = kernels::error_of(worst >> 32U);
    if (worst >> 32U != 0)
      claim(worst, [ulps](const Measurement& one) {
        return std::abs(one.ulps.value_or(0) - ulps) <= 0x1p-8 * (1 + ulps);
      });
  }
  const std::vector<Measurement> checks = measured(subject, job.rule, job.bound, operands);
  for (std::size_t i = 0; i < checks.size(); ++i) {
    findings.errors.note(*job.rule.format, checks[i]);
    if (claims[i](checks[i]) || !findings.doubt.empty()) continue;
    findings.doubt = fmt::format(
        "A second run and MPFR do not bear out the filter on {}: the subject keeps state, or this "
        "target's f64 function is not accurate enough to filter with.",
        inputs_text(operands_of(job.rule, operands[i])));
  }
}

FunctionFindings FunctionSweeper::sweep(const Subject& subject, const FunctionRule& rule,
                                        const kernels::Bound& bound, const FunctionInputs& inputs) {
  FunctionFindings findings =
      inputs.is_exhaustive() && has_filter(rule)
          ? filtered(subject, {rule, bound})
          : FunctionFindings{unfiltered(subject, rule, bound, inputs, 0, inputs.size())};
  const FunctionInputs edges(rule, "edges", 0);
  findings.edges = measured(subject, rule, bound, edges.part(0, edges.size()));
  return findings;
}

}  // namespace lastbit
