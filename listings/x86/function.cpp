// Follows the jumps and calls of an x86-64 function, under the System V ABI.
#include <algorithm>
#include <stdexcept>

#include "listings/opcode_table.h"
#include "listings/x86/operands.h"

namespace lastbit::x86 {
namespace {

constexpr std::array saved_by_callee{rbx, rbp, r12, r13, r14, r15};

struct MathRow {
  const char* names;  // Those for f64; an f is added for f32.
  unsigned arguments;
};

// The C library's functions whose results depend only on their arguments and the modes.
const OpcodeTable<MathRow> math_functions{
    {"sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp exp2 exp10 expm1 log log2 log10 log1p "
     "sqrt "
     "cbrt erf erfc tgamma floor ceil trunc round rint nearbyint roundeven logb",
     1},
    {"pow atan2 hypot fmod remainder fmin fmax fdim nextafter", 2},
    {"fma", 3},
};

bool never_returns(const std::string& name) {
  static const Strings names = split_words(
      "abort exit _exit __assert_fail __stack_chk_fail __cxa_throw __cxa_rethrow _Unwind_Resume "
      "_ZSt9terminatev "
      "__cxa_throw_bad_array_new_length longjmp");
  return contains(names, name) || (name.starts_with("_ZSt") && contains(name, "__throw_"));
}

bool stops(const Statement& statement) {
  return statement.mnemonic == "ud2" || statement.mnemonic == "hlt" || statement.mnemonic == "int3";
}

bool pads(const Statement& statement) {
  return statement.mnemonic == "nop" || stops(statement) || statement.operands == "ax, ax" ||
         statement.mnemonic == "data16" || statement.mnemonic == "cs";
}

Operand possibly(Operand operand) { return operand.used(Operand::Use::possible); }

class FunctionLifter {
 public:
  FunctionLifter(flow::Code& code, Module& module, std::uint64_t address)
      : function_{code, module}, code_(code), module_(module), entry_(address) {}

  void lift() {
    if (module_.at(entry_) == nullptr) return code_.gap("code that lastbit could not decode");
    find_code();
    results_ = module_.signature_of({entry_}).results;
    code_.copy({flow::frame(8)}, {general(rsp)});
    for (const General index : saved_by_callee) code_.preserved.push_back(general(index));
    code_.frame_is_shared = starts_.size() > 1;
    code_.branch({}, starts_);
    for (const auto& [address, statement] : reached_) {
      code_.begin_line({address, statement->mnemonic + " " + statement->operands, statement->locations});
      if (labels_.contains(address)) code_.label(address);
      try {
        lift_statement(*statement);
      } catch (const std::out_of_range&) {
        code_.unrecognised(statement->mnemonic);
      }
    }
  }

 private:
  [[nodiscard]] bool stays_inside(const std::optional<Destination>& to) const {
    return to && to->address && (*to->address == entry_ || !module_.is_entry(*to->address));
  }

  // After a call that does not return comes only padding, or another function.
  [[nodiscard]] bool goes_on(const Statement& statement) const {
    if (statement.mnemonic == "ret" || statement.mnemonic == "jmp" || stops(statement)) return false;
    if (statement.mnemonic != "call") return true;
    const std::optional<Destination> callee = module_.destination_of(statement);
    if (callee && never_returns(callee->name)) return false;
    const Statement* next = module_.at(statement.end);
    while (next != nullptr && pads(*next)) next = module_.at(next->end);
    return next != nullptr && next->address < module_.end_of_part(statement.address);
  }

  void note_jump_table(const Statement& statement) {
    std::optional<std::uint64_t> address;
    if (statement.mnemonic == "lea") address = module_.relative_address(statement);
    if (contains(statement.operands, "[8*") && statement.operands.ends_with(']'))
      address = Access(function_, statement).indexed_address();
    if (!address || function_.tables.contains(*address)) return;
    const std::vector<std::uint64_t> targets = module_.jump_table_at(*address);
    if (targets.empty()) return;
    function_.tables[*address] = cases_.size();
    cases_.insert(cases_.end(), targets.begin(), targets.end());
    for (const std::uint64_t target : targets) follow(target);
  }

