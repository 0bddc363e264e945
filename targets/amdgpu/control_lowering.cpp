// Branches, calls, barriers and the MODE register.
#include <algorithm>
#include <map>
#include <utility>

#include "support/errors.h"
#include "targets/amdgpu/lowering.h"
#include "targets/amdgpu/program.h"

namespace lastbit::amdgpu {
namespace {

using Run = void (*)(Wave&, const Step&);
using Kind = Operand::Kind;

// Steps run one at a time and memory is coherent, so there is nothing to wait for.
bool does_nothing(const std::string& name) {
  static const Strings starts = split_words(
      "s_nop v_nop s_wait s_delay_alu s_clause s_set_inst_prefetch s_inst_prefetch s_prefetch s_setprio "
      "s_sleep "
      "s_barrier_signal "
      "buffer_wb buffer_inv buffer_gl global_wb global_inv s_dcache");
  return name == "s_sendmsg" ||
         std::ranges::any_of(starts, [&](const std::string& start) { return name.starts_with(start); });
}

void branch_if(bool taken, Wave& wave, const Step& step) {
  if (taken) wave.next = wave.program->step_at(step.immediate);
}

void wait_at_barrier(Wave& wave, const Step& /*step*/) { wave.resume = std::exchange(wave.next, nullptr); }

void call(Wave& wave, const Step& step) {
  wave.next = wave.program->step_at(wave.uniform(step.sources[0]));
  wave.set_scalar(step.destination.index, step.immediate, true);
}

const std::map<std::string, Run, std::less<>> runs{
    {"s_endpgm", [](Wave& wave, const Step&) { wave.next = nullptr; }},
    {"s_trap",
     [](Wave&, const Step&) { throw DeviceFault("reached a trap, as abort() and a failed assertion do"); }},
    {"s_barrier", wait_at_barrier},
    {"s_barrier_wait", wait_at_barrier},
    {"s_branch", [](Wave& wave, const Step& step) { branch_if(true, wave, step); }},
    {"s_cbranch_scc0", [](Wave& wave, const Step& step) { branch_if(!wave.scc, wave, step); }},
    {"s_cbranch_scc1", [](Wave& wave, const Step& step) { branch_if(wave.scc, wave, step); }},
    {"s_cbranch_vccz", [](Wave& wave, const Step& step) { branch_if(wave.mask(vcc) == 0, wave, step); }},
    {"s_cbranch_vccnz", [](Wave& wave, const Step& step) { branch_if(wave.mask(vcc) != 0, wave, step); }},
    {"s_cbranch_execz", [](Wave& wave, const Step& step) { branch_if(wave.mask(exec) == 0, wave, step); }},
    {"s_cbranch_execnz", [](Wave& wave, const Step& step) { branch_if(wave.mask(exec) != 0, wave, step); }},
    {"s_getpc_b64",
     [](Wave& wave, const Step& step) { wave.set_scalar(step.destination.index, step.immediate, true); }},
    {"s_setpc_b64", call},
    {"s_swappc_b64", call},
};

U32 mask_of(Field field) { return ~0U >> (32 - field.bits) << field.shift; }

void write_mode(Wave& wave, const Step& step) {
  const Field field = step.destination.field;
  wave.set_mode((wave.mode.bits & ~mask_of(field)) |
                (static_cast<U32>(wave.uniform(step.sources[0])) << field.shift & mask_of(field)));
}

// The immediate is the register's value, unless it is MODE.
void read_register(Wave& wave, const Step& step) {
  const Field field = step.destination.field;
  wave.s[step.destination.index] =
      ((step.immediate != 0 ? static_cast<U32>(step.immediate) : wave.mode.bits) & mask_of(field)) >>
      field.shift;
}

// The operand reads "hwreg(HW_REG_MODE, 4, 2)", or has no numbers for the whole register.
Step register_access(const Operation& operation) {
  const bool reads = operation.stem == "getreg";
  const std::string& which = operand_at(operation, reads ? 1 : 0, Kind::word).word;
  const Strings parts = split(which, ',');
  Step step{.run = reads ? read_register : write_mode};
  if (parts.size() == 3)
    step.destination.field = {static_cast<std::uint8_t>(std::stoi(parts[1])),
                              static_cast<std::uint8_t>(std::stoi(parts[2]))};
  if (reads && contains(which, "MEM_BASES")) {
    step.immediate = group_aperture | private_aperture >> 16U;
  } else if (!contains(which, "_MODE")) {
    throw Unknown(which);
  }
  if (reads) step.destination.index = operand_at(operation, 0, Kind::scalar).index;
  if (!reads) step.sources[0] = source_of(operation.operands.at(1), Type::b32);
  return step;
}

bool touches_registers(const Operation& operation) {
  return operation.stem == "getreg" || operation.stem == "setreg";
}
bool sets_mode(const Operation& operation) {
  return operation.name == "s_round_mode" || operation.name == "s_denorm_mode";
}

}  // namespace

bool is_control(const Operation& operation) {
  return does_nothing(operation.name) || runs.contains(operation.name) || touches_registers(operation) ||
         sets_mode(operation);
}

Steps lower_control(const Operation& operation, const Site& site) {
  if (does_nothing(operation.name)) return {};
  if (touches_registers(operation)) return {register_access(operation)};
  if (sets_mode(operation)) {
    const Field field = operation.stem == "round" ? Field{0, 4} : Field{4, 4};
    return {{.run = write_mode,
             .sources = {source_of(operation.operands.at(0), Type::b32)},
             .destination = {.field = field}}};
  }
  Step step{.run = runs.at(operation.name),
            .destination = {.index = operation.writes_first ? operation.operands[0].index : null_register},
            .immediate = static_cast<I64>(site.next_address) +
                         (operation.is_branch() ? operation.branch_distance() : 0)};
  if (step.run == call) step.sources[0] = source_of(operation.operands.back(), Type::b64);
  return {step};
}

}  // namespace lastbit::amdgpu
