// Reads x86-64 in Intel syntax, in the form that lastbit-llvm prints (see llvm/readers.h). A register is
// followed as 32-bit lanes, since compilers pack and unpack small structs through moves, shifts and shuffles.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <optional>
#include <utility>

#include "listings/dataflow.h"
#include "listings/x86/module.h"
#include "semantics/operations.h"

namespace lastbit {
namespace {

constexpr std::size_t most_lanes = 16;
using Lanes = std::array<Origin, most_lanes>;

const std::vector<std::pair<const char*, Arithmetic>> stems{
    {"fmadd", Arithmetic::fma},  {"fmsub", Arithmetic::fma},    {"fnmadd", Arithmetic::fma},
    {"fnmsub", Arithmetic::fma}, {"add", Arithmetic::add},      {"sub", Arithmetic::add},
    {"hadd", Arithmetic::add},   {"mul", Arithmetic::multiply}, {"div", Arithmetic::divide},
    {"rcp", Arithmetic::divide}, {"sqrt", Arithmetic::sqrt},    {"rsqrt", Arithmetic::sqrt},
    {"min", Arithmetic::minmax}, {"max", Arithmetic::minmax},   {"round", Arithmetic::convert},
};

// `name` lacks the "v" of a VEX encoding.
std::optional<Instruction> classify(const std::string& name) {
  if (name.starts_with("cvt")) {
    const bool truncates = name.starts_with("cvtt");
    const std::string scalar =
        replaced(replaced(replaced(name.substr(truncates ? 4 : 3), "ps", "ss"), "pd", "sd"), "dq", "si");
    return Instruction{.kind = Arithmetic::convert, .rounding = truncates ? "rz" : "", .variant = scalar};
  }
  for (const auto& [stem, kind] : {std::pair{"fadd", Arithmetic::add},
                                   {"fsub", Arithmetic::add},
                                   {"fmul", Arithmetic::multiply},
                                   {"fdiv", Arithmetic::divide},
                                   {"fsqrt", Arithmetic::sqrt}}) {
    if (name.starts_with(stem)) return Instruction{.kind = kind, .format = "f80"};
  }
  static const std::map<std::string, const char*> formats{{"ss", "f32"}, {"ps", "f32"}, {"sd", "f64"},
                                                          {"pd", "f64"}, {"sh", "f16"}, {"ph", "f16"}};
  const auto format = formats.find(name.substr(std::max<std::size_t>(name.size(), 2) - 2));
  for (const auto& [stem, kind] : stems) {
    if (format == formats.end() || !name.starts_with(stem)) continue;
    return Instruction{.kind = kind,
                       .format = kind == Arithmetic::convert ? "" : format->second,
                       .approximate = name.starts_with("rcp") || name.starts_with("rsqrt"),
                       .variant = kind == Arithmetic::minmax || kind == Arithmetic::convert
                                      ? std::string("x86 ") + stem
                                      : ""};
  }
  return std::nullopt;
}

// A call of one of the C library's math functions. sqrt is left out, as compilers call it only to set errno.
std::optional<Instruction> library_call(const std::string& callee) {
  for (const std::string& name : {callee, callee.substr(0, callee.size() - 1)}) {
    const bool known = name == "fma" || name == "sincos" || name == "lrint" ||
                       std::ranges::find(all_functions(), name, &Function::name) != all_functions().end();
    if (!known || name == "sqrt" || name == "abs" || (name != callee && !callee.ends_with('f'))) continue;
    return Instruction{.kind = Arithmetic::function,
                       .format = name == callee ? "f64" : "f32",
                       .mnemonic = "call " + callee,
                       .variant = name};
  }
  return std::nullopt;
}

// One name for all the widths of a register; empty if the word is none.
std::string register_named(std::string word) {
  word = word.substr(0, word.find(' '));
  if (word.size() > 3 && word.substr(1, 2) == "mm") return "x" + word.substr(1);
  if (word.size() < 2 || (word[0] != 'r' && word[0] != 'e')) return "";
  if (std::isdigit(static_cast<unsigned char>(word[1])) != 0) return fmt::format("r{}", std::atoi(&word[1]));
  return "r" + word.substr(1);
}

class X86Routine {
 public:
  // The System V ABI's argument registers.
  explicit X86Routine(bool names_values) : names_values_(names_values) {
    if (!names_values) return;
    for (const char* name : {"rdi", "rsi", "rdx", "rcx", "r8", "r9"}) registers_[name][0] = {name};
    for (int i = 0; i < 8; ++i) {
      for (std::size_t lane = 0; lane < most_lanes; ++lane)
        registers_[fmt::format("xmm{}", i)].at(lane) = {fmt::format("xmm{}.{}", i, lane)};
    }
  }

