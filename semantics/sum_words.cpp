// A sum's model, for a person.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "semantics/rounding.h"
#include "semantics/sum_model.h"
#include "support/text.h"

namespace lastbit {
namespace {

using TermList = std::vector<SumOrder::Part>;

// An order seen as runs, each of which takes in its terms step by step, and the steps that join those.
struct Runs {
  std::vector<TermList> terms;  // Of each, in the order of their first terms.
  std::size_t widest_step = 0;
  std::size_t depth = 0;       // Of the joins.
  std::size_t late_terms = 0;  // Added after a join.

  explicit Runs(const SumOrder& order) {
    std::vector<TermList> open(order.steps.size());
    std::vector<std::size_t> depths(order.steps.size());
    for (std::size_t i = 0; i < order.steps.size(); ++i) {
      TermList own;
      std::vector<std::size_t> inner;
      for (const SumOrder::Part part : order.steps[i])
        part < order.terms ? own.push_back(part) : inner.push_back(part - order.terms);
      widest_step = std::max(widest_step, own.size());
      for (const std::size_t step : inner)
        depths[i] = std::max(depths[i], depths[step] + (inner.size() > 1 ? 1 : 0));
      if (depths[i] != 0) {
        late_terms += own.size();
        continue;
      }
      if (!inner.empty()) open[i] = std::exchange(open[inner[0]], {});
      append(open[i], own);
    }
    depth = depths.back();
    for (TermList& run : open) {
      std::ranges::sort(run);
      if (!run.empty()) terms.push_back(std::move(run));
    }
    std::ranges::sort(terms);
  }

