// Follows the branches and calls of a kernel's SASS, and reads its constant banks.
#include "listings/sass/function.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>

#include "listings/elf_image.h"
#include "listings/sass/operands.h"

namespace lastbit::sass {

struct Cubin {
  std::shared_ptr<ElfImage> image;  // May be null.
  std::map<std::string, flow::DefinitionId> functions;
};

namespace {

constexpr std::size_t most_lines = 2'000'000;
constexpr std::size_t deepest_call = 16;

// "`(name)"
std::string label_in(const std::string& operand) {
  const std::size_t open = operand.find("`(");
  return open == std::string::npos ? "" : operand.substr(open + 2, operand.rfind(')') - open - 2);
}

Operands look_up_constant(flow::Code& code, const Cubin& cubin, const Section& section, std::uint64_t bank,
                          std::int64_t offset, std::uint32_t size, bool is_indexed) {
  if (bank == 0) {
    const bool is_stack = offset == (section.first_parameter > 0x210 ? 0x37c : 0x28) && !is_indexed;
    if (is_stack) return {flow::frame(size)};
    if (offset < section.first_parameter) return {flow::named("launch", size).part(offset, size)};
    return {flow::named("parameter", size).part(offset - section.first_parameter, size)};
  }
  const Elf64_Shdr* table = nullptr;
  for (const std::string& suffix : {std::string(), "." + section.symbol}) {
    const Elf64_Shdr* found =
        cubin.image ? cubin.image->section_named(fmt::format(".nv.constant{}{}", bank, suffix)) : nullptr;
    if (found != nullptr) table = found;
  }
  if (table == nullptr) {
    code.gap(fmt::format("constant bank {}, whose contents are not at hand", bank));
    return {flow::number(bank, 8), flow::number(offset, 8)};
  }
  ElfImage& image = *cubin.image;
  flow::Program& program = code.program();
  const std::uint64_t address = image.start_of(*table) + offset;
  // Bank 3 holds the variables that are declared __constant__.
  if (bank == 3) {
    const auto [variable, within] = image.target(program, address);
    Operands found{variable, flow::number(within, 8)};
    if (is_indexed) found.push_back(image.whole_section(program, *table).used(Operand::Use::doubtful));
    return found;
  }
  if (const auto pointer = image.relocations.find(address - (address % 8));
      !is_indexed && pointer != image.relocations.end()) {
    const auto [pointee, within] = image.target(program, pointer->second);
    return {pointee, flow::number(within, 8), flow::number(address % 8, 8)};
  }
  const Operands words = is_indexed ? Operands{} : image.constant(program, address, size);
  return words.empty() ? Operands{image.whole_section(program, *table), flow::number(offset, 8)} : words;
}

// A subroutine in the kernel's own section follows no convention, so it is copied into each caller.
class SectionLifter {
 public:
  SectionLifter(flow::Code& code, const Cubin& cubin, const Section& section)
      : code_(code), cubin_(cubin), all_(section.statements), symbol_(section.symbol) {
    for (std::size_t i = 0; i < all_.size(); ++i) {
      if (all_[i].is_label) labels_[all_[i].text] = i;
    }
    if (cubin.image) text_ = cubin.image->elf().contents(".text." + section.symbol);
    code.look_up = [&code, &cubin, &section](std::uint64_t bank, std::int64_t offset, std::uint32_t size,
                                             bool is_indexed) {
      return look_up_constant(code, cubin, section, bank, offset, size, is_indexed);
    };
  }

  void lift() {
    code_.copy({flow::frame(4)}, {register_at(1)});
    code_.jump(label_for(0, 0));
    while (!pending_.empty() && code_.lines.size() < most_lines) {
      std::tie(copy_, next_) = pending_.back();
      pending_.pop_back();
      code_.label(key_of(copy_, next_));
      lift_run();
    }
    if (!pending_.empty()) code_.gap("more calls than lastbit can follow");
  }

 private:
  struct Copy {
    std::size_t caller = 0;
    std::size_t returns_to = 0;
    std::size_t depth = 0;
  };

  static flow::Label key_of(std::size_t copy, std::size_t index) { return (copy << 32U) + index; }

  flow::Label label_for(std::size_t copy, std::size_t index) {
    if (seen_.insert(key_of(copy, index)).second) pending_.emplace_back(copy, index);
    return key_of(copy, index);
  }

