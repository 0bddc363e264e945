// Finds the arithmetic in SASS. NVIDIA documents SASS only by mnemonic, so the idioms here come from ptxas
// 13's output.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <optional>
#include <span>
#include <utility>

#include "listings/dataflow.h"
#include "listings/sass/function.h"
#include "listings/sass_text.h"

namespace lastbit {
namespace {

using sass::is_helper;
using sass::Line;

struct Opcode {
  Arithmetic kind;
  const char* format;
};

const std::map<std::string, Opcode, std::less<>> opcodes{
    {"FADD", {Arithmetic::add, "f32"}},       {"FMUL", {Arithmetic::multiply, "f32"}},
    {"FFMA", {Arithmetic::fma, "f32"}},       {"FADD2", {Arithmetic::add, "f32"}},
    {"FMUL2", {Arithmetic::multiply, "f32"}}, {"FFMA2", {Arithmetic::fma, "f32"}},
    {"DADD", {Arithmetic::add, "f64"}},       {"DMUL", {Arithmetic::multiply, "f64"}},
    {"DFMA", {Arithmetic::fma, "f64"}},       {"HADD2", {Arithmetic::add, "f16"}},
    {"HMUL2", {Arithmetic::multiply, "f16"}}, {"HFMA2", {Arithmetic::fma, "f16"}},
    {"FMNMX", {Arithmetic::minmax, "f32"}},   {"FMNMX3", {Arithmetic::minmax, "f32"}},
    {"HMNMX2", {Arithmetic::minmax, "f16"}},  {"MUFU", {Arithmetic::function, "f32"}},
    {"F2F", {Arithmetic::convert, ""}},       {"F2FP", {Arithmetic::convert, ""}},
    {"F2I", {Arithmetic::convert, ""}},       {"I2F", {Arithmetic::convert, ""}},
    {"I2FP", {Arithmetic::convert, ""}},      {"FRND", {Arithmetic::convert, ""}},
    {"HMMA", {Arithmetic::matrix, ""}},       {"DMMA", {Arithmetic::matrix, "f64"}},
    {"HGMMA", {Arithmetic::matrix, ""}},      {"QGMMA", {Arithmetic::matrix, ""}},
};

// "R12" from "-|R12|.reuse" or "desc[UR4][R12.64+0x8]", moved up by `next`; empty if there is none.
std::string register_in(std::string_view operand, int next = 0) {
  operand.remove_prefix(operand.rfind('[') + 1);
  operand.remove_prefix(std::min(operand.find_first_not_of("-|~!"), operand.size()));
  const std::size_t digits = operand.starts_with("UR") ? 2 : 1;
  if (operand.size() <= digits || operand[digits - 1] != 'R' ||
      std::isdigit(static_cast<unsigned char>(operand[digits])) == 0)
    return "";
  return fmt::format("{}{}", operand.substr(0, digits),
                     leading_number(std::string(operand.substr(digits))) + next);
}

std::optional<Instruction> classify(const Line& line) {
  Instruction instruction{.mnemonic = line.mnemonic, .flushes = line.has("FTZ"), .locations = line.locations};
  for (const auto& [modifier, mode] : {std::pair{"RZ", "rz"},
                                       {"RP", "ru"},
                                       {"RM", "rd"},
                                       {"TRUNC", "rz"},
                                       {"CEIL", "ru"},
                                       {"FLOOR", "rd"}}) {
    if (line.has(modifier)) instruction.rounding = mode;
  }
  for (const std::string& modifier : line.modifiers) {
    static const Strings telling = split_words(
        "SAT SATFINITE RELU NAN MIN MAX SIN COS EX2 LG2 TANH RSQ SQRT F16 BF16 F64 E4M3 E5M2 U32 S64 U64");
    if (contains(telling, modifier)) instruction.variant += modifier + " ";
  }
  if (contains(line.opcode, "MNMX") && !line.operands.empty())
    instruction.variant += line.operands.back() == "PT" ? "MIN" : "MAX";
  if (line.is_atomic()) {
    instruction.format = line.atomic_format();
    instruction.kind = Arithmetic::atomic;
    return instruction.format.empty() ? std::nullopt : std::optional(instruction);
  }
  if (line.opcode == "DSETP" && (line.has("MIN") || line.has("MAX"))) {
    instruction.kind = Arithmetic::minmax;
    instruction.format = "f64";
    return instruction;
  }
  const auto known = opcodes.find(line.opcode);
  if (known == opcodes.end() || line.operands.size() < 2) return std::nullopt;
  instruction.kind = known->second.kind;
  instruction.format = known->second.format;
  if (instruction.format == "f16" && contains(line.mnemonic, "BF16")) instruction.format = "bf16";
  if (line.opcode == "MUFU") {
    instruction.approximate = true;
    if (contains(line.mnemonic, "RCP")) instruction.kind = Arithmetic::divide;
    if (contains(line.mnemonic, "RSQ") || line.has("SQRT")) instruction.kind = Arithmetic::sqrt;
    if (contains(line.mnemonic, "64H")) instruction.format = "f64";
  }
  // An f64 division tests its result's exponent with an fma by zero.
  if (line.opcode == "FFMA" && line.operands[1] == "RZ") return std::nullopt;
  // The half-precision unit also serves to load a constant, to widen, and to add or multiply alone.
  if (line.opcode == "HFMA2" && line.operands.size() >= 4) {
    if (line.operands[1].ends_with("RZ")) return std::nullopt;
    if (line.operands[2] == "1" && line.operands[3] == "1") instruction.kind = Arithmetic::add;
    if (line.operands.back().starts_with("-RZ") || line.operands.back().starts_with("-0.0"))
      instruction.kind = Arithmetic::multiply;
  }
  if (line.opcode == "HADD2" && line.has("F32"))
    instruction = {.kind = Arithmetic::convert, .mnemonic = line.mnemonic, .locations = line.locations};
  return instruction;
}

class SassRoutine {
 public:
  SassRoutine(const std::vector<Line>& lines, long first_parameter)
      : lines_(lines), first_parameter_(first_parameter) {}

