// One operation of AMD's machine code, parsed from the text that LLVM prints for it.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lastbit::amdgpu {

// Scalar registers that have names. Accumulation registers follow the 256 vector ones.
inline constexpr unsigned vcc = 106;
inline constexpr unsigned first_trap_register = 108;
inline constexpr unsigned exec = 126;
inline constexpr unsigned null_register = 132;
inline constexpr unsigned scalar_count = 134;
inline constexpr unsigned vector_count = 512;

struct Operand {
  enum class Kind : std::uint8_t { vector, scalar, integer, real, word };
  Kind kind = Kind::word;
  bool negated = false;
  bool absolute = false;
  bool sign_extended = false;
  bool high_half = false;   // v1.h
  bool is_literal = false;  // An integer that is spelled out after the instruction.
  unsigned index = 0;
  unsigned count = 0;  // Of registers.
  std::int64_t integer = 0;
  double real = 0;
  std::string word;  // "off", "src_private_base", "hwreg(HW_REG_MODE, 4, 2)"

  [[nodiscard]] bool is_register() const { return kind == Kind::vector || kind == Kind::scalar; }
  // Numbers the registers of both kinds together.
  [[nodiscard]] unsigned slot() const { return kind == Kind::vector ? scalar_count + index : index; }
};
inline constexpr unsigned slot_count = scalar_count + vector_count;

struct Operation {
  std::string name;  // Without the suffix of its encoding, and without "dual_".
  bool is_sdwa = false;
  bool is_dpp = false;
  std::vector<Operand> operands;
  std::map<std::string, std::string, std::less<>> modifiers;  // "offset" to "16", "clamp" to "".

  // From the name: "fma" and "f32" in v_pk_fma_f32. The format is the last floating-point one that it
  // mentions.
  std::string stem;
  std::string format;
  bool is_packed = false;
  bool writes_first = false;  // Its first operand is a result.
  bool accumulates = false;   // And is read too.

  [[nodiscard]] bool has(std::string_view modifier) const { return modifiers.contains(modifier); }
  [[nodiscard]] std::int64_t number(std::string_view modifier) const;
  // Element i of a list such as op_sel:[0,1].
  [[nodiscard]] bool flag(std::string_view modifier, std::size_t i, bool otherwise) const;
  // Its operands that are only read, which leaves out a carry as well as the result.
  [[nodiscard]] std::span<const Operand> sources() const;

  [[nodiscard]] bool is_branch() const { return name == "s_branch" || name.starts_with("s_cbranch"); }
  // How far a branch jumps, in bytes from the next instruction.
  [[nodiscard]] std::int64_t branch_distance() const;
  [[nodiscard]] bool is_move() const { return stem == "mov" || stem == "accvgpr"; }
  [[nodiscard]] bool is_minmax() const;
  // max(x, x), or a product with one: what compilers use to quiet a signalling NaN.
  [[nodiscard]] bool canonicalises() const;
};

// Two for a dual-issue pair, whose operations both read before either writes.
std::vector<Operation> parse_operations(std::string_view text);

}  // namespace lastbit::amdgpu