  flow::Label label_named(const std::string& name) {
    return labels_.contains(name) ? label_for(copy_, labels_[name]) : code_.fresh_label();
  }

  Operand symbol_named(const std::string& name) {
    if (const auto function = cubin_.functions.find(name); function != cubin_.functions.end())
      return flow::symbol(function->second);
    if (!cubin_.image || labels_.contains(name)) code_.gap("the address of " + readable_name(name));
    const std::optional<std::uint64_t> address = cubin_.image ? cubin_.image->address_of(name) : std::nullopt;
    return address ? cubin_.image->target(code_.program(), *address).first
                   : flow::symbol(code_.program().external(name));
  }

  // Up to the next label, or to where control leaves for good.
  void lift_run() {
    for (const std::size_t start = next_; next_ < all_.size();) {
      const Statement& statement = all_[next_];
      if (statement.is_label && next_ != start) return code_.jump(label_for(copy_, next_));
      ++next_;
      if (statement.is_label) continue;
      code_.begin_line({statement.address, statement.text, statement.locations});
      std::optional<std::uint32_t> immediate;
      if (text_.size() >= 16 && statement.address <= text_.size() - 16)
        immediate = record_at<std::uint32_t>(text_, statement.address + 4);
      try {
        Access x(code_, statement.text, immediate,
                 [this](const std::string& name) { return symbol_named(name); });
        if (!lift_statement(x)) return;
      } catch (const std::out_of_range&) {
        code_.unrecognised(statement.text);
      }
    }
    code_.end("end of the code");
  }

  // False if the next instruction does not follow.
  bool lift_statement(Access& x) {
    const auto [guard, is_negated] = Access::predicate(x.guard);
    if (guard == flow::number(0, 4)) return true;
    const bool is_guarded = guard.kind == Operand::Kind::bytes;
    static const Strings transfers = split_words("BRA BRX BRXU JMP JMX EXIT KILL CALL RET");
    if (!contains(transfers, x.opcode)) {
      if (is_guarded) code_.guard(guard, is_negated);
      const std::string mnemonic = x.mnemonic;
      if (!lift_opcode(x)) code_.unrecognised(mnemonic);
      return true;
    }
    const flow::Label not_taken = code_.fresh_label();
    if (is_guarded) code_.branch_if(guard, !is_negated, not_taken);
    const bool has_condition = branch_unless_operands_hold(x, not_taken);
    const bool comes_back = transfer(x);
    code_.label(not_taken);
    return is_guarded || has_condition || comes_back;
  }

  // "BRA P3, target", or "BRA.DIV UR4, target", which asks whether the warp has diverged.
  bool branch_unless_operands_hold(Access& x, flow::Label not_taken) {
    if (x.has("DIV") || x.has("CONV")) {
      Operands inputs{flow::here};
      for (std::size_t i = 0; i + 1 < x.operands.size(); ++i) inputs.push_back(x.read(i));
      code_.branch_if(code_.computed({x.mnemonic}, inputs, 4), true, not_taken);
      return true;
    }
    if (x.operands.empty() || !is_predicate_operand(x.operands[0])) return false;
    const auto [condition, is_negated] = Access::predicate(x.operands[0]);
    code_.branch_if(x.has("ANY") ? code_.computed({x.mnemonic}, {x.read(0), flow::here}, 4) : condition,
                    x.has("ANY") || !is_negated, not_taken);
    x.operands.erase(x.operands.begin());
    return true;
  }

  // ptxas also uses CALL as a long jump. A real call first puts the address after it in a register.
  [[nodiscard]] bool is_real_call(const std::string& target) const {
    const std::string address = fmt::format(", {:#x}", all_[next_ - 1].address + 16);
    const auto sets_address = [&](const Statement& own) {
      return own.text.ends_with(address) && contains(own.text, "MOV");
    };
    const auto end = all_.begin() + static_cast<long>(next_);
    return !target.starts_with(".L") ||
           std::any_of(end - static_cast<long>(std::min<std::size_t>(next_, 256)), end, sets_address);
  }

