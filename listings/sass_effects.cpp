#include "listings/sass_effects.h"

#include <map>
#include <optional>
#include <span>

#include "listings/dataflow.h"
#include "listings/sass_text.h"

namespace lastbit {
namespace {

std::uint32_t bytes_read_by(const sass::Line& line) {
  for (const auto& [modifier, bytes] :
       {std::pair{"128", 16U}, {"64", 8U}, {"U16", 2U}, {"S16", 2U}, {"U8", 1U}, {"S8", 1U}}) {
    if (contains(line.opcode, "LDC") && line.has(modifier)) return bytes;
  }
  return line.opcode.starts_with('D') || line.has("F64") ? 8 : 4;
}

Strings formats_in(const sass::Line& line) {
  if (line.is_one_of({"FADD", "FFMA", "FMUL"})) return {"f32"};
  if (line.is_one_of({"DADD", "DFMA", "DMUL"})) return {"f64"};
  // Compilers load a constant as 0 * 0 plus it.
  if (line.opcode == "HFMA2" && line.operands.size() > 2 && contains(line.operands[2], "RZ")) return {};
  if (line.is_one_of({"HADD2", "HFMA2", "HMUL2"})) return {contains(line.mnemonic, "BF16") ? "bf16" : "f16"};
  if (line.is_atomic() && !line.atomic_format().empty()) return {line.atomic_format()};
  if (line.is_one_of({"F2F", "F2FP"}) && line.modifiers.size() > 1 && contains(line.modifiers[1], "F16"))
    return {line.modifiers[1] == "BF16" ? "bf16" : "f16"};
  return line.is_one_of({"UTMAREDG", "UBLKRED"}) ? Strings{"f32", "f16", "bf16"} : Strings{};
}

Strings matrix_formats_in(const sass::Line& line) {
  if (line.opcode == "DMMA") return {"f64"};
  if (!line.is_one_of({"HMMA", "HGMMA", "QMMA", "QGMMA"})) return {};
  for (const auto& [modifier, format] :
       {std::pair{"TF32", "tf32"}, {"BF16", "bf16"}, {"E4M3", "e4m3fn"}, {"E5M2", "e5m2"}}) {
    if (line.has(modifier)) return {format};
  }
  return {"f16"};
}

// The branch that repeats a compare-and-swap, if the loop computes its new value in floating point.
std::optional<std::uint64_t> float_loop_around(const sass::Section& section, std::size_t at,
                                               const std::map<std::string, std::uint64_t>& labels) {
  constexpr std::size_t longest_tail = 12;
  const std::span lines(section.lines);
  if (!lines[at].is_atomic() || (!lines[at].has("CAS") && !lines[at].has("CAST"))) return std::nullopt;
  for (const sass::Line& branch : lines.subspan(at, std::min(longest_tail, lines.size() - at))) {
    if (branch.opcode != "BRA" || branch.operands.empty()) continue;
    const auto target = labels.find(branch.operands.back());
    if (target == labels.end() || target->second > lines[at].address) continue;
    for (std::size_t i = at; i-- > 0;) {
      if (!lines[i].opcode.empty() && lines[i].address < target->second) break;
      if (!formats_in(lines[i]).empty()) return branch.address;
    }
    break;
  }
  return std::nullopt;
}

bool names_r1(const sass::Line& line) {
  return std::ranges::any_of(line.operands, [](const std::string& operand) {
    for (std::size_t at = operand.find("R1"); at != std::string::npos; at = operand.find("R1", at + 1)) {
      if (std::isdigit(operand[at + 2]) == 0 && (at == 0 || operand[at - 1] != 'U')) return true;
    }
    return false;
  });
}

void read_line(const sass::Line& line, long first_parameter, std::optional<std::uint64_t> loop_branch,
               SassEffects& effects) {
  const SassSite site{line.mnemonic, line.locations, line.address, loop_branch.value_or(0)};
  const bool commutes = line.has("MIN") || line.has("MAX");
  const bool keeps_old_value =
      line.opcode.starts_with("ATOM") && !line.operands.empty() && line.operands.front() != "RZ";
  // The format of a reduction by the TMA unit may be in its descriptor alone.
  const bool adds_through_tma = line.is_one_of({"UTMAREDG", "UBLKRED"}) && line.has("ADD");
  if ((!line.atomic_format().empty() && !commutes) || adds_through_tma || loop_branch) {
    effects.float_atomics.push_back(site);
  } else if (keeps_old_value || (line.is_atomic() && (line.has("CAST") || line.has("EXCH")))) {
    effects.ordering_atomics.push_back(site);
  }
  if (line.is_one_of({"LDG", "LD"}) && line.has("STRONG")) effects.polls.push_back(site);
  if (line.is_one_of({"STG", "ST"})) effects.global_stores.push_back(site);
  if (line.opcode == "LDL" && !names_r1(line)) effects.local_array_loads.push_back(site);
  if (line.opcode.starts_with("LDS")) effects.shared_loads.push_back(site);
  effects.uses_shared_memory =
      effects.uses_shared_memory || line.is_one_of({"LDS", "LDSM", "STS", "STSM", "ATOMS"});
  append_each_once(effects.formats, formats_in(line));
  append_each_once(effects.matrix_formats, matrix_formats_in(line));
  for (const std::string& operand : line.operands) {
    if (contains(operand, "SR_CLOCK") || contains(operand, "SR_GLOBALTIMER"))
      effects.clock_reads.push_back(site);
    if (const auto axis = std::string_view("XYZ").find(operand.empty() ? ' ' : operand.back());
        operand.starts_with("SR_CTAID.") && axis < 3)
      effects.block_index_reads.at(axis).push_back(site);
    const std::size_t bank = operand.find("c[0x0][");
    if (bank == std::string::npos) continue;
    const bool is_indexed = operand.find('R', bank) != std::string::npos && !contains(operand, "RZ");
    const long offset = offset_in(operand) - first_parameter;
    const long grid_size = first_parameter == 0x380 ? 0x370 : 0xc;
    effects.reads_grid_size =
        effects.reads_grid_size || (offset_in(operand) + static_cast<long>(bytes_read_by(line)) > grid_size &&
                                    offset_in(operand) < grid_size + 12);
    if (offset >= 0) {
      effects.parameter_reads.push_back(
          {static_cast<std::uint32_t>(offset), is_indexed ? 0 : bytes_read_by(line)});
    }
  }
}

}  // namespace

SassEffects read_sass_effects(std::string_view text) {
  SassEffects effects;
  sass::for_each_section(text, [&](const sass::Section& section) {
    std::map<std::string, std::uint64_t> labels;  // As a branch names them.
    for (const sass::Statement& statement : section.statements) {
      if (statement.is_label) labels["`(" + statement.text + ")"] = statement.address;
    }
    for (std::size_t i = 0; i < section.lines.size(); ++i)
      read_line(section.lines[i], section.first_parameter, float_loop_around(section, i, labels), effects);
    const auto first = std::ranges::find_if(section.lines, names_r1);
    effects.architecture = section.architecture;
    effects.leaves_r1_unused =
        first != section.lines.end() && first->address == 0 && first->operands.front() == "R1" &&
        std::none_of(first + 1, section.lines.end(), names_r1) &&
        std::ranges::none_of(section.lines, [](const sass::Line& line) { return line.opcode == "CALL"; });
  });
  return effects;
}

}  // namespace lastbit
