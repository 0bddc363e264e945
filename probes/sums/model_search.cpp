// Changes one or two parameters at a time, for as long as that predicts more rows. Each row that the best
// model then misses joins those that it is fitted to.
#include <atomic>
#include <numeric>
#include <set>

#include "probes/kernels/inputs.h"
#include "probes/sums/search.h"
#include "support/parallel.h"

namespace lastbit::sums {
namespace {

using Candidates = std::vector<Accumulator>;

constexpr std::size_t rows_to_fit = 256;
constexpr std::size_t most_misses_taken = 16;
constexpr unsigned most_rounds = 8;

Accumulator with_precision(Accumulator own, std::uint64_t precision) {
  own.precisions.clear();
  own.precision = precision;
  own.format = precision <= 24 ? "f32" : "f64";
  for (const auto& [name, bits] :
       {std::pair{"bf16", 8U}, {"f16", 11U}, {"f32", 24U}, {"f64", 53U}, {"f80", 64U}}) {
    if (bits == precision) own.format = name, own.precision.reset();
  }
  return own;
}

Accumulator toggled(Accumulator own, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (std::erase(own.traits, name) == 0) own.traits.emplace_back(name);
  }
  std::ranges::sort(own.traits);
  return own;
}

class ModelSearch {
 public:
  ModelSearch(const Bench& bench, const FoundOrder& found)
      : bench_(bench), rule_(bench.rule), found_(found), order_(found.order) {}

  Search run(std::uint64_t seed, std::uint64_t rows_to_confirm) {
    const TermRows rows = hostile_rows(bench_, seed, 0, rows_to_fit);
    const std::vector<std::uint64_t> got = bench_.run(rows);
    for (std::size_t row = 0; row < got.size(); ++row) add_trial(rows, row, got[row]);
    const bool is_binary =
        std::ranges::all_of(order_.steps, [](const auto& step) { return step.size() == 2; });
    std::size_t least_misses = trials_.size();
    // Behind a narrow result, a unit's rounding shows only once its other parameters are right, so the search
    // starts from each usual one.
    for (const auto& [is_unit, rounding] : {std::pair{false, "rn"}, {true, "rn"}, {true, "rz"}}) {
      if (is_unit ? rule_.in->precision() > 26 : !is_binary) continue;
      start(is_unit, rounding);
      for (unsigned round = 1; round <= most_rounds && descend(is_unit); ++round) {
        if (predicts_fresh_rows(kernels::random_bits(seed, round + (is_unit ? most_rounds : 0)),
                                rows_to_confirm))
          return {Model{order_, finished(), rows_to_confirm}};
      }
      least_misses = std::min(least_misses, misses_);
    }
    return {
        {},
        fmt::format(
            "its probes fit {}, but no way of rounding predicts its bits: the nearest misses {} of {} rows",
            words_for(order_), least_misses, trials_.size())};
  }

 private:
  void add_trial(const TermRows& rows, std::size_t row, std::uint64_t got) {
    bench_.read(rows, row, trials_.emplace_back());
    trials_.back().got = bench_.out.value(got);
  }

  // It stops counting at `enough`. The latest trials are the hardest.
  [[nodiscard]] std::size_t misses_of(const Accumulator& candidate, std::size_t enough) const {
    SumModel model(order_, candidate, *rule_.in, *rule_.out);
    std::size_t misses = 0;
    for (auto trial = trials_.rbegin(); trial != trials_.rend() && misses < enough; ++trial)
      misses += are_same(model(trial->a, trial->b), trial->got) ? 0 : 1;
    return misses;
  }

  // Takes the first of the best, if it is better than the model so far.
  bool try_each(const Candidates& candidates) {
    if (misses_ == 0 || candidates.empty()) return false;
    std::vector<std::size_t> misses(candidates.size());
    std::atomic<std::size_t> enough = misses_;
    parallel_for(candidates.size(), bench_.threads, [&](std::uint64_t i, unsigned) {
      misses[i] = misses_of(candidates[i], enough);
      if (misses[i] + 1 < enough) enough = misses[i] + 1;
    });
    const auto best = std::ranges::min_element(misses);
    if (*best >= misses_) return false;
    best_ = candidates[best - misses.begin()];
    misses_ = *best;
    return true;
  }

