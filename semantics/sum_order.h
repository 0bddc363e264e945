// The order in which the terms of a sum are added, and the orders that libraries use.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace lastbit {

// Terms are numbered from 0, and step k makes the part `terms + k` of earlier parts. The last step gives the
// sum. A matrix unit adds more than two parts in a step.
struct SumOrder {
  using Part = std::uint32_t;
  std::uint32_t terms = 0;
  std::vector<std::vector<Part>> steps;

  // Its steps are in the order of their closing parentheses. Throws InputError.
  static SumOrder parse(std::string_view text);

  Part add(std::vector<Part> parts);
  // "((0+2)+(1+3))", with the part that has the least term first. Equal trees have equal texts.
  [[nodiscard]] std::string text() const;
};

struct NamedOrder {
  std::string words;  // "32 strided lanes, then a tree"
  SumOrder order;
};

// From first to last, then the others, each tree once.
std::vector<NamedOrder> usual_orders(std::uint32_t terms);
NamedOrder first_to_last(std::uint32_t terms);

}  // namespace lastbit
