// Fits a vector instruction's operands and modifiers to its row in the table of opcodes.
#include <algorithm>
#include <utility>

#include "targets/amdgpu/lowering.h"
#include "targets/amdgpu/opcodes.h"

namespace lastbit::amdgpu {
namespace {

using Kind = Operand::Kind;
constexpr Field low_half{0, 16};
constexpr Field high_half{16, 16};

void require_known_modifiers(const Operation& operation) {
  static const Strings known = split_words(
      "clamp op_sel op_sel_hi neg_lo neg_hi dst_sel dst_unused src0_sel src1_sel bitop3 byte_sel");
  if (operation.is_dpp) throw Unknown("DPP");
  for (const auto& [name, value] : operation.modifiers) {
    if (!contains(known, name) || value == "UNUSED_SEXT") throw Unknown("the modifier " + name);
  }
}

const Opcode& opcode_of(const Operation& operation, const Architecture& architecture) {
  std::string name = replaced(replaced(operation.name, "_nc_", "_"), "v_cmpx", "v_cmp");
  if (operation.is_packed) name = replaced(name, "v_pk_", "v_");
  // gfx8 has only the sums with a carry, and under the plain names.
  const bool is_sum = operation.stem.starts_with("add") || operation.stem.starts_with("sub");
  if (architecture.generation == 8 && is_sum && name.ends_with("_u32"))
    name = replaced(name, "_u32", "_co_u32");
  if (contains(name, "_fp8") || contains(name, "_bf8"))
    name += architecture.fp8 == Fp8::ocp ? "+ocp" : "+fnuz";
  const Opcode* opcode = opcodes().find(name);
  if (opcode != nullptr && operation.has("clamp") && !is_float(opcode->result))
    opcode = opcodes().find(name + "+clamp");
  if (opcode == nullptr) throw Unknown(operation.has("clamp") ? "clamp" : "");
  return *opcode;
}

// "WORD_1", "BYTE_2" or "DWORD".
Field sdwa_field(const Operation& operation, const std::string& modifier) {
  const auto found = operation.modifiers.find(modifier);
  if (found == operation.modifiers.end() || found->second == "DWORD") return {};
  const std::uint8_t bits = found->second.starts_with("WORD") ? 16 : 8;
  return {static_cast<std::uint8_t>(bits * (found->second.back() - '0')), bits};
}

void select(SourceOperand& source, Field field) {
  source.field = field;
  source.is_plain = source.is_plain && field.bits == 32;
}

void select(DestinationOperand& to, Field field, bool keeps_the_rest) {
  to.field = field;
  to.keeps_the_rest = keeps_the_rest;
  to.is_plain = to.is_plain && field.bits == 32;
}

Step move(unsigned to, unsigned from, Type type) {
  return {.run = opcodes().find(type == Type::b64 ? "v_mov_b64" : "v_mov_b32")->run,
          .sources = {vector_source(from, type)},
          .destination = {.type = type, .index = to}};
}

// Comes before an estimate, and sets which way it errs.
void choose_lean(Wave& wave, const Step& step) {
  wave.rules.lean = wave.group->leans[wave.estimates_made++ % 2];
  std::vector<const Step*>& seen = wave.group->estimates;
  if (std::ranges::find(seen, &step) == seen.end()) seen.push_back(&step);
}

class Lowering {
 public:
  Lowering(const Operation& operation, const Site& site)
      : operation_(operation), site_(site), opcode_(opcode_of(operation, site.architecture)) {
    step_ = {.run = opcode_.run,
             .immediate = operation.has("bitop3") ? operation.number("bitop3") : opcode_.immediate};
    if (site.begins_division) step_.immediate = 1;
    std::size_t next = 0;
    if (opcode_.result != Type::none) {
      const bool clamps = operation.has("clamp") && is_float(opcode_.result);
      step_.destination = {.type = opcode_.result,
                           .flush = flush_of(opcode_.result, opcode_.flush_result),
                           .is_plain = !clamps,
                           .clamps = clamps,
                           .index = operand_at(operation, next++, Kind::vector).index};
    }
    if (opcode_.has_flag)
      step_.mask_register = operation.writes_first ? operand_at(operation, next++, Kind::scalar).index : exec;
    operands_.assign(operation.operands.begin() + static_cast<std::ptrdiff_t>(next),
                     operation.operands.end());
    add_implicit_operand();
    if (operands_.size() != opcode_.sources.size()) throw Unknown("these operands");
    for (std::size_t i = 0; i < operands_.size(); ++i) step_.sources.at(i) = source(i, opcode_.sources[i]);
  }

