// Scalar arithmetic. A row's function gets its operands zero-extended to 64 bits.
#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "targets/amdgpu/lowering.h"

namespace lastbit::amdgpu {
namespace {

using Compute = U64 (*)(U64 a, U64 b, bool& scc);

struct Row {
  const char* names;  // Without "s_". # stands for b32 and for b64.
  Compute compute;
  bool scc_if_nonzero = false;
};

I64 signed32(U64 x) { return static_cast<I32>(x); }

U64 with_carry(U64 exact, bool& scc) {
  scc = exact >> 32U != 0;
  return exact;
}

U64 with_overflow(I64 exact, bool& scc) {
  scc = exact != signed32(exact);
  return exact;
}

U64 either(bool first, U64 a, U64 b, bool& scc) {
  scc = first;
  return first ? a : b;
}

// The low bits of `place` say where the field starts, and bits 16 to 22 how wide it is.
template <class T>
U64 field_of(U64 x, U64 place, bool& /*scc*/) {
  constexpr unsigned bits = 8 * sizeof(T);
  const unsigned width = std::min<unsigned>(place >> 16U & 0x7fU, bits);
  if (width == 0) return 0;
  const auto raised = static_cast<T>(static_cast<U64>(static_cast<T>(x) >> (place % bits)) << (bits - width));
  return raised >> (bits - width);
}

U64 reversed(U64 x, unsigned bits) {
  U64 result = 0;
  for (unsigned i = 0; i < bits; ++i) result |= (x >> i & 1U) << (bits - 1 - i);
  return result;
}

const std::vector<Row> rows{
    {"mov_# movk_i32", [](U64 a, U64, bool&) { return a; }},
    {"cselect_#", [](U64 a, U64 b, bool& scc) { return scc ? a : b; }},
    {"not_#", [](U64 a, U64, bool&) { return ~a; }, true},
    {"and_#", [](U64 a, U64 b, bool&) { return a & b; }, true},
    {"or_#", [](U64 a, U64 b, bool&) { return a | b; }, true},
    {"xor_#", [](U64 a, U64 b, bool&) { return a ^ b; }, true},
    {"nand_#", [](U64 a, U64 b, bool&) { return ~(a & b); }, true},
    {"nor_#", [](U64 a, U64 b, bool&) { return ~(a | b); }, true},
    {"xnor_#", [](U64 a, U64 b, bool&) { return ~(a ^ b); }, true},
    {"andn2_# and_not1_#", [](U64 a, U64 b, bool&) { return a & ~b; }, true},
    {"andn1_# and_not0_#", [](U64 a, U64 b, bool&) { return ~a & b; }, true},
    {"orn2_# or_not1_#", [](U64 a, U64 b, bool&) { return a | ~b; }, true},
    {"orn1_# or_not0_#", [](U64 a, U64 b, bool&) { return ~a | b; }, true},
    {"add_u32 add_co_u32", [](U64 a, U64 b, bool& scc) { return with_carry(a + b, scc); }},
    {"sub_u32 sub_co_u32", [](U64 a, U64 b, bool& scc) { return with_carry(a - b, scc); }},
    {"addc_u32 add_co_ci_u32", [](U64 a, U64 b, bool& scc) { return with_carry(a + b + U64{scc}, scc); }},
    {"subb_u32 sub_co_ci_u32", [](U64 a, U64 b, bool& scc) { return with_carry(a - b - U64{scc}, scc); }},
    {"add_i32 add_co_i32 addk_i32 addk_co_i32",
     [](U64 a, U64 b, bool& scc) { return with_overflow(signed32(a) + signed32(b), scc); }},
    {"sub_i32 sub_co_i32",
     [](U64 a, U64 b, bool& scc) { return with_overflow(signed32(a) - signed32(b), scc); }},
    {"add_nc_u64", [](U64 a, U64 b, bool&) { return a + b; }},
    {"sub_nc_u64", [](U64 a, U64 b, bool&) { return a - b; }},
    {"lshl1_add_u32", [](U64 a, U64 b, bool& scc) { return with_carry((a << 1U) + b, scc); }},
    {"lshl2_add_u32", [](U64 a, U64 b, bool& scc) { return with_carry((a << 2U) + b, scc); }},
    {"lshl3_add_u32", [](U64 a, U64 b, bool& scc) { return with_carry((a << 3U) + b, scc); }},
    {"lshl4_add_u32", [](U64 a, U64 b, bool& scc) { return with_carry((a << 4U) + b, scc); }},
    {"mul_i32 mulk_i32 mul_u64", [](U64 a, U64 b, bool&) { return a * b; }},
    {"mul_hi_u32", [](U64 a, U64 b, bool&) { return a * b >> 32U; }},
    {"mul_hi_i32", [](U64 a, U64 b, bool&) -> U64 { return signed32(a) * signed32(b) >> 32; }},
    {"abs_i32", [](U64 a, U64, bool&) -> U64 { return std::abs(signed32(a)); }, true},
    {"min_u32", [](U64 a, U64 b, bool& scc) { return either(a < b, a, b, scc); }},
    {"max_u32", [](U64 a, U64 b, bool& scc) { return either(a >= b, a, b, scc); }},
    {"min_i32", [](U64 a, U64 b, bool& scc) { return either(signed32(a) < signed32(b), a, b, scc); }},
    {"max_i32", [](U64 a, U64 b, bool& scc) { return either(signed32(a) >= signed32(b), a, b, scc); }},
    {"lshl_b32", [](U64 a, U64 n, bool&) { return a << (n & 31U); }, true},
    {"lshl_b64", [](U64 a, U64 n, bool&) { return a << (n & 63U); }, true},
    {"lshr_b32", [](U64 a, U64 n, bool&) { return a >> (n & 31U); }, true},
    {"lshr_b64", [](U64 a, U64 n, bool&) { return a >> (n & 63U); }, true},
    {"ashr_i32", [](U64 a, U64 n, bool&) -> U64 { return signed32(a) >> (n & 31U); }, true},
    {"ashr_i64", [](U64 a, U64 n, bool&) -> U64 { return static_cast<I64>(a) >> (n & 63U); }, true},
    {"bfe_u32", field_of<U32>, true},
    {"bfe_i32", field_of<I32>, true},
    {"bfe_u64", field_of<U64>, true},
    {"bfe_i64", field_of<I64>, true},
    {"bfm_b32", [](U64 size, U64 at, bool&) { return ((U64{1} << (size & 31U)) - 1) << (at & 31U); }},
    {"bfm_b64", [](U64 size, U64 at, bool&) { return ((U64{1} << (size & 63U)) - 1) << (at & 63U); }},
    {"bitset0_b32", [](U64 a, U64 n, bool&) { return a & ~(U64{1} << (n & 31U)); }},
    {"bitset1_b32", [](U64 a, U64 n, bool&) { return a | U64{1} << (n & 31U); }},
    {"brev_b32", [](U64 a, U64, bool&) { return reversed(a, 32); }},
    {"brev_b64", [](U64 a, U64, bool&) { return reversed(a, 64); }},
    {"bcnt1_i32_#", [](U64 a, U64, bool&) -> U64 { return std::popcount(a); }, true},
    {"ff1_i32_# ctz_i32_#", [](U64 a, U64, bool&) -> U64 { return a == 0 ? -1 : std::countr_zero(a); }},
    {"flbit_i32_b32 clz_i32_u32",
     [](U64 a, U64, bool&) -> U64 { return a == 0 ? -1 : std::countl_zero(a) - 32; }},
    {"flbit_i32_b64 clz_i32_u64", [](U64 a, U64, bool&) -> U64 { return a == 0 ? -1 : std::countl_zero(a); }},
    {"flbit_i32 cls_i32",
     [](U64 a, U64, bool&) -> U64 {
       return static_cast<U32>(a + 1) <= 1 ? -1 : std::countl_zero<U32>(a ^ signed32(a) >> 31);
     }},
    {"sext_i32_i8", [](U64 a, U64, bool&) -> U64 { return signed32(a << 24U) >> 24; }},
    {"sext_i32_i16", [](U64 a, U64, bool&) -> U64 { return static_cast<I16>(a); }},
    {"pack_ll_b32_b16", [](U64 a, U64 b, bool&) { return (a & 0xffffU) | b << 16U; }},
    {"pack_lh_b32_b16", [](U64 a, U64 b, bool&) { return (a & 0xffffU) | (b & 0xffff0000U); }},
    {"pack_hh_b32_b16", [](U64 a, U64 b, bool&) { return a >> 16U | (b & 0xffff0000U); }},
    // A comparison's result is its condition code.
    {"cmp_eq_i32 cmp_eq_u32 cmp_eq_u64", [](U64 a, U64 b, bool&) { return U64{a == b}; }, true},
    {"cmp_lg_i32 cmp_lg_u32 cmp_lg_u64", [](U64 a, U64 b, bool&) { return U64{a != b}; }, true},
    {"cmp_lt_u32", [](U64 a, U64 b, bool&) { return U64{a < b}; }, true},
    {"cmp_le_u32", [](U64 a, U64 b, bool&) { return U64{a <= b}; }, true},
    {"cmp_gt_u32", [](U64 a, U64 b, bool&) { return U64{a > b}; }, true},
    {"cmp_ge_u32", [](U64 a, U64 b, bool&) { return U64{a >= b}; }, true},
    {"cmp_lt_i32", [](U64 a, U64 b, bool&) { return U64{signed32(a) < signed32(b)}; }, true},
    {"cmp_le_i32", [](U64 a, U64 b, bool&) { return U64{signed32(a) <= signed32(b)}; }, true},
    {"cmp_gt_i32", [](U64 a, U64 b, bool&) { return U64{signed32(a) > signed32(b)}; }, true},
    {"cmp_ge_i32", [](U64 a, U64 b, bool&) { return U64{signed32(a) >= signed32(b)}; }, true},
    {"bitcmp0_b32", [](U64 a, U64 n, bool&) { return ~a >> (n & 31U) & 1U; }, true},
    {"bitcmp1_b32", [](U64 a, U64 n, bool&) { return a >> (n & 31U) & 1U; }, true},
    {"bitcmp0_b64", [](U64 a, U64 n, bool&) { return ~a >> (n & 63U) & 1U; }, true},
    {"bitcmp1_b64", [](U64 a, U64 n, bool&) { return a >> (n & 63U) & 1U; }, true},
};

const Row& row_named(const std::string& name) {
  static const auto by_name = [] {
    std::map<std::string, const Row*> all;
    for (const Row& row : rows) {
      for (const std::string& own : split(row.names, ' ')) {
        for (const char* width : {"b32", "b64"}) all["s_" + replaced(own, "#", width)] = &row;
      }
    }
    return all;
  }();
  const auto found = by_name.find(name);
  if (found == by_name.end()) throw Unknown("");
  return *found->second;
}

// The immediate says whether a result other than zero sets the condition code.
void compute(Wave& wave, const Step& step) {
  const bool is_pair = step.destination.type == Type::b64;
  const U64 result = step.function(wave.uniform(step.sources[0]), wave.uniform(step.sources[1]), wave.scc);
  if (step.immediate != 0) wave.scc = (is_pair ? result : static_cast<U32>(result)) != 0;
  wave.set_scalar(step.destination.index, result, is_pair);
}

void save_exec_and_compute(Wave& wave, const Step& step) {
  const U64 before = wave.pair(exec);
  compute(wave, step);
  wave.set_scalar(step.mask_register, before, step.destination.type == Type::b64);
}

}  // namespace

Steps lower_scalar(const Operation& operation) {
  const std::string& name = operation.name;
  const Row& row = row_named(replaced(replaced(name, "_saveexec", ""), "cmpk", "cmp"));
  std::vector<Operand> operands(operation.sources().begin(), operation.sources().end());
  if (operands.empty() || operands.size() > 2) throw Unknown("these operands");
  Step step{.run = compute,
            .destination = {.index = null_register},
            .immediate = row.scc_if_nonzero ? 1 : 0,
            .function = row.compute};
  if (operation.writes_first) {
    const Operand& to = operand_at(operation, 0, Operand::Kind::scalar);
    step.destination = {.type = to.count == 2 && name.ends_with("64") ? Type::b64 : Type::b32,
                        .index = to.index};
    if (operation.stem == "addk" || operation.stem == "mulk" || operation.stem.starts_with("bitset"))
      operands.insert(operands.begin(), to);
    if (contains(name, "_saveexec")) {
      step.run = save_exec_and_compute;
      step.mask_register = std::exchange(step.destination.index, exec);
      operands.push_back({.kind = Operand::Kind::scalar, .index = exec, .count = to.count});
    }
  }
  // The forms with a k take a 16-bit constant, which is signed unless they compare unsigned numbers.
  if (operation.stem.ends_with('k') && operation.stem != "pack" && name.ends_with("_i32"))
    operands.back().integer = static_cast<I16>(operands.back().integer);
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const bool is_pair = operands[i].is_register() ? operands[i].count == 2 : name.ends_with("64");
    step.sources.at(i) =
        source_of(operands[i], is_pair ? (name.ends_with("i64") ? Type::i64 : Type::b64) : Type::b32);
  }
  return {step};
}

}  // namespace lastbit::amdgpu
