#include "semantics/sum_order.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <numeric>
#include <set>
#include <span>

#include "support/errors.h"

namespace lastbit {
namespace {

using Part = SumOrder::Part;
using PartList = std::vector<Part>;
using Joining = Part (*)(SumOrder&, PartList);

Part in_turn(SumOrder& order, PartList parts) {
  return std::accumulate(parts.begin() + 1, parts.end(), parts[0],
                         [&](Part sum, Part next) { return order.add({sum, next}); });
}

Part in_reverse(SumOrder& order, PartList parts) {
  std::ranges::reverse(parts);
  return in_turn(order, parts);
}

Part by_neighbours(SumOrder& order, PartList parts) {
  for (std::size_t step = 1; step < parts.size(); step *= 2) {
    for (std::size_t i = 0; i + step < parts.size(); i += 2 * step)
      parts[i] = order.add({parts[i], parts[i + step]});
  }
  return parts[0];
}

// As a warp's shuffles do.
Part by_folding(SumOrder& order, PartList parts) {
  for (std::size_t half = std::bit_ceil(parts.size()) / 2; half != 0; half /= 2) {
    for (std::size_t i = 0; i < half && i + half < parts.size(); ++i)
      parts[i] = order.add({parts[i], parts[i + half]});
  }
  return parts[0];
}

Part by_halves(SumOrder& order, PartList parts) {
  if (parts.size() == 1) return parts[0];
  const auto middle = parts.begin() + (std::ssize(parts) / 2);
  return order.add({by_halves(order, {parts.begin(), middle}), by_halves(order, {middle, parts.end()})});
}

PartList sums_of_groups(SumOrder& order, const PartList& parts, std::size_t size, bool is_strided) {
  std::vector<PartList> groups(is_strided ? size : (parts.size() + size - 1) / size);
  for (std::size_t i = 0; i < parts.size(); ++i) groups[is_strided ? i % size : i / size].push_back(parts[i]);
  PartList sums;
  for (const PartList& group : groups) sums.push_back(in_turn(order, group));
  return sums;
}

// Halves down to 128 terms, which go in 8 lanes.
Part as_numpy(SumOrder& order, PartList parts) {
  if (parts.size() < 8) return in_turn(order, parts);
  const auto end = parts.begin() + (std::ssize(parts) / (parts.size() > 128 ? 16 : 8) * 8);
  PartList rest(end, parts.end());
  parts.erase(end, parts.end());
  if (parts.size() + rest.size() > 128) return order.add({as_numpy(order, parts), as_numpy(order, rest)});
  rest.insert(rest.begin(), by_neighbours(order, sums_of_groups(order, parts, 8, true)));
  return in_turn(order, rest);
}

PartList all_terms(std::uint32_t terms) {
  PartList parts(terms);
  std::iota(parts.begin(), parts.end(), 0);
  return parts;
}

}  // namespace

SumOrder::Part SumOrder::add(std::vector<Part> parts) {
  steps.push_back(std::move(parts));
  return terms + steps.size() - 1;
}

SumOrder SumOrder::parse(std::string_view text) {
  SumOrder order{static_cast<std::uint32_t>(std::ranges::count(text, '+') + 1)};
  std::vector<PartList> open(1);
  std::vector<bool> is_taken(order.terms);
  const auto require = [](bool holds) {
    if (!holds)
      throw InputError(
          "an order must have each term once, and each sum in parentheses, as ((0+2)+(1+3)) has");
  };
  for (const char* at = text.begin(); at != text.end();) {
    if (*at == '(') {
      open.emplace_back();
    } else if (*at == ')') {
      require(open.size() > 1 && open.back().size() > 1);
      open[open.size() - 2].push_back(order.add(std::move(open.back())));
      open.pop_back();
    } else if (*at != '+') {
      Part term = order.terms;
      const char* const end = std::from_chars(at, text.end(), term).ptr;
      require(term < order.terms && !is_taken[term]);
      is_taken[term] = true;
      open.back().push_back(term);
      at = end - 1;
    }
    ++at;
  }
  require(open.size() == 1 && open[0].size() == 1 && !order.steps.empty() &&
          std::ranges::count(is_taken, false) == 0);
  return order;
}

std::string SumOrder::text() const {
  std::vector<Part> least = all_terms(terms);
  const auto least_of = [&](Part part) { return least[part]; };
  for (const PartList& step : steps) least.push_back(least_of(std::ranges::min(step, {}, least_of)));
  // A sum in turn is as deep as it is long, so this keeps its own stack.
  constexpr Part plus = ~0U;
  constexpr Part close = ~1U;
  std::string text;
  for (PartList open{static_cast<Part>(least.size() - 1)}; !open.empty();) {
    const Part part = open.back();
    open.pop_back();
    if (part >= close || part < terms) {
      text += part < terms ? std::to_string(part) : (part == plus ? "+" : ")");
      continue;
    }
    text += '(';
    PartList step = steps[part - terms];
    std::ranges::sort(step, std::ranges::greater(), least_of);
    for (const Part inner : step) open.insert(open.end(), {inner == step[0] ? close : plus, inner});
  }
  return text;
}

NamedOrder first_to_last(std::uint32_t terms) {
  NamedOrder named{"first to last", {terms}};
  in_turn(named.order, all_terms(terms));
  return named;
}

std::vector<NamedOrder> usual_orders(std::uint32_t terms) {
  std::vector<NamedOrder> all;
  std::set<std::string> seen;
  const auto add = [&](std::string words, Joining join, std::size_t group = 1, bool is_strided = false) {
    SumOrder order{terms};
    join(order, sums_of_groups(order, all_terms(terms), group, is_strided));
    if (seen.insert(order.text()).second) all.push_back({std::move(words), std::move(order)});
  };
  add("first to last", in_turn);
  add("last to first", in_reverse);
  add("a tree of neighbours", by_neighbours);
  add("a tree of halves", by_halves);
  add("a tree that folds in half", by_folding);
  add("halves down to 128 terms, in 8 strided lanes", as_numpy);
  for (std::size_t size = 2; size <= 1024 && size < terms; size *= 2) {
    for (const auto& [then, join] : {std::pair<const char*, Joining>{"a tree that folds in half", by_folding},
                                     {"a tree of neighbours", by_neighbours},
                                     {"first to last", in_turn}}) {
      add(fmt::format("{} strided lanes, then {}", size, then), join, size, true);
      add(fmt::format("blocks of {}, then {}", size, then), join, size, false);
    }
  }
  return all;
}

}  // namespace lastbit