  Steps steps() {
    if (operation_.is_packed) return packed();
    if (contains(operation_.name, "_mix")) {
      select_mixed();
    } else if (operation_.is_sdwa) {
      select_sdwa();
    } else {
      select_halves();
    }
    Steps all{step_};
    if (opcode_.is_estimate) all.insert(all.begin(), {.run = choose_lean, .note = operation_.name});
    if (operation_.stem == "cmpx" && step_.mask_register != exec) {
      all.push_back({.run =
                         [](Wave& wave, const Step& step) {
                           wave.set_scalar(exec, wave.mask(step.mask_register), wave.lanes == 64);
                         },
                     .mask_register = step_.mask_register});
    }
    return all;
  }

 private:
  // Before gfx9, min and max keep subnormals in every mode.
  [[nodiscard]] Flush flush_of(Type type, Flush usual) const {
    return is_float(type) && (!operation_.is_minmax() || site_.architecture.generation >= 9) ? usual
                                                                                             : Flush::never;
  }

  [[nodiscard]] SourceOperand source(std::size_t i, Type type) const {
    SourceOperand own = source_of(operands_[i], type);
    own.flush = flush_of(type, opcode_.flush_inputs);
    return own;
  }

  void add_implicit_operand() {
    if (operands_.size() + 1 != opcode_.sources.size()) return;
    if (opcode_.sources.back() == Type::bit) operands_.push_back({.kind = Kind::scalar, .index = vcc});
    if (operation_.accumulates) operands_.push_back(operation_.operands[0]);
    if (operation_.stem == "mbcnt")
      operands_.push_back({.kind = Kind::vector, .index = lane_number_register});
  }

  // What a 16-bit result does to the other half follows LLVM's GCNSubtarget::zeroesHigh16BitsOfDest.
  void select_halves() {
    const std::size_t count = operands_.size();
    for (std::size_t i = 0; i < count; ++i) {
      const bool is_high = operands_[i].high_half || operation_.flag("op_sel", i, false);
      if (is_high && width_of(opcode_.sources[i]) != 16) throw Unknown("op_sel");
      if (is_high) select(step_.sources.at(i), high_half);
    }
    if (operation_.has("byte_sel"))
      select(step_.sources[0], {static_cast<std::uint8_t>(8 * operation_.number("byte_sel")), 8});
    if (opcode_.result == Type::none || width_of(opcode_.result) != 16) return;
    const int generation = site_.architecture.generation;
    const bool is_new_in_gfx9 = (count == 3 && !contains(operation_.name, "legacy")) ||
                                contains(operation_.name, "cvt_pk") || operation_.name == "v_add_i16" ||
                                operation_.name == "v_sub_i16";
    const bool is_high = operation_.operands[0].high_half || operation_.flag("op_sel", count, false);
    if (generation > 9 || (generation == 9 && is_new_in_gfx9))
      select(step_.destination, is_high ? high_half : low_half, true);
  }

  void select_sdwa() {
    select(step_.sources[0], sdwa_field(operation_, "src0_sel"));
    select(step_.sources[1], sdwa_field(operation_, "src1_sel"));
    const auto unused = operation_.modifiers.find("dst_unused");
    select(step_.destination, sdwa_field(operation_, "dst_sel"),
           unused != operation_.modifiers.end() && unused->second == "UNUSED_PRESERVE");
  }

  // op_sel_hi marks the operands that are f16, and op_sel says which half.
  void select_mixed() {
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      if (!operation_.flag("op_sel_hi", i, false)) continue;
      SourceOperand& own = step_.sources.at(i);
      own.constant = source(i, Type::f16).constant;
      own.widens = true;
      select(own, operands_[i].high_half || operation_.flag("op_sel", i, false) ? high_half : low_half);
    }
    if (opcode_.result == Type::f16)
      select(step_.destination, contains(operation_.name, "mixhi") ? high_half : low_half, true);
  }

  // The plain operation on each half, into the spare registers, since the second may read what the first
  // replaces.
  [[nodiscard]] Steps packed() const {
    const bool is_narrow = width_of(opcode_.result) == 16;
    Steps all{step_, step_};
    for (unsigned half = 0; half < 2; ++half) {
      for (std::size_t i = 0; i < operands_.size(); ++i) {
        SourceOperand& own = all[half].sources.at(i);
        const bool is_high = operation_.flag(half == 0 ? "op_sel" : "op_sel_hi", i, half == 1);
        own.negated = operation_.flag(half == 0 ? "neg_lo" : "neg_hi", i, false);
        own.is_plain = !own.negated;
        if (is_high && is_narrow) select(own, high_half);
        if (is_high && !is_narrow) own = high_word(own);
      }
      all[half].destination.index = spare_register + (is_narrow ? 0 : half);
    }
    if (is_narrow) select(all[1].destination, high_half, true);
    all.push_back(move(step_.destination.index, spare_register, is_narrow ? Type::b32 : Type::b64));
    return all;
  }

