#include "listings/amdgpu/idioms.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

namespace lastbit::amdgpu {
namespace {

// A value is numbered by the line that made it and its place among that line's results. Those that a function
// starts with are negative.
using ValueId = std::int64_t;
constexpr ValueId constant = INT64_MIN;
constexpr int results_a_line = 32;
constexpr int no_line = -1;
constexpr int deepest_update = 12;

struct Made {
  std::array<ValueId, 4> inputs{constant, constant, constant, constant};
  int estimate = no_line;  // The estimate or scaling that it comes from.
  int fmas = 0;            // Of an estimate: how many refine it.
  bool finished = false;   // Of an estimate: it proved to be the start of an exact sequence.
};

bool has_literal(const Operation& operation, std::int64_t bits) {
  return std::ranges::any_of(operation.operands,
                             [&](const Operand& operand) { return operand.integer == bits; });
}

bool rounds(const Operation& operation) {
  static const Strings stems = split_words("add sub subrev mul fma fmac fmaak fmamk mad mac madak madmk");
  return !operation.format.empty() && operation.name[1] == '_' && contains(stems, operation.stem) &&
         !operation.canonicalises();
}

class Finder {
 public:
  explicit Finder(const std::vector<Line>& lines)
      : lines_(lines), made_(lines.size()), idioms_(lines.size()) {
    std::iota(values_.begin(), values_.end(), -ValueId{slot_count});
  }

  std::vector<Idiom> run() {
    for (int line = 0; line < std::ssize(lines_); ++line) {
      const Operation& operation = *lines_[line].operation;
      if (contains(operation.name, "cmpswap") || operation.stem.starts_with("cmpst")) find_atomic(line);
      if (!copy(operation) && operation.writes_first) define(line);
    }
    for (std::size_t line = 0; line < lines_.size(); ++line) {
      const int estimate = made_[line].estimate;
      if (estimate != no_line && made_[estimate].finished && idioms_[line].role == Role::itself)
        idioms_[line].role = Role::hidden;
    }
    return idioms_;
  }

 private:
  [[nodiscard]] ValueId value(const Operand& operand, unsigned part = 0) const {
    return operand.is_register() && part < operand.count ? values_.at(operand.slot() + part) : constant;
  }
  [[nodiscard]] static int line_of(ValueId value) {
    return value < 0 ? no_line : static_cast<int>(value / results_a_line);
  }
  [[nodiscard]] const Operation& at(int line) const { return *lines_[line].operation; }

  // Moves, and spills to the stack, keep a value's number.
  bool copy(const Operation& operation) {
    const bool is_stack = (operation.name.starts_with("scratch_") || operation.name.starts_with("buffer_")) &&
                          !contains(operation.name, "atomic") && operation.operands.size() >= 3 &&
                          (operation.operands[0].word == "off" || operation.operands[1].word == "off");
    if (is_stack) {
      const Operand& data = operation.operands[operation.operands[0].is_register() ? 0 : 1];
      for (unsigned i = 0; i < data.count; ++i) {
        const std::int64_t place = operation.number("offset") + (4L * i);
        if (!operation.writes_first) stack_[place] = value(data, i);
        if (operation.writes_first && !stack_.contains(place)) return false;
        if (operation.writes_first) values_.at(data.slot() + i) = stack_[place];
      }
      return true;
    }
    if (!operation.is_move() || !operation.writes_first || operation.is_dpp || operation.operands.size() < 2)
      return false;
    const Operand& to = operation.operands[0];
    const std::array<ValueId, 2> halves =
        operation.is_packed ? std::array{value(operation.operands[1], operation.flag("op_sel", 0, false)),
                                         value(operation.operands.back(), operation.flag("op_sel", 1, false))}
                            : std::array{value(operation.operands[1]), value(operation.operands[1], 1)};
    for (unsigned i = 0; i < std::min(to.count, 2U); ++i) values_.at(to.slot() + i) = halves.at(i);
    return true;
  }

  void define(int line) {
    const Operation& operation = at(line);
    Made& made = made_[line];
    std::size_t count = 0;
    if (operation.name[1] == '_') {
      for (const Operand& source :
           operation.sources().first(std::min<std::size_t>(3, operation.sources().size())))
        made.inputs.at(count++) = value(source);
      if (operation.accumulates) made.inputs.at(count) = value(operation.operands[0]);
      follow_estimates(line);
    }
    const Operand& to = operation.operands[0];
    for (unsigned i = 0; i < to.count; ++i)
      values_.at(to.slot() + i) = (ValueId{line} * results_a_line) + (i % results_a_line);
  }