  void start(bool is_unit, const char* rounding) {
    best_ = with_precision({.rounding = rounding}, std::max(rule_.out->precision(), is_unit ? 24 : 0));
    if (rule_.has_products() && !is_unit) best_.fused = false;
    if (!is_unit) return;
    best_.fraction_bits = 24;
    best_.cut = "rz";
  }

  template <class Choices, class Change>
  bool vary(const Choices& choices, Change change) {
    Candidates candidates;
    for (const auto& choice : choices) change(candidates.emplace_back(best_), choice);
    return try_each(candidates);
  }

  bool vary_traits(std::initializer_list<std::initializer_list<const char*>> sets) {
    return vary(sets, [](Accumulator& own, const auto& names) { own = toggled(own, names); });
  }

  bool vary_rounding(const std::vector<std::uint64_t>& precisions) {
    Candidates candidates;
    for (const char* rounding : {"rn", "rz", "rd", "ru"}) {
      candidates.emplace_back(best_).rounding = rounding;
      for (const std::uint64_t precision : precisions)
        candidates.emplace_back(with_precision(best_, precision)).rounding = rounding;
    }
    return try_each(candidates);
  }

  bool vary_factors() {
    Strings narrower{""};
    for (const Format* format :
         {&formats::tf32, &formats::bf16, &formats::f16, &formats::f32, &formats::e4m3fn, &formats::e5m2}) {
      for (const char* rounding : {"rn", "rna", "rz"}) {
        if (format->precision() < rule_.in->precision())
          narrower.push_back(fmt::format("{}.{}", format->name, rounding));
      }
    }
    return vary(narrower, [](Accumulator& own, const std::string& name) { own.factors = name; });
  }

  bool vary_precisions() {
    if (misses_ == 0 || order_.steps.size() < 2) return false;
    if (measured_.empty()) measured_ = measure_precisions(bench_, found_);
    const std::set<std::uint64_t> kinds(measured_.begin(), measured_.end());
    const std::uint64_t usual =
        std::ranges::max(kinds, {}, [&](std::uint64_t one) { return std::ranges::count(measured_, one); });
    Candidates candidates;
    for (const std::uint64_t last :
         {*kinds.rbegin(), static_cast<std::uint64_t>(rule_.out->precision()), std::uint64_t{53}}) {
      Accumulator own = with_precision(best_, usual);
      if (kinds.size() > 1 || last != usual) (own.precisions = measured_).push_back(last);
      for (const char* range : {"", "f32", "f64"}) {
        if (*range != '\0') own.format = range, own.precision = usual;
        candidates.insert(candidates.end(), {own, toggled(own, {traits::rounds_twice})});
      }
    }
    return try_each(candidates);
  }

  bool improve_plain() {
    using namespace traits;
    bool is_better = vary_rounding({24, 53, 11, 8, 64});
    if (rule_.has_products()) {
      Accumulator other = best_;
      other.fused = !best_.fused.value_or(false);
      is_better |= try_each({other, toggled(other, {fuses_first})});
      is_better |= vary_traits({{fuses_first}, {narrow_products}, {adds_zero}});
    }
    is_better |= vary_traits({{keeps_minus_zero},
                              {flushes_operands, flushes_sums},
                              {flushes_operands},
                              {flushes_sums},
                              {rounds_twice}});
    is_better |= vary_factors();
    return is_better || vary_precisions();
  }

  bool improve_unit() {
    using namespace traits;
    bool is_better = vary_factors();
    Candidates cuts;
    for (std::uint64_t bits = 3; bits <= 52; ++bits) {
      for (const char* cut : {"rz", "rd", "rn"}) {
        cuts.emplace_back(best_).fraction_bits = bits;
        cuts.back().cut = cut;
      }
    }
    is_better |= try_each(cuts);
    const std::uint64_t kept = best_.fraction_bits.value_or(0);
    is_better |= vary_rounding({24, kept + 1, 11, 8, 53, kept + 2, kept});
    const auto is_join = [&](const auto& step) {
      return step.size() == 2 && std::ranges::min(step) >= order_.terms;
    };
    if (std::ranges::any_of(order_.steps, is_join)) {
      is_better |= vary(Strings{"f32", "f64", "f16", "bf16", ""},
                        [](Accumulator& own, const std::string& name) { own.promoted_to = name; });
      is_better |= vary(Strings{"", "bf16", "f16", "f32"},
                        [](Accumulator& own, const std::string& name) { own.parts = name; });
    }
    is_better |= vary_traits({{normalises_products},
                              {normalises_factors},
                              {saturates},
                              {keeps_minus_zero},
                              {flushes_operands, flushes_sums},
                              {flushes_operands},
                              {flushes_sums}});
    if (is_better) return true;
    std::vector<std::optional<double>> floors{std::nullopt};
    for (int below = 0; below <= 32; ++below) floors.emplace_back(find_format(best_.format)->emin() - below);
    std::vector<std::uint64_t> precisions(48);
    std::iota(precisions.begin(), precisions.end(), 6);
    return vary(floors, [](Accumulator& own, std::optional<double> floor) { own.least_exponent = floor; }) ||
           vary_rounding(precisions);
  }