  // R1 is the stack pointer, and R20 and R21 hold the address to return to.
  static Operands shared_registers(Operand::Use use) {
    return {register_at(0).used(use), register_at(2, 18).used(use), register_at(22, 234).used(use),
            register_at(256, 80).used(use), flow::bytes_at(predicate_at(0, false).value, 64).used(use)};
  }

  void call(Access& x) {
    Operands inputs = shared_registers(Operand::Use::possible);
    inputs.insert(inputs.begin(),
                  {x.is_register(0) ? code_.joined({x.read(0, 2)}) : symbol_named(label_in(x.operands.at(0))),
                   register_at(1)});
    code_.call(inputs, shared_registers(Operand::Use::certain));
  }

  // True if control comes back to the next instruction.
  bool transfer(Access& x) {
    const std::string target = x.operands.empty() ? "" : label_in(x.operands.back());
    const Copy own = copies_[copy_];
    if (x.opcode == "EXIT" || x.opcode == "KILL") {
      code_.end(x.opcode);
    } else if (x.opcode == "RET") {
      if (copy_ == 0) code_.end("return", shared_registers(Operand::Use::possible));
      if (copy_ != 0) code_.jump(label_for(own.caller, own.returns_to));
    } else if (!x.branch_targets.empty()) {
      switch_on(x);
    } else if (x.opcode == "CALL" && (x.has("ABS") || !labels_.contains(target) || target == symbol_)) {
      call(x);
      return true;
    } else if (x.is_register(0) && x.opcode != "BRA") {
      code_.gap("a computed jump that lastbit cannot follow");
      code_.end("jump");
    } else if (x.opcode != "CALL" || !is_real_call(target)) {
      code_.jump(label_named(target));
    } else if (is_recursive(own)) {
      code_.gap("a recursive call");
      return true;
    } else {
      copies_.push_back({copy_, next_, own.depth + 1});
      code_.jump(label_for(copies_.size() - 1, labels_[target]));
    }
    return false;
  }

  [[nodiscard]] bool is_recursive(Copy own) const {
    if (own.depth == deepest_call) return true;
    while (own.depth != 0 && own.returns_to != next_) own = copies_[own.caller];
    return own.depth != 0;
  }

  // The table holds addresses, so those of the targets count.
  void switch_on(Access& x) {
    std::vector<flow::Label> targets;
    x.operands.at(0) = split(x.operands[0], ' ').front();
    Operands condition{x.read(0, 2)};
    for (const std::string& name : x.branch_targets) {
      targets.push_back(label_named(name));
      condition.push_back(flow::number(labels_.contains(name) ? all_[labels_[name]].address : 0, 8));
    }
    code_.branch(condition, targets);
  }

  flow::Code& code_;
  const Cubin& cubin_;
  const std::vector<Statement>& all_;
  const std::string& symbol_;
  std::string_view text_;
  std::map<std::string, std::size_t> labels_;
  std::vector<Copy> copies_{1};
  std::set<flow::Label> seen_;
  std::vector<std::pair<std::size_t, std::size_t>> pending_;
  std::size_t copy_ = 0;
  std::size_t next_ = 0;
};

}  // namespace

Definer::Definer(std::string_view text, std::string bytes) : cubin_(std::make_shared<Cubin>()) {
  const std::size_t at = std::min(text.find("sm_"), text.size());
  const std::string_view name = text.substr(at, text.find_first_not_of("sm_0123456789", at) - at);
  program_ = std::make_shared<flow::Program>(std::string(name), cubin_);
  if (bytes.empty()) return;
  cubin_->image = std::make_shared<ElfImage>(std::move(bytes), *program_);
  cubin_->image->code_at = [cubin = cubin_.get()](flow::Program& program, std::uint64_t address) {
    const std::string section(cubin->image->section_name_at(address));
    const auto found = cubin->functions.find(replaced(section, ".text.", ""));
    return found == cubin->functions.end() ? program.external(section) : found->second;
  };
}

void Definer::define(Routine& routine, const Section& section) {
  const Section kept{section.symbol, {}, section.first_parameter, section.architecture, section.statements};
  routine.program = program_;
  routine.definition = program_->declare(
      section.symbol, {.name = routine.name},
      [cubin = cubin_, kept](flow::Code& code) { SectionLifter(code, *cubin, kept).lift(); });
  cubin_->functions[section.symbol] = routine.definition;
}

}  // namespace lastbit::sass
