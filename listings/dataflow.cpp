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

std::string commuted(const Origin& a, const Origin& b, std::string_view sign) {
  return fmt::format("{}{}{}", name_of(std::min(a, b)), sign, name_of(std::max(a, b)));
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
  const Arithmetic kind = instruction.kind;
  if (kind == Arithmetic::divide && !operands.empty())
    instruction.arguments.push_back("/ " + name_of(operands.back()));
  // Only the x86's min and max treat their two operands differently.
  if (kind == Arithmetic::minmax && operands.size() == 2 && instruction.variant.starts_with("x86")) {
    instruction.arguments.push_back(name_of(operands[0]) + ", " + name_of(operands[1]));
  }
  if (operands.size() < 2) return;
  if (kind == Arithmetic::add) instruction.sums.push_back(commuted(operands[0], operands[1], " + "));
  if (kind == Arithmetic::multiply || kind == Arithmetic::fma)
    instruction.products.push_back(commuted(operands[0], operands[1], " * "));
  if (kind == Arithmetic::fma)
    instruction.sums.push_back(commuted(merged({operands[0], operands[1]}), operands.back(), " + "));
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
