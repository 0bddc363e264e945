// Reads PTX, as NVIDIA's PTX ISA describes it.
#include <fmt/core.h>

#include <map>
#include <optional>

#include "listings/dataflow.h"
#include "listings/ptx/module.h"
#include "support/errors.h"

namespace lastbit {
namespace {

const std::map<std::string, Arithmetic, std::less<>> ptx_opcodes{
    {"add", Arithmetic::add},      {"sub", Arithmetic::add},       {"mul", Arithmetic::multiply},
    {"fma", Arithmetic::fma},      {"mad", Arithmetic::fma},       {"div", Arithmetic::divide},
    {"rcp", Arithmetic::divide},   {"sqrt", Arithmetic::sqrt},     {"rsqrt", Arithmetic::sqrt},
    {"sin", Arithmetic::function}, {"cos", Arithmetic::function},  {"lg2", Arithmetic::function},
    {"ex2", Arithmetic::function}, {"tanh", Arithmetic::function}, {"min", Arithmetic::minmax},
    {"max", Arithmetic::minmax},   {"cvt", Arithmetic::convert},   {"atom", Arithmetic::atomic},
    {"red", Arithmetic::atomic},   {"mma", Arithmetic::matrix},    {"wmma", Arithmetic::matrix},
    {"wgmma", Arithmetic::matrix},
};

std::optional<Instruction> classify_ptx(const std::string& mnemonic) {
  const Strings parts = split(mnemonic, '.');
  const auto known = ptx_opcodes.find(parts[0]);
  if (known == ptx_opcodes.end()) return std::nullopt;
  Instruction instruction{.kind = known->second,
                          .mnemonic = mnemonic,
                          .flushes = contains(parts, "ftz"),
                          .approximate = contains(parts, "approx") || contains(parts, "full")};
  for (const std::string& part : parts) {
    if (contains(Strings{"f16", "bf16", "f32", "f64"}, replaced(part, "x2", "")))
      instruction.format = replaced(part, "x2", "");
    for (const auto& [modifier, mode] : {std::pair{"rz", "rz"}, {"rp", "ru"}, {"rm", "rd"}}) {
      if (part.starts_with(modifier)) instruction.rounding = mode;
    }
    const bool tells = instruction.kind >= Arithmetic::sqrt && instruction.kind <= Arithmetic::convert &&
                       part != "ftz" && part != "approx" && (part == parts[0] || !part.starts_with('r'));
    if (tells || part == "sat") instruction.variant += part + " ";
  }
  if (instruction.format.empty()) return std::nullopt;
  if (instruction.kind == Arithmetic::convert) instruction.format.clear();
  // The ISA has an f32 atomic add on global memory flush subnormals, and lets ptxas fuse what names no
  // rounding.
  if (instruction.kind == Arithmetic::atomic && instruction.format == "f32" && contains(parts, "global"))
    instruction.flushes = true;
  instruction.may_fuse =
      instruction.kind <= Arithmetic::multiply && instruction.rounding.empty() && !contains(parts, "rn");
  return instruction;
}

class PtxReader {
 public:
  Listing read(std::string_view text) {
    const Strings lines = lines_of(text);
    for (const std::string& raw : lines) {
      if (trim(raw).starts_with(".file") && contains(raw, "\"")) {
        files_[std::atoi(raw.c_str() + raw.find(".file") + 5)] = split(raw, '"').at(1);
      }
    }
    for (const std::string& raw : lines) {
      const std::string_view line = trim(std::string_view(raw).substr(0, raw.find("//")));
      if (line.starts_with(".loc") && !line.starts_with(".local")) {
        read_location(line);
      } else if (depth_ == 0 && (contains(line, ".entry") || contains(line, ".func"))) {
        read_heading(line);
      }
      const bool has_moved = places_.empty() || *places_.back() != locations_;
      places_.push_back(has_moved ? std::make_shared<Strings>(locations_) : places_.back());
      if (line.ends_with(';')) in_heading_ = false;  // A declaration, with no body.
      for (const std::string& statement : split(line, ';')) read_statement(statement);
    }
    if (depth_ != 0 || in_heading_) throw InputError("it ends inside a function, so it is truncated");
    ptx::define_routines(listing_, text, std::move(places_));
    return listing_;
  }