  static SourceOperand high_word(SourceOperand source) {
    if (source.kind == SourceOperand::Kind::constant && source.constant != 0)
      throw Unknown("the high word of a constant");
    ++source.index;
    return source;
  }

  const Operation& operation_;
  const Site& site_;
  const Opcode& opcode_;
  std::vector<Operand> operands_;  // The sources.
  Step step_;
};

Steps packed_move(const Operation& operation, const Site& site) {
  Steps all;
  for (unsigned half = 0; half < 2; ++half) {
    Operation one{.name = "v_mov_b32",
                  .operands = {{.kind = Kind::vector, .index = spare_register + half},
                               operation.operands.at(1 + half)}};
    Operand& from = one.operands[1];
    if (operation.flag("op_sel", half, false) && !from.is_register())
      throw Unknown("the high word of a constant");
    from.index += operation.flag("op_sel", half, false) ? 1 : 0;
    all.push_back(Lowering(one, site).steps().front());
  }
  all.push_back(move(operand_at(operation, 0, Kind::vector).index, spare_register, Type::b64));
  return all;
}

// These three reach one lane, whether or not it is active.
Steps across_lanes(const Operation& operation) {
  const auto source = [&](std::size_t i) {
    return i < operation.operands.size() ? source_of(operation.operands[i], Type::b32) : SourceOperand{};
  };
  Step step{.sources = {source(1), source(2)}, .destination = {.index = operation.operands.at(0).index}};
  if (operation.stem == "writelane") {
    step.run = [](Wave& wave, const Step& own) {
      wave.v[own.destination.index][wave.uniform(own.sources[1]) % wave.lanes] =
          static_cast<U32>(wave.uniform(own.sources[0]));
    };
  } else {
    step.immediate = operation.stem == "readfirstlane" ? 1 : 0;
    step.run = [](Wave& wave, const Step& own) {
      const U64 lane = own.immediate != 0 ? std::countr_zero(wave.mask(exec)) : wave.uniform(own.sources[1]);
      wave.s[own.destination.index] = lanes_of(wave, own.sources[0], 0)[lane % wave.lanes];
    };
  }
  return {step};
}

}  // namespace

Steps lower_vector(const Operation& operation, const Site& site) {
  require_known_modifiers(operation);
  if (operation.stem == "readlane" || operation.stem == "readfirstlane" || operation.stem == "writelane")
    return across_lanes(operation);
  if (operation.name == "v_pk_mov_b32") return packed_move(operation, site);
  if (operation.name == "v_swap_b32") {
    const unsigned a = operand_at(operation, 0, Kind::vector).index;
    const unsigned b = operand_at(operation, 1, Kind::vector).index;
    return {move(spare_register, a, Type::b32), move(a, b, Type::b32), move(b, spare_register, Type::b32)};
  }
  return Lowering(operation, site).steps();
}

// Runs the equivalent vector instruction with lane 0 active, into the spare register. A comparison's result
// goes to the condition code.
Steps lower_scalar_float(const Operation& operation, const Site& site) {
  Operation twin = operation;
  twin.name = "v" + operation.name.substr(operation.name.starts_with("v_s_") ? 3 : 1);
  if (operation.writes_first && operation.accumulates) twin.operands.push_back(twin.operands[0]);
  if (!operation.writes_first)
    twin.operands.insert(twin.operands.begin(), {.kind = Kind::scalar, .index = null_register});
  if (operation.writes_first) twin.operands[0] = {.kind = Kind::vector, .index = spare_register};
  twin.writes_first = true;
  Steps all = lower_vector(twin, site);
  const bool is_narrow = width_of(all.back().destination.type) == 16;
  if (is_narrow) select(all.back().destination, low_half, false);
  all.insert(all.begin(), {.run = [](Wave& wave, const Step&) {
               wave.v[spare_register + 1][0] = std::exchange(wave.s[exec], 1);
             }});
  all.push_back(
      {.run =
           [](Wave& wave, const Step& step) {
             wave.s[exec] = wave.v[spare_register + 1][0];
             if (step.destination.index == null_register) wave.scc = (wave.s[null_register] & 1U) != 0;
             wave.s[step.destination.index] = wave.v[spare_register][0];
           },
       .destination = {.index = operation.writes_first ? operation.operands[0].index : null_register}});
  return all;
}

Steps lower_pair(const Operation& first, const Operation& second, const Site& site) {
  Steps all{lower_vector(first, site).at(0), lower_vector(second, site).at(0)};
  const unsigned to = all[0].destination.index;
  if (std::ranges::none_of(all[1].sources, [&](const SourceOperand& s) {
        return s.kind == SourceOperand::Kind::vector && s.index == to;
      }))
    return all;
  all[0].destination.index = spare_register;
  all.push_back(move(to, spare_register, Type::b32));
  return all;
}

}  // namespace lastbit::amdgpu
