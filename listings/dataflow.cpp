#include "listings/dataflow.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/hash.h"

namespace lastbit {
namespace {

constexpr std::size_t most_leaves = 32;
constexpr long farthest = 1L << 40U;

std::string name_of(const Origin& origin) {
  if (origin.empty()) return "constant";
  const std::string all = join({origin.begin(), origin.end()}, ",");
  if (all.size() > 80) return "#" + hash_of(all).substr(0, 8);
  return origin.size() == 1 ? all : "{" + all + "}";
}

}  // namespace

Origin merged(const std::vector<Origin>& origins) {
  Origin all;
  for (const Origin& origin : origins) all.insert(origin.begin(), origin.end());
  while (all.size() > most_leaves) all.erase(std::prev(all.end()));
  return all;
}

Origin loaded_from(const Origin& address, long offset) {
  return {fmt::format("{}[{}]", address.empty() ? "memory" : name_of(address), offset)};
}

void record_operands(Instruction& instruction, const std::vector<Origin>& operands) {
  const bool multiplies = instruction.kind == Arithmetic::multiply || instruction.kind == Arithmetic::fma;
  if (!multiplies || operands.size() < 2) return;
  const auto [first, second] = std::minmax(operands[0], operands[1]);
  instruction.products.push_back(fmt::format("{} * {}", name_of(first), name_of(second)));
}

Strings split_operands(std::string_view text) {
  Strings operands(1);
  int depth = 0;
  for (const char c : text) {
    depth += static_cast<int>(c == '[' || c == '{' || c == '(') -
             static_cast<int>(c == ']' || c == '}' || c == ')');
    if (c == ',' && depth == 0) {
      operands.emplace_back();
    } else {
      operands.back() += c;
    }
  }
  for (std::string& operand : operands) operand = trim(operand);
  std::erase(operands, "");
  return operands;
}

long leading_number(const std::string& text, int base) {
  return std::clamp(std::strtol(text.c_str(), nullptr, base), -farthest, farthest);
}

long offset_in(std::string_view address) {
  const std::size_t open = address.rfind('[');
  if (open == std::string_view::npos) return 0;
  const std::string inside = replaced(replaced(std::string(address.substr(open + 1)), " ", ""), "-", "+-");
  long offset = 0;
  for (const std::string& term : split(inside, '+')) {
    if (!contains(term, "*")) offset = std::clamp(offset + leading_number(term, 0), -farthest, farthest);
  }
  return offset;
}

}  // namespace lastbit
