// Reads and writes the operands of one SASS instruction.
#pragma once

#include <functional>
#include <optional>
#include <vector>
#include "listings/flow/code.h"
#include "listings/sass_text.h"

namespace lastbit::sass {

using flow::Operand;
using flow::Operands;

inline constexpr unsigned register_count = 512;  // The uniform ones follow the 256 of a thread.
constexpr Operand register_at(unsigned index, unsigned words = 1) {
  return flow::bytes_at(flow::first_register + (4 * index), 4 * words);
}
constexpr Operand predicate_at(unsigned index, bool is_uniform) {
  return register_at(1024 + (is_uniform ? 8 : 0) + index);
}

// The number in "R7" or "R7.reuse". Nothing for RZ, or for an operand with a sign.
std::optional<unsigned> register_index(std::string_view text);
bool is_predicate_operand(std::string_view text);

class Access {
 public:
  // `immediate` is the instruction's second word, if its encoding is at hand. `symbols` takes a name.
  Access(flow::Code& steps, std::string_view text, std::optional<std::uint32_t> immediate,
         std::function<Operand(const std::string&)> symbols);

  [[nodiscard]] bool has(std::string_view modifier) const { return contains(modifiers, modifier); }
  [[nodiscard]] bool is_register(std::size_t index) const;
  [[nodiscard]] bool is_address(std::size_t index) const;
  [[nodiscard]] bool knows_encoding() const { return immediate_.has_value(); }
  // The operand's value, if it is an integer or RZ.
  [[nodiscard]] std::optional<std::int64_t> integer(std::size_t index) const;

  // Each throws std::out_of_range if there is no such operand.
  Operand read(std::size_t index, unsigned words = 1);
  flow::Term term(std::size_t index, std::int64_t factor = 1);
  Operand address(std::size_t index, bool is_wide);
  [[nodiscard]] Operand output(std::size_t index, unsigned words = 1) const;
  // A predicate's register, and whether it is negated.
  [[nodiscard]] static std::pair<Operand, bool> predicate(std::string_view text);

  flow::Code& code;
  std::string guard;
  std::string opcode;
  std::string mnemonic;  // Without the U of a uniform instruction, once the opcode is found.
  Strings modifiers;
  Strings operands;
  Strings branch_targets;
  bool has_float_immediates = false;

 private:
  Operand plain(const std::string& text, unsigned words);
  Operand constant(const std::string& text, std::uint32_t size);
  Operand offset_sum(const std::string& inside, bool is_wide);

  std::optional<std::uint32_t> immediate_;
  std::function<Operand(const std::string&)> symbols_;
};

// False if the opcode is not in the table. Branches and calls are not.
bool lift_opcode(Access& access);

// How many registers the operands of a SASS instruction span.

// For each operand that is not a predicate. The last applies to all that follow.
using Widths = std::vector<unsigned>;

Widths single_widths(const Access& x);
Widths double_widths(const Access& x);
// One, unless a modifier says 64 bits.
Widths plain_widths(const Access& x);
Widths multiply_widths(const Access& x);
Widths conversion_widths(const Access& x);
Widths match_widths(const Access& x);
Widths access_widths(const Access& x);
Widths matrix_widths(const Access& x);
Widths warpgroup_widths(const Access& x);
// An upper bound.
Widths widest_widths(const Access& x);

// How many bytes a load or a store moves.
std::uint32_t access_bytes(const Access& x);

}  // namespace lastbit::sass
