// What AMD's scalar and memory instructions read and write, after its ISA manuals.
#include <algorithm>

#include "listings/amdgpu/lifter.h"
#include "listings/opcode_table.h"

namespace lastbit::amdgpu {
namespace {

using flow::Meaning;

enum class Scalar : std::uint8_t { ignored, ordered, sets_modes, compares, computes };

struct ScalarStem {
  const char* names;
  Scalar role;
  bool writes_scc = false;
  bool reads_scc = false;
  bool reads_destination = false;
  Meaning meaning = Meaning::other;
};

const OpcodeTable<ScalarStem> scalar_stems{
    {"nop waitcnt wait delay clause inst setprio sleep code prefetch singleuse sendmsg", Scalar::ignored},
    {"barrier trap dcache icache gl1 memtime memrealtime getreg sethalt wakeup", Scalar::ordered},
    {"setreg round denorm", Scalar::sets_modes},
    {"cmp cmpk bitcmp0 bitcmp1", Scalar::compares},
    {"mov movk mul bfm brev ff0 ff1 flbit ctz clz cls sext pack bitreplicate cvt ceil floor trunc rndne "
     "fmaak fmamk "
     "minimum maximum",
     Scalar::computes},
    {"mulk bitset0 bitset1 fmac", Scalar::computes, false, false, true},
    {"cselect", Scalar::computes, false, true},
    {"cmov cmovk", Scalar::computes, false, true, true},
    {"add sub min max abs absdiff andn1 andn2 orn1 orn2 nand nor xnor not lshl lshr ashr bfe wqm quadmask "
     "bcnt0 bcnt1 "
     "lshl1 lshl2 lshl3 lshl4",
     Scalar::computes, true},
    {"and", Scalar::computes, true, false, false, Meaning::bit_and},
    {"or", Scalar::computes, true, false, false, Meaning::bit_or},
    {"xor", Scalar::computes, true, false, false, Meaning::bit_xor},
    {"addk", Scalar::computes, true, false, true},
    {"addc subb", Scalar::computes, true, true},
};

flow::Operands read_all(const WaveCode& wave, const Operation& operation, std::size_t first,
                        unsigned words = 1) {
  flow::Operands all;
  for (const Operand& operand :
       std::span(operation.operands).subspan(std::min(first, operation.operands.size())))
    all.push_back(wave.read(operand, words, operation.format));
  return all;
}

void compute_scalar(const WaveCode& wave, const Operation& operation, const ScalarStem& row) {
  flow::Code& code = wave.code;
  const flow::Operand to = WaveCode::output(operation.operands.at(0));
  flow::Operands inputs = read_all(wave, operation, 1, to.size / 4);
  if (operation.stem == "mov") return code.copy(inputs, {to});
  const bool saves = contains(operation.name, "_saveexec");
  const bool sets_exec = saves || contains(operation.name, "_wrexec");
  if (sets_exec) inputs.push_back(wave.mask(exec));
  if (row.reads_destination) inputs.push_back(to);
  if (row.reads_scc || contains(operation.name, "_ci_")) inputs.push_back(WaveCode::scc());
  if (!operation.format.empty()) inputs.push_back(flow::float_modes);
  const bool is_logic = row.meaning != Meaning::other && !contains(operation.name, "_not");
  const flow::Operator op = is_logic ? flow::logic_operator(row.meaning)
                                     : flow::Operator{operation.name, !operation.format.empty()};
  const flow::Operand result = code.computed(op, inputs, to.size);
  if (row.writes_scc && operation.format.empty() && !contains(operation.name, "_nc_"))
    code.compute({"scc of " + op.name}, inputs, {WaveCode::scc()});
  code.copy({saves ? wave.mask(exec) : result}, {to});
  if (sets_exec) code.copy({result}, {wave.mask(exec)});
}

struct MemoryKind {
  const char* names;
  flow::Operand memory;  // None for an address that may lie in any.
};

// The compiler loads through the scalar unit only what the kernel does not write.
const OpcodeTable<MemoryKind> memory_kinds{
    {"s", flow::constant_memory}, {"global", flow::global_memory}, {"scratch", flow::local_memory},
    {"ds", flow::shared_memory},  {"flat buffer tbuffer", {}},
};

// Whole words at one address.
bool moves_words(const Operation& operation) {
  const Strings parts = split(operation.name, '_');
  return parts.size() == 3 && !parts[1].ends_with('2') && !parts[1].ends_with("64") &&
         (parts[2].starts_with("dword") ||
          contains(Strings{"b32", "b64", "b96", "b128", "b256", "b512"}, parts[2]));
}

flow::Operand address_from(const WaveCode& wave, const Operation& operation, flow::Operands parts) {
  if (!moves_words(operation)) return wave.code.computed({full_name(operation)}, parts, 8);
  std::int64_t offset = operation.number("offset");
  if (operation.name.starts_with("s_") && parts.back().kind == flow::Operand::Kind::number) {
    offset += static_cast<std::int32_t>(parts.back().value);
    parts.pop_back();
  }
  const flow::Operand base = wave.code.computed(
      {"address" + full_name(operation, "offset").substr(operation.name.size())}, parts, 8);
  return wave.code.sum({{base}, {flow::number(offset, 8)}}, 8);
}

}  // namespace

bool lift_scalar(const WaveCode& wave, const Operation& operation) {
  const ScalarStem* row = scalar_stems.find(operation.stem);
  if (operation.name == "s_set_inst_prefetch_distance") return true;
  if (row == nullptr || contains(operation.name, "_rtn") || contains(operation.name, "isfirst")) return false;
  const bool has_result = operation.stem.starts_with("mem") || operation.stem == "getreg";
  flow::Operands inputs =
      row->role == Scalar::computes ? flow::Operands{} : read_all(wave, operation, has_result ? 1 : 0);
  inputs.push_back(flow::float_modes);
  const flow::Operator op{full_name(operation), !operation.format.empty()};
  switch (row->role) {
    case Scalar::ignored: break;
    case Scalar::ordered:
      wave.code.effect(
          op, inputs,
          has_result ? flow::Operands{WaveCode::output(operation.operands.at(0))} : flow::Operands{});
      break;
    case Scalar::sets_modes: wave.code.compute(op, inputs, {flow::float_modes}); break;
    case Scalar::compares: wave.code.compute(op, inputs, {WaveCode::scc()}); break;
    case Scalar::computes: compute_scalar(wave, operation, *row); break;
  }
  return true;
}

bool lift_memory(const WaveCode& wave, const Operation& operation) {
  const std::string prefix = operation.name.substr(0, operation.name.find('_'));
  const MemoryKind* kind = memory_kinds.find(prefix);
  const bool loads = contains(operation.name, "_load") || operation.stem.starts_with("read");
  if (kind == nullptr || (prefix == "s" && !loads) || contains(operation.name, "gws") || operation.has("tfe"))
    return false;
  flow::Code& code = wave.code;
  const bool stores = operation.stem.starts_with("store") || operation.stem.starts_with("write");
  const bool to_lds =
      operation.has("lds") || contains(operation.name, "_lds") || contains(operation.name, "addtid");
  const bool has_result = !operation.operands.empty() && (operation.writes_first || loads) &&
                          !operation.has("lds") && !contains(operation.name, "_lds");
  const bool is_coherent =
      operation.has("glc") || operation.has("sc0") || operation.has("sc1") || operation.has("scope");
  const bool crosses =
      contains(operation.name, "permute") || operation.stem == "swizzle" || contains(operation.name, "_tr");
  if (prefix != "s" && !crosses && !operation.operands.empty()) code.guard(wave.mask(exec));
  const bool keeps = contains(operation.name, "d16") || crosses || (prefix == "buffer" && !loads);
  flow::Operands inputs = read_all(wave, operation, has_result && !keeps ? 1 : 0);
  const flow::Operands outputs =
      has_result ? flow::Operands{WaveCode::output(operation.operands[0])} : flow::Operands{};
  const bool is_plain = (loads || stores) && !is_coherent && !to_lds && !crosses &&
                        !contains(operation.name, "_rtn") && !inputs.empty();
  if (is_plain && loads && kind->memory.kind == flow::Operand::Kind::none) {
    inputs.insert(inputs.end(), {flow::global_memory, flow::shared_memory, flow::local_memory});
    code.compute({full_name(operation)}, inputs, outputs);
  } else if (is_plain && loads) {
    code.copy({code.load(kind->memory, address_from(wave, operation, inputs), outputs.at(0).size)}, outputs);
  } else if (is_plain && kind->memory.kind != flow::Operand::Kind::none) {
    const flow::Operand value = inputs.at(1);
    inputs.erase(inputs.begin() + 1);
    code.store(kind->memory, address_from(wave, operation, inputs), value);
  } else {
    if (to_lds) inputs.push_back(WaveCode::slot(124, 4));
    if (crosses) inputs.push_back(wave.mask(exec));
    inputs.push_back(flow::float_modes);
    code.effect({full_name(operation)}, inputs, outputs);
  }
  return true;
}

}  // namespace lastbit::amdgpu