  void follow(std::uint64_t address) {
    labels_.insert(address);
    pending_.push_back(address);
  }

  void reach() {
    while (!pending_.empty()) {
      const Statement* statement = module_.at(pending_.back());
      pending_.pop_back();
      if (statement == nullptr || !reached_.emplace(statement->address, statement).second) continue;
      if (contains(statement->operands, "ymm")) function_.widest = std::max(function_.widest, 32U);
      if (contains(statement->operands, "zmm")) function_.widest = 64;
      note_jump_table(*statement);
      if (statement->mnemonic.starts_with('j')) {
        const std::optional<Destination> to = module_.destination_of(*statement);
        if (stays_inside(to)) follow(*to->address);
      }
      if (goes_on(*statement)) pending_.push_back(statement->end);
    }
  }

  // Code that no jump reaches is where an exception lands, or a computed goto.
  void find_code() {
    for (const Statement* statement = module_.at(entry_);
         statement != nullptr && (starts_.empty() || statement->address < module_.end_of_part(entry_));
         statement = module_.at(statement->end)) {
      if (reached_.contains(statement->address) || (pads(*statement) && !starts_.empty())) continue;
      starts_.push_back(statement->address);
      follow(statement->address);
      reach();
    }
  }

  void leave_with_results() {
    const std::uint32_t widest = function_.widest;
    code_.end("return", results_.value_or(Operands{possibly(vector(0, widest)), possibly(vector(1, 16)),
                                                   possibly(general(rax)), possibly(general(rdx)),
                                                   possibly(x87(0, 2))}));
  }

  void forget_scratch_registers() {
    for (const General index : {rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11})
      code_.copy({flow::undefined(8)}, {general(index)});
    for (unsigned i = 0; i < 16; ++i)
      code_.copy({flow::undefined(function_.widest)}, {vector(i, function_.widest)});
  }

  bool call_math_function(const std::string& name) {
    const MathRow* for_f64 = math_functions.find(name);
    const MathRow* row = for_f64 == nullptr && name.ends_with('f')
                             ? math_functions.find(name.substr(0, name.size() - 1))
                             : for_f64;
    if (row == nullptr) return false;
    const std::uint32_t size = for_f64 == nullptr ? 4 : 8;
    Operands inputs;
    for (unsigned i = 0; i < row->arguments; ++i) inputs.push_back(vector(i, size));
    inputs.push_back(flow::float_modes);
    const Operand result = code_.computed({"call " + name, true}, inputs, size);
    forget_scratch_registers();
    code_.copy({result}, {vector(0, size)});
    return true;
  }

  [[nodiscard]] Operands possible_arguments() const {
    Operands all;
    for (unsigned i = 0; i < 8; ++i) all.push_back(possibly(vector(i, function_.widest)));
    // rax counts the vector arguments of a variadic function, and r10 is the chain of a nested one.
    for (const General index : {rdi, rsi, rdx, rcx, r8, r9}) all.push_back(possibly(general(index)));
    for (const General index : {rax, r10}) all.push_back(general(index).used(Operand::Use::doubtful));
    return all;
  }

  // GCC keeps values in scratch registers across the call of a function that it has seen leave them alone.
  void call(Access& x, const std::optional<Destination>& to, bool is_jump) {
    const bool is_local = to && to->address;
    if (to && !is_local && call_math_function(to->name)) return;
    // Its arguments are the text and the line of the assertion.
    if (to && to->name == "__assert_fail") return code_.effect({to->name}, {});
    const Signature signature = to ? module_.signature_of(*to) : Signature{};
    Operands inputs = signature.arguments.value_or(possible_arguments());
    if (!to) inputs.insert(inputs.begin(), x.read(0));
    if (to) {
      flow::Program& program = code_.program();
      inputs.insert(inputs.begin(), flow::symbol(is_local ? module_.function_at(program, *to->address)
                                                          : program.external(to->name)));
    }
    for (const General index : saved_by_callee) {
      if (code_.frame_is_shared) inputs.push_back(possibly(general(index)));
    }
    const Operands results = signature.results.value_or(
        Operands{vector(0, function_.widest), vector(1, 16), general(rax), general(rdx), x87(0, 2)});
    const Operand returned = code_.temporary(flow::size_of(results));
    const Operand stack = code_.sum({{general(rsp)}, {flow::number(is_jump ? 8 : 0, 8)}}, 8);
    // What a result register held may be what it holds afterwards.
    if (is_local && signature.arguments && !signature.results)
      std::ranges::transform(results, std::back_inserter(inputs), possibly);
    code_.call(inputs, {returned}, signature.arguments ? Operand{} : stack);
    if (!is_local) forget_scratch_registers();
    if (!results.empty()) code_.copy({returned}, results);
  }

