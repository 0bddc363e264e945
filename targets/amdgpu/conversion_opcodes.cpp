// Vector conversions. One to an integer truncates and saturates, and gives 0 for a NaN.
#include <limits>

#include "targets/amdgpu/opcodes.h"

namespace lastbit::amdgpu {
namespace {

template <class Integer, class T>
Integer truncated(T x) {
  using Limits = std::numeric_limits<Integer>;
  const double number = choose(is_nan(x), 0.0, static_cast<double>(value_of(x)));
  const double within = std::min<double>(std::max<double>(number, Limits::min()), Limits::max());
  if constexpr (std::is_same_v<Integer, U32>) {
    // By way of a signed conversion, which vector units have.
    return static_cast<U32>(static_cast<I32>(std::trunc(within) - 0x1p31)) ^ 0x80000000U;
  } else {
    return static_cast<Integer>(static_cast<I32>(within));
  }
}

U32 toward_zero(float x) {
  const Half nearest = narrowed(x);
  return bits_of(nearest) - U32{std::abs(value_of(nearest)) > std::abs(x)};
}

U32 to_bf16(float x) {
  const U32 bits = bits_of(x);
  return choose(is_nan(x), bits_of(quieted(x)), bits + 0x7fffU + (bits >> 16U & 1U)) >> 16U;
}

// AMD's fp8 has three fraction bits and its bf8 two. CDNA3 has the formats without -0 or infinity, and later
// processors have OCP's.
template <int fraction, bool is_ocp>
struct Byte {
  static constexpr int bias = (1 << (6 - fraction)) - (is_ocp ? 1 : 0);
  static constexpr bool has_infinity = is_ocp && fraction == 2;
  static constexpr U32 largest = is_ocp ? (has_infinity ? 0x7b : 0x7e) : 0x7f;

  static U32 from(float x) {
    const U32 size = rounded_magnitude<fraction, bias>(x);
    const U32 sign = bits_of(x) >> 24U & 0x80U;
    if constexpr (is_ocp) return sign | choose(is_nan(x), 0x7fU, std::min(size, largest + 1));
    return choose(is_nan(x) | (size > largest), 0x80U, choose(size == 0, 0U, sign | size));
  }

  static float to_float(U32 bits) {
    const U32 size = bits & 0x7fU;
    const int exponent = static_cast<int>(size >> fraction);
    const U32 significand = (size & ((1U << fraction) - 1)) | (exponent == 0 ? 0 : 1U << fraction);
    float number = std::ldexp(static_cast<float>(significand), std::max(exponent, 1) - bias - fraction);
    if (has_infinity && size == largest + 1) {
      number = std::numeric_limits<float>::infinity();
    } else if (is_ocp ? size > largest : (bits & 0xffU) == 0x80) {
      return from_bits<float>(Layout<float>::invalid);
    }
    return (bits & 0x80U) != 0 ? -number : number;
  }
};

template <int fraction, bool is_ocp>
void add_byte_format(Opcodes& t) {
  using Format = Byte<fraction, is_ocp>;
  const std::string name = fraction == 3 ? "fp8" : "bf8";
  const char* kind = is_ocp ? "ocp" : "fnuz";
  t.add("v_cvt_pk_" + name + "_f32+#",
        each_lane([](float a, float b) -> U16 { return Format::from(a) | Format::from(b) << 8U; }), kind);
  t.add("v_cvt_f32_" + name + "+#", each_lane([](U32 a) { return Format::to_float(a); }), kind);
  t.add("v_cvt_pk_f32_" + name + "+#", each_lane([](U16 a) {
          return bits_of(Format::to_float(a)) | U64{bits_of(Format::to_float(a >> 8U))} << 32U;
        }),
        kind);
}

}  // namespace

void add_conversion_opcodes(Opcodes& t) {
  t.add("v_cvt_f16_f32", each_lane([](float a) { return narrowed(a); }));
  t.add("v_cvt_f32_f16", each_lane([](Rules r, Half a) { return or_nan(r, value_of(a), value_of(a)); }));
  t.add("v_cvt_f32_f64", each_lane([](double a) { return static_cast<float>(a); }));
  t.add("v_cvt_f64_f32", each_lane([](float a) { return static_cast<double>(a); }));
  t.add("v_cvt_pk_f16_f32",
        each_lane([](float a, float b) { return bits_of(narrowed(a)) | bits_of(narrowed(b)) << 16U; }));
  t.add("v_cvt_pkrtz_f16_f32 v_cvt_pk_rtz_f16_f32",
        each_lane([](float a, float b) { return toward_zero(a) | toward_zero(b) << 16U; }));
  t.add("v_cvt_pk_bf16_f32", each_lane([](float a, float b) { return to_bf16(a) | to_bf16(b) << 16U; }));
  t.add("v_cvt_f32_bf16", each_lane([](U16 a) { return U32{a} << 16U; }));

  t.add("v_cvt_f32_i32", each_lane([](I32 a) { return static_cast<float>(a); }));
  t.add("v_cvt_f32_u32", each_lane([](U32 a) { return static_cast<float>(a); }));
  t.add("v_cvt_f64_i32", each_lane([](I32 a) { return static_cast<double>(a); }));
  t.add("v_cvt_f64_u32", each_lane([](U32 a) { return static_cast<double>(a); }));
  t.add("v_cvt_f16_i16", each_lane([](I16 a) { return narrowed(a); }));
  t.add("v_cvt_f16_u16", each_lane([](U16 a) { return narrowed(a); }));
  Opcode byte = each_lane(
      [](Rules r, U32 a) { return static_cast<float>(static_cast<I32>(a >> r.immediate & 0xffU)); });
  for (const char* which : {"0", "1", "2", "3"}) {
    t.add("v_cvt_f32_ubyte#", byte, which);
    byte.immediate += 8;
  }

  t.add("v_cvt_i32_f32", each_lane([](float a) { return truncated<I32>(a); }));
  t.add("v_cvt_u32_f32", each_lane([](float a) { return truncated<U32>(a); }));
  t.add("v_cvt_i32_f64", each_lane([](double a) { return truncated<I32>(a); }));
  t.add("v_cvt_u32_f64", each_lane([](double a) { return truncated<U32>(a); }));
  t.add("v_cvt_i16_f16", each_lane([](Half a) { return truncated<I16>(a); }));
  t.add("v_cvt_u16_f16", each_lane([](Half a) { return truncated<U16>(a); }));
  t.add("v_cvt_flr_i32_f32 v_cvt_floor_i32_f32",
        each_lane([](float a) { return truncated<I32>(std::floor(a)); }));

  add_byte_format<3, false>(t);
  add_byte_format<2, false>(t);
  add_byte_format<3, true>(t);
  add_byte_format<2, true>(t);
}

}  // namespace lastbit::amdgpu
