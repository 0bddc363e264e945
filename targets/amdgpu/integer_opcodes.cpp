// Vector instructions on integers and bits. A name that ends in +clamp is the saturating form.
#include <limits>

#include "targets/amdgpu/opcodes.h"

namespace lastbit::amdgpu {
namespace {

template <class T, class Wide>
T saturated(Wide x) {
  return static_cast<T>(std::clamp<Wide>(x, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

U32 low24(U32 x) { return x & 0xffffffU; }
I32 low24(I32 x) { return static_cast<I32>(static_cast<U32>(x) << 8U) >> 8; }

// Vector units have no instruction for it, but they can convert to a float and read the exponent.
U32 highest_bit(U32 x) {
  const auto lone = static_cast<I32>((x & ~(x >> 1U)) >> 1U);
  return choose(x == 1, 0U, static_cast<U32>(exponent_field(static_cast<float>(lone)) - 126));
}
U32 leading_zeros(U32 x) { return choose(x == 0, ~0U, 31 - highest_bit(x)); }

// Selectors 0 to 7 pick a byte, 8 to 11 spread the sign of an odd one, 12 gives zeros and the rest ones.
U32 permuted_byte(U32 high, U32 low, U32 selector) {
  const U32 place = choose(selector < 8, selector, (2 * selector) - 15);
  const U32 byte = choose((place & 4U) != 0, high, low) >> (8 * (place & 3U)) & 0xffU;
  return choose(selector < 8, byte, choose((selector > 12) | ((selector < 12) & (byte > 0x7f)), 0xffU, 0U));
}

void add_logic(Opcodes& t) {
  t.add("v_mov_b32 v_accvgpr_read_b32 v_accvgpr_write_b32 v_accvgpr_mov_b32",
        each_lane([](U32 a) { return a; }));
  t.add("v_mov_b16", each_lane([](U16 a) { return a; }));
  t.add("v_mov_b64", each_lane([](U64 a) { return a; }));
  t.add("v_cndmask_b32", each_lane([](U32 a, U32 b, bool second) { return choose(second, b, a); }));
  t.add("v_cndmask_b16", each_lane([](U16 a, U16 b, bool second) { return second ? b : a; }));
  t.add("v_not_b32", each_lane([](U32 a) { return ~a; }));
  t.add("v_and_b32", each_lane([](U32 a, U32 b) { return a & b; }));
  t.add("v_or_b32", each_lane([](U32 a, U32 b) { return a | b; }));
  t.add("v_xor_b32", each_lane([](U32 a, U32 b) { return a ^ b; }));
  t.add("v_xnor_b32", each_lane([](U32 a, U32 b) { return ~(a ^ b); }));
  t.add("v_not_b16", each_lane([](U16 a) -> U16 { return ~a; }));
  t.add("v_and_b16", each_lane([](U16 a, U16 b) -> U16 { return a & b; }));
  t.add("v_or_b16", each_lane([](U16 a, U16 b) -> U16 { return a | b; }));
  t.add("v_xor_b16", each_lane([](U16 a, U16 b) -> U16 { return a ^ b; }));
  t.add("v_or3_b32", each_lane([](U32 a, U32 b, U32 c) { return a | b | c; }));
  t.add("v_xor3_b32", each_lane([](U32 a, U32 b, U32 c) { return a ^ b ^ c; }));
  t.add("v_and_or_b32", each_lane([](U32 a, U32 b, U32 c) { return (a & b) | c; }));
  t.add("v_bfi_b32", each_lane([](U32 mask, U32 a, U32 b) { return (mask & a) | (~mask & b); }));
  // The immediate is a truth table, in which the first operand is the highest bit of the index.
  const auto by_table = []<class T>(T) {
    return each_lane([](Rules rules, T a, T b, T c) {
      const auto pick = [](U32 by, U32 set, U32 clear) { return (by & set) | (~by & clear); };
      const auto last = [&](U32 at) {
        return pick(c, -(rules.immediate >> (at + 1) & 1U), -(rules.immediate >> at & 1U));
      };
      return static_cast<T>(pick(a, pick(b, last(6), last(4)), pick(b, last(2), last(0))));
    });
  };
  t.add("v_bitop3_b32", by_table(U32{}));
  t.add("v_bitop3_b16", by_table(U16{}));
}

void add_shifts_and_fields(Opcodes& t) {
  t.add("v_lshlrev_b32", each_lane([](U32 n, U32 a) { return a << (n & 31U); }));
  t.add("v_lshrrev_b32", each_lane([](U32 n, U32 a) { return a >> (n & 31U); }));
  t.add("v_ashrrev_i32", each_lane([](U32 n, I32 a) { return a >> (n & 31U); }));
  t.add("v_lshlrev_b16", each_lane([](U16 n, U16 a) -> U16 { return U32{a} << (n & 15U); }));
  t.add("v_lshrrev_b16", each_lane([](U16 n, U16 a) -> U16 { return U32{a} >> (n & 15U); }));
  t.add("v_ashrrev_i16", each_lane([](U16 n, I16 a) { return static_cast<I16>(a >> (n & 15U)); }));
  t.add("v_lshlrev_b64", each_lane([](U32 n, U64 a) { return a << U64{n & 63U}; }));
  t.add("v_lshrrev_b64", each_lane([](U32 n, U64 a) { return a >> U64{n & 63U}; }));
  t.add("v_ashrrev_i64", each_lane([](U32 n, I64 a) { return a >> U64{n & 63U}; }));
  t.add("v_lshl_or_b32", each_lane([](U32 a, U32 n, U32 c) { return a << (n & 31U) | c; }));
  t.add("v_lshl_add_u32", each_lane([](U32 a, U32 n, U32 c) { return (a << (n & 31U)) + c; }));
  t.add("v_add_lshl_u32", each_lane([](U32 a, U32 b, U32 n) { return (a + b) << (n & 31U); }));
  t.add("v_lshl_add_u64", each_lane([](U64 a, U32 n, U64 c) { return (a << U64{n & 7U}) + c; }));
  t.add("v_alignbit_b32",
        each_lane([](U32 high, U32 low, U32 n) { return low >> (n & 31U) | high << 1U << (~n & 31U); }));
  t.add("v_alignbyte_b32", each_lane([](U32 high, U32 low, U32 n) {
          return low >> (8 * n & 31U) | high << 1U << (~(8 * n) & 31U);
        }));
  t.add("v_bfm_b32", each_lane([](U32 size, U32 at) { return ((1U << (size & 31U)) - 1) << (at & 31U); }));
  t.add("v_bfe_u32",
        each_lane([](U32 a, U32 at, U32 size) { return a >> (at & 31U) & ((1U << (size & 31U)) - 1); }));
  t.add("v_bfe_i32", each_lane([](I32 a, U32 at, U32 size) {
          const U32 above = 1U << (size & 31U);
          return ((static_cast<U32>(a >> (at & 31U)) & (above - 1)) ^ above / 2) - (above / 2);
        }));
  t.add("v_perm_b32", each_lane([](U32 high, U32 low, U32 selectors) {
          const auto byte = [&](U32 at) { return permuted_byte(high, low, selectors >> at & 0xffU) << at; };
          return byte(0) | byte(8) | byte(16) | byte(24);
        }));
  t.add("v_bfrev_b32", each_lane([](U32 a) {
          a = (a >> 1U & 0x55555555U) | (a & 0x55555555U) << 1U;
          a = (a >> 2U & 0x33333333U) | (a & 0x33333333U) << 2U;
          return __builtin_bswap32((a >> 4U & 0x0f0f0f0fU) | (a & 0x0f0f0f0fU) << 4U);
        }));
  t.add("v_ffbh_u32 v_clz_i32_u32", each_lane([](U32 a) { return leading_zeros(a); }));
  t.add("v_ffbh_i32 v_cls_i32",
        each_lane([](I32 a) { return leading_zeros(static_cast<U32>(a ^ a >> 31)); }));
  t.add("v_ffbl_b32 v_ctz_i32_b32",
        each_lane([](U32 a) { return choose(a == 0, ~0U, highest_bit(a & -a)); }));
  t.add("v_bcnt_u32_b32", each_lane([](U32 a, U32 b) { return std::popcount(a) + b; }));
  // The last operand is the lane's own number.
  t.add("v_mbcnt_lo_u32_b32", each_lane([](U32 a, U32 b, U32 lane) {
          return std::popcount(a & ((U64{1} << (lane & 63U)) - 1)) + b;
        }));
  t.add("v_mbcnt_hi_u32_b32", each_lane([](U32 a, U32 b, U32 lane) {
          return std::popcount(a & ((U64{1} << (lane & 63U)) - 1) >> 32U) + b;
        }));
  t.add("v_pack_b32_f16", each_lane([](Half low, Half high) { return bits_of(low) | bits_of(high) << 16U; }));
  t.add("v_cvt_u32_u16", each_lane([](U16 a) { return U32{a}; }));
  t.add("v_cvt_i32_i16", each_lane([](I16 a) { return I32{a}; }));
  t.add("v_cvt_pk_u16_u32",
        each_lane([](U32 low, U32 high) { return std::min(low, 0xffffU) | std::min(high, 0xffffU) << 16U; }));
  t.add("v_cvt_pk_i16_i32", each_lane([](I32 low, I32 high) {
          return static_cast<U16>(saturated<I16>(low)) | U32{static_cast<U16>(saturated<I16>(high))} << 16U;
        }));
}

Flagged<U32> sum_with_carry(U32 a, U32 b, bool carry) {
  const U32 sum = a + b + U32{carry};
  return {sum, ((a & b) | ((a | b) & ~sum)) >> 31U != 0};
}

Flagged<U32> difference_with_borrow(U32 a, U32 b, bool borrow) {
  const U32 difference = a - b - U32{borrow};
  return {difference, ((~a & b) | ((~a | b) & difference)) >> 31U != 0};
}

void add_sums(Opcodes& t) {
  t.add("v_add_u32 v_add_i32", each_lane([](U32 a, U32 b) { return a + b; }));
  t.add("v_sub_u32 v_sub_i32", each_lane([](U32 a, U32 b) { return a - b; }));
  t.add("v_subrev_u32", each_lane([](U32 a, U32 b) { return b - a; }));
  t.add("v_add_u16 v_add_i16", each_lane([](U16 a, U16 b) -> U16 { return a + b; }));
  t.add("v_sub_u16 v_sub_i16", each_lane([](U16 a, U16 b) -> U16 { return a - b; }));
  t.add("v_subrev_u16", each_lane([](U16 a, U16 b) -> U16 { return b - a; }));
  t.add("v_add3_u32", each_lane([](U32 a, U32 b, U32 c) { return a + b + c; }));
  t.add("v_xad_u32", each_lane([](U32 a, U32 b, U32 c) { return (a ^ b) + c; }));
  t.add("v_sad_u32", each_lane([](U32 a, U32 b, U32 c) { return std::max(a, b) - std::min(a, b) + c; }));
  t.add("v_add_co_u32", each_lane([](U32 a, U32 b) { return sum_with_carry(a, b, false); }));
  t.add("v_sub_co_u32", each_lane([](U32 a, U32 b) { return difference_with_borrow(a, b, false); }));
  t.add("v_subrev_co_u32", each_lane([](U32 a, U32 b) { return difference_with_borrow(b, a, false); }));
  t.add("v_addc_co_u32 v_add_co_ci_u32",
        each_lane([](U32 a, U32 b, bool c) { return sum_with_carry(a, b, c); }));
  t.add("v_subb_co_u32 v_sub_co_ci_u32",
        each_lane([](U32 a, U32 b, bool c) { return difference_with_borrow(a, b, c); }));
  t.add("v_subbrev_co_u32 v_subrev_co_ci_u32",
        each_lane([](U32 a, U32 b, bool c) { return difference_with_borrow(b, a, c); }));
  t.add("v_add_co_u32+clamp",
        each_lane([](U32 a, U32 b) { return Flagged<U32>{a + std::min(b, ~a), b > ~a}; }));
  t.add("v_sub_co_u32+clamp",
        each_lane([](U32 a, U32 b) { return Flagged<U32>{a - std::min(a, b), b > a}; }));
}

void add_products(Opcodes& t) {
  t.add("v_mul_lo_u32", each_lane([](U32 a, U32 b) { return a * b; }));
  t.add("v_mul_hi_u32", each_lane([](U32 a, U32 b) { return static_cast<U32>(U64{a} * b >> 32U); }));
  t.add("v_mul_hi_i32", each_lane([](I32 a, I32 b) { return static_cast<I32>(I64{a} * b >> 32); }));
  t.add("v_mul_lo_u16", each_lane([](U16 a, U16 b) -> U16 { return U32{a} * b; }));
  t.add("v_mad_u16 v_mad_i16 v_mad_legacy_u16",
        each_lane([](U16 a, U16 b, U16 c) -> U16 { return (U32{a} * b) + c; }));
  t.add("v_mad_u32_u16", each_lane([](U16 a, U16 b, U32 c) { return (U32{a} * b) + c; }));
  t.add("v_mad_i32_i16", each_lane([](I16 a, I16 b, U32 c) { return static_cast<U32>(a * b) + c; }));
  t.add("v_mul_u32_u24", each_lane([](U32 a, U32 b) { return low24(a) * low24(b); }));
  t.add("v_mul_i32_i24", each_lane([](I32 a, I32 b) { return static_cast<U32>(I64{low24(a)} * low24(b)); }));
  t.add("v_mul_hi_u32_u24",
        each_lane([](U32 a, U32 b) { return static_cast<U32>(U64{low24(a)} * low24(b) >> 32U); }));
  t.add("v_mul_hi_i32_i24",
        each_lane([](I32 a, I32 b) { return static_cast<I32>(I64{low24(a)} * low24(b) >> 32); }));
  t.add("v_mad_u32_u24", each_lane([](U32 a, U32 b, U32 c) { return (low24(a) * low24(b)) + c; }));
  t.add("v_mad_i32_i24",
        each_lane([](I32 a, I32 b, U32 c) { return static_cast<U32>(I64{low24(a)} * low24(b)) + c; }));
  t.add("v_mad_u64_u32 v_mad_co_u64_u32", each_lane([](U32 a, U32 b, U64 c) {
          const U64 sum = (U64{a} * b) + c;
          return Flagged<U64>{sum, sum < c};
        }));
  // The flag is bit 64 of the exact sum.
  t.add("v_mad_i64_i32 v_mad_co_i64_i32", each_lane([](I32 a, I32 b, I64 c) {
          const I64 product = I64{a} * b;
          return Flagged<U64>{static_cast<U64>(product) + static_cast<U64>(c),
                              (product & c) + ((product ^ c) >> 1) < 0};
        }));
}

template <class T>
void add_ordered(Opcodes& t, const char* suffix) {
  t.add("v_min_#", each_lane([](T a, T b) { return std::min(a, b); }), suffix);
  t.add("v_max_#", each_lane([](T a, T b) { return std::max(a, b); }), suffix);
  t.add("v_min3_#", each_lane([](T a, T b, T c) { return std::min(std::min(a, b), c); }), suffix);
  t.add("v_max3_#", each_lane([](T a, T b, T c) { return std::max(std::max(a, b), c); }), suffix);
  t.add("v_med3_#",
        each_lane([](T a, T b, T c) { return std::max(std::min(a, b), std::min(std::max(a, b), c)); }),
        suffix);
  if constexpr (sizeof(T) == 4) {
    t.add("v_minmax_#", each_lane([](T a, T b, T c) { return std::max(std::min(a, b), c); }), suffix);
    t.add("v_maxmin_#", each_lane([](T a, T b, T c) { return std::min(std::max(a, b), c); }), suffix);
  }
  t.add("v_add_#+clamp", each_lane([](T a, T b) { return saturated<T>(I64{a} + b); }), suffix);
  t.add("v_sub_#+clamp", each_lane([](T a, T b) { return saturated<T>(I64{a} - b); }), suffix);
}

}  // namespace

void add_integer_opcodes(Opcodes& table) {
  add_logic(table);
  add_shifts_and_fields(table);
  add_sums(table);
  add_products(table);
  add_ordered<U32>(table, "u32");
  add_ordered<I32>(table, "i32");
  add_ordered<U16>(table, "u16");
  add_ordered<I16>(table, "i16");
}

}  // namespace lastbit::amdgpu
