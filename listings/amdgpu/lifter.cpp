#include "listings/amdgpu/lifter.h"

#include <fmt/core.h>

#include <bit>
#include <set>
#include <stdexcept>

namespace lastbit::amdgpu {
namespace {

constexpr unsigned return_address = 30;

std::string text_of(const Operation& operation) {
  std::string text = operation.name;
  for (const Operand& operand : operation.operands) {
    text += &operand == operation.operands.data() ? " " : ", ";
    text += std::string(operand.negated ? "-" : "") + (operand.absolute ? "|" : "") + operand.word;
    if (operand.is_register())
      text += fmt::format("{}{}", operand.kind == Operand::Kind::vector ? 'v' : 's', operand.index);
    if (operand.kind == Operand::Kind::integer) text += fmt::format("{:#x}", operand.integer);
    if (operand.kind == Operand::Kind::real) text += fmt::format("{}", operand.real);
    if (operand.absolute) text += "|";
  }
  return text + full_name(operation).substr(operation.name.size());
}

// Relocation types, from LLVM's "User Guide for AMDGPU Backend".
constexpr std::uint32_t got_low = 8;
constexpr std::uint32_t relative_low = 10;

class WaveLifter {
 public:
  WaveLifter(flow::Code& code, ElfImage& image, const LiftedFunction& lifted)
      : wave_{code, lifted.generation, lifted.lanes / 8},
        code_(code),
        image_(image),
        lifted_(lifted),
        start_(lifted.function.address +
               (image.is_linked() ? 0 : std::uint64_t{lifted.function.section} << section_shift)) {}

  void lift() {
    const std::vector<Line>& lines = lifted_.lines;
    std::set<std::int64_t> targets;
    for (const Line& line : lines) {
      if (line.operation->is_branch()) targets.insert(line.branch_target());
    }
    enter();
    for (next_ = 0; next_ < lines.size();) {
      const Line& line = lines[next_];
      const auto located = lifted_.locations.find(line.offset);
      const auto locations =
          located == lifted_.locations.end() ? nullptr : std::make_shared<Strings>(located->second);
      code_.begin_line({line.offset, text_of(*line.operation), locations});
      if (targets.contains(line.offset)) code_.label(line.offset);
      Writes writes;
      while (next_ < lines.size() && lines[next_].offset == line.offset) lift_line(lines[next_++], writes);
      code_.guard(writes.empty() ? flow::Operand{} : wave_.mask(exec));
      for (const auto& [value, to] : writes) code_.copy({value}, {to});
    }
  }

 private:
  // The descriptor says which registers start with the arguments' address and the indices.
  void enter() {
    const std::optional<KernelDescriptor>& descriptor = lifted_.function.descriptor;
    code_.copy({flow::number(lifted_.mode.bits, 4)}, {flow::float_modes});
    code_.copy({flow::named("all lanes", wave_.mask_bytes)}, {wave_.mask(exec)});
    if (!descriptor) return;
    const std::uint32_t layout = (descriptor->resources2 & 0x7beU) | (descriptor->properties & 0x47fU) << 16U;
    code_.effect({"launch"}, {flow::number(layout, 4), flow::number(descriptor->preloaded_arguments, 4)});
  }

  void lift_line(const Line& line, Writes& writes) {
    const Operation& operation = *line.operation;
    const auto relocated = image_.relocations.lower_bound(start_ + line.offset);
    try {
      if (relocated != image_.relocations.end() && relocated->first < start_ + line.end) {
        if (!move_symbol(operation, relocated->second))
          code_.gap("an address that the linker has yet to fill in");
        return;
      }
      const bool is_known = operation.name.starts_with("v_")
                                ? lift_vector(wave_, operation, writes)
                                : lift_control(line) || lift_memory(wave_, operation) ||
                                      (operation.name.starts_with("s_") && lift_scalar(wave_, operation));
      if (!is_known) code_.unrecognised(operation.name);
    } catch (const std::out_of_range&) {
      code_.unrecognised(operation.name);
    }
  }

  bool move_symbol(const Operation& operation, const Relocation& relocation) {
    if (!operation.is_move() || operation.name.starts_with("v_")) return false;
    const auto [target, offset] = image_.target(code_.program(), relocation);
    code_.compute({fmt::format("relocation {}", relocation.type)}, {target, flow::number(offset, 8)},
                  {WaveCode::output(operation.operands.at(0))});
    return true;
  }

