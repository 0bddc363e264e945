#include "listings/sass/operands.h"

#include <algorithm>
#include <stdexcept>

#include "listings/dataflow.h"

namespace lastbit::sass {
namespace {

bool has_wide_integer(const Access& x) { return x.has("64") || x.has("S64") || x.has("U64"); }

struct Shape {
  unsigned m;
  unsigned n;
  unsigned k;
};

// "16816" or "64x128x16"
Shape shape_of(const Access& x) {
  const auto field = [](const std::string& text) {
    return static_cast<unsigned>(std::clamp(leading_number(text), 1L, 256L));
  };
  for (const std::string& modifier : x.modifiers) {
    const Strings sizes = split(modifier, 'x');
    if (sizes.size() == 3) return {field(sizes[0]), field(sizes[1]), field(sizes[2])};
    if (modifier.starts_with("168")) return {16, 8, field(modifier.substr(3))};
    if (modifier.starts_with("88")) return {8, 8, field(modifier.substr(2))};
  }
  throw std::out_of_range("no shape");
}

unsigned operand_bits(const Access& x) {
  if (x.opcode == "HMMA") return x.has("TF32") ? 32 : 16;
  if (x.opcode == "DMMA") return 64;
  if (x.opcode == "BMMA") return 1;
  return x.opcode == "OMMA" || x.has("S4") || x.has("U4") ? 4 : 8;
}

unsigned accumulator_bits(const Access& x) {
  if (x.opcode == "DMMA") return 64;
  return x.has("F16") && !x.has("F32") ? 16 : 32;
}

}  // namespace

Widths single_widths(const Access& /*x*/) { return {1}; }

Widths double_widths(const Access& /*x*/) { return {2}; }

Widths plain_widths(const Access& x) { return {has_wide_integer(x) ? 2U : 1U}; }

Widths multiply_widths(const Access& x) {
  return {x.has("WIDE") ? 2U : 1U, 1, 1, x.has("WIDE") || x.has("HI") ? 2U : 1U};
}

Widths conversion_widths(const Access& x) {
  const unsigned of_float = x.has("F64") ? 2 : 1;
  const unsigned of_integer = has_wide_integer(x) ? 2 : 1;
  if (x.opcode == "F2I") return {of_integer, of_float};
  if (x.opcode == "I2F") return {of_float, of_integer};
  Widths widths;
  for (const std::string& modifier : x.modifiers) {
    if (contains(Strings{"F16", "BF16", "F32", "F64"}, modifier)) widths.push_back(modifier == "F64" ? 2 : 1);
  }
  return widths.empty() ? Widths{1} : widths;
}

Widths match_widths(const Access& x) { return {1, plain_widths(x).front()}; }

std::uint32_t access_bytes(const Access& x) {
  if (x.opcode.ends_with("SM")) return x.has("4") ? 16 : (x.has("2") ? 8 : 4);
  static const std::vector<std::pair<const char*, std::uint32_t>> sizes{
      {"U8", 1},   {"S8", 1},     {"U16", 2},    {"S16", 2},    {"64", 8},     {"S64", 8},
      {"U64", 8},  {"F64", 8},    {"F32x2", 8},  {"F16x4", 8},  {"BF16x4", 8}, {"128", 16},
      {"256", 16}, {"F32x4", 16}, {"F16x8", 16}, {"BF16x8", 16}};
  for (const auto& [modifier, size] : sizes) {
    if (x.has(modifier)) return size;
  }
  return 4;
}

Widths access_widths(const Access& x) { return {(access_bytes(x) + 3) / 4}; }

// Each of a warp's 32 threads holds its share of a matrix.
Widths matrix_widths(const Access& x) {
  const auto [m, n, k] = shape_of(x);
  const auto share = [](unsigned bits) { return std::clamp(bits / (32 * 32), 1U, 32U); };
  const unsigned accumulator = share(m * n * accumulator_bits(x));
  return {accumulator, share(m * k * operand_bits(x) / (x.has("SP") ? 2 : 1)), share(n * k * operand_bits(x)),
          accumulator, 1};
}

// The same among 128 threads. The first matrix is in registers or, like the second, behind a descriptor.
Widths warpgroup_widths(const Access& x) {
  const auto [m, n, k] = shape_of(x);
  const unsigned accumulator = std::clamp(m * n * accumulator_bits(x) / (128 * 32), 1U, 128U);
  return x.is_register(1) ? Widths{accumulator, 4, 1, accumulator, 1}
                          : Widths{accumulator, 1, accumulator, 1};
}

Widths widest_widths(const Access& x) {
  if (!x.opcode.ends_with("TM")) return {x.opcode.starts_with("UTMA") ? 8U : (x.opcode == "SYNCS" ? 2U : 4U)};
  // "LDTM.16dp256bit.x8"
  long words = contains(x.mnemonic, "256bit") ? 4 : (contains(x.mnemonic, "128bit") ? 2 : 1);
  for (const std::string& modifier : x.modifiers)
    words *= modifier.starts_with('x') ? std::clamp(leading_number(modifier.substr(1)), 1L, 128L) : 1;
  return {static_cast<unsigned>(std::clamp(words, 1L, 128L))};
}

}  // namespace lastbit::sass