  [[nodiscard]] bool are_blocks() const {
    return std::ranges::all_of(
        terms, [](const TermList& run) { return run.back() - run.front() + 1 == run.size(); });
  }
};

std::string rounding_words(const std::string& modifier) {
  const auto* found = std::ranges::find(rounding_names, modifier, &RoundingName::modifier);
  return found == rounding_names.end() ? modifier : std::string(found->words);
}

std::string precision_words(std::uint64_t precision) {
  for (const Format* format : {&formats::bf16, &formats::f16, &formats::f32, &formats::f64}) {
    if (std::cmp_equal(format->precision(), precision)) return std::string(format->name);
  }
  return plural(precision, "bit");
}

// For each term, how many terms the first sum has that holds both it and `one`.
std::vector<std::size_t> meetings_with(const SumOrder& order, SumOrder::Part one) {
  const std::size_t parts = order.terms + order.steps.size();
  std::vector<std::size_t> sizes(parts, 1);
  std::vector<bool> holds(parts);
  holds[one] = true;
  for (std::size_t i = order.terms; i < parts; ++i) {
    sizes[i] = 0;
    for (const SumOrder::Part part : order.steps[i - order.terms]) {
      sizes[i] += sizes[part];
      holds[i] = holds[i] || holds[part];
    }
  }
  for (std::size_t i = parts; i-- > order.terms;) {
    for (const SumOrder::Part part : order.steps[i - order.terms])
      sizes[part] = holds[part] ? sizes[part] : sizes[i];
  }
  sizes.resize(order.terms);
  return sizes;
}

}  // namespace

std::string words_for(const SumOrder& order) {
  const Runs runs(order);
  const bool is_plain =
      std::ranges::all_of(order.steps, [](const TermList& step) { return step.size() == 2; });
  if (is_plain) {
    const std::string text = order.text();
    for (const NamedOrder& usual : usual_orders(order.terms)) {
      if (usual.order.text() == text) return usual.words;
    }
  }
  const std::string steps =
      is_plain ? "one term at a time" : fmt::format("steps of {} terms", runs.widest_step);
  if (runs.terms.size() == 1)
    return is_plain ? steps + ", in an order of its own" : steps + ", one after another";
  const TermList& first = runs.terms.front();
  std::size_t neighbours = 1;
  while (neighbours < first.size() && first[neighbours] == first[0] + neighbours) ++neighbours;
  std::string lanes =
      fmt::format("{} lanes that take {} neighbours at a time", runs.terms.size(), neighbours);
  if (neighbours == 1) lanes = fmt::format("{} strided lanes", runs.terms.size());
  if (runs.are_blocks()) lanes = fmt::format("{} blocks of {}", runs.terms.size(), first.size());
  return fmt::format(
      "{}{}, then {}{}", lanes, is_plain ? "" : ", each in " + steps,
      runs.depth + 1 == runs.terms.size() ? "their sums in turn"
                                          : fmt::format("a tree of depth {}", runs.depth),
      runs.late_terms == 0 ? "" : fmt::format(", which takes in {} more", plural(runs.late_terms, "term")));
}

std::string words_for(const Accumulator& own) {
  const std::string sum = own.precision ? plural(*own.precision, "bit") : own.format;
  Strings parts;
  if (!own.factors.empty()) {
    const Strings halves = split(own.factors, '.');
    parts.push_back(
        fmt::format("operands are first narrowed to {}, {}", halves.front(), rounding_words(halves.back())));
  }
  if (own.fraction_bits) {
    parts.push_back(fmt::format(
        "a step keeps {} bits below its largest exponent, cutting each term {}, and rounds to {} {}",
        *own.fraction_bits, rounding_words(own.cut), sum, rounding_words(own.rounding)));
    if (!own.promoted_to.empty())
      parts.push_back(fmt::format("partial sums are {}added in {}",
                                  own.parts.empty() ? "" : "rounded to " + own.parts + " and ",
                                  own.promoted_to));
  } else {
    Strings widths;
    for (const std::uint64_t precision : std::set(own.precisions.begin(), own.precisions.end()))
      widths.push_back(precision_words(precision));
    parts.push_back(fmt::format("sums are rounded to {}{}",
                                widths.empty() ? sum : join(widths, " or, further on, "),
                                own.rounding == "rn" ? "" : " " + rounding_words(own.rounding)));
    if (own.fused) parts.emplace_back(*own.fused ? "products are fused" : "products are rounded first");
  }
  const bool flushes =
      contains(own.traits, traits::flushes_operands) || contains(own.traits, traits::flushes_sums);
  if (flushes) parts.emplace_back("subnormals are flushed to zero");
  return join(parts, "; ");
}

std::optional<std::uint64_t> promotion_in(const SumOrder& order) {
  const Runs runs(order);
  if (runs.terms.size() < 2 || runs.depth + 1 != runs.terms.size() || !runs.are_blocks()) return std::nullopt;
  const std::size_t length = runs.terms.front().size();
  const bool are_even = std::all_of(runs.terms.begin(), runs.terms.end() - 1,
                                    [&](const TermList& run) { return run.size() == length; });
  return are_even ? std::optional(length) : std::nullopt;
}

std::string difference_between(const SumOrder& first, const SumOrder& second) {
  if (first.text() == second.text()) return "";
  for (SumOrder::Part one = 0; one < first.terms; ++one) {
    const std::vector<std::size_t> own = meetings_with(first, one);
    const std::vector<std::size_t> others = meetings_with(second, one);
    TermList nearest(first.terms);
    std::iota(nearest.begin(), nearest.end(), 0);
    std::ranges::stable_sort(nearest, {}, [&](SumOrder::Part term) { return own[term]; });
    for (std::size_t i = 2; i < nearest.size(); ++i) {
      const auto [early, late] = std::pair(nearest[i - 1], nearest[i]);
      if ((own[early] <=> own[late]) == (others[early] <=> others[late])) continue;
      const auto told = [&, a = early, b = late](const std::vector<std::size_t>& sizes) {
        if (sizes[a] == sizes[b]) return fmt::format("terms {} and {} at once", a, b);
        return fmt::format("term {} before term {}", sizes[a] < sizes[b] ? a : b,
                           sizes[a] < sizes[b] ? b : a);
      };
      return fmt::format("term {} meets {} in the first, but {} in the second", one, told(own), told(others));
    }
  }
  return "";
}

}  // namespace lastbit
