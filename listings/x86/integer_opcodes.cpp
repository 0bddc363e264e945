// What the general-purpose and mask instructions read and write, after volume 2 of Intel's manual.

#include "listings/opcode_table.h"
#include "listings/x86/operands.h"

namespace lastbit::x86 {
namespace {

using flow::number;

void nothing(Access& /*access*/) {}

void move(Access& x) { x.write(0, x.read(1, x[1].is(Argument::Kind::immediate) ? x[0].size : 0)); }

void move_mask(Access& x) { x.write(0, x.read(1, 1U << std::string_view("bwdq").find(x.name.back()))); }

Operand sign_of(Access& x, Operand value, std::uint32_t size) {
  return x.code.computed({"sign"}, {value}, size);
}

void extend_sign(Access& x) {
  const Operand value = x.read(1);
  x.write(
      0, x[0].size <= value.size ? value : x.code.joined({value, sign_of(x, value, x[0].size - value.size)}));
}

template <std::uint32_t size, General to>
void extend_accumulator(Access& x) {
  const Operand sign = sign_of(x, general(rax, size), size);
  x.write_general(to, to == rax ? x.code.joined({general(rax, size), sign}) : sign);
}

void load_address(Access& x) {
  if (x[0].size != 4) return x.write(0, x.address(1).part(0, x[0].size));
  std::vector<flow::Term> terms = x[1].terms;
  // Only the low halves matter, which makes it the same as an addition.
  for (flow::Term& term : terms) term.value = term.value.part(0, 4);
  const bool is_small = !x[1].is_relative && !terms.empty() && !x.has_symbol(1);
  terms.push_back({number(x[1].number, 4)});
  x.write(0, is_small ? x.code.sum(terms, 4) : x.address(1).part(0, 4));
}

template <int sign, bool writes>
void add(Access& x) {
  const Operand a = x.read(0);
  const Operand b = x.read(1, a.size);
  x.set_flags(sign > 0 ? "add" : "sub", {a, b});
  if (writes) x.write(0, x.code.sum({{a}, {b, sign}}, a.size));
}

template <int sign>
void count_by_one(Access& x) {
  const Operand a = x.read(0);
  x.code.compute({sign > 0 ? "flags of add" : "flags of sub"}, {a, number(1, a.size)},
                 {x.code.temporary(4), other_flags});
  x.write(0, x.code.sum({{a}, {number(1, a.size), sign}}, a.size));
}

void negate(Access& x) {
  const Operand a = x.read(0);
  x.set_flags("sub", {number(0, a.size), a});
  x.write(0, x.code.sum({{a, -1}}, a.size));
}

template <flow::Meaning meaning, bool writes>
void logic(Access& x) {
  const Operand a = x.read(0);
  // Aligning the stack moves it down by some amount, to where nothing lies yet.
  if (meaning == flow::Meaning::bit_and && writes && x[0].place == general(rsp) && x[1].number < 0)
    return x.write(0, x.code.sum({{a}, {number(1U << 20U, 8), -1}}, 8));
  const Operand result = x.code.computed(flow::logic_operator(meaning), {a, x.read(1, a.size)}, a.size);
  x.set_flags("sub", {result, number(0, a.size)});
  if (writes) x.write(0, result);
}

Operands sources(Access& x, std::size_t first) {
  Operands all;
  for (std::size_t i = first; i < x.count(); ++i)
    all.push_back(x.read(i, x[i].is(Argument::Kind::immediate) ? x[0].size : 0));
  return all;
}

enum class Flags : std::uint8_t { kept, written, updated };

// The first operand becomes a function of the operands from `first` on.
template <std::size_t first, Flags flags>
void operate(Access& x) {
  Operands inputs = sources(x, first);
  if (x.name == "sbb" && x.are_one_register(0, 1)) inputs.clear();
  if (flags == Flags::updated) inputs.push_back(x.name == "adox" ? other_flags : carry_flag);
  const Operand result = x.code.computed({x.name}, inputs, x[0].size);
  if (flags == Flags::updated && x.name != "adc" && x.name != "sbb")
    inputs.insert(inputs.end(), {carry_flag, other_flags});
  if (flags != Flags::kept) x.set_flags(x.name, inputs);
  x.write(0, result);
}

void rotate(Access& x) {
  Operands inputs = sources(x, 0);
  const Operand result = x.code.computed({x.name}, inputs, x[0].size);
  inputs.push_back(other_flags);
  x.set_flags(x.name, inputs);
  x.write(0, result);
}

void shift(Access& x) {
  if (x.count() == 2 && !x[1].is(Argument::Kind::immediate)) return operate<0, Flags::written>(x);
  const Operand a = x.read(0);
  const unsigned bits = x.count() == 1 ? 1 : x[1].number & (a.size == 8 ? 63 : 31);
  const Operands inputs{a, number(bits, 1)};
  if (bits != 0) x.set_flags(x.name, inputs);
  // Compilers pack two floats into a register by shifts of 32.
  if (x.name == "shr" && bits % 8 == 0 && bits / 8 < a.size)
    return x.write(0, x.widened(a.part(bits / 8, a.size - (bits / 8)), a.size));
  if (x.name == "shl") return x.write(0, x.code.sum({{a, static_cast<std::int64_t>(1ULL << bits)}}, a.size));
  x.write(0, x.code.computed({x.name}, inputs, a.size));
}

void test_only(Access& x) { x.set_flags(x.name, sources(x, 0)); }

void test_bit(Access& x) { x.code.compute({x.name}, sources(x, 0), {carry_flag}); }

void use_accumulator(Access& x) {
  const std::uint32_t size = x[0].size;
  Operands inputs{x.read(0), general(rax, size)};
  if (x.name.ends_with("div")) inputs.push_back(size == 1 ? general(rax, 2) : general(rdx, size));
  const Operand both = x.code.computed({"wide " + x.name}, inputs, 2 * size);
  x.set_flags(x.name, inputs);
  x.write_general(rax, size == 1 ? both : both.part(0, size));
  if (size != 1) x.write_general(rdx, both.part(size, size));
}

void multiply(Access& x) {
  if (x.count() == 1) return use_accumulator(x);
  const Operands inputs = sources(x, x.count() - 2);
  x.set_flags(x.name, inputs);
  x.write(0, x[x.last()].is(Argument::Kind::immediate)
                 ? x.code.sum({{inputs[0], x[x.last()].number}}, x[0].size)
                 : x.code.computed({.name = x.name, .commuting = 2}, inputs, x[0].size));
}

void multiply_without_flags(Access& x) {
  const std::uint32_t size = x[0].size;
  const Operand both = x.code.computed({"wide mul"}, {x.read(2), general(rdx, size)}, 2 * size);
  x.write(1, both.part(0, size));
  x.write(0, both.part(size, size));
}

void fence(Access& x) { x.code.effect({x.name}, {}); }

void exchange(Access& x) {
  const bool is_atomic = x[0].is(Argument::Kind::memory) || x[1].is(Argument::Kind::memory);
  if (is_atomic) fence(x);
  const Operand a = x.code.joined({x.read(0)});
  const Operand b = x.code.joined({x.read(1)});
  if (x.name == "xadd") x.set_flags("add", {a, b});
  const Operand first = x.name == "xadd" ? x.code.sum({{a}, {b}}, a.size) : b;
  // The register may be part of the address.
  if (x[1].is(Argument::Kind::memory)) x.write(1, a);
  x.write(0, first);
  if (!x[1].is(Argument::Kind::memory)) x.write(1, a);
}

void compare_and_exchange(Access& x) {
  const Operand old = x.code.joined({x.read(0)});
  x.set_flags("sub", {general(rax, old.size), old});
  x.write(0, x.code.computed({x.name}, {old, general(rax, old.size), x.read(1)}, old.size));
  x.write_general(rax, old);
}

void move_stack_pointer(Access& x, std::int64_t bytes) {
  x.write_general(rsp, x.code.sum({{general(rsp)}, {number(bytes, 8)}}, 8));
}

void push(Access& x) {
  const Operand value = x.code.joined({x.read(0)});
  move_stack_pointer(x, -std::int64_t{value.size});
  x.code.store(flow::global_memory, general(rsp), value);
}

void pop(Access& x) {
  const Operand value = x.code.load(flow::global_memory, general(rsp), x[0].size);
  move_stack_pointer(x, value.size);
  x.write(0, value);
}

void leave(Access& x) {
  x.write_general(rsp, general(rbp));
  x.write_general(rbp, x.code.load(flow::global_memory, general(rsp), 8));
  move_stack_pointer(x, 8);
}

void string_operation(Access& x) {
  Operands registers{general(rdi)};
  const bool has_source = x.name.starts_with("movs") || x.name.starts_with("cmps");
  if (has_source) registers.push_back(general(rsi));
  if (contains(x.prefixes, "rep")) registers.push_back(general(rcx));
  Operands inputs = registers;
  if (!has_source) inputs.push_back(general(rax, x[0].size));
  if (x.name.starts_with("cmps") || x.name.starts_with("scas"))
    registers.insert(registers.end(), {carry_flag, other_flags});
  x.code.effect({x.prefixes + " " + x.name}, inputs, registers);
}

void ask_the_machine(Access& x) {
  Operands inputs;
  Operands outputs{general(rax), general(rdx)};
  if (x.name == "xgetbv") inputs = {general(rcx, 4)};
  if (x.name == "rdtscp" || x.name == "cpuid") outputs.push_back(general(rcx));
  if (x.name == "cpuid") outputs.push_back(general(rbx));
  if (x.name == "cpuid") inputs = {general(rax, 4), general(rcx, 4)};
  x.code.effect({x.name}, inputs, outputs);
}

void system_call(Access& x) {
  Operands inputs{general(rax)};
  for (const General index : {rdi, rsi, rdx, r10, r8, r9})
    inputs.push_back(general(index).used(Operand::Use::possible));
  x.code.effect({x.name}, inputs, {general(rax), general(rcx), general(r11)});
}

struct IntegerRow {
  const char* names;
  void (*lift)(Access&);
};

const OpcodeTable<IntegerRow> integer_opcodes{
    {"nop endbr64 pause wait data16 rex64 cs ds prefetcht0 prefetcht1 prefetcht2 prefetchnta prefetchw",
     nothing},
    {"mov movabs movzx movnti", move},
    {"kmovb kmovw kmovd kmovq", move_mask},
    {"movsx movsxd", extend_sign},
    {"cbw", extend_accumulator<1, rax>},
    {"cwde", extend_accumulator<2, rax>},
    {"cdqe", extend_accumulator<4, rax>},
    {"cwd", extend_accumulator<2, rdx>},
    {"cdq", extend_accumulator<4, rdx>},
    {"cqo", extend_accumulator<8, rdx>},
    {"lea", load_address},
    {"add", add<1, true>},
    {"sub", add<-1, true>},
    {"cmp", add<-1, false>},
    {"inc", count_by_one<1>},
    {"dec", count_by_one<-1>},
    {"neg", negate},
    {"and", logic<flow::Meaning::bit_and, true>},
    {"test", logic<flow::Meaning::bit_and, false>},
    {"or", logic<flow::Meaning::bit_or, true>},
    {"xor", logic<flow::Meaning::bit_xor, true>},
    {"shl shr sar", shift},
    {"rol ror btc btr bts", rotate},
    {"not bswap crc32", operate<0, Flags::kept>},
    {"shld shrd bsf bsr", operate<0, Flags::written>},
    {"adc sbb rcl rcr adcx adox", operate<0, Flags::updated>},
    {"popcnt lzcnt tzcnt andn bextr blsi blsmsk blsr bzhi", operate<1, Flags::written>},
    {"shlx shrx sarx rorx pdep pext movbe kunpckbw kunpckwd kunpckdq kandb kandw kandd kandq kandnb kandnw "
     "kandnd "
     "kandnq korb korw kord korq kxorb kxorw kxord kxorq kxnorb kxnorw kxnord kxnorq knotb knotw knotd knotq "
     "kaddb kaddw kaddd kaddq kshiftlb kshiftlw kshiftld kshiftlq kshiftrb kshiftrw kshiftrd kshiftrq",
     operate<1, Flags::kept>},
    {"kortestb kortestw kortestd kortestq ktestb ktestw ktestd ktestq", test_only},
    {"bt", test_bit},
    {"mul div idiv", use_accumulator},
    {"imul", multiply},
    {"mulx", multiply_without_flags},
    {"xchg xadd", exchange},
    {"cmpxchg", compare_and_exchange},
    {"push", push},
    {"pop", pop},
    {"leave", leave},
    {"lock mfence lfence sfence cld std", fence},
    {"movsb movsw movsq stosb stosw stosd stosq scasb cmpsb", string_operation},
    {"cpuid xgetbv rdtsc rdtscp", ask_the_machine},
    {"syscall", system_call},
};

bool lift_conditional(Access& x) {
  const bool sets = x.name.starts_with("set");
  if (!sets && !x.name.starts_with("cmov")) return false;
  const auto condition = condition_named(x.code, x.name.substr(sets ? 3 : 4));
  if (!condition) return false;
  Operands inputs{condition->first, sets ? number(1, 1) : x.read(1), sets ? number(0, 1) : x.read(0)};
  if (condition->second) std::swap(inputs[1], inputs[2]);
  x.write(0, x.code.computed({"choose"}, inputs, x[0].size));
  return true;
}

}  // namespace

bool lift_integer(Access& access) {
  if (access.is_vex) return false;
  // Two instructions have this name.
  const bool moves_string =
      access.name == "movsd" && access[0].is(Argument::Kind::memory) && access[1].is(Argument::Kind::memory);
  const IntegerRow* row = integer_opcodes.find(moves_string ? "movsb" : access.name);
  if (row != nullptr) row->lift(access);
  return row != nullptr || lift_conditional(access);
}

}  // namespace lastbit::x86