  std::vector<Instruction> read() {
    for (std::size_t i = 0; i < lines_.size(); ++i) {
      const Line& line = lines_[i];
      if (line.opcode.empty() && std::exchange(refining_, false)) {
        seeded_.clear();
        awaiting_label_ = false;
      }
      if (line.opcode.empty() || line.operands.empty()) continue;
      if (std::optional<Instruction> instruction = classify(line)) add(*instruction, i);
      write_result(line);
    }
    return instructions_;
  }

 private:
  [[nodiscard]] Origin origin_of(const std::string& operand, int next = 0) const {
    if (contains(operand, "c[0x0][")) {
      const long offset = offset_in(operand) + (4L * next) - first_parameter_;
      return offset < 0 ? Origin{} : Origin{fmt::format("arg{}", offset)};
    }
    const auto found = registers_.find(register_in(operand, next));
    return found == registers_.end() ? Origin{} : found->second;
  }

  [[nodiscard]] std::vector<Origin> sources_of(const Line& line) const {
    std::vector<Origin> sources;
    for (std::size_t i = 1; i < line.operands.size(); ++i) sources.push_back(origin_of(line.operands[i]));
    return sources;
  }

  // A correctly rounded quotient or root starts from the approximate one, and then takes a residual: an fma
  // of the form 1 - b*r, or x - s*s.
  [[nodiscard]] bool is_refined(std::size_t seed) const {
    const auto following =
        std::span(lines_).subspan(seed + 1, std::min<std::size_t>(160, lines_.size() - seed - 1));
    // The call of a slow path gives it away too, in f64 and in unoptimised code.
    const bool is_double = contains(lines_[seed].mnemonic, "64H");
    for (const Line& next : following) {
      const bool same_place =
          next.locations == lines_[seed].locations && (is_double || !next.locations.empty());
      if (next.opcode == "CALL" && same_place && is_helper(join(next.operands, ""))) return true;
      if (next.opcode == "MUFU" && !is_double) break;
    }
    const std::string result = register_in(lines_[seed].operands[0]);
    const std::string argument = register_in(lines_[seed].operands[1]);
    for (const Line& next : following) {
      const Strings& x = next.operands;
      if (next.opcode != "FFMA" || x.size() != 4) continue;
      const Strings factors{register_in(x[1]), register_in(x[2])};
      const bool residual =
          lines_[seed].has("RCP")
              ? (x[3] == "1" || x[3] == "-1") && contains(factors, result) && contains(factors, argument)
              : x[1].starts_with('-') && factors[0] == factors[1] && register_in(x[3]) == argument;
      if (residual) return true;
    }
    return false;
  }