 private:
  void read_heading(std::string_view line) {
    line.remove_prefix(std::min(line.find(".entry"), line.find(".func")));
    line = trim(line.substr(std::min(line.find_first_of(" \t"), line.size())));
    if (line.starts_with('(')) line = trim(line.substr(line.find(')') + 1));
    listing_.push_back({readable_name(std::string(trim(line.substr(0, line.find('(')))))});
    registers_.clear();
    locations_.clear();
    in_heading_ = true;
  }

  // ".loc 1 8 3, function_name X, inlined_at 1 16 3"
  void read_location(std::string_view line) {
    const Strings words = split_words(replaced(replaced(std::string(line), ",", " "), "\"", ""));
    if (words.size() < 4) return;
    locations_ = {fmt::format("{}:{}", files_[std::atoi(words[1].c_str())], words[2])};
    if (words.size() > 7 && words[words.size() - 4] == "inlined_at")
      append(locations_, chains_[{words.end() - 3, words.end()}]);
    chains_[{words.begin() + 1, words.begin() + 4}] = locations_;
  }

  void read_statement(std::string_view text) {
    for (const char c : text) depth_ += static_cast<int>(c == '{') - static_cast<int>(c == '}');
    if (depth_ > 0) in_heading_ = false;
    text.remove_prefix(std::min(text.find_first_not_of(" \t{"), text.size()));
    if (text.starts_with('@')) text = trim(text.substr(std::min(text.find_first_of(" \t"), text.size())));
    const std::string mnemonic(text.substr(0, text.find_first_of(" \t")));
    const Strings operands = split_operands(text.substr(mnemonic.size()));
    if (listing_.empty() || mnemonic.starts_with('.') || operands.size() < 2) return;

    std::vector<Origin> sources;
    for (std::size_t i = 1; i < operands.size(); ++i) sources.push_back(origin_of(operands[i]));
    if (std::optional<Instruction> instruction = classify_ptx(mnemonic)) {
      instruction->locations = locations_;
      instruction->position = places_.size() - 1;
      record_operands(*instruction, sources);
      listing_.back().instructions.push_back(*instruction);
    }
    if (operands[0].starts_with('[')) return;
    const long size = mnemonic.ends_with("64") ? 8 : (mnemonic.ends_with("16") ? 2 : 4);
    long offset = offset_in(operands[1]);
    for (const std::string& target : names_in(operands[0])) {
      Origin origin = merged(sources);
      if (mnemonic.starts_with("ld.")) origin = loaded_from(sources[0], offset);
      if (mnemonic.starts_with("ld.param")) {
        const std::string parameter = names_in(operands[1]).front();
        origin = {fmt::format("arg{}{}", parameter.substr(parameter.rfind('_') + 1),
                              offset == 0 ? "" : fmt::format("+{}", offset))};
      }
      registers_[target] = origin;
      offset += size;
    }
  }

  // The registers in "%f1", "{%f1, %f2}" or "[%rd4+8]".
  static Strings names_in(std::string operand) {
    std::erase_if(operand, [](char c) { return contains("{}[] ", {&c, 1}); });
    return split(operand.substr(0, operand.find('+')), ',');
  }

  Origin origin_of(const std::string& operand) {
    std::vector<Origin> origins;
    for (const std::string& name : names_in(operand)) origins.push_back(registers_[name]);
    return merged(origins);
  }

  Listing listing_;
  std::map<int, std::string> files_;
  std::map<Strings, Strings> chains_;
  Strings locations_;
  std::vector<std::shared_ptr<const Strings>> places_;  // Of each line so far.
  std::map<std::string, Origin> registers_;
  int depth_ = 0;
  bool in_heading_ = false;
};

}  // namespace

Listing read_ptx(std::string_view text) { return PtxReader().read(text); }

}  // namespace lastbit