  // The sequences are those of LLVM's SITargetLowering: LowerFDIV, lowerFSQRT and the integer divisions.
  void follow_estimates(int line) {
    const Operation& operation = at(line);
    Made& made = made_[line];
    for (const ValueId input : made.inputs) {
      const int from = line_of(input);
      if (from != no_line && !ends_sequence(from))
        made.estimate = std::max(made.estimate, made_[from].estimate);
    }
    const std::string& stem = operation.stem;
    const bool is_scaled = made.estimate != no_line && at(made.estimate).name.starts_with("v_div_scale");
    if (stem == "rcp" && is_scaled) idioms_[line].role = Role::exact_quotient;
    if (stem == "sqrt" || stem == "rsq" || (stem == "rcp" && !is_scaled) ||
        operation.name.starts_with("v_div_scale")) {
      made.estimate = line;
      made.finished = stem == "div" || contains(operation.name, "iflag");
      return;
    }
    if (rounds(operation) && has_literal(operation, 0x4f800000) && joins_integers(made))
      idioms_[line].role = Role::hidden;
    if (made.estimate == no_line) return;
    Made& estimate = made_[made.estimate];
    estimate.fmas += stem.starts_with("fma") ? 1 : 0;
    if (operation.name.starts_with("v_div_fixup")) {
      estimate.finished = true;
      made.estimate = no_line;
    } else if (has_literal(operation, 0x5f7ffffc) || has_literal(operation, 0x4f7ffffe)) {
      estimate.finished = true;
    } else if ((stem == "cndmask" || stem == "cselect") && estimate.fmas >= 2 &&
               at(made.estimate).stem != "rcp" && selects_operand(made, estimate)) {
      // A square root ends by choosing its own operand, where that is zero or infinite.
      estimate.finished = true;
      idioms_[made.estimate].role = Role::exact_sqrt;
      made.estimate = no_line;
    }
  }

  [[nodiscard]] bool ends_sequence(int line) const {
    return at(line).name.ends_with("_cvt_u32_f32") || at(line).name.ends_with("_cvt_i32_f32");
  }

  [[nodiscard]] bool joins_integers(const Made& made) const {
    return std::ranges::all_of(made.inputs, [&](ValueId input) {
      return input == constant || (input >= 0 && at(line_of(input)).name.ends_with("_cvt_f32_u32"));
    });
  }

  static bool selects_operand(const Made& select, const Made& estimate) {
    const ValueId operand = estimate.inputs[0];
    return operand != constant &&
           std::any_of(select.inputs.begin(), select.inputs.begin() + 2,
                       [&](ValueId input) { return input == operand || input == operand + 1; });
  }

  // The arithmetic through which `value` depends on `old`; null if there is none.
  const Operation* update_of(ValueId value, ValueId old, const Operation* so_far, int depth,
                             int& effort) const {
    if (value == old) return so_far;
    if (value < 0 || depth == 0 || --effort < 0 || line_of(value) <= line_of(old)) return nullptr;
    const Operation& operation = at(line_of(value));
    if (operation.stem.starts_with("cmp")) return nullptr;
    for (const ValueId input : made_[line_of(value)].inputs) {
      if (const Operation* found =
              update_of(input, old, rounds(operation) ? &operation : so_far, depth - 1, effort))
        return found;
    }
    return nullptr;
  }

  void find_atomic(int line) {
    const Operation& operation = at(line);
    const std::vector<Operand>& operands = operation.operands;
    if (operands.size() < 2) return;
    ValueId replacement = value(operands.back());
    ValueId old = value(operands[operands.size() - 2]);
    if (operation.stem == "cmpstore") std::swap(replacement, old);
    if (!operation.name.starts_with("ds_")) {
      // One operand holds the new value, then the old.
      const std::size_t place = operation.name.starts_with("buffer_") ? 0 : (operation.writes_first ? 2 : 1);
      const Operand& data = operands[std::min(place, operands.size() - 1)];
      replacement = value(data);
      old = value(data, data.count / 2);
    }
    int effort = 1000;
    const Operation* arithmetic =
        old == constant ? nullptr : update_of(replacement, old, nullptr, deepest_update, effort);
    const bool is_in_loop = std::any_of(lines_.begin() + line, lines_.end(), [&](const Line& later) {
      return later.operation->is_branch() && later.branch_target() <= lines_[line].offset;
    });
    if (arithmetic != nullptr && is_in_loop) idioms_[line] = {Role::atomic, arithmetic};
  }

  const std::vector<Line>& lines_;
  std::vector<Made> made_;
  std::vector<Idiom> idioms_;
  std::array<ValueId, slot_count> values_{};
  std::map<std::int64_t, ValueId> stack_;
};

}  // namespace

std::vector<Idiom> find_idioms(const std::vector<Line>& lines) { return Finder(lines).run(); }

}  // namespace lastbit::amdgpu
