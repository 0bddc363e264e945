#include "listings/sass_patch.h"

#include <cstring>
#include <map>

#include "listings/elf_file.h"
#include "support/errors.h"

namespace lastbit {
namespace {

namespace field {

constexpr SassField opcode{0, 12};
constexpr SassField operand_form{9, 3};
constexpr SassField guard{12, 4};
constexpr SassField destination{16, 8};
constexpr SassField first_source{24, 8};
constexpr SassField atomic_data{32, 8};
constexpr SassField immediate{32, 32};
constexpr SassField modifiers{64, 41};
constexpr SassField special_register{72, 8};
constexpr SassField atomic_type{73, 4};
constexpr SassField reduction_operation{87, 3};
constexpr SassField atomic_operation{87, 4};
constexpr SassField scheduling{105, 11};  // The stall, the yield bit, and the two scoreboards that it sets.

}  // namespace field

constexpr std::uint64_t never = 0xf;  // @!PT
constexpr std::uint64_t always = 0x7;
constexpr std::uint64_t exit_opcode = 0x94d;
constexpr std::uint64_t s2r = 0x919;
constexpr std::uint64_t s2ur = 0x9c3;
constexpr std::uint64_t mov_immediate = 0x802;
constexpr std::uint64_t umov_immediate = 0x882;
constexpr std::uint64_t longest_stall = 0x7ef;  // And no scoreboard.
constexpr std::uint64_t type_u32 = 0;
constexpr std::uint64_t type_u64 = 2;
// From sm_100 on, ptxas sets the top bit of the type in an integer ATOM or ATOMG.
constexpr std::uint64_t blackwell_atom = 8;

}  // namespace

SassPatch::SassPatch(std::string cubin, const std::string& symbol, int architecture)
    : cubin_(std::move(cubin)), architecture_(architecture) {
  if (architecture < 70 || architecture > 121)
    throw Undecided("the machine code of sm_{} cannot be changed", architecture);
  const std::string_view code = ElfFile(cubin_).contents(".text." + symbol);
  if (code.empty()) throw InputError("it has no code for " + symbol);
  code_offset_ = code.data() - cubin_.data();
  code_size_ = code.size();
}

std::uint64_t SassPatch::get(std::uint64_t address, SassField bits) const {
  const auto half = record_at<std::uint64_t>(part_of(cubin_, code_offset_, code_size_),
                                             address + (std::uint64_t{bits.first} / 64 * 8));
  return (half >> (bits.first % 64)) & ((std::uint64_t{1} << bits.width) - 1);
}

void SassPatch::set(std::uint64_t address, SassField bits, std::uint64_t value) {
  const std::uint64_t change = (get(address, bits) ^ value) << (bits.first % 64);
  const std::uint64_t place = code_offset_ + address + (std::uint64_t{bits.first} / 64 * 8);
  const std::uint64_t half = record_at<std::uint64_t>(cubin_, place) ^ change;
  std::memcpy(&cubin_[place], &half, sizeof half);
}

void SassPatch::switch_off(const SassSite& site) {
  set(site.address, field::guard, never);
  if (site.loop_branch != 0) set(site.loop_branch, field::guard, never);
}

void SassPatch::end_at_once() {
  replace_first(exit_opcode, 0);
  set(0, field::modifiers, always << 23U);  // Its second predicate.
  set(0, field::scheduling, longest_stall);
}

void SassPatch::replace_first(std::uint64_t opcode, std::uint64_t destination) {
  for (const auto& [bits, value] : {std::pair{field::opcode, opcode},
                                    {field::guard, always},
                                    {field::destination, destination},
                                    {field::first_source, 0},
                                    {field::immediate, 0},
                                    {field::modifiers, 0}})
    set(0, bits, value);
}

bool SassPatch::has_integer_form(const SassSite& site) {
  return site.loop_branch == 0 &&
         contains(Strings{"RED", "REDG", "ATOM", "ATOMG"}, site.mnemonic.substr(0, site.mnemonic.find('.')));
}

void SassPatch::make_integer(const SassSite& site, IntegerAtomic operation) {
  // From sm_90 on, the float forms of REDG, ATOMG and ATOM have opcodes of their own.
  static const std::map<std::uint64_t, std::uint64_t> twins{{0x9a6, 0x98e}, {0x9a3, 0x9a8}, {0x9a2, 0x98a}};
  if (const auto twin = twins.find(get(site.address, field::opcode)); twin != twins.end())
    set(site.address, field::opcode, twin->second);
  const bool is_wide = contains(site.mnemonic, ".F64") || contains(site.mnemonic, ".F32x");
  set(site.address, field::atomic_type,
      (is_wide ? type_u64 : type_u32) |
          (architecture_ >= 100 && site.mnemonic.starts_with("ATOM") ? blackwell_atom : 0));
  set(site.address, site.mnemonic.starts_with("RED") ? field::reduction_operation : field::atomic_operation,
      static_cast<std::uint64_t>(operation));
}

void SassPatch::make_integer_of(const SassSite& site, IntegerAtomic operation, SpecialRegister operand) {
  make_integer(site, operation);
  set(site.address, field::atomic_type, get(site.address, field::atomic_type) & ~type_u64);
  set(site.address, field::atomic_data, 1);
  replace_first(s2r, 1);
  read_instead({}, operand);
}

void SassPatch::read_instead(const SassSite& site, SpecialRegister other) {
  set(site.address, field::special_register, static_cast<std::uint64_t>(other));
}

void SassPatch::read_constant(const SassSite& site, std::uint32_t value) {
  const bool is_uniform = get(site.address, field::opcode) == s2ur;
  set(site.address, field::opcode, is_uniform ? umov_immediate : mov_immediate);
  set(site.address, field::immediate, value);
  set(site.address, field::modifiers, is_uniform ? 0 : 0xf00);  // A MOV names the bytes that it writes.
  set(site.address, field::scheduling, longest_stall);
}

std::optional<std::uint32_t> SassPatch::immediate(const SassSite& site) const {
  constexpr std::uint64_t as_third_source = 2;
  constexpr std::uint64_t as_second_source = 4;
  const std::uint64_t form = get(site.address, field::operand_form);
  if (form != as_second_source && form != as_third_source) return std::nullopt;
  return get(site.address, field::immediate);
}

void SassPatch::set_immediate(const SassSite& site, std::uint32_t value) {
  set(site.address, field::immediate, value);
}

}  // namespace lastbit
