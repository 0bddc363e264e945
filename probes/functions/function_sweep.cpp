#include "probes/functions/function_sweep.h"

#include <algorithm>

#include "probes/kernels/digest.h"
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
  const auto got = results_on(subject, operands);
  std::vector<Measurement> all(operands.size());
  const std::size_t shares = (all.size() + share - 1) / share;
  parallel_for(shares, std::clamp<std::size_t>(shares / 4, 1, target_.threads),
               [&](std::uint64_t item, unsigned) {
                 thread_local const ThreadCache cache;
                 for (std::size_t i = item * share; i < std::min((item + 1) * share, all.size()); ++i)
                   all[i] = measure(rule, bound, operands[i], got[i]);
                 ++heartbeat_.beats;
               });
  return all;
}

ErrorTally FunctionSweeper::unfiltered(const Subject& subject, const FunctionRule& rule,
                                       const kernels::Bound& bound, const FunctionInputs& inputs,
                                       std::uint64_t begin, std::uint64_t end) {
  Errors errors;
  std::uint64_t digest = 0;
  for (std::uint64_t first = begin; first < end; first += batch) {
    for (const Measurement& one :
         measured(subject, rule, bound, inputs.part(first, std::min(batch, end - first)))) {
      digest += kernels::digest_of_result(begin + errors.checked, one.got);
      errors.add(*rule.format, one);
    }
    heartbeat_.advance(std::min(batch, end - first));
  }
  return {.checked = end - begin, .judged = errors, .digest = digest};
}

ErrorTally FunctionSweeper::filtered(const Subject& subject, FilterJob job) {
  const FunctionInputs all(job.rule, "all", 0);
  ErrorTally tally{job.end - job.begin};
  job.on_doubts = [&](const std::vector<std::uint32_t>& doubts) {
    for (std::size_t first = 0; first < doubts.size(); first += batch) {
      std::vector<kernels::Operands> operands(std::min(batch, doubts.size() - first));
      for (std::size_t i = 0; i < operands.size(); ++i) operands[i] = all[doubts[first + i]];
      for (const Measurement& one : measured(subject, job.rule, job.bound, operands))
        tally.judged.add(*job.rule.format, one);
    }
  };
  const std::vector<Claim> claims = claims_of(tally.totals.emplace(filter().run(subject, job, heartbeat_)));
  tally.digest = tally.totals->digest;
  for (std::size_t binade = 0; binade < kernels::binade_count; ++binade) {
    if (tally.totals->last_wrong[binade] != 0)
      tally.judged.wrong.add(*job.rule.format, {all[~tally.totals->first_wrong[binade]].a,
                                                all[tally.totals->last_wrong[binade] - 1].a});
  }
  std::vector<kernels::Operands> operands;
  operands.reserve(claims.size());
  for (const Claim& claim : claims) operands.push_back(all[claim.index]);
  const std::vector<Measurement> checks = measured(subject, job.rule, job.bound, operands);
  for (std::size_t i = 0; i < claims.size(); ++i) tally.claimed[claims[i].index] = checks[i];
  return tally;
}

ErrorTally FunctionSweeper::sweep(const Subject& subject, const FunctionRule& rule,
                                  const kernels::Bound& bound, const FunctionInputs& inputs,
                                  IndexRange range) {
  if (!inputs.is_exhaustive() || !has_filter(rule))
    return unfiltered(subject, rule, bound, inputs, range.begin, range.end);
  ErrorTally tally = filtered(subject, filter_job(rule, bound, inputs, range));
  tally.checked = range.size();
  return tally;
}

FilterJob filter_job(const FunctionRule& rule, const kernels::Bound& bound, const FunctionInputs& inputs,
                     IndexRange range) {
  FilterJob job{rule, bound, range.begin, range.end, [](const auto&) {}};
  job.is_ranged = !inputs.domain().empty();
  if (!job.is_ranged) return job;
  job.window.first = inputs.packed(range.begin);
  job.window.last = inputs.packed(range.end - 1);
  job.begin = job.window.first - (job.window.first % kernels::filter_tile);
  job.end = std::uint64_t{job.window.last | (kernels::filter_tile - 1)} + 1;
  for (std::size_t operand = 0; operand < inputs.domain().size(); ++operand) {
    const std::vector<Span> spans = inputs.domain()[operand].spans();
    for (const unsigned k : {0, 1}) {
      const Span span = k == 0 ? spans.front() : spans.back();
      job.window.starts[operand][k] = span.first;
      job.window.widths[operand][k] = span.last - span.first;
    }
  }
  return job;
}

std::vector<Measurement> FunctionSweeper::edges(const Subject& subject, const FunctionRule& rule,
                                                const kernels::Bound& bound, const Domain& domain) {
  const FunctionInputs inputs(rule, "edges", 0, domain);
  return measured(subject, rule, bound, inputs.part(0, inputs.size()));
}

}  // namespace lastbit
