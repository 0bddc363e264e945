// What the x87 instructions read and write. Pushing and popping copy the whole stack.
#include "listings/opcode_table.h"
#include "listings/x86/operands.h"

namespace lastbit::x86 {
namespace {

struct X87Row {
  const char* names;
  void (*lift)(Access&, const X87Row&);
  unsigned pops = 0;
  unsigned reads = 1;  // From the top of the stack, where no operand says.
  unsigned pushes = 0;
};

void push_x87(Access& x, Operand value) { x.code.copy({value, x87(0, 7)}, {x87(0, 8)}); }

void pop_x87(Access& x) { x.code.copy({x87(1, 7), flow::undefined(x87_bytes)}, {x87(0, 8)}); }

Operand x87_operation(Access& x, const std::string& name, Operands inputs, std::uint32_t size = x87_bytes) {
  inputs.push_back(flow::float_modes);
  return x.code.computed({"x87 " + name, true}, inputs, size);
}

bool has_integer_operand(const Access& x) { return x.name.starts_with("fi"); }

Operand extended(Access& x, std::size_t index) {
  const Operand value = x.read(index);
  if (value.size >= 10) return x.widened(value, x87_bytes);
  return x87_operation(x, has_integer_operand(x) ? "from an integer" : "widen", {value});
}

void load_x87(Access& x, const X87Row& /*row*/) { push_x87(x, extended(x, 0)); }

void store_x87(Access& x, const X87Row& /*row*/) {
  if (x[0].size >= 10) return x.write(0, x87(0).part(0, x[0].size));
  x.write(0, x87_operation(x, x.name == "fisttp" ? x.name : x.name.substr(0, 3), {x87(0)}, x[0].size));
}

void x87_arithmetic(Access& x, const X87Row& row) {
  const std::string name = x.name.substr(0, x.name.size() - row.pops);
  if (x.count() == 2) return x.write(0, x87_operation(x, name, {x.read(0), x.read(1)}));
  x.code.copy({x87_operation(x, name, {x87(0), extended(x, 0)})}, {x87(0)});
}

// Replaces the top of the stack with its results.
void x87_function(Access& x, const X87Row& row) {
  const Operand results = x87_operation(x, x.name, {x87(0, row.reads)}, x87_bytes * (row.pushes + 1));
  for (unsigned i = 0; i < row.reads; ++i) pop_x87(x);
  for (unsigned i = 0; i < row.pushes; ++i) push_x87(x, results.part(i * x87_bytes, x87_bytes));
  x.code.copy({results.part(row.pushes * x87_bytes, 4)}, {x87_status});
}

void x87_constant(Access& x, const X87Row& /*row*/) { push_x87(x, x87_operation(x, x.name, {})); }

void x87_exchange(Access& x, const X87Row& /*row*/) {
  const Operand other = x.count() == 0 ? x87(1) : x[x.last()].place;
  x.code.copy({x87(0), other}, {other, x87(0)});
}

void x87_compare(Access& x, const X87Row& /*row*/) {
  const Operands inputs{x87(0), x.count() == 0 ? x87(1) : extended(x, x.last())};
  const bool sets_flags = x.name.ends_with('i');
  x.code.copy({x87_operation(x, "compare", inputs, sets_flags ? 8 : 4)},
              sets_flags ? Operands{carry_flag, other_flags} : Operands{x87_status});
}

void x87_choose(Access& x, const X87Row& /*row*/) {
  x.write(0, x.code.computed({x.name}, {x.read(0), x.read(1), carry_flag, other_flags}, x87_bytes));
}

void x87_read_status(Access& x, const X87Row& /*row*/) {
  x.write(0, x.code.computed({x.name}, {x87_status, flow::float_modes}, x[0].size));
}

void x87_environment(Access& x, const X87Row& /*row*/) {
  Operands inputs{flow::float_modes};
  if (x.count() != 0) inputs.push_back(x.address(0));
  x.code.effect({x.name}, inputs, {flow::float_modes, x87_status});
}

const OpcodeTable<X87Row> x87_opcodes{
    {"fld fild", load_x87},
    {"fldz fld1 fldpi fldl2e fldl2t fldlg2 fldln2", x87_constant},
    {"fst fist", store_x87},
    {"fstp fistp fisttp", store_x87, 1},
    {"fadd fsub fsubr fmul fdiv fdivr fiadd fisub fisubr fimul fidiv fidivr", x87_arithmetic},
    {"faddp fsubp fsubrp fmulp fdivp fdivrp", x87_arithmetic, 1},
    {"fchs fabs fsqrt frndint f2xm1 fsin fcos", x87_function, 0, 1, 1},
    {"fxtract fsincos fptan", x87_function, 0, 1, 2},
    {"fyl2x fyl2xp1 fpatan", x87_function, 0, 2, 1},
    {"fscale fprem fprem1", x87_function, 0, 2, 2},
    {"fxam ftst", x87_function, 0, 1, 1},
    {"ffreep", x87_function, 0, 1, 0},
    {"fxch", x87_exchange},
    {"fcom fucom fcomi fucomi", x87_compare},
    {"fcomp fucomp fcompi fucompi", x87_compare, 1},
    {"fcompp fucompp", x87_compare, 2},
    {"fcmovb fcmovbe fcmove fcmovu fcmovnb fcmovnbe fcmovne fcmovnu", x87_choose},
    {"fnstsw", x87_read_status},
    {"fnstenv fldenv fnclex fninit", x87_environment},
};

}  // namespace

bool lift_x87(Access& access) {
  const X87Row* row = x87_opcodes.find(access.name);
  if (row == nullptr) return false;
  row->lift(access, *row);
  for (unsigned i = 0; i < row->pops; ++i) pop_x87(access);
  return true;
}

}  // namespace lastbit::x86
