// What each SASS instruction reads and writes. NVIDIA does not document that; `nvdisasm -plr` shows it for
// any cubin.
#include <algorithm>

#include "listings/dataflow.h"
#include "listings/opcode_table.h"
#include "listings/sass/operands.h"

namespace lastbit::sass {
namespace {

using flow::Meaning;

enum class Role : std::uint8_t {
  integer,
  floating,
  collective,  // It involves the other threads of its warp.
  ordered,
};

struct SassRow {
  const char* names;
  void (*lift)(Access&, const SassRow&);
  Role role = Role::integer;
  Widths (*widths)(const Access&) = plain_widths;
  Meaning meaning = Meaning::other;
};

// Predicates, a register, and more predicates.
std::size_t count_outputs(const Access& x) {
  const auto skip_predicates = [&](std::size_t i) {
    while (i < x.operands.size() && is_predicate_operand(x.operands[i])) ++i;
    return i;
  };
  const std::size_t leading = skip_predicates(0);
  return x.is_register(leading) ? skip_predicates(leading + 1) : leading;
}

flow::Operator operator_for(const Access& x, const SassRow& row) {
  flow::Operator op{x.mnemonic, row.role == Role::floating, row.meaning};
  for (const std::string& modifier : x.modifiers) op.variant += modifier == "MMA" ? "" : modifier;
  // An f32 or f16 result that is a NaN is always the same NaN. One of f64 keeps a payload.
  if (row.meaning != Meaning::other && row.meaning != Meaning::convert && !x.opcode.starts_with('D'))
    op.commuting = 2;
  if (op.commuting != 0) op.name = x.opcode + " " + op.variant;
  return op;
}

void lift_with_outputs(Access& x, const SassRow& row, std::size_t output_count) {
  const Widths widths = row.widths(x);
  Operands inputs;
  Operands outputs;
  std::size_t values = 0;
  for (std::size_t i = 0; i < x.operands.size(); ++i) {
    const bool is_value = !is_predicate_operand(x.operands[i]);
    const unsigned words = is_value ? widths.at(std::min(values++, widths.size() - 1)) : 1;
    if (i < output_count) {
      outputs.push_back(x.output(i, words));
    } else {
      const bool is_global = x.has("E") && (x.opcode != "LDGSTS" || i != 0);
      inputs.push_back(x.is_address(i) ? x.address(i, is_global) : x.read(i, words));
    }
  }
  // A pair of f16 immediates is printed as two operands.
  const auto are_one = [](const Operand& a, const Operand& b) {
    return a.kind == Operand::Kind::number && a == b;
  };
  if (x.opcode.starts_with('H') && row.meaning != Meaning::other &&
      inputs.size() > (row.meaning == Meaning::fma ? 3U : 2U)) {
    if (const auto pair = std::ranges::adjacent_find(inputs, are_one); pair != inputs.end())
      inputs.erase(pair);
  }
  if (row.role == Role::collective) inputs.push_back(flow::here);
  if (row.role == Role::ordered) {
    x.code.effect({x.mnemonic}, inputs, outputs);
  } else if (!outputs.empty()) {
    x.code.compute(operator_for(x, row), inputs, outputs);
  }
}

void skip(Access& /*access*/, const SassRow& /*row*/) {}
void usual(Access& x, const SassRow& row) { lift_with_outputs(x, row, count_outputs(x)); }
void all_but_last(Access& x, const SassRow& row) { lift_with_outputs(x, row, x.operands.size() - 1); }
template <std::size_t count>
void first(Access& x, const SassRow& row) {
  lift_with_outputs(x, row, count);
}

void move(Access& x, const SassRow& row) {
  const unsigned words = row.widths(x).front();
  const bool is_plain = x.operands.size() == 2 || (x.operands.size() == 3 && x.operands[2] == "0xf");
  if (!is_plain || is_predicate_operand(x.operands[0])) return usual(x, row);
  const Operand value = x.read(1, words);
  x.code.compute_or_copy({x.mnemonic}, value, x.output(0, words));
}

void special_register(Access& x, const SassRow& /*row*/) {
  const std::string& name = x.operands.at(1);
  const bool is_fixed = name == "SRZ" || contains(name, "TID") || contains(name, "CTAID") ||
                        contains(name, "LANE") || contains(name, "MASK") || contains(name, "Cga") ||
                        contains(name, "WIN");
  const unsigned words = x.opcode == "CS2R" && !x.has("32") ? 2 : 1;
  if (is_fixed) return x.code.copy({x.read(1, words)}, {x.output(0, words)});
  x.code.effect({"special register"}, {x.read(1)}, {x.output(0, words)});
}

// Whether the instruction has no carry in or out, and so works within one word.
bool is_linear(const Access& x) {
  const auto is_harmless = [](const std::string& modifier) {
    return modifier == "MOV" || modifier == "U32" || modifier == "IADD" || modifier == "SHL";
  };
  return std::ranges::all_of(x.modifiers, is_harmless) &&
         std::ranges::none_of(x.operands, [](const std::string& own) {
           return is_predicate_operand(own) && !own.ends_with('T');
         });
}

void write_sum(Access& x, const std::vector<flow::Term>& terms) {
  x.code.copy({x.code.sum(terms, 4)}, {x.output(0)});
}

void add_integers(Access& x, const SassRow& row) {
  if (!is_linear(x)) return usual(x, row);
  std::vector<flow::Term> terms;
  for (std::size_t i = count_outputs(x); i < x.operands.size(); ++i) terms.push_back(x.term(i));
  write_sum(x, terms);
}

void multiply_integers(Access& x, const SassRow& row) {
  if (!is_linear(x) || x.operands.size() != 4) return usual(x, row);
  if (x.integer(2)) return write_sum(x, {x.term(1, *x.integer(2)), x.term(3)});
  write_sum(x, {{x.code.computed({"IMUL", false, Meaning::integer_product, 2}, {x.read(1), x.read(2)}, 4)},
                x.term(3)});
}

void shift_and_add(Access& x, const SassRow& row) {
  if (!is_linear(x) || x.operands.size() != 4 || !x.integer(3)) return usual(x, row);
  write_sum(x, {x.term(1, 1LL << (*x.integer(3) & 31)), x.term(2)});
}

void funnel_shift(Access& x, const SassRow& row) {
  if (x.mnemonic != "SHF.L.U32" || x.integer(2).value_or(32) >= 32) return usual(x, row);
  write_sum(x, {x.term(1, 1LL << (*x.integer(2) & 31))});
}

// -0 * 0 + c is how ptxas loads a constant through the half-precision unit.
void half_fma(Access& x, const SassRow& row) {
  if (x.operands.size() != 5 || x.operands[1] != "-RZ" || x.operands[2] != "RZ" || !x.knows_encoding())
    return usual(x, row);
  x.code.copy({x.read(3)}, {x.output(0)});
}

Operand memory_of(const Access& x) {
  if (x.opcode.ends_with('G')) return flow::global_memory;
  return x.opcode.ends_with('S') ? flow::shared_memory : flow::local_memory;
}

bool is_plain_access(const Access& x) {
  return x.operands.size() == 2 && !x.has("STRONG") && !x.has("MMIO") && !x.has("256");
}

void load(Access& x, const SassRow& row) {
  if (!is_plain_access(x)) return lift_with_outputs(x, row, count_outputs(x) + (x.has("256") ? 1 : 0));
  const Operand address = x.address(1, x.has("E"));
  const std::uint32_t size = access_bytes(x);
  const Operand to = x.output(0, (size + 3) / 4);
  const Operand value =
      x.opcode == "LD"
          ? x.code.computed({"LD"}, {address, flow::global_memory, flow::shared_memory, flow::local_memory},
                            size)
          : x.code.load(memory_of(x), address, size);
  x.code.compute_or_copy({x.has("S8") || x.has("S16") ? "extend the sign" : "extend"}, value, to);
}

void store(Access& x, const SassRow& row) {
  if (!is_plain_access(x) || x.opcode == "ST") return lift_with_outputs(x, row, 0);
  const std::uint32_t size = access_bytes(x);
  x.code.store(memory_of(x), x.address(0, x.has("E")), x.read(1, (size + 3) / 4).part(0, size));
}

// "P2R R0, PR, RZ, 0x8" and "R2P PR, R0, 0x3" move the predicates that the mask names.
void move_predicates(Access& x, const SassRow& /*row*/) {
  const bool packs = x.opcode == "P2R" || x.opcode == "P2UR";
  const std::int64_t mask =
      x.operands.size() == (packs ? 4 : 3) ? x.integer(x.operands.size() - 1).value_or(-1) : -1;
  Operands predicates;
  for (unsigned i = 0; i < 7; ++i) {
    if ((mask >> i & 1) != 0)
      predicates.push_back(predicate_at(i, x.operands.at(packs ? 1 : 0).starts_with('U')));
  }
  Operands inputs = packs ? predicates : Operands{};
  for (std::size_t i = packs ? 2 : 1; i < x.operands.size(); ++i) inputs.push_back(x.read(i));
  if (!predicates.empty() || packs)
    x.code.compute({x.mnemonic}, inputs, packs ? Operands{x.output(0)} : predicates);
}

// How many registers each operand spans is not known, so the most that it might are all read and written.
void widely(Access& x, const SassRow& row) {
  const unsigned words = row.widths(x).front();
  Operands inputs;
  Operands outputs;
  for (std::size_t i = 0; i < x.operands.size(); ++i) {
    const std::string text = x.operands[i];
    if (x.is_register(i) || is_predicate_operand(text)) {
      inputs.push_back(x.read(i, words));
      if (i < 3 && !text.starts_with('!')) outputs.push_back(x.output(i, words));
    } else if (text.starts_with("[UR") && x.opcode.starts_with('U')) {
      inputs.push_back(x.address(i, false));
      x.operands[i] = text.substr(1, text.find_first_of("+]") - 1);
      inputs.push_back(x.read(i, words));
    } else {
      inputs.push_back(text.starts_with('[') || contains(text, "][") ? x.address(i, x.has("E")) : x.read(i));
    }
  }
  x.code.effect({x.mnemonic}, inputs, outputs);
}

void forget(Access& x, const SassRow& /*row*/) { x.code.copy({flow::undefined(4)}, {x.output(0)}); }

void own_address(Access& x, const SassRow& /*row*/) {
  x.code.copy({flow::named("a place in the code", 8)}, {x.output(0, 2)});
}

using enum Role;

// A uniform instruction is found without its U.
const OpcodeTable<SassRow> sass_opcodes{
    // Where threads meet again, and when they take turns, changes no result.
    {"NOP YIELD BSSY BSYNC BREAK", skip},
    {"BMOV", forget},
    {"LEPC", own_address},
    {"MOV R2UR", move},
    {"LDC LDCU", move, integer, access_widths},
    {"S2R S2UR CS2R CS2UR", special_register},
    {"IADD IADD3 VIADD", add_integers},
    {"IMAD", multiply_integers, integer, multiply_widths},
    {"LEA", shift_and_add, integer, single_widths},
    {"SHF", funnel_shift, integer, single_widths},
    {"IABS IMNMX VIMNMX VIMNMX3 VIADDMNMX LOP LOP3 SHL SHR SEL PRMT POPC FLO BREV BMSK SGXT IDP I2I I2IP "
     "VABSDIFF "
     "VABSDIFF4 IMUL QSPC",
     usual},
    {"ISETP PLOP3 PSETP", first<2>},
    {"P2R R2P P2UR UR2UP", move_predicates},
    {"FADD HADD2", usual, floating, single_widths, Meaning::add},
    {"FMUL HMUL2", usual, floating, single_widths, Meaning::multiply},
    {"FFMA", usual, floating, single_widths, Meaning::fma},
    {"HFMA2", half_fma, floating, single_widths, Meaning::fma},
    {"DADD", usual, floating, double_widths, Meaning::add},
    {"DMUL", usual, floating, double_widths, Meaning::multiply},
    {"DFMA", usual, floating, double_widths, Meaning::fma},
    {"FADD2 FMUL2 FFMA2", usual, floating, double_widths},
    {"FMNMX FMNMX3 FSEL FSET HMNMX2 VHMNMX HSET2 MUFU F2FP F2IP I2FP", usual, floating, single_widths},
    {"FSETP HSETP2", first<2>, floating, single_widths},
    {"DSETP", first<2>, floating, double_widths},
    {"FCHK", first<1>, floating},
    {"F2F", usual, floating, conversion_widths, Meaning::convert},
    {"F2I I2F FRND", usual, floating, conversion_widths},
    {"SHFL REDUX CREDUX MOVM FSWZADD", usual, collective, single_widths},
    {"MATCH", usual, collective, match_widths},
    {"VOTE VOTEU", all_but_last, collective},
    {"HMMA DMMA IMMA BMMA QMMA OMMA", usual, collective, matrix_widths},
    {"HGMMA QGMMA IGMMA BGMMA", first<1>, ordered, warpgroup_widths},
    {"LD LDG LDS LDL", load, ordered, access_widths},
    {"ST STG STS STL", store, ordered, access_widths},
    {"ATOM ATOMG ATOMS LDSM", usual, ordered, access_widths},
    {"RED REDG REDAS STSM STAS LDGSTS", first<0>, ordered, access_widths},
    {"B2R ELECT", usual, ordered},
    {"BAR MEMBAR ERRBAR CGAERRBAR CCTL CCTLL DEPBAR LDGDEPBAR ARRIVES WARPSYNC WARPGROUP WARPGROUPSET "
     "ENDCOLLECTIVE "
     "NANOSLEEP FENCE BPT ACQBULK ACQSHMINIT PREEXIT PMTRIG UCGABAR_ARV UCGABAR_WAIT UTMACMDFLUSH UTMACCTL",
     first<0>, ordered},
    {"TEX TLD TLD4 TXD TXQ TMML SULD SUST SURED SUATOM SYNCS USETMAXREG USETSHMSZ UTMALDG UTMASTG UTMAREDG "
     "UTMAPF "
     "UBLKCP UBLKRED UBLKPF UTCHMMA UTCQMMA UTCIMMA UTCOMMA UTCBAR UTCCP UTCATOMSWS UVIRTCOUNT "
     "UGETNEXTWORKID LDTM "
     "STTM",
     widely, ordered, widest_widths},
};

}  // namespace

bool lift_opcode(Access& access) {
  const SassRow* row = sass_opcodes.find(access.opcode);
  if (row == nullptr && access.opcode.starts_with('U')) {
    row = sass_opcodes.find(access.opcode.substr(1));
    access.opcode.erase(0, 1);
    access.mnemonic.erase(0, 1);
  }
  if (row == nullptr) return false;
  access.has_float_immediates = row->role == floating;
  row->lift(access, *row);
  return true;
}

}  // namespace lastbit::sass
