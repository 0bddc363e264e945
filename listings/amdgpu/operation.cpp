#include "listings/amdgpu/operation.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "listings/dataflow.h"

namespace lastbit::amdgpu {
namespace {

using Kind = Operand::Kind;

bool is_digit(char c) { return std::isdigit(static_cast<unsigned char>(c)) != 0; }

bool strip(std::string_view& text, std::string_view prefix, std::string_view suffix = "") {
  if (text.size() <= prefix.size() + suffix.size() || !text.starts_with(prefix) || !text.ends_with(suffix))
    return false;
  text = text.substr(prefix.size(), text.size() - prefix.size() - suffix.size());
  return true;
}

bool parse_register(std::string_view text, Operand& operand) {
  struct File {
    std::string_view prefix;
    Kind kind;
    unsigned first, count;
  };
  for (const File& named : {File{"vcc", Kind::scalar, vcc, 2},
                            {"exec", Kind::scalar, exec, 2},
                            {"m0", Kind::scalar, 124, 1},
                            {"flat_scratch", Kind::scalar, 128, 2},
                            {"xnack_mask", Kind::scalar, 130, 2},
                            {"null", Kind::scalar, null_register, 2}}) {
    if (!text.starts_with(named.prefix)) continue;
    const std::string_view half = text.substr(named.prefix.size());
    if (!half.empty() && half != "_lo" && half != "_hi") return false;
    operand.kind = Kind::scalar;
    operand.index = named.first + (half == "_hi" ? 1 : 0);
    operand.count = half.empty() ? named.count : 1;
    return true;
  }
  for (const File& file : {File{"v", Kind::vector, 0, 256},
                           {"a", Kind::vector, 256, 256},
                           {"s", Kind::scalar, 0, vcc},
                           {"ttmp", Kind::scalar, first_trap_register, 16}}) {
    std::string_view rest = text;
    if (!strip(rest, file.prefix)) continue;
    strip(rest, "[", "]");
    if (rest.empty() || !is_digit(rest.front())) continue;
    const std::string numbers(rest);
    const auto first = static_cast<unsigned>(std::atoi(numbers.c_str()));
    const auto last = static_cast<unsigned>(std::atoi(numbers.c_str() + (numbers.find(':') + 1)));
    if (last < first || last >= file.count) return false;
    operand.kind = file.kind;
    operand.index = file.first + first;
    operand.count = last - first + 1;
    operand.high_half = text.ends_with(".h");
    return true;
  }
  return false;
}

Operand parse_operand(std::string_view text) {
  Operand operand;
  const auto is_number = [&] {
    return !text.empty() && is_digit(text[text.size() > 1 && text[0] == '-' ? 1 : 0]);
  };
  if (text.empty()) return operand;
  operand.negated = strip(text, "neg(", ")") || (!is_number() && strip(text, "-"));
  operand.absolute = strip(text, "|", "|") || strip(text, "abs(", ")");
  operand.sign_extended = strip(text, "sext(", ")");
  const bool is_spelled_out = strip(text, "lit(", ")");
  if (parse_register(text, operand)) return operand;
  const std::string own(text);
  if (!is_number()) {
    operand.word = own;
  } else if (contains(own, ".")) {
    operand.kind = Kind::real;
    operand.real = std::strtod(own.c_str(), nullptr);
  } else {
    operand.kind = Kind::integer;
    operand.is_literal = is_spelled_out || own.starts_with("0x");
    operand.integer = static_cast<std::int64_t>(std::strtoull(own.c_str(), nullptr, 0));
  }
  return operand;
}

void describe(Operation& operation) {
  const std::string& name = operation.name;
  const Strings parts = split(name, '_');
  operation.is_packed = parts.size() > 2 && parts[1] == "pk";
  // v_s_rcp_f32 is v_rcp_f32 on scalar registers.
  if (parts.size() > 1)
    operation.stem = parts[operation.is_packed || (parts.size() > 2 && parts[1] == "s") ? 2 : 1];
  for (const std::string& part : parts) {
    if (part == "f64" || part == "f32" || part == "f16" || part == "bf16") operation.format = part;
  }
  const std::string& stem = operation.stem;
  operation.accumulates = stem == "fmac" || stem == "mac" || stem == "dot2c" || stem == "dot2acc";
  if (parts[0] == "v") {
    operation.writes_first = stem != "cmpx" || operation.operands.size() > 2;
  } else if (parts[0] == "s") {
    operation.writes_first = !stem.starts_with("cmp") && !stem.starts_with("bitcmp") &&
                             !stem.starts_with("set") && stem != "store";
  } else if (contains(name, "_atomic")) {
    const auto hint = operation.modifiers.find("th");
    operation.writes_first = operation.has("glc") || operation.has("sc0") ||
                             (hint != operation.modifiers.end() && contains(hint->second, "RETURN"));
  } else {
    operation.writes_first = stem.starts_with("load") || stem.starts_with("read") || contains(name, "_rtn") ||
                             contains(name, "permute") || stem == "swizzle";
  }
  operation.writes_first =
      operation.writes_first && !operation.operands.empty() && operation.operands[0].is_register();
}

Operation parse_operation(std::string_view text) {
  text = trim(text.substr(0, text.find("/*")));
  Operation operation;
  std::string_view name = text.substr(0, text.find_first_of(" \t"));
  Strings operands = split_operands(text.substr(name.size()));
  operation.is_sdwa = strip(name, "", "_sdwa");
  operation.is_dpp = strip(name, "", "_dpp");
  if (!strip(name, "", "_e32")) strip(name, "", "_e64");
  operation.name = replaced(std::string(name), "v_dual_", "v_");
  // Modifiers follow the last operand, with spaces between them.
  if (!operands.empty() && !operands.back().starts_with("hwreg")) {
    const Strings words = split(operands.back(), ' ');
    operands.back() = words.front();
    for (const std::string& word : std::span(words).subspan(1)) {
      const std::size_t colon = std::min(word.find(':'), word.size());
      if (!word.empty())
        operation.modifiers[word.substr(0, colon)] = word.substr(std::min(colon + 1, word.size()));
    }
  }
  operation.operands.reserve(operands.size());
  for (const std::string& operand : operands) operation.operands.push_back(parse_operand(operand));
  describe(operation);
  return operation;
}

}  // namespace

std::int64_t Operation::number(std::string_view modifier) const {
  const auto found = modifiers.find(modifier);
  return found == modifiers.end() ? 0 : std::strtoll(found->second.c_str(), nullptr, 0);
}

bool Operation::flag(std::string_view modifier, std::size_t i, bool otherwise) const {
  const auto found = modifiers.find(modifier);
  const std::size_t at = 1 + (2 * i);
  return found == modifiers.end() || at >= found->second.size() ? otherwise : found->second[at] == '1';
}

std::span<const Operand> Operation::sources() const {
  const bool has_carry =
      name.starts_with("v_") && (contains(name, "_co_") || name.starts_with("v_div_scale") ||
                                 name == "v_mad_u64_u32" || name == "v_mad_i64_i32");
  return std::span(operands).subspan(
      std::min<std::size_t>(operands.size(), (writes_first ? 1 : 0) + (has_carry ? 1 : 0)));
}

std::int64_t Operation::branch_distance() const {
  return operands.empty() ? 0 : 4 * std::int64_t{static_cast<std::int16_t>(operands.back().integer)};
}

bool Operation::is_minmax() const {
  return !format.empty() && name[1] == '_' &&
         (stem.starts_with("min") || stem.starts_with("max") || stem == "med3");
}

bool Operation::canonicalises() const {
  if (format.empty() || operands.size() != 3 || has("clamp")) return false;
  const Operand& a = operands[1];
  const Operand& b = operands[2];
  if (stem == "mul") return a.kind == Kind::real && a.real == 1;
  const auto part = [&](const char* modifier) {
    return has(modifier) ? modifiers.find(modifier)->second : "";
  };
  return stem == "max" && a.is_register() && a.kind == b.kind && a.index == b.index &&
         a.negated == b.negated && a.absolute == b.absolute && a.high_half == b.high_half &&
         part("src0_sel") == part("src1_sel") && flag("op_sel", 0, false) == flag("op_sel", 1, false);
}

std::vector<Operation> parse_operations(std::string_view text) {
  const std::size_t joint = text.find(" :: ");
  if (joint == std::string_view::npos) return {parse_operation(text)};
  return {parse_operation(text.substr(0, joint)), parse_operation(text.substr(joint + 4))};
}

}  // namespace lastbit::amdgpu
