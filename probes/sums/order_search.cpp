// With +M and -M at two places, the small terms that are lost are those in the first sum that holds both
// (FPRev, USENIX ATC 2025). Asking that of one term and every other sorts them by when they meet it, and each
// set that meets it at once is then asked in the same way.
#include <numeric>

#include "probes/kernels/inputs.h"
#include "probes/sums/search.h"

namespace lastbit::sums {
namespace {

using Part = SumOrder::Part;
using Members = std::vector<Part>;

constexpr std::uint64_t most_terms_probed = std::uint64_t{1} << 33U;
// Of an accumulator that is taken to absorb small terms, where the formats leave a choice.
constexpr int widest_absorbing = 27;

struct Group {
  Members members;
  Part pivot = 0;
  std::vector<std::size_t> levels;  // The groups that meet the pivot, in turn.
  Part outer = 0;                   // The pivot that this group meets.
  bool shares_last_step = false;    // With the step that takes it in.
};

struct Question {
  Part plus;
  Part minus;
  std::span<const Part> small;
};

class OrderSearch {
 public:
  OrderSearch(const Bench& bench, Scale scale) : bench_(bench), scale_(scale) {}

  std::optional<SumOrder> run() {
    groups_ = {{Members(bench_.rule.length)}};
    std::iota(groups_[0].members.begin(), groups_[0].members.end(), 0);
    if (!is_worth_asking()) return std::nullopt;
    for (std::size_t begin = 0, end = 1; begin < end; begin = std::exchange(end, groups_.size())) {
      if (!split(begin, end)) return std::nullopt;
    }
    return find_shared_steps() ? std::optional(assembled()) : std::nullopt;
  }

 private:
  // How many of the small terms each question loses. Nothing if a result is no such count.
  std::optional<std::vector<std::size_t>> lost_in(const std::vector<Question>& questions) {
    probed_ += questions.size() * bench_.rule.length;
    if (probed_ > most_terms_probed) return std::nullopt;
    TermRows one(bench_.rule, 1);
    bench_.set_power(one, 0, 0, scale_.small, scale_.is_negative);
    const std::uint64_t a = one.at(0, 0);
    const std::uint64_t b = bench_.rule.has_products() ? one.at(0, 0, true) : 0;
    const std::vector<double> results =
        bench_.results(questions.size(), [&](TermRows& rows, std::size_t row, std::size_t index) {
          for (const Part term : questions[index].small) rows.set(row, term, a, b);
          bench_.set_power(rows, row, questions[index].plus, scale_.large);
          bench_.set_power(rows, row, questions[index].minus, scale_.large, true);
        });
    std::vector<std::size_t> lost;
    for (const auto& [plus, minus, small] : questions) {
      const double kept = std::ldexp(results[lost.size()], -scale_.small) * (scale_.is_negative ? -1 : 1);
      const std::size_t given = small.size() - (std::ranges::binary_search(small, plus) ? 1 : 0) -
                                (std::ranges::binary_search(small, minus) ? 1 : 0);
      if (kept < 0 || kept > static_cast<double>(given) || kept != std::floor(kept)) return std::nullopt;
      lost.push_back(given - static_cast<std::size_t>(kept));
    }
    return lost;
  }

  // Of any three terms, at most one is outside the first sum of the other two.
  bool is_worth_asking() {
    const Members& all = groups_[0].members;
    std::vector<Question> questions;
    for (std::size_t i = 0; all.size() > 2 && i < 8; ++i) {
      const Part first = kernels::random_bits(1, i) % (all.size() - 2);
      const std::array three{
          first, first + 1,
          static_cast<Part>(first + 2 + (kernels::random_bits(2, i) % (all.size() - first - 2)))};
      for (const unsigned k : {0, 1, 2})
        questions.push_back(
            {three.at(k), three.at((k + 1) % 3), std::span(all).subspan(three.at((k + 2) % 3), 1)});
    }
    const auto lost = lost_in(questions);
    for (std::size_t i = 0; lost && i < lost->size(); i += 3) {
      if ((*lost)[i] + (*lost)[i + 1] + (*lost)[i + 2] < 2) return false;
    }
    return lost.has_value();
  }

  bool split(std::size_t begin, std::size_t end) {
    std::vector<Question> questions;
    for (std::size_t i = begin; i < end; ++i) {
      Group& group = groups_[i];
      group.pivot = group.members[kernels::random_bits(0, i) % group.members.size()];
      for (const Part term : group.members) {
        for (std::size_t first = 0;
             term != group.pivot && group.members.size() > 2 && first < group.members.size();
             first += scale_.most)
          questions.push_back(
              {group.pivot, term,
               std::span(group.members).subspan(first, std::min(scale_.most, group.members.size() - first))});
      }
    }
    const auto lost = lost_in(questions);
    if (!lost) return false;
    auto next = lost->begin();
    for (std::size_t i = begin; i < end; ++i) {
      const Members members = groups_[i].members;
      const auto parts = static_cast<std::ptrdiff_t>(
          members.size() > 2 ? (members.size() + scale_.most - 1) / scale_.most : 0);
      std::map<std::size_t, Members> levels;
      for (const Part term : members) {
        if (term == groups_[i].pivot) continue;
        levels[std::accumulate(next, next + parts, std::size_t{0})].push_back(term);
        next += parts;
      }
      std::size_t met = 0;
      for (auto& [others, level] : levels) {
        met += level.size();
        if (met != others + 1) return false;
        groups_[i].levels.push_back(groups_.size());
        groups_.push_back({.members = std::move(level), .outer = groups_[i].pivot});
      }
    }
    return true;
  }