  std::optional<Instruction> step(const std::string& mnemonic, const std::string& text) {
    const std::string name = mnemonic.starts_with('v') ? mnemonic.substr(1) : mnemonic;
    std::optional<Instruction> instruction = classify(name);
    if (!instruction && !names_values_) return std::nullopt;
    const Strings operands = split_operands(text);
    if (instruction) instruction->mnemonic = mnemonic;
    if (instruction && !operands.empty() && (name.starts_with("round") || name == "cvtps2ph")) {
      const unsigned long control = std::strtoul(operands.back().c_str(), nullptr, 0);
      instruction->rounding = (control & 4U) != 0 ? "" : std::array{"", "rd", "ru", "rz"}.at(control & 3U);
    }
    if (!names_values_) return instruction;
    if (name == "call") registers_["xmm0"][0] = merged({registers_["xmm0"][0], {"call"}});
    if (operands.size() < 2 || contains(name, "comis") || name == "cmp" || name == "test") return instruction;

    // The older encodings, and every fma, read their first operand too.
    const bool is_fma = instruction && instruction->kind == Arithmetic::fma;
    const bool only_writes = name.starts_with("mov") || name == "lea" || name == "pshufd" ||
                             name.starts_with("cvt") || name.starts_with("sqrt");
    const bool merges = name == "movlhps" || name == "movhlps" || name.starts_with("movhp");
    const bool reads_first = is_fma || (name == mnemonic && (!only_writes || merges));
    std::vector<Lanes> in;
    for (std::size_t i = reads_first ? 0 : 1; i < operands.size(); ++i)
      in.push_back(name == "lea" ? Lanes{address_of(operands[i])} : read(operands[i]));
    if (is_fma && in.size() >= 3 && contains(name, "132")) std::swap(in[1], in[2]);
    if (is_fma && in.size() >= 3 && contains(name, "231")) std::swap(in[0], in[2]);

    Lanes out = moved(name, in, std::strtoul(operands.back().c_str(), nullptr, 0));
    if ((contains(name, "xor") || name == "sub") && operands[operands.size() - 2] == operands.back())
      out = {};
    if (instruction) record_lanes(*instruction, name, operands[0], in);
    write(operands[0], out);
    return instruction;
  }

 private:
  static std::size_t lanes_in(const std::string& operand) {
    for (const auto& [word, lanes] : {std::pair{"zmm", 16U}, {"ymm", 8U}, {"xmm", 4U}, {"qword", 2U}}) {
      if (operand.starts_with(word)) return lanes;
    }
    return 1;
  }

  static void record_lanes(Instruction& instruction, const std::string& name, const std::string& target,
                           const std::vector<Lanes>& in) {
    const std::size_t end = name.size() > 2 && name[name.size() - 2] == 'p' ? lanes_in(target) : 1;
    for (std::size_t lane = 0; lane < end; lane += instruction.format == "f64" ? 2 : 1) {
      std::vector<Origin> operands;
      operands.reserve(in.size());
      for (const Lanes& source : in) operands.push_back(source.at(lane));
      record_operands(instruction, operands);
    }
  }

  // Where each lane of the result comes from. Unless the instruction rearranges them, from the same lane of
  // each source.
  static Lanes moved(const std::string& name, const std::vector<Lanes>& in, unsigned long immediate) {
    const Lanes& a = in.front();
    const Lanes& b = in.at(std::min<std::size_t>(1, in.size() - 1));
    Lanes out;
    for (std::size_t lane = 0; lane < most_lanes; ++lane) {
      const std::size_t group = lane / 4 * 4;
      const std::size_t i = lane % 4;
      const auto picked = [&](const Lanes& from, std::size_t own) { return from.at(group + own); };
      Origin& origin = out.at(lane);
      if (name == "shufps" || name == "pshufd" || name == "permilps") {
        origin = picked(name == "shufps" && i >= 2 ? b : a, immediate >> (2 * i) & 3U);
      } else if (name == "shufpd" || name == "permilpd") {
        origin = picked(name == "shufpd" && i >= 2 ? b : a, (2 * (immediate >> (lane / 2) & 1U)) + (i % 2));
      } else if (name == "movshdup" || name == "movsldup") {
        origin = picked(a, name == "movshdup" ? i | 1U : i & 2U);
      } else if (name == "movddup" || contains(name, "broadcast")) {
        origin = a.at(name.ends_with("ss") ? 0 : i % 2);
      } else if (name == "unpcklps" || name == "unpckhps") {
        origin = picked(i % 2 == 0 ? a : b, (i / 2) + (name == "unpckhps" ? 2 : 0));
      } else if (name == "unpcklpd" || name == "movlhps" || name == "unpckhpd" ||
                 (name.starts_with("movhp") && in.size() > 1)) {
        origin = picked(i < 2 ? a : b, (i % 2) + (name == "unpckhpd" ? 2 : 0));
      } else if (name == "movhlps") {
        origin = picked(i < 2 ? b : a, 2 + (i % 2));
      } else if (name == "insertps") {
        origin = lane == (immediate >> 4U & 3U) ? b.at(immediate >> 6U & 3U) : a.at(lane);
      } else if (name == "blendps" || name == "blendpd") {
        origin = ((immediate >> (name == "blendps" ? lane : lane / 2) & 1U) != 0 ? b : a).at(lane);
      } else if ((name == "shr" || name == "sar" || name == "psrlq") && immediate == 32) {
        if (lane % 2 == 0) origin = a.at(lane + 1);
      } else if (name == "shl" && immediate == 32) {
        if (lane == 1) origin = a[0];
      } else if (name == "movd" || (name.starts_with("cvt") && contains(name, "2s"))) {
        if (lane == 0) origin = in.back()[0];
      } else if (name == "movss" || name == "movsd") {
        origin = (lane < (name == "movss" ? 1U : 2U) ? in.back() : a).at(lane);
      } else {
        for (const Lanes& source : in) origin = merged({origin, source.at(lane)});
      }
    }
    return out;
  }

