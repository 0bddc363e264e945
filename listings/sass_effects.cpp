#include "listings/sass_effects.h"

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

void read_line(const sass::Line& line, long first_parameter, SassEffects& effects) {
  const SassSite site{line.mnemonic, line.locations};
  const bool commutes = line.has("MIN") || line.has("MAX");
  const bool keeps_old_value =
      line.opcode.starts_with("ATOM") && !line.operands.empty() && line.operands.front() != "RZ";
  // The format of a reduction by the TMA unit may be in its descriptor alone.
  const bool adds_through_tma = (line.opcode == "UTMAREDG" || line.opcode == "UBLKRED") && line.has("ADD");
  if ((!line.atomic_format().empty() && !commutes) || adds_through_tma) {
    effects.float_atomics.push_back(site);
  } else if (keeps_old_value || (line.is_atomic() && (line.has("CAST") || line.has("EXCH")))) {
    effects.ordering_atomics.push_back(site);
  }
  effects.reads_shared_memory = effects.reads_shared_memory || line.opcode.starts_with("LDS");
  for (const std::string& operand : line.operands) {
    if (contains(operand, "SR_CLOCK") || contains(operand, "SR_GLOBALTIMER"))
      effects.clock_reads.push_back(site);
    const std::size_t bank = operand.find("c[0x0][");
    if (bank == std::string::npos) continue;
    const bool is_indexed = operand.find('R', bank) != std::string::npos && !contains(operand, "RZ");
    const long offset = offset_in(operand) - first_parameter;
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
    for (const sass::Line& line : section.lines) read_line(line, section.first_parameter, effects);
  });
  return effects;
}

}  // namespace lastbit
