// Changes single instructions in a copy of a cubin, for experiments on a kernel that has no source.
// NVIDIA does not publish the encodings. The tests hold these to what ptxas writes and nvdisasm reads.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "listings/sass_effects.h"

namespace lastbit {

// The values are those of the instructions' fields.
enum class IntegerAtomic : std::uint8_t { add = 0, min = 1, max = 2, bit_or = 6 };
enum class SpecialRegister : std::uint8_t {
  thread_x = 0x21,
  thread_y,
  thread_z,
  block_x = 0x25,
  block_y,
  block_z,
  zero = 0xff
};

// Some bits of a 128-bit instruction, which lie within one of its halves.
struct SassField {
  unsigned first;
  unsigned width;
};

class SassPatch {
 public:
  // Throws Undecided for an architecture whose encoding is not known, and InputError if there is no such
  // kernel.
  SassPatch(std::string cubin, const std::string& symbol, int architecture);

  // Gives it the guard "never", and the loop around it too.
  void switch_off(const SassSite& site);

  // Makes its first instruction an EXIT.
  void end_at_once();

  // Whether the float atomic is one instruction that has an integer twin.
  static bool has_integer_form(const SassSite& site);
  // The twin takes the bits of the float as an unsigned integer: of a vector, the first 32 or 64.
  void make_integer(const SassSite& site, IntegerAtomic operation = IntegerAtomic::add);
  // The same, but its operand is the special register. This needs SassEffects::leaves_r1_unused.
  void make_integer_of(const SassSite& site, IntegerAtomic operation, SpecialRegister operand);

  // These take an instruction that reads a special register.
  void read_instead(const SassSite& site, SpecialRegister other);
  void read_constant(const SassSite& site, std::uint32_t value);

  // Of a move, a selection or arithmetic. Nothing if its operands are all registers or in a constant bank.
  [[nodiscard]] std::optional<std::uint32_t> immediate(const SassSite& site) const;
  void set_immediate(const SassSite& site, std::uint32_t value);

  [[nodiscard]] const std::string& cubin() const { return cubin_; }

 private:
  [[nodiscard]] std::uint64_t get(std::uint64_t address, SassField bits) const;
  void set(std::uint64_t address, SassField bits, std::uint64_t value);
  void replace_first(std::uint64_t opcode, std::uint64_t destination);

  std::string cubin_;
  int architecture_;
  std::uint64_t code_offset_ = 0;
  std::uint64_t code_size_ = 0;
};

}  // namespace lastbit
