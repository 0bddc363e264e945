#include "listings/amdgpu/idioms.h"

#include <algorithm>
#include <bitset>
#include <map>

namespace lastbit::amdgpu {
namespace {

// The registers that may hold a signalling NaN.
using Raw = std::bitset<slot_count>;

// Of an f64, the high word alone says what kind of number it is.
bool is_raw(const Raw& raw, const Operand& operand, bool is_f64) {
  if (!operand.is_register()) return false;
  for (unsigned i = is_f64 ? operand.count - 1 : 0; i < operand.count; ++i) {
    if (raw[operand.slot() + i]) return true;
  }
  return false;
}

// Whether the operation copies an operand, or changes only its sign, so that a signalling NaN stays one.
bool passes_on(const Operation& operation) {
  static const Strings stems =
      split_words("mov accvgpr cndmask cselect readlane readfirstlane bfi pack perm");
  if (contains(stems, operation.stem)) return true;
  return std::ranges::any_of(operation.sources(), [&](const Operand& operand) {
    const auto bits = static_cast<std::uint32_t>(operand.integer);
    if (operation.stem == "lshrrev") return bits == 16;
    const std::uint32_t changed = operation.stem == "and" ? ~bits : bits;
    return (operation.stem == "and" || operation.stem == "xor" || operation.stem == "or") &&
           operand.is_literal && ((changed & 0x7fff7fffU) == 0 || (changed & 0xffffU) == 0x8000U);
  });
}

void step(Raw& raw, const Operation& operation) {
  if (operation.stem == "swappc") raw.set();
  if (!operation.writes_first) return;
  const bool is_arithmetic =
      !operation.format.empty() && operation.name[1] == '_' && operation.stem != "pack";
  bool result = !is_arithmetic;
  if (!is_arithmetic && passes_on(operation)) {
    const auto values = operation.sources().first(
        std::min<std::size_t>(operation.stem == "cndmask" ? 2 : 3, operation.sources().size()));
    // The first operand of a bit-field insert is its mask.
    result = std::ranges::any_of(values.subspan(operation.stem == "bfi" && values.size() == 3 ? 1 : 0)
                                     .first(operation.stem == "bfi" ? 1 : values.size()),
                                 [&](const Operand& operand) { return is_raw(raw, operand, false); });
  }
  const Operand& destination = operation.operands[0];
  for (unsigned i = 0; i < destination.count; ++i) raw[destination.slot() + i] = result;
}

bool picks_by_mode(const Operation& operation) {
  return operation.is_minmax() && !operation.canonicalises() && !contains(operation.stem, "imum") &&
         !operation.has("clamp");
}

}  // namespace

std::vector<bool> meets_signalling(const std::vector<Line>& lines) {
  std::vector<bool> meets(lines.size());
  if (std::ranges::none_of(lines, [](const Line& line) { return picks_by_mode(*line.operation); }))
    return meets;
  std::map<std::int64_t, Raw> at_label;
  for (bool changed = true; changed;) {
    changed = false;
    Raw raw = Raw().set();
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const Operation& operation = *lines[i].operation;
      const bool is_second_of_pair = i > 0 && lines[i - 1].offset == lines[i].offset;
      if (const auto label = at_label.find(lines[i].offset); label != at_label.end() && !is_second_of_pair)
        raw |= label->second;
      meets[i] =
          picks_by_mode(operation) && std::ranges::any_of(operation.sources(), [&](const Operand& operand) {
            return is_raw(raw, operand, operation.format == "f64");
          });
      step(raw, operation);
      if (operation.is_branch()) {
        Raw& there = at_label[lines[i].branch_target()];
        changed = changed || (there | raw) != there;
        there |= raw;
      }
      if (operation.name == "s_branch" || operation.name == "s_endpgm" || operation.stem == "setpc")
        raw.reset();
    }
  }
  return meets;
}

}  // namespace lastbit::amdgpu