  // A switch adds an entry of its table to the table's address, or has addresses in its table.
  [[nodiscard]] bool is_switch(const Statement& statement) const {
    if (cases_.empty()) return false;
    if (contains(statement.operands, "[")) return contains(statement.operands, "[8*");
    auto earlier = reached_.find(statement.address);
    for (int i = 0; i < 16 && earlier != reached_.begin(); ++i) {
      const Statement& before = *(--earlier)->second;
      if (!before.operands.starts_with(statement.operands + ",")) continue;
      return before.mnemonic == "add" || before.mnemonic == "lea" || contains(before.operands, "[8*");
    }
    return false;
  }

  void jump(Access& x, const Statement& statement) {
    const std::optional<Destination> to = module_.destination_of(statement);
    if (stays_inside(to)) return code_.jump(*to->address);
    if (!to && is_switch(statement)) return code_.branch({x.read(0)}, cases_);
    if (!to && (starts_.size() > 1 || !cases_.empty())) check_tail_call(statement);
    call(x, to, true);
    leave_with_results();
  }

  // Where a function has code that only a computed jump may reach, such a jump may not be a call.
  void check_tail_call(const Statement& statement) {
    const auto own = reached_.find(statement.address);
    const bool follows_epilogue =
        own != reached_.begin() &&
        std::any_of(std::prev(own, std::min<long>(4, std::distance(reached_.begin(), own))), own,
                    [](const auto& entry) {
                      return entry.second->mnemonic == "pop" || entry.second->operands.starts_with("rsp,");
                    });
    if (!follows_epilogue) code_.gap("a computed jump that lastbit cannot follow");
  }

  bool lift_control(Access& x, const Statement& statement) {
    const std::string& name = statement.mnemonic;
    if (name == "ret") {
      leave_with_results();
    } else if (name == "call") {
      call(x, module_.destination_of(statement), false);
    } else if (name == "jmp") {
      jump(x, statement);
    } else if (const auto condition =
                   name.starts_with('j') ? condition_named(code_, name.substr(1)) : std::nullopt) {
      const flow::Label not_taken = code_.fresh_label();
      code_.branch_if(condition->first, !condition->second, not_taken);
      jump(x, statement);
      code_.label(not_taken);
    } else {
      return stops(statement);
    }
    return true;
  }

  void lift_statement(const Statement& statement) {
    Access x(function_, statement);
    if (contains(statement.prefixes, "lock")) code_.effect({"lock"}, {});
    const bool is_known =
        lift_integer(x) || lift_shuffle(x) || lift_vector(x) || lift_x87(x) || lift_control(x, statement);
    if (!is_known || !x.is_understood) code_.unrecognised(statement.mnemonic);
    if (statement.mnemonic == "ret" || statement.mnemonic == "jmp") return;
    if (!goes_on(statement)) {
      code_.end("stop");
    } else if (!reached_.contains(statement.end)) {
      code_.gap("code that lastbit could not decode");
    }
  }

  Function function_;
  flow::Code& code_;
  Module& module_;
  std::uint64_t entry_;
  std::optional<Operands> results_;
  std::map<std::uint64_t, const Statement*> reached_;
  std::set<std::uint64_t> labels_;
  std::vector<std::uint64_t> pending_;
  std::vector<flow::Label> starts_;
  std::vector<flow::Label> cases_;  // Of all its switches.
};

}  // namespace

void lift_function(flow::Code& code, Module& module, std::uint64_t address) {
  FunctionLifter(code, module, address).lift();
}

}  // namespace lastbit::x86
