// What the SSE, AVX and AVX-512 instructions that compute read and write. Where the lanes are independent,
// each is a value of its own, so unused lanes drop out and scalar code can equal packed code. No operands
// commute, since the first of two NaNs is the one returned.
#include <fmt/core.h>

#include "listings/opcode_table.h"
#include "listings/x86/operands.h"

namespace lastbit::x86 {
namespace {

using flow::Meaning;

struct VectorRow {
  const char* names;
  void (*lift)(Access&, const VectorRow&);
  std::uint32_t element = 0;  // Bytes; for a floating-point opcode, its suffix says.
  Meaning meaning = Meaning::other;
  std::uint8_t negated = 0;
  // These are read from the name of a floating-point opcode.
  std::string stem;
  bool is_scalar = false;
};

// The older encodings read their first operand too.
Operands binary_sources(Access& x) { return x.read_from(x.is_vex ? 1 : 0); }

flow::Operator float_operator(const Access& x, const VectorRow& row) {
  return {.name = fmt::format("{} f{}{}", row.stem, 8 * row.element, x.rounding),
          .is_float = true,
          .meaning = row.meaning,
          .negated = row.negated,
          .variant = x.rounding};
}

bool is_immediate(const Operand& operand) { return operand.kind == Operand::Kind::number; }

Operand lane_by_lane(Access& x, const flow::Operator& op, const Operands& sources, std::uint32_t element,
                     std::uint32_t size) {
  const Operand result = x.code.temporary(size);
  for (std::uint32_t at = 0; at + element <= size; at += element) {
    Operands inputs;
    for (const Operand& source : sources)
      inputs.push_back(is_immediate(source) ? source : source.part(at, element));
    if (op.is_float) inputs.push_back(flow::float_modes);
    x.code.compute(op, inputs, {result.part(at, element)});
  }
  return result;
}

void write_scalar(Access& x, Operand low, Operand upper) {
  x.write(0, x.code.joined({low, upper.part(low.size, 16 - low.size)}));
}

void write_floats(Access& x, const VectorRow& row, const Operands& sources, Operand upper) {
  const flow::Operator op = float_operator(x, row);
  if (x[0].is(Argument::Kind::other_register)) {
    Operands inputs = sources;
    for (Operand& input : inputs) input = row.is_scalar ? input.part(0, row.element) : input;
    inputs.push_back(flow::float_modes);
    x.write(0, x.code.computed({op.name + " to a mask", true}, inputs, 8));
  } else if (row.is_scalar) {
    write_scalar(x, lane_by_lane(x, op, sources, row.element, row.element), upper);
  } else {
    x.write(0, lane_by_lane(x, op, sources, row.element, x[0].size));
  }
}

void float_binary(Access& x, const VectorRow& row) {
  const Operands sources = binary_sources(x);
  write_floats(x, row, sources, sources.at(0));
}

void float_unary(Access& x, const VectorRow& row) {
  const bool has_upper = row.is_scalar && x.is_vex && !x[0].is(Argument::Kind::other_register);
  write_floats(x, row, x.read_from(has_upper ? 2 : 1), x[has_upper ? 1 : 0].place);
}

void float_ternary(Access& x, const VectorRow& row) { write_floats(x, row, x.read_from(0), x[0].place); }

// The digits of vfmadd231ss say which operands are multiplied, and which is added. AMD's FMA4 has none.
void fused(Access& x, const VectorRow& row) {
  const std::size_t digits = x.name.find_first_of("123");
  Operands sources = x.read_from(1);
  if (digits != std::string::npos) {
    const Operands all = x.read_from(0);
    sources.clear();
    for (const char digit : x.name.substr(digits, 3)) sources.push_back(all.at(digit - '1'));
  }
  const Operand upper = digits == std::string::npos ? flow::number(0, 16) : x[0].place;
  if (row.meaning == Meaning::fma) return write_floats(x, row, sources, upper);
  sources.push_back(flow::float_modes);
  x.write(0, x.code.computed(float_operator(x, row), sources, x[0].size));
}

void compare_to_flags(Access& x, const VectorRow& row) {
  x.code.compute({fmt::format("comis f{}", 8 * row.element), true},
                 {x.read(0, row.element), x.read(1, row.element), flow::float_modes},
                 {carry_flag, other_flags});
}

void vector_logic(Access& x, const VectorRow& row) {
  const flow::Operator op =
      row.meaning == Meaning::other ? flow::Operator{"andn"} : flow::logic_operator(row.meaning);
  x.write(0, lane_by_lane(x, op, binary_sources(x), 4, x[0].size));
}

void whole(Access& x, Operands sources) {
  const bool is_float = contains(x.name, "cvt") || x.name.ends_with("ps") || x.name.ends_with("pd");
  if (is_float) sources.push_back(flow::float_modes);
  x.write(0, x.code.computed({x.name + x.rounding}, sources, x[0].size));
}

void whole_binary(Access& x, const VectorRow& /*row*/) { whole(x, binary_sources(x)); }
void whole_unary(Access& x, const VectorRow& /*row*/) { whole(x, x.read_from(1)); }
void whole_ternary(Access& x, const VectorRow& /*row*/) { whole(x, x.read_from(0)); }

void ternary_logic(Access& x, const VectorRow& /*row*/) {
  const bool is_all_ones = (x[3].number & 0xff) == 0xff;
  x.write(0, lane_by_lane(x, {"ternlog"}, x.read_from(is_all_ones ? 3 : 0), 4, x[0].size));
}

void integer_lanes(Access& x, const VectorRow& row) {
  const bool is_constant = (x.name.starts_with("pcmp") || x.name.starts_with("psub")) &&
                           x.are_one_register(x.last() - 1, x.last());
  const Operands sources = is_constant ? Operands{} : binary_sources(x);
  if (x[0].is(Argument::Kind::other_register)) return whole(x, sources);
  x.write(0, lane_by_lane(x, {x.name}, sources, row.element, x[0].size));
}

void shift_lanes(Access& x, const VectorRow& row) {
  if (x[x.last()].is(Argument::Kind::immediate)) return integer_lanes(x, row);
  whole_binary(x, row);
}

void test_vectors(Access& x, const VectorRow& /*row*/) { x.set_flags(x.name, x.read_from(0)); }

// A masked load or store, which touches only some of the memory that it names.
void masked_access(Access& x, const VectorRow& /*row*/) {
  Operands inputs;
  for (std::size_t i = 0; i < x.count(); ++i)
    inputs.push_back(x[i].is(Argument::Kind::memory) ? x.address(i) : x.read(i));
  if (x.mask) inputs.push_back(*x.mask);
  const bool clears_mask = contains(x.name, "gather") || contains(x.name, "scatter");
  if (x[0].is(Argument::Kind::memory)) {
    x.code.effect({x.name}, inputs);
  } else {
    if (!clears_mask) inputs.erase(inputs.begin());
    inputs.push_back(flow::global_memory);
    const Operand loaded = x.code.computed({x.name}, inputs, x[0].size);
    x.code.copy({x.widened(loaded, x.widest)}, {x[0].place.part(0, x.widest)});
  }
  const Operand used = x.mask.value_or(x[x.last()].place);
  if (clears_mask) x.code.copy({flow::number(0, used.size)}, {used});
}

void set_modes(Access& x, const VectorRow& row) {
  x.code.compute({x.name, false, row.meaning}, {x.read(0), flow::float_modes}, {flow::float_modes});
}

void get_modes(Access& x, const VectorRow& /*row*/) {
  x.write(0, x.code.computed({x.name}, {flow::float_modes}, x[0].size));
}

void zero_upper(Access& x, const VectorRow& /*row*/) {
  const std::uint32_t kept = x.name == "zeroall" ? 0 : 16;
  for (unsigned i = 0; i < 16 && kept < x.widest; ++i)
    x.code.copy({flow::number(0, x.widest - kept)}, {vector(i, 64).part(kept, x.widest - kept)});
}

// Floating-point opcodes, by the part of the name before ss, sd, sh, ps, pd or ph.
const OpcodeTable<VectorRow> float_opcodes{
    {"add", float_binary, 0, Meaning::add},
    {"sub", float_binary, 0, Meaning::add, 0b10},
    {"mul", float_binary, 0, Meaning::multiply},
    {"div", float_binary, 0, Meaning::divide},
    {"min max scalef range blendv cmp cmpeq cmplt cmple cmpunord cmpneq cmpnlt cmpnle cmpord cmpeq_uq cmpnge "
     "cmpngt cmpfalse cmpneq_oq cmpge cmpgt cmptrue cmpeq_os cmplt_oq cmple_oq cmpunord_s cmpneq_us "
     "cmpnlt_uq "
     "cmpnle_uq cmpord_s cmpeq_us cmpnge_uq cmpngt_uq cmpfalse_os cmpneq_os cmpge_oq cmpgt_oq cmptrue_us",
     float_binary},
    {"sqrt rcp rsqrt rcp14 rsqrt14 rcp28 rsqrt28 round rndscale reduce getexp getmant fpclass", float_unary},
    {"fixupimm", float_ternary},
    {"fmadd fmadd132 fmadd213 fmadd231", fused, 0, Meaning::fma},
    {"fmsub fmsub132 fmsub213 fmsub231", fused, 0, Meaning::fma, 0b100},
    {"fnmadd fnmadd132 fnmadd213 fnmadd231", fused, 0, Meaning::fma, 0b001},
    {"fnmsub fnmsub132 fnmsub213 fnmsub231", fused, 0, Meaning::fma, 0b101},
    {"fmaddsub fmaddsub132 fmaddsub213 fmaddsub231 fmsubadd fmsubadd132 fmsubadd213 fmsubadd231", fused},
    {"comi ucomi", compare_to_flags},
};

const OpcodeTable<VectorRow> vector_opcodes{
    {"andps andpd pand pandd pandq", vector_logic, 4, Meaning::bit_and},
    {"orps orpd por pord porq", vector_logic, 4, Meaning::bit_or},
    {"xorps xorpd pxor pxord pxorq", vector_logic, 4, Meaning::bit_xor},
    {"andnps andnpd pandn pandnd pandnq", vector_logic},
    {"pternlogd pternlogq", ternary_logic},
    {"paddb paddw paddd psubb psubw psubd pmullw pmulld pmulhw pmulhuw pmulhrsw pmaddwd pmaddubsw paddsb "
     "paddsw "
     "paddusb paddusw psubsb psubsw psubusb psubusw pavgb pavgw pminsb pminsw pminsd pminub pminuw pminud "
     "pmaxsb "
     "pmaxsw pmaxsd pmaxub pmaxuw pmaxud pcmpeqb pcmpeqw pcmpeqd pcmpgtb pcmpgtw pcmpgtd psignb psignw "
     "psignd "
     "psllvw psllvd psrlvw psrlvd psravw psravd prolvd prorvd prold prord pblendvb",
     integer_lanes, 4},
    {"paddq psubq pmullq pmuldq pmuludq psadbw pminsq pminuq pmaxsq pmaxuq pcmpeqq pcmpgtq psllvq psrlvq "
     "psravq "
     "prolvq prorvq prolq prorq",
     integer_lanes, 8},
    {"psllw pslld psrlw psrld psraw psrad", shift_lanes, 4},
    {"psllq psrlq psraq", shift_lanes, 8},
    {"haddps haddpd hsubps hsubpd addsubps addsubpd dpps dppd phaddw phaddd phaddsw phsubw phsubd phsubsw "
     "packsswb packssdw packuswb packusdw pshufb palignr alignd alignq permps permpd permd permq permw permb "
     "permilps permilpd perm2f128 perm2i128 shuff32x4 shuff64x2 shufi32x4 shufi64x2 blendmps blendmpd "
     "pblendmb "
     "pblendmw pblendmd pblendmq pclmulqdq mpsadbw pmultishiftqb ptestmb ptestmw ptestmd ptestmq ptestnmb "
     "ptestnmw ptestnmd ptestnmq cvtne2ps2bf16 pshldw pshldd pshldq pshrdw pshrdd pshrdq gf2p8affineqb "
     "aesenc "
     "aesenclast aesdec aesdeclast",
     whole_binary},
    {"pabsb pabsw pabsd pabsq pshuflw pshufhw movmskps movmskpd pmovmskb phminposuw plzcntd plzcntq popcntb "
     "popcntw popcntd popcntq pconflictd pconflictq pmovsxbw pmovsxbd pmovsxbq pmovsxwd pmovsxwq pmovsxdq "
     "pmovzxbw pmovzxbd pmovzxbq pmovzxwd pmovzxwq pmovzxdq pmovwb pmovdb pmovdw pmovqb pmovqw pmovqd "
     "pmovswb "
     "pmovsdb pmovsdw pmovsqb pmovsqw pmovsqd pmovuswb pmovusdb pmovusdw pmovusqb pmovusqw pmovusqd pmovm2b "
     "pmovm2w pmovm2d pmovm2q pmovb2m pmovw2m pmovd2m pmovq2m cvtneps2bf16 compressps compresspd pcompressd "
     "pcompressq expandps expandpd pexpandd pexpandq",
     whole_unary},
    {"permt2ps permt2pd permt2b permt2w permt2d permt2q permi2ps permi2pd permi2b permi2w permi2d permi2q "
     "dpbf16ps "
     "pdpbusd pdpbusds pdpwssd pdpwssds pmadd52luq pmadd52huq pshldvd pshldvq pshrdvd pshrdvq",
     whole_ternary},
    {"ptest testps testpd", test_vectors},
    {"maskmovps maskmovpd pmaskmovd pmaskmovq gatherdps gatherdpd gatherqps gatherqpd pgatherdd pgatherdq "
     "pgatherqd pgatherqq scatterdps scatterdpd scatterqps scatterqpd pscatterdd pscatterdq pscatterqd "
     "pscatterqq",
     masked_access},
    {"ldmxcsr", set_modes, 0, Meaning::set_modes},
    {"fldcw", set_modes},
    {"stmxcsr fnstcw", get_modes},
    {"zeroupper zeroall", zero_upper},
};

struct ConvertedType {
  const char* names;
  const char* format;
  std::uint32_t size;  // Or 0, where the operand says.
  bool is_scalar = false;
};

const OpcodeTable<ConvertedType> converted_types{
    {"ss", "f", 4, true},  {"sd", "f", 8, true}, {"sh", "f", 2, true}, {"si", "s", 0, true},
    {"usi", "u", 0, true}, {"ps psx", "f", 4},   {"pd", "f", 8},       {"ph phx", "f", 2},
    {"dq", "s", 4},        {"udq", "u", 4},      {"qq", "s", 8},       {"uqq", "u", 8},
    {"w", "s", 2},         {"uw", "u", 2},
};

// cvt, a t if it truncates, and two types with a 2 between them.
bool lift_conversion(Access& x) {
  const bool truncates = x.name.starts_with("cvtt");
  const Strings names = split(x.name.substr(truncates ? 4 : 3), '2');
  const ConvertedType* from = converted_types.find(names.front());
  const ConvertedType* to = converted_types.find(names.back());
  if (names.size() != 2 || from == nullptr || to == nullptr) return false;
  const bool has_immediate = x[x.last()].is(Argument::Kind::immediate);
  const Operand source = x.read(x.last() - (has_immediate ? 1 : 0));
  const std::uint32_t in = from->size == 0 ? source.size : from->size;
  const std::uint32_t out = to->size == 0 ? x[0].size : to->size;
  const flow::Operator op{
      fmt::format("cvt{} {}{} to {}{}{} {}", truncates ? "t" : "", from->format, 8 * in, to->format, 8 * out,
                  x.rounding, has_immediate ? x[x.last()].number : -1),
      true, *from->format == 'f' && *to->format == 'f' ? Meaning::convert : Meaning::other};
  Operands lanes;
  for (std::uint32_t i = 0; i < (from->is_scalar ? 1 : std::min(source.size / in, x[0].size / out)); ++i)
    lanes.push_back(x.code.computed(op, {source.part(i * in, in), flow::float_modes}, out));
  if (from->is_scalar && x[0].is(Argument::Kind::vector)) {
    write_scalar(x, lanes.at(0), x[x.is_vex ? 1 : 0].place);
  } else {
    x.write(0, x.code.joined(lanes));
  }
  return true;
}

bool lift_float(Access& x) {
  const std::size_t length = std::max<std::size_t>(x.name.size(), 2) - 2;
  const std::string suffix = x.name.substr(length);
  const VectorRow* found = float_opcodes.find(x.name.substr(0, length));
  if (found == nullptr || !contains(Strings{"ss", "sd", "sh", "ps", "pd", "ph"}, suffix)) return false;
  VectorRow row = *found;
  row.stem = x.name.substr(0, row.lift == fused ? std::min(x.name.find_first_of("123"), length) : length);
  row.is_scalar = suffix[0] == 's';
  row.element = 2U << std::string_view("hsd").find(suffix[1]);
  row.lift(x, row);
  return true;
}

}  // namespace

bool lift_vector(Access& access) {
  const bool compares_to_mask =
      access.name.starts_with("pcmp") && access[0].is(Argument::Kind::other_register);
  const VectorRow* row = vector_opcodes.find(compares_to_mask ? "pshufb" : access.name);
  if (row != nullptr) row->lift(access, *row);
  return row != nullptr || (access.name.starts_with("cvt") ? lift_conversion(access) : lift_float(access));
}

}  // namespace lastbit::x86