  bool descend(bool is_unit) {
    misses_ = misses_of(best_, trials_.size());
    while (misses_ != 0 && (is_unit ? improve_unit() : improve_plain())) {
    }
    if (misses_ == 0) simplify();
    return misses_ == 0;
  }

  bool predicts_fresh_rows(std::uint64_t seed, std::uint64_t count) {
    const SumModel model(order_, best_, *rule_.in, *rule_.out);
    std::vector<SumModel> models(bench_.threads, model);
    std::vector<Trial> trials(bench_.threads);
    for (std::uint64_t first = 0, some = 0; first < count; first += some) {
      some = std::min<std::uint64_t>({bench_.rows_at_once(), count - first, first + 4096});
      const TermRows rows = hostile_rows(bench_, seed, first, some);
      const std::vector<std::uint64_t> got = bench_.run(rows);
      std::vector<char> is_missed(some);
      parallel_for((some + 31) / 32, bench_.threads, [&](std::uint64_t task, unsigned thread) {
        for (std::size_t row = 32 * task; row < std::min(some, 32 * (task + 1)); ++row) {
          bench_.read(rows, row, trials[thread]);
          is_missed[row] =
              are_same(models[thread](trials[thread].a, trials[thread].b), bench_.out.value(got[row])) ? 0
                                                                                                       : 1;
        }
      });
      const std::size_t known = trials_.size();
      for (std::size_t row = 0; row < some && trials_.size() < known + most_misses_taken; ++row) {
        if (is_missed[row] != 0) add_trial(rows, row, got[row]);
      }
      if (trials_.size() != known) return false;
    }
    return true;
  }

  // A step on the way may have taken up a parameter that no row needs.
  void simplify() {
    const auto take_if_right = [&](const Accumulator& simpler) {
      if (misses_of(simpler, 1) == 0) best_ = simpler;
    };
    for (const std::string& name : Strings(best_.traits)) take_if_right(toggled(best_, {name.c_str()}));
    for (std::string Accumulator::* field : {&Accumulator::factors, &Accumulator::parts}) {
      Accumulator simpler = best_;
      if (!std::exchange(simpler.*field, "").empty()) take_if_right(simpler);
    }
  }

  // With the parameters that follow from the order.
  [[nodiscard]] Accumulator finished() const {
    Accumulator own = best_;
    if (!own.fraction_bits) return own;
    for (const auto& step : order_.steps)
      own.products = std::max<std::uint64_t>(
          own.products.value_or(0),
          std::ranges::count_if(step, [&](SumOrder::Part part) { return part < order_.terms; }));
    if (std::ranges::all_of(order_.steps, [](const auto& step) { return step.size() == 2; }))
      own.products = 1;
    if (!own.promoted_to.empty()) own.promoted_every = promotion_in(order_);
    return own;
  }

  const Bench& bench_;
  const RowRule& rule_;
  const FoundOrder& found_;
  const SumOrder& order_;
  std::vector<Trial> trials_;
  std::vector<std::uint64_t> measured_;
  Accumulator best_;
  std::size_t misses_ = 0;
};

}  // namespace

Search find_model(const Bench& bench, std::uint64_t seed, std::uint64_t rows_to_confirm) {
  const std::optional<FoundOrder> found = find_order(bench);
  if (!found) return {{}, "its probes fit no fixed order"};
  return ModelSearch(bench, *found).run(seed, rows_to_confirm);
}

}  // namespace lastbit::sums
