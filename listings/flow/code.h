// Machine code of any instruction set, as steps that say what they read and write. No step says what it
// computes: two operations are the same only if their names and inputs are.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "support/text.h"

namespace lastbit::flow {

class Program;

using Hash = std::uint64_t;
Hash hash_text(std::string_view text);
Hash mix(Hash seed, Hash more);

// The little that is known of some operations: enough to see through idioms, and to name a cause.
enum class Meaning : std::uint8_t {
  other,
  add,
  multiply,
  fma,
  divide,
  negate,
  convert,
  set_modes,
  integer_product,
  bit_and,
  bit_or,
  bit_xor
};

struct Operator {
  std::string name;  // With every modifier.
  bool is_float = false;
  Meaning meaning = Meaning::other;
  std::uint8_t commuting = 0;  // How many leading inputs give the same bits in any order.
  std::uint8_t negated = 0;    // Bit i is set if its meaning negates input i, as a subtraction does.
  std::string variant;         // The modifiers that an add, a product and an fma can share.
  Hash hash = 0;
};

// Bitwise and, or and exclusive or.
Operator logic_operator(Meaning meaning);

// All registers lie in one array of bytes, which is followed in cells of four.
inline constexpr std::uint32_t cell_bytes = 4;

struct Operand {
  enum class Kind : std::uint8_t { none, bytes, number, named, symbol, frame, here, undefined };
  // Without a function's type, a register may be an argument or a result, or only hold what was left there.
  enum class Use : std::uint8_t { certain, possible, doubtful };
  Kind kind = Kind::none;
  Use use = Use::certain;
  std::uint32_t size = cell_bytes;
  std::uint64_t value = 0;

  [[nodiscard]] Operand part(std::uint32_t offset, std::uint32_t bytes) const;
  [[nodiscard]] Operand used(Use how) const { return {kind, how, size, value}; }
  bool operator==(const Operand&) const = default;
};
using Operands = std::vector<Operand>;

constexpr Operand bytes_at(std::uint64_t offset, std::uint32_t size) {
  return {.kind = Operand::Kind::bytes, .size = size, .value = offset};
}
// Zero above its eighth byte.
Operand number(std::uint64_t bits, std::uint32_t size);
// A value that is known only by name, such as a thread's index.
Operand named(std::string_view name, std::uint32_t size = cell_bytes);
// The stack pointer on entry.
constexpr Operand frame(std::uint32_t size) { return {.kind = Operand::Kind::frame, .size = size}; }
constexpr Operand undefined(std::uint32_t size) { return {.kind = Operand::Kind::undefined, .size = size}; }
// Ties an operation to its place among the branches, as one that involves other threads needs.
inline constexpr Operand here{.kind = Operand::Kind::here};

// Each kind of memory is a register whose value is the history of its stores, and so are the rounding modes.
inline constexpr Operand global_memory = bytes_at(0, 4);
inline constexpr Operand shared_memory = bytes_at(4, 4);
inline constexpr Operand local_memory = bytes_at(8, 4);
inline constexpr Operand float_modes = bytes_at(12, 4);
inline constexpr Operand constant_memory = bytes_at(16, 4);
inline constexpr std::uint32_t first_temporary = 256;
inline constexpr std::uint32_t first_register = 4096;

using Label = std::uint64_t;

struct Step {
  enum class Action : std::uint8_t { copy, compute, sum, load, store, lookup, call, label, branch, exit };
  Action action = Action::copy;
  bool guard_is_negated = false;
  std::uint32_t line = 0;
  const Operator* op = nullptr;
  Operand guard;  // Where it is false, the outputs keep their values.
  Operands inputs;
  Operands outputs;  // They take the result's bytes in turn.
  std::vector<Label> labels;
};

struct Line {
  std::uint64_t position = 0;  // As in Instruction.
  std::string text;
  std::shared_ptr<const Strings> locations;
};

// An integer times a constant.
struct Term {
  Operand value;
  std::int64_t factor = 1;
};

// Collects the steps of one function. Those that return an operand leave their result in a temporary, which
// lasts until the next line.
class Code {
 public:
  explicit Code(Program& program) : program_(program) {}

  void begin_line(Line line);
  // Applies to the rest of the line. A named condition, as the lanes that a wave starts with, always holds.
  void guard(Operand condition, bool is_negated = false);
  Operand temporary(std::uint32_t size);

  void copy(Operands inputs, Operands outputs);
  Operand joined(Operands inputs);
  void compute(const Operator& op, Operands inputs, Operands outputs);
  // A copy if the sizes agree.
  void compute_or_copy(const Operator& resize, Operand input, Operand output);
  Operand computed(const Operator& op, Operands inputs, std::uint32_t size);
  // Ordered among all other effects and accesses to memory.
  void effect(const Operator& op, Operands inputs, Operands outputs = {});
  // An effect that may also change the modes. Given the stack pointer, it may read arguments above that.
  void call(Operands inputs, Operands outputs, Operand stack_pointer = {});
  Operand sum(const std::vector<Term>& terms, std::uint32_t size);
  Operand load(Operand memory, Operand address, std::uint32_t size);
  void store(Operand memory, Operand address, Operand value);
  // Reads constants through `look_up`, once the constant part of the offset is known.
  Operand lookup(std::uint64_t table, Operand offset, std::uint32_t size);

  Label fresh_label() { return --last_label_; }
  void label(Label label);
  void jump(Label target);
  void branch(Operands condition, std::vector<Label> targets);
  void branch_if(Operand condition, bool is_negated, Label target);
  void end(const std::string& how, Operands results = {});

  // Names what keeps these steps from being the whole truth.
  void gap(const std::string& what) { append_once(gaps, what); }
  // Notes an instruction whose opcode is in no table.
  void unrecognised(const std::string& opcode);

  [[nodiscard]] Program& program() const { return program_; }

  std::vector<Step> steps;
  std::vector<Line> lines{1};
  Strings gaps;
  // A register holds nothing until it is written, as in PTX.
  bool registers_start_undefined = false;
  // Code that no step shows may read the stack.
  bool frame_is_shared = false;
  // Registers whose values on entry are the caller's own business.
  Operands preserved;
  // What a table holds at an offset; if an index is added, what may be read from there on.
  std::function<Operands(std::uint64_t table, std::int64_t offset, std::uint32_t size, bool is_indexed)>
      look_up;

 private:
  Step& add(Step::Action action, Operands inputs, Operands outputs);

  Program& program_;
  Operand guard_;
  bool guard_is_negated_ = false;
  std::uint32_t next_temporary_ = first_temporary;
  Label last_label_ = 0;
};

std::uint32_t size_of(const Operands& operands);

}  // namespace lastbit::flow