  void add(Instruction instruction, std::size_t at) {
    const Line& line = lines_[at];
    const bool from_seed =
        std::any_of(line.operands.begin() + 1, line.operands.end(),
                    [&](const std::string& operand) { return seeded_.contains(register_in(operand)); });
    // Integer division starts from a conversion that rounds up, and is no arithmetic of the user's.
    const bool integer_division =
        line.opcode == "I2F" && line.has("RP") && at + 1 < lines_.size() &&
        std::any_of(&lines_[at], lines_.data() + std::min(at + 16, lines_.size()), [&](const Line& next) {
          return next.mnemonic == "MUFU.RCP" && !next.operands.empty() &&
                 register_in(next.operands.back()) == register_in(line.operands[0]);
        });
    const bool refined =
        instruction.approximate && instruction.kind != Arithmetic::function && is_refined(at);
    if (from_seed || refined || integer_division) {
      if (line.opcode != "F2I") seeded_.insert(register_in(line.operands[0]));
      if (instruction.format == "f64") seeded_.insert(register_in(line.operands[0], refined ? -1 : 0));
      seeded_.erase("");
      refining_ = refining_ || (from_seed && instruction.kind == Arithmetic::fma);
      kept_seed_ = line.opcode != "F2I";
      if (!refined) return;
      awaiting_label_ = true;
      instruction.approximate = false;
    }
    std::vector<Origin> sources = sources_of(line);
    if (line.opcode == "HFMA2" && instruction.kind == Arithmetic::add)
      sources = {sources.front(), sources.back()};
    record_operands(instruction, sources);
    instruction.position = line.address;
    instructions_.push_back(instruction);
  }

  void write_result(const Line& line) {
    const std::string& target = line.operands[0];
    const bool keeps_seed = std::exchange(kept_seed_, false);
    if (contains(target, "[") || contains(line.opcode, "SETP") || line.opcode == "FCHK" ||
        register_in(target).empty())
      return;
    const bool is_double =
        line.opcode.starts_with('D') || (line.modifiers.size() > 1 && line.modifiers[1] == "F64");
    const int words = line.has("128") ? 4 : (line.has("64") || line.has("WIDE") || is_double ? 2 : 1);
    const bool is_constant = contains(line.opcode, "LDC");
    const bool is_load = line.opcode.starts_with("LD") && !is_constant;
    const Origin address = origin_of(line.operands.back());
    const Origin computed = merged(sources_of(line));
    // Integer work on a seed passes it on, and the slow path's moves do not run when the steps do.
    const bool is_integer_work =
        line.opcode.starts_with('I') || line.opcode == "VIADD" || line.opcode == "MOV";
    if (is_integer_work && line.operands.size() > 1 && seeded_.contains(register_in(line.operands[1]))) {
      seeded_.insert(register_in(target));
    } else if (!keeps_seed && (!is_integer_work || !awaiting_label_)) {
      seeded_.erase(register_in(target));
    }
    for (int word = 0; word < words; ++word) {
      Origin origin = is_constant ? origin_of(line.operands.back(), word) : computed;
      if (is_load) origin = loaded_from(address, offset_in(line.operands.back()) + (4L * word));
      registers_[register_in(target, word)] = std::move(origin);
    }
  }

  const std::vector<Line>& lines_;
  long first_parameter_;
  std::map<std::string, Origin> registers_;
  // The registers of a division or root under way. Its steps end at the label after its first residual.
  std::set<std::string> seeded_;
  bool refining_ = false;
  bool awaiting_label_ = false;
  bool kept_seed_ = false;
  std::vector<Instruction> instructions_;
};

}  // namespace

Listing read_sass(std::string_view text, std::string cubin) {
  Listing listing;
  sass::Definer definer(text, std::move(cubin));
  sass::for_each_section(text, [&](const sass::Section& section) {
    listing.push_back(
        {readable_name(section.symbol), SassRoutine(section.lines, section.first_parameter).read()});
    definer.define(listing.back(), section);
  });
  return listing;
}

}  // namespace lastbit
