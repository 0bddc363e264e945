// What AMD's vector instructions read and write, after its ISA manuals. A register stands for one lane's
// value, and the exec mask is the guard. No operands commute, since the first of two NaNs is the one
// returned.

#include "listings/amdgpu/lifter.h"
#include "listings/opcode_table.h"

namespace lastbit::amdgpu {
namespace {

using flow::Meaning;

enum class Lanes : std::uint8_t {
  own,       // Each active lane works alone.
  keeping,   // The same, and it reads its destination.
  others,    // It reads other lanes, active or not.
  updating,  // Both.
  swapping,  // And it writes its second operand too.
};

struct VectorStem {
  const char* names;
  Lanes lanes = Lanes::own;
  Meaning meaning = Meaning::other;
  std::uint8_t negated = 0;
};

const OpcodeTable<VectorStem> vector_stems{
    {"add", Lanes::own, Meaning::add},
    {"sub", Lanes::own, Meaning::add, 0b10},
    {"subrev", Lanes::own, Meaning::add, 0b01},
    {"mul", Lanes::own, Meaning::multiply},
    {"fma fmaak fmamk", Lanes::own, Meaning::fma},
    {"fmac", Lanes::keeping, Meaning::fma},
    {"mac dot2c dot2acc dot4c dot8c", Lanes::keeping},
    {"mov accvgpr cndmask cmp cmpx mad madak madmk addc subb subbrev add3 xad and or xor xnor not or3 xor3 "
     "bitop3 "
     "lshl lshr ashr lshlrev lshrrev ashrrev bfe bfi bfm bfrev bcnt ffbh ffbl clz ctz cls mbcnt alignbit "
     "alignbyte "
     "perm pack min max min3 max3 med3 minmax maxmin minimum maximum minimum3 maximum3 minimummaximum "
     "maximumminimum rcp rsq sqrt exp log sin cos tanh cvt trunc ceil floor rndne fract ldexp frexp div trig "
     "dot2 "
     "dot4 dot8 sad msad qsad mqsad lerp sat mullit cubeid cubesc cubetc cubema"},
    {"readlane readfirstlane mfma wmma", Lanes::others},
    {"writelane permlane16 permlanex16 permlane32 permlane64 smfmac swmmac", Lanes::updating},
    {"swap", Lanes::swapping},
};

bool has_carry_out(const WaveCode& wave, const Operation& operation) {
  const bool is_old_sum = wave.generation == 8 && operation.name.ends_with("_u32") &&
                          (operation.stem.starts_with("add") || operation.stem.starts_with("sub"));
  return is_old_sum || operation.sources().size() + 2 == operation.operands.size();
}

// Whether some of the destination's bits may be kept.
bool writes_part(const WaveCode& wave, const Operation& operation) {
  if (operation.operands[0].kind != Operand::Kind::vector) return false;
  if (operation.is_sdwa) return contains(full_name(operation), "PRESERVE");
  if (operation.name.starts_with("v_cvt_pk") || operation.name.starts_with("v_cvt_s"))
    return contains(operation.name, "8_") || contains(operation.name, "4_") ||
           contains(operation.name, "_sr_");
  const Strings parts = split(operation.name, '_');
  const std::string& type = operation.stem == "cvt" ? parts.at(2) : parts.back();
  if (!type.ends_with("16") || operation.is_packed || operation.stem == "pack" ||
      operation.stem.starts_with("dot"))
    return operation.stem.starts_with("dot") && contains(operation.name, "16_");
  return wave.generation >= 10 || (wave.generation == 9 && operation.operands.size() > 3);
}

flow::Operator vector_operator(const Operation& operation, const VectorStem& row) {
  const bool is_plain = operation.name.ends_with(operation.stem + "_" + operation.format) &&
                        !operation.is_sdwa && !operation.is_dpp;
  if (row.meaning == Meaning::other || !is_plain) return {full_name(operation), !operation.format.empty()};
  std::string variant = full_name(operation).substr(operation.name.size());
  if (operation.is_packed && operation.format == "f32") variant = operation.has("clamp") ? " clamp:" : "";
  const std::string stem = row.meaning == Meaning::fma ? "fma" : operation.stem;
  const std::string packing = operation.is_packed && operation.format != "f32" ? "pk_" : "";
  return {
      "v_" + packing + stem + "_" + operation.format + variant, true, row.meaning, 0, row.negated, variant};
}

// v_pk_fma_f32 and its like are two operations on pairs of registers.
flow::Operand packed_singles(const WaveCode& wave, const Operation& operation, const flow::Operator& op) {
  flow::Operands halves;
  for (const bool is_high : {false, true}) {
    flow::Operands inputs;
    for (const Operand& source : operation.sources()) {
      const std::size_t i = inputs.size();
      const bool takes_high = operation.flag(is_high ? "op_sel_hi" : "op_sel", i, is_high);
      flow::Operand value = wave.read(source, 1, "f32");
      if (takes_high)
        value = value.size == 8 ? value.part(4, 4) : wave.code.computed({"high half"}, {value}, 4);
      value = value.part(0, 4);
      if (operation.flag(is_high ? "neg_hi" : "neg_lo", i, false))
        value = wave.code.computed({"neg f32", true, Meaning::negate}, {value}, 4);
      inputs.push_back(value);
    }
    inputs.push_back(flow::float_modes);
    halves.push_back(wave.code.computed(op, inputs, 4));
  }
  return wave.code.joined(halves);
}

void compare(const WaveCode& wave, const Operation& operation) {
  const std::span<const Operand> operands = operation.operands;
  const flow::Operands inputs{wave.read(operands[operands.size() - 2], 1, operation.format),
                              wave.read(operands.back(), 1, operation.format), flow::float_modes};
  const flow::Operator op{replaced(full_name(operation), "cmpx", "cmp"), !operation.format.empty()};
  const flow::Operand bits = wave.code.computed(op, inputs, wave.mask_bytes);
  wave.code.guard({});
  const flow::Operand active =
      wave.code.computed(flow::logic_operator(Meaning::bit_and), {bits, wave.mask(exec)}, bits.size);
  if (operands.size() > 2) wave.code.copy({active}, {WaveCode::output(operands[0])});
  if (operation.stem == "cmpx") wave.code.copy({active}, {wave.mask(exec)});
}

}  // namespace

bool lift_vector(const WaveCode& wave, const Operation& operation, Writes& writes) {
  const VectorStem* row = vector_stems.find(operation.stem);
  if (row == nullptr || operation.operands.size() < 2) return operation.stem == "nop";
  flow::Code& code = wave.code;
  const bool swaps = row->lanes == Lanes::swapping || contains(operation.name, "_swap");
  const bool crosses = row->lanes >= Lanes::others || operation.is_dpp;
  // v_s_rcp_f32 and its like work on scalar registers.
  code.guard(crosses || operation.name.starts_with("v_s_") ? flow::Operand{} : wave.mask(exec));
  if (operation.stem.starts_with("cmp")) {
    compare(wave, operation);
    return true;
  }
  const bool carries = has_carry_out(wave, operation);
  const flow::Operand to = WaveCode::output(operation.operands[0]);
  flow::Operator op = vector_operator(operation, *row);
  if (operation.is_packed && operation.format == "f32" && op.meaning != Meaning::other) {
    writes.emplace_back(packed_singles(wave, operation, op), to);
    return true;
  }
  flow::Operands inputs;
  for (const Operand& source : std::span(operation.operands).subspan(carries ? 2 : 1))
    inputs.push_back(wave.read(source, operation.is_move() ? to.size / 4 : 1, operation.format));
  const bool keeps = operation.is_dpp || writes_part(wave, operation) || contains(operation.name, "_mixlo") ||
                     contains(operation.name, "_mixhi");
  if (operation.is_move() && !keeps && operation.modifiers.empty() && flow::size_of(inputs) == to.size) {
    writes.emplace_back(code.joined(inputs), to);
    return true;
  }
  if (operation.operands[0].high_half) op.name += " to the high half";
  if (keeps || row->lanes == Lanes::keeping || row->lanes >= Lanes::updating) inputs.push_back(to);
  if (operation.name.starts_with("v_div_fmas") ||
      (operation.stem == "cndmask" && operation.operands.size() == 3))
    inputs.push_back(wave.mask(vcc));
  if (op.is_float) inputs.push_back(flow::float_modes);
  if (crosses && !operation.stem.ends_with("dlane") && operation.stem != "writelane")
    inputs.push_back(wave.mask(exec));
  const flow::Operand second =
      carries || swaps ? WaveCode::output(operation.operands[1]) : flow::undefined(0);
  const flow::Operand result = code.computed(op, inputs, to.size + second.size);
  code.guard({});
  if (second.size != 0) {
    const flow::Operand own = result.part(to.size, second.size);
    code.compute({"in the active lanes"}, {own, wave.mask(exec)}, {second});
  }
  if (crosses || operation.operands[0].kind == Operand::Kind::scalar) {
    code.copy({result.part(0, to.size)}, {to});
  } else {
    writes.emplace_back(result.part(0, to.size), to);
  }
  return true;
}

}  // namespace lastbit::amdgpu
