// Reads and writes the operands of one x86-64 instruction, as Intel's syntax gives them.
#pragma once

#include <map>
#include <optional>

#include "listings/x86/module.h"

namespace lastbit::x86 {

using flow::Operand;
using flow::Operands;

// Each register has 64 bytes to itself.
constexpr Operand slot(unsigned index, std::uint32_t size) {
  return flow::bytes_at(flow::first_register + (64 * index), size);
}
// In the order of their encodings.
enum General : std::uint8_t { rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15 };
constexpr Operand general(unsigned index, std::uint32_t size = 8) { return slot(index, size); }
constexpr Operand vector(unsigned index, std::uint32_t size) { return slot(16 + index, size); }
// Some instructions keep the carry and write the other flags.
inline constexpr Operand carry_flag = slot(56, 4);
inline constexpr Operand other_flags = slot(57, 4);
inline constexpr Operand x87_status = slot(58, 4);
inline constexpr std::uint32_t x87_bytes = 12;
constexpr Operand x87(unsigned index, unsigned count = 1) {
  return flow::bytes_at(slot(60, 0).value + (std::uint64_t{x87_bytes} * index), x87_bytes * count);
}

std::optional<Operand> register_named(const std::string& name);
bool is_relative(const Relocation& relocation);
bool goes_through_got(const Relocation& relocation);

struct Argument {
  enum class Kind : std::uint8_t { general, vector, other_register, memory, immediate };
  Kind kind = Kind::immediate;
  std::uint32_t size = 0;
  Operand place;            // Of a register.
  std::int64_t number = 0;  // An immediate, or a displacement.
  std::vector<flow::Term> terms;
  bool is_relative = false;  // To the next instruction.
  unsigned copies = 1;       // {1to8}

  [[nodiscard]] bool is(Kind wanted) const { return kind == wanted; }
};

// What the instructions of a function share.
struct Function {
  flow::Code& code;
  Module& module;
  std::uint32_t widest = 16;                    // Of its vector registers.
  std::map<std::uint64_t, std::size_t> tables;  // For each of its switches, the index of its first way out.
};

class Access {
 public:
  Access(Function& function, const Statement& statement);

  // The whole of it, unless a size is given. Each throws std::out_of_range if there is no such operand.
  Operand read(std::size_t index, std::uint32_t size = 0);
  Operands read_from(std::size_t first);
  Operand address(std::size_t index);
  // Clears the rest of a register, and applies a mask, as the encoding demands.
  void write(std::size_t index, Operand value);
  void write_general(unsigned index, Operand value);
  void set_flags(const std::string& how, const Operands& inputs);
  Operand widened(Operand value, std::uint32_t size);

  [[nodiscard]] const Argument& operator[](std::size_t index) const { return arguments_.at(index); }
  [[nodiscard]] std::size_t count() const { return arguments_.size(); }
  [[nodiscard]] std::size_t last() const { return arguments_.size() - 1; }
  [[nodiscard]] bool are_one_register(std::size_t a, std::size_t b) const;

  [[nodiscard]] bool has_symbol(std::size_t index) const;
  // The address of the table that an operand such as [8*rax + table] reads.
  [[nodiscard]] std::optional<std::uint64_t> indexed_address() const { return fixed_address(last()); }

  flow::Code& code;
  const std::uint32_t widest;
  const std::string& prefixes;
  std::string name;  // Without the "v" of a VEX or EVEX encoding.
  bool is_vex = false;
  std::string rounding;  // "{rz-sae}"
  std::optional<Operand> mask;
  bool is_understood = true;

 private:
  Argument parse(std::string text);
  void parse_address(const std::string& text, Argument& argument);
  [[nodiscard]] const Relocation* relocation_for(std::size_t index, std::int64_t& bias) const;
  [[nodiscard]] std::optional<std::uint64_t> fixed_address(std::size_t index) const;
  Operand displacement(std::size_t index);

  Function& function_;
  const Statement& statement_;
  std::vector<Argument> arguments_;
  bool zeroes_ = false;
};

// A condition's value, and whether this name is its negation.
std::optional<std::pair<Operand, bool>> condition_named(flow::Code& code, const std::string& name);

// Each translates one instruction, and returns false if its table lacks the opcode.
bool lift_integer(Access& access);
bool lift_vector(Access& access);
bool lift_shuffle(Access& access);
bool lift_x87(Access& access);

}  // namespace lastbit::x86
