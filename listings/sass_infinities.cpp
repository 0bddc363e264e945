#include "listings/sass_infinities.h"

#include <algorithm>
#include <set>

#include "listings/sass/operands.h"
#include "listings/sass_text.h"

namespace lastbit {
namespace {

bool names_plus_infinity(const sass::Line& line) {
  return std::ranges::any_of(line.operands, [](const std::string& operand) {
    return operand.starts_with("+INF") || operand == "0x7f800000" || operand == "0x7ff00000";
  });
}

// CUDA's math functions test for infinity, or add it to a special argument.
bool handles_special_cases(const sass::Line& line) {
  return line.is_one_of({"FSETP", "DSETP", "ISETP", "FFMA", "DFMA", "DADD"}) && names_plus_infinity(line);
}

// A logarithm ends in `if (!(x > 0 && x < inf)) r = fma(x, inf, inf); r = x != 0 ? r : -inf`. This gives the
// addresses of those selections.
std::set<std::uint64_t> logarithm_ends(const sass::Section& section) {
  std::set<std::uint64_t> ends;
  std::set<unsigned> special_results;
  for (const sass::Line& line : section.lines) {
    if (line.operands.size() < 2) continue;
    if (line.opcode == "FSEL") {
      const auto source = sass::register_index(replaced(line.operands[1], "-", ""));
      if (source && special_results.erase(*source) != 0) ends.insert(line.address);
    } else if (line.is_one_of({"FFMA", "DFMA"}) && names_plus_infinity(line)) {
      // An f64 has its sign and exponent in the second register of a pair.
      if (const auto result = sass::register_index(line.operands[0]))
        special_results.insert(*result + (line.opcode == "DFMA" ? 1 : 0));
    }
  }
  return ends;
}

}  // namespace

SassInfinities read_sass_infinities(std::string_view text, const SassPatch& code, const Format& result) {
  SassInfinities found;
  sass::for_each_section(text, [&](const sass::Section& section) {
    const bool has_special_cases = std::ranges::any_of(section.lines, handles_special_cases);
    const std::set<std::uint64_t> ends = logarithm_ends(section);
    for (const sass::Line& line : section.lines) {
      const bool is_bitwise = line.is_one_of({"LOP3", "ULOP3", "PRMT"});
      if (!is_bitwise && !(line.opcode == "IMAD" && line.has("MOV")) &&
          !line.is_one_of({"MOV", "UMOV", "SEL", "USEL", "FSEL", "UFSEL", "HADD2", "HFMA2", "FADD", "DADD",
                           "FMUL", "DMUL", "FFMA", "DFMA"}))
        continue;
      const SassSite site{line.mnemonic, line.locations, line.address};
      const std::uint32_t word = code.immediate(site).value_or(0);
      if (made_finite(word, result) == word) continue;
      const bool is_negative = (word & 0x80008000U) != 0;
      if (ends.contains(line.address)) {
        found.logarithm_poles.push_back(site);
      } else {
        (is_bitwise || (has_special_cases && !is_negative) ? found.doubtful : found.meant).push_back(site);
      }
    }
  });
  return found;
}

std::uint32_t made_finite(std::uint32_t word, const Format& result) {
  const int exponent = std::min(result.bias - 1, 100);
  // It takes the top `bits` of a value, of which `fraction_bits` lie below the exponent.
  const auto finite = [&](std::uint32_t own, int bits, int fraction_bits) {
    const int bias = (1 << (bits - fraction_bits - 2)) - 1;
    const std::uint32_t sign = own & (1U << (bits - 1));
    const bool is_infinite = own - sign == static_cast<std::uint32_t>((2 * bias) + 1) << fraction_bits;
    return is_infinite ? sign | (static_cast<std::uint32_t>(bias + exponent) << fraction_bits) : own;
  };
  for (const int fraction_bits : {23, 20}) {
    if (const std::uint32_t own = finite(word, 32, fraction_bits); own != word) return own;
  }
  const std::uint32_t low = word & 0xffffU;
  const std::uint32_t high = word >> 16U;
  if (result.width() != 16 || (low != high && low != 0 && high != 0 && high != 0xffffU)) return word;
  return (finite(high, 16, result.fraction_bits) << 16U) | finite(low, 16, result.fraction_bits);
}

void make_finite(SassPatch& code, std::span<const SassSite> sites, const Format& result) {
  for (const SassSite& site : sites)
    code.set_immediate(site, made_finite(code.immediate(site).value_or(0), result));
}

}  // namespace lastbit