  // s_getpc_b64, then sums for the low and the high half, give the address of a symbol.
  bool take_address(const Line& line) {
    const std::vector<Line>& lines = lifted_.lines;
    const Operand& pair = line.operation->operands.at(0);
    std::vector<const Line*> sums;
    std::size_t end = next_;
    for (; end < lines.size() && sums.size() < 2; ++end) {
      const Operation& own = *lines[end].operation;
      if (own.stem == "delay" || own.stem == "wait" || own.stem == "sext" || own.stem == "nop") continue;
      if (!own.name.starts_with("s_add") || own.operands.size() != 3 ||
          own.operands[0].index != pair.index + sums.size())
        return false;
      sums.push_back(&lines[end]);
    }
    if (sums.size() != 2) return false;
    next_ = end;
    const std::uint64_t literal = start_ + sums[0]->offset + 4;
    Relocation relocation{
        relative_low, "",
        start_ + line.end + static_cast<std::int32_t>(sums[0]->operation->operands[2].integer)};
    if (const auto found = image_.relocations.find(literal); found != image_.relocations.end()) {
      relocation = found->second;
      relocation.addend -= static_cast<std::int64_t>(literal - start_ - line.end);
    }
    const std::uint64_t address = relocation.address.value_or(0) + relocation.addend;
    if (relocation.address && address > start_ && address - start_ < lifted_.function.code.size())
      return false;
    // A linked file keeps the address of a symbol that others may define in a table.
    const bool is_slot = image_.section_name_at(address) == ".got" && image_.relocations.contains(address);
    const auto [target, offset] =
        image_.target(code_.program(), is_slot ? image_.relocations[address] : relocation);
    code_.compute({is_slot || relocation.type == got_low ? "slot of" : "address of"},
                  {target, flow::number(offset, 8)}, {WaveCode::output(pair)});
    return true;
  }

  static flow::Operands shared_registers(flow::Operand::Use use) {
    return {WaveCode::slot(0, 4 * return_address).used(use), WaveCode::slot(scalar_count, 4 * 32).used(use)};
  }

  void branch(const Line& line) {
    const std::string& name = line.operation->name;
    if (name == "s_branch") return code_.jump(line.branch_target());
    flow::Operand tested = WaveCode::scc();
    if (!contains(name, "scc"))
      tested = code_.computed({"any lane"}, {wave_.mask(contains(name, "vcc") ? vcc : exec)}, 4);
    if (contains(name, "cdbg")) code_.unrecognised(name);
    code_.branch_if(tested, !name.ends_with("nz") && !name.ends_with('1'), line.branch_target());
  }

  void call(const Operand& callee) {
    flow::Operands inputs = shared_registers(flow::Operand::Use::possible);
    inputs.insert(inputs.begin(),
                  {wave_.read(callee), wave_.mask(exec), WaveCode::slot(return_address + 2, 4)});
    code_.call(inputs, shared_registers(flow::Operand::Use::certain));
  }

  bool lift_control(const Line& line) {
    const Operation& operation = *line.operation;
    if (operation.is_branch()) {
      branch(line);
    } else if (operation.stem == "endpgm") {
      code_.end("end");
    } else if (operation.stem == "getpc") {
      if (!take_address(line)) code_.gap("a computed jump that lastbit cannot follow");
    } else if (operation.stem == "swappc") {
      call(operation.operands.at(1));
    } else if (operation.stem == "setpc") {
      if (operation.operands.at(0).index != return_address) call(operation.operands[0]);
      code_.end("return", shared_registers(flow::Operand::Use::possible));
    } else {
      return false;
    }
    return true;
  }

  WaveCode wave_;
  flow::Code& code_;
  ElfImage& image_;
  const LiftedFunction& lifted_;
  std::uint64_t start_;
  std::size_t next_ = 0;
};

}  // namespace

std::string full_name(const Operation& operation, std::string_view without) {
  std::string name = operation.name;
  for (const auto& [modifier, value] : operation.modifiers) {
    if (modifier != without) name += fmt::format(" {}:{}", modifier, value);
  }
  return name;
}

flow::Operand WaveCode::output(const Operand& operand) {
  const std::uint32_t size = 4 * std::max(operand.count, 1U);
  const bool is_null = operand.kind == Operand::Kind::scalar && operand.index == null_register;
  return operand.is_register() && !is_null ? slot(operand.slot(), size) : flow::undefined(size);
}

flow::Operand WaveCode::read(const Operand& operand, unsigned words, const std::string& type) const {
  flow::Operand value = output(operand);
  if (operand.is_register() && value.kind == flow::Operand::Kind::undefined)
    value = flow::number(0, 4 * words);
  if (operand.kind == Operand::Kind::integer) value = flow::number(operand.integer, 4 * words);
  if (operand.kind == Operand::Kind::word) value = flow::named(operand.word, 4 * words);
  if (operand.kind == Operand::Kind::real) {
    const bool is_f32 = words == 1 && (type.empty() || type == "f32");
    value = is_f32 ? flow::number(std::bit_cast<std::uint32_t>(static_cast<float>(operand.real)), 4)
                   : flow::number(std::bit_cast<std::uint64_t>(operand.real), 8);
  }
  if (operand.high_half) value = code.computed({"high half"}, {value}, value.size);
  if (operand.sign_extended) value = code.computed({"sext"}, {value}, value.size);
  if (operand.absolute) value = code.computed({"abs " + type, true}, {value}, value.size);
  if (operand.negated)
    value = code.computed({"neg " + type, true, flow::Meaning::negate}, {value}, value.size);
  return value;
}

void lift_function(flow::Code& code, ElfImage& image, const LiftedFunction& lifted) {
  WaveLifter(code, image, lifted).lift();
}

}  // namespace lastbit::amdgpu
