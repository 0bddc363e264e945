// The filter on the host. A piece at a time goes through the subject, the estimate and a vectorised first
// look; only results that are not plainly right are judged one by one.
#include <algorithm>
#include <array>
#include <cstring>
#include <map>

#include "probes/functions/filters.h"
#include "support/parallel.h"
#include "support/vectors.h"

namespace lastbit {
namespace {

using kernels::Estimate;
using kernels::FilterProblem;
using kernels::FilterTotals;
using kernels::Turns;
using kernels::U32;
using kernels::U64;

constexpr U32 piece = 2048;
constexpr std::uint64_t chunk = std::uint64_t{1} << 26U;

template <class T>
using Column = std::array<T, piece>;

struct alignas(64) Workspace {
  Column<U32> operands;  // Two columns of 16 bits, for a pair.
  Column<U32> results;
  Column<U32> got;
  Column<U32> keys;
  Column<double> a;
  Column<double> b;
  Column<double> values;
  Column<double> margins;
  Column<U32> needs_a_look;
  FilterTotals totals{};
  std::vector<std::uint32_t> doubts;
};

template <class Function>
LASTBIT_VECTORISED void estimate_all(Workspace& w, const Turns turns) {
  for (U32 i = 0; i < piece; ++i) {
    const Estimate estimate = Function::at(w.a[i], w.b[i], turns);
    w.values[i] = estimate.value;
    w.margins[i] = estimate.margin;
  }
}

struct Estimator {
  void (*all)(Workspace&, Turns);
  Estimate (*one)(double, double, const Turns&);
};

const Estimator& estimator_of(const FunctionRule& rule) {
#define LASTBIT_ROW(name, expression) \
  {#name, {estimate_all<kernels::estimates::of_##name>, kernels::estimates::of_##name::at}},
  static const std::map<std::string_view, Estimator> all{LASTBIT_ESTIMATES(LASTBIT_ROW)};
#undef LASTBIT_ROW
  return all.at(rule.function->name);
}

LASTBIT_VECTORISED void make_operands(Workspace& w, const FilterProblem p, U32 start) {
  if (!p.is_pair) {
    for (U32 i = 0; i < piece; ++i) {
      w.operands[i] = start + i;
      w.a[i] = __builtin_bit_cast(float, start + i);
    }
    return;
  }
  std::fill_n(w.operands.begin(), piece / 2, p.first_of(start) * 0x10001U);
  w.a.fill(p.decoded(p.first_of(start)));
  for (U32 i = 0; i < piece / 2; ++i)
    w.operands[(piece / 2) + i] = ((p.second_of(start) + (2 * i)) * 0x10001U) + 0x10000U;
  for (U32 i = 0; i < piece; ++i) w.b[i] = p.decoded(p.second_of(start) + i);
}

// Returns the greatest key of a result that needs no closer look, and whether any does.
template <bool IsNearest>
LASTBIT_VECTORISED std::pair<U32, bool> first_look(Workspace& w, FilterProblem p) {
  p.is_nearest = IsNearest;
  if (p.is_pair) {
    for (U32 i = 0; i < piece / 2; ++i) {
      w.got[std::size_t{2} * i] = w.results[i] & 0xffffU;
      w.got[(std::size_t{2} * i) + 1] = w.results[i] >> 16U;
    }
  } else {
    w.got = w.results;
  }
  U32 worst = 0;
  U32 any = 0;
  for (U32 i = 0; i < piece; ++i) {
    const kernels::Placed at = placed(p, {w.values[i], w.margins[i]}, w.got[i]);
    const U32 needs_a_look = U32{!at.is_right} | U32{at.is_doubtful};
    any |= w.needs_a_look[i] = needs_a_look;
    worst = std::max(worst, w.keys[i] = kernels::error_key(at.ulps) & (needs_a_look - 1));
  }
  return {worst, any != 0};
}

LASTBIT_VECTORISED U32 second_look(Workspace& w, const FilterProblem& p, const Estimator& estimator,
                                   const Turns& turns, U32 start) {
  U32 worst = 0;
  for (U32 i = 0; i < piece; ++i) {
    if (w.needs_a_look[i] == 0) continue;
    const Estimate estimate{w.values[i], w.margins[i]};
    const kernels::Placed at = placed(p, estimate, w.got[i]);
    const auto again = [&](double a, double b) { return estimator.one(a, b, turns); };
    const kernels::Judged verdict = at.is_doubtful ? kernels::Judged{{}, true, 0}
                                                   : judged(p, w.a[i], w.b[i], estimate, at, w.got[i], again);
    if (verdict.is_doubtful) {
      w.doubts.push_back(start + i);
      continue;
    }
    const auto miss = static_cast<std::size_t>(verdict.miss);
    ++w.totals.count[miss];
    w.totals.least_inverted[miss] = std::max(w.totals.least_inverted[miss], ~U64{start + i});
    w.totals.furthest = std::max(w.totals.furthest, (U64{verdict.steps} << 32U) | (start + i));
    worst = std::max(worst, w.keys[i] = kernels::error_key(at.ulps));
  }
  return worst;
}

void filter_piece(Workspace& w, const Subject& subject, const FilterProblem& p, const Estimator& estimator,
                  const Turns& turns, U32 start) {
  make_operands(w, p, start);
  subject.map.launch({}, kernels::MapParameters{w.operands.data(), &w.operands[piece / 2], w.results.data(),
                                                piece, subject.lane});
  estimator.all(w, turns);
  auto [worst, needs_a_look] = p.is_nearest ? first_look<true>(w, p) : first_look<false>(w, p);
  if (needs_a_look) worst = std::max(worst, second_look(w, p, estimator, turns, start));
  U64& record = w.totals.worst[p.binade_of(start)];
  if (worst < record >> 32U) return;
  U32 last = piece - 1;
  while (w.keys[last] != worst) --last;
  record = std::max(record, (U64{worst} << 32U) | (start + last));
}

void merge(FilterTotals& into, const FilterTotals& part) {
  for (U32 miss = 0; miss < kernels::miss_count; ++miss) {
    into.count[miss] += part.count[miss];
    into.least_inverted[miss] = std::max(into.least_inverted[miss], part.least_inverted[miss]);
  }
  for (U32 binade = 0; binade < kernels::binade_count; ++binade)
    into.worst[binade] = std::max(into.worst[binade], part.worst[binade]);
  into.furthest = std::max(into.furthest, part.furthest);
}

class HostFilter final : public Filter {
 public:
  explicit HostFilter(unsigned threads) : threads_(threads) {}

  FilterTotals run(const Subject& subject, const FilterJob& job, Pulse& pulse) override {
    const FilterProblem problem = job.problem();
    const Estimator& estimator = estimator_of(job.rule);
    const std::vector<Turns> turns = turns_of(*job.rule.format);
    std::vector<Workspace> spaces(threads_);
    for (std::uint64_t start = job.begin; start < job.end; start += chunk) {
      parallel_for(std::min(chunk, job.end - start) / kernels::filter_tile, threads_,
                   [&](std::uint64_t tile, unsigned thread) {
                     const auto first = static_cast<U32>(start + (tile * kernels::filter_tile));
                     for (U32 offset = 0; offset < kernels::filter_tile; offset += piece)
                       filter_piece(spaces[thread], subject, problem, estimator,
                                    turns[problem.exponent_of(first)], first + offset);
                     pulse.advance(kernels::filter_tile);
                   });
      for (Workspace& space : spaces) job.on_doubts(std::exchange(space.doubts, {}));
    }
    FilterTotals totals{};
    for (const Workspace& space : spaces) merge(totals, space.totals);
    return totals;
  }

 private:
  unsigned threads_;
};

}  // namespace

std::unique_ptr<Filter> make_host_filter(unsigned threads) { return std::make_unique<HostFilter>(threads); }

Estimate estimate_on_host(const FunctionRule& rule, Value a, Value b) {
  static const std::vector<Turns> turns = turns_of(formats::f32);
  const FilterProblem p = FilterJob{rule}.problem();
  return estimator_of(rule).one(p.decoded(a.bits), p.decoded(b.bits),
                                turns[p.is_pair ? 0 : p.exponent_of(a.bits)]);
}

}  // namespace lastbit