  // A group is one operand of the step that takes it in, unless its own last step holds that pivot too.
  bool find_shared_steps() {
    std::vector<Question> questions;
    for (const Group& group : std::span(groups_).subspan(1)) {
      if (!group.levels.empty())
        questions.push_back({group.pivot, groups_[group.levels.back()].pivot, {&group.outer, 1}});
    }
    const auto lost = lost_in(questions);
    if (!lost) return false;
    auto next = lost->begin();
    for (Group& group : std::span(groups_).subspan(1))
      group.shares_last_step = !group.levels.empty() && *next++ != 0;
    return true;
  }

  [[nodiscard]] SumOrder assembled() const {
    SumOrder order{bench_.rule.length};
    std::vector<Part> roots(groups_.size());
    for (std::size_t i = groups_.size(); i-- > 0;) {
      roots[i] = groups_[i].pivot;
      for (const std::size_t level : groups_[i].levels) {
        Members step =
            groups_[level].shares_last_step ? order.steps[roots[level] - order.terms] : Members{roots[level]};
        step.push_back(roots[i]);
        roots[i] = order.add(step);
      }
    }
    return SumOrder::parse(order.text());
  }

  const Bench& bench_;
  Scale scale_;
  std::vector<Group> groups_;
  std::uint64_t probed_ = 0;
};

// A narrow accumulator or result miscounts a long run of small terms.
std::size_t most_counted(const Bench& bench, Scale scale) {
  const int room = std::max(scale.large - scale.small - widest_absorbing, 0);
  std::size_t most = std::min<std::size_t>(
      std::bit_ceil(bench.rule.length), std::size_t{1} << std::min({room, bench.rule.out->precision(), 20}));
  for (; most > 0; most /= 2) {
    const auto count_of = [&](std::size_t index) {
      return std::max<std::size_t>(std::min<std::size_t>(most, bench.rule.length) - (index % 4), 1) %
             (most + 1);
    };
    const std::vector<double> results = bench.results(8, [&](TermRows& rows, std::size_t row,
                                                             std::size_t index) {
      for (std::size_t i = 0; i < std::min<std::size_t>(count_of(index), bench.rule.length); ++i)
        bench.set_power(rows, row, index < 4 ? i : bench.rule.length - 1 - i, scale.small, scale.is_negative);
    });
    std::size_t index = 0;
    if (std::ranges::all_of(results, [&](double got) {
          return std::abs(got) == std::ldexp(static_cast<double>(count_of(index++)), scale.small);
        }))
      break;
  }
  return most;
}

// The widest first. An accumulator, or what the operands are narrowed to, may have only the range of f16.
std::vector<Scale> scales_for(const RowRule& rule) {
  const int factors = rule.has_products() ? 2 : 1;
  std::vector<Scale> scales;
  for (const auto& [top, bottom] : {std::pair{60, -60}, {30, -28}, {15, -24}, {15, -14}}) {
    for (const bool is_subnormal : {false, true}) {
      const auto least = [&](const Format* format) {
        return is_subnormal ? format->least_exponent() : format->emin();
      };
      const Scale scale{std::min({top, factors * rule.in->emax(), rule.out->emax()}),
                        std::max({bottom, factors * least(rule.in), least(rule.out)})};
      const auto is_same = [&](const Scale& other) {
        return other.large == scale.large && other.small == scale.small;
      };
      if (std::ranges::none_of(scales, is_same)) scales.push_back(scale);
    }
  }
  std::ranges::stable_sort(scales, {}, [](const Scale& scale) { return scale.small - scale.large; });
  return scales;
}

}  // namespace

std::optional<FoundOrder> find_order(const Bench& bench) {
  for (const bool is_negative : {false, true}) {
    for (Scale scale : scales_for(bench.rule)) {
      scale.is_negative = is_negative;
      scale.most = most_counted(bench, scale);
      if (scale.most == 0) continue;
      if (std::optional<SumOrder> order = OrderSearch(bench, scale).run())
        return FoundOrder{std::move(*order), scale};
    }
  }
  return std::nullopt;
}

// A step adds a large term and a small one, and the next takes the large one away again.
std::vector<std::uint64_t> measure_precisions(const Bench& bench, const FoundOrder& found) {
  const SumOrder& order = found.order;
  const std::size_t count = order.steps.size() - 1;
  Members term_of(order.terms);
  std::iota(term_of.begin(), term_of.end(), 0);
  Members sibling(count);
  for (const Members& step : order.steps) {
    term_of.push_back(term_of[step[0]]);
    for (const unsigned k : {0, 1}) {
      if (step[k] >= order.terms) sibling[step[k] - order.terms] = term_of[step[1 - k]];
    }
  }
  const int widest = std::min(found.scale.large - found.scale.small, 63);
  std::vector<int> kept(count);
  for (int bit = 32; bit > 0; bit /= 2) {
    const auto exponent_at = [&](std::size_t i) {
      return found.scale.large - std::min(kept[i] + bit, widest);
    };
    const std::vector<double> results =
        bench.results(count, [&](TermRows& rows, std::size_t row, std::size_t i) {
          bench.set_power(rows, row, term_of[order.steps[i][0]], found.scale.large);
          bench.set_power(rows, row, term_of[order.steps[i][1]], exponent_at(i));
          bench.set_power(rows, row, sibling[i], found.scale.large, true);
        });
    for (std::size_t i = 0; i < count; ++i)
      kept[i] = results[i] == std::ldexp(1.0, exponent_at(i)) ? found.scale.large - exponent_at(i) : kept[i];
  }
  std::vector<std::uint64_t> precisions;
  precisions.reserve(count);
  for (const int bits : kept) precisions.push_back(bits == widest && widest < 53 ? 53 : bits + 1);
  return precisions;
}

}  // namespace lastbit::sums