  // Only the base register counts, as compilers keep indices in many ways.
  Origin address_of(const std::string& operand) {
    return registers_[register_named(replaced(operand.substr(operand.find('[') + 1), "]", ""))][0];
  }

  static std::string slot_of(const std::string& operand, std::size_t lane) {
    const bool on_stack = contains(operand, "[rsp") || contains(operand, "[rbp -");
    return on_stack ? fmt::format("{}{:+}", operand.substr(operand.find('[') + 1, 3),
                                  offset_in(operand) + static_cast<long>(4 * lane))
                    : "";
  }

  Lanes read(const std::string& operand) {
    if (!contains(operand, "["))
      return register_named(operand).empty() ? Lanes{} : registers_[register_named(operand)];
    Lanes lanes;
    for (std::size_t lane = 0; lane < lanes_in(operand) && !contains(operand, "[rip"); ++lane) {
      const std::string slot = slot_of(operand, lane);
      lanes.at(lane) =
          slot.empty() ? loaded_from(address_of(operand), offset_in(operand) + static_cast<long>(4 * lane))
                       : stack_.try_emplace(slot, Origin{slot}).first->second;
    }
    return lanes;
  }

  void write(const std::string& operand, const Lanes& lanes) {
    if (!contains(operand, "[")) {
      if (!register_named(operand).empty()) registers_[register_named(operand)] = lanes;
      return;
    }
    for (std::size_t lane = 0; lane < lanes_in(operand); ++lane)
      stack_[slot_of(operand, lane)] = lanes.at(lane);
  }

  bool names_values_;
  std::map<std::string, Lanes> registers_;
  std::map<std::string, Origin> stack_;
};

// Takes the rows of one routine. Naming values is most of the time, and only a product needs it.
std::vector<Instruction> instructions_in(const std::vector<Strings>& rows, Strings& locations) {
  const bool names_values = std::ranges::any_of(rows, [](const Strings& fields) {
    return fields.size() > 2 && fields[0] == "code" &&
           (contains(fields[1], "mul") || contains(fields[1], "fm") || contains(fields[1], "fnm")) &&
           contains(fields[2], "mm");
  });
  std::vector<Instruction> instructions;
  X86Routine routine(names_values);
  std::optional<Instruction> call;
  for (const Strings& fields : rows) {
    if (fields[0] == "at") locations.assign(fields.begin() + 1, fields.end());
    if (fields[0] == "call" && fields.size() > 1) call = library_call(fields[1]);
    if (fields[0] != "code" || fields.size() < 4) continue;
    std::optional<Instruction> instruction = routine.step(fields[1], fields[2]);
    if (call) instruction = std::exchange(call, std::nullopt);
    if (!instruction) continue;
    instruction->locations = locations;
    instruction->position = std::strtoull(fields[3].c_str(), nullptr, 10);
    instructions.push_back(*instruction);
  }
  return instructions;
}

}  // namespace

Listing read_x86(std::string_view text, std::string object) {
  Listing listing;
  std::vector<Strings> rows;
  Strings locations;
  for (const std::string& line : joined(lines_of(text), {"rest"})) {
    Strings fields = split(line, '\t');
    if (fields[0] != "routine" && fields[0] != "rest") {
      rows.push_back(std::move(fields));
      continue;
    }
    if (!listing.empty()) listing.back().instructions = instructions_in(std::exchange(rows, {}), locations);
    if (fields[0] == "rest") break;
    listing.push_back({readable_name(fields.back())});
  }
  x86::define_routines(listing, text, std::move(object));
  return listing;
}

}  // namespace lastbit
